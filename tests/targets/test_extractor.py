import pickle
from itertools import pairwise

import numpy as np
import pytest
from reference.awkward import awkward_texts
from reference.treebank import reviews
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import mcx
from mcx import Opinion, Span
from mcx.datasets.opinions import pooled, read_opinions
from mcx.evaluation import opinion_scores
from mcx.evaluation.opinions import expressions_of, negative_scores, overlap_outcomes
from mcx.experiments.targets_benchmark import SEEN, UNSEEN
from mcx.targets import extractor

TEXTS, OPINIONS = reviews(60, seed=1)


@pytest.fixture(scope="module")
def model():
    return mcx.TargetExtractor(n_jobs=1).fit(*reviews(400))


def read(text):
    found = mcx.TargetExtractor.pretrained().predict([text])[0]
    return [(o.target and text[slice(*o.target)], o.polarity) for o in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The battery is great but the screen is too dim.",
            [("battery", "positive"), ("screen", "negative")],
        ),
        ("The sound isn’t good.", [("sound", "negative")]),
        ("The sound is not bad at all.", [("sound", "positive")]),
        ("The handle is too short.", [("handle", "negative")]),
        ("  ** nice soup", [("soup", "positive")]),
        ("Very disappointed.", [(None, "negative")]),
        ("I ordered it on Tuesday for my son.", []),
    ],
)
def test_the_bundled_extractor(text, expected):
    assert read(text) == expected


def test_each_mention_has_its_own_span():
    found = mcx.TargetExtractor.pretrained().predict(["fan is quiet, fan is ugly"])[0]
    assert [opinion.target for opinion in found] == [(0, 3), (14, 17)]


def test_learns_pairs_shared_expressions_and_implicit_targets(model):
    assert [[opinion[:3] for opinion in each] for each in model.predict(TEXTS)] == [
        [opinion[:3] for opinion in each] for each in OPINIONS
    ]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_gets_sound_opinions_whatever_its_batch(seed, monkeypatch):
    model = mcx.TargetExtractor.pretrained().set_params(threshold=0.0)
    texts = [a + " " + b for a, b in zip(awkward_texts(seed, count=60), TEXTS, strict=True)] + ["", " "]
    found = model.predict(texts)
    assert sum(map(len, found)) > 40
    for text, opinions in zip(texts, found, strict=True):
        for opinion in opinions:
            assert all(span is None or 0 <= span.start < span.end <= len(text) for span in opinion[:2])
            assert 0 <= opinion.confidence <= 1
    monkeypatch.setattr(extractor, "BLOCK_CHARACTERS", 1)
    assert model.set_params(n_jobs=3).predict(texts) == found
    assert model.predict([]) == []


def test_a_higher_threshold_only_removes_opinions():
    model = mcx.TargetExtractor.pretrained()
    many, few = (model.predict(TEXTS, threshold=threshold) for threshold in (0.1, 0.7))
    assert sum(map(len, many)) > sum(map(len, few)) > 0
    assert [[opinion for opinion in each if opinion.confidence >= 0.7] for each in many] == few


def test_each_given_expression_yields_an_opinion_with_its_own_span(model):
    with pytest.warns(mcx.DataWarning, match=r"1 spans widened.*expressions\[0\]\[0\]"):
        found = model.predict(["The lid is ugly. So what", "No mark."], [[Span(11, 14), Span(17, 24)], []])
    assert [opinion[:2] for opinion in found[0]] == [((4, 7), (11, 14)), (None, (17, 24))]
    assert found[1] == []


def test_saving_pickling_cloning_and_threads_agree(model, tmp_path):
    model.save(tmp_path / "model.mcx")
    threaded = clone(model).set_params(n_jobs=2).fit(*reviews(400))
    for version in (mcx.load(tmp_path / "model.mcx"), pickle.loads(pickle.dumps(model)), threaded):
        assert version.predict(TEXTS) == model.predict(TEXTS)


def test_targets_alone_train_as_partly_labelled():
    texts, opinions = reviews(400)
    partial = [[o._replace(expression=None) for o in each if o.target] for each in opinions]
    alone = mcx.TargetExtractor().fit(texts, partial).predict(TEXTS)
    assert [[o[:3] for o in each] for each in alone] == [
        [(o.target, None, o.polarity) for o in each if o.target] for each in OPINIONS
    ]
    # Unmarked expressions are not taught as plain words, though they outnumber the marked ones.
    mixed = [
        full if index < 80 or not part else part
        for index, (full, part) in enumerate(zip(opinions, partial, strict=True))
    ]
    assert (
        opinion_scores(OPINIONS, mcx.TargetExtractor().fit(texts, mixed).predict(TEXTS), "expression").recall
        > 0.9
    )


def test_no_parser_and_no_polarity():
    texts, opinions = reviews(200)
    model = mcx.TargetExtractor(parser=False).fit(
        texts, [[Opinion(*o[:2]) for o in each] for each in opinions]
    )
    found = model.predict(TEXTS)
    assert opinion_scores(OPINIONS, found).f1 > 0.9
    assert {opinion.polarity for each in found for opinion in each} == {None}


def test_adapting_learns_the_targets_words_and_leaves_the_original():
    model, verdicts = (
        mcx.TargetExtractor.pretrained(),
        {"Excellent": "zorpy", "Terrible": "blenky"},
    )
    filler = "I got this for the kitchen and have used it on a lot of days, so that is not new"
    texts = [f"{verdict}, {word}. {filler} {n}." for n in range(100) for verdict, word in verdicts.items()]
    tokens = extractor.tokenize(["blenky zorpy"])
    low, high = model.adapt(texts)._domain.polarities(tokens)
    before = model._domain.polarities(tokens)
    assert before[0] == before[1]
    assert low < high
    with pytest.warns(mcx.AdaptationWarning, match="the extractor is used unadapted"):
        assert model.adapt(texts[:5]).predict(TEXTS) == model.predict(TEXTS)


def test_faulty_spans_are_counted_and_training_goes_on():
    texts, opinions = reviews(100)
    faulty = [
        [Opinion(Span(4, 99), Span(11, 15))],
        [Opinion(Span(5, 7), Span(11, 15))],
        [Opinion(Span(4, 7), Span(11, 15)), Opinion(Span(0, 7), Span(11, 15))],
    ]
    with pytest.warns(mcx.DataWarning) as caught:
        model = mcx.TargetExtractor().fit(["The lid is ugly."] * 3 + texts, faulty + opinions)
    (message,) = [str(warning.message) for warning in caught]
    assert "outside their text or hold no word (opinions[0][0])" in message
    assert "cut a token (opinions[1][0])" in message
    assert "overlaps another, so that one is not learned (opinions[2][1])" in message
    assert opinion_scores(OPINIONS, model.predict(TEXTS)).f1 > 0.9


@pytest.mark.parametrize(
    ("settings", "opinions", "message"),
    [
        ({}, [], "1 texts but 0 lists of opinions"),
        ({}, [[]], "nothing to learn"),
        ({}, [Opinion(Span(0, 3), None)], r"opinions\[0\] must be a list"),
        ({}, [[(0, 3)]], r"opinions\[0\]\[0\] is \(0, 3\), not an mcx.Opinion"),
        ({}, [[Opinion("lid", None)]], "where an mcx.Span"),
        ({}, [[Opinion(Span(0, 3), None, "POS")]], "the polarity 'POS'"),
        ({"features": ("tk", "lemma")}, [[]], "features must be"),
        ({"threshold": 2}, [[]], "threshold"),
        ({"parser": "spacy"}, [[]], "parser must be"),
    ],
)
def test_bad_input_is_named(settings, opinions, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mcx.TargetExtractor(**settings).fit(["lid"], opinions)


def test_misuse():
    with pytest.raises(NotFittedError):
        mcx.TargetExtractor().predict(["a text"])
    with pytest.raises(TypeError, match="not a single string"):
        mcx.TargetExtractor.pretrained().predict("a text")


@pytest.mark.filterwarnings("ignore::mcx.DataWarning")
@pytest.mark.parametrize(("domains", "raw", "given"), [(SEEN, 0.61, 0.81), (UNSEEN, 0.54, 0.77)])
def test_the_bundled_extractors_accuracy(data, domains, raw, given):
    corpus = pooled(read_opinions(data / "dmaste" / domain / "test.txt") for domain in domains)
    model = mcx.TargetExtractor.pretrained()
    found, told = model.predict(corpus.texts), model.predict(corpus.texts, expressions_of(corpus))
    assert opinion_scores(corpus.opinions, found).f1 >= raw
    assert opinion_scores(corpus.opinions, told).f1 >= given
    assert negative_scores(corpus.opinions, told).f1 >= 0.65
    confidence = np.mean([opinion.confidence for each in found for opinion in each])
    assert confidence == pytest.approx(np.mean(overlap_outcomes(corpus.opinions, found)), abs=0.05)


LID = "The lid is flimsy."
FLIMSY = Opinion(Span(4, 7), Span(11, 17), "negative")


def test_a_training_span_may_take_in_the_full_stop():
    model = mcx.TargetExtractor().fit([LID] * 20, [[FLIMSY._replace(expression=Span(11, 18))]] * 20)
    assert [opinion[:3] for opinion in model.predict([LID])[0]] == [FLIMSY[:3]]


def test_the_only_polarity_may_fall_among_the_held_out_texts():
    model = mcx.TargetExtractor().fit([LID] * 310, [[FLIMSY]] + [[Opinion(*FLIMSY[:2])]] * 309)
    assert model.predict([LID])[0][0][:3] == FLIMSY[:3]


def test_a_loaded_model_can_be_cloned_and_a_changed_one_loaded(tmp_path):
    model = mcx.TargetExtractor().fit([LID] * 5, [[FLIMSY]] * 5)
    model.set_params(features="paper").save(tmp_path / "model.mcx")
    again = clone(mcx.load(tmp_path / "model.mcx")).fit([LID] * 5, [[FLIMSY]] * 5)
    assert again.predict([LID]) == model.predict([LID])


def test_a_model_of_targets_alone_refuses_given_expressions():
    model = mcx.TargetExtractor().fit([LID] * 5, [[FLIMSY._replace(expression=None)]] * 5)
    with pytest.raises(ValueError, match="trained with no expressions"):
        model.predict([LID], [[FLIMSY.expression]])


def test_predicted_spans_never_overlap_so_they_can_be_trained_on():
    texts = ["Works and sounds great.", "Love the light bulb feature", *TEXTS]
    for opinions in mcx.TargetExtractor.pretrained().predict(texts, threshold=0.05):
        spans = sorted({(span, role) for o in opinions for role, span in enumerate(o[:2]) if span})
        assert all(first.end <= second.start for (first, _), (second, _) in pairwise(spans))


def test_targets_with_no_expression_do_not_flood_texts_with_no_opinion():
    """A noun that is a target in a fifth of its bare uses must get about that confidence."""
    texts, opinions = reviews(300)
    texts += [f"We saw the fan on day {day}." for day in range(600)]
    opinions += [[Opinion(Span(11, 14), None, "negative")] * (day % 5 == 0) for day in range(600)]
    fitted = mcx.TargetExtractor().fit(texts, opinions)
    (found,) = fitted.predict(["We saw the fan on day 7000."], threshold=0)[0]
    assert found.target == (11, 14)
    assert found.confidence == pytest.approx(0.2, abs=0.1)
