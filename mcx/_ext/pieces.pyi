from mcx._ext.tables import StringTable
from mcx._types import Array

LONGEST_PIECE: int
MAX_PIECES: int
UNKNOWN: int

def cut(words: StringTable, pieces: StringTable) -> tuple[Array, Array]: ...
def mean_rows(bounds: Array, pieces: Array, table: Array, out: Array, first_column: int) -> None: ...
def weighted_sums(bounds: Array, ids: Array, weights: Array, table: Array) -> Array: ...
