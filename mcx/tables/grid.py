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
from mcx.tables.columns import KNOWN_NAMES, fold
from mcx.tables.source import Source

log = logging.getLogger(__name__)

HEAD_ROWS = 200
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
        position = None if source.reading.header is False else _header_position(rows, wanted, source)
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
    return any(map(_NUMBER.fullmatch, texts)) or any(
        text.endswith((".", "!", "。")) or len(text.split()) > 4 for text in statements
    )


def _header_position(rows: list[list[Any]], wanted: Sequence[str], source: Source) -> int | None:
    """The header is the first row that is as full as the data below it. Titles above it are narrower."""
    usual = median_high(map(filled, rows))
    for position, cells in enumerate(rows):
        named = names_columns(cells, wanted)
        unnamed_index = not filled(cells[:1])
        if filled(cells) + unnamed_index < usual and not (
            named and filled(cells) > 1 and not holds_data(cells)
        ):
            continue
        below = rows[position + 1 :]
        if not named and below and _heads_the_rest(below, wanted):
            continue
        return position if named or source.reading.header or not holds_data(cells) else None
    return None


def _heads_the_rest(rows: list[list[Any]], wanted: Sequence[str]) -> bool:
    first, *rest = (names_columns(cells, wanted) for cells in rows)
    return first and not any(rest) and not holds_data(rows[0])


def _unique(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(cell).strip() or str(number)
        while name in names:
            name = f"{name}.{number}"
        names[name] = None
    return list(names)
