"""CSV, TSV and plain text, through the csv module."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

from mcx.tables.columns import TEXT_NAMES
from mcx.tables.grid import HEAD_ROWS, Grid
from mcx.tables.header import TITLE_ROWS, filled, holds_data, is_header, is_number, names_columns
from mcx.tables.source import LINES_LISTED, MAX_LINE_CHARACTERS, Source

log = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
ONE_COLUMN = "\uffff"  # a noncharacter, so it separates nothing
_ESCAPED = re.compile(r'\\(["\\])')


class PlainText:
    """One review on each line."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.columns = ["text"]

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        blanks = 0  # held back, since blank lines at the end are no rows
        for number, line in enumerate(self._source.lines()):
            if number == 0 and line.count("\0") > len(line) / 3:
                raise ValueError(f"{self._source.name} is not UTF-8 text; name its encoding with --encoding")
            if not line.strip():
                blanks += 1
                continue
            yield from ([None] * len(columns) for _ in range(blanks))
            blanks = 0
            yield [line.rstrip("\r\n")] * len(columns)


def read_delimited(source: Source, wanted: Sequence[str], format: str | None) -> Grid | PlainText:
    """Read a "csv" or "tsv" file, or with no `format` one that may also be plain text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = list(islice(filter(str.strip, _lines(source)), HEAD_ROWS))
    given = {"\\t": "\t", "tab": "\t"}.get(source.reading.separator or "", source.reading.separator)
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise ValueError(f"--separator must be one character, or the word tab; got {given!r}")
    separator = given or _separator(lines, wanted)
    rows = _loose_rows(lines, separator)
    if not (format or given or source.reading.header is not None or _is_table(rows, separator, wanted)):
        log.info(f"Reading {source.name} as plain text, one review on each line.")
        return PlainText(source)

    # A review may start with spaces, so they are padding only if the column names have them too.
    names = next((row for row in rows[:TITLE_ROWS] if filled(row) > 1 and not holds_data(row)), [])
    padded = bool(names) and all(cell.startswith(" ") for cell in names[1:] if cell)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    if separator in ("\t", ONE_COLUMN) and (line := _stray_quote(source, dialect)):
        log.info(f"Line {line} has a stray quote, so quotes are read as text and each line is one row.")
        dialect["quoting"] = csv.QUOTE_NONE
    return Grid(source, partial(_records, source, dialect), wanted)


def _lines(source: Source) -> Iterator[str]:
    if not source.reading.backslash_quotes:
        return source.lines()
    return (_ESCAPED.sub(lambda match: match[1].replace('"', '""'), line) for line in source.lines())


def _parsed(source: Source, dialect: dict[str, Any]) -> Iterator[tuple[int, list[str] | None, list[str]]]:
    """Each row's line number, cells and lines. A broken quote gives no cells, and reading goes on a line later."""
    lines, line, taken, ahead = _lines(source), 1, list[str](), deque[str]()

    def feed() -> Iterator[str]:
        while (text := ahead.popleft() if ahead else next(lines, None)) is not None:
            taken.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                yield line, cells, taken
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield line, None, taken
            ahead.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()


def _records(source: Source, dialect: dict[str, Any]) -> Generator[tuple[int, list[str] | None], None, None]:
    merged = []
    for line, cells, lines in _parsed(source, dialect):
        if cells is None:
            advice = 'close it, and write any quote inside it as ""'
            if not source.reading.backslash_quotes and any('\\"' in each for each in lines):
                advice = 'if quotes inside it are written as \\", pass --backslash-quotes'
            source.bad_row(line, f"a field opens a double quote and does not end with one; {advice}")
        elif len(lines) > 1 and _swallows_rows(cells, lines, dialect["delimiter"]):
            merged.append(f"{line} to {line + len(lines) - 1}")
        yield line, cells
    if merged:
        source.warn(
            f"lines {', '.join(merged[:LINES_LISTED])} look like several rows, but quotes make them one; "
            "if a text there opens a quote, close it"
        )


def _swallows_rows(cells: list[str], lines: list[str], separator: str) -> bool:
    """Whether a row over several lines may be rows that two stray quotes have joined, as an inch mark does."""
    if len(cells) == 1:
        return cells[0][-1:].isdigit()
    spanning = [at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell]
    before, after = spanning[0], len(cells) - 1 - spanning[0]
    # The cell's own lines, as the rows that they would be, without the fields that do lie outside it.
    parts = [line.split(separator) for line in re.split("[\r\n]+", cells[before])]
    if len(spanning) > 1 or len(parts[0]) <= after or len(parts[-1]) <= before:
        return False
    pairs = [
        *zip(cells[::-1][:after], parts[0][::-1], strict=False),
        *zip(cells[:before], parts[-1], strict=False),
    ]
    alike = all(
        not (own and other) or (is_number(own) == is_number(other) and (own[0] == " ") == (other[0] == " "))
        for own, other in pairs
    )
    return alike and all(len(part) >= len(cells) for part in parts[1:-1])


def _stray_quote(source: Source, dialect: dict[str, Any]) -> int | None:
    """Some programs quote the fields of a TSV file and some never do. Find a line that shows the latter."""
    for line, cells, lines in _parsed(source, dialect):
        if cells is None:
            return line
        # Two stray quotes can pair up, and then one cell swallows the tabs of a whole row.
        if len(lines) > 1 and any("\n" in cell and cell.count("\t") >= len(cells) - 1 > 0 for cell in cells):
            joined = "\t".join(cells).split("\n")
            if all(part.count("\t") == len(cells) - 1 for part in joined if part.strip()):
                return line
    return None


def _loose_rows(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    even_tabs = separator == "\t" and len({line.count("\t") for line in lines}) == 1
    quoting = csv.QUOTE_NONE if even_tabs else csv.QUOTE_MINIMAL
    with suppress(csv.Error):  # the real pass reports it, with its line
        rows.extend(csv.reader(lines, delimiter=separator, quoting=quoting))  # type: ignore[arg-type]
    return rows


def _separator(lines: list[str], wanted: Sequence[str]) -> str:
    """The separator that gives a header with a known name, or else the most rows of one width."""

    def merit(separator: str) -> tuple[bool, float]:
        rows = _loose_rows([line.replace(f'{separator} "', f'{separator}"') for line in lines], separator)
        width, count = max(Counter(map(len, rows)).items(), key=itemgetter(1), default=(0, 0))
        even = width > 1 and not _is_prose(_loose_rows(lines, separator), separator)
        return _has_header(rows, wanted), count / len(rows) if even else 0.0

    best = max(SEPARATORS, key=merit)
    named, evenness = merit(best)
    alone = names_columns(lines[:1], wanted, TEXT_NAMES[0]) and best not in lines[0]
    return best if named or (evenness > 0.5 and not alone) else ONE_COLUMN


def _has_header(rows: list[list[str]], wanted: Sequence[str]) -> bool:
    return any(is_header(row, wanted) for row in rows[:TITLE_ROWS])


def _is_prose(rows: list[list[str]], separator: str) -> bool:
    """Whether the separators are the punctuation of sentences, which a space and a word follow."""
    spaced = [cell.startswith(" ") and any(map(str.isalpha, cell)) for row in rows for cell in row[1:]]
    return separator in ",;" and sum(spaced) > 0.9 * len(spaced)


def _is_table(rows: list[list[str]], separator: str, wanted: Sequence[str]) -> bool:
    """Whether a file whose name says nothing is a table, and not plain text."""
    if separator == ONE_COLUMN:
        return bool(rows) and names_columns(rows[0], wanted)
    even = len({len(row) for row in rows if filled(row)}) == 1
    return _has_header(rows, wanted) or (even and (separator == "\t" or " " not in "".join(rows[0])))
