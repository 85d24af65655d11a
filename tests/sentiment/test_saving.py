import pickle
from functools import reduce

import numpy as np
import pytest

import mcx
from mcx import SentimentClassifier


@pytest.mark.parametrize("method", ["adaptive", "paper"])
@pytest.mark.parametrize("with_target", [False, True])
def test_a_copy_predicts_the_same(books, fans, tmp_path, method, with_target):
    model = SentimentClassifier(method).fit(*books, X_target=fans[0] if with_target else None)
    model.save(tmp_path / "model.mcx")
    for copy in (mcx.load(tmp_path / "model.mcx"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(fans[0]), model.predict_proba(fans[0]))
        np.testing.assert_array_equal(copy.target_prior_, model.target_prior_)
        assert copy.predict(fans[0]).tolist() == model.predict(fans[0]).tolist()


def test_a_loaded_model_adapts_without_its_corpus(unadapted, adapted, fans, tmp_path):
    unadapted.save(tmp_path / "model.mcx")
    loaded = mcx.load(tmp_path / "model.mcx").adapt(fans[0])
    np.testing.assert_array_equal(loaded.predict_proba(fans[0]), adapted.predict_proba(fans[0]))


@pytest.mark.parametrize(
    ("place", "damage"),
    [
        ("classes", lambda classes: classes[:1]),
        ("classes", lambda classes: classes[[0, 0]]),
        ("adaptive language", lambda _: 7),
        ("adaptive shares", lambda shares: -shares),
        ("adaptive target_terms", lambda terms: terms + 10**6),
        ("adaptive linear weights", lambda weights: weights[1:]),
        ("adaptive linear weights", lambda weights: weights * np.nan),
        ("adaptive linear vocabulary grams", lambda grams: grams + 10**6),
        ("adaptive source rates", lambda rates: -rates),
        ("adaptive source cells", lambda cells: -cells),
        ("adaptive source model bias", lambda bias: bias[:1]),
    ],
)
def test_a_damaged_file_is_refused(adapted, tmp_path, monkeypatch, place, damage):
    state = adapted._state()
    *path, name = place.split()
    holder = reduce(dict.get, path, state)
    holder[name] = damage(holder[name])
    monkeypatch.setattr(SentimentClassifier, "_state", lambda _: state)
    adapted.save(tmp_path / "model.mcx")
    with pytest.raises(mcx.ModelFileError):
        mcx.load(tmp_path / "model.mcx")
