"""JSON and JSON Lines. The fields of nested objects become columns such as ``review.text``."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from mcx.tables.columns import TEXT_NAMES, fold
from mcx.tables.source import Source

MAX_JSON_BYTES = 1 << 30  # one JSON document is parsed whole
MAX_NESTING = 32
HEAD_RECORDS = 1000


class JsonRecords:
    """The records of either format. The columns are the fields that the first records use."""

    def __init__(self, source: Source, by_line: bool) -> None:
        self._source = source
        self._document = None if _has_record_lines(source, by_line) else _read_document(source)
        head = islice(self._records(), HEAD_RECORDS)
        self.columns = list(dict.fromkeys(name for record in head for name in record))
        if not self.columns:
            raise ValueError(f"{source.name} holds no records")

    def rows(self, columns: Sequence[str]) -> Iterator[list[Any]]:
        for record in self._records():
            yield [record[name] if name in record else self._respelled(record, name) for name in columns]

    def _respelled(self, record: dict[str, Any], name: str) -> Any:
        return next((value for key, value in record.items() if fold(key) == fold(name)), None)

    def _records(self) -> Iterator[dict[str, Any]]:
        name = self._source.name
        if self._document is not None:
            for number, value in enumerate(self._document, 1):
                yield _as_record(value, name, "record", number)
            return
        for number, line in enumerate(self._source.lines(), 1):
            if not line.isspace() and line:
                yield _as_record(_parse(line, name, number), name, "line", number)


def _parse(text: str, name: str, line: int | None = None) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        near = " ".join(text[max(0, error.pos - 20) : error.pos + 20].split())
        place = f"{name}, line {line or error.lineno}"
        raise ValueError(f"{place}: not valid JSON near {near!r} ({error.msg})") from None
    except RecursionError:
        raise ValueError(f"{name}, line {line or 1}: nested more than {MAX_NESTING} deep") from None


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
    document = _parse("".join(source.lines(MAX_JSON_BYTES)), source.name)
    return _list_of_records(document, source.name)


def _list_of_records(document: Any, name: str, depth: int = 0) -> list[Any]:
    """Find the records in a list, in an object that wraps one, or in the layouts that pandas writes."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or depth > MAX_NESTING:
        raise ValueError(f"{name} holds no list of records")
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in _lists(document, name)]
    wrapped = [key for key, value in document.items() if isinstance(value, list) and _holds_objects(value)]
    if len(wrapped) > 1:
        raise ValueError(f"{name} holds several lists of records ({', '.join(wrapped)}); save only one")
    if wrapped:
        return document[wrapped[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for value in values for key in value):
            return [{column: cells.get(key) for column, cells in document.items()} for key in values[0]]
        return values if len(values) > 1 else _list_of_records(values[0], name, depth + 1)
    lists = [value for value in values if isinstance(value, list) and value]
    return lists[0] if len(lists) == 1 and not _has_text_field(document) else [document]


def _has_text_field(document: dict[str, Any]) -> bool:
    return any(isinstance(value, str) and fold(key) in TEXT_NAMES[0] for key, value in document.items())


def _lists(document: dict[str, Any], name: str) -> list[list[Any]]:
    if not all(isinstance(row, list) for row in document["data"]):
        raise ValueError(f"{name}: beside 'columns', each item of 'data' must be a list of cells")
    return document["data"]


def _holds_objects(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], dict)


def _as_record(value: Any, name: str, unit: str, number: int, depth: int = 0) -> dict[str, Any]:
    if value is None or isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise ValueError(f"{name}, {unit} {number}: expected an object or a string, not {str(value)[:40]}")
    if dict not in map(type, value.values()):
        return value
    if depth == MAX_NESTING:
        raise ValueError(f"{name}, {unit} {number}: nested more than {MAX_NESTING} deep")
    record = {}
    for key, item in value.items():
        if isinstance(item, dict):
            inner = _as_record(item, name, unit, number, depth + 1)
            record.update({f"{key}.{field}": cell for field, cell in inner.items()})
        else:
            record[key] = item
    return record
