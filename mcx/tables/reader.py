"""Open a user's table, whatever its format, and stream its rows."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol

from mcx._types import StrPath
from mcx.tables.choice import HEAD_ROWS, choose_text_columns, note_left_out
from mcx.tables.columns import find_column, fold, listed
from mcx.tables.delimited import PlainText, read_delimited
from mcx.tables.json_files import read_json
from mcx.tables.source import Reading, Source, open_source
from mcx.tables.workbooks import open_workbook, read_workbook

log = logging.getLogger(__name__)

_SUFFIXES = {
    ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl",
    ".parquet": "parquet", ".xlsx": "excel", ".xlsm": "excel", ".xlsb": "excel", ".ods": "excel",
}  # fmt: skip
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


class Rows(Protocol):
    columns: list[str]

    def rows(self, columns: Sequence[str]) -> Iterator[Sequence[Any]]: ...


class TableFile:
    """An open table. Each call of `rows` reads it again from the start."""

    def __init__(self, name: str, content: Rows) -> None:
        self.name, self.columns, self.rows = name, content.columns, content.rows
        self.types: dict[str, Any] = getattr(content, "types", {})  # of Arrow, where the file has them
        self.questions: dict[str, str] = getattr(content, "questions", {})  # of a survey, by column
        # The number by which the user knows a row: that of a spreadsheet, or else its place, from 1.
        self.number_of: Callable[[int], int] = getattr(content, "number_of", lambda row: row + 1)

    def find(self, name: str) -> str:
        """The column called `name`, in any letter case, or the one with that question."""
        if name not in self.columns:
            asking = [column for column, question in self.questions.items() if fold(question) == fold(name)]
            if len(asking) == 1:
                return asking[0]
        return find_column(list(self.types) or self.columns, name, self.name)

    def text_columns(self, names: Sequence[str] = (), besides: Sequence[str] = ()) -> list[str]:
        """The columns of the reviews: those `names`, or else the likeliest that are not in `besides`."""
        chosen = list(dict.fromkeys(map(self.find, names)))
        for column in set(chosen) - set(self.columns):
            fields = listed([each for each in self.columns if each.startswith(f"{column}.")])
            raise ValueError(
                f"{column!r} in {self.name} is no text; give --text-column one of its fields, {fields}"
            )
        head = self._head([column for column in self.columns if column in chosen or column not in besides])
        for column in chosen:
            if any(isinstance(cell, list) and dict in map(type, cell) for cell in head[column]):
                raise ValueError(
                    f"{column!r} in {self.name} holds lists of records, not text; save one record for each text"
                )
        if not chosen:
            head = head or self._head(self.columns)
            if not any(head.values()):
                raise ValueError(f"{self.name} has no rows of data")
            chosen = choose_text_columns(head, self.name, self.questions, alone=len(self.columns) == 1)
            if self.columns != ["text"]:
                noun = "columns" if len(chosen) > 1 else "column"
                log.info(f"Reading the reviews from the {noun} {listed(chosen)} of {self.name}.")
        note_left_out(
            {column: cells for column, cells in head.items() if column not in chosen}, self.questions
        )
        return chosen

    def _head(self, columns: list[str]) -> dict[str, Sequence[Any]]:
        """Odd values are no cause for a warning here, since their column may never be read."""
        rows = self.rows(columns, **{"warn": False} if self.types else {}) if columns else ()
        return dict.fromkeys(columns, ()) | dict(
            zip(columns, zip(*islice(rows, HEAD_ROWS), strict=True), strict=False)
        )


@contextmanager
def open_table(path: StrPath, wanted: Sequence[str | None] = (), **reading: Any) -> Iterator[TableFile]:
    """Open `path`, or standard input for ``-``.

    `wanted` are the column names that the user gave, which help to recognise the header. `reading` holds
    fields of `Reading`.
    """
    names = [name for name in wanted if name]
    with open_source(path, Reading(**reading)) as source:
        content: Rows
        match format := _format_of(source):
            case "parquet":
                from mcx.tables.parquet import ParquetRows  # pyarrow is slow to import

                content = ParquetRows(source)
            case "excel":
                content = read_workbook(source, names)
            case "json" | "jsonl":
                content = read_json(source, names, by_line=format == "jsonl")
            case "text":
                content = PlainText(source)
            case _:
                content = read_delimited(source, names, format)
        yield TableFile(source.name, content)


def sheet_names(path: StrPath) -> list[str]:
    """The sheets of a workbook; none for any other file."""
    with open_source(path, Reading()) as source:
        if _format_of(source) != "excel":
            return []
        with open_workbook(source) as workbook:
            return workbook.sheet_names


def _format_of(source: Source) -> str | None:
    if not source.size:
        raise ValueError(f"{source.name} is empty")
    if format := source.reading.format or _SIGNATURES.get(source.start(4)) or _SUFFIXES.get(source.suffix):
        return format
    opening = "".join(source.start(400).decode(source.encoding, "ignore").removeprefix("\ufeff").split())
    return (
        "json"
        if opening.startswith(('{"', "[{", '["', "[[")) and not re.match(r"\[\[[^\W\d]", opening)
        else None
    )
