"""JSON and JSON Lines. The fields of nested objects become columns such as ``review.text``."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from mcx.tables.columns import fold
from mcx.tables.grid import Grid
from mcx.tables.json_layouts import MAX_NESTING, list_of_records
from mcx.tables.source import Source

MAX_JSON_BYTES = 1 << 30  # one JSON document is parsed whole
HEAD_RECORDS = 1000


def read_json(source: Source, wanted: Sequence[str], by_line: bool) -> "JsonRecords | Grid":
    document = None if _has_record_lines(source, by_line) else _read_document(source)
    if document and all(isinstance(row, list) for row in document):  # as pandas's orient="values" writes
        return Grid(source, lambda: (each for each in enumerate(document, 1)), wanted)
    return JsonRecords(source, document)


class JsonRecords:
    """The records of a `document`, or of the lines. The columns are the fields that the first records use."""

    def __init__(self, source: Source, document: list[Any] | None) -> None:
        self._source, self._document = source, document
        head = islice(self._records(), HEAD_RECORDS)
        self.columns = list(dict.fromkeys(name for record in head for name in record))
        if not self.columns:
            raise ValueError(f"{source.name} holds no records")

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        keys = list(map(fold, columns))
        for record in self._records():
            try:
                yield [record[name] for name in columns]
            except KeyError:  # a field is absent, or spelled in another way
                respelled = {fold(name): value for name, value in reversed(record.items())}
                yield [record.get(name, respelled.get(key)) for name, key in zip(columns, keys, strict=True)]
        self._source.end_pass()

    def _records(self) -> Iterator[dict[str, Any]]:
        name = self._source.name
        if self._document is not None:
            for number, value in enumerate(self._document, 1):
                try:
                    yield _as_record(value)
                except ValueError as error:
                    raise ValueError(f"{name}, record {number}: {error}") from None
            return
        for number, line in enumerate(self._source.lines(), 1):
            try:
                if not line.isspace() and line:
                    yield _as_record(_parse(line))
            except ValueError as error:
                self._source.bad_row(number, str(error))


class _Invalid(ValueError):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


def _parse(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        near = " ".join(text[max(0, error.pos - 20) : error.pos + 20].split())
        raise _Invalid(f"not valid JSON near {near!r} ({error.msg})", error.lineno) from None
    except RecursionError:
        raise _Invalid(f"nested more than {MAX_NESTING} deep") from None


_DECODER = json.JSONDecoder(strict=False)  # a raw tab or line break in a string has only one meaning


def _has_record_lines(source: Source, by_line: bool) -> bool:
    """Whether a file holds a record on each line. People name both formats both ways."""
    lines = source.lines(None if by_line else MAX_JSON_BYTES)
    first = [line.strip() for line in islice(filter(str.strip, lines), 2)]
    if by_line:
        return not (first and first[0].startswith("["))
    return len(first) == 2 and first[0].endswith("}") and all(line[0] == "{" for line in first)


def _read_document(source: Source) -> list[Any]:
    if source.size > MAX_JSON_BYTES:
        raise ValueError(
            f"{source.name} is over the limit of {MAX_JSON_BYTES:,} bytes for JSON; use JSON Lines"
        )
    try:
        document = _parse("".join(source.lines(MAX_JSON_BYTES)))
    except _Invalid as error:
        raise ValueError(f"{source.name}, line {error.line}: {error}") from None
    return list_of_records(document, source.name)


def _as_record(value: Any, depth: int = 0) -> dict[str, Any]:
    if value is None or isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise ValueError(f"expected an object or a string, not {str(value)[:40]}")
    if dict not in map(type, value.values()):
        return value
    if depth == MAX_NESTING:
        raise ValueError(f"nested more than {MAX_NESTING} deep")
    record = {}
    for key, item in value.items():
        if isinstance(item, dict):
            record.update({f"{key}.{field}": cell for field, cell in _as_record(item, depth + 1).items()})
        else:
            record[key] = item
    return record
