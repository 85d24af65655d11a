"""Read several files as one table, one after another."""

import os
import sys
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mcx._errors import DataWarning
from mcx.tables.columns import fold, listed
from mcx.tables.headings import kind_held
from mcx.tables.reader import TableFile, open_table


class Stack:
    """Columns are matched by name, and take the spelling of the first file that has them."""

    def __init__(self, tables: list[TableFile]) -> None:
        self.tables, self.name = tables, tables[0].name if len(tables) == 1 else "the input"
        names = [Path(table.name).name for table in tables]
        self.titles = names if len(set(names)) == len(names) else [table.name for table in tables]
        taken = {fold(column) for table in tables for column in table.columns}
        # A column that no file has, and that gives each row's file.
        self.file_column = "file"
        while fold(self.file_column) in taken:
            self.file_column = f"source {self.file_column}"
        self.types: dict[str, Any] = {}  # of Arrow, where all the files agree
        self.questions: dict[str, str] = {}
        self._own: dict[str, list[str | None]] = {}  # for each column, what each file calls it
        self._first_rows = [0, *[sys.maxsize] * (len(tables) - 1)]  # each is set as reading comes to it

    def find(self, name: str) -> str:
        """The column called `name` in any of the files. It is empty for the others, with a warning."""
        own = [_find(table, name) for table in self.tables]
        if not any(own) and fold(name) == fold(self.file_column):
            return self.file_column
        column = next(filter(None, own), None) or self.tables[0].find(name)  # the last raises
        lacking = [table.name for table, each in zip(self.tables, own, strict=True) if each is None]
        if lacking and column not in self._own:
            message = f"there is no column {name!r} in {listed(lacking)}, so it is empty there"
            warnings.warn(message, DataWarning, stacklevel=2)
        return self._register(column, own)

    def text_columns(self, names: Sequence[str], besides: Sequence[str]) -> list[str]:
        """As `TableFile.text_columns`, for each file. If each has just one, they are one column under any names."""
        for name in names:
            if not any(_find(table, name) for table in self.tables):
                self.tables[0].find(name)
        chosen = []
        for at, table in enumerate(self.tables):
            used = [own for column in besides if column in self._own and (own := self._own[column][at])]
            chosen.append(table.text_columns([name for name in names if _find(table, name)] or names, used))
        if (
            not names
            and all(len(own) == 1 for own in chosen)
            and len({kind_held(own[0]) for own in chosen}) == 1
        ):
            return [self._register(chosen[0][0], [own[0] for own in chosen])]
        spellings: dict[str, str] = {}
        for column in (column for own in chosen for column in own):
            spellings.setdefault(column if len(chosen) == 1 else fold(column), column)
        return [self._register(name, [_among(own, name) for own in chosen]) for name in spellings.values()]

    def rows(self, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        if len(self.tables) == 1:
            return self.rows_of(0, columns)
        return self._all_rows(columns)

    def rows_of(self, at: int, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        """The rows of one of the files."""
        own = [self._own[column][at] if column in self._own else None for column in columns]
        present = [name for name in own if name is not None]
        if len(present) == len(own):
            return self.tables[at].rows(present)
        fixed = [self.titles[at] if column == self.file_column else None for column in columns]
        rows = map(iter, self.tables[at].rows(present or self.tables[at].columns[:1]))
        return (
            [value if name is None else next(cells) for name, value in zip(own, fixed, strict=True)]
            for cells in rows
        )

    def title_of(self, row: int) -> str:
        """The file of a row that has been read."""
        return self.titles[bisect_right(self._first_rows, row) - 1]

    def number_of(self, row: int) -> int:
        """The number by which the user knows a row, within its own file."""
        at = bisect_right(self._first_rows, row) - 1
        return self.tables[at].number_of(row - self._first_rows[at])

    def place_of(self, row: int) -> str:
        return f"row {self.number_of(row)}" + f" of {self.title_of(row)}" * (len(self.tables) > 1)

    def _all_rows(self, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        count = 0
        for at in range(len(self.tables)):
            self._first_rows[at] = count
            for row in self.rows_of(at, columns):
                count += 1
                yield row

    def _register(self, column: str, own: list[str | None]) -> str:
        self._own[column] = own
        pairs = [(table, name) for table, name in zip(self.tables, own, strict=True) if name is not None]
        if len(kinds := {table.types.get(name) for table, name in pairs}) == 1 and None not in kinds:
            self.types[column] = kinds.pop()
        asked = list(dict.fromkeys(table.questions[name] for table, name in pairs if name in table.questions))
        if len(asked) > 1:
            message = f"{column!r} asks different questions in different files, and is read as one: {listed(asked, 3)}"
            warnings.warn(message, DataWarning, stacklevel=3)
        elif asked:
            self.questions[column] = asked[0]
        return column


@contextmanager
def open_stack(
    paths: Sequence[str], wanted: Sequence[str | None], reading: Mapping[str, Any]
) -> Iterator[Stack]:
    places = [os.path.realpath(path) for path in paths]
    for path in (path for at, path in enumerate(paths) if places[at] in places[:at]):
        raise ValueError(f"{path} is given twice, so its reviews would count twice")
    with ExitStack() as stack:
        yield Stack([stack.enter_context(open_table(path, wanted, **reading)) for path in paths])


def _find(table: TableFile, name: str) -> str | None:
    with suppress(ValueError):
        return table.find(name)
    return None


def _among(columns: list[str], name: str) -> str | None:
    return (
        name if name in columns else next((column for column in columns if fold(column) == fold(name)), None)
    )
