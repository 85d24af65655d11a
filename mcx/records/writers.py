"""Write one record for each input row, as JSON Lines, CSV or Parquet."""

import gzip
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from json.encoder import encode_basestring as quoted
from pathlib import Path
from typing import IO, Any, Protocol

from mcx._files import replacing
from mcx._types import KINDS, POLARITIES, Array, StrPath, ThemeTable, bounds_of
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.highlight import printable
from mcx.tables.cells import as_text

FIELDS = ("row", "text", "sentiment", "probability", "opinions", "praised", "criticised", "statements")
LISTED_KINDS = {f"{kind}_statements": kind for kind in KINDS if kind != "other"}  # columns of the CSV
_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet"}
WORKBOOK = ".xlsx"  # it holds a report's figures too, so `mcx.report` writes it
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEEDS_QUOTES = re.compile('[,;\t"\r\n]')  # in some countries a spreadsheet parts cells at semicolons
# As UTF-8. Patterns that start with a literal are searched far faster than one with alternatives.
_UNSAFE_IN_JSON = [re.compile(each) for each in (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xe2\x80[\xa8\xa9]")]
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


def encoded_json(text: str) -> bytes:
    """With escapes for a lone surrogate, for what a terminal would obey, and for what some take for a line's end."""
    content = text.encode(errors="backslashreplace")
    for pattern in _UNSAFE_IN_JSON:
        content = pattern.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), content)
    return content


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
    """Lines are put together as strings: building dicts for `json.dumps` would hold the GIL far longer."""

    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        self._file, self._keys = file, [quoted(name) for name in names]

    def write(self, batch: Batch, findings: Findings) -> None:
        labels = [*map(_json_cell, findings.classes), "null"]
        columns = (
            range(batch.first_row, batch.first_row + len(batch.texts)),
            self._kept(batch),
            ["null" if text is None else quoted(text) for text in batch.texts],
            findings.sentiments.tolist(),
            findings.probabilities.tolist(),
            _opinions_as_json(batch, findings),
            _statements_as_json(batch, findings),
        )
        lines = "".join(
            [
                f'{{"row": {row}, {kept}"text": {text}, "sentiment": {labels[code]}, '
                f'"probability": {probability if code >= 0 else "null"}, "opinions": {opinions}, '
                f'"statements": {statements}}}\n'
                for row, kept, text, code, probability, opinions, statements in zip(*columns, strict=True)
            ]
        )
        self._file.write(encoded_json(lines))

    def _kept(self, batch: Batch) -> list[str]:
        if not self._keys:
            return [""] * len(batch.texts)
        return [
            "".join(
                [f"{key}: {_json_cell(cell)}, " for key, cell in zip(self._keys, cells[1:], strict=False)]
            )
            for cells in batch.cells
        ]


class CsvWriter:
    """For spreadsheets: it starts with a byte-order mark, and no cell can run as a formula."""

    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        self._file, self._kept = file, slice(1, 1 + len(names))
        file.write("\ufeff".encode())
        header = ["row", *names, "text", "sentiment", "probability", "praised", "criticised", "opinions"]
        self._write_rows([list(map(_inert, [*header, *LISTED_KINDS, "review_themes", "statements"]))])

    def write(self, batch: Batch, findings: Findings) -> None:
        praised, criticised = (_phrases(batch, findings, polarity) for polarity in ("positive", "negative"))
        opinions, probabilities = _opinions_as_json(batch, findings), findings.probabilities.tolist()
        listed = [_statements_of_kind(batch, findings, kind) for kind in LISTED_KINDS.values()]
        listed.append(_themes_of_texts(findings))
        statements = _statements_as_json(batch, findings)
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


def _opinions_as_json(batch: Batch, findings: Findings) -> list[str]:
    table = findings.opinions

    def as_json(spans: Any) -> list[str]:
        return [
            f'{{"start": {start}, "end": {end}, "text": {quoted(words)}}}' if start >= 0 else "null"
            for start, end, words in zip(*spans.T.tolist(), batch.excerpts(table.bounds, spans), strict=True)
        ]

    names = [*map(quoted, POLARITIES), "null"]
    columns = as_json(table.targets), as_json(table.expressions), table.polarities.tolist()
    opinions = [
        f'{{"target": {target}, "expression": {expression}, "polarity": {names[code]}, "confidence": {sure}}}'
        for target, expression, code, sure in zip(*columns, table.confidences.tolist(), strict=True)
    ]
    return _json_lists(opinions, table.bounds)


def _statements_as_json(batch: Batch, findings: Findings) -> list[str]:
    table, truth = findings.statements, ("false", "true")
    columns = (
        batch.excerpts(table.bounds, table.spans),
        *(each.tolist() for each in (*table.spans.T, table.kinds, table.confidences, table.general)),
        findings.themes.lists([quoted(name) for name in findings.catalogue.names]),
        ["null" if name is None else quoted(name) for name in batch.columns(table)],
    )
    statements = [
        f'{{"start": {start}, "end": {end}, "text": {quoted(words)}, "kind": "{KINDS[kind]}", '
        f'"confidence": {sure}, "general": {truth[general]}, "themes": [{", ".join(themes)}], '
        f'"column": {column}}}'
        for words, start, end, kind, sure, general, themes, column in zip(*columns, strict=True)
    ]
    return _json_lists(statements, table.bounds)


def _json_lists(items: list[str], bounds: Array) -> list[str]:
    return [f"[{', '.join(items[start:end])}]" for start, end in pairwise(bounds.tolist())]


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


def _json_cell(cell: Any) -> str:
    if isinstance(cell, str):
        return quoted(cell)
    return json.dumps(_finite(cell), ensure_ascii=False, default=as_text)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, at any depth."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cell(cell: Any) -> str:
    text = "" if cell is None else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _inert(cell: Any) -> str | None:
    text = as_text(cell)
    return f"'{text}" if text and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
