import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from reference.treebank import reviews

import mcx
from mcx.analysis import batches

TEXTS = reviews(90)[0]


@pytest.fixture(autouse=True)
def several_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 20)


def analyse(_=None):
    return [
        (review.sentiment, review.probability, review.opinions) for review in mcx.analyze(TEXTS, n_jobs=2)
    ]


def test_calls_from_several_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(analyse, range(8))) == [analyse()] * 8


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_agrees():
    before = analyse()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(analyse).get(timeout=120) == before
    assert analyse() == before
