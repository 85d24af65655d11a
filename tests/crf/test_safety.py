"""Threads, fork, interrupts, read-only installs and altered model files."""

import copy
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mcx
from mcx import _optimize


def outcome(corpus, **params):
    crf = mcx.CRF(delta=1e-2, **params).fit(*corpus)
    return crf.objective_, crf.state_features_, crf.transition_features_, crf.predict(corpus[0])


@pytest.mark.parametrize("c1", [0, 0.5])
def test_no_bit_depends_on_the_threads(large_corpus, c1, monkeypatch):
    monkeypatch.setattr(_optimize, "SLICE", 256)
    assert outcome(large_corpus, c1=c1, n_jobs=1) == outcome(large_corpus, c1=c1, n_jobs=3)


def test_calls_from_several_threads_agree(corpus, fitted):
    def work(_):
        return outcome(corpus), fitted.predict_marginals(corpus[0])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [work(0)] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fit_fork_fit(large_corpus):
    before = outcome(large_corpus, n_jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(outcome, [large_corpus], {"n_jobs": 2}).get(timeout=120) == before


@pytest.mark.parametrize("algorithm", ["lbfgs", "ap"])
def test_ctrl_c_stops_training_and_its_threads(large_corpus, algorithm, monkeypatch):
    def interrupt(line, **_):
        if line.startswith("iteration 1 "):
            threading.Timer(0.002, os.kill, [os.getpid(), signal.SIGINT]).start()

    monkeypatch.setattr("builtins.print", interrupt)
    crf = mcx.CRF(algorithm, c2=1e-3, epsilon=0, delta=0, max_iterations=10**6, verbose=True, n_jobs=2)
    with pytest.raises(KeyboardInterrupt):
        crf.fit(*large_corpus)
    assert not hasattr(crf, "classes_")
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join(60)
            assert not thread.is_alive()


def test_tagging_needs_no_cache_folder_no_training_code_and_no_scikit_learn(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    script = f"""
import sys, tempfile
def refuse(*args, **kwargs):
    raise PermissionError("read-only")
tempfile.TemporaryFile = refuse  # Numba's test of a folder; file modes would not stop root
import mcx
print(mcx.load({str(tmp_path / "model")!r}).predict_single([{{"word": "w0"}}]))
from mcx.crf.viterbi import best_paths
assert best_paths.stats.cache_path is None
assert not {{"sklearn", "mcx.crf.training"}} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert result.stdout == f"{fitted.predict_single([{'word': 'w0'}])}\n", result.stderr
    assert result.returncode == 0, result.stderr


def test_a_new_process_takes_the_kernels_from_the_cache(tmp_path):
    script = """
import sys, mcx
from mcx.crf.scaled import scaled_loss
X, y = [[["a"], ["b"]]], [["x", "y"]]
crf = mcx.CRF().fit(X, y)
assert crf.predict(X) == y and crf.predict_marginals(X)[0][0]["x"] > 0.5
print(len(scaled_loss.stats.cache_misses), "scipy.linalg" in sys.modules)
"""
    outputs = [
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path) for _ in range(2)
    ]
    assert outputs[1] == "0 False\n"


def places(state, path=()):
    for key, value in state.items():
        yield (*path, key)
        if isinstance(value, dict) and key != "params":
            yield from places(value, (*path, key))


def alterations(value):
    yield from (None, -1, 2**40, "x", [], {}, np.zeros(3))
    if isinstance(value, list | np.ndarray):
        yield from (value[:-1], value[::-1])
    if isinstance(value, np.ndarray):
        yield from (np.zeros_like(value), value[None], value.astype(np.float32), np.asfortranarray(value))
        yield np.full_like(value, 1e300 if value.dtype == np.float64 else 100)


@pytest.mark.parametrize("kind", ["items", "rows", "arrays"])
def test_an_altered_model_is_refused_or_still_tags(kind, tmp_path, monkeypatch):
    X = [np.eye(3)] if kind == "arrays" else [[["a"], ["é"], ["c"]]]
    crf = mcx.CRF(templates=["0[0]"] if kind == "rows" else None).fit(X, [["x", "y", "z"]])
    state, refused = crf._state(), 0
    for *parents, key in places(state):
        altered = holder = copy.deepcopy(state)
        for parent in parents:
            holder = holder[parent]
        for holder[key] in list(alterations(holder[key])):  # noqa: B020
            monkeypatch.setattr(crf, "_state", lambda altered=altered: altered)
            crf.save(tmp_path / "model")
            try:
                loaded = mcx.load(tmp_path / "model")
            except mcx.ModelFileError:
                refused += 1
            else:
                assert [sum(token.values()) for token in loaded.predict_marginals(X)[0]] == pytest.approx(
                    [1] * 3
                )
                assert len(loaded.predict(X)[0]) == 3
                assert loaded.state_features_ is not None
    assert refused > 80
