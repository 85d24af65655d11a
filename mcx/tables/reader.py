"""Open a user's table, whatever its format, and stream its rows."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol

from mcx._types import StrPath
from mcx.tables.binary import ParquetRows, open_workbook, read_workbook
from mcx.tables.columns import choose_text_column, find_column
from mcx.tables.delimited import PlainText, read_delimited
from mcx.tables.grid import Grid
from mcx.tables.json_files import JsonRecords
from mcx.tables.source import Reading, Source, open_source

log = logging.getLogger(__name__)

HEAD_ROWS = 500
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
        self.types = content.types if isinstance(content, ParquetRows) else {}
        # The number by which the user knows a row: that of a spreadsheet, or else its place, from 1.
        self.number_of: Callable[[int], int] = (
            content.number_of if isinstance(content, Grid) else lambda row: row + 1
        )

    def find(self, name: str) -> str:
        """The column called `name`, in any letter case."""
        return find_column(self.columns, name, self.name)

    def text_column(self, name: str | None = None, besides: Sequence[str] = ()) -> str:
        """The column of reviews: the one called `name`, or else the likeliest that is not in `besides`."""
        if name is not None:
            return self.find(name)
        columns = [column for column in self.columns if column not in besides] or self.columns
        head = list(islice(self.rows(columns), HEAD_ROWS))
        if not head:
            raise ValueError(f"{self.name} has no rows of data")
        cells = {column: [row[position] for row in head] for position, column in enumerate(columns)}
        chosen = choose_text_column(cells, self.name)
        if self.columns != ["text"]:
            log.info(f"Reading the reviews from the column {chosen!r}.")
        return chosen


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
                content = ParquetRows(source)
            case "excel":
                content = read_workbook(source, names)
            case "json" | "jsonl":
                content = JsonRecords(source, by_line=format == "jsonl")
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
    opening = b"".join(source.start(200).removeprefix(b"\xef\xbb\xbf").split())
    return "json" if opening.startswith((b'{"', b"[{", b'["')) else None
