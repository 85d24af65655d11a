"""Each benchmark times mcx under pytest-benchmark, times its peer in the same run, and records figures."""

import os
import sys
import time
from collections import deque
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parent))  # for `peers`, since pytest imports by file

ROUNDS = 5  # for mcx and its peer alike, so that the first call of each is its warm-up
SPACY_BATCHES = (16, 64, 256, 1000)  # texts


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("MCX_DATA"):
        pytest.skip("set MCX_DATA to the corpus folder")
    return Path(os.environ["MCX_DATA"])


@pytest.fixture(scope="session")
def seconds():
    """Time a peer as mcx is timed: the best of `rounds` calls."""

    def best(function, rounds=ROUNDS):
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
        return min(times)

    return best


@pytest.fixture(scope="session")
def tuned_spacy(seconds):
    """Warm spaCy's small tagger and parser on a sample, and return them at its fastest batch size, on one thread."""
    import spacy

    pipeline = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "parser"])

    def parse(batch_size, texts):
        with threadpool_limits(1):
            deque(pipeline.pipe(texts, batch_size=batch_size), 0)

    def tuned(sample):
        parse(SPACY_BATCHES[0], sample[:200])
        return partial(parse, min(SPACY_BATCHES, key=lambda size: seconds(partial(parse, size, sample), 1)))

    return tuned


@pytest.fixture
def timed(benchmark):
    """Time mcx, once per test. Returns the best of `rounds` calls in seconds, and the last result."""

    def run(function, rounds=ROUNDS):
        result = benchmark.pedantic(function, rounds=rounds)
        return benchmark.stats.stats.min, result

    return run


@pytest.fixture
def in_turns(timed, seconds):
    """Time mcx and its peer by turns, so that short runs meet the same noise. Returns the best of each."""

    def run(ours, theirs, rounds=ROUNDS):
        _, turns = timed(lambda: [(seconds(ours, 1), seconds(theirs, 1)) for _ in range(rounds)], rounds=1)
        return tuple(map(min, zip(*turns, strict=True)))

    return run


@pytest.fixture
def record(benchmark):
    """Keep one row for the results page.

    `unit` is "×" for a speed-up over `peer`, the name of an installed distribution. A missed target is
    shown as missed and fails nothing: timings on a shared machine are no test.
    """

    def add(measure, value, unit="×", *, at_least=None, at_most=None, peer=None, detail=""):
        figure = {
            "measure": measure,
            "value": float(value),
            "unit": unit,
            "at_least": at_least,
            "at_most": at_most,
            "peer": peer and f"{peer} {version(peer)}",
            "detail": detail,
        }
        benchmark.extra_info.setdefault("figures", []).append(figure)
        target = (
            f"≥ {at_least}" if at_least is not None else f"≤ {at_most}" if at_most is not None else "none"
        )
        print(f"\n{measure}: {value:.4g} {unit} (target {target}) {detail}")

    return add
