"""Which reviews hold each theme, as plain data that can be added."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mcx._types import KINDS, ThemeInfo, owners_of
from mcx.analysis.batches import Findings


@dataclass(eq=False)
class ThemeCounts:
    """It takes four bytes for each review that has a theme. All else is bounded by the number of themes."""

    infos: dict[str, ThemeInfo] = field(default_factory=dict)  # by name
    rows: dict[tuple[str, str], array] = field(default_factory=dict)  # by name and kind; distinct, unsorted
    statements: Counter[str] = field(default_factory=Counter)  # by kind, without general verdicts
    unthemed: Counter[str] = field(default_factory=Counter)  # of those
    note: str | None = None

    def add(self, first_row: int, findings: Findings) -> None:
        table, themes, catalogue = findings.statements, findings.themes, findings.catalogue
        self.infos |= dict(zip(catalogue.names, catalogue.themes, strict=True))
        self.note = catalogue.note
        unthemed = ~table.general & (np.diff(themes.bounds) == 0)
        for counter, chosen in ((self.statements, ~table.general), (self.unthemed, unthemed)):
            counter.update(
                dict(zip(KINDS, np.bincount(table.kinds[chosen], minlength=len(KINDS)).tolist(), strict=True))
            )

        statements, n_rows = owners_of(themes.bounds), len(findings.sentiments)
        cells = themes.ids.astype(np.int64) * len(KINDS) + table.kinds[statements]
        cells, rows = np.divmod(np.unique(cells * n_rows + owners_of(table.bounds)[statements]), n_rows)
        distinct, firsts = np.unique(cells, return_index=True)
        for cell, own in zip(distinct.tolist(), np.split(rows + first_row, firsts[1:]), strict=False):
            key = catalogue.names[cell // len(KINDS)], KINDS[cell % len(KINDS)]
            self.rows.setdefault(key, array("I")).extend(own.tolist())

    def merge(self, other: "ThemeCounts", shift: int = 0) -> None:
        """Take in `other`, with `shift` added to its rows. Themes of one name are one theme."""
        self.infos = self.infos | {name: info for name, info in other.infos.items() if name not in self.infos}
        self.note = self.note or other.note
        self.statements.update(other.statements)
        self.unthemed.update(other.unthemed)
        for key, rows in other.rows.items():
            self.rows.setdefault(key, array("I")).extend((np.asarray(rows) + shift).tolist())
