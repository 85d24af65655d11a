"""`mcx analyze` as a user runs it: a new process each time, file to file."""

import compileall
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import psutil
import pytest

import mcx
from mcx.text.tokens import tokenize

MCX = [sys.executable, "-P", "-m", "mcx"]  # -P: never the mcx in the working folder
BILLION = 10**9
TURNS = 3
FIRST_RELEASE = "62c3eef"
ROOT = Path(__file__).parents[1]
ENVIRONMENT = dict(os.environ)  # before a Dask cluster adds settings for malloc, which slow any later command


class Run(NamedTuple):
    seconds: float
    peak_bytes: float


def run(*arguments, **environment):
    """Run the command, watching its memory."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [*MCX, *map(str, arguments)], stdout=subprocess.DEVNULL, env=ENVIRONMENT | environment
    ) as process:
        while process.poll() is None:
            try:
                peak = max(peak, process.memory_info().rss)
            except psutil.NoSuchProcess:
                break
            time.sleep(0.02)
    assert process.wait() == 0
    return Run(time.perf_counter() - start, peak)


@pytest.fixture(scope="module", autouse=True)
def bytecode():
    """pip compiles what it installs, release 1.0 included, but not a checkout."""
    assert compileall.compile_dir(Path(mcx.__file__).parent, quiet=1)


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

    def command(count, *options, **environment):
        if not (folder / f"{count}.csv").exists():
            write(count)
        output = folder / "out.jsonl"
        measured = run(
            "analyze",
            folder / f"{count}.csv",
            "-o",
            output,
            "--report",
            folder / "out.html",
            *options,
            **environment,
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
def first_release(tmp_path_factory):
    """A folder that holds release 1.0, built from this repository's history."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    subprocess.run(["git", "archive", "-o", source / "tree.tar", FIRST_RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(source / "tree.tar", source)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True
    )
    return str(site)


@pytest.fixture(scope="module")
def alternated(analyze, first_release):
    """The mean of each job on 100,000 reviews. They take turns, so that all meet the same noise."""
    analyze(200, PYTHONPATH=first_release)
    jobs = {
        "one thread": partial(analyze, 100_000, "--jobs", 1),
        "two threads": partial(analyze, 100_000, "--jobs", 2),
        "first release": partial(analyze, 100_000, "--jobs", 2, PYTHONPATH=first_release),
        "no opinions": partial(analyze, 100_000, "--jobs", 2, "--no-opinions"),
    }
    turns = [[job() for job in jobs.values()] for _ in range(TURNS)]
    return {name: Run(*means) for name, means in zip(jobs, np.mean(turns, axis=0), strict=True)}


def test_help(timed, record):
    seconds, _ = timed(lambda: subprocess.run([*MCX, "--help"], capture_output=True, check=True))
    record("`mcx --help`", seconds, "s", at_most=0.5)


def test_alexa_file(data, tmp_path, timed, record):
    command = ["analyze", data / "exports" / "amazon_alexa.tsv", "--jobs", 2]
    command += ["-o", tmp_path / "out.jsonl", "--report", tmp_path / "out.html"]

    def cold_then_warm(turn):
        return [run(*command, NUMBA_CACHE_DIR=str(tmp_path / f"cache-{turn}")).seconds for _ in range(2)]

    cold, warm = np.mean(timed(lambda: [*map(cold_then_warm, range(2 * TURNS))], rounds=1)[1], axis=0)
    record("`mcx analyze` on the Alexa export", warm, "s", at_most=8, detail="3,150 rows, two threads")
    detail = f"{cold:.1f} s against {warm:.1f} s, means of {2 * TURNS}; once for each install"
    record("Its time with a cold compile cache", cold / warm, "times", at_most=2.5, detail=detail)


@pytest.mark.filterwarnings("ignore::mcx.AdaptationWarning")  # a few of the reviews are not English
@pytest.mark.parametrize("way", ["mcx.analyze", "Analyzer.analyze"])
def test_one_review_a_call(reviews, timed, seconds, record, way):
    analyzer, bulk, singles = mcx.Analyzer(n_jobs=1).fit(reviews[:5000]), reviews[5000:15_000], reviews[:500]
    analyze = partial(mcx.analyze, n_jobs=1) if way == "mcx.analyze" else analyzer.analyze
    each = timed(lambda: [analyze([text])[0] for text in singles], rounds=3)[0] / len(singles)
    in_bulk = seconds(lambda: list(analyze(bulk)), rounds=3) / len(bulk)
    detail = f"{each * 1e3:.1f} ms, against {in_bulk * 1e3:.2f} ms each among {len(bulk):,}; one thread"
    detail += "; the bulk call also adapts and finds themes" * (way == "mcx.analyze")
    record(
        f"One review a call by `{way}`, of the bulk rate",
        100 * in_bulk / each,
        "%",
        at_least=10,
        detail=detail,
    )


def test_a_hundred_thousand_reviews(request, timed, record):
    _, runs = timed(lambda: request.getfixturevalue("alternated"), rounds=1)

    def compare(measure, first, second, *unit, **target):
        one, other = runs[first].seconds, runs[second].seconds
        detail = f"{one:.1f} s against {other:.1f} s, means of {TURNS}, start-up and adaptation included"
        record(f"100,000 reviews, {measure}", one / other, *unit, detail=detail, **target)

    compare("two threads against one", "one thread", "two threads", at_least=1.7)
    compare(
        "time against release 1.0, which had no statements or themes",
        "two threads",
        "first release",
        "times",
        at_most=1.5,
    )
    compare(
        "time with `--no-opinions` against release 1.0's whole job",
        "no opinions",
        "first release",
        "times",
        at_most=1,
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


def test_a_million_reviews(analyze, reviews, alternated, tuned_spacy, timed, seconds, record):
    sample, two_threads = reviews[:4000], alternated["two threads"]
    peer = tuned_spacy(sample[:1500])

    # Minutes of running average over the machine's noise, so the peer is averaged too: before and after.
    before = seconds(lambda: peer(sample), rounds=1)
    _, million = timed(lambda: analyze(1_000_000, "--jobs", 2), rounds=1)
    peer_seconds = (before + seconds(lambda: peer(sample), rounds=1)) / 2

    # Both rates count mcx's tokens, so that neither gains by cutting text finer.
    passes, rest = divmod(1_000_000, len(reviews))
    tokens = passes * len(tokenize(reviews)) + len(tokenize(reviews[:rest]))
    rate, peer_rate = tokens / million.seconds, len(tokenize(sample)) / peer_seconds
    detail = f"{rate:,.0f} tokens/s on two threads against {peer_rate:,.0f} on one"
    detail += f", tagger and parser only, in batches of {peer.args[0]}"
    record(
        f"A million reviews ({len(reviews):,} texts, repeated), file to file",
        rate / peer_rate,
        at_least=30,
        peer="spacy",
        detail=detail,
    )
    record(
        "Reviews a second in that run", 1e6 / million.seconds, "/s", detail=f"{tokens / 1e6:.0f} tokens each"
    )
    record("Its peak memory", million.peak_bytes / 1e9, "GB", at_most=1)
    growth = 100 * (million.peak_bytes / two_threads.peak_bytes - 1)
    record("Its peak memory above that for 100,000", growth, "%", at_most=20)

    # The slope between the two sizes leaves out start-up and adaptation, which do not grow.
    core_seconds = 2 * (million.seconds - two_threads.seconds) / 900_000
    detail = f"a projection from {1e6 * core_seconds:.0f} core-microseconds a review; not measured"
    record("Projected cost of a billion reviews", core_seconds * BILLION / 3600, "core-hours", detail=detail)
