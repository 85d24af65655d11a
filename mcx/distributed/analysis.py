"""Analyse a Dask collection into partitioned Parquet."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import dask
import pyarrow as pa

from mcx._types import StrPath
from mcx.analysis.batches import Batch, in_batches
from mcx.analysis.models import Models
from mcx.analysis.naming import Groups
from mcx.analysis.sample import Sample
from mcx.analysis.summary import Summary
from mcx.distributed.remote import sending_models
from mcx.sentiment.classifier import SentimentClassifier
from mcx.tables.columns import choose_text_column, find_column
from mcx.tables.reader import HEAD_ROWS
from mcx.tables.writers import open_writer
from mcx.targets.extractor import TargetExtractor

MERGED_AT_ONCE = 8


def analyze(
    collection: Any,
    path: StrPath,
    *,
    text_column: str | None = None,
    keep: Sequence[str] = (),
    adapt: bool = True,
    sentiment_model: SentimentClassifier | StrPath | None = None,
    target_model: TargetExtractor | StrPath | None = None,
    seed: int = 0,
    groups: Groups | None = None,
) -> Summary:
    """Analyse every text on the current Dask scheduler, with the results of `mcx.analyze`.

    The collection is computed three times: to count its rows, to draw the sample and to analyse it. Only the
    sample and the summary reach the client.

    Parameters
    ----------
    collection : dask DataFrame, Series or Bag
        A Bag holds texts or dicts.
    path : path
        A new or empty folder that the client and the workers share. It gets one Parquet file for each
        partition, and appears whole or not at all.
    text_column : str, optional
        By default it is found as ``mcx analyze`` finds it.
    keep : list of str
        Columns to copy to the output.
    adapt, sentiment_model, target_model, seed
        As for `mcx.analyze`.
    groups : dict, optional
        Your own aspects, such as ``{"battery": ["charge", "power"]}``.

    Returns
    -------
    Summary
        With ``rows``, ``sentiments`` (the count of each) and ``aspects()``.
    """
    target = _new_folder(path)
    Summary(groups)  # bad groups fail here, and not on a worker
    layout = _layout(collection, text_column, [keep] if isinstance(keep, str) else list(keep))
    if _is_frame(collection):
        collection = collection[list(dict.fromkeys(layout.columns))]
    partitions = collection.to_delayed()
    lengths = dask.compute(*(dask.delayed(_length)(partition) for partition in partitions))
    placed = list(zip(partitions, accumulate(lengths, initial=0), strict=False))

    samples = [dask.delayed(_sample)(partition, first, layout, seed) for partition, first in placed]
    models = Models.load(sentiment_model, target_model)
    models = models.prepared(_reduced(Sample.merged, samples).compute().texts(), adapt, n_jobs=-1)

    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    draft.mkdir()
    try:
        shared = dask.delayed(models, traverse=False)
        files = [draft / f"part-{number:0{len(str(len(placed)))}}.parquet" for number in range(len(placed))]
        summaries = [
            dask.delayed(_analyze_partition)(partition, first, length, layout, shared, groups, file)
            for (partition, first), length, file in zip(placed, lengths, files, strict=True)
        ]
        with sending_models():
            summary = _reduced(_merged, summaries).compute()
        for leftover in draft.glob(".*.tmp"):  # of a worker that was killed
            leftover.unlink()
        if target.exists():
            target.rmdir()
        os.replace(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return summary


class _Layout:
    """The text column and then the kept ones, or none if the items are bare texts; and their Arrow types."""

    def __init__(self, columns: list[str], types: dict[str, Any] | None = None) -> None:
        self.columns, self.types = columns, types or {}

    def batches(self, partition: Any, first_row: int) -> Iterator[Batch]:
        if not self.columns:
            return in_batches(zip(partition), first_row)
        if _is_frame(partition):
            cells = (
                partition[name].astype(object).where(partition[name].notna(), None) for name in self.columns
            )
            return in_batches(zip(*cells, strict=True), first_row)
        return in_batches(([item.get(name) for name in self.columns] for item in partition), first_row)


def _layout(collection: Any, text_column: str | None, keep: list[str]) -> _Layout:
    if not dask.is_dask_collection(collection) or not hasattr(collection, "npartitions"):
        kind = type(collection).__name__
        raise TypeError(f"collection must be a Dask DataFrame, Series or Bag, not a {kind}; see mcx.analyze")
    head = next(filter(None, (dask.delayed(_head)(part).compute() for part in collection.to_delayed())), None)
    if head is None:
        raise ValueError("the collection is empty")
    if isinstance(head, list):
        if keep:
            raise ValueError("keep needs a DataFrame, or a Bag of dicts")
        return _Layout([])
    place = "the collection"
    keep = list(dict.fromkeys(find_column(list(head), name, place) for name in keep))
    text = find_column(list(head), text_column, place) if text_column else choose_text_column(head, place)
    if not _is_frame(collection):
        return _Layout([text, *keep])
    # Every file needs the same types, whatever its own rows hold.
    fields = pa.Schema.from_pandas(collection._meta[keep], preserve_index=False)
    return _Layout([text, *keep], {field.name: field.type for field in fields if field.type != pa.null()})


def _head(partition: Any) -> dict[str, list[Any]] | list[Any]:
    """The first cells of each column, or the first texts of a partition that has no columns."""
    items = (
        partition.head(HEAD_ROWS).to_dict("records")
        if _is_frame(partition)
        else list(islice(partition, HEAD_ROWS))
    )
    if not items or not all(isinstance(item, Mapping) for item in items):
        return items
    names = dict.fromkeys(name for item in items for name in item)
    return {name: [item.get(name) for item in items] for name in names}


def _is_frame(table: Any) -> bool:
    return getattr(table, "ndim", 1) == 2


def _new_folder(path: StrPath) -> Path:
    if "://" in os.fspath(path):
        raise ValueError(f"cannot write {path}: give a folder that the client and the workers have mounted")
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(f"{path} already exists; give a new or empty folder")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its parent folder does not exist")
    return target


def _reduced(merge: Callable[..., Any], parts: list[Any]) -> Any:
    while len(parts) > 1:
        starts = range(0, len(parts), MERGED_AT_ONCE)
        parts = [dask.delayed(merge)(*parts[start : start + MERGED_AT_ONCE]) for start in starts]
    return parts[0]


def _length(partition: Any) -> int:
    return len(partition) if hasattr(partition, "__len__") else sum(1 for _ in partition)


def _sample(partition: Any, first_row: int, layout: _Layout, seed: int) -> Sample:
    return Sample(layout.batches(partition, first_row), seed)


def _analyze_partition(
    partition: Any,
    first_row: int,
    length: int,
    layout: _Layout,
    models: Models,
    groups: Groups | None,
    file: Path,
) -> Summary:
    summary = Summary(groups)
    classes = models.sentiment.classes_.tolist()
    with open_writer(file, layout.columns[1:], classes, layout.types) as writer:
        for batch in layout.batches(partition, first_row):
            findings = models.run(batch.texts)
            writer.write(batch, findings)
            summary._add(batch, findings)
    if summary.rows != length:
        raise ValueError(f"the partition at row {first_row:,} changed between passes; persist the collection")
    return summary


def _merged(*parts: Summary) -> Summary:
    whole = Summary()  # a task may run again, so its inputs must not change
    for part in parts:
        whole._merge(part)
    return whole
