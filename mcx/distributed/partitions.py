"""Work on the texts of a Dask collection, partition by partition.

Nothing is scattered: every step is a task that the scheduler can run again if a worker is lost.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import dask
import numpy as np

from mcx._types import Array
from mcx.distributed.layout import Layout, layout_of
from mcx.distributed.remote import sending_models
from mcx.text.tokens import Tokens, tokenize
from mcx.text.vocabulary import Units, Vocabulary

MERGED_AT_ONCE = 8


def tokenized(collection: Any, text_column: str | None) -> list[Any]:
    """One delayed `Tokens` for each partition. A missing text counts as an empty one."""
    layout = layout_of(collection, text_column, [])
    return [dask.delayed(_tokens)(partition, layout) for partition in collection.to_delayed()]


def shared(value: Any) -> Any:
    """Wrap a value that many tasks need, so that each worker fetches it once."""
    return dask.delayed(value, traverse=False)


def each(function: Callable[..., Any], parts: list[Any], *arguments: Any) -> list[Any]:
    """Delay ``function(part, *arguments)`` for each part."""
    common = [shared(argument) for argument in arguments]
    return [dask.delayed(function)(part, *common) for part in parts]


def computed(*tasks: Any) -> tuple[Any, ...]:
    with sending_models():
        return dask.compute(*tasks)


def persisted(parts: list[Any]) -> list[Any]:
    with sending_models():
        return list(dask.persist(*parts))


def reduced(merge: Callable[..., Any], parts: list[Any]) -> Any:
    """Delay merging the parts, a few at a time and in order."""
    while len(parts) > 1:
        starts = range(0, len(parts), MERGED_AT_ONCE)
        parts = [dask.delayed(merge)(*parts[start : start + MERGED_AT_ONCE]) for start in starts]
    return parts[0]


def summed(parts: list[Any]) -> Any:
    """Delay the sum of the parts, in an order that does not depend on the workers."""
    return reduced(_add, parts)


@dataclass(frozen=True)
class TermCounts:
    """Every term of some texts, and how many of the texts hold it."""

    vocabulary: Vocabulary
    frequencies: Array
    n_texts: int

    @classmethod
    def of(cls, units: Units, sizes: range) -> Self:
        vocabulary, counts = Vocabulary.learn(units, sizes, 1, n_jobs=1)
        return cls(vocabulary, np.bincount(counts.indices, minlength=len(vocabulary)), counts.shape[0])

    @classmethod
    def merged(cls, *parts: "TermCounts") -> Self:
        vocabulary, places = Vocabulary.union([part.vocabulary for part in parts])
        frequencies = np.zeros(len(vocabulary), dtype=np.int64)
        for part, columns in zip(parts, places, strict=True):
            frequencies[columns] += part.frequencies
        return cls(vocabulary, frequencies, sum(part.n_texts for part in parts))


def joint_terms(units: list[Any], sizes: range, min_texts: Callable[[int], float]) -> tuple[Vocabulary, int]:
    """The terms that enough of all partitions' texts hold, and the number of those texts."""
    whole = reduced(TermCounts.merged, each(TermCounts.of, units, sizes))
    return computed(*each(_frequent, [whole], min_texts))[0]


def _frequent(counts: TermCounts, min_texts: Callable[[int], float]) -> tuple[Vocabulary, int]:
    return counts.vocabulary.select(counts.frequencies >= min_texts(counts.n_texts)), counts.n_texts


def _tokens(partition: Any, layout: Layout) -> Tokens:
    return tokenize([text or "" for batch in layout.batches(partition, 0) for text in batch.texts])


def _add(first: Any, *others: Any) -> Any:
    return sum(others, first)
