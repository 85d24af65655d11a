"""The loss over all the training data, shard by shard.

The data alone decide the shards, and their results are added in order, so threads change no bit.
"""

import math
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel
from mcx._kernels.simd import aligned_zeros, at
from mcx._parallel import balanced_ranges, fold_blocks, map_blocks, stream_blocks
from mcx._types import Array
from mcx.crf import scaled
from mcx.crf.exact import exact_loss
from mcx.crf.layout import LaidOut, Layout, Workspace
from mcx.crf.problem import Examples, Features

MIN_SHARD_TOKENS = 4096
MAX_SHARD_TOKENS = 32768
MAX_SHARD_PAIRS = 1 << 27  # tokens times labels squared; Ctrl-C waits for the shards that have started
SHARD_GROUP = 8  # shards come in multiples of this, or in its halves, so that they divide among threads


def cut_into_shards(examples: Examples) -> list[Examples]:
    n_tokens = examples.sequences.n_tokens
    largest = min(MAX_SHARD_TOKENS, MAX_SHARD_PAIRS // examples.n_labels**2)
    count = SHARD_GROUP * math.ceil(n_tokens / largest / SHARD_GROUP)
    while count > 1 and n_tokens / count < min(MIN_SHARD_TOKENS, largest / 2):
        count //= 2
    ranges = balanced_ranges(examples.sequences.bounds, math.ceil(n_tokens / count))
    return [examples.part(first, last) for first, last in ranges]


class ExactObjective:
    """Computes in float64 throughout."""

    def __init__(self, shards: list[Examples], features: Features, n_jobs: int | None) -> None:
        self.shards, self.features, self.n_jobs = shards, features, n_jobs

    def __call__(self, vector: Array, gradient: Array) -> float:
        weights = self.features.weights(vector)

        def evaluate(shard: Examples) -> tuple[float, Array]:
            return exact_loss(shard, np.arange(shard.sequences.n_sequences), self.features, weights)

        loss = 0.0
        gradient.fill(0)
        for shard_loss, shard_gradient in stream_blocks(evaluate, self.shards, self.n_jobs):
            loss += shard_loss
            gradient += shard_gradient
        return loss


class _Evaluated(NamedTuple):
    shard: scaled.Shard
    loss: float
    workspace: Workspace
    exact_gradient: Array | None  # of the sequences that were out of range


class FastObjective:
    """Computes in float32, and in float64 for each sequence that is out of its range."""

    def __init__(self, shards: list[Examples], features: Features, counts: Array, n_jobs: int | None) -> None:
        """`counts` says how often each attribute occurs."""
        self.features, self.n_jobs = features, n_jobs
        self.layout = Layout(features, counts, len(shards))
        self.width = self.layout.width
        self.table, self.table_gradient = (aligned_zeros(self.layout.table_size) for _ in range(2))
        self.shards = map_blocks(self.layout.lay_out, shards, n_jobs)
        self.longest = max(int(np.diff(shard.sequences.bounds).max()) for shard in shards)
        # Workspaces for reuse, so that memory grows with the shards in flight and not with all of them.
        self.idle: list[Workspace] = []

    def __call__(self, vector: Array, gradient: Array) -> float:
        model, losses = self._model(vector), list[float]()
        total = scaled.Gradient(self.table_gradient, gradient, *np.zeros((2, self.width**2)))

        def absorb(result: _Evaluated) -> None:
            _collect(result.workspace.gradient, result.shard.rare_features, total, not losses)
            losses.append(result.loss)
            self.idle.append(result.workspace)
            if result.exact_gradient is not None:
                np.add(gradient, result.exact_gradient, out=gradient)

        fold_blocks(lambda shard: self._evaluate(shard, model), self.shards, absorb, self.n_jobs)
        _copy_at(gradient, self.layout.table_features, total.table, self.layout.table_cells, True)
        n_labels = self.features.n_labels
        transitions = (total.pairs * model.factors - total.known_pairs).reshape(self.width, -1)[
            :n_labels, :n_labels
        ]
        gradient[len(self.features.labels) :] += transitions.ravel()[self.features.transitions]
        return sum(losses)

    def _evaluate(self, laid_out: LaidOut, model: scaled.Model) -> _Evaluated:
        examples, shard, values, rare_values = laid_out
        try:
            space = self.idle.pop()
        except IndexError:
            n_rare = max(len(other.shard.rare_cells) for other in self.shards)
            space = Workspace(len(self.table), n_rare, self.longest, self.width)
        skipped = np.zeros(len(shard.sample_weight), bool)
        scratch = (space.scores, space.free, space.bound, space.gradient)
        loss = scaled.scaled_loss(
            self.layout.tile, shard, values, rare_values, examples.allowed, model, *scratch, skipped
        )
        if not skipped.any():
            return _Evaluated(shard, loss, space, None)
        weights = self.features.weights(model.vector)
        rest, gradient = exact_loss(examples, np.flatnonzero(skipped), self.features, weights)
        return _Evaluated(shard, loss + rest, space, gradient)

    def _model(self, vector: Array) -> scaled.Model:
        n_labels, layout = self.features.n_labels, self.layout
        _copy_at(self.table, layout.table_cells, vector, layout.table_features, False)
        transitions = self.features.transition_matrix(vector)
        transitions -= transitions.max()
        factors, reversed_factors = (aligned_zeros(self.width**2).reshape(self.width, -1) for _ in range(2))
        factors[:n_labels, :n_labels] = np.exp(np.maximum(transitions, scaled.FLOOR))
        reversed_factors[:] = factors.T
        logs = np.zeros(factors.shape)
        rounded = np.log(factors[:n_labels, :n_labels], dtype=np.float64)
        logs[:n_labels, :n_labels] = np.where(transitions > scaled.FLOOR, rounded, transitions)
        matrices = (factors.ravel(), reversed_factors.ravel(), logs.ravel())
        return scaled.Model(vector, self.table, layout.base, layout.opening, *matrices, n_labels)


@kernel
def _collect(part: scaled.Gradient, rare_features: Array, total: scaled.Gradient, is_first: bool) -> None:
    """Move a shard's gradient into the `total`, whose `rare` is the flat vector, and leave zeros to add to."""
    if is_first:
        for cell in range(len(total.table)):
            total.table[cell] = 0
        for feature in range(len(total.rare)):
            total.rare[feature] = 0
    for cell in range(len(total.table)):
        total.table[cell] += part.table[cell]
        part.table[cell] = 0
    for entry in range(len(rare_features)):
        total.rare[rare_features[entry]] += part.rare[entry]
    for cell in range(len(part.pairs)):
        total.pairs[cell] += part.pairs[cell]
        total.known_pairs[cell] += part.known_pairs[cell]
        part.pairs[cell] = part.known_pairs[cell] = 0


@kernel
def _copy_at(target: Array, places: Array, source: Array, origins: Array, adding: bool) -> None:
    for index in range(len(places)):
        value = at(source, origins[index])
        target[places[index]] = target[places[index]] + value if adding else value
