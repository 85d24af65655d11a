from mcx._types import Array

BASE_FACTOR: int
PILOT_FACTOR: int

def perfect_hash(keys: Array) -> tuple[Array, Array, int]: ...
