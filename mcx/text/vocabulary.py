"""A numbered set of n-grams, and the counting of them in tokenised texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from mcx._archive import State, require, stored_array
from mcx._ext import ngrams
from mcx._ext.tables import KeyTable, StringTable
from mcx._forks import cached_property
from mcx._parallel import balanced_ranges, map_blocks
from mcx._sparse import sorted_csr
from mcx._types import Array, bounds_of

MAX_NGRAM = 16
BLOCK_UNITS = 1 << 16


@dataclass(frozen=True)
class Units:
    """Texts as runs of normalised words."""

    names: StringTable  # may hold more than the texts use
    ids: Array  # int32, into `names`
    bounds: Array  # int64: text i is ids[bounds[i]:bounds[i + 1]]


@dataclass(frozen=True)
class Vocabulary:
    """N-grams in alphabetical order. A term's place in that order is its column."""

    units: StringTable  # in alphabetical order
    grams: Array  # int32 (n_terms, longest): each term's units, padded with -1

    def __len__(self) -> int:
        return len(self.grams)

    @classmethod
    def learn(
        cls, texts: Units, sizes: range, min_texts: float, n_jobs: int | None
    ) -> tuple[Self, csr_array]:
        """Find the n-grams that at least `min_texts` texts hold, and count them."""
        vocabulary, found = cls._collect(texts, sizes, min_texts, n_jobs)

        def count(block: tuple[int, int]) -> tuple[Array, Array, Array]:
            bounds = texts.bounds[block[0] : block[1] + 1]
            places = np.stack([ids[bounds[0] : bounds[-1]] for ids, _ in found])
            for row, (_, column_of) in zip(places, found, strict=True):
                ngrams.renumber(row, column_of)
            return ngrams.count_rows(places, bounds - bounds[0], len(vocabulary))

        return vocabulary, stacked_rows(
            map_blocks(count, _ranges(texts, len(vocabulary)), n_jobs), len(vocabulary)
        )

    @classmethod
    def of(cls, texts: Units, sizes: range, min_texts: float, n_jobs: int | None) -> Self:
        """Find the n-grams that at least `min_texts` texts hold."""
        return cls._collect(texts, sizes, min_texts, n_jobs)[0]

    @classmethod
    def _collect(
        cls, texts: Units, sizes: range, min_texts: float, n_jobs: int | None
    ) -> tuple[Self, list[tuple[Array, Array]]]:
        """Also returns, for each size, the id of the n-gram at each place, and each id's column or -1."""
        found = map_blocks(lambda size: _distinct_grams(texts, size, sizes[-1], min_texts), sizes, n_jobs)
        grams = np.concatenate([kept_grams for _, _, kept_grams in found])
        used = np.zeros(len(texts.names) + 1, dtype=bool)  # the last entry serves the padding
        used[grams] = True
        ordered = texts.names.sorted_ids()
        ordered = ordered[used[ordered]]
        rank = np.full(len(used), -1, dtype=np.int32)
        rank[ordered] = np.arange(len(ordered))
        grams = rank[grams]
        order = ngrams.sort_grams(grams, len(ordered))
        columns = np.empty(len(order), dtype=np.int32)
        columns[order] = np.arange(len(order))

        numbered, taken = [], 0
        for ids, kept, kept_grams in found:
            column_of = np.full(len(kept), -1, dtype=np.int32)
            column_of[kept] = columns[taken : taken + len(kept_grams)]
            numbered.append((ids, column_of))
            taken += len(kept_grams)
        return cls(texts.names.take(ordered), np.take(grams, order, axis=0)), numbered

    @classmethod
    def union(cls, parts: Sequence["Vocabulary"]) -> tuple[Self, list[Array]]:
        """Merge vocabularies. Also returns, for each, the new column of each of its terms."""
        units = StringTable()
        unit_ids = [units.add(part.units) for part in parts]
        ordered = units.sorted_ids()
        rank = np.argsort(ordered).astype(np.int32)
        bounds = bounds_of([len(part) for part in parts])
        grams = np.full((bounds[-1], max(part.grams.shape[1] for part in parts)), -1, dtype=np.int32)
        for part, ids, (start, stop) in zip(parts, unit_ids, pairwise(bounds), strict=True):
            grams[start:stop, : part.grams.shape[1]] = np.append(rank[ids], -1)[part.grams]
        order = ngrams.sort_grams(grams, len(units))
        grams = np.take(grams, order, axis=0)
        first = np.ones(len(grams), dtype=bool)
        first[1:] = (grams[1:] != grams[:-1]).any(axis=1)
        columns = np.empty(len(grams), dtype=np.int64)
        columns[order] = np.cumsum(first) - 1
        return cls(units.take(ordered), grams[first]), np.split(columns, bounds[1:-1])

    def select(self, columns: Array) -> Self:
        """Keep the terms in `columns`, which is a mask or ascends, and only the units that they use."""
        grams = self.grams[columns]
        used = np.zeros(len(self.units) + 1, dtype=bool)  # the last entry serves the padding
        used[grams] = True
        rank = np.cumsum(used, dtype=np.int32) - 1
        rank[-1] = -1
        return type(self)(self.units.take(np.flatnonzero(used[:-1]).astype(np.int32)), rank[grams])

    def count(self, texts: Units, n_jobs: int | None) -> csr_array:
        """Count the known terms in each text."""
        return stacked_rows(self.scan(texts, ngrams.count_rows, n_jobs), len(self))

    def scan(self, texts: Units, kernel: Callable[[Array, Array, int], Any], n_jobs: int | None) -> list[Any]:
        """Call ``kernel(places, bounds, len(self))`` on blocks of texts; see `locate` for `places`."""
        unit_of, lookups = self.units.find(texts.names), self._lookups

        def run(block: tuple[int, int]) -> Any:
            bounds = texts.bounds[block[0] : block[1] + 1]
            ids, bounds = texts.ids[bounds[0] : bounds[-1]], bounds - bounds[0]
            return kernel(_locate(ids, bounds, unit_of, lookups), bounds, len(self))

        return map_blocks(run, _ranges(texts, len(self)), n_jobs)

    def locate(self, texts: Units) -> Array:
        """Return the column of the term that starts at each unit, or -1: one row per n-gram size in use."""
        return _locate(texts.ids, texts.bounds, self.units.find(texts.names), self._lookups)

    def single_words(self) -> Array:
        """Say which terms are one unit long."""
        return self.grams[:, 1] < 0 if self.grams.shape[1] > 1 else np.ones(len(self), dtype=bool)

    def names(self) -> list[str]:
        """The terms, with spaces between their words."""
        units = self.units.tolist()
        return [" ".join([units[unit] for unit in gram if unit >= 0]) for gram in self.grams.tolist()]

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names())}

    @cached_property
    def _lookups(self) -> dict[int, tuple[KeyTable, Array]]:
        """For each n-gram size: a table of its terms, and their columns. A single unit needs no table."""
        lookups = {}
        lengths = sum(self.grams.T >= 0)
        for size in np.flatnonzero(np.bincount(lengths)).tolist():
            columns = np.flatnonzero(lengths == size).astype(np.int32)
            if size == 1:
                by_unit = np.full(len(self.units), -1, dtype=np.int32)
                by_unit[self.grams[columns, 0]] = columns
                lookups[size] = KeyTable(), by_unit
            else:
                lookups[size] = KeyTable(ngrams.gram_keys(self.grams[columns], size)), columns
        return lookups

    def to_state(self) -> State:
        return {"units": self.units.tolist(), "grams": self.grams}

    @classmethod
    def from_state(cls, state: State) -> Self:
        units = StringTable(state["units"])
        grams = stored_array(state, "grams", np.int32, (None, None), within=(-1, len(units)))
        require(1 <= grams.shape[1] <= MAX_NGRAM and (grams[:, 0] >= 0).all(), "a term has no words")
        return cls(units, grams)


def _distinct_grams(texts: Units, size: int, width: int, min_texts: float) -> tuple[Array, Array, Array]:
    """Number the n-grams of one size. Returns the id at each place, which ids to keep, and their units."""
    if size == 1:
        ids, count = texts.ids, len(texts.names)
    else:
        table = KeyTable()
        ids, count = ngrams.find_grams(texts.ids, texts.bounds, size, table, True), len(table)
    frequency, places = ngrams.count_texts(ids, texts.bounds, count)
    kept = frequency >= max(min_texts, 1)
    grams = np.full((kept.sum(), width), -1, dtype=np.int32)
    for offset in range(size):
        grams[:, offset] = texts.ids[places[kept] + offset]
    return ids, kept, grams


def _locate(ids: Array, bounds: Array, unit_of: Array, lookups: dict[int, tuple[KeyTable, Array]]) -> Array:
    units = ids.copy()
    ngrams.renumber(units, unit_of)
    places = np.empty((len(lookups), len(units)), dtype=np.int32)
    for row, (size, (table, columns)) in zip(places, lookups.items(), strict=True):
        row[:] = units if size == 1 else ngrams.find_grams(units, bounds, size, table, False)
        ngrams.renumber(row, columns)
    return places


def _ranges(texts: Units, width: int) -> list[tuple[int, int]]:
    return balanced_ranges(texts.bounds, max(BLOCK_UNITS, width // 4))  # a block's scratch grows with width


def stacked_rows(blocks: list[tuple[Array, Array, Array]], width: int) -> csr_array:
    """Join the results of `ngrams.count_rows`."""
    lengths, indices, counts = (
        blocks[0] if len(blocks) == 1 else map(np.concatenate, zip(*blocks, strict=True))
    )
    return sorted_csr(counts, indices, bounds_of(lengths), width)
