"""Turn a grid of cells, from a delimited file or a sheet, into named columns."""

import logging
import warnings
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from mcx._errors import DataWarning
from mcx.tables.header import filled, header_position
from mcx.tables.source import Source

log = logging.getLogger(__name__)

HEAD_ROWS = 200


class Grid:
    """Rows under a header. `records` starts a pass, and gives each row's cells after its line number."""

    def __init__(self, source: Source, records: Callable[[], Any], wanted: Sequence[str]) -> None:
        self._name, self._records = source.name, records
        self._reported = False
        # From row `_jumps[i]` on, a row's number in a spreadsheet is its position plus `_shifts[i]`.
        self._jumps, self._shifts = array("q"), array("q")
        with closing(records()) as stream:
            head = list(islice((record for record in stream if filled(record[1])), HEAD_ROWS))
        if not head:
            raise ValueError(f"{source.name} is empty")
        rows = [cells for _, cells in head]
        position = header_position(rows, wanted, source.reading.header)
        if position is None:
            self._header_line, self._header = 0, None
            self.columns = [str(number + 1) for number in range(max(map(len, rows)))]
            if source.reading.header is None:
                log.info(f"{source.name} seems to have no header; if its first row is one, pass --header.")
        else:
            self._header_line, self._header = head[position]
            self.columns = _unique(self._header)
            if position:
                log.info(f"Skipped what stands above the header on line {self._header_line}.")
        if any("\0" in column for column in self.columns):
            raise ValueError(f"{source.name} is not UTF-8 text; if it is UTF-16, pass --encoding utf-16-le")

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        positions = [self.columns.index(column) for column in columns]
        width = len(self.columns)
        blank = short = first_short = count = number = 0
        for line, cells in self._records():
            number = number + 1 if number else line  # a cell with line breaks is still one row
            if line <= self._header_line or (cells == self._header and width > 1):  # joined files repeat it
                continue
            if not (cells and str(cells[0]).strip()) and not filled(cells):
                # Under a single column a blank line is an empty cell, unless it merely ends the file.
                if width > 1 or not cells or cells[0]:
                    blank += 1
                    continue
            elif len(cells) < width:
                short, first_short = short + 1, first_short or line
                cells = [*cells, *[None] * (width - len(cells))]
            elif len(cells) > width and filled(cells[width:]):
                raise ValueError(
                    f"{self._name}, line {line}: {len(cells)} fields where the table has {width} columns; "
                    "a text that holds the separator needs double quotes around it"
                )
            empty = blank if width == 1 else 0
            if not self._jumps or (count > self._jumps[-1] and number - empty - count != self._shifts[-1]):
                self._jumps.append(count)
                self._shifts.append(number - empty - count)
            if empty:
                yield from ([None] * len(positions) for _ in range(empty))
            count, blank = count + empty + 1, 0
            yield [cells[position] for position in positions]
        if short and not self._reported:
            self._reported = True
            warnings.warn(
                f"{self._name}: {short:,} rows have fewer than {width} fields, "
                f"the first on line {first_short}; the missing cells were read as empty",
                DataWarning,
                stacklevel=2,
            )

    def number_of(self, row: int) -> int:
        """The number that a spreadsheet shows beside a row that has been read."""
        return row + self._shifts[bisect_right(self._jumps, row) - 1]


def _unique(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(cell).strip() or str(number)
        while name in names:
            name = f"{name}.{number}"
        names[name] = None
    return list(names)
