"""Find the records in a JSON document."""

import re
from collections.abc import Collection
from typing import Any

from mcx.tables.columns import KNOWN_NAMES, TEXT_NAMES, fold

MAX_NESTING = 32


def list_of_records(document: Any, name: str, depth: int = 0) -> list[Any]:
    """They may be a list, an object keyed by their ids, either of those in a wrapper, or a layout of pandas."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or depth > MAX_NESTING:
        raise ValueError(f"{name} holds no list of records")
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        if not all(isinstance(row, list) for row in document["data"]):
            raise ValueError(f"{name}: beside 'columns', each item of 'data' must be a list of cells")
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    wrapped = [key for key, value in document.items() if isinstance(value, list) and _are_objects(value[:1])]
    if len(wrapped) > 1:
        raise ValueError(f"{name} holds several lists of records ({', '.join(wrapped)}); save only one")
    if wrapped:
        return document[wrapped[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        if len(values) == 1 and values[0] and isinstance(values[0][0], list):
            return values[0]
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if any(isinstance(value, str) and fold(key) in TEXT_NAMES[0] for key, value in document.items()):
        return [document]
    keyed = [value for value in values if isinstance(value, dict) and _are_objects(value.values())]
    if len(keyed) == 1 and (len(values) == 1 or _like_ids(keyed[0]) >= _like_ids(document)):
        return list_of_records(keyed[0], name, depth + 1)
    if _are_objects(values):
        return _from_objects(document, name, depth)
    if (
        len(values) > 1
        and _like_ids(document) == 1
        and all(isinstance(value, str | None) for value in values)
    ):
        return [{"id": key, "text": value} for key, value in document.items()]
    lists = [value for value in values if isinstance(value, list) and value]
    return lists[0] if len(lists) == 1 else [document]


def _from_objects(document: dict[str, dict[str, Any]], name: str, depth: int) -> list[Any]:
    """An object of objects has ids outside and fields inside, or the reverse."""
    inner = dict.fromkeys(key for value in document.values() for key in value)
    if len(document) == 1 and not _like_ids(document) and _like_ids(inner) < 1:
        return list_of_records(next(iter(document.values())), name, depth + 1)
    # The ids are those with digits, or those with no usual name of a column, or else the more numerous.
    outside, inside = (
        (_like_ids(keys), not KNOWN_NAMES & set(map(fold, keys)), len(keys)) for keys in (document, inner)
    )
    if inside > outside:
        document = {key: {column: cells.get(key) for column, cells in document.items()} for key in inner}
    label = "key" if "id" in map(fold, next(iter(document.values()), {})) else "id"
    return [{label: key} | record for key, record in document.items()]


def _are_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _like_ids(keys: Collection[str]) -> float:
    """The share of the keys that hold a digit."""
    return sum(bool(re.search(r"\d", key)) for key in keys) / max(1, len(keys))
