"""The user's other columns: each row's group, date or rating, in four bytes."""

import warnings
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from mcx._errors import DataWarning
from mcx._types import Array
from mcx.tables.cells import Unreadable, as_label, as_rating, label_key, rating_scale
from mcx.tables.dates import as_day

LONGEST_GROUP = 200  # characters


class Column:
    """A number for each row, which is NaN if its cell could not be read."""

    kind: ClassVar[str]

    def __init__(self, name: str) -> None:
        self.name = name
        self._unreadable = Unreadable(name, self.kind)
        self._values = array("f")

    def add(self, cells: Sequence[Any], number_of: Callable[[int], int]) -> None:
        """Read the next rows. `number_of` gives the number by which the user knows a row."""
        values = np.array(list(map(self._read, cells)), np.float32)
        for index in np.flatnonzero(np.isnan(values)).tolist():
            self._unreadable.add(number_of(len(self._values) + index), cells[index])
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

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.names: list[str] = []
        self._spellings: dict[str, int] = {}

    def finish(self) -> Array:
        """Spellings of one name become one group, under the commonest."""
        codes, spellings = super().finish().astype(np.int64), list(self._spellings)
        numbers: dict[str, int] = {}
        group_of = np.zeros(len(spellings), np.int64)
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            group_of[code] = numbers.setdefault(label_key(spellings[code]), len(numbers))
            if len(numbers) > len(self.names):
                self.names.append(spellings[code])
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
    scale = 5  # the highest rating, once the column is finished

    def finish(self) -> Array:
        ratings = super().finish().round(4)
        self.scale = rating_scale(Counter(ratings[~np.isnan(ratings)].tolist()))
        if above := np.count_nonzero(ratings > self.scale):
            message = f"{above:,} ratings in {self.name!r} are above {self.scale}, and were left out"
            warnings.warn(message, DataWarning, stacklevel=2)
        return np.where(ratings > self.scale, np.nan, ratings)

    def typed(self, cell: Any) -> Any:
        return cell if (rating := as_rating(cell)) is None else rating

    def _read(self, cell: Any) -> float | None:
        return as_rating(cell)
