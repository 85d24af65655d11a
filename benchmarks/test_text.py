"""The vectoriser against scikit-learn's, and the co-occurrence kernel against three libraries, on Blitzer's reviews."""

import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from crf_task import peak_megabytes
from scipy.sparse import csr_matrix, triu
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


@pytest.mark.parametrize(("longest", "threads", "target"), [(1, 1, 12), (1, 2, 20), (2, 1, 10), (2, 2, 16)])
def test_vectorizer(texts, in_turns, record, longest, threads, target):
    rounds = 10 if longest == 1 else 3
    ours, theirs = in_turns(
        lambda: mcx.Vectorizer((1, longest), n_jobs=threads).fit_transform(texts),
        lambda: CountVectorizer(ngram_range=(1, longest)).fit_transform(texts),
        rounds,
    )
    name = f"Vectorizer, {'1–2 grams' if longest == 2 else 'unigrams'}, {threads} thread(s)"
    record(
        name,
        theirs / ours,
        at_least=target,
        peer="scikit-learn",
        detail=f"{ours:.3f} s against {theirs:.2f} s",
    )


@pytest.mark.parametrize(("threads", "target"), [(1, 3), (2, 3.5)])
@pytest.mark.parametrize("terms", [250, 5000, None])
def test_cooccurrence(counts, in_turns, record, terms, threads, target):
    weights, rounds = commonest(counts, terms), 15 if terms == 250 else 3
    result = mcx.cooccurrence(weights, n_jobs=threads)
    ours, theirs = in_turns(
        lambda: mcx.cooccurrence(weights, n_jobs=threads), lambda: scipy_cooccurrence(weights), rounds
    )
    assert (result != scipy_cooccurrence(weights)).nnz == 0
    name = f"Co-occurrence, {weights.shape[1]:,} terms, {threads} thread(s)"
    record(name, theirs / ours, at_least=target, peer="scipy", detail=f"{ours:.3f} s against {theirs:.3f} s")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("terms", [250, 5000, None])
def test_cooccurrence_against_graphblas(counts, in_turns, record, terms, threads):
    """Its matrix is ready in its own format, and it keeps the diagonal."""
    graphblas = pytest.importorskip("graphblas")
    weights, rounds = commonest(counts, terms), 15 if terms == 250 else 3
    matrix, graphblas.ss.config["nthreads"] = graphblas.io.from_scipy_sparse(weights), threads
    result = mcx.cooccurrence(weights, n_jobs=threads)
    ours, theirs = in_turns(
        lambda: mcx.cooccurrence(weights, n_jobs=threads), lambda: matrix.T.mxm(matrix).new().wait(), rounds
    )
    assert matrix.T.mxm(matrix).new().nvals == result.nnz + weights.shape[1]
    name = f"Co-occurrence against GraphBLAS, {weights.shape[1]:,} terms, {threads} thread(s) each"
    record(name, theirs / ours, peer="suitesparse-graphblas", detail=f"{ours:.3f} s against {theirs:.3f} s")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("terms", [250, 5000, None])
def test_upper_triangle_against_mkl(counts, in_turns, record, terms, threads):
    """MKL keeps the diagonal, and leaves its indices unsorted."""
    for library in Path(sys.prefix).glob("lib/libmkl_rt.so*"):  # pip puts it where the loader does not look
        os.environ.setdefault("MKL_RT", str(library))
    mkl = pytest.importorskip("sparse_dot_mkl")
    mkl.mkl_set_num_threads(threads)
    weights, rounds = csr_matrix(commonest(counts, terms)), 15 if terms == 250 else 5
    result = mcx.cooccurrence(weights, upper=True, n_jobs=threads)
    ours, theirs = in_turns(
        lambda: mcx.cooccurrence(weights, upper=True, n_jobs=threads),
        lambda: mkl.gram_matrix_mkl(weights),
        rounds,
    )
    assert (result != triu(mkl.gram_matrix_mkl(weights), 1)).nnz == 0
    name = f"Upper triangle against MKL, {weights.shape[1]:,} terms, {threads} thread(s) each"
    record(name, theirs / ours, at_least=2, peer="mkl", detail=f"{ours:.3f} s against {theirs:.3f} s")


@pytest.mark.parametrize("terms", [5000, None])
def test_cooccurrence_memory(counts, timed, record, terms):
    weights = commonest(counts, terms)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present use
    before = peak_megabytes()
    tracemalloc.start()  # the kernel allocates only through NumPy, which reports here
    _, result = timed(lambda: mcx.cooccurrence(weights), rounds=1)
    peak, reserved = (peak_megabytes() - before) * 2**20, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = result.data.nbytes + result.indices.nbytes + result.indptr.nbytes
    name = f"Co-occurrence, {weights.shape[1]:,} terms, peak resident memory"
    detail = f"result {size / 1e6:.0f} MB; {reserved / size:.2f} of it is reserved, written or not"
    record(name, peak / size, "of the result", at_most=1.6, detail=detail)
