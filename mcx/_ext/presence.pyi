from mcx._types import Array

PLAIN: int
NEGATOR: int
BREAK: int

def mark_negated(
    units: Array, ids: Array, roles: Array, sentences: Array, n_units: int, reach: int
) -> Array: ...
def count_distinct(units: Array, bounds: Array, n_units: int) -> Array: ...
def sum_rows(indptr: Array, indices: Array, table: Array, out: Array) -> None: ...
