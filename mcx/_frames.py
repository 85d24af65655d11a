"""Read the columns and tables of pandas, polars and pyarrow alike, without importing any of them."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

BLOCK = 10_000  # values that are converted at once


def plain(column: Any) -> Any:
    """What yields a column's values as Python's own. Only pyarrow's, and polars's lists, need converting."""
    if not is_table(column) and (method := _converter(column)):
        blocks = (column[first : first + BLOCK] for first in range(0, len(column), BLOCK))
        return chain.from_iterable(getattr(block, method)() for block in blocks)
    return column


def _converter(column: Any) -> str | None:
    library = type(column).__module__.partition(".")[0]
    method = {"pyarrow": "to_pylist", "polars": "to_list"}.get(library)
    return method if method and hasattr(column, method) else None


def is_table(value: Any) -> bool:
    return getattr(value, "ndim", None) == 2 or hasattr(value, "schema")


def columns_of(table: Any) -> dict[Any, Iterable[Any]]:
    """The columns of a data frame or a dict, by name."""
    if isinstance(table, Mapping):
        return dict(table)
    names = table.column_names if hasattr(table, "column_names") else list(table.columns)
    if len(set(names)) < len(names):
        raise ValueError("the table has two columns of one name")
    return {name: table[name] for name in names}


def texts_in(texts: Any, name: str = "texts") -> Iterable[Any]:
    """Refuse things that can be iterated, but not into texts."""
    if isinstance(texts, str | bytes):
        raise TypeError(f"{name} must be a list of texts, not a single string; wrap it as [text]")
    table = isinstance(texts, Mapping) or is_table(texts)
    if table or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
        advice = "; mcx.join_columns makes one of several" * table
        raise TypeError(f"{name} must be a list or one column of texts, not a {type(texts).__name__}{advice}")
    return plain(texts)
