"""Turn a grid of cells, from a delimited file or a sheet, into named columns."""

import logging
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from mcx.tables.columns import listed
from mcx.tables.header import filled, header_position, names_columns
from mcx.tables.source import Source
from mcx.tables.surveys import whole_header

log = logging.getLogger(__name__)

HEAD_ROWS = 200


class Grid:
    """Rows under a header. `records` starts a pass, and gives each row's cells after its line number.

    A row that was skipped has None for its cells.
    """

    def __init__(self, source: Source, records: Callable[[], Any], wanted: Sequence[str]) -> None:
        self._source, self._records = source, records
        # From row `_jumps[i]` on, a row's number in a spreadsheet is its position plus `_shifts[i]`.
        self._jumps, self._shifts = array("q"), array("q")
        with closing(records()) as stream:
            head = list(islice((record for record in stream if filled(record[1] or ())), HEAD_ROWS))
        if not head:
            source.end_pass()
            raise ValueError(f"{source.name} is empty")
        rows = [cells for _, cells in head]
        self.questions: dict[str, str] = {}
        if (position := header_position(rows, wanted, source.reading.header)) is None:
            self._header_line, self._header = 0, []
            widths = sorted(map(len, rows))
            width = widths[len(widths) // 2 if source.reading.skip_bad_rows else -1]
            self.columns = [str(number + 1) for number in range(width)]
            if source.reading.header is None:
                log.info(f"{source.name} seems to have no header; if its first row is one, pass --header.")
        else:
            names, questions, depth = whole_header(rows[position : position + 3])
            self._header_line, self._header = head[position + depth - 1][0], rows[position : position + depth]
            self.columns = _unique(names)
            self.questions = {name: text for name, text in zip(self.columns, questions, strict=False) if text}
            if position:
                log.info(f"Skipped what stands above the header on line {head[position][0]}.")
            if depth > 1:
                log.info(f"Reading the first {depth} rows of {source.name} as a survey's header.")
            elif source.reading.header is None and len(names) == 1 and not names_columns(names, wanted):
                log.info(f"Taking {listed(names)} as the header; if it is a review, pass --no-header.")
        if any("\0" in column for column in self.columns):
            raise ValueError(f"{source.name} is not UTF-8 text; if it is UTF-16, pass --encoding utf-16-le")

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        positions = [self.columns.index(column) for column in columns]
        width = len(self.columns)
        blank = short = first_short = count = number = 0
        for line, cells in self._records():
            number = number + 1 if number else line  # a cell with line breaks is still one row
            if line <= self._header_line or cells is None or (width > 1 and cells in self._header):
                continue  # files that were joined repeat their header
            if not (cells and str(cells[0]).strip()) and not filled(cells):
                # Under a single column a blank line is an empty cell, unless it merely ends the file.
                if width > 1 or not cells or cells[0]:
                    blank += 1
                    continue
            elif len(cells) < width:
                short, first_short = short + 1, first_short or line
                cells = [*cells, *[None] * (width - len(cells))]
            elif len(cells) > width and filled(cells[width:]):
                advice = "a text that holds the separator needs double quotes around it"
                self._source.bad_row(
                    line, f"{len(cells)} fields where the table has {width} columns; {advice}"
                )
                continue
            empty = blank if width == 1 else 0
            if not self._jumps or (count > self._jumps[-1] and number - empty - count != self._shifts[-1]):
                self._jumps.append(count)
                self._shifts.append(number - empty - count)
            if empty:
                yield from ([None] * len(positions) for _ in range(empty))
            count, blank = count + empty + 1, 0
            yield [cells[position] for position in positions]
        self._source.end_pass()
        if short:
            self._source.warn(
                f"{short:,} rows have fewer than {width} fields, "
                f"the first on line {first_short}; the missing cells were read as empty"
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
