"""A user's own themes: their names, each with any words and example sentences."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from mcx._files import read_text
from mcx._frames import columns_of, plain
from mcx._types import StrPath
from mcx.tables.cells import as_label
from mcx.tables.reader import open_table

Frame: TypeAlias = dict[str, list[str]]
MAX_THEMES = 2000
LONGEST_KEYWORD = 3  # words; a longer entry is an example, which is matched by its meaning alone
_ENTRIES_HEADING = re.compile(
    r".*(word|example|term|synonym|phrase|description|definition)s?( \d+)?", re.IGNORECASE
)
_NAMES_HEADING = re.compile(r"(theme|topic|category|code|aspect|label|name)s?( name)?", re.IGNORECASE)
_EXAMPLE = '{"Pay": ["salary", "my raise was tiny"], "Hours": []}'


def as_frame(given: Any) -> Frame:
    """Read a dict, a list of names, a data frame or a file, and check it."""
    if given is None:
        return {}
    if isinstance(given, str | os.PathLike):
        try:
            return as_frame(_read(given))
        except (TypeError, json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{given} must hold themes such as {_EXAMPLE}: {error}") from None
    if hasattr(given, "itertuples"):
        given = given.astype(object).where(given.notna(), None)
    if hasattr(given, "columns"):
        header = list(columns := columns_of(given))
        rows: list[Any] = list(zip(*map(plain, columns.values()), strict=True))
        given = _from_rows(rows) if _header_columns(header) is None else _from_table([header, *rows])
    elif hasattr(given, "iloc") and all(isinstance(name, str) for name in given.index):  # a Series
        given = given.to_dict()
    if not isinstance(given, Iterable):
        raise TypeError(
            f"a frame of themes is a dict such as {_EXAMPLE}, a list of names or a file; got {given!r:.60}"
        )
    frame: Frame = {}
    for name, entries in (given if isinstance(given, Mapping) else dict.fromkeys(plain(given))).items():
        listed = [] if entries is None else list(entries) if isinstance(entries, list | tuple) else [entries]
        listed = sorted(entries, key=str) if isinstance(entries, set | frozenset) else listed
        for entry in (name, *listed):
            if not isinstance(entry, str) or not re.search(r"\w", entry):
                raise TypeError(
                    f"the theme {name!r:.60} holds {entry!r:.60}, which is not a word or a sentence"
                )
        frame.setdefault(name, []).extend(listed)
    if not 1 <= len(frame) <= MAX_THEMES:
        raise ValueError(f"a frame has from 1 to {MAX_THEMES:,} themes, not {len(frame):,}")
    return frame


def _read(path: StrPath) -> Any:
    if not os.path.exists(path):
        raise FileNotFoundError(
            f"there is no file of themes {path}; for a single theme, give a list of one name"
        )
    if Path(path).suffix.lower() == ".json":
        content = json.loads(read_text(path))
        if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
            return _from_rows(row.values() for row in content)
        if not isinstance(content, dict | list):
            raise TypeError(f"it holds {content!r:.40}")
        return content
    with open_table(path, header=False) as table:
        rows = [row for row in table.rows(table.columns) if any(map(as_label, row))]
    return _from_table(rows)


def _from_table(rows: list[Sequence[Any]]) -> Frame:
    """A header, which may have a title above it, says which columns to read. Without one the names come first."""
    for at, row in enumerate(rows[:5]):
        if columns := _header_columns(row, first=not at):
            return _from_rows([each[column] for column in columns] for each in rows[at + 1 :])
    return _from_rows(rows)


def _header_columns(row: Sequence[Any], first: bool = True) -> list[int] | None:
    """If the row is a header, the column of names and then those of entries.

    Below the `first` row, "Labels" alone is rather a theme.
    """
    names, entries = (
        [column for column, cell in enumerate(row) if heading.fullmatch(as_label(cell))]
        for heading in (_NAMES_HEADING, _ENTRIES_HEADING)
    )
    return (
        [names[0], *(entries or range(1, len(row)))]
        if names and (entries or (first and names[0] == 0))
        else None
    )


def _from_rows(rows: Iterable[Iterable[Any]]) -> Frame:
    """Each row is a name and then its entries. A row with no name goes on with the one above, as merged cells do."""
    frame: Frame = {}
    name = ""
    for first, *cells in rows:
        name = as_label(first) or name
        for cell in cells or [None]:
            frame.setdefault(name, []).extend(cell if isinstance(cell, list) else _entries(cell))
    return frame


def _entries(cell: Any) -> list[str]:
    """Semicolons and line breaks part entries. So do commas, unless they stand inside a sentence."""
    entries: list[str] = []
    for part in re.split(r"[;|\r\n]", "" if cell is None else str(cell)):
        words = part.split(",")
        entries += words if all(len(word.split()) <= LONGEST_KEYWORD for word in words) else [part]
    return [entry.strip() for entry in entries if re.search(r"\w", entry)]
