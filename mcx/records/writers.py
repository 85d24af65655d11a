"""Write one record for each input row, as JSON Lines, CSV or Parquet."""

import gzip
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, Protocol

from mcx._files import replacing
from mcx._types import KINDS, POLARITIES, StrPath, ThemeTable, bounds_of
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.highlight import printable
from mcx.records.json_rows import JsonRows
from mcx.tables.cells import as_text

FIELDS = ("row", "text", "sentiment", "probability", "opinions", "praised", "criticised", "statements")
LISTED_KINDS = {f"{kind}_statements": kind for kind in KINDS if kind != "other"}  # columns of the CSV
_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet"}
WORKBOOK = ".xlsx"  # it holds a report's figures too, so `mcx.report` writes it
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEEDS_QUOTES = re.compile('[,;\t"\r\n]')  # in some countries a spreadsheet parts cells at semicolons
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Writer(Protocol):
    def write(self, batch: Batch, findings: Findings) -> None: ...


def output_format(path: StrPath) -> str:
    name = os.fspath(path).lower()
    if name == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        return "jsonl"
    if name.endswith(WORKBOOK):
        return "xlsx"
    if format := _FORMATS.get(Path(name.removesuffix(".gz")).suffix):
        return format
    raise ValueError(
        f"cannot tell what to write to {path}; end its name with .xlsx, .csv, .jsonl or .parquet"
    )


def kept_names(columns: Sequence[str]) -> list[str]:
    """The names of kept columns in the output, where some are taken."""
    ours, names = {*FIELDS, *LISTED_KINDS, "review_themes"}, []
    for column in columns:
        name = printable(column)
        while name.lower() in ours or name in names or (name != column and name in columns):
            name = f"input_{name}"
        names.append(name)
    return names


@contextmanager
def open_writer(
    path: StrPath, keep: Sequence[str], classes: list[Any], types: dict[str, Any]
) -> Iterator[Writer]:
    """Write `path` whole or not at all.

    A batch's cells are its text, then the columns in `keep`. `types` has their Arrow types, where known.
    """
    format, names = output_format(path), kept_names(keep)
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if os.fspath(path) == "-" else stack.enter_context(replacing(path))
        if os.fspath(path).lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0))
        if format == "parquet":
            from mcx.records.parquet import ParquetWriter

            kept = {name: types.get(column) for name, column in zip(names, keep, strict=True)}
            yield stack.enter_context(closing(ParquetWriter(file, kept, classes)))
        else:
            yield JsonLinesWriter(file, names) if format == "jsonl" else CsvWriter(file, names)
        file.flush()


class JsonLinesWriter:
    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        self._file, self._names = file, names

    def write(self, batch: Batch, findings: Findings) -> None:
        self._file.write(JsonRows(batch, findings).lines(self._names).tobytes())


class CsvWriter:
    """For spreadsheets: it starts with a byte-order mark, and no cell can run as a formula."""

    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        self._file, self._kept = file, slice(1, 1 + len(names))
        file.write("\ufeff".encode())
        header = ["row", *names, "text", "sentiment", "probability", "praised", "criticised", "opinions"]
        self._write_rows([list(map(_inert, [*header, *LISTED_KINDS, "review_themes", "statements"]))])

    def write(self, batch: Batch, findings: Findings) -> None:
        praised, criticised = (_phrases(batch, findings, polarity) for polarity in ("positive", "negative"))
        as_json, probabilities = JsonRows(batch, findings), findings.probabilities.tolist()
        listed = [_statements_of_kind(batch, findings, kind) for kind in LISTED_KINDS.values()]
        listed.append(_themes_of_texts(findings))
        opinions, statements = as_json.opinions().tolist(), as_json.statements().tolist()
        self._write_rows(
            [
                batch.first_row + index,
                *map(_inert, batch.cells[index][self._kept]),
                _inert(batch.texts[index]),
                _inert(label),
                None if label is None else probabilities[index],
                _inert(praised[index]),
                _inert(criticised[index]),
                opinions[index],
                *(_inert(column[index]) for column in listed),
                statements[index],
            ]
            for index, label in enumerate(findings.labels())
        )

    def _write_rows(self, rows: Any) -> None:
        lines = (",".join(map(_csv_cell, cells)) + "\r\n" for cells in rows)
        self._file.write("".join(lines).encode(errors="replace"))


def _statements_of_kind(batch: Batch, findings: Findings, kind: str) -> list[str]:
    """For each text, its specific statements of one kind, with bars between them."""
    table = findings.statements
    wanted = (table.kinds == KINDS.index(kind)) & ~table.general
    bounds = bounds_of(wanted)[table.bounds]
    words = batch.excerpts(bounds, table.spans[wanted])
    return [" | ".join(words[start:end]) for start, end in pairwise(bounds.tolist())]


def _themes_of_texts(findings: Findings) -> list[str]:
    """For each text, the themes of its statements, with bars between them."""
    by_text = ThemeTable(findings.themes.bounds[findings.statements.bounds], findings.themes.ids)
    return [" | ".join(dict.fromkeys(names)) for names in by_text.lists(findings.catalogue.names)]


def _phrases(batch: Batch, findings: Findings, polarity: str) -> list[str]:
    """For each text, its opinions of one polarity as ``lid: flimsy; too loud``."""
    table, wanted = findings.opinions, POLARITIES.index(polarity)
    pairs = zip(
        *(batch.excerpts(table.bounds, spans) for spans in (table.targets, table.expressions)), strict=True
    )
    phrases = [
        ": ".join(filter(None, pair)) if code == wanted else ""
        for pair, code in zip(pairs, table.polarities.tolist(), strict=True)
    ]
    return ["; ".join(filter(None, phrases[start:end])) for start, end in pairwise(table.bounds.tolist())]


def _csv_cell(cell: Any) -> str:
    text = "" if cell is None else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _inert(cell: Any) -> str | None:
    text = as_text(cell)
    return f"'{text}" if text and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
