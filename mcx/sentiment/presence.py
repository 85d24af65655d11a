"""Which texts hold which terms: all that the adaptive method asks of a corpus.

The method sees a corpus only through `Corpus` and `Presence`, so the same code runs on one machine and over
the partitions of a cluster.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from mcx._ext import presence as kernels
from mcx._forks import cached_property
from mcx._parallel import balanced_ranges, map_blocks
from mcx._sparse import index_type
from mcx._types import Array
from mcx.text.vocabulary import Vocabulary

BLOCK_CELLS = 1 << 19


class Presence(Protocol):
    """A texts-by-terms matrix of zeros and ones."""

    scales: Array  # per text: the factor that makes the scores of long and short texts comparable

    def per_text(self, term_values: Array) -> Array:
        """Sum, for each text, the rows of `term_values` that belong to its terms."""

    def per_term(self, text_values: Array) -> Array:
        """Sum, for each term, the rows of `text_values` that belong to the texts that hold it."""


class Corpus(Protocol):
    """Texts that are ready to be searched for terms."""

    @property
    def n_texts(self) -> int: ...

    @property
    def n_tokens(self) -> int: ...

    def terms(self, longest: int, min_texts: int) -> Vocabulary:
        """The n-grams of up to `longest` units that at least `min_texts` texts hold."""

    def find(self, vocabulary: Vocabulary) -> Presence:
        """Look for the given terms in every text."""


@dataclass
class LocalPresence:
    """A `Presence` in this process's memory."""

    indptr: Array  # as in CSR
    indices: Array  # a row's are distinct, but in no order
    n_terms: int
    scales: Array
    n_jobs: int | None = 1

    def per_text(self, term_values: Array) -> Array:
        return _multiply(self.indptr, self.indices, self.n_terms, term_values, self.n_jobs)

    def per_term(self, text_values: Array) -> Array:
        return _multiply(
            self._transposed.indptr, self._transposed.indices, len(self.scales), text_values, self.n_jobs
        )

    @property
    def matrix(self) -> csr_array:
        """Of booleans."""
        parts = (
            np.ones(len(self.indices), bool),
            self.indices,
            self.indptr.astype(index_type(self.indptr[-1])),
        )
        return csr_array(parts, shape=(len(self.scales), self.n_terms))

    @cached_property
    def _transposed(self) -> csr_array:
        return self.matrix.T.tocsr()


def fingerprints(presence: Presence, n_terms: int) -> Array:
    """Give each text a number that depends only on its set of terms, so that copies can be recognised."""
    marks = np.random.RandomState(0).randint(1 << 32, size=(n_terms, 1), dtype=np.int64)
    return presence.per_text(marks)[:, 0].astype(np.int64)


def _multiply(indptr: Array, indices: Array, width: int, values: Array, n_jobs: int | None) -> Array:
    if len(values) != width:
        raise ValueError(f"expected {width} rows of values, but got {len(values)}")
    table = np.ascontiguousarray(values, dtype=np.float64)
    indptr, indices = indptr.astype(np.int64, copy=False), indices.astype(np.int32, copy=False)
    result = np.empty((len(indptr) - 1, table.shape[1]))

    def fill(block: tuple[int, int]) -> None:
        first, last = block
        kernels.sum_rows(indptr[first : last + 1], indices, table, result[first:last])

    map_blocks(fill, balanced_ranges(indptr, BLOCK_CELLS), n_jobs)
    return result
