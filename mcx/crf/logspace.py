"""Forward-backward in float64 logarithms, which is right for scores of any size, and for -inf."""

import math
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._types import Array

SAFE_SUM = 1e-200  # a sum above this lost nothing that matters to underflow
NEGLIGIBLE = -45.0  # the logarithm of a share that float64 cannot add to 1


class Chain(NamedTuple):
    """Transitions in one direction."""

    scores: Array  # (n_labels, n_labels)
    factors: Array  # exp(scores - shift)
    shift: float


class Passes(NamedTuple):
    """A row for each token. alpha + beta is the logarithm of the marginals."""

    states: Array  # scores - log_scales
    alpha: Array
    beta: Array
    log_scales: Array  # they keep the rows near zero, and sum to log Z


def chains_of(transitions: Array) -> tuple[Chain, Chain]:
    """The forward chain and the backward one."""
    shift = float(transitions.max(initial=0))
    factors = np.exp(transitions - shift)
    return Chain(transitions, factors, shift), Chain(transitions.T.copy(), factors.T.copy(), shift)


@step
def _largest(row: Array) -> float:
    top = -np.inf
    for value in row:
        top = max(top, np.float64(value))
    return top


@step
def log_sum(row: Array) -> float:
    top = _largest(row)
    if top == -np.inf:
        return top
    summed = 0.0
    for value in row:
        if value - top > NEGLIGIBLE:
            summed += math.exp(value - top)
    return top + math.log(summed)


@step
def propagate(source: Array, chain: Chain, target: Array, spare: Array) -> None:
    """target[j] = log Σ_i exp(source[i] + chain.scores[i, j]): one exp a label, unless that underflows."""
    n_labels = len(source)
    top = _largest(source)
    for i in range(n_labels):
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
    passes: Passes,
) -> None:
    """Fill the rows of the `chosen` sequences.

    alpha[t] = propagate(alpha[t - 1]) + states[t]
    beta[t] = propagate(beta[t + 1] + states[t + 1]), backwards

    Each token's best score is taken out first, so that a huge one cannot swallow the digits of the rest.
    """
    states, alpha, beta, log_scales = passes
    n_labels = scores.shape[1]
    for sequence in chosen:
        start, end = bounds[sequence], bounds[sequence + 1]
        for t in range(start, end):
            if t > start:
                propagate(alpha[t - 1], chains[0], alpha[t], spare[0])
            peak = _largest(scores[t])
            for j in range(n_labels):
                states[t, j] = scores[t, j] - peak
                alpha[t, j] = states[t, j] + (alpha[t, j] if t > start else 0.0)
            scale = log_sum(alpha[t]) if t == end - 1 else _largest(alpha[t])
            for j in range(n_labels):
                states[t, j] -= scale
                alpha[t, j] -= scale
                beta[t, j] = 0.0
            log_scales[t] = peak + scale
        for t in range(end - 1, start, -1):
            for j in range(n_labels):
                spare[1, j] = beta[t, j] + states[t, j]
            propagate(spare[1], chains[1], beta[t - 1], spare[0])


@kernel
def span_log_probabilities(
    transitions: Array,
    passes: Passes,
    labels: Array,
    spans: tuple[Array, Array, Array],
    result: Array,
) -> None:
    """Score spans (start, end, the label that must not follow or -1) of `labels`."""
    states, alpha, beta, _ = passes
    starts, ends, excluded = spans
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        score = alpha[start, labels[start]]
        for t in range(start + 1, end):
            score += transitions[labels[t - 1], labels[t]] + states[t, labels[t]]
        last = labels[end - 1]
        if excluded[span] < 0:
            result[span] = score + beta[end - 1, last]
            continue
        summed = 0.0
        for j in range(len(transitions)):
            if j != excluded[span]:
                summed += math.exp(score + transitions[last, j] + states[end, j] + beta[end, j])
        result[span] = np.log(summed)
