"""Build a `Summary` from the findings of one batch after another."""

import numpy as np

from mcx._types import KINDS, StatementTable, owners_of
from mcx.analysis.batches import Batch, Findings, is_blank
from mcx.analysis.mentions import Mentions
from mcx.analysis.naming import Groups, Namer
from mcx.analysis.summary import Summary


class Summarizer:
    """`groups` are the user's own aspects. A `brief` summary has only the details that a report shows."""

    def __init__(self, groups: Groups | None = None, brief: bool = False) -> None:
        self._brief = brief
        self._summary, self._mentions, self._namer = Summary(), Mentions(), Namer(groups)

    def add(self, batch: Batch, findings: Findings) -> None:
        summary = self._summary
        summary.rows += len(batch.texts)
        summary.starts_run |= batch.first_row == 0
        summary.theme_counts.add(batch.first_row, findings)
        counts = np.bincount(findings.sentiments + 1, minlength=len(findings.classes) + 1)[1:]
        summary.sentiments.update(dict(zip(findings.classes, counts.tolist(), strict=True)))
        silent = np.flatnonzero(findings.sentiments < 0).tolist()
        summary.no_answers += sum(not is_blank(batch.texts[index]) for index in silent)
        self._add_statements(findings.statements)
        self._mentions.add(batch, findings)
        if self._mentions.is_full:
            self._count_mentions()

    def summary(self) -> Summary:
        """The summary of the batches so far."""
        self._count_mentions()
        return self._summary

    def _count_mentions(self) -> None:
        mentions, self._mentions = self._mentions, Mentions()
        mentions.count_into(self._summary, self._namer, self._brief)

    def _add_statements(self, table: StatementTable) -> None:
        owners = owners_of(table.bounds)
        for code, kind in enumerate(KINDS):
            if kind != "other":
                holders = np.bincount(owners[(table.kinds == code) & ~table.general])
                self._summary.kinds[kind] += int(np.count_nonzero(holders))
