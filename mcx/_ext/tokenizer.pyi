from mcx._ext.tables import StringTable
from mcx._types import Array

MAX_SENTENCE: int

def tokenize(
    texts: list[str], lengths: Array, offsets: bool
) -> tuple[StringTable, Array, Array, Array, Array, Array, Array]: ...
