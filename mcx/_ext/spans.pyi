from mcx._types import Array

SCORE_LIMIT: int

def likely_spans(
    factors: Array, transitions: Array, bounds: Array, floor: float
) -> tuple[Array, Array, Array, Array, Array]: ...
def choose(spans: Array, order: Array) -> Array: ...
