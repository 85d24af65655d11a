"""Sums and cosines of vectors, on the compiled kernels. Unlike BLAS, they give a row the same bits in any batch."""

import numpy as np
from scipy.sparse import csr_array

from mcx._ext import network, pieces
from mcx._types import Array
from mcx.statements.network import FASTEST, STEPS, Dense

TINY = 1e-12


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return (vectors / lengths(vectors).clip(TINY)[:, None]).astype(np.float32, copy=False)


def sums(members: csr_array, vectors: Array, weights: Array | None = None) -> Array:
    """For each row of `members`, the sum of the vectors that its columns name, each times its weight."""
    weights = np.ones(len(vectors), np.float32) if weights is None else weights.astype(np.float32, copy=False)
    bounds, ids = members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)
    return pieces.weighted_sums(bounds, ids, weights, np.ascontiguousarray(vectors, np.float32))


def groups(labels: Array, count: int) -> csr_array:
    """The members of each of `count` groups. An item labelled -1 is in none."""
    items = np.flatnonzero(labels >= 0)
    return csr_array((np.ones(len(items), bool), (labels[items], items)), shape=(count, len(labels)))


class Rows:
    """Vectors in 8 bits, ready to be compared with others."""

    def __init__(self, vectors: Array) -> None:
        self.scales = np.abs(vectors).max(axis=1, keepdims=True).clip(TINY)
        self.bytes = (vectors * (STEPS / self.scales) + np.float32(network.ZERO + 0.5)).astype(np.uint8)

    def cosines(self, others: "Array | Columns") -> Array:
        """The product of each row with each of `others`, to within about 0.003 for vectors of length 1."""
        columns = others if isinstance(others, Columns) else Columns(others)
        if columns.layer is None:
            return np.zeros((len(self.bytes), 0), np.float32)
        products = network.linear(self.bytes, columns.layer, FASTEST)
        products *= self.scales
        return products[:, : columns.count]


class Columns:
    """The other side of `cosines`, for vectors that many rows will be compared with."""

    def __init__(self, vectors: Array) -> None:
        self.count = len(vectors)
        self.layer = Dense.quantised(vectors, np.zeros(len(vectors))).packed() if len(vectors) else None


def cosines(vectors: Array, others: Array | Columns) -> Array:
    return Rows(vectors).cosines(others)
