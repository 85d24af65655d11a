"""The sparse matrix of how strongly terms occur together."""

from collections.abc import Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from mcx._ext import pairs
from mcx._machine import free_memory
from mcx._parallel import balanced_ranges, fold_blocks, map_blocks, stream_blocks, thread_count
from mcx._sparse import as_canonical_csr, index_type, sorted_csr
from mcx._types import Array, bounds_of

BLOCK_PRODUCTS = 500_000
MAX_BLOCKS = 32
SAMPLED_ROWS = 200
MIRRORED_PRODUCTS = 2  # for each cell; with fewer, fresh memory costs more than the sums
WHOLE_BYTES = 64  # the most that both triangles may need, for each cell of one
DENSE_TERMS = 512  # up to so many, the whole result fits in the cache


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
    matrix = as_canonical_csr(weights, "weights")
    if top_k is None and matrix.shape[1] <= DENSE_TERMS and matrix.nnz >= matrix.shape[1] ** 2 // 8:
        triangle = _dense_triangle(matrix, n_jobs).astype(dtype)
        return csr_array(triangle + triangle.T if mirrored else triangle)
    rows = _Rows(matrix, upper or mirrored, top_k, np.dtype(dtype))
    terms = np.arange(rows.width)
    if mirrored and rows.is_quicker_whole():
        rows, mirrored = _Rows(matrix, False, None, np.dtype(dtype)), False
    if not mirrored:
        return rows.stacked(terms, n_jobs)
    rows.expected_cells(terms, final_copies=2)  # for its refusal: the triangle is held, and then the whole
    return _mirror(map_blocks(rows.block, rows.cut(terms), n_jobs), rows.width, n_jobs)


def cooccurrence_rows(weights: Any, terms: Array, n_jobs: int | None = 1) -> csr_array:
    """Compute only the given terms' rows of ``cooccurrence(weights)``."""
    rows = _Rows(as_canonical_csr(weights, "weights"), False, None, np.dtype(np.float64))
    return rows.stacked(np.arange(rows.width)[terms], n_jobs)


def _dense_triangle(matrix: csr_array, n_jobs: int | None) -> Array:
    """Each thread takes some rows, so how they are cut changes no sum."""
    width, arrays = matrix.shape[1], _arrays_of(matrix)
    sums = np.zeros((width, width))
    threads = 1 if matrix.nnz < BLOCK_PRODUCTS // 10 else thread_count(n_jobs)
    # With evenly spread terms, the rows from r on take the share (1 - r / width)² of the work.
    cuts = np.rint(width * (1 - np.sqrt(np.linspace(1, 0, threads + 1)))).astype(int).tolist()
    map_blocks(lambda rows: pairs.add_upper_rows(*arrays, *rows, sums), list(pairwise(cuts)), n_jobs)
    return sums


def _arrays_of(matrix: csr_array) -> tuple[Array, Array, Array]:
    return (
        np.ascontiguousarray(matrix.indptr, dtype=np.int64),
        np.ascontiguousarray(matrix.indices, dtype=np.int32),
        np.ascontiguousarray(matrix.data),
    )


class _Rows:
    """The kernel, with a ceiling on the length of each row that it will write."""

    def __init__(self, matrix: csr_array, upper: bool, top_k: int | None, dtype: np.dtype) -> None:
        self.width: int = matrix.shape[1]
        self.top_k = min(top_k or self.width, self.width)
        self.dtype = dtype
        self.kernel = pairs.Pairs(*_arrays_of(matrix), self.width, upper)
        others = np.arange(self.width)[::-1] if upper else self.width - 1
        self.ceilings = np.minimum(self.kernel.products, np.minimum(others, self.top_k))

    def is_quicker_whole(self) -> bool:
        """Whether to sum both triangles, and not mirror this one. That reserves more memory, but writes less."""
        cells = int(self.ceilings.sum())
        return (
            bool(self.kernel.products.sum() < MIRRORED_PRODUCTS * cells)
            and WHOLE_BYTES * cells <= free_memory()
        )

    def block(self, terms: Array) -> _Block:
        indices, data = self._room(self.ceilings[terms].sum())
        lengths = self.kernel.rows(terms, self.top_k, indices, data)
        indices.resize(lengths.sum(), refcheck=False)
        data.resize(lengths.sum(), refcheck=False)
        return _Block(lengths, indices, data)

    def cut(self, terms: Array) -> list[Array]:
        cost = bounds_of(self.kernel.products[terms] + 4 * self.ceilings[terms])
        ranges = balanced_ranges(cost, max(BLOCK_PRODUCTS, cost[-1] / MAX_BLOCKS))
        return [terms[first:last] for first, last in ranges]

    def stacked(self, terms: Array, n_jobs: int | None) -> csr_array:
        """Fresh memory costs as much as the products, so blocks pass through reused scratch into their places."""
        whole, blocks = self._room(self.expected_cells(terms, final_copies=1)), self.cut(terms)
        largest, idle = max(self.ceilings[block].sum() for block in blocks), list[tuple[Array, Array]]()
        lengths, ends = [], [0]

        def compute(block: Array) -> _Block:
            try:
                scratch = idle.pop()
            except IndexError:
                scratch = self._room(largest)
            return _Block(self.kernel.rows(block, self.top_k, *scratch), *scratch)

        def append(block: _Block) -> None:
            lengths.append(block.lengths)
            ends.append(ends[-1] + block.lengths.sum())
            for array, part in zip(whole, block[1:], strict=True):
                if ends[-1] > len(array):  # the estimate was short
                    array.resize(ends[-1], refcheck=False)
                array[ends[-2] : ends[-1]] = part[: ends[-1] - ends[-2]]
            idle.append((block.indices, block.data))

        fold_blocks(compute, blocks, append, n_jobs)
        for array in whole:
            array.resize(ends[-1], refcheck=False)
        return sorted_csr(whole[1], whole[0], bounds_of(np.concatenate(lengths)), self.width)

    def _room(self, cells: int) -> tuple[Array, Array]:
        return np.empty(cells, dtype=np.int32), np.empty(cells, dtype=self.dtype)

    def expected_cells(self, terms: Array, final_copies: int) -> int:
        """A ceiling on the rows' cells or, if that would not fit in memory, an estimate that does; or MemoryError."""
        ceilings = bounds_of(self.ceilings[terms])
        cell = self.dtype.itemsize + np.dtype(index_type(final_copies * ceilings[-1])).itemsize
        free = free_memory()
        if (1 + final_copies) * cell * int(ceilings[-1]) <= free:
            return int(ceilings[-1])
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
        return int(cells)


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
