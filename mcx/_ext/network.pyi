from collections.abc import Sequence
from typing import Any

from mcx._types import Array

GROUP: int
MAX_LAYERS: int
MAX_WIDTH: int
STRIP: int
VERSIONS: tuple[str, ...]
ZERO: int

_Layers = Sequence[tuple[Array, Array, Array]]

def aligned(size: int, dtype: Any) -> Array: ...
def linear(rows: Array, layer: tuple[Array, Array, Array], version: int) -> Array: ...
def transform(rows: Array, layers: _Layers, version: int) -> Array: ...
def run(
    codes: Array,
    ids: Array,
    spans: Array,
    lstm_layers: _Layers,
    head_layers: _Layers,
    pooled: bool,
    out: Array,
    version: int,
) -> None: ...
