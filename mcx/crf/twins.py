"""Train attributes that always occur together as one.

A rare word brings several attributes that occur nowhere else. Their weights are equal at the optimum, so a
single variable can stand for their sum, and a large share of the variables goes.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._forks import cached_property
from mcx._kernels.jit import kernel
from mcx._types import Array, bounds_of, items_in
from mcx.crf.problem import Features
from mcx.crf.sequences import Sequences
from mcx.crf.weights import Weights


@dataclass(frozen=True)
class Twins:
    features: Features  # in which only the first attribute of each set has weights
    firsts: Array  # int32, per attribute: the first of its set

    @classmethod
    def find(cls, sequences: Sequences, features: Features) -> Self:
        """Twins have the same values at the same tokens, and so have weights for the same labels."""
        sizes = np.diff(features.offsets)
        # Fingerprints: attributes with the same 64-bit hash are taken for twins, and never compared.
        prints = sizes.astype(np.uint64)
        values = sequences.values
        bits = None if values is None else values.astype(np.float64, copy=False).view(np.uint64)
        _fingerprint(sequences.indptr, sequences.attributes, bits, prints)
        order = np.argsort(prints)
        starts = np.flatnonzero(np.diff(prints[order], prepend=~prints[order[:1]]))
        firsts = np.empty(len(order), np.int32)
        firsts[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
        leads = firsts == np.arange(len(firsts))
        kept = replace(
            features, offsets=bounds_of(sizes * leads), labels=features.labels[np.repeat(leads, sizes)]
        )
        return cls(kept, firsts)

    @classmethod
    def none(cls, features: Features) -> Self:
        return cls(features, np.arange(len(features.offsets) - 1, dtype=np.int32))

    def copies(self) -> Array:
        """How many weights each variable stands for."""
        members = np.bincount(self.firsts, minlength=len(self.firsts)).astype(np.float32)
        states = np.repeat(members, np.diff(self.features.offsets))
        return np.concatenate([states, np.ones(len(self.features.transitions), np.float32)])

    def sums(self, features: Features, vector: Array) -> Array:
        """Turn a vector over all the `features` into one of these variables."""
        leads = np.repeat(self.firsts == np.arange(len(self.firsts)), np.diff(features.offsets))
        return np.append(vector[: len(leads)][leads], vector[len(leads) :]) * self.copies()

    def count_active(self, vector: Array) -> int:
        """How many weights are not zero."""
        shared, extra = self._extra_copies
        return int(np.count_nonzero(vector != 0) + (extra * (vector[shared] != 0)).sum())

    @cached_property
    def _extra_copies(self) -> tuple[Array, Array]:
        extra = self.copies().astype(np.int32) - 1
        return np.flatnonzero(extra), extra[extra > 0]

    def weights(self, vector: Array) -> Weights:
        """Share each variable out among its attributes."""
        kept = self.features
        variables, offsets = items_in(kept.offsets[self.firsts], np.diff(kept.offsets)[self.firsts])
        shares = np.divide(vector, self.copies(), dtype=np.float64)
        return Weights(offsets, kept.labels[variables], shares[variables], kept.transition_matrix(shares))


@kernel
def _fingerprint(indptr: Array, attributes: Array, bits: Array | None, prints: Array) -> None:
    """Hash each attribute's tokens, and the `bits` of its values there."""
    for token in range(len(indptr) - 1):
        for entry in range(indptr[token], indptr[token + 1]):
            attribute = np.uint32(attributes[entry])
            key = (prints[attribute] * np.uint64(0x9E3779B97F4A7C15) + np.uint64(token + 1)) * np.uint64(
                0xBF58476D1CE4E5B9
            )
            key ^= key >> np.uint64(29)
            if bits is not None:
                key ^= bits[entry]
            key *= np.uint64(0x94D049BB133111EB)
            prints[attribute] = key ^ (key >> np.uint64(32))
