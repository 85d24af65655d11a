import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils.estimator_checks import check_estimator

import mcx
from mcx import TermSelector

TERMS = ["amaz", "fan", "noisi", "the"]
WEIGHTS = np.array([[1, 2, 0, 1], [0, 1, 3, 1], [0, 0, 0, 1]], dtype=float)


def chi2(present, labels):
    return chi2_contingency(contingency_matrix(present, labels), correction=False).statistic


def information_gain(present, labels):
    return mutual_info_score(present, labels) / np.log(2)


@pytest.mark.parametrize("statistic", [chi2, information_gain])
@pytest.mark.parametrize("seed", range(4))
def test_scores_choose_and_weigh_the_terms(statistic, seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((60, 12)) * (rng.random((60, 12)) < 0.4)
    weights[:, 0], weights[:, 1] = 0, 1
    labels = rng.integers(2 + seed, size=60)
    expected = np.array([statistic(column > 0, labels) for column in weights.T])
    selector = TermSelector(statistic.__name__, k=5).fit(csr_array(weights), labels)
    np.testing.assert_allclose(selector.scores_, expected, atol=1e-10)
    best = np.sort(np.argsort(-expected)[:5])
    np.testing.assert_allclose(selector.transform(weights), weights[:, best] * expected[best])


def test_document_frequency():
    np.testing.assert_array_equal(
        TermSelector("document_frequency", min_df=2).fit_transform(WEIGHTS), WEIGHTS[:, [1, 3]]
    )
    assert TermSelector("document_frequency", k=1).fit(WEIGHTS).get_support().tolist() == [False] * 3 + [True]
    with pytest.raises(ValueError, match="keeps none"):
        TermSelector("document_frequency", min_df=4).fit(WEIGHTS)


def test_the_lexicon_is_stemmed_whatever_its_origin(tmp_path, monkeypatch):
    import nltk

    folder = tmp_path / "corpora" / "opinion_lexicon"
    folder.mkdir(parents=True)
    (folder / "positive-words.txt").write_text("; made up\n\namazing\n")
    (folder / "negative-words.txt").write_text("; made up\n\nnoisy\n")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "corpora")])
    with pytest.raises(ValueError, match="not installed"):
        TermSelector("lexicon", terms=TERMS).fit(WEIGHTS)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    for lexicon in (None, folder, ["Amazing", "noisy"]):
        selector = TermSelector("lexicon", lexicon=lexicon, terms=TERMS).fit(WEIGHTS)
        assert selector.get_feature_names_out().tolist() == ["amaz", "noisi"]
        selector.save(tmp_path / "selector.mcx")
        np.testing.assert_array_equal(
            mcx.load(tmp_path / "selector.mcx").transform(WEIGHTS), WEIGHTS[:, [0, 2]]
        )


def test_the_lexicon_needs_the_terms():
    with pytest.raises(ValueError, match="needs terms="):
        TermSelector("lexicon", lexicon=["good"]).fit(WEIGHTS)
    with pytest.raises(ValueError, match="1 terms for 4 columns"):
        TermSelector("lexicon", lexicon=["good"], terms=["good"]).fit(WEIGHTS)


@pytest.mark.parametrize("method", ["chi2", "information_gain", "document_frequency"])
def test_estimator_checks(method):
    check_estimator(TermSelector(method), on_skip=None)
