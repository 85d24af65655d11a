"""Check users' matrices before a kernel reads them unchecked."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from mcx._types import Array

INT32_LIMIT = np.iinfo(np.int32).max - 2


def as_canonical_csr(matrix: Any, name: str) -> csr_array:
    """Return a finite float64 CSR matrix with sorted, distinct, valid columns. `matrix` is not changed."""
    if not issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        found = f"{matrix.ndim}-dimensional {matrix.dtype}"
        raise ValueError(f"{name} must be a 2-dimensional matrix of real numbers, not {found}")
    if matrix.shape[1] > INT32_LIMIT:
        raise ValueError(f"{name} has {matrix.shape[1]:,} columns; the limit is {INT32_LIMIT:,}")
    if getattr(matrix, "format", None) in ("csr", "csc", "bsr"):
        try:  # SciPy accepts indices out of range, and its own conversions would then crash
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
            matrix.check_format(full_check=True)
        except ValueError as error:
            raise ValueError(f"{name} is not a valid sparse matrix: {error}") from None
    result = csr_array(matrix, dtype=np.float64)
    if not result.has_canonical_format:
        result = result.copy()
        result.sum_duplicates()
    if not np.isfinite(result.data).all():
        cell = np.argmin(np.isfinite(result.data))
        row = np.searchsorted(result.indptr, cell, side="right") - 1
        raise ValueError(
            f"{name}[{row}, {result.indices[cell]}] is {result.data[cell]}; values must be finite"
        )
    return result


def index_type(largest: int) -> type[np.int32] | type[np.int64]:
    return np.int32 if largest <= INT32_LIMIT else np.int64


def sorted_csr(data: Array, indices: Array, indptr: Array, width: int) -> csr_array:
    """Wrap a kernel's rows, whose columns are distinct and ascending."""
    kind = index_type(max(len(data), width, len(indptr)))
    parts = (data, indices.astype(kind, copy=False), indptr.astype(kind, copy=False))
    matrix = csr_array(parts, shape=(len(indptr) - 1, width))
    matrix.has_canonical_format = True
    return matrix
