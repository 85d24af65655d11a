"""Build a `Summary` from the findings of one batch after another."""

from collections.abc import Callable
from itertools import compress, pairwise
from typing import Any

import numpy as np

from mcx._ext.tables import StringTable
from mcx._types import KINDS, POLARITIES, Array, StatementTable, owners_of, runs_in
from mcx.analysis.batches import Batch, Findings, is_blank
from mcx.analysis.naming import LONGEST_PHRASE, Groups, Namer, tidy
from mcx.analysis.quotes import BestQuotes, cut_quote, merits
from mcx.analysis.summary import NEGATIVE, POSITIVE, Side, Summary, forget_rare


class Summarizer:
    """Names the aspects of each batch, and counts them into `summary`. `groups` are the user's own aspects."""

    def __init__(self, groups: Groups | None = None) -> None:
        self.summary = Summary()
        self._namer = Namer(groups)

    def add(self, batch: Batch, findings: Findings) -> None:
        self.summary.rows += len(batch.texts)
        self.summary.starts_run |= batch.first_row == 0
        self.summary.theme_counts.add(batch.first_row, findings)
        counts = np.bincount(findings.sentiments + 1, minlength=len(findings.classes) + 1)[1:]
        self.summary.sentiments.update(dict(zip(findings.classes, counts.tolist(), strict=True)))
        silent = np.flatnonzero(findings.sentiments < 0).tolist()
        self.summary.no_answers += sum(not is_blank(batch.texts[index]) for index in silent)
        self._add_statements(findings.statements)
        self._add_opinions(batch, findings)

    def _add_statements(self, table: StatementTable) -> None:
        owners = owners_of(table.bounds)
        for code, kind in enumerate(KINDS):
            if kind != "other":
                self.summary.kinds[kind] += len(np.unique(owners[(table.kinds == code) & ~table.general]))

    def _add_opinions(self, batch: Batch, findings: Findings) -> None:
        summary, table = self.summary, findings.opinions
        owners, polarities = owners_of(table.bounds), table.polarities.tolist()
        mentions = list(
            zip(_phrases(batch, table.bounds, table.targets), table.nominal.tolist(), strict=True)
        )
        names = _each(lambda mention: self._namer.name(*mention), mentions)
        keys = [key for key, _ in names]
        sides = list(zip(keys, polarities, strict=True))
        aspects = StringTable().add(keys).astype(np.int64)
        side_ids = aspects * (len(POLARITIES) + 1) + table.polarities + 1

        summary.votes.update(_once_a_review(sides, side_ids, owners))
        summary.spellings.add(names)
        wordings = _each(tidy, _phrases(batch, table.bounds, table.expressions))
        summary.expressions.add(compress(zip(sides, wordings, strict=True), wordings))
        self._offer_quotes(batch, findings, sides, side_ids)
        if summary.mentions.add(_once_a_review(keys, aspects, owners)):
            forget_rare(summary)

    def _offer_quotes(self, batch: Batch, findings: Findings, sides: list[Side], side_ids: Array) -> None:
        table, quotes = findings.opinions, self.summary.quotes
        owners = owners_of(table.bounds)
        worth = merits(findings, owners)
        # The best come first and raise the floor, so that few of the others are cut from their texts.
        rows = np.flatnonzero((table.polarities == NEGATIVE) | (table.polarities == POSITIVE))
        rows = rows[np.lexsort((-worth[rows], side_ids[rows]))]
        bounds = runs_in(side_ids[rows]).tolist()
        spans = np.hstack([table.sentences, table.targets, table.expressions])
        indices, values, texts = rows.tolist(), worth[rows].tolist(), owners[rows].tolist()
        for first, end in pairwise(bounds):
            side = sides[indices[first]]
            best = quotes.get(side) or quotes.setdefault(side, BestQuotes())
            for at in range(first, end):
                if values[at] <= best.floor:  # on a tie, the earlier row is already in
                    break
                row, text = batch.first_row + texts[at], batch.texts[texts[at]] or ""
                best.offer(values[at], cut_quote(row, text, spans[indices[at]].tolist(), POLARITIES[side[1]]))


def _each(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """Map the items, calling `function` once for each distinct one."""
    results = {item: function(item) for item in dict.fromkeys(items)}
    return [*map(results.__getitem__, items)]


def _once_a_review(items: list[Any], ids: Array, owners: Array) -> list[Any]:
    """Drop the repeats within a review, and keep the order. Equal items have equal `ids`."""
    firsts = np.unique(owners << 32 | ids, return_index=True)[1]
    return [*map(items.__getitem__, np.sort(firsts).tolist())]


def _phrases(batch: Batch, bounds: Array, spans: Array) -> list[str]:
    """The text of each span. A missing or overlong one gives the empty string."""
    overlong = np.diff(spans) > LONGEST_PHRASE
    return batch.excerpts(bounds, np.where(overlong, 0, spans))
