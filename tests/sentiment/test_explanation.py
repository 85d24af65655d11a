import numpy as np
import pytest
from reference.reviews import OWN, SHARED

from mcx import SentimentClassifier

TEXT = "  😍 The motor is NOISY, so noisy &amp; not good"


def log_odds(model, text):
    negative, positive = model.predict_proba([text])[0]
    return np.log(positive / negative)


def test_contributions_add_up_and_point_into_the_text(adapted):
    terms = adapted.explain(TEXT)
    assert sum(term.weight for term in terms) == pytest.approx(
        log_odds(adapted, TEXT) - log_odds(adapted, "")
    )
    assert [TEXT[slice(*term.span)] for term in terms if term.term == "noisi"] == ["NOISY", "noisy"]
    assert "The motor" in [TEXT[slice(*term.span)] for term in terms]
    assert terms[0].term == "noisi"
    assert adapted.explain(TEXT, "negative")[0].weight == -terms[0].weight > 0
    assert adapted.explain("") == []


def test_the_published_method_explains_too(books):
    text = "The plot, 3 times: so boring and good"
    terms = SentimentClassifier("paper").fit(*books).explain(text)
    weights = {text[slice(*term.span)]: term.weight for term in terms}
    assert set(weights) == {"plot", "boring", "good"}
    assert weights["boring"] < 0 < weights["good"]


def test_the_lexicon(adapted, unadapted):
    lexicon = adapted.lexicon()
    assert list(lexicon.values()) == sorted(lexicon.values(), reverse=True)
    assert lexicon["noisi"] < -3 * abs(lexicon["the"]) < 0 < lexicon["quiet"]
    assert "plot" not in lexicon
    assert adapted.lexicon(["Noisy", "zebra"]) == {"Noisy": lexicon["noisi"], "zebra": 0}
    assert not any(unadapted.lexicon(OWN["fans"]["negative"]).values())


@pytest.mark.parametrize(("word", "label", "sign"), [("leaks", "negative", -1), ("sturdy", "positive", 1)])
def test_bridges_are_the_shared_opinion_words(adapted, fans, word, label, sign):
    bridges = adapted.bridges(word, fans[0], k=4)
    assert len(bridges) == 4
    assert all(any(shared.startswith(stem) for shared in SHARED[label]) for stem in bridges)
    assert all(np.sign(value) == sign for value in bridges.values())


def test_bad_questions_are_named(adapted, fans):
    with pytest.raises(ValueError, match="holds 'zebra'"):
        adapted.bridges("zebra", fans[0])
    with pytest.raises(ValueError, match="from 1 to 2 words"):
        adapted.bridges("", fans[0])
    with pytest.raises(ValueError, match="label must be one of"):
        adapted.explain("good", "neutral")
    with pytest.raises(TypeError, match="one text"):
        adapted.explain(["good"])
