"""Kernels that turn attributes into a score for each token and label."""

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import MAX_LANES, at, full, load, prefetch, store
from mcx._types import Array

LOOKAHEAD = 32  # entries between asking for a row and using it


@step
def value_at(values: Array | None, entry: int) -> float:
    """An entry's value, or 1 without `values`. Numba compiles each case apart, so the test costs nothing."""
    if values is None:
        return np.float32(1)  # type: ignore[return-value]
    return at(values, entry)


@step
def row_width(tile: tuple[int, ...], width: int) -> int:
    """Return `width`, as a compile-time constant when a row is a single tile."""
    return len(tile) if len(tile) < MAX_LANES else width


@kernel
def dense_scores(
    tile: tuple[int, ...],
    indptr: Array,
    attributes: Array,
    values: Array | None,
    table: Array,
    width: int,
    n_labels: int,
    scores: Array,
) -> None:
    """Sum padded float32 rows of `table` into unpadded rows of `scores`, which ends in a spare padded row."""
    width = row_width(tile, width)
    last_entry = len(attributes) - 1
    for token in range(len(indptr) - 1):
        start, end = at(indptr, token), at(indptr, token + 1)
        for lane in range(0, width, len(tile)):
            summed = other = full(tile, 0)
            for entry in range(start, end):
                coming = at(attributes, min(entry + LOOKAHEAD, last_entry)) * width + lane
                prefetch(table, coming)
                if len(tile) > 16:
                    prefetch(table, coming + 16)
                row = load(tile, table, at(attributes, entry) * width + lane)
                summed, other = other, summed + row * value_at(values, entry)  # two sums hide the latency
            store(scores, token * n_labels + lane, summed + other)


@step
def add_token_scores(
    start: int,
    end: int,
    attributes: Array,
    values: Array | None,
    states: tuple[Array, Array, Array],
    row: Array,
) -> None:
    """Add the weights of entries ``start:end`` to `row`. `states` is an attribute-by-label CSR."""
    offsets, labels, weights = states
    for entry in range(start, end):
        attribute, value = at(attributes, entry), np.float64(value_at(values, entry))
        for feature in range(at(offsets, attribute), at(offsets, attribute + 1)):
            # An unsigned index spares Numba's test for a negative one.
            row[np.uint32(at(labels, feature))] += at(weights, feature) * value


@kernel
def sparse_scores(
    indptr: Array, attributes: Array, values: Array | None, states: tuple[Array, Array, Array], scores: Array
) -> None:
    """Add each token's weights to its row of the float64 `scores`."""
    for token in range(len(indptr) - 1):
        add_token_scores(indptr[token], indptr[token + 1], attributes, values, states, scores[token])
