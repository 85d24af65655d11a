"""All that the terminal and the page show."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from mcx.analysis.aspects import Aspect
from mcx.analysis.naming import GENERAL
from mcx.analysis.summary import Summary, rank_aspects, rank_themes
from mcx.analysis.themes import Themes
from mcx.report.breakdowns import Breakdown


class Overview(NamedTuple):
    summary: Summary
    themes: Themes
    aspects: dict[str, Aspect]  # by key, the most discussed first
    general: Aspect | None  # the opinions about nothing in particular
    breakdowns: list[Breakdown]
    caveats: Sequence[str]  # what a reader must know about the input

    @property
    def blank_rows(self) -> int:
        return self.summary.rows - self.summary.sentiments.total() - self.summary.no_answers

    @classmethod
    def of(cls, summary: Summary, breakdowns: list[Breakdown], caveats: Sequence[str] = ()) -> Self:
        aspects = rank_aspects(summary)
        general = aspects.pop(GENERAL, None)
        return cls(summary, rank_themes(summary), aspects, general, breakdowns, caveats)
