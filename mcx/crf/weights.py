"""A trained CRF, with attributes and labels known only by number."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._forks import cached_property
from mcx._kernels.simd import MAX_LANES, aligned_zeros, tile_for
from mcx._types import Array, bounds_of, owners_of
from mcx.crf.labels import MAX_LABELS
from mcx.crf.lattice import Lattice
from mcx.crf.scores import dense_scores, sparse_scores
from mcx.crf.sequences import Sequences

MAX_MAGNITUDE = 1e100  # of a weight or a value, so that no sum of their products overflows
FLOAT32_TERM = 128.0  # the largest weight times value that float32 adds to within about 1e-5
# The dense table may have the larger of these two sizes. Beyond that, tagging reads the sparse weights.
FREE_TABLE_CELLS = 1 << 24
TABLE_CELLS_PER_WEIGHT = 32


@dataclass(frozen=True, eq=False)
class Weights:
    """State weights as an attribute-by-label CSR, and transition weights. A missing weight scores 0."""

    offsets: Array  # int64 (n_attributes + 1)
    labels: Array  # int32 (n_weights), rising within an attribute
    values: Array  # float64 (n_weights)
    transitions: Array  # float64 (n_labels, n_labels), from row to column

    @classmethod
    def from_dense(cls, states: Array, transitions: Array) -> Self:
        """Keep the non-zero cells of an (n_attributes, n_labels) array."""
        attributes, labels = np.nonzero(states)
        values = states[attributes, labels].astype(np.float64)
        offsets = bounds_of(np.count_nonzero(states, axis=1))
        return cls(offsets, labels.astype(np.int32), values, np.array(transitions, np.float64, order="C"))

    @property
    def n_attributes(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_labels(self) -> int:
        return len(self.transitions)

    def to_dense(self) -> Array:
        """The state weights as an (n_attributes, n_labels) array."""
        states = np.zeros((self.n_attributes, self.n_labels))
        states[owners_of(self.offsets), self.labels] = self.values
        return states

    def lattice(self, sequences: Sequences, *, exact: bool = False, **constraints: Array | None) -> Lattice:
        """Score `sequences` once, for any number of decodings, under the constraints of `constrained`.

        Scores are float32 unless `exact`, or unless they are too large for it.
        """
        if sequences.n_attributes > self.n_attributes:
            raise ValueError(
                f"the input has {sequences.n_attributes} attributes, the model {self.n_attributes}"
            )
        return self.constrained(self._score(sequences, exact), sequences.bounds, **constraints)

    def constrained(
        self,
        buffer: Array,
        bounds: Array,
        *,
        allowed: Array | None = None,
        allowed_starts: Array | None = None,
        allowed_transitions: Array | None = None,
    ) -> Lattice:
        """Make a lattice of state scores. The masks are bool: `allowed` is (n_tokens, n_labels),
        `allowed_starts` (n_labels) and `allowed_transitions` (n_labels, n_labels).
        """
        transitions = self.transitions
        if allowed_transitions is not None:
            transitions = np.where(allowed_transitions, transitions, -np.inf)
        lattice = Lattice(buffer, transitions, bounds)
        if allowed is not None:
            np.copyto(lattice.scores, -np.inf, where=~allowed)
        if allowed_starts is not None:
            firsts = bounds[:-1][np.diff(bounds) > 0]
            lattice.scores[np.ix_(firsts, ~allowed_starts)] = -np.inf
        return lattice

    def float32_rows(self, largest_value: float) -> Array | None:
        """A padded row for each attribute, then one of zeros; None if float32 or the memory would not do."""
        small = self._largest * max(1.0, largest_value) <= FLOAT32_TERM and largest_value <= FLOAT32_TERM**2
        return self._table if small else None

    def pruned(self, threshold: float = 0.0) -> tuple[Self, Array]:
        """Drop state weights no larger than `threshold` in size, then attributes that have none left.

        Also returns the old numbers of the attributes that stay, in order.
        """
        large = np.abs(self.values) > threshold
        counts = np.diff(bounds_of(large)[self.offsets])
        kept = np.flatnonzero(counts)
        offsets = bounds_of(counts[kept])
        return replace(self, offsets=offsets, labels=self.labels[large], values=self.values[large]), kept

    def padded(self, n_attributes: int, n_labels: int) -> Self:
        """Add attributes and labels that have no weights."""
        offsets = np.pad(self.offsets, (0, n_attributes - self.n_attributes), mode="edge")
        return replace(
            self, offsets=offsets, transitions=np.pad(self.transitions, (0, n_labels - self.n_labels))
        )

    def rounded(self, dtype: Any = np.float32) -> Self:
        """Round the state weights to float32 or float16. A model file then stores them in that type."""
        return replace(self, values=self.values.astype(dtype).astype(np.float64))

    def _score(self, sequences: Sequences, exact: bool) -> Array:
        entries = (sequences.indptr, sequences.attributes, sequences.values)
        size = sequences.n_tokens * self.n_labels
        if exact or (rows := self.float32_rows(sequences.largest_value)) is None:
            buffer = np.zeros(size + MAX_LANES)
            sparse_scores(
                *entries, (self.offsets, self.labels, self.values), buffer[:size].reshape(-1, self.n_labels)
            )
            return buffer
        tile, width = tile_for(self.n_labels)
        buffer = np.empty(size + MAX_LANES, np.float32)
        buffer[size:] = 0
        dense_scores(tile, *entries, rows, width, self.n_labels, buffer)
        return buffer

    @cached_property
    def _largest(self) -> float:
        return float(max(np.abs(self.values).max(initial=0), np.abs(self.transitions).max()))

    @cached_property
    def _table(self) -> Array | None:
        _, width = tile_for(self.n_labels)
        if self.n_attributes * width > max(FREE_TABLE_CELLS, TABLE_CELLS_PER_WEIGHT * len(self.values)):
            return None
        table = aligned_zeros((self.n_attributes + 1) * width)
        table[owners_of(self.offsets) * width + self.labels] = self.values
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))  # without the table

    def to_state(self) -> State:
        with np.errstate(over="ignore"):
            candidates = (self.values.astype(dtype) for dtype in (np.float16, np.float32))
            values = next((narrow for narrow in candidates if (narrow == self.values).all()), self.values)
        return {
            "counts": np.diff(self.offsets).astype(np.uint16),
            "labels": self.labels.astype(np.uint16),
            "values": values,
            "transitions": self.transitions,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        transitions = np.array(stored_array(state, "transitions", np.float64, (None, None)), order="C")
        n_labels = len(transitions)
        require(transitions.shape == (n_labels, n_labels), "transitions are not square")
        require(1 <= n_labels <= MAX_LABELS, f"a CRF has 1 to {MAX_LABELS} labels, not {n_labels}")
        offsets = bounds_of(stored_array(state, "counts", np.uint16, (None,)))
        labels = stored_array(state, "labels", np.uint16, (offsets[-1],), (0, n_labels)).astype(np.int32)
        require(state["values"].dtype.kind == "f", "values has the wrong type")
        values = stored_array(state, "values", state["values"].dtype, (len(labels),)).astype(np.float64)
        require((np.diff(owners_of(offsets) * n_labels + labels) > 0).all(), "weights are out of order")
        weights = cls(offsets, labels, values, transitions)
        require(weights._largest <= MAX_MAGNITUDE, "a weight is too large")
        return weights
