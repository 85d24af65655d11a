"""Fill the compile cache before its kernels are needed: for an image, or on a second core during the first run."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mcx._parallel import thread_count
from mcx.crf.weights import Weights
from mcx.syntax import decoding
from mcx.syntax.annotations import Labels
from mcx.syntax.parser import Parser
from mcx.targets.spans import label_count, likely_spans, without_overlaps
from mcx.text.columns import spelling_columns
from mcx.text.tokens import tokenize

TEXT = "The lid and the cord are flimsy, but it boils quickly."


def cache_folder() -> Path | None:
    """Where kernels are kept, if any folder can be written."""
    return getattr(decoding.parse._cache, "folder", None)


def compile_analysis() -> None:
    """Run the kernels of the bundled models."""
    from mcx.targets.extractor import TargetExtractor  # here, so that the second process starts sooner

    extractor = TargetExtractor.pretrained()
    extractor.predict([TEXT])
    extractor.predict([TEXT], terms="lid")


def compile_crf(n_labels: int) -> None:
    """Run the kernels that train a CRF by L-BFGS and apply it, with and without values on its attributes."""
    from mcx.crf.estimator import CRF

    for value in (1, 2):
        X, y = [[{str(label): value} for label in range(n_labels)]], [list(range(n_labels))]
        crf = CRF(n_jobs=1).fit(X, y)
        crf.predict(X)
        crf.predict_marginals(X)


@contextmanager
def compiling_aside(n_jobs: int | None) -> Iterator[None]:
    """On a first run, let another process compile the later kernels while this one reads and compiles the first.

    Numba compiles under one lock, so a thread could not. If the process fails, this one compiles them when it must.
    """
    if (
        not (cache_folder() and decoding.parse._cache.is_empty() and sys.executable)
        or thread_count(n_jobs) < 2
    ):
        yield
        return
    # With -P and this path, it imports the same mcx, and nothing from the working folder.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment) as helper:
        try:
            yield
        finally:
            helper.kill()


def _compile_later_kernels() -> None:
    """Those of the tree and of the spans, on inputs that need no tagger."""
    parser, tokens = Parser.pretrained(), tokenize([TEXT])
    columns = spelling_columns(tokens) | parser._classes.columns(tokens)
    parser._dependencies.parse(
        columns, Labels(parser.tags_, np.zeros(len(tokens), np.int32)), tokens.sentence_bounds
    )
    n_labels = label_count(1)
    blank = Weights.from_dense(np.zeros((0, n_labels)), np.zeros((n_labels, n_labels)))
    likely = likely_spans(blank.constrained(np.zeros(64, np.float32), np.array([0, 1], np.int64)), 0.1)
    without_overlaps(likely.spans, likely.probabilities)


if __name__ == "__main__":
    gc.disable()  # Numba makes millions of objects, and this process soon ends
    _compile_later_kernels()
