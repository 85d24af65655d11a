from mcx._types import Array

SLOTS: tuple[str, ...]
GIVEN: tuple[str, ...]
FIELDS: tuple[str, ...]
GAP_FIELDS: tuple[str, ...]
MOVE_WIDTH: int
CHECK_BITS: int
MAX_TEMPLATES: int
MAX_RELATIONS: int

class Machine:
    def __init__(
        self,
        given: Array,
        bounds: Array,
        moves: tuple[Array, Array, int, Array, Array | None],
        relations: tuple[Array, Array, int, Array, Array | None],
    ) -> None: ...
    def parse(self) -> tuple[Array, Array]: ...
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
