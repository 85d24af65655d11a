"""Turn a grid of cells, from a delimited file or a sheet, into named columns."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from statistics import median_high
from typing import Any

from mcx._errors import DataWarning
from mcx.tables.columns import KNOWN_NAMES, TEXT_NAMES, fold
from mcx.tables.source import Source

log = logging.getLogger(__name__)

HEAD_ROWS = 200
TITLE_ROWS = 10  # the header is among this many rows that are not empty
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")


class Grid:
    """Rows under a header. `records` starts a pass, and gives each row's cells after its line number."""

    def __init__(self, source: Source, records: Callable[[], Any], wanted: Sequence[str]) -> None:
        self._name, self._records = source.name, records
        self._reported = False
        with closing(records()) as stream:
            head = list(islice((record for record in stream if filled(record[1])), HEAD_ROWS))
        if not head:
            raise ValueError(f"{source.name} is empty")
        rows = [cells for _, cells in head]
        position = _header_position(rows, wanted, source.reading.header)
        if position is None:
            self._header_line = 0
            self.columns = [str(number + 1) for number in range(max(map(len, rows)))]
            if source.reading.header is None:
                log.info(f"{source.name} seems to have no header; if its first row is one, pass --header.")
        else:
            self._header_line, names = head[position]
            self.columns = _unique(names)
            if position:
                log.info(f"Skipped what stands above the header on line {self._header_line}.")
        if any("\0" in column for column in self.columns):
            raise ValueError(f"{source.name} is not UTF-8 text; if it is UTF-16, pass --encoding utf-16-le")

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        positions = [self.columns.index(column) for column in columns]
        width = len(self.columns)
        blank = short = first_short = 0
        for line, cells in self._records():
            if line <= self._header_line:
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
            if width == 1 and blank:
                yield from ([None] * len(positions) for _ in range(blank))
                blank = 0
            yield [cells[position] for position in positions]
        if short and not self._reported:
            self._reported = True
            warnings.warn(
                f"{self._name}: {short:,} rows have fewer than {width} fields, "
                f"the first on line {first_short}; the missing cells were read as empty",
                DataWarning,
                stacklevel=2,
            )


def filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def names_columns(cells: Sequence[Any], wanted: Sequence[str]) -> bool:
    """Whether a row holds a conventional column name, or one that the user gave."""
    known = KNOWN_NAMES.union(fold(name) for name in wanted if not name.isdigit())
    return any(isinstance(cell, str) and len(cell) < 200 and fold(cell) in known for cell in cells)


def holds_data(cells: Sequence[Any]) -> bool:
    """Whether a row holds a number, a date or a statement. A header may hold a survey's question."""
    texts = [str(cell).strip() for cell in cells if cell is not None]
    statements = (text for text in texts if "?" not in text and not text.endswith((":", ")", "No.", "no.")))
    return any(map(_is_number, texts)) or any(
        text.endswith((".", "!", "。")) or len(text.split()) > 4 for text in statements
    )


def is_header(cells: Sequence[Any], wanted: Sequence[str]) -> bool:
    """Whether a row plainly names several columns."""
    return filled(cells) > 1 and names_columns(cells, wanted) and not holds_data(cells)


def _header_position(rows: list[list[Any]], wanted: Sequence[str], said: bool | None) -> int | None:
    """The header is the first row that is as full as the data. Titles above it are narrower."""
    if said is False:
        return None
    usual = median_high(map(filled, rows))
    if max(map(filled, rows)) == 1:  # beside one column a title is as wide as a row, so only a name tells
        names = TEXT_NAMES[0].union(map(fold, wanted))
        top = enumerate(rows[:TITLE_ROWS])
        if (
            named := next((at for at, cells in top if fold("".join(map(str, cells))) in names), None)
        ) is not None:
            return named
    for position, cells in enumerate(rows):
        unnamed_index = not filled(cells[:1]) and filled(cells) > 1
        if filled(cells) + unnamed_index < usual and not is_header(cells, wanted):
            continue
        if names_columns(cells, wanted) and not any(map(_is_number, cells)):
            return position
        below = rows[position + 1 :]
        if below and is_header(below[0], wanted) and not any(names_columns(row, wanted) for row in below[1:]):
            return position + 1  # under a row of group names
        return position if said or _differs_from_data(cells, below) else None
    return None


def _differs_from_data(cells: Sequence[Any], below: list[list[Any]]) -> bool:
    """Judge a first row that holds no known name."""
    columns = [
        (cell, [row[at] for row in below if at < len(row)]) for at, cell in enumerate(cells) if cell != ""
    ]
    if any(map(_is_number, cells)) or any(name in column for name, column in columns):
        return False
    if any(column and all(map(_is_number, column)) for _, column in columns):
        return True
    if len(columns) == 1 and " " in (name := str(columns[0][0]).strip()):
        return name.endswith("?")
    return not holds_data(cells)


def _is_number(cell: Any) -> bool:
    return _NUMBER.fullmatch(str(cell).strip()) is not None


def _unique(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(cell).strip() or str(number)
        while name in names:
            name = f"{name}.{number}"
        names[name] = None
    return list(names)
