"""Counts and quotes over any number of rows, as plain data."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from mcx._legacy import RenamedFields
from mcx._types import POLARITIES
from mcx.analysis.aspects import Aspect, Aspects, wilson
from mcx.analysis.naming import GENERAL
from mcx.analysis.quotes import BestQuotes
from mcx.analysis.tally import Tally
from mcx.analysis.theme_counts import ThemeCounts
from mcx.analysis.themes import Themes, warn_if_undiscovered

MAX_ASPECTS = 20_000
MAX_EXPRESSIONS = 100_000
TYPICAL_EXPRESSIONS = 8
NEGATIVE, POSITIVE = POLARITIES.index("negative"), POLARITIES.index("positive")

Side: TypeAlias = tuple[str, int]  # an aspect's key, and an index into POLARITIES


@dataclass(eq=False, repr=False)
class Summary(RenamedFields):
    """What many reviews say together.

    ``one + other`` is the summary of both sets of reviews. If they are of two runs, the second's rows are
    numbered on from the first's.

    Attributes
    ----------
    rows : int
        The rows seen, blank ones included.
    sentiments : dict
        The number of reviews with each sentiment.
    no_answers : int
        The rows whose text says nothing, such as "N/A". Like blank ones, they have no sentiment.
    kinds : dict
        The number of reviews with a specific "complaint", "request" or "praise". General verdicts do not count.

    The other fields are the raw counts from which `aspects` and `themes` are made, and are not supported API.
    """

    rows: int = 0
    sentiments: Counter[Any] = field(default_factory=Counter)
    no_answers: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    starts_run: bool = False  # whether it holds row 0
    theme_counts: ThemeCounts = field(default_factory=ThemeCounts)
    mentions: Tally = field(default_factory=lambda: Tally(MAX_ASPECTS))  # reviews, by aspect key
    votes: Counter[Side] = field(default_factory=Counter)  # reviews
    spellings: Tally = field(default_factory=lambda: Tally(4 * MAX_ASPECTS))  # by (key, spelling)
    expressions: Tally = field(default_factory=lambda: Tally(MAX_EXPRESSIONS))  # by (side, words)
    quotes: dict[Side, BestQuotes] = field(default_factory=dict)

    def aspects(self) -> Aspects:
        """List the things that the reviews judge.

        Returns
        -------
        Aspects
            The most discussed first.
        """
        return Aspects(aspect for key, aspect in rank_aspects(self).items() if key != GENERAL)

    def themes(self) -> Themes:
        """List the themes.

        Returns
        -------
        Themes
            ``ranked("complaint")`` gives the top problems, each with its reviews.

        Warns
        -----
        DataWarning
            If no themes were discovered, with the reason.
        """
        return warn_if_undiscovered(rank_themes(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(vars(Summary(starts_run=True)) | state)  # an older pickle lacks the newer fields

    def __iadd__(self, other: "Summary") -> Self:
        if not isinstance(other, Summary):
            return NotImplemented
        shift = self.rows if self.starts_run and other.starts_run else 0
        self.theme_counts.merge(other.theme_counts, shift)
        self.rows, self.starts_run = self.rows + other.rows, self.starts_run or other.starts_run
        self.sentiments.update(other.sentiments)
        self.no_answers += other.no_answers
        self.kinds.update(other.kinds)
        self.votes.update(other.votes)
        self.spellings.merge(other.spellings)
        self.expressions.merge(other.expressions)
        for side, quotes in other.quotes.items():
            best = self.quotes.setdefault(side, BestQuotes())
            for merit, quote in quotes.entries:
                best.offer(merit, quote._replace(row=quote.row + shift))
        if self.mentions.merge(other.mentions):
            forget_rare(self)
        return self

    def __add__(self, other: "Summary") -> "Summary":
        whole = Summary()
        whole += self
        return whole.__iadd__(other)


def forget_rare(summary: Summary) -> None:
    """Drop the votes and quotes of the aspects that `mentions` has had to forget."""
    kept = summary.mentions.counts
    summary.votes = Counter({side: count for side, count in summary.votes.items() if side[0] in kept})
    summary.quotes = {side: quotes for side, quotes in summary.quotes.items() if side[0] in kept}


def rank_themes(summary: Summary) -> Themes:
    return Themes(summary.theme_counts, summary.rows, summary.sentiments.total())


def rank_aspects(summary: Summary) -> dict[str, Aspect]:
    """Every aspect under its key, GENERAL too, the most discussed first."""
    spellings, expressions = summary.spellings.ranked(), summary.expressions.ranked()
    aspects = {}
    for key, reviews in sorted(summary.mentions.counts.items(), key=lambda entry: (-entry[1], entry[0])):
        sides = {"positive": (key, POSITIVE), "negative": (key, NEGATIVE)}
        praise, criticism = (summary.votes[side] for side in sides.values())
        low, high = wilson(praise, praise + criticism)
        best = (summary.quotes[side] for side in sides.values() if side in summary.quotes)
        aspects[key] = Aspect(
            name=spellings[key][0][0] if key in spellings else key,
            reviews=reviews,
            praise=praise,
            criticism=criticism,
            net=(praise - criticism) / max(1, praise + criticism),
            interval=(2 * low - 1, 2 * high - 1),
            expressions={p: expressions.get(side, [])[:TYPICAL_EXPRESSIONS] for p, side in sides.items()},
            quotes=[quote for quotes in best for _, quote in quotes.entries],
        )
    return aspects
