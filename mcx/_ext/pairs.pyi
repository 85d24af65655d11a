from mcx._types import Array

class Pairs:
    products: Array
    def __init__(self, indptr: Array, terms: Array, weights: Array, width: int, upper: bool) -> None: ...
    def rows(self, wanted: Array, top_k: int, indices: Array, data: Array) -> Array: ...

def add_upper_rows(
    indptr: Array, terms: Array, weights: Array, first: int, last: int, sums: Array
) -> None: ...
def count_columns(indices: Array, width: int) -> Array: ...
def mirror_block(
    first: int,
    lengths: Array,
    upper_indices: Array,
    upper_data: Array,
    cursors: Array,
    indptr: Array,
    indices: Array,
    data: Array,
) -> None: ...
