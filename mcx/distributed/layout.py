"""Where the texts are in a Dask collection."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import dask
import pyarrow as pa

from mcx.analysis.batches import Batch, in_batches
from mcx.tables.columns import choose_text_column, find_column
from mcx.tables.reader import HEAD_ROWS


class Layout:
    """The text column and then the kept ones, or none if the items are bare texts; and their Arrow types."""

    def __init__(self, columns: list[str], types: dict[str, Any] | None = None) -> None:
        self.columns, self.types = columns, types or {}

    def batches(self, partition: Any, first_row: int) -> Iterator[Batch]:
        if not self.columns:
            return in_batches(zip(partition), first_row)
        if is_frame(partition):
            cells = (
                partition[name].astype(object).where(partition[name].notna(), None) for name in self.columns
            )
            return in_batches(zip(*cells, strict=True), first_row)
        return in_batches(([item.get(name) for name in self.columns] for item in partition), first_row)


def layout_of(collection: Any, text_column: str | None, keep: list[str]) -> Layout:
    if not dask.is_dask_collection(collection) or not hasattr(collection, "npartitions"):
        kind = type(collection).__name__
        raise TypeError(f"collection must be a Dask DataFrame, Series or Bag, not a {kind}; see mcx.analyze")
    head = next(filter(None, (dask.delayed(_head)(part).compute() for part in collection.to_delayed())), None)
    if head is None:
        raise ValueError("the collection is empty")
    if isinstance(head, list):
        if keep:
            raise ValueError("keep needs a DataFrame, or a Bag of dicts")
        return Layout([])
    place = "the collection"
    keep = list(dict.fromkeys(find_column(list(head), name, place) for name in keep))
    text = find_column(list(head), text_column, place) if text_column else choose_text_column(head, place)
    if not is_frame(collection):
        return Layout([text, *keep])
    # Every file needs the same types, whatever its own rows hold.
    fields = pa.Schema.from_pandas(collection._meta[keep], preserve_index=False)
    return Layout([text, *keep], {field.name: field.type for field in fields if field.type != pa.null()})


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
