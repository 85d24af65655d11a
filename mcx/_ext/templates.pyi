from mcx._ext.tables import KeyTable
from mcx._types import Array

class FrozenKeys:
    def __init__(self, keys: Array) -> None: ...

def apply_templates(
    columns: list[Array],
    bounds: Array,
    atoms: Array,
    parts: Array,
    part_bounds: Array,
    seeds: Array,
    table: KeyTable | FrozenKeys,
) -> tuple[Array, Array]: ...
