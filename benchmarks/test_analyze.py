"""`mcx analyze` as a user runs it: a new process each time, file to file."""

import csv
import json
import subprocess
import sys
import time
from collections import deque
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

from mcx.text.tokens import tokenize

MCX = [sys.executable, "-m", "mcx"]
BILLION = 10**9
TURNS = 3
PEER_BATCH = 64  # texts; faster here than the default


class Run(NamedTuple):
    seconds: float
    peak_bytes: float


def run(*arguments):
    """Run the command, watching its memory."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([*MCX, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                peak = max(peak, process.memory_info().rss)
            except psutil.NoSuchProcess:
                break
            time.sleep(0.02)
    assert process.wait() == 0
    return Run(time.perf_counter() - start, peak)


@pytest.fixture(scope="module")
def reviews(data):
    """Every review of amazon_stars, in a seeded order. Larger inputs repeat them; no result is cached."""
    files = sorted((data / "amazon_stars").glob("*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    texts = [line.partition("####")[2].strip() for line in lines]
    Random(0).shuffle(texts)
    return texts


@pytest.fixture(scope="module")
def analyze(reviews, tmp_path_factory):
    """Analyse a CSV file of so many reviews into JSON Lines and a report."""
    folder = tmp_path_factory.mktemp("scale")

    def write(count):
        with open(folder / f"{count}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(islice(cycle(reviews), count))])

    def command(count, *options):
        if not (folder / f"{count}.csv").exists():
            write(count)
        output = folder / "out.jsonl"
        measured = run(
            "analyze", folder / f"{count}.csv", "-o", output, "--report", folder / "out.html", *options
        )
        with open(output, "rb") as file:
            file.seek(-min(output.stat().st_size, 1 << 20), 2)
            assert json.loads(file.readlines()[-1])["row"] == count - 1
        output.unlink()
        return measured

    command(200)  # fills the compile cache
    yield command
    for file in folder.iterdir():
        file.unlink()


@pytest.fixture(scope="module")
def alternated(analyze):
    """The mean of 100,000 reviews on one thread, and on two. They take turns, so that both meet the same noise."""
    turns = [[analyze(100_000, "--jobs", jobs) for jobs in (1, 2)] for _ in range(TURNS)]
    return [Run(*means) for means in np.mean(turns, axis=0)]


def test_help(timed, record):
    seconds, _ = timed(lambda: subprocess.run([*MCX, "--help"], capture_output=True, check=True))
    record("`mcx --help`", seconds, "s", at_most=0.5)


def test_alexa_file(data, tmp_path, timed, record):
    outputs = ["-o", tmp_path / "out.jsonl", "--report", tmp_path / "out.html"]
    seconds, _ = timed(
        lambda: run("analyze", data / "exports" / "amazon_alexa.tsv", *outputs, "--jobs", 2), 3
    )
    record("`mcx analyze` on the Alexa export", seconds, "s", at_most=8, detail="3,150 rows, two threads")


def test_first_run(data, tmp_path, timed, record, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    seconds, _ = timed(lambda: run("analyze", data / "exports" / "amazon_alexa.tsv", "--jobs", 2), 1)
    record("The same with a cold compile cache", seconds, "s", detail="once for each install")


def test_two_threads(request, timed, record):
    _, (one, two_threads) = timed(lambda: request.getfixturevalue("alternated"), rounds=1)
    detail = f"{one.seconds:.1f} s and {two_threads.seconds:.1f} s, means of {TURNS}, start-up and adaptation included"
    record(
        "100,000 reviews, two threads against one",
        one.seconds / two_threads.seconds,
        at_least=1.6,
        detail=detail,
    )


def test_two_workers(analyze, timed, record):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        scheduler = ["--scheduler", cluster.scheduler_address]
        analyze(5000, *scheduler)  # a running cluster has its modules loaded
        sides = (["--jobs", 2], scheduler)
        _, turns = timed(
            lambda: [[analyze(100_000, *side).seconds for side in sides] for _ in range(TURNS)], 1
        )
    share = 100 * np.divide(*np.sum(turns, axis=0))
    detail = "100,000 reviews through `--scheduler`; the client and the scheduler share the two cores"
    record("Speed of two Dask workers against two threads", share, "%", at_least=75, detail=detail)


def test_a_million_reviews(analyze, reviews, alternated, timed, seconds, record):
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "parser"])
    sample, two_threads = reviews[:4000], alternated[1]

    def peer():
        with threadpool_limits(1):
            return seconds(lambda: deque(nlp.pipe(sample, batch_size=PEER_BATCH), 0), rounds=1)

    # Minutes of running average over the machine's noise, so the peer is averaged too: before and after.
    deque(nlp.pipe(sample[:200]), 0)
    before = peer()
    _, million = timed(lambda: analyze(1_000_000, "--jobs", 2), rounds=1)
    peer_seconds = (before + peer()) / 2

    # Both rates count mcx's tokens, so that neither gains by cutting text finer.
    passes, rest = divmod(1_000_000, len(reviews))
    tokens = passes * len(tokenize(reviews)) + len(tokenize(reviews[:rest]))
    rate, peer_rate = tokens / million.seconds, len(tokenize(sample)) / peer_seconds
    detail = f"{rate:,.0f} tokens/s on two threads against {peer_rate:,.0f} on one, tagger and parser only"
    record("A million reviews, file to file", rate / peer_rate, at_least=30, peer="spacy", detail=detail)
    record(
        "Reviews a second in that run", 1e6 / million.seconds, "/s", detail=f"{tokens / 1e6:.0f} tokens each"
    )
    record("Its peak memory", million.peak_bytes / 1e9, "GB", at_most=1.5)
    growth = 100 * (million.peak_bytes / two_threads.peak_bytes - 1)
    record("Its peak memory above that for 100,000", growth, "%", at_most=20)

    # The slope between the two sizes leaves out start-up and adaptation, which do not grow.
    core_seconds = 2 * (million.seconds - two_threads.seconds) / 900_000
    detail = f"a projection from {1e6 * core_seconds:.0f} core-microseconds a review; not measured"
    record("Projected cost of a billion reviews", core_seconds * BILLION / 3600, "core-hours", detail=detail)
