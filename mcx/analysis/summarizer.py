"""Build a `Summary` from the findings of one batch after another."""

import numpy as np

from mcx._types import KINDS, POLARITIES, Array, StatementTable, owners_of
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
        owners = owners_of(table.bounds).tolist()
        mentions = list(
            zip(_phrases(batch, table.bounds, table.targets), table.nominal.tolist(), strict=True)
        )
        known = {mention: self._namer.name(*mention) for mention in set(mentions)}
        names = [known[mention] for mention in mentions]
        keys = [key for key, _ in names]
        polarities = table.polarities.tolist()
        sides = list(zip(keys, polarities, strict=True))

        # Dicts drop the repeats within a review and, unlike sets, keep the order from run to run.
        votes = dict.fromkeys(zip(owners, keys, polarities, strict=True))
        summary.votes.update([vote[1:] for vote in votes])
        summary.spellings.add(names)
        wordings = zip(sides, map(tidy, _phrases(batch, table.bounds, table.expressions)), strict=True)
        summary.expressions.add([wording for wording in wordings if wording[1]])
        self._offer_quotes(batch, findings, sides)
        if summary.mentions.add([key for _, key in dict.fromkeys(zip(owners, keys, strict=True))]):
            forget_rare(summary)

    def _offer_quotes(self, batch: Batch, findings: Findings, sides: list[Side]) -> None:
        table, quotes = findings.opinions, self.summary.quotes
        owners = owners_of(table.bounds)
        spans = np.hstack([table.sentences, table.targets, table.expressions])
        for index, (side, merit) in enumerate(zip(sides, merits(findings, owners).tolist(), strict=True)):
            best = quotes.get(side)
            if best is None and side[1] in (NEGATIVE, POSITIVE):
                best = quotes[side] = BestQuotes()
            if best is not None and merit > best.floor:  # on a tie, the earlier row is already in
                owner = int(owners[index])
                row, text = batch.first_row + owner, batch.texts[owner] or ""
                best.offer(merit, cut_quote(row, text, spans[index].tolist(), POLARITIES[side[1]]))


def _phrases(batch: Batch, bounds: Array, spans: Array) -> list[str]:
    """The text of each span. A missing or overlong one gives the empty string."""
    overlong = np.diff(spans) > LONGEST_PHRASE
    return batch.excerpts(bounds, np.where(overlong, 0, spans))
