from typing import TypeAlias

from mcx._types import Array

SLOTS: tuple[str, ...]
GIVEN: tuple[str, ...]
FIELDS: tuple[str, ...]
GAP_FIELDS: tuple[str, ...]
MOVE_WIDTH: int
CHECK_BITS: int
MAX_TEMPLATES: int
MAX_RELATIONS: int

_Scorer: TypeAlias = tuple[Array, Array, Array]
_Cascade: TypeAlias = tuple[_Scorer, _Scorer, int]

class Machine:
    def __init__(self, given: Array, bounds: Array, moves: _Cascade, relations: _Cascade) -> None: ...
    def train(
        self,
        order: Array,
        heads: Array,
        relations: Array,
        step: int,
        margin: int,
        dropout: float,
        exploration: float,
    ) -> int: ...
