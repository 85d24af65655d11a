"""Forward-backward in float64 logarithms, which is right for scores of any size, and for -inf."""

import math
from typing import NamedTuple

import numpy as np

from mcx._jit import kernel, step
from mcx._types import Array

SAFE_SUM = 1e-200  # a sum above this lost nothing that matters to underflow
NEGLIGIBLE = -45.0  # the logarithm of a share that float64 cannot add to 1


class Chain(NamedTuple):
    """Transitions in one direction."""

    scores: Array  # (n_labels, n_labels)
    factors: Array  # exp(scores - shift)
    shift: float


def chains_of(transitions: Array) -> tuple[Chain, Chain]:
    """The forward chain and the backward one."""
    shift = float(transitions.max(initial=0))
    factors = np.exp(transitions - shift)
    return Chain(transitions, factors, shift), Chain(transitions.T.copy(), factors.T.copy(), shift)


@step
def log_sum(row: Array) -> float:
    top = -np.inf
    for value in row:
        top = max(top, value)
    if top == -np.inf:
        return top
    summed = 0.0
    for value in row:
        if value - top > NEGLIGIBLE:
            summed += math.exp(value - top)
    return top + math.log(summed)


@step
def propagate(source: Array, chain: Chain, target: Array, spare: Array) -> None:
    """target[j] = log Σ_i exp(source[i] + chain.scores[i, j]), with one exp a label unless that underflows."""
    n_labels = len(source)
    top = -np.inf
    for i in range(n_labels):
        top = max(top, source[i])
        target[i] = 0.0
    for i in range(n_labels):
        share = math.exp(source[i] - top)
        for j in range(n_labels):
            target[j] += share * chain.factors[i, j]
    for j in range(n_labels):
        if target[j] > SAFE_SUM:
            target[j] = math.log(target[j]) + top + chain.shift
        else:
            for i in range(n_labels):
                spare[i] = source[i] + chain.scores[i, j]
            target[j] = log_sum(spare)


@kernel
def forward_backward(
    scores: Array,
    bounds: Array,
    chosen: Array,
    chains: tuple[Chain, Chain],
    spare: Array,
    alpha: Array,
    beta: Array,
    log_scales: Array,
) -> None:
    """Fill the rows of the `chosen` sequences.

    alpha[t] = propagate(alpha[t - 1]) + scores[t] - log_scales[t]
    beta[t] = propagate(beta[t + 1] + scores[t + 1] - log_scales[t + 1]), backwards

    The scales keep the rows near zero and sum to log Z, so that alpha + beta is the log marginal.
    """
    n_labels = scores.shape[1]
    for sequence in chosen:
        start, end = bounds[sequence], bounds[sequence + 1]
        for t in range(start, end):
            if t > start:
                propagate(alpha[t - 1], chains[0], alpha[t], spare[0])
            top = -np.inf
            for j in range(n_labels):
                alpha[t, j] = scores[t, j] + (alpha[t, j] if t > start else 0.0)
                top = max(top, alpha[t, j])
            for j in range(n_labels):
                alpha[t, j] -= top
                beta[t, j] = 0.0
            log_scales[t] = top
        if start < end:
            rest = log_sum(alpha[end - 1])
            log_scales[end - 1] += rest
            for j in range(n_labels):
                alpha[end - 1, j] -= rest
        for t in range(end - 1, start, -1):
            for j in range(n_labels):
                spare[1, j] = beta[t, j] + (scores[t, j] - log_scales[t])
            propagate(spare[1], chains[1], beta[t - 1], spare[0])


@kernel
def span_log_probabilities(
    scores: Array,
    transitions: Array,
    passes: tuple[Array, Array, Array],
    labels: Array,
    spans: tuple[Array, Array, Array],
    result: Array,
) -> None:
    """Score spans (start, end, the label that must not follow or -1) of `labels`, after `forward_backward`."""
    alpha, beta, log_scales = passes
    starts, ends, excluded = spans
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        score = alpha[start, labels[start]]
        for t in range(start + 1, end):
            score += transitions[labels[t - 1], labels[t]] + (scores[t, labels[t]] - log_scales[t])
        last = labels[end - 1]
        if excluded[span] < 0:
            result[span] = score + beta[end - 1, last]
            continue
        summed = 0.0
        for j in range(scores.shape[1]):
            if j != excluded[span]:
                summed += math.exp(
                    score + transitions[last, j] + (scores[end, j] - log_scales[end]) + beta[end, j]
                )
        result[span] = np.log(summed)
