"""Read cells as texts and as ratings."""

import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from mcx._errors import DataWarning

_RATING = re.compile(r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s*(?:(?:/|(?:out )?of)\s*\d+)?\s*(?:stars?|★)?")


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


def as_rating(cell: Any) -> float | None:
    """The number in ``4``, ``4.5``, ``4,5``, ``4/5``, ``4 stars`` or ``★★★★☆``, or else None."""
    return _parse_rating(str(cell)[:40])


@lru_cache(maxsize=1024)
def _parse_rating(cell: str) -> float | None:
    text = as_label(cell).lower()
    if re.fullmatch("★+☆*", text):
        return float(text.count("★"))
    match = _RATING.fullmatch(text)
    rating = float(match[1].replace(",", ".")) if match else math.inf
    return rating if rating <= 100 else None


def rating_scale(counts: Mapping[float, int]) -> int:
    """The top of the shortest usual scale that holds the ratings. A few typing errors do not set it."""
    strays = sum(counts.values()) // 20
    return next(
        top for top in (1, 5, 10, 100) if sum(n for rating, n in counts.items() if rating > top) <= strays
    )


def rating_polarity(rating: float, scale: int) -> str:
    """Three stars of five, and 5 or 6 of ten, are neutral. On a scale to 1, zero is a thumb down."""
    low, high = {1: (0.5, 0.5), 5: (3, 3), 10: (5, 6), 100: (50, 60)}[scale]
    return "negative" if rating < low else "positive" if rating > high else "neutral"


class Unreadable:
    """Counts the cells of a column that could not be used, and remembers the first."""

    def __init__(self, column: str, kind: str) -> None:
        self.column, self.kind = column, kind
        self.count = 0
        self.first = ""

    def add(self, row: int, cell: Any) -> None:
        self.count += 1
        if not self.first:
            text = as_label(cell)[:40]
            self.first = f"row {row}: {repr(text) if text else 'empty'}"

    def warn(self, consequence: str) -> None:
        if self.count:
            rows = "1 row has" if self.count == 1 else f"{self.count:,} rows have"
            message = (
                f"{rows} no readable {self.kind} in {self.column!r} (first at {self.first}); {consequence}"
            )
            warnings.warn(message, DataWarning, stacklevel=2)
