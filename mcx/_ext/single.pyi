from collections.abc import Iterable
from typing import Any

from mcx._ext.attributes import ItemReader
from mcx._ext.tables import StringTable

class SingleTagger:
    def __init__(self, table: StringTable, weights: Any, classes: Iterable[Any], limit: float) -> None: ...
    def tag(self, items: Iterable[Any] | ItemReader) -> list[Any]: ...
