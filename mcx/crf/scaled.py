"""The loss and its gradient in float32 vectors, by scaled forward-backward. Training spends its time here.

Factors below exp(FLOOR) are raised to it, which keeps slow denormal numbers away. A raised factor takes a
share of the probability of at most exp(FLOOR) · beta / scale, so the backward pass can tell whether any
mattered. A sequence where one did, or whose scores are too large, is left to the float64 code.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import at, floored_exp, full, largest, load, maximum, store, total, widened
from mcx._types import Array
from mcx.crf.scores import row_width, value_at

FLOOR = -40.0
MAX_LEVERAGE = 1e10  # of Σ beta / scale: the error stays below exp(FLOOR) · MAX_LEVERAGE = 4e-8
MAX_SCORE = 256.0
PADDING = -1e30  # the score of a lane that is no label
TINY = 1e-25  # starts a sum of products that could otherwise be denormal

Tile = tuple[int, ...]


class Shard(NamedTuple):
    """Sequences laid out for this kernel. A frequent attribute has a padded row of weights in a table."""

    bounds: Array  # int64 (n_sequences + 1)
    labels: Array  # int32 (n_tokens)
    sample_weight: Array  # float64 (n_sequences)
    partial: Array  # bool (n_sequences)
    row_bounds: Array  # int64 (n_tokens + 1)
    rows: Array  # uint16: rows of the table
    rare_bounds: Array  # int64 (n_sequences + 1): the weights of rare attributes are listed one by one
    rare_features: Array  # uint32: the weight's place in the flat vector
    rare_cells: Array  # uint32: the score that it adds to, counted from the start of its sequence


class Model(NamedTuple):
    """The weights, in float32 but for `log_factors`. Rows are padded to the same width."""

    vector: Array
    table: Array
    base: Array  # 0 for a label and PADDING beyond
    opening: Array  # 1 for a label and 0 beyond
    factors: Array  # (width, width): exp(transitions - their maximum), 0 in the padding
    reversed_factors: Array  # the transpose
    log_factors: Array  # float64 logarithms of the rounded factors, so that the loss is that of one model
    n_labels: int


class Passes(NamedTuple):
    """Scratch rows for the longest sequence."""

    states: Array  # exp(scores - their maximum)
    alpha: Array  # each row sums to 1 in the end
    onward: Array  # states · beta / scale
    inverse_scales: Array  # one per token
    beta: Array


class Gradient(NamedTuple):
    table: Array  # float32, like the model's
    rare: Array  # float32, one per listed weight
    pairs: Array  # float64 (width, width): expected transitions, still to be multiplied by the factors
    known_pairs: Array  # float64 (width, width)


@step
def _weighted_rows(
    tile: Tile, matrix: Array, lane: int, width: int, shares: Array, row: int, n_labels: int
) -> Any:
    """One tile of Σ_i shares[row + i] · matrix[i], as two sums so that neither waits for the other."""
    even = load(tile, matrix, lane) * at(shares, row)
    odd = load(tile, matrix, width + lane) * at(shares, row + 1)
    for i in range(2, 4 if len(tile) == 4 else n_labels, 2):
        even = even + load(tile, matrix, i * width + lane) * at(shares, row + i)
        odd = odd + load(tile, matrix, (i + 1) * width + lane) * at(shares, row + i + 1)
    return even + odd


@step
def _exponentiate(tile: Tile, width: int, length: int, scores: Array, states: Array) -> bool:
    """Subtract each token's best score from its `scores`, and say whether those were in range."""
    in_range = True
    for row in range(0, length * width, width):
        tops = load(tile, scores, row)
        for lane in range(len(tile), width, len(tile)):
            tops = maximum(tops, load(tile, scores, row + lane))
        top = largest(tops)
        in_range &= abs(top) < MAX_SCORE
        for lane in range(0, width, len(tile)):
            centred = load(tile, scores, row + lane) - top
            store(scores, row + lane, centred)
            store(states, row + lane, floored_exp(centred, FLOOR))
    return in_range


@step
def _forward_backward(tile: Tile, model: Model, length: int, passes: Passes) -> tuple[float, bool]:
    """Return log Z of the factors, and whether the floor left it as it should be.

    alpha[t] = (alpha[t - 1] / scale[t - 1]) · factors ∘ states[t], where scale[t] = Σ alpha[t]
    beta[t - 1] = factors · (states[t] ∘ beta[t] / scale[t])

    Dividing a step late lets the sum and the product with the factors run side by side.
    """
    width, n_labels = row_width(tile, len(model.base)), model.n_labels
    states, alpha, onward, inverse_scales, beta = passes
    log_z, product, inverse = 0.0, 1.0, np.float32(1)
    for t in range(length):
        row = t * width
        sums = full(tile, 0)
        for lane in range(0, width, len(tile)):
            if t == 0:
                arriving = load(tile, model.opening, lane)
            else:
                arriving = _weighted_rows(tile, model.factors, lane, width, alpha, row - width, n_labels)
            arriving = arriving * (load(tile, states, row + lane) * inverse)
            store(alpha, row + lane, arriving)
            sums = arriving if lane == 0 else sums + arriving
        inverse = np.float32(1) / total(sums)
        inverse_scales[np.uint64(t)] = inverse
        product *= inverse
        # Logarithms are slow, so the scales are multiplied up until the product nears float64's limits.
        if not 1e-200 < product < 1e200:
            log_z, product = log_z - math.log(product), 1.0

    leverage = full(tile, 0)
    for t in range(length - 1, -1, -1):
        row, inverse = t * width, at(inverse_scales, t)
        for lane in range(0, width, len(tile)):
            if t == length - 1:
                leaving = load(tile, model.opening, lane)
            else:
                leaving = _weighted_rows(
                    tile, model.reversed_factors, lane, width, onward, row + width, n_labels
                )
            store(onward, row + lane, leaving * (load(tile, states, row + lane) * inverse))
            store(beta, row + lane, leaving)
            store(alpha, row + lane, load(tile, alpha, row + lane) * inverse)
            leverage = leverage + leaving * inverse
    return log_z - math.log(product), total(leverage) < MAX_LEVERAGE


@step
def _add_pairs(tile: Tile, model: Model, length: int, passes: Passes, weight: float, pairs: Array) -> None:
    """pairs[i, j] += weight · Σ_t alpha[t - 1, i] · onward[t, j]"""
    width = row_width(tile, len(model.base))
    for i in range(0, model.n_labels, 2):
        for lane in range(0, width, len(tile)):
            even = odd = full(tile, TINY)
            for row in range(0, (length - 1) * width, width):
                onward = load(tile, passes.onward, row + width + lane)
                even = even + onward * at(passes.alpha, row + i)
                odd = odd + onward * at(passes.alpha, row + i + 1)
            cell = i * width + lane
            store(pairs, cell, load(tile, pairs, cell) + widened(even) * weight)
            store(pairs, cell + width, load(tile, pairs, cell + width) + widened(odd) * weight)


@step
def score_sequence(
    tile: Tile,
    shard: Shard,
    sequence: int,
    values: Array | None,
    rare_values: Array | None,
    model: Model,
    scores: Array,
) -> None:
    width, start = row_width(tile, len(model.base)), shard.bounds[sequence]
    for token in range(start, shard.bounds[sequence + 1]):
        for lane in range(0, width, len(tile)):
            summed, other = load(tile, model.base, lane), full(tile, 0)
            for entry in range(at(shard.row_bounds, token), at(shard.row_bounds, token + 1)):
                row = load(tile, model.table, at(shard.rows, entry) * width + lane)
                summed, other = other, summed + row * value_at(values, entry)
            store(scores, (token - start) * width + lane, summed + other)
    for entry in range(shard.rare_bounds[sequence], shard.rare_bounds[sequence + 1]):
        weight = at(model.vector, at(shard.rare_features, entry))
        scores[at(shard.rare_cells, entry)] += weight * value_at(rare_values, entry)


@step
def _spread(
    tile: Tile,
    width: int,
    shard: Shard,
    sequence: int,
    values: Array | None,
    rare_values: Array | None,
    residuals: Array,
    gradient: Gradient,
) -> None:
    start = shard.bounds[sequence]
    for token in range(start, shard.bounds[sequence + 1]):
        for lane in range(0, width, len(tile)):
            residual = load(tile, residuals, (token - start) * width + lane)
            for entry in range(at(shard.row_bounds, token), at(shard.row_bounds, token + 1)):
                cell = at(shard.rows, entry) * width + lane
                store(
                    gradient.table,
                    cell,
                    load(tile, gradient.table, cell) + residual * value_at(values, entry),
                )
    for entry in range(shard.rare_bounds[sequence], shard.rare_bounds[sequence + 1]):
        gradient.rare[np.uint64(entry)] = at(residuals, at(shard.rare_cells, entry)) * value_at(
            rare_values, entry
        )


@step
def sequence_loss(
    tile: Tile,
    shard: Shard,
    sequence: int,
    allowed: Array | None,
    model: Model,
    scores: Array,
    free: Passes,
    bound: Passes,
    gradient: Gradient,
    strict: bool,
) -> float:
    """Return -log p(y|x) of a scored sequence; or, if `strict` and it is out of range, only NaN.

    The transitions' gradient is added to `gradient`. That of the scores, the residuals, is left in `free.states`.
    `free` sums over all paths, and `bound` over those that a partly labelled sequence allows.
    """
    width, start = row_width(tile, len(model.base)), shard.bounds[sequence]
    length, weight = shard.bounds[sequence + 1] - start, shard.sample_weight[sequence]
    in_range = _exponentiate(tile, width, length, scores, free.states)
    log_loss, is_exact = _forward_backward(tile, model, length, free)
    if allowed is not None and shard.partial[sequence]:
        for t in range(length):
            for j in range(model.n_labels):
                bound.states[t * width + j] = free.states[t * width + j] * allowed[start + t, j]
        log_bound, bound_is_exact = _forward_backward(tile, model, length, bound)
        log_loss, is_exact = log_loss - log_bound, is_exact and bound_is_exact
    if math.isnan(log_loss) or (strict and not (in_range and is_exact)):
        return np.nan

    _add_pairs(tile, model, length, free, weight, gradient.pairs)
    residuals = free.states  # expected less observed label counts
    for cell in range(0, length * width, len(tile)):
        store(residuals, cell, load(tile, free.alpha, cell) * load(tile, free.beta, cell) * weight)
    if allowed is not None and shard.partial[sequence]:
        _add_pairs(tile, model, length, bound, -weight, gradient.pairs)
        for cell in range(0, length * width, len(tile)):
            marginals = load(tile, bound.alpha, cell) * load(tile, bound.beta, cell)
            store(residuals, cell, load(tile, residuals, cell) - marginals * weight)
    else:
        for t in range(length):
            label = at(shard.labels, start + t)
            log_loss -= at(scores, t * width + label)
            residuals[np.uint64(t * width + label)] -= np.float32(weight)
            if t > 0:
                pair = at(shard.labels, start + t - 1) * width + label
                log_loss -= at(model.log_factors, pair)
                gradient.known_pairs[np.uint64(pair)] += weight
    return log_loss


@kernel
def scaled_loss(
    tile: Tile,
    shard: Shard,
    values: Array | None,
    rare_values: Array | None,
    allowed: Array | None,
    model: Model,
    scores: Array,
    free: Passes,
    bound: Passes,
    gradient: Gradient,
    skipped: Array,
) -> float:
    """Return the loss of the sequences that are in range, add their gradient, and mark the rest `skipped`."""
    width, loss = row_width(tile, len(model.base)), 0.0
    for sequence in range(len(shard.sample_weight)):
        score_sequence(tile, shard, sequence, values, rare_values, model, scores)
        log_loss = sequence_loss(tile, shard, sequence, allowed, model, scores, free, bound, gradient, True)
        if math.isnan(log_loss):
            skipped[sequence] = True
            for entry in range(shard.rare_bounds[sequence], shard.rare_bounds[sequence + 1]):
                gradient.rare[entry] = 0
        else:
            _spread(tile, width, shard, sequence, values, rare_values, free.states, gradient)
            loss += shard.sample_weight[sequence] * log_loss
    return loss
