"""Find the likely spans in a CRF lattice whose labels are outside, and begin, inside, end or single.

Only well-formed labellings count: the factors of every other transition, start and end are 0.
"""

from typing import Any, NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import at, floored_exp, full, load, maximum, store, total, widened
from mcx._types import Array

BEGIN, INSIDE, END, SINGLE = range(1, 5)
SCORE_LIMIT = 60.0  # factors within exp(±60) keep every scaled sum well inside float64

WIDTH = 16  # lanes, for any number of kinds, so that the kernel compiles once
TILE = (0,) * WIDTH


class Chain(NamedTuple):
    """float64 factors, in rows of WIDTH."""

    steps: Array  # from a row's label to a lane's
    reversed_steps: Array
    opening: Array
    closing: Array
    n_labels: int


class Passes(NamedTuple):
    """float64 scratch rows for the longest sequence."""

    factors: Array
    alpha: Array  # (alpha[t - 1] · steps) ∘ factors[t] · scales[t - 1], whose sum is 1 / scales[t]
    beta: Array  # steps · onward[t + 1]; the marginals are alpha[t] ∘ beta[t] · scales[t]
    onward: Array  # factors[t] ∘ beta[t] · scales[t]
    scales: Array


class Found(NamedTuple):
    spans: Array  # int64 (room, 3): start, end and kind
    probabilities: Array
    covered: Array  # (n_tokens, n_kinds)
    empty: Array


@step
def _times(shares: Array, row: int, matrix: Array, n_labels: int) -> Any:
    """A row of `shares` times `matrix`, as two sums so that neither waits. `n_labels` is odd."""
    even, odd = load(TILE, matrix, 0) * at(shares, row), widened(full(TILE, 0))
    for i in range(1, n_labels, 2):
        odd = odd + load(TILE, matrix, i * WIDTH) * at(shares, row + i)
        even = even + load(TILE, matrix, (i + 1) * WIDTH) * at(shares, row + i + 1)
    return even + odd


@step
def _forward_backward(chain: Chain, scores: Array, length: int, passes: Passes) -> None:
    last, scale = (length - 1) * WIDTH, 1.0
    for t in range(length):
        # Clip to ±SCORE_LIMIT: the maximum of the negated scores caps them, and floored_exp floors them.
        lowered = maximum(load(TILE, scores, t * chain.n_labels) * -1, -SCORE_LIMIT)
        store(passes.factors, t * WIDTH, widened(floored_exp(lowered * -1, -SCORE_LIMIT)))
    store(passes.factors, last, load(TILE, passes.factors, last) * load(TILE, chain.closing, 0))
    for t in range(length):
        if t == 0:
            arriving = load(TILE, chain.opening, 0)
        else:
            arriving = _times(passes.alpha, (t - 1) * WIDTH, chain.steps, chain.n_labels)
        arriving = arriving * (load(TILE, passes.factors, t * WIDTH) * scale)
        store(passes.alpha, t * WIDTH, arriving)
        passes.scales[t] = scale = 1 / total(arriving)
    for t in range(length - 1, -1, -1):
        if t == length - 1:
            leaving = load(TILE, chain.closing, 0)
        else:
            leaving = _times(passes.onward, (t + 1) * WIDTH, chain.reversed_steps, chain.n_labels)
        store(passes.beta, t * WIDTH, leaving)
        store(
            passes.onward, t * WIDTH, leaving * (load(TILE, passes.factors, t * WIDTH) * at(passes.scales, t))
        )


@step
def _list_from(
    chain: Chain,
    passes: Passes,
    place: tuple[int, int, int, int],
    floor: float,
    found: Found,
    count: int,
) -> int:
    """List the likely spans of a kind that start at token t of a sequence."""
    start, length, t, kind = place
    first, scale = t * WIDTH + 4 * kind, passes.scales[t]
    probability = passes.alpha[first + SINGLE] * passes.beta[first + SINGLE] * scale
    run, label = passes.alpha[first + BEGIN] * scale, 4 * kind + BEGIN  # the forward mass of the open span
    for u in range(t, length):
        if probability >= floor:
            if count < len(found.spans):
                found.spans[count, 0] = start + t
                found.spans[count, 1] = start + u + 1
                found.spans[count, 2] = kind
                found.probabilities[count] = min(probability, 1.0)
            count += 1
        if u + 1 == length or not run * passes.beta[u * WIDTH + label] >= floor:
            break
        steps, following = label * WIDTH + 4 * kind, (u + 1) * WIDTH + 4 * kind
        probability = run * chain.steps[steps + END] * passes.onward[following + END]
        run *= chain.steps[steps + INSIDE] * passes.factors[following + INSIDE] * passes.scales[u + 1]
        label = 4 * kind + INSIDE
    return count


@kernel
def list_spans(chain: Chain, scores: Array, bounds: Array, floor: float, passes: Passes, found: Found) -> int:
    """Return how many spans are likely, even if `found` has no room for them all.

    `scores` is the float32 buffer of a `Lattice`.
    """
    count = 0
    for sequence in range(len(bounds) - 1):
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        if length > 0:
            _forward_backward(chain, scores[start * chain.n_labels :], length, passes)
        empty = 1.0
        for t in range(length):
            scale = at(passes.scales, t)
            empty *= at(passes.factors, t * WIDTH) * scale * (at(chain.steps, 0) if t else 1.0)
            for kind in range(chain.n_labels // 4):
                first, covered = t * WIDTH + 4 * kind, 0.0
                for label in range(BEGIN, SINGLE + 1):
                    covered += at(passes.alpha, first + label) * at(passes.beta, first + label)
                found.covered[np.uint64(start + t), np.uint64(kind)] = covered * scale
                if covered * scale >= floor:
                    count = _list_from(chain, passes, (start, length, t, kind), floor, found, count)
        found.empty[sequence] = empty
    return count


@kernel
def choose(spans: Array, order: Array, taken: Array, chosen: Array) -> None:
    """Go through the spans in `order`, and mark those that touch none marked before."""
    for row in order:
        free = True
        for t in range(spans[row, 0], spans[row, 1]):
            free &= not taken[t]
        chosen[row] = free
        for t in range(spans[row, 0], spans[row, 1] if free else spans[row, 0]):
            taken[t] = True
