"""The input of the CRF kernels."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mcx._types import Array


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

    def counts(self) -> Array:
        """How often each attribute occurs."""
        counts = np.zeros(self.n_attributes, np.int64)
        np.add.at(counts, self.attributes, 1)  # bincount would first copy them all to int64
        return counts

    @classmethod
    def joined(cls, parts: Iterable["Sequences"], n_attributes: int) -> "Sequences":
        """Put batches end to end, holding only one at a time. They may bring more than `n_attributes`."""
        # These arrays grow in place, where a concatenation would hold everything twice.
        indptr, attributes, values, bounds = array("q", [0]), array("i"), array("d"), array("q", [0])
        valued = False
        for part in parts:
            valued |= part.values is not None
            if valued:
                own = np.ones(len(part.attributes)) if part.values is None else part.values
                values.frombytes(np.concatenate([np.ones(len(attributes) - len(values)), own]).tobytes())
            bounds.frombytes((part.bounds[1:] + bounds[-1]).tobytes())
            indptr.frombytes((part.indptr[1:] + indptr[-1]).tobytes())
            attributes.frombytes(part.attributes.tobytes())
            n_attributes = max(n_attributes, part.n_attributes)
        given = np.asarray(values) if valued else None
        return cls(np.asarray(indptr), np.asarray(attributes), given, np.asarray(bounds), n_attributes)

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
