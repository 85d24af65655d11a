"""Analyse a Dask collection into partitioned Parquet."""

import os
import secrets
import shutil
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import dask

from mcx._files import blaming, hidden_beside
from mcx._types import StrPath
from mcx.analysis.analyzer import Analyzer
from mcx.analysis.models import Models
from mcx.analysis.naming import Groups
from mcx.analysis.sample import Sample
from mcx.analysis.summarizer import Summarizer
from mcx.analysis.summary import Summary
from mcx.distributed.layout import Layout, is_frame, layout_of
from mcx.distributed.partitions import reduced
from mcx.distributed.remote import sending_models
from mcx.records.writers import open_writer
from mcx.sentiment.classifier import SentimentClassifier
from mcx.targets.extractor import TargetExtractor


def analyze(
    collection: Any,
    path: StrPath,
    *,
    text_column: str | Sequence[str] | None = None,
    keep: Sequence[str] = (),
    adapt: bool = True,
    sentiment_model: SentimentClassifier | StrPath | None = None,
    target_model: TargetExtractor | StrPath | None = None,
    seed: int = 0,
    groups: Groups | None = None,
    neutral: bool = False,
    opinions: bool = True,
    themes: Any = None,
    analyzer: Analyzer | None = None,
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
    text_column : str or list of str, optional
        Several are joined, as by `mcx.join_columns`. By default they are found as ``mcx analyze`` finds them.
    keep : list of str
        Columns to copy to the output.
    adapt, sentiment_model, target_model, seed, neutral, opinions, themes
        As for `mcx.analyze`.
    analyzer : Analyzer, optional
        A fitted one, in place of those arguments. No sample is then drawn.
    groups : dict, optional
        Your own aspects, such as ``{"battery": ["charge", "power"]}``.

    Returns
    -------
    Summary
        With ``rows``, ``sentiments`` (the count of each), ``no_answers``, ``kinds``, ``themes()`` and ``aspects()``.
    """
    target = _new_folder(path)
    Summarizer(groups)  # bad groups fail here, and not on a worker
    layout = layout_of(collection, text_column, [keep] if isinstance(keep, str) else list(keep))
    if is_frame(collection):
        collection = collection[list(dict.fromkeys(layout.columns))]
    partitions = collection.to_delayed()
    lengths = dask.compute(*(dask.delayed(_length)(partition) for partition in partitions))
    placed = list(zip(partitions, accumulate(lengths, initial=0), strict=False))

    if analyzer is None:
        samples = [dask.delayed(_sample)(partition, first, layout, seed) for partition, first in placed]
        models = Models.load(sentiment_model, target_model, neutral, opinions, themes)
        models = models.prepared(reduced(Sample.merged, samples).compute().texts(), adapt, n_jobs=-1)
    elif (
        neutral or not opinions or any(given is not None for given in (themes, sentiment_model, target_model))
    ):
        raise ValueError("an analyzer holds its own models and themes; give it or those arguments, not both")
    else:
        analyzer._require_fitted()
        models = analyzer._models

    draft = hidden_beside(target, f"{secrets.token_hex(4)}.tmp")
    with blaming(path):
        draft.mkdir()
    try:
        shared = dask.delayed(models, traverse=False)
        files = [draft / f"part-{number:0{len(str(len(placed)))}}.parquet" for number in range(len(placed))]
        summaries = [
            dask.delayed(_analyze_partition)(partition, first, length, layout, shared, groups, file)
            for (partition, first), length, file in zip(placed, lengths, files, strict=True)
        ]
        with sending_models():
            summary = reduced(_merged, summaries).compute()
        for leftover in draft.glob(".*.tmp"):  # of a worker that was killed
            leftover.unlink()
        if target.exists():
            target.rmdir()
        os.replace(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return summary


def _new_folder(path: StrPath) -> Path:
    if "://" in os.fspath(path):
        raise ValueError(f"cannot write {path}: give a folder that the client and the workers have mounted")
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(f"{path} already exists; give a new or empty folder")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its parent folder does not exist")
    return target


def _length(partition: Any) -> int:
    return len(partition) if hasattr(partition, "__len__") else sum(1 for _ in partition)


def _sample(partition: Any, first_row: int, layout: Layout, seed: int) -> Sample:
    return Sample(layout.batches(partition, first_row), seed)


def _analyze_partition(
    partition: Any,
    first_row: int,
    length: int,
    layout: Layout,
    models: Models,
    groups: Groups | None,
    file: Path,
) -> Summary:
    summarizer = Summarizer(groups)
    classes = models.sentiment.classes_.tolist()
    with open_writer(file, layout.keep, classes, layout.types) as writer:
        for batch in layout.batches(partition, first_row):
            findings = models.run(batch.texts)
            writer.write(batch, findings)
            summarizer.add(batch, findings)
    if (summary := summarizer.summary()).rows != length:
        raise ValueError(f"the partition at row {first_row:,} changed between passes; persist the collection")
    return summary


def _merged(*parts: Summary) -> Summary:
    whole = Summary()  # a task may run again, so its inputs must not change
    for part in parts:
        whole += part
    return whole
