"""mcx.CRF beside python-crfsuite on CoNLL-2000: all 22 chunk labels, and the 3 of noun phrases.

CRFsuite needs a quarter of an hour or more for a fit with c1 > 0, so that of 3 labels reads a quarter of the data.
"""

import ctypes
import json
import os
import runpy
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pycrfsuite
import pytest

import mcx
from mcx.compat import pycrfsuite as our_pycrfsuite
from mcx.crf.encoders import numbered
from mcx.evaluation import span_f1_score

PEER = "python-crfsuite"
FITS = 3
SCRIPT = Path(__file__).with_name("crf_task.py")
task = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
both_tasks = pytest.mark.parametrize("n_labels", [22, 3])


@pytest.fixture(scope="module")
def corpus(data):
    train, test = (list(task.sentences(data / "conll2000" / name)) for name in ("train.txt", "test.txt"))
    return SimpleNamespace(
        train=train, test=test, X=[*map(task.dicts, train)], X_test=[*map(task.dicts, test)]
    )


def gold(sentences, n_labels):
    return [task.labels(rows, n_labels) for rows in sentences]


@pytest.fixture(scope="module")
def peer(corpus, tmp_path_factory):
    """Fit CRFsuite once for each setting."""

    @cache
    def fit(n_labels, algorithm="lbfgs", size=None, **params):
        path, y = str(tmp_path_factory.mktemp("crfsuite") / "model"), gold(corpus.train[:size], n_labels)
        ctypes.CDLL(None).srand(1)  # its shuffles are those of a fresh process
        start = time.perf_counter()
        trainer = pycrfsuite.Trainer(algorithm, params, verbose=False)
        for items, labels in zip(corpus.X[:size], y, strict=True):
            trainer.append(items, labels)
        trainer.train(path)
        seconds, last = time.perf_counter() - start, trainer.logparser.last_iteration
        tagger = pycrfsuite.Tagger()
        tagger.open(path)
        return SimpleNamespace(
            seconds=seconds, objective=last["loss"], iterations=last["num"], tagger=tagger, path=path
        )

    return fit


def compare_fits(corpus, peer, timed, record, n_labels, name, target, n_jobs, **setting):
    X, y = corpus.X[: setting.get("size")], gold(corpus.train[: setting.get("size")], n_labels)
    crf = mcx.CRF(setting.get("algorithm"), c1=setting.get("c1"), c2=setting.get("c2"), n_jobs=n_jobs)
    crf.fit(X, y)  # fills the compile cache
    theirs = peer(n_labels, **setting)
    # The peer's one long fit averages over the machine's noise, so these are averaged too, not the best taken.
    ours = timed(lambda: [crf.fit(X, y) for _ in range(FITS)], rounds=1)[0] / FITS
    detail = f"{ours:.1f} s, {crf.n_iter_} iterations against {theirs.seconds:.1f} s, {theirs.iterations}"
    record(
        f"CRF fit from dicts, {name}, {n_labels} labels",
        theirs.seconds / ours,
        at_least=target,
        peer=PEER,
        detail=detail,
    )
    return crf, theirs


def compare_objectives(record, crf, theirs, n_labels, name):
    record(
        f"CRF final objective above the peer's, {name}{n_labels} labels",
        (crf.objective_ / theirs.objective - 1) * 1e6,
        "ppm",
        at_most=100,
        peer=PEER,
        detail=f"{crf.objective_:.3f} against {theirs.objective:.3f}",
    )


def compare_scores(corpus, record, crf, theirs, n_labels, name, target=0.1):
    predictions = (crf.predict(corpus.X_test), map(theirs.tagger.tag, corpus.X_test))
    ours, other = (100 * span_f1_score(gold(corpus.test, n_labels), labels) for labels in predictions)
    measure = f"CRF difference in chunk F1, {name}{n_labels} labels"
    detail = f"{ours:.2f} against {other:.2f}"
    record(measure, abs(ours - other), "points", at_most=target, peer=PEER, detail=detail)


@both_tasks
def test_fit_on_one_thread(corpus, peer, timed, record, n_labels):
    fits = compare_fits(corpus, peer, timed, record, n_labels, "one thread", 15, 1)
    compare_objectives(record, *fits, n_labels, "")
    compare_scores(corpus, record, *fits, n_labels, "")


@both_tasks
def test_fit_on_two_threads(corpus, peer, timed, record, n_labels):
    compare_fits(corpus, peer, timed, record, n_labels, "two threads", 25, 2)


@both_tasks
def test_fit_with_l1(corpus, peer, timed, record, n_labels):
    size, target = (None, 15) if n_labels == 22 else (len(corpus.train) // 4, 8)
    name = "c1 = c2 = 0.1, " + ("a quarter of the data, " if size else "")
    setting = {"c1": 0.1, "c2": 0.1, "size": size}
    fits = compare_fits(corpus, peer, timed, record, n_labels, name + "one thread", target, 1, **setting)
    compare_objectives(record, *fits, n_labels, name)
    compare_scores(corpus, record, *fits, n_labels, name)


@pytest.mark.parametrize("algorithm", ["l2sgd", "ap", "pa", "arow"])
def test_online_algorithms(corpus, peer, timed, record, algorithm):
    fits = compare_fits(corpus, peer, timed, record, 22, algorithm, 3, 1, algorithm=algorithm)
    compare_scores(corpus, record, *fits, 22, f"{algorithm}, ", 0.2)


@both_tasks
@pytest.mark.parametrize("method", ["predict_single", "Tagger.tag"])
def test_nine_tokens_a_call(corpus, peer, timed, seconds, record, n_labels, method):
    short, theirs = [sequence[:9] for sequence in corpus.X_test if len(sequence) >= 9], peer(n_labels).tagger
    (tagger := our_pycrfsuite.Tagger()).open(peer(n_labels).path)
    tag = tagger.tag if method == "Tagger.tag" else mcx.CRF.from_crfsuite(peer(n_labels).path).predict_single
    ours, labels = timed(lambda: [*map(tag, short)])
    assert labels == [*map(theirs.tag, short)]
    other = seconds(lambda: [*map(theirs.tag, short)], 5)
    detail = f"{ours / len(short) * 1e6:.1f} against {other / len(short) * 1e6:.1f} µs for its Tagger.tag"
    record(f"CRF {method} on 9 tokens, {n_labels} labels", other / ours, at_least=1, peer=PEER, detail=detail)


def record_tagging(record, corpus, name, n_labels, target, ours, theirs):
    n_tokens = sum(map(len, corpus.test))
    detail = f"{n_tokens / ours:,.0f} against {n_tokens / theirs:,.0f} tokens/s"
    record(f"CRF {name}, {n_labels} labels", theirs / ours, at_least=target, peer=PEER, detail=detail)


@both_tasks
def test_predict_from_dicts(corpus, peer, timed, seconds, record, n_labels):
    crf, tagger = mcx.CRF.from_crfsuite(peer(n_labels).path).set_params(n_jobs=1), peer(n_labels).tagger
    ours, labels = timed(lambda: crf.predict(corpus.X_test))
    assert labels == [*map(tagger.tag, corpus.X_test)]
    theirs = seconds(lambda: [*map(tagger.tag, corpus.X_test)], 5)
    record_tagging(record, corpus, "predict from dicts, one thread", n_labels, 3, ours, theirs)


@both_tasks
def test_tag_with_templates(corpus, peer, timed, seconds, record, n_labels):
    crf = (
        mcx.CRF(templates=task.TEMPLATES).fit(corpus.train, gold(corpus.train, n_labels)).set_params(n_jobs=1)
    )
    assert crf.objective_ == pytest.approx(peer(n_labels).objective, rel=1e-4)
    ours, _ = timed(lambda: crf.predict(corpus.test))
    theirs = seconds(lambda: [peer(n_labels).tagger.tag(task.dicts(rows)) for rows in corpus.test], 5)
    record_tagging(record, corpus, "tagging by templates against building dicts", n_labels, 15, ours, theirs)


@both_tasks
def test_tagging_prepared_input(corpus, peer, timed, seconds, record, n_labels):
    """Each side starts from its own ItemSequence, and so looks the attributes' names up."""
    (tagger := our_pycrfsuite.Tagger()).open(peer(n_labels).path)
    mine, prepared = ([*map(package.ItemSequence, corpus.X_test)] for package in (our_pycrfsuite, pycrfsuite))
    ours, _ = timed(lambda: [*map(tagger.tag, mine)])
    theirs = seconds(lambda: [*map(peer(n_labels).tagger.tag, prepared)], 5)
    record_tagging(record, corpus, "Tagger.tag on an ItemSequence", n_labels, None, ours, theirs)


@both_tasks
def test_viterbi_on_encoded_input(corpus, peer, timed, seconds, record, n_labels):
    model = mcx.CRF.from_crfsuite(peer(n_labels).path)._fitted()
    encoded = model.encoder.encode(numbered(corpus.X_test), grow=False)
    prepared = [*map(pycrfsuite.ItemSequence, corpus.X_test)]
    ours, _ = timed(lambda: model.weights.lattice(encoded).viterbi())
    theirs = seconds(lambda: [*map(peer(n_labels).tagger.tag, prepared)], 5)
    name = "Viterbi from numbers (not like for like: the peer still looks up names)"
    record_tagging(record, corpus, name, n_labels, 25, ours, theirs)


def fit_in_a_process(library, data, n_labels, copies, max_iterations):
    arguments = json.dumps([library, str(data / "conll2000" / "train.txt"), n_labels, copies, max_iterations])
    return json.loads(subprocess.check_output([sys.executable, SCRIPT, arguments]))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@both_tasks
def test_peak_memory(data, timed, record, n_labels):
    fit_in_a_process("mcx", data, n_labels, 1, None)  # fills the compile cache
    _, ours = timed(lambda: fit_in_a_process("mcx", data, n_labels, 1, None), rounds=1)
    theirs = fit_in_a_process("crfsuite", data, n_labels, 1, 8)  # by then its history is full
    for key, name in (
        ("growth", "that fit from a generator adds"),
        ("peak", "of that whole process, with its imports"),
    ):
        measure = f"CRF peak memory {name}, {n_labels} labels"
        record(
            measure, ours[key], "MB", at_most=round(theirs[key]), peer=PEER, detail="the target is the peer's"
        )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_times_the_tokens(data, timed, record):
    small = fit_in_a_process("mcx", data, 22, 1, 20)
    _, large = timed(lambda: fit_in_a_process("mcx", data, 22, 10, 20), rounds=1)
    for key, name, unit in (("seconds", "time", "s"), ("growth", "memory", "MB")):
        detail = f"{large[key]:.0f} against {small[key]:.1f} {unit}, for 20 iterations"
        record(
            f"CRF {name} for ten times the tokens and words",
            large[key] / small[key],
            "times",
            at_most=12,
            detail=detail,
        )


def test_two_hundred_labels(corpus, timed, record):
    """Labels are the 199 commonest triples of two parts of speech and a chunk tag, and one for the rest."""
    joined = [
        [f"{rows[t - 1][1] if t else ''} {row[1]} {row[2]}" for t, row in enumerate(rows)]
        for rows in corpus.train
    ]
    common = dict(Counter(label for labels in joined[:2000] for label in labels).most_common(199))
    y = [[label if label in common else "other" for label in labels] for labels in joined[:2500]]
    ours, crf = timed(lambda: mcx.CRF(n_jobs=2).fit(corpus.X[:2000], y[:2000]), rounds=1)
    assert len(crf.classes_) == 200
    accuracy = crf.score(corpus.X[2000:2500], y[2000:])
    detail = f"2,000 sentences, {crf.n_iter_} iterations, two threads; held-out accuracy {accuracy:.1%}"
    record("CRF fit with 200 labels", ours, "s", detail=detail)


def test_start_up(corpus, peer, timed, record, tmp_path):
    mcx.CRF.from_crfsuite(peer(22).path).save(tmp_path / "model")
    script = f"import mcx; mcx.load({str(tmp_path / 'model')!r}).predict_single({corpus.X_test[0]!r})"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True)

    start = time.perf_counter()
    run()
    record("CRF new process, load and tag, cold cache", time.perf_counter() - start, "s", at_most=10)
    record("CRF new process, load and tag, warm cache", timed(run, rounds=3)[0], "s", at_most=2)
