"""The sparse matrix of how strongly terms occur together."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from mcx._ext import pairs
from mcx._machine import free_memory
from mcx._parallel import balanced_ranges, map_blocks, stream_blocks
from mcx._sparse import as_canonical_csr, index_type, sorted_csr
from mcx._types import Array, bounds_of

BLOCK_PRODUCTS = 500_000
MAX_BLOCKS = 32
SAMPLED_ROWS = 200


class _Block(NamedTuple):
    lengths: Array
    indices: Array
    data: Array


def cooccurrence(
    weights: Any,
    *,
    upper: bool = False,
    top_k: int | None = None,
    dtype: DTypeLike = np.float64,
    n_jobs: int | None = -1,
) -> csr_array:
    """Sum, over documents, the product of each pair of different terms' weights.

    Parameters
    ----------
    weights : sparse or dense matrix, documents by terms
    upper : bool
        Keep only the part above the diagonal, in half the memory.
    top_k : int, optional
        Keep only each row's `top_k` largest values; of equal values, the first columns. The whole matrix is
        never held, and the result is no longer symmetric.
    dtype : float64 or float32
        The result's type. Sums are always made in float64.
    n_jobs : int
        Threads; -1 is all cores. The result does not depend on it.

    Returns
    -------
    csr_array, terms by terms
        ``weights.T @ weights`` without its diagonal, with sorted indices.

    Raises
    ------
    MemoryError
        Before the work starts, if the result would not fit in the free memory.

    Examples
    --------
    >>> cooccurrence([[1, 2, 0], [0, 1, 3]]).toarray()
    array([[0., 2., 0.],
           [2., 0., 3.],
           [0., 3., 0.]])
    """
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32, not {np.dtype(dtype)}")
    if top_k is not None and (not isinstance(top_k, Integral) or top_k < 1):
        raise ValueError(f"top_k must be a positive whole number or None, not {top_k!r}")
    mirrored = not upper and top_k is None
    rows = _Rows(as_canonical_csr(weights, "weights"), upper or mirrored, top_k, np.dtype(dtype))
    terms = np.arange(rows.width)
    # Mirroring holds the triangle and then the whole; stacking holds the blocks and then their copy.
    rows.refuse_if_too_large(terms, final_copies=2 if mirrored else 1)
    blocks = rows.compute(terms, n_jobs)
    return _mirror(blocks, rows.width, n_jobs) if mirrored else _stack(blocks, rows.width)


def cooccurrence_rows(weights: Any, terms: Array, n_jobs: int | None = 1) -> csr_array:
    """Compute only the given terms' rows of ``cooccurrence(weights)``."""
    rows = _Rows(as_canonical_csr(weights, "weights"), False, None, np.dtype(np.float64))
    terms = np.arange(rows.width)[terms]
    rows.refuse_if_too_large(terms, final_copies=1)
    return _stack(rows.compute(terms, n_jobs), rows.width)


class _Rows:
    """The kernel, with a ceiling on the length of each row that it will write."""

    def __init__(self, matrix: csr_array, upper: bool, top_k: int | None, dtype: np.dtype) -> None:
        self.width: int = matrix.shape[1]
        self.top_k = min(top_k or self.width, self.width)
        self.dtype = dtype
        self.kernel = pairs.Pairs(
            np.ascontiguousarray(matrix.indptr, dtype=np.int64),
            np.ascontiguousarray(matrix.indices, dtype=np.int32),
            np.ascontiguousarray(matrix.data),
            self.width,
            upper,
        )
        others = np.arange(self.width)[::-1] if upper else self.width - 1
        self.ceilings = np.minimum(self.kernel.products, np.minimum(others, self.top_k))

    def block(self, terms: Array) -> _Block:
        room = self.ceilings[terms].sum()
        indices, data = np.empty(room, dtype=np.int32), np.empty(room, dtype=self.dtype)
        lengths = self.kernel.rows(terms, self.top_k, indices, data)
        indices.resize(lengths.sum(), refcheck=False)
        data.resize(lengths.sum(), refcheck=False)
        return _Block(lengths, indices, data)

    def compute(self, terms: Array, n_jobs: int | None) -> list[_Block]:
        cost = bounds_of(self.kernel.products[terms] + 4 * self.ceilings[terms])
        ranges = balanced_ranges(cost, max(BLOCK_PRODUCTS, cost[-1] / MAX_BLOCKS))
        return map_blocks(self.block, [terms[first:last] for first, last in ranges], n_jobs)

    def refuse_if_too_large(self, terms: Array, final_copies: int) -> None:
        ceilings = bounds_of(self.ceilings[terms])
        cell = self.dtype.itemsize + np.dtype(index_type(final_copies * ceilings[-1])).itemsize
        free = free_memory()
        if (1 + final_copies) * cell * int(ceilings[-1]) <= free:
            return
        # Rows are sampled in proportion to their ceilings, so their mean fullness estimates the whole.
        marks = (np.arange(SAMPLED_ROWS) + 0.5) * (ceilings[-1] / SAMPLED_ROWS)
        sampled = terms[np.searchsorted(ceilings, marks) - 1]
        fullness = np.mean([len(self.block(term).data) / self.ceilings[term] for term in sampled[:, None]])
        cells = fullness * ceilings[-1]
        if (1 + final_copies) * cell * cells > free:
            raise MemoryError(
                f"the co-occurrence matrix would have about {final_copies * cells:,.0f} values and need "
                f"{(1 + final_copies) * cell * cells / 1e9:,.1f} GB to build, but {free / 1e9:,.1f} GB are "
                "free; use top_k, upper=True, dtype='float32' or fewer terms"
            )


def _stack(blocks: list[_Block], width: int) -> csr_array:
    indptr = bounds_of(np.concatenate([block.lengths for block in blocks]))
    indices, data = np.empty(indptr[-1], index_type(indptr[-1])), np.empty(indptr[-1], blocks[0].data.dtype)
    stop = indptr[-1]
    while blocks:  # each block is freed once copied
        block = blocks.pop()
        start = stop - len(block.data)
        indices[start:stop], data[start:stop], stop = block.indices, block.data, start
    return sorted_csr(data, indices, indptr, width)


def _mirror(blocks: list[_Block], width: int, n_jobs: int | None) -> csr_array:
    counts = map_blocks(lambda block: pairs.count_columns(block.indices, width), blocks, n_jobs)
    indptr = bounds_of(sum(counts, np.concatenate([block.lengths for block in blocks])))
    indptr = indptr.astype(index_type(indptr[-1]))
    indices, data = np.empty(indptr[-1], indptr.dtype), np.empty(indptr[-1], blocks[0].data.dtype)

    def tasks() -> Iterator[tuple[int, _Block, Array]]:
        first, cursors = 0, indptr[:-1].astype(np.int64)
        for count in counts:
            block = blocks.pop(0)  # freed once copied
            following = cursors + count
            yield first, block, cursors
            first, cursors = first + len(block.lengths), following

    def copy(task: tuple[int, _Block, Array]) -> None:
        first, block, cursors = task
        pairs.mirror_block(first, *block, cursors, indptr, indices, data)

    for _ in stream_blocks(copy, tasks(), n_jobs if indptr[-1] > BLOCK_PRODUCTS else 1):
        pass
    return sorted_csr(data, indices, indptr, width)
