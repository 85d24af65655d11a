from pathlib import Path

import numpy as np
import pytest
from reference.awkward import awkward_texts
from reference.treebank import reviews
from sklearn.linear_model import LogisticRegression

import mcx
from mcx import Opinion, Span
from mcx.datasets import read_opinions
from mcx.evaluation.opinions import stance_accuracy
from mcx.targets import extractor, stance


@pytest.fixture(scope="module")
def bundled():
    return mcx.TargetExtractor.pretrained()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zoom is much better than Teams.", {"Zoom": "positive", "Teams": "negative"}),
        ("Teams is much better than Zoom.", {"Zoom": "negative", "Teams": "positive"}),
        ("Great food but the service was dreadful!", {"service": "negative", "food": "positive"}),
        ("I called Vodafone on Monday.", {"vodafone": "neutral"}),
    ],
)
def test_each_target_gets_its_own_polarity(bundled, text, expected):
    (found,) = bundled.predict([text], targets=[list(expected)])
    assert [opinion.polarity for opinion in found] == list(expected.values())
    assert bundled.predict([text], targets=[[opinion.target for opinion in found]]) == [found]


def test_terms(bundled):
    texts = ["I ordered the  Fish Pie. The fish pie was awful. Selfish pie!", "No pie."]
    first, second = bundled.predict(texts, terms=["fish", "fish pie"])
    assert [(texts[0][slice(*each.target)], each.polarity) for each in first] == [
        ("Fish Pie", "neutral"),
        ("fish pie", "negative"),
    ]
    assert texts[0][slice(*first[1].expression)] == "awful"
    assert second == []
    assert bundled.predict(texts, targets=[["fish pie"]] * 2) == [first[1:], [Opinion(None, None)]]


def test_any_span_gets_an_opinion_whatever_its_batch(bundled, monkeypatch):
    rng, texts = np.random.default_rng(0), awkward_texts(0, count=40)
    spans = [
        [Span(*sorted(rng.choice(len(text) + 1, 2, False).tolist())) for _ in range(3 * bool(text))]
        for text in texts
    ]
    found = bundled.predict(texts, targets=spans)
    assert [[opinion.target for opinion in each] for each in found] == spans
    assert all(opinion.polarity and 1 / 3 <= opinion.confidence <= 1 for each in found for opinion in each)
    monkeypatch.setattr(extractor, "BLOCK_CHARACTERS", 1)
    assert bundled.predict(texts, targets=spans) == found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": ["lid"]}, "use terms="),
        ({"targets": [Span(0, 1)]}, "must be a list"),
        ({"targets": [[], []]}, "1 texts but 2 lists"),
        ({"targets": [[Span(2, 99)]]}, r"targets\[0\]\[0\] is \(2, 99\)"),
        ({"targets": [[None]]}, "not a term"),
        ({"terms": [" "]}, "blank"),
        ({"terms": "lid", "threshold": 0.5}, "go alone"),
    ],
)
def test_mistakes(bundled, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bundled.predict(["A lid."], **arguments)


def test_a_trained_extractor_and_one_from_before_stances():
    texts, opinions = reviews(60, seed=1)
    model = mcx.TargetExtractor().fit(*reviews(400))
    assert stance_accuracy(model, mcx.datasets.opinions.MarkedTexts(texts, opinions)) == 1
    old = mcx.load(Path(__file__).parents[1] / "compatibility/version1/targets.mcx")
    for each in (model, old):
        found = each.predict(["The fan is quiet.", "My lid came with the motor."], terms=["fan", "motor"])
        assert [own[0].polarity for own in found] == ["positive", "neutral"]
    with pytest.raises(ValueError, match="knows no polarities"):
        mcx.TargetExtractor("paper").fit(texts, opinions).predict(texts, terms="fan")


def test_the_second_regression_equals_scikit_learns(monkeypatch):
    monkeypatch.setattr(stance, "PULL", 1e-6)
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(500, stance.N_EVIDENCE))
    polarities = (inputs[:, 2:5] + rng.gumbel(size=(500, 3))).argmax(axis=1)
    expected = (
        LogisticRegression(C=1e6, fit_intercept=False, tol=1e-8).fit(inputs, polarities).predict_proba(inputs)
    )
    assert stance.mixed(inputs, stance.fit_mixing(inputs, polarities)) == pytest.approx(expected, abs=1e-4)


def test_accuracy_on_restaurants(bundled, data):
    assert stance_accuracy(bundled, read_opinions(data / "mams/val.xml")) > 0.69
