"""The vectoriser against scikit-learn's, and the co-occurrence kernel against SciPy, on Blitzer's reviews."""

import tracemalloc

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import mcx


@pytest.fixture(scope="module")
def texts(data):
    folders = sorted((data / "blitzer").iterdir())
    return [text for folder in folders for text in mcx.datasets.read_blitzer(folder).texts]


@pytest.fixture(scope="module")
def counts(texts):
    return mcx.Vectorizer((1, 1)).fit_transform(texts).astype(np.float64)


def commonest(counts, terms):
    weights = counts[:, np.sort(np.argsort(-np.bincount(counts.indices), kind="stable")[:terms])]
    weights.sort_indices()
    return weights


def scipy_cooccurrence(weights):
    product = weights.T.tocsr() @ weights
    product.setdiag(0)
    product.eliminate_zeros()
    product.sort_indices()
    return product


@pytest.mark.parametrize(("threads", "target"), [(1, 10), (2, 16)])
@pytest.mark.parametrize("longest", [1, 2])
def test_vectorizer(texts, timed, seconds, record, longest, threads, target):
    ours, _ = timed(lambda: mcx.Vectorizer((1, longest), n_jobs=threads).fit_transform(texts), rounds=10)
    theirs = seconds(lambda: CountVectorizer(ngram_range=(1, longest)).fit_transform(texts))
    name = f"Vectorizer, {'1–2 grams' if longest == 2 else 'unigrams'}, {threads} thread(s)"
    record(
        name,
        theirs / ours,
        at_least=target,
        peer="scikit-learn",
        detail=f"{ours:.3f} s against {theirs:.2f} s",
    )


@pytest.mark.parametrize(("threads", "target"), [(1, 2), (2, 3.5)])
@pytest.mark.parametrize("terms", [250, 5000, None])
def test_cooccurrence(counts, timed, seconds, record, terms, threads, target):
    weights, rounds = commonest(counts, terms), 15 if terms == 250 else 3
    ours, result = timed(lambda: mcx.cooccurrence(weights, n_jobs=threads), rounds)
    theirs = seconds(lambda: scipy_cooccurrence(weights), rounds)
    assert (result != scipy_cooccurrence(weights)).nnz == 0
    name = f"Co-occurrence, {weights.shape[1]:,} terms, {threads} thread(s)"
    record(name, theirs / ours, at_least=target, peer="scipy", detail=f"{ours:.3f} s against {theirs:.3f} s")


@pytest.mark.parametrize("terms", [5000, None])
def test_cooccurrence_memory(counts, timed, record, terms):
    weights = commonest(counts, terms)
    tracemalloc.start()  # the kernel allocates only through NumPy, which reports here
    _, result = timed(lambda: mcx.cooccurrence(weights), rounds=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = result.data.nbytes + result.indices.nbytes + result.indptr.nbytes
    name = f"Co-occurrence, {weights.shape[1]:,} terms, peak memory"
    record(name, peak / size, "of the result", at_most=1.6, detail=f"result {size / 1e6:.0f} MB")
