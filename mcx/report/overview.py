"""All the figures that the terminal, the page, the workbook and the JSON show."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from mcx._types import KINDS, Array
from mcx.analysis.naming import GENERAL
from mcx.analysis.summary import rank_aspects, rank_themes
from mcx.analysis.themes import Theme
from mcx.report.answers import Answers
from mcx.report.columns import Column, Dates, Groups, Ratings
from mcx.report.comparison import FEWEST_MENTIONS, Comparison
from mcx.report.cost import Cost, costs
from mcx.report.evidence import Exhibit
from mcx.report.ledger import Ledger
from mcx.report.remarks import Remarks
from mcx.report.timeline import Timeline
from mcx.report.trend import Change, changes
from mcx.tables.ratings import Scale

PROBLEMS_NOTED, OTHERS_NOTED = 3, 2  # of the themes that stand out in one group


class Slice(NamedTuple):
    """The reviews of one group, period or rating."""

    name: str
    sentiments: Counter[Any]

    @property
    def reviews(self) -> int:
        return self.sentiments.total()


@dataclass(eq=False)
class Entry:
    """One theme's statements of one kind."""

    number: int  # its place among all entries
    theme: Theme
    kind: str
    rows: Array
    share: float
    copies: int
    exhibits: list[Exhibit]
    cost: Cost | None = None
    change: Change | None = None

    @property
    def reviews(self) -> int:
        return len(self.rows)

    @property
    def mostly_copies(self) -> bool:
        return 2 * self.copies > self.reviews


class Mention(NamedTuple):
    """An entry in one group."""

    entry: Entry
    reviews: int
    share: float
    elsewhere: float  # its share of the other groups' reviews
    stands_out: bool


class Group(NamedTuple):
    part: Slice
    mentions: list[Mention]  # one for each entry
    largest: Mention | None  # its largest problem
    standing_out: list[Mention]


class Reply(NamedTuple):
    """An entry in one column of text."""

    entry: Entry
    reviews: int
    share: float  # of those that answer in this column
    exhibit: Exhibit | None


class Question(NamedTuple):
    """One of several columns of text."""

    answers: Answers
    replies: list[Reply]  # most reviews first


class Overview:
    """`entries` are in the one order that everything shows: most reviews first."""

    def __init__(self, ledger: Ledger, title: str, remarks: Remarks) -> None:
        self.title, self.remarks, self.summary = title, remarks, ledger.summarizer.summary()
        self.place_of: Callable[[int], str] = ledger.place_of
        self.overall, self.themes = Slice("", self.summary.sentiments), rank_themes(self.summary)
        if self.themes.note not in (None, *remarks.notes):
            remarks.notes.append(str(self.themes.note))
        self.blank_rows = self.summary.rows - self.overall.reviews - self.summary.no_answers
        self.aspects = rank_aspects(self.summary)  # by key, the most discussed first
        self.general = self.aspects.pop(GENERAL, None)  # the opinions about nothing in particular
        self.unthemed = {kind: ledger.evidence.exhibits.get((None, kind), []) for kind in KINDS}
        self._classes, self._sentiments = ledger.classes, np.array(ledger.sentiments, np.int64)
        self._hashes = np.array(ledger.hashes, np.int64)
        repeats = _repeats(self._hashes) & (self._sentiments >= 0)
        self.copies = int(repeats.sum())
        self.entries: list[Entry] = []
        found = [(theme, kind) for theme in self.themes for kind in KINDS if theme.count(kind)]
        for theme, kind in sorted(found, key=lambda pair: (-pair[0].count(pair[1]), pair[0].name)):
            rows, exhibits = np.array(theme.rows(kind)), ledger.evidence.of(theme.name, theme.terms, kind)
            copies = int(repeats[rows].sum())
            self.entries.append(
                Entry(len(self.entries), theme, kind, rows, theme.share(kind), copies, exhibits)
            )
        answers = ledger.answers.values() if len(ledger.answers) > 1 else ()
        self.questions = [Question(each, self._replies(each)) for each in answers]

        self.columns: dict[str, Column] = {column.kind: column for column in ledger.columns}
        self._values = {column.kind: column.finish() for column in ledger.columns}
        self.timeline: Timeline | None = None
        self.mean_rating: float | None = None
        self.periods: list[Slice] = []
        self.ratings: list[Slice] = []
        self.groups: list[Group] = []
        self.n_groups, self.scale = 0, 5.0
        self.net_promoter_score: float | None = None
        self.agreement: dict[str, tuple[int, int]] = {}
        for column in ledger.columns:
            if isinstance(column, Groups):
                self._compare(self._values["group"], column.names)
            elif isinstance(column, Dates):
                self._follow(self._values["date"])
            elif isinstance(column, Ratings):
                self._weigh(self._values["rating"], column.scale)

    def ranked(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def particulars(self, row: int) -> dict[str, Any]:
        """A row's "date", "rating" and "group", where it has them."""
        found = {kind: each[row].item() for kind, each in self._values.items() if not np.isnan(each[row])}
        if "date" in found:
            found["date"] = date.fromordinal(int(found["date"]))
        if isinstance(groups := self.columns.get("group"), Groups):
            found["group"] = groups.names[found["group"]]
        return found

    def _replies(self, answers: Answers) -> list[Reply]:
        replies = []
        for entry in self.entries:
            if count := answers.themes[entry.theme.name, entry.kind]:
                own = (each for each in entry.exhibits if each.column == answers.heading.name)
                replies.append(Reply(entry, count, count / answers.reviews, next(own, None)))
        return sorted(replies, key=lambda reply: -reply.reviews)

    def _slices(self, codes: Array, names: Sequence[str]) -> list[Slice]:
        """Count the sentiments of each named part. `codes` are the rows' parts, or -1."""
        counted, width = (codes >= 0) & (self._sentiments >= 0), len(self._classes)
        table = np.bincount(codes[counted] * width + self._sentiments[counted], minlength=len(names) * width)
        return [
            Slice(name, Counter(dict(zip(self._classes, counts, strict=True))))
            for name, counts in zip(names, table.reshape(len(names), width).tolist(), strict=True)
        ]

    def _follow(self, days: Array) -> None:
        self.timeline = timeline = Timeline.of(np.where(self._sentiments >= 0, days, np.nan))
        if timeline is None:
            return
        self.periods = self._slices(timeline.periods, timeline.labels)
        # A review that was posted twice on one day is one piece of evidence.
        copies = _repeats(np.where(self._hashes, self._hashes ^ np.nan_to_num(days).astype(np.int64), 0))
        complaints = np.array([entry.kind == "complaint" for entry in self.entries], bool)
        found = changes([entry.rows for entry in self.entries], complaints, timeline, ~copies)
        for entry, change in zip(self.entries, found, strict=True):
            entry.change = change

    def _weigh(self, ratings: Array, scale: Scale) -> None:
        if not (rated := ~np.isnan(ratings)).any():
            return
        self.mean_rating, self.scale = float(ratings[rated].mean()), scale.top
        if scale.recommendation:
            self.net_promoter_score = 100 * float(np.mean(ratings[rated] > 8) - np.mean(ratings[rated] < 7))
        for entry, cost in zip(
            self.entries, costs([each.rows for each in self.entries], ratings), strict=True
        ):
            entry.cost = cost if entry.kind == "complaint" else None
        codes, step = np.full(len(ratings), -1), 0.5 if scale.top <= 20 else 5
        levels, codes[rated] = np.unique(-np.round(ratings[rated] / step) * step, return_inverse=True)
        self.ratings = [
            part for part in self._slices(codes, [f"{abs(each):g}" for each in levels]) if part.reviews
        ]

        # For high ("positive") and low ratings: the reviews that read the same way, and all of them.
        levels, codes[rated] = np.unique(ratings[rated], return_inverse=True)
        parts = self._slices(codes, [scale.polarity(each) for each in levels.tolist()])
        for side in ("positive", "negative"):
            pooled: Counter[Any] = sum((part.sentiments for part in parts if part.name == side), Counter())
            self.agreement[side] = pooled[side], pooled.total()

    def _compare(self, groups: Array, names: list[str]) -> None:
        groups = np.where(self._sentiments >= 0, groups, -1)
        negative = self._classes.index("negative") if "negative" in self._classes else len(self._classes)
        found = Comparison.of(groups, self._sentiments == negative, [entry.rows for entry in self.entries])
        places = np.full(len(names) + 1, -1)  # the last serves the rows that have no sentiment
        places[found.listed] = np.arange(len(found.listed))
        self.n_groups = found.total
        for at, part in enumerate(self._slices(places[groups], [names[each] for each in found.listed])):
            columns = (each[:, at].tolist() for each in (found.counts, found.elsewhere, found.surprise > 0))
            mentions = [
                Mention(entry, count, count / part.reviews, *rest)
                for entry, count, *rest in zip(self.entries, *columns, strict=True)
            ]
            surest = [mentions[each] for each in np.argsort(-found.surprise[:, at], kind="stable")]
            problems = [
                each for each in surest if each.entry.kind == "complaint" and each.reviews >= FEWEST_MENTIONS
            ]
            # Problems have places of their own, since praise is commoner and so always surer.
            others = [each for each in surest if each.entry.kind != "complaint"]
            notable = [each for each in problems[:PROBLEMS_NOTED] + others[:OTHERS_NOTED] if each.stands_out]
            largest = max(problems, key=lambda each: (each.reviews, -each.entry.number), default=None)
            self.groups.append(Group(part, mentions, largest, notable))


def _repeats(hashes: Array) -> Array:
    """Whether each hash, other than 0, has stood before."""
    repeats = hashes != 0
    repeats[np.unique(hashes, return_index=True)[1]] = False
    return repeats
