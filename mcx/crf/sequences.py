"""The input of the CRF kernels."""

from dataclasses import dataclass

import numpy as np

from mcx._types import Array, bounds_of


@dataclass(frozen=True)
class Sequences:
    """A token-by-attribute matrix in CSR form, cut into sequences.

    A row may be unsorted and may name an attribute twice, which then counts twice.
    """

    indptr: Array  # int64 (n_tokens + 1): token t owns entries indptr[t]:indptr[t + 1]
    attributes: Array  # int32 (n_entries), each in range(n_attributes)
    values: Array | None  # float (n_entries), or None when all are 1
    bounds: Array  # int64 (n_sequences + 1): sequence i owns tokens bounds[i]:bounds[i + 1]
    n_attributes: int

    def __post_init__(self) -> None:
        """Check all that the kernels rely on."""
        _check_bounds("indptr", self.indptr, len(self.attributes))
        _check_bounds("bounds", self.bounds, self.n_tokens)
        if self.attributes.dtype != np.int32 or not self.attributes.flags.c_contiguous:
            raise ValueError("attributes must be a contiguous int32 array")
        if len(self.attributes) and self.attributes.view(np.uint32).max() >= self.n_attributes:
            raise ValueError(f"attributes must lie in range({self.n_attributes})")
        if self.values is not None and not (
            self.values.shape == self.attributes.shape and self.values.flags.c_contiguous
        ):
            raise ValueError("values must be a contiguous array with one value for each attribute")

    @property
    def n_tokens(self) -> int:
        return len(self.indptr) - 1

    @property
    def n_sequences(self) -> int:
        return len(self.bounds) - 1

    @property
    def largest_value(self) -> float:
        if self.values is None:
            return 1.0
        return float(max(self.values.max(initial=0), -self.values.min(initial=0)))

    @classmethod
    def joined(cls, parts: list["Sequences"], n_attributes: int) -> "Sequences":
        """Put batches end to end."""
        indptr = bounds_of(np.concatenate([[], *(np.diff(part.indptr) for part in parts)]))
        bounds = bounds_of(np.concatenate([[], *(np.diff(part.bounds) for part in parts)]))
        attributes = np.concatenate([np.empty(0, np.int32), *(part.attributes for part in parts)])
        values = None
        if any(part.values is not None for part in parts):
            values = np.concatenate(
                [np.ones(len(p.attributes)) if p.values is None else p.values for p in parts]
            )
        return cls(indptr, attributes, values, bounds, n_attributes)

    def part(self, first: int, last: int) -> "Sequences":
        """Sequences ``first:last``, sharing their entries with these."""
        if (first, last) == (0, self.n_sequences):
            return self
        bounds = self.bounds[first : last + 1]
        indptr = self.indptr[bounds[0] : bounds[-1] + 1]
        entries = slice(indptr[0], indptr[-1])
        values = None if self.values is None else self.values[entries]
        attributes = self.attributes[entries]
        return Sequences(indptr - indptr[0], attributes, values, bounds - bounds[0], self.n_attributes)


def _check_bounds(name: str, bounds: Array, end: int) -> None:
    if bounds.dtype != np.int64 or not bounds.flags.c_contiguous:
        raise ValueError(f"{name} must be a contiguous int64 array")
    if len(bounds) == 0 or bounds[0] != 0 or bounds[-1] != end or (bounds[1:] < bounds[:-1]).any():
        raise ValueError(f"{name} must rise from 0 to {end}")
