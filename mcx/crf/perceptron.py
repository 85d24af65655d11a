"""The averaged perceptron (Collins 2002), over the same weights as the CRF."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._types import Array
from mcx.crf import viterbi
from mcx.crf.problem import Examples, Features
from mcx.crf.scores import add_token_scores, value_at
from mcx.crf.training import Fit, Observer, Settings, features_of
from mcx.crf.weights import Weights

DEFAULT_EPOCHS = 100
PAIRS_PER_CALL = 1 << 26  # tokens times labels squared between chances for Ctrl-C


class _Learner(NamedTuple):
    offsets: Array
    labels: Array
    pair_features: Array  # the place of each padded transition in `vector`, or -1
    vector: Array
    lagged: Array  # Σ time · update, so that the average is vector - lagged / time
    transitions: Array  # padded, and kept equal to their part of `vector`
    n_labels: int
    width: int


def train_perceptron(
    examples: Examples, settings: Settings, start: Weights | None, observer: Observer | None
) -> Fit:
    """Visit the sequences in a seeded order, until the mean share of wrong labels is below epsilon."""
    sequences, n_labels = examples.sequences, examples.n_labels
    features = features_of(examples, settings)
    learner = _learner(features, np.zeros(len(features)) if start is None else features.vector(start))
    lengths = np.diff(sequences.bounds)
    rows = (lengths.max() + 1) * learner.width
    scratch = (np.zeros(rows), np.zeros(rows), np.zeros((2, lengths.max()), np.int32))
    entries = (sequences.indptr, sequences.attributes, sequences.values, sequences.bounds)
    known = (examples.labels, examples.allowed, examples.sample_weight)
    n_calls = 1 + sequences.n_tokens * max(n_labels, 32) ** 2 // PAIRS_PER_CALL
    rng, time = np.random.default_rng(0), 1

    def averaged(time: int) -> Weights:
        return features.weights(learner.vector - learner.lagged / time)

    for epoch in range(1, (settings.max_iterations or DEFAULT_EPOCHS) + 1):
        loss = 0.0
        for order in np.array_split(rng.permutation(np.flatnonzero(lengths)), n_calls):
            loss += _learn(*entries, *known, order, time, learner, *scratch)
            time += len(order)
        if observer is not None:
            observer(epoch, loss, partial(averaged, time))
        if loss / sequences.n_sequences < settings.epsilon:
            break
    return Fit(averaged(time), loss, epoch, None)


def _learner(features: Features, vector: Array) -> _Learner:
    width = viterbi.padded_width(features.n_labels)
    sources, targets = np.divmod(features.transitions, features.n_labels)
    pair_features = np.full(width**2, -1)
    pair_features[sources * width + targets] = np.arange(len(features.labels), len(features))
    transitions = viterbi.padded_transitions(features.transition_matrix(vector), vector.dtype)
    lagged = np.zeros_like(vector)
    return _Learner(
        features.offsets,
        features.labels,
        pair_features,
        vector,
        lagged,
        transitions,
        features.n_labels,
        width,
    )


@step
def _update(learner: _Learner, feature: int, amount: float, time: int) -> None:
    learner.vector[feature] += amount
    learner.lagged[feature] += amount * time


@kernel
def _learn(
    indptr: Array,
    attributes: Array,
    values: Array | None,
    bounds: Array,
    labels: Array,
    allowed: Array | None,
    sample_weight: Array,
    order: Array,
    first_time: int,
    learner: _Learner,
    scores: Array,
    best: Array,
    paths: Array,
) -> float:
    """Move the weights towards each sequence's best allowed path, and away from the predicted one."""
    n_labels, width, loss = learner.n_labels, learner.width, 0.0
    states = (learner.offsets, learner.labels, learner.vector)
    for visit in range(len(order)):
        sequence, time = order[visit], first_time + visit
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        wanted, found, weight = paths[0][:length], paths[1][:length], sample_weight[sequence]
        for cell in range(length * n_labels):
            scores[cell] = 0
        for t in range(length):
            add_token_scores(
                indptr[start + t], indptr[start + t + 1], attributes, values, states, scores[t * n_labels :]
            )
            wanted[t] = labels[start + t]
        viterbi.best_path(scores, learner.transitions, n_labels, width, best, found)
        if allowed is not None:
            for cell in range(length * n_labels):
                if not allowed[start + cell // n_labels, cell % n_labels]:
                    scores[cell] = -np.inf
            viterbi.best_path(scores, learner.transitions, n_labels, width, best, wanted)

        for t in range(length):
            if t > 0 and (wanted[t - 1] != found[t - 1] or wanted[t] != found[t]):
                for path, amount in ((wanted, weight), (found, -weight)):
                    pair = path[t - 1] * width + path[t]
                    if learner.pair_features[pair] >= 0:
                        _update(learner, learner.pair_features[pair], amount, time)
                        learner.transitions[pair] += amount
            if wanted[t] == found[t]:
                continue
            loss += weight / length
            for entry in range(indptr[start + t], indptr[start + t + 1]):
                for feature in range(
                    learner.offsets[attributes[entry]], learner.offsets[attributes[entry] + 1]
                ):
                    sign = (learner.labels[feature] == wanted[t]) - (learner.labels[feature] == found[t])
                    _update(learner, feature, sign * weight * value_at(values, entry), time)
    return loss
