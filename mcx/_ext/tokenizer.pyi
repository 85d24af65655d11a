from mcx._ext.tables import StringTable
from mcx._types import Array

MAX_SENTENCE: int

def tokenize(joined: str, bounds: Array) -> tuple[StringTable, Array, Array, Array]: ...
