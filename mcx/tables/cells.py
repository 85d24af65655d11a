"""Read cells as texts and as labels."""

import math
import unicodedata
import warnings
from typing import Any

from mcx._errors import DataWarning


def as_text(cell: Any) -> str | None:
    """A cell as it would stand in a CSV file, or None if it is missing."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float) and math.isnan(cell):
        return None
    if isinstance(cell, list) and all(isinstance(part, str) for part in cell):
        return "\n".join(cell)
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def as_label(cell: Any) -> str:
    """A cell that names a class or a group, without the differences that no reader can see."""
    return " ".join(unicodedata.normalize("NFKC", as_text(cell) or "").split())


def label_key(label: str) -> str:
    """Labels that differ only in letter case or a final full stop, or as 1 and 1.0 do, are the same."""
    return label.casefold().removesuffix(".0").removesuffix(".")


class Unreadable:
    """Counts the cells of a column that could not be used, and remembers the first."""

    def __init__(self, column: str, kind: str) -> None:
        self.column, self.kind = column, kind
        self.count = 0
        self.first = ""

    def add(self, place: str, cell: Any) -> None:
        self.count += 1
        if not self.first:
            text = as_label(cell)[:40]
            self.first = f"{place}: {repr(text) if text else 'empty'}"

    def warn(self, consequence: str) -> None:
        if self.count:
            rows = "1 row has" if self.count == 1 else f"{self.count:,} rows have"
            message = (
                f"{rows} no readable {self.kind} in {self.column!r} (first at {self.first}); {consequence}"
            )
            warnings.warn(message, DataWarning, stacklevel=2)
