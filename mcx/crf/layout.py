"""Lay sequences and weights out for the float32 kernels: frequent attributes get padded rows in a table."""

from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel
from mcx._kernels.simd import HAS_WIDE_REGISTERS, MAX_LANES, aligned_zeros, tile_for
from mcx._types import Array, owners_of, tokens_in
from mcx.crf import scaled
from mcx.crf.problem import Examples, Features
from mcx.crf.scores import value_at

MAX_ROWS = 1 << 16  # of the table; more would not stay in the cache
# Rough cycles, which decide whether an attribute gets a row in the table or has its weights listed.
LISTED_COST = 8  # for each use of a listed weight
LANE_COST = 4  # for each lane of a row, in each shard


class LaidOut(NamedTuple):
    examples: Examples
    shard: scaled.Shard
    values: Array | None
    rare_values: Array | None


class Workspace:
    """The memory that one shard needs while it is in flight."""

    def __init__(self, table_size: int, n_rare: int, longest: int, width: int) -> None:
        self.scores = aligned_zeros(longest * width)
        self.free, self.bound = (
            scaled.Passes(*(aligned_zeros(longest * width) for _ in scaled.Passes._fields)) for _ in range(2)
        )
        self.gradient = scaled.Gradient(
            aligned_zeros(table_size), aligned_zeros(n_rare), *np.zeros((2, width**2))
        )


class Layout:
    """The weight ``table_features[i]`` of the flat vector stands in the table at ``table_cells[i]``."""

    def __init__(self, features: Features, counts: Array, n_shards: int) -> None:
        """`counts` says how often each attribute occurs."""
        self.features = features
        self.tile, self.width = tile_for(features.n_labels)
        if HAS_WIDE_REGISTERS and self.width == 24:  # two wide registers beat three narrow ones
            self.tile, self.width = tile_for(MAX_LANES)
        saving = counts * (LISTED_COST * np.diff(features.offsets) - (2 + self.width // 4))
        frequent = np.flatnonzero(saving > n_shards * self.width * LANE_COST)
        frequent = frequent[np.argsort(-counts[frequent], kind="stable")][:MAX_ROWS]
        self.places = np.full(len(counts), -1, np.int32)
        self.places[frequent] = np.arange(len(frequent))
        self.table_size = len(frequent) * self.width
        in_table, bounds = tokens_in(features.offsets[np.stack([frequent, frequent + 1], axis=1)])
        self.table_features = in_table.astype(np.uint32)
        self.table_cells = (owners_of(bounds) * self.width + features.labels[in_table]).astype(np.uint32)
        self.opening = (np.arange(self.width) < features.n_labels).astype(np.float32)
        self.base = np.where(self.opening, 0, scaled.PADDING).astype(np.float32)

    def lay_out(self, examples: Examples) -> LaidOut:
        sequences, offsets, places = examples.sequences, self.features.offsets, self.places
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
        return LaidOut(examples, shard, values, rare_values)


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
