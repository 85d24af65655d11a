"""The user's other columns: each row's group, date or rating, in four bytes."""

import logging
import re
import warnings
from array import array
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from mcx._errors import DataWarning
from mcx._types import Array
from mcx.tables.cells import Unreadable, as_label, label_key
from mcx.tables.dates import as_day
from mcx.tables.ratings import Scale

log = logging.getLogger(__name__)

LONGEST_GROUP = 200  # characters
# One word with a digit before a letter, and with letters in both cases: an id, whose case counts.
_CODE = re.compile(r"(?=.*\d[A-Za-z])(?=.*[a-z])(?=.*[A-Z])[\w-]+")


class Column:
    """A number for each row, which is NaN if its cell could not be read."""

    kind: ClassVar[str]

    def __init__(self, name: str, question: str | None = None) -> None:
        self.name, self.label = name, question or name
        self._unreadable = Unreadable(name, self.kind)
        self._values = array("f")

    def add(self, cells: Sequence[Any], place_of: Callable[[int], str]) -> None:
        """Read the next rows. `place_of` says where the user can find a row."""
        values = np.array(list(map(self._read, cells)), np.float32)
        for index in np.flatnonzero(np.isnan(values)).tolist():
            self._unreadable.add(place_of(len(self._values) + index), cells[index])
        self._values.frombytes(values.tobytes())

    def finish(self) -> Array:
        """Warn of what could not be used, and return the values."""
        self._unreadable.warn(f"left out of the figures by {self.kind}")
        return np.array(self._values, np.float64)

    def typed(self, cell: Any) -> Any:
        """The cell as a spreadsheet should hold it."""
        return cell

    def _read(self, cell: Any) -> float | None:
        raise NotImplementedError


class Groups(Column):
    """The values are numbers in `names`."""

    kind = "group"

    def __init__(self, name: str, question: str | None = None) -> None:
        super().__init__(name, question)
        self.names: list[str] = []
        self._spellings: dict[str, int] = {}

    def finish(self) -> Array:
        """Spellings of one name become one group, under the commonest. Codes such as "aB3x" stay apart."""
        codes, spellings = super().finish().astype(np.int64), list(self._spellings)
        numbers: dict[str, int] = {}
        group_of, merged = np.zeros(len(spellings), np.int64), []
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            name = spellings[code]
            group_of[code] = numbers.setdefault(
                name if _CODE.fullmatch(name) else label_key(name), len(numbers)
            )
            if len(numbers) > len(self.names):
                self.names.append(name)
            else:
                merged.append(f"{name!r} with {self.names[group_of[code]]!r}")
        if merged:
            more = f" and {len(merged) - 3:,} more" * (len(merged) > 3)
            log.info(
                f"Merged the groups in {self.name!r} that differ only in spelling: {', '.join(merged[:3])}{more}."
            )
        return group_of[codes]

    def _read(self, cell: Any) -> int:
        return self._spellings.setdefault(as_label(cell)[:LONGEST_GROUP] or "(blank)", len(self._spellings))


class Dates(Column):
    """The values are those of `date.toordinal`."""

    kind = "date"

    def __init__(self, name: str, day_first: bool) -> None:
        super().__init__(name)
        self._day_first = day_first

    def typed(self, cell: Any) -> Any:
        return as_day(cell, self._day_first) or cell

    def _read(self, cell: Any) -> int | None:
        return day.toordinal() if (day := as_day(cell, self._day_first)) else None


class Ratings(Column):
    kind = "rating"

    def __init__(self, name: str, scale: Scale, question: str | None = None) -> None:
        super().__init__(name, question)
        self.scale = scale

    def finish(self) -> Array:
        if self._unreadable.count == len(self._values):
            log.info(
                f"If the ratings in {self.name!r} are words, list them in --rating-scale, from the worst."
            )
        ratings = super().finish().round(4)
        low, top = self.scale.low, self.scale.top
        for side, outside in ((f"above {top:g}", ratings > top), (f"below {low:g}", ratings < low)):
            if count := np.count_nonzero(outside):
                message = f"{count:,} ratings in {self.name!r} are {side}, and were left out"
                warnings.warn(message, DataWarning, stacklevel=2)
        return np.where(self.scale.holds(ratings), ratings, np.nan)

    def typed(self, cell: Any) -> Any:
        """Words stay words."""
        rating = None if self.scale.worded or self.scale.steps else self.scale.read(cell)
        return cell if rating is None else rating

    def _read(self, cell: Any) -> float | None:
        return self.scale.read(cell)
