"""The loss and its gradient in float64, for whatever the float32 kernel cannot do."""

import math

import numpy as np

from mcx._kernels.jit import kernel
from mcx._types import Array
from mcx.crf.lattice import Lattice
from mcx.crf.logspace import NEGLIGIBLE, Passes
from mcx.crf.problem import Examples, Features
from mcx.crf.scores import value_at
from mcx.crf.weights import Weights


def exact_loss(
    examples: Examples, chosen: Array, features: Features, weights: Weights
) -> tuple[float, Array]:
    """Return Σ sample_weight · -log p(labels) over the `chosen` sequences, and its gradient.

    For each it is log Z less the log of the same sum over the paths that its labels allow.
    """
    sequences = examples.sequences
    lattice = weights.lattice(sequences, exact=True)
    residuals, pairs = np.zeros(lattice.scores.shape), np.zeros(weights.transitions.shape)
    partial = examples.partial[chosen]
    loss = _add_expected(lattice, chosen, examples.sample_weight, residuals, pairs)
    known = (chosen[~partial], examples.sample_weight, examples.labels)
    loss -= _subtract_known(lattice.scores, weights.transitions, sequences.bounds, *known, residuals, pairs)
    if examples.allowed is not None:
        lattice.scores[~examples.allowed] = -np.inf
        loss += _add_expected(lattice, chosen[partial], -examples.sample_weight, residuals, pairs)
    gradient = np.zeros(len(features))
    entries = (sequences.indptr, sequences.attributes, sequences.values)
    _spread(*entries, sequences.bounds, chosen, features.offsets, features.labels, residuals, gradient)
    gradient[len(features.labels) :] = pairs.ravel()[features.transitions]
    return loss, gradient


def _add_expected(
    lattice: Lattice, chosen: Array, sample_weight: Array, states: Array, pairs: Array
) -> float:
    passes = lattice.forward_backward(chosen)
    return _add_counts(lattice.transitions, lattice.bounds, chosen, sample_weight, passes, states, pairs)


@kernel
def _add_counts(
    transitions: Array,
    bounds: Array,
    chosen: Array,
    sample_weight: Array,
    passes: Passes,
    states: Array,
    pairs: Array,
) -> float:
    """Add the marginals of labels and of label pairs, and return Σ log Z, all times sample_weight."""
    _, alpha, beta, log_scales = passes
    summed = 0.0
    for sequence in chosen:
        weight = sample_weight[sequence]
        for t in range(bounds[sequence], bounds[sequence + 1]):
            summed += weight * log_scales[t]
            for j in range(len(pairs)):
                if not alpha[t, j] + beta[t, j] > NEGLIGIBLE:
                    continue
                states[t, j] += weight * math.exp(alpha[t, j] + beta[t, j])
                if t > bounds[sequence]:
                    onward = beta[t, j] + passes.states[t, j]
                    for i in range(len(pairs)):
                        pairs[i, j] += weight * math.exp(alpha[t - 1, i] + transitions[i, j] + onward)
    return summed


@kernel
def _subtract_known(
    scores: Array,
    transitions: Array,
    bounds: Array,
    chosen: Array,
    sample_weight: Array,
    labels: Array,
    states: Array,
    pairs: Array,
) -> float:
    """Subtract the counts of the known paths, and return their summed score, all times sample_weight."""
    summed = 0.0
    for sequence in chosen:
        weight = sample_weight[sequence]
        for t in range(bounds[sequence], bounds[sequence + 1]):
            score = scores[t, labels[t]]
            states[t, labels[t]] -= weight
            if t > bounds[sequence]:
                score += transitions[labels[t - 1], labels[t]]
                pairs[labels[t - 1], labels[t]] -= weight
            summed += weight * score
    return summed


@kernel
def _spread(
    indptr: Array,
    attributes: Array,
    values: Array | None,
    bounds: Array,
    chosen: Array,
    offsets: Array,
    labels: Array,
    residuals: Array,
    gradient: Array,
) -> None:
    for sequence in chosen:
        for t in range(bounds[sequence], bounds[sequence + 1]):
            for entry in range(indptr[t], indptr[t + 1]):
                for feature in range(offsets[attributes[entry]], offsets[attributes[entry] + 1]):
                    gradient[feature] += residuals[t, labels[feature]] * value_at(values, entry)
