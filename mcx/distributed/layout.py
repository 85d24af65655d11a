"""Where the texts are in a Dask collection."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import dask
import pyarrow as pa

from mcx._types import Heading
from mcx.analysis.batches import Batch, in_batches, joined_rows
from mcx.tables.choice import HEAD_ROWS, choose_text_columns, note_left_out
from mcx.tables.columns import find_column
from mcx.tables.headings import headings_of


class Layout:
    """The columns of text, or none if the items are bare texts; and the kept columns with their Arrow types."""

    def __init__(
        self,
        headings: tuple[Heading, ...] = (),
        keep: Sequence[str] = (),
        types: dict[str, Any] | None = None,
    ) -> None:
        self.headings, self.keep, self.types = headings, keep, types or {}
        self.columns = [*(heading.name for heading in headings), *keep]

    def batches(self, partition: Any, first_row: int) -> Iterator[Batch]:
        rows: Iterable[Sequence[Any]]
        if not self.columns:
            return in_batches(zip(partition), first_row)
        if is_frame(partition):
            cells = (
                partition[name].astype(object).where(partition[name].notna(), None) for name in self.columns
            )
            rows = zip(*cells, strict=True)
        else:
            rows = ([item.get(name) for name in self.columns] for item in partition)
        return in_batches(joined_rows(rows, self.headings), first_row)


def layout_of(collection: Any, text_column: str | Sequence[str] | None, keep: list[str]) -> Layout:
    if not dask.is_dask_collection(collection) or not hasattr(collection, "npartitions"):
        kind = type(collection).__name__
        raise TypeError(f"collection must be a Dask DataFrame, Series or Bag, not a {kind}; see mcx.analyze")
    head = next(filter(None, (dask.delayed(_head)(part).compute() for part in collection.to_delayed())), None)
    if head is None:
        raise ValueError("the collection is empty")
    if isinstance(head, list):
        if keep:
            raise ValueError("keep needs a DataFrame, or a Bag of dicts")
        return Layout()
    place = "the collection"
    keep = list(dict.fromkeys(find_column(list(head), name, place) for name in keep))
    named = [text_column] if isinstance(text_column, str) else text_column or []
    texts = [find_column(list(head), name, place) for name in named] or choose_text_columns(head, place)
    headings = headings_of(texts)
    note_left_out({name: cells for name, cells in head.items() if name not in (*texts, *keep)})
    if not is_frame(collection):
        return Layout(headings, keep)
    # Every file needs the same types, whatever its own rows hold.
    fields = pa.Schema.from_pandas(collection._meta[keep], preserve_index=False)
    types = {field.name: field.type for field in fields}
    # Dask's own schema says nothing of lists, and may have a placeholder for a column's categories.
    if open_types := [
        name for name, kind in types.items() if kind == pa.null() or pa.types.is_dictionary(kind)
    ]:
        parts = collection[open_types].to_delayed()
        types |= _common_types(dask.compute(*map(dask.delayed(_types_in), parts)))
    return Layout(headings, keep, types)


def _types_in(partition: Any) -> dict[str, Any]:
    """The Arrow type of each column's values, or None where they have no one type."""
    types = dict.fromkeys(partition.columns)
    for name in types:
        with suppress(pa.ArrowException):
            kind = pa.array(partition[name], from_pandas=True).type
            types[name] = kind.value_type if pa.types.is_dictionary(kind) else kind
    return types


def _common_types(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A column whose partitions cannot agree has None, and is written as text."""
    types = dict.fromkeys(parts[0])
    for name in types:
        with suppress(pa.ArrowException, TypeError):
            schemas = [pa.schema([(name, part[name])]) for part in parts]
            kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
            types[name] = None if kind == pa.null() else kind
    return types


def _head(partition: Any) -> dict[str, list[Any]] | list[Any]:
    """The first cells of each column, or the first texts of a partition that has no columns."""
    items = (
        partition.head(HEAD_ROWS).to_dict("records")
        if is_frame(partition)
        else list(islice(partition, HEAD_ROWS))
    )
    if not items or not all(isinstance(item, Mapping) for item in items):
        return items
    names = dict.fromkeys(name for item in items for name in item)
    return {name: [item.get(name) for item in items] for name in names}


def is_frame(table: Any) -> bool:
    return getattr(table, "ndim", 1) == 2
