from mcx._types import Array

COLUMNS: tuple[str, ...]

def relate(
    expressions: Array,
    windows: Array,
    words: Array,
    tags: Array,
    relations: Array,
    heads: Array,
    kinds: Array,
) -> tuple[Array, Array]: ...
