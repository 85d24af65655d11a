from mcx._ext.tables import KeyTable
from mcx._types import Array

def apply_templates(
    columns: Array, bounds: Array, parts: Array, part_bounds: Array, seeds: Array, table: KeyTable, grow: bool
) -> tuple[Array, Array]: ...
def combine_columns(left: Array, right: Array) -> Array: ...
