"""The opinions of some batches, held as numbers until they are counted into a `Summary`.

Counting many at once does the work in Python once for each distinct phrase, and not for each opinion.
"""

from collections.abc import Callable
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mcx._ext.spelling import add_spans
from mcx._ext.tables import KeyTable, StringTable
from mcx._types import POLARITIES, Array, owners_of, runs_in
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.naming import LONGEST_PHRASE, Namer, tidy
from mcx.analysis.quotes import BestQuotes, cut_quote, merits
from mcx.analysis.summary import NEGATIVE, POSITIVE, Side, Summary, forget_rare

MOST_CHARACTERS = 8_000_000  # of the texts that are held for their quotes
MOST_OPINIONS = 80_000
LEADING_ASPECTS, LEADING_WORDINGS = 1000, 100  # several times what a report lists


class _Opinions(NamedTuple):
    texts: Array  # into the held texts
    rows: Array
    targets: Array  # into the held phrases
    nominal: Array
    expressions: Array
    polarities: Array
    merits: Array
    spans: Array  # (n, 6): the sentence, the target and the expression


class Mentions:
    def __init__(self) -> None:
        self._parts: list[_Opinions] = []
        self._texts: list[str] = []
        self._targets, self._expressions = StringTable(), StringTable()
        self._n_characters = self._n_opinions = 0

    @property
    def is_full(self) -> bool:
        return self._n_characters >= MOST_CHARACTERS or self._n_opinions >= MOST_OPINIONS

    def add(self, batch: Batch, findings: Findings) -> None:
        table = findings.opinions
        if not len(owners := owners_of(table.bounds)):
            return
        (codes, bounds), judging = batch.code_points(), np.diff(table.bounds) > 0

        def numbered(phrases: StringTable, spans: Array) -> Array:
            """A missing or overlong span gives the empty string."""
            spans = np.where(np.diff(spans) > LONGEST_PHRASE, 0, spans.clip(0))
            return add_spans(phrases, codes, spans + bounds[owners, None])

        self._parts.append(
            _Opinions(
                len(self._texts) + judging.cumsum()[owners] - 1,
                batch.first_row + owners,
                numbered(self._targets, table.targets),
                table.nominal,
                numbered(self._expressions, table.expressions),
                table.polarities,
                merits(findings, owners),
                np.hstack([table.sentences, table.targets, table.expressions]),
            )
        )
        self._texts += [batch.texts[index] or "" for index in np.flatnonzero(judging).tolist()]
        self._n_characters += len(codes)
        self._n_opinions += len(owners)

    def count_into(self, summary: Summary, namer: Namer, brief: bool) -> None:
        """With `brief`, only the leading aspects get quotes, and only their commoner expressions are kept."""
        if not self._parts:
            return
        opinions = _Opinions(*map(np.concatenate, zip(*self._parts, strict=True)))
        targets, (pairs, ids) = self._targets.tolist(), _pairs(opinions.targets, opinions.nominal)
        names, name_ids = _each(lambda pair: namer.name(targets[pair[0]], bool(pair[1])), pairs.tolist(), ids)
        keys, key_ids = _each(itemgetter(0), names, name_ids)
        pairs, side_ids = _pairs(key_ids, opinions.polarities + 1)
        sides = [(keys[key], polarity - 1) for key, polarity in pairs.tolist()]
        summary.spellings.add(_counted(names, name_ids))
        summary.votes.update(_counted(sides, _once_a_review(side_ids, opinions.texts)))
        forgot = summary.mentions.add(_counted(keys, _once_a_review(key_ids, opinions.texts)))
        if brief and len(keys) > LEADING_ASPECTS:
            counts = np.array([summary.mentions.counts[key] for key in keys])
            leading = (counts >= np.sort(counts)[-LEADING_ASPECTS])[key_ids]
            opinions, side_ids = _Opinions(*(column[leading] for column in opinions)), side_ids[leading]
        summary.expressions.add(self._wordings(opinions, sides, side_ids, brief))
        self._offer_quotes(summary.quotes, opinions, sides, side_ids)
        if forgot:
            forget_rare(summary)

    def _wordings(
        self, opinions: _Opinions, sides: list[Side], side_ids: Array, brief: bool
    ) -> dict[tuple[Side, str], int]:
        wordings, ids = _each(tidy, self._expressions.tolist(), opinions.expressions)
        worded = np.array([*map(bool, wordings)])[ids]
        pairs, ids = _pairs(side_ids[worded], ids[worded])
        table = np.column_stack([pairs, np.bincount(ids)])
        if brief:
            table = table[np.lexsort((-table[:, 2], table[:, 0]))]
            table = table[np.arange(len(table)) - table[:, 0].searchsorted(table[:, 0]) < LEADING_WORDINGS]
        return {
            (sides[side], wordings[words]): count
            for side, words, count in zip(*table.T.tolist(), strict=True)
        }

    def _offer_quotes(
        self, quotes: dict[Side, BestQuotes], opinions: _Opinions, sides: list[Side], side_ids: Array
    ) -> None:
        floors = np.array([quotes[side].floor if side in quotes else -np.inf for side in sides])
        polar = (opinions.polarities == NEGATIVE) | (opinions.polarities == POSITIVE)
        # The best come first and raise the floor, so that few of the others are cut from their texts.
        order = np.flatnonzero(polar & (opinions.merits > floors[side_ids]))
        order = order[np.lexsort((-opinions.merits[order], side_ids[order]))]
        for first, end in pairwise(runs_in(side_ids[order]).tolist()):
            side = sides[side_ids[order[first]]]
            best = quotes.get(side) or quotes.setdefault(side, BestQuotes())
            for at in order[first:end]:
                merit = opinions.merits.item(at)
                if merit <= best.floor:  # on a tie, the earlier row is already in
                    break
                row, text, spans = opinions.rows.item(at), self._texts[opinions.texts[at]], opinions.spans[at]
                best.offer(merit, cut_quote(row, text, spans.tolist(), POLARITIES[side[1]]))


def _pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """The distinct pairs of two columns of ids, in order of arrival, and each row's place among them."""
    table = KeyTable()
    ids = table.add(first.astype(np.uint64) << 32 | second.astype(np.uint64))
    return np.stack(np.divmod(table.keys().astype(np.int64), 1 << 32), axis=1), ids


def _each(function: Callable[[Any], Any], items: list[Any], ids: Array) -> tuple[list[Any], Array]:
    """The distinct results of `function` on the items, and `ids` renumbered from the items to those."""
    results: dict[Any, int] = {}
    numbers = [results.setdefault(result, len(results)) for result in map(function, items)]
    return list(results), np.array(numbers)[ids]


def _once_a_review(ids: Array, texts: Array) -> Array:
    """Drop the repeats within a review."""
    return _pairs(texts, ids)[0][:, 1]


def _counted(items: list[Any], ids: Array) -> dict[Any, int]:
    return dict(zip(items, np.bincount(ids, minlength=len(items)).tolist(), strict=True))
