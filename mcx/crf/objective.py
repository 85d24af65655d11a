"""The loss over all the training data, shard by shard.

The data alone decide the shards, and their results are added in order, so threads change no bit.
"""

import math
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel
from mcx._kernels.simd import HAS_WIDE_REGISTERS, MAX_LANES, aligned_zeros, at, tile_for
from mcx._parallel import balanced_ranges, fold_blocks, map_blocks, stream_blocks
from mcx._types import Array, owners_of, tokens_in
from mcx.crf import scaled
from mcx.crf.exact import exact_loss
from mcx.crf.problem import Examples, Features
from mcx.crf.scores import value_at

MIN_SHARD_TOKENS = 4096
MAX_SHARD_TOKENS = 32768
MAX_SHARD_PAIRS = 1 << 27  # tokens times labels squared; Ctrl-C waits for the shards that have started
SHARD_GROUP = 8  # shards come in multiples of this, or in its halves, so that they divide among threads
MAX_ROWS = 1 << 16  # of the table; more would not stay in the cache
# Rough cycles, which decide whether an attribute gets a row in the table or has its weights listed.
LISTED_COST = 8  # for each use of a listed weight
LANE_COST = 4  # for each lane of a row, in each shard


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


class _LaidOut(NamedTuple):
    examples: Examples
    shard: scaled.Shard
    values: Array | None
    rare_values: Array | None


class _Workspace:
    """The memory that one shard needs while it is in flight."""

    def __init__(self, table_size: int, n_rare: int, longest: int, width: int) -> None:
        self.scores = aligned_zeros(longest * width)
        self.free, self.bound = (
            scaled.Passes(*(aligned_zeros(longest * width) for _ in scaled.Passes._fields)) for _ in range(2)
        )
        self.gradient = scaled.Gradient(
            aligned_zeros(table_size), aligned_zeros(n_rare), *np.zeros((2, width**2))
        )


class _Evaluated(NamedTuple):
    shard: scaled.Shard
    loss: float
    workspace: _Workspace
    exact_gradient: Array | None  # of the sequences that were out of range


class FastObjective:
    """Computes in float32, and in float64 for each sequence that is out of its range."""

    def __init__(self, shards: list[Examples], features: Features, counts: Array, n_jobs: int | None) -> None:
        """`counts` says how often each attribute occurs."""
        self.features, self.n_jobs = features, n_jobs
        self.tile, self.width = tile_for(features.n_labels)
        if HAS_WIDE_REGISTERS and self.width == 24:  # two wide registers beat three narrow ones
            self.tile, self.width = tile_for(MAX_LANES)
        saving = counts * (LISTED_COST * np.diff(features.offsets) - (2 + self.width // 4))
        frequent = np.flatnonzero(saving > len(shards) * self.width * LANE_COST)
        frequent = frequent[np.argsort(-counts[frequent], kind="stable")][:MAX_ROWS]
        places = np.full(len(counts), -1, np.int32)
        places[frequent] = np.arange(len(frequent))
        self.table, self.table_gradient = (aligned_zeros(len(frequent) * self.width) for _ in range(2))
        in_table, bounds = tokens_in(features.offsets[np.stack([frequent, frequent + 1], axis=1)])
        self.table_features = in_table.astype(np.uint32)
        self.table_cells = (owners_of(bounds) * self.width + features.labels[in_table]).astype(np.uint32)
        self.shards = map_blocks(lambda shard: self._lay_out(shard, places), shards, n_jobs)
        self.longest = max(int(np.diff(shard.sequences.bounds).max()) for shard in shards)
        # Workspaces for reuse, so that memory grows with the shards in flight and not with all of them.
        self.idle: list[_Workspace] = []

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
        _copy_at(gradient, self.table_features, total.table, self.table_cells, True)
        n_labels = self.features.n_labels
        transitions = (total.pairs * model.factors - total.known_pairs).reshape(self.width, -1)[
            :n_labels, :n_labels
        ]
        gradient[len(self.features.labels) :] += transitions.ravel()[self.features.transitions]
        return sum(losses)

    def _evaluate(self, laid_out: _LaidOut, model: scaled.Model) -> _Evaluated:
        examples, shard, values, rare_values = laid_out
        try:
            space = self.idle.pop()
        except IndexError:
            n_rare = max(len(other.shard.rare_cells) for other in self.shards)
            space = _Workspace(len(self.table), n_rare, self.longest, self.width)
        skipped = np.zeros(len(shard.sample_weight), bool)
        scratch = (space.scores, space.free, space.bound, space.gradient)
        loss = scaled.scaled_loss(
            self.tile, shard, values, rare_values, examples.allowed, model, *scratch, skipped
        )
        if not skipped.any():
            return _Evaluated(shard, loss, space, None)
        weights = self.features.weights(model.vector)
        rest, gradient = exact_loss(examples, np.flatnonzero(skipped), self.features, weights)
        return _Evaluated(shard, loss + rest, space, gradient)

    def _model(self, vector: Array) -> scaled.Model:
        n_labels = self.features.n_labels
        _copy_at(self.table, self.table_cells, vector, self.table_features, False)
        transitions = self.features.transition_matrix(vector)
        transitions -= transitions.max()
        factors, reversed_factors = (aligned_zeros(self.width**2).reshape(self.width, -1) for _ in range(2))
        factors[:n_labels, :n_labels] = np.exp(np.maximum(transitions, scaled.FLOOR))
        reversed_factors[:] = factors.T
        logs = np.zeros(factors.shape)
        rounded = np.log(factors[:n_labels, :n_labels], dtype=np.float64)
        logs[:n_labels, :n_labels] = np.where(transitions > scaled.FLOOR, rounded, transitions)
        opening = (np.arange(self.width) < n_labels).astype(np.float32)
        base = np.where(opening, 0, scaled.PADDING).astype(np.float32)
        matrices = (factors.ravel(), reversed_factors.ravel(), logs.ravel())
        return scaled.Model(vector, self.table, base, opening, *matrices, n_labels)

    def _lay_out(self, examples: Examples, places: Array) -> _LaidOut:
        sequences, offsets = examples.sequences, self.features.offsets
        if np.diff(sequences.bounds).max() * self.width >= 2**32:
            raise ValueError(f"a training sequence is too long; cut it below {2**32 // self.width:,} tokens")
        n_rows, n_rare = _measure(sequences.indptr, sequences.attributes, places, offsets)
        shard = scaled.Shard(
            sequences.bounds,
            examples.labels,
            examples.sample_weight,
            examples.partial,
            row_bounds=np.zeros(sequences.n_tokens + 1, np.int64),
            rows=np.empty(n_rows, np.uint16),
            rare_bounds=np.zeros(sequences.n_sequences + 1, np.int64),
            rare_features=np.empty(n_rare, np.uint32),
            rare_cells=np.empty(n_rare, np.uint32),
        )
        values = rare_values = None
        if sequences.values is not None:
            values, rare_values = np.empty(n_rows, np.float32), np.empty(n_rare, np.float32)
        entries = (sequences.indptr, sequences.attributes, sequences.values)
        _fill(*entries, places, offsets, self.features.labels, self.width, shard, values, rare_values)
        return _LaidOut(examples, shard, values, rare_values)


@kernel
def _measure(indptr: Array, attributes: Array, places: Array, offsets: Array) -> tuple[int, int]:
    """Count the rows and the listed weights that `_fill` will write."""
    n_rows = n_rare = 0
    for token in range(len(indptr) - 1):
        for attribute in attributes[indptr[token] : indptr[token + 1]]:
            if places[attribute] >= 0:
                n_rows += 1
            else:
                n_rare += offsets[attribute + 1] - offsets[attribute]
    return n_rows, n_rare


@kernel
def _fill(
    indptr: Array,
    attributes: Array,
    values: Array | None,
    places: Array,
    offsets: Array,
    labels: Array,
    width: int,
    shard: scaled.Shard,
    row_values: Array | None,
    rare_values: Array | None,
) -> None:
    n_rows = n_rare = 0
    for sequence in range(len(shard.sample_weight)):
        start = shard.bounds[sequence]
        for token in range(start, shard.bounds[sequence + 1]):
            for entry in range(indptr[token], indptr[token + 1]):
                attribute = attributes[entry]
                if places[attribute] >= 0:
                    shard.rows[n_rows] = places[attribute]
                    if row_values is not None:
                        row_values[n_rows] = value_at(values, entry)
                    n_rows += 1
                    continue
                for feature in range(offsets[attribute], offsets[attribute + 1]):
                    shard.rare_features[n_rare] = feature
                    shard.rare_cells[n_rare] = (token - start) * width + labels[feature]
                    if rare_values is not None:
                        rare_values[n_rare] = value_at(values, entry)
                    n_rare += 1
            shard.row_bounds[token + 1] = n_rows
        shard.rare_bounds[sequence + 1] = n_rare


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
