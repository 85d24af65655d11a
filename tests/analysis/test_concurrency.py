import multiprocessing
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


# A thread analyses, from its very first call, while children are forked that must each finish.
FORKING = """
import os, signal, threading, time, mcx
texts, done = ["The lid wasnt good, but the cord is great."] * 3, threading.Event()
def work():
    while not done.is_set():
        mcx.analyze(texts, n_jobs=1)
(thread := threading.Thread(target=work)).start()
try:
    for _ in range(12):
        time.sleep(PAUSE)
        if not (child := os.fork()):
            signal.alarm(120)
            os._exit(len(mcx.analyze(texts, n_jobs=1)) != 3)
        assert os.waitpid(child, 0)[1] == 0
finally:
    done.set()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("pause", [0.02, 0.07])  # the first fork falls on different imports
def test_a_child_forked_in_the_midst_of_a_call_does_not_hang(pause):
    script = FORKING.replace("PAUSE", str(pause))
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=300)


def test_no_module_takes_the_lock_of_functools():
    sources = Path(mcx.__file__).parent.rglob("*.py")
    assert not [path for path in sources if re.search(r"functools.*cached_property", path.read_text("utf-8"))]
