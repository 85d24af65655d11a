"""The bundled classifier, which blends terms and statements."""

import pickle

import numpy as np
import pytest

import mcx
from mcx.sentiment import blend

TEXTS = ["They lost my coat, but the soup was lovely.", "The bus left at noon.", "It wasnt broken at all", ""]


@pytest.fixture(scope="module", params=[False, True], ids=["two classes", "three"])
def model(request):
    return mcx.SentimentClassifier.pretrained(neutral=request.param)


def test_terms_and_statements_add_up_to_the_log_odds(pretrained):
    logs = np.log(pretrained.predict_proba(TEXTS))
    odds = logs[:, 1] - logs[:, 0]
    assert [sum(each.weight for each in pretrained.explain(text)) for text in TEXTS] == pytest.approx(
        odds - odds[-1], abs=1e-5
    )
    weights = {TEXTS[0][slice(*each.span)]: each.weight for each in pretrained.explain(TEXTS[0])}
    assert weights["lost"] < 0 < weights["lovely"]
    assert [each.span for each in pretrained.explain("zxqv")] == [(0, 4)]


def test_batches_and_threads_change_nothing(model, monkeypatch):
    alone = np.concatenate([model.predict_proba([text]) for text in TEXTS])
    assert np.array_equal(model.predict_proba(TEXTS), alone)
    monkeypatch.setattr(blend, "BLOCK_TOKENS", 5)
    assert np.array_equal(model.predict_proba(TEXTS), alone)
    assert model.predict_proba([]).shape == (0, len(model.classes_))


def test_an_adapted_model_is_stored_whole(model, fans, tmp_path):
    adapted = model.adapt(fans[0])
    adapted.save(tmp_path / "model.mcx")
    for again in (mcx.load(tmp_path / "model.mcx"), pickle.loads(pickle.dumps(adapted))):
        assert np.array_equal(again.predict_proba(TEXTS), adapted.predict_proba(TEXTS))
        assert again.target_prior_.tolist() == adapted.target_prior_.tolist()
        assert again.lexicon(["great"])["great"] > 0


def test_a_prior_for_three_classes(fans):
    model = mcx.SentimentClassifier.pretrained(neutral=True)
    assert model.classes_.tolist() == ["negative", "neutral", "positive"]
    few, many = (model.adapt(fans[0], prior) for prior in ([0.49, 0.02, 0.49], [0.1, 0.8, 0.1]))
    assert many.target_prior_.tolist() == pytest.approx([0.1, 0.8, 0.1])
    assert (many.predict_proba(TEXTS)[:, 1] > few.predict_proba(TEXTS)[:, 1]).all()


def test_fitting_again_drops_the_statements(books):
    refitted = mcx.SentimentClassifier.pretrained(neutral=True).fit(*books)
    assert np.array_equal(
        refitted.predict_proba(TEXTS), mcx.SentimentClassifier().fit(*books).predict_proba(TEXTS)
    )


def test_negation_ends_with_its_item_of_a_list(pretrained):
    def terms(text):
        return {each.term for each in pretrained.explain(text)}

    assert "great" in terms("no fees\ngreat staff")
    assert "¬great" in terms("no fees great staff")
