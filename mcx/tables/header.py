"""Tell the row that names a table's columns from the titles above it and the data below."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import Any

from mcx.tables.columns import KNOWN_NAMES, TEXT_NAMES, fold
from mcx.tables.surveys import is_survey_header

TITLE_ROWS = 10  # a header that is known by its names is among this many rows that are not empty
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")


def header_position(rows: list[list[Any]], wanted: Sequence[str], said: bool | None) -> int | None:
    """The header's place among the first `rows`, if there is one. `said` is whether the user says so."""
    if said is False:
        return None
    usual = median_high(map(filled, rows))
    for position, cells in enumerate(rows[:TITLE_ROWS]):
        named = names_columns(cells, wanted, TEXT_NAMES[0]) and filled(cells) >= min(2, usual)
        if filled(cells) and is_survey_header(rows[position : position + 3]):
            return position
        if named and (position == 0 or not (holds_data(cells) or _recurs(cells, rows[position + 1 :]))):
            return position
    # Otherwise it is the first row that is as full as the data, since titles are narrower.
    for position, cells in enumerate(rows):
        unnamed_index = not filled(cells[:1]) and filled(cells) > 1
        if filled(cells) + unnamed_index >= usual or is_header(cells, wanted):
            return position if said or _differs_from_data(cells, rows[position + 1 :], wanted) else None
    return None


def is_header(cells: Sequence[Any], wanted: Sequence[str]) -> bool:
    """Whether a row plainly names several columns."""
    return filled(cells) > 1 and names_columns(cells, wanted) and not holds_data(cells)


def names_columns(cells: Sequence[Any], wanted: Sequence[str], names: set[str] = KNOWN_NAMES) -> bool:
    """Whether a row holds a conventional column name, or one that the user gave."""
    known = names.union(fold(name) for name in wanted if not name.isdigit())
    return any(isinstance(cell, str) and len(cell) < 200 and fold(cell) in known for cell in cells)


def holds_data(cells: Sequence[Any]) -> bool:
    """Whether a row holds a number, a date or a statement. A header may hold a survey's question."""
    texts = [str(cell).strip() for cell in cells if cell is not None]
    statements = (text for text in texts if "?" not in text and not text.endswith((":", ")", "No.", "no.")))
    return any(map(is_number, texts)) or any(
        text.endswith((".", "!", "。")) or len(text.split()) > 4 for text in statements
    )


def filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def _differs_from_data(cells: Sequence[Any], below: list[list[Any]], wanted: Sequence[str]) -> bool:
    if any(map(is_number, cells)):
        return False
    if names_columns(cells, wanted):
        return True
    if _recurs(cells, below):
        return False
    if any(all(map(is_number, column)) for column in zip(*below, strict=False)):
        return True
    if len(cells) == 1 and " " in (name := str(cells[0]).strip()):
        return name.endswith("?")
    return not holds_data(cells)


def _recurs(cells: Sequence[Any], below: list[list[Any]]) -> bool:
    """Whether a cell stands again further down its column, as a value does and a name does not."""
    others = (row for row in below if row != cells)
    return any(cell == lower != "" for row in others for cell, lower in zip(cells, row, strict=False))


def is_number(cell: Any) -> bool:
    return _NUMBER.fullmatch(str(cell).strip()) is not None
