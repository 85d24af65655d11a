"""Training data, and the weights that it gives rise to."""

from dataclasses import dataclass

import numpy as np

from mcx._forks import cached_property
from mcx._kernels.jit import kernel
from mcx._types import Array, bounds_of, owners_of
from mcx.crf.scores import value_at
from mcx.crf.sequences import Sequences
from mcx.crf.weights import Weights

MAX_COUNTED_CELLS = 1 << 20  # attribute and label pairs that are counted at a time, or one per entry


@dataclass(frozen=True)
class Examples:
    """Sequences with what is known of their labels."""

    sequences: Sequences
    labels: Array  # int32 (n_tokens); -1 where `allowed` holds several
    allowed: Array | None  # bool (n_tokens, n_labels), or None when every label is known
    sample_weight: Array  # float64 (n_sequences)
    n_labels: int

    def part(self, first: int, last: int) -> "Examples":
        tokens = slice(self.sequences.bounds[first], self.sequences.bounds[last])
        allowed = None if self.allowed is None else self.allowed[tokens]
        sequences = self.sequences.part(first, last)
        return Examples(
            sequences, self.labels[tokens], allowed, self.sample_weight[first:last], self.n_labels
        )

    @cached_property
    def partial(self) -> Array:
        """Which sequences have a token whose label is not known."""
        return np.diff(bounds_of(self.labels < 0)[self.sequences.bounds]) > 0

    def token_weights(self) -> Array:
        return np.repeat(self.sample_weight, np.diff(self.sequences.bounds))


@dataclass(frozen=True)
class Features:
    """Which weights exist. A flat vector holds those of the states, then those of the transitions."""

    offsets: Array  # as in Weights
    labels: Array
    transitions: Array  # int64: from * n_labels + to
    n_labels: int

    def __len__(self) -> int:
        return len(self.labels) + len(self.transitions)

    def transition_matrix(self, vector: Array) -> Array:
        matrix = np.zeros(self.n_labels**2)
        matrix[self.transitions] = vector[len(self.labels) :]
        return matrix.reshape(self.n_labels, self.n_labels)

    def weights(self, vector: Array) -> Weights:
        values = vector[: len(self.labels)].astype(np.float64)
        return Weights(self.offsets, self.labels, values, self.transition_matrix(vector))

    def vector(self, weights: Weights) -> Array:
        """Take the weights that exist here from a model whose attributes and labels have the same numbers."""
        vector = np.zeros(len(self))
        own = owners_of(self.offsets) * self.n_labels + self.labels
        given = owners_of(weights.offsets) * self.n_labels + weights.labels
        _, here, there = np.intersect1d(own, given, assume_unique=True, return_indices=True)
        vector[here] = weights.values[there]
        vector[len(self.labels) :] = weights.transitions.ravel()[self.transitions]
        return vector


def find_features(examples: Examples, min_freq: float, all_states: bool, all_transitions: bool) -> Features:
    """Give a weight to each pair that was seen, or to all, if its summed value reaches `min_freq`.

    A token with several allowed labels counts for each of them; one that allows every label, for no state.
    """
    sequences, n_labels = examples.sequences, examples.n_labels
    sample_weight = examples.token_weights()
    starts = np.zeros(sequences.n_attributes + 1, np.int64)
    entries = (sequences.indptr, sequences.attributes, sequences.values)
    # Attributes are counted in ranges, so that the table stays small however many labels there are.
    span = max(MAX_COUNTED_CELLS, len(sequences.attributes) // 4) // n_labels
    labels = [np.empty(0, np.int32)]
    for first in range(0, sequences.n_attributes, span):
        sums = np.full((min(span, sequences.n_attributes - first), n_labels), np.nan)
        _sum_states(*entries, examples.labels, examples.allowed, sample_weight, first, sums)
        kept = _kept(sums, min_freq, all_states)
        starts[first + 1 : first + 1 + len(sums)] = kept.sum(axis=1)
        labels.append((np.flatnonzero(kept) % n_labels).astype(np.int32))
    transitions = np.flatnonzero(_kept(_sum_transitions(examples, sample_weight), min_freq, all_transitions))
    return Features(np.cumsum(starts), np.concatenate(labels), transitions, n_labels)


def _kept(sums: Array, min_freq: float, unseen_too: bool) -> Array:
    kept = sums >= min_freq
    return kept | np.isnan(sums) if unseen_too and min_freq <= 0 else kept


def _sum_transitions(examples: Examples, sample_weight: Array) -> Array:
    n_labels, labels, bounds = examples.n_labels, examples.labels, examples.sequences.bounds
    follows = sample_weight > 0
    follows[bounds[bounds < len(labels)]] = False
    second = np.flatnonzero(follows)
    known = (labels[second - 1] >= 0) & (labels[second] >= 0)
    sure, unsure = second[known], second[~known]
    sums = np.bincount(labels[sure - 1] * n_labels + labels[sure], sample_weight[sure], n_labels**2)
    sums = sums.reshape(n_labels, n_labels)
    if examples.allowed is not None:
        sums = sums + (examples.allowed[unsure - 1].T * sample_weight[unsure]) @ examples.allowed[unsure]
    return np.where(sums > 0, sums, np.nan)


@kernel
def _sum_states(
    indptr: Array,
    attributes: Array,
    values: Array | None,
    labels: Array,
    allowed: Array | None,
    sample_weight: Array,
    first: int,
    sums: Array,
) -> None:
    """Sum the values of the attributes from `first` on by label. Pairs that are never seen stay NaN."""
    n_labels = sums.shape[1]
    for token in range(len(labels)):
        lowest, highest = labels[token], labels[token] + 1
        if allowed is not None and labels[token] < 0:
            count = 0
            for label in range(n_labels):
                count += allowed[token, label]
            lowest, highest = 0, n_labels if count < n_labels else 0
        for label in range(lowest, highest):
            if sample_weight[token] == 0 or (allowed is not None and not allowed[token, label]):
                continue
            for entry in range(indptr[token], indptr[token + 1]):
                # Unsigned, an attribute before `first` wraps round, so one test checks both ends.
                row = np.uint64(attributes[entry] - first)
                if row < np.uint64(len(sums)):
                    before = 0 if np.isnan(sums[row, label]) else sums[row, label]
                    sums[row, label] = before + sample_weight[token] * value_at(values, entry)
