"""The best path through a lattice."""

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import REGISTER_LANES, at, load, maximum, store
from mcx._types import Array

TILE = (0,) * REGISTER_LANES  # for any number of labels, so that this kernel compiles once
RECENTRE_EVERY = 8  # tokens; sums that stay near zero keep their precision


def padded_width(n_labels: int) -> int:
    return -(-n_labels // REGISTER_LANES) * REGISTER_LANES


def padded_transitions(transitions: Array, dtype: np.dtype) -> Array:
    """Lay transitions out for `best_path`: flat and square, with no way into or out of the padding."""
    n_labels = len(transitions)
    padded = np.full((padded_width(n_labels),) * 2, -np.inf, dtype)
    padded[:n_labels, :n_labels] = transitions
    return padded.ravel()


@step
def best_path(scores: Array, transitions: Array, n_labels: int, width: int, best: Array, path: Array) -> bool:
    """Fill `path`, and say whether any path is allowed. Ties go to the first label.

    best[t, j] = scores[t, j] + max_i (best[t - 1, i] + transitions[i, j])

    No back pointers are kept: finding the one that is needed again costs less than storing them all.
    `scores` has unpadded rows, so the padding of `best` holds other tokens' scores and is never read.
    """
    length = len(path)
    for lane in range(0, width, REGISTER_LANES):
        store(best, lane, load(TILE, scores, lane))
    for t in range(1, length):
        previous = (t - 1) * width
        if t % RECENTRE_EVERY == 1:
            top = at(best, previous)
            for i in range(1, n_labels):
                top = max(top, at(best, previous + i))
            if top == -np.inf:
                return False
            for lane in range(previous, previous + width, REGISTER_LANES):
                store(best, lane, load(TILE, best, lane) - top)
        for lane in range(0, width, REGISTER_LANES):
            even = odd = load(TILE, transitions, lane) + at(best, previous)
            for i in range(1, n_labels - 1, 2):
                odd = maximum(odd, load(TILE, transitions, i * width + lane) + at(best, previous + i))
                even = maximum(
                    even, load(TILE, transitions, (i + 1) * width + lane) + at(best, previous + i + 1)
                )
            if n_labels % 2 == 0:
                i = n_labels - 1
                odd = maximum(odd, load(TILE, transitions, i * width + lane) + at(best, previous + i))
            store(best, t * width + lane, maximum(even, odd) + load(TILE, scores, t * n_labels + lane))

    label = 0
    for i in range(1, n_labels):
        if at(best, (length - 1) * width + i) > at(best, (length - 1) * width + label):
            label = i
    allowed = at(best, (length - 1) * width + label) > -np.inf
    path[length - 1] = label
    for t in range(length - 2, -1, -1):
        following, label = label, 0
        top = at(best, t * width) + at(transitions, following)
        for i in range(1, n_labels):
            score = at(best, t * width + i) + at(transitions, i * width + following)
            label = i if score > top else label
            top = score if score > top else top
        path[t] = label
    return allowed


@kernel
def best_paths(
    scores: Array, bounds: Array, transitions: Array, n_labels: int, width: int, best: Array, paths: Array
) -> int:
    """Decode every sequence. Return the first that has no allowed path, or -1."""
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        if start < end and not best_path(
            scores[start * n_labels :], transitions, n_labels, width, best, paths[start:end]
        ):
            return sequence
    return -1
