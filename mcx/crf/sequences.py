"""The input of the CRF kernels."""

from dataclasses import dataclass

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

    @property
    def n_tokens(self) -> int:
        return len(self.indptr) - 1

    @property
    def n_sequences(self) -> int:
        return len(self.bounds) - 1
