"""Sentiment against another column: a group, a date or a rating. Each is counted in bounded memory."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, ClassVar

from mcx._errors import DataWarning
from mcx.analysis.summarizer import Vote
from mcx.analysis.tally import Tally
from mcx.tables.cells import Unreadable, as_label, as_rating, label_key, rating_polarity, rating_scale
from mcx.tables.dates import as_day

MAX_GROUP_COUNTS = 200_000
MAX_PERIODS = 48


@dataclass
class Slice:
    """The reviews of one group, period or rating."""

    name: str
    sentiments: Counter[Any] = field(default_factory=Counter)
    votes: dict[tuple[str, int], int] = field(default_factory=dict)  # by aspect key and polarity

    @property
    def reviews(self) -> int:
        return self.sentiments.total()


class Breakdown:
    """Counts each sentiment for each value of a column."""

    kind: ClassVar[str]

    def __init__(self, column: str) -> None:
        self.column = column
        self.unreadable = Unreadable(column, self.kind)
        self._sentiments = Tally(MAX_GROUP_COUNTS)  # (value, sentiment)

    def add(self, first_row: int, cells: list[Any], labels: list[Any], votes: list[Vote]) -> None:
        values = list(map(self._read, cells))
        self._sentiments.add([pair for pair in zip(values, labels, strict=True) if None not in pair])
        for index in (index for index, value in enumerate(values) if value is None):
            self.unreadable.add(first_row + index, cells[index])
        self._add_votes(values, votes)

    def finish(self) -> None:
        self.unreadable.warn(f"left out of the figures by {self.kind}")

    def slices(self) -> list[Slice]:
        raise NotImplementedError

    def _read(self, cell: Any) -> Any:
        raise NotImplementedError

    def _add_votes(self, values: list[Any], votes: list[Vote]) -> None:
        """Only groups are compared aspect by aspect."""

    def _pooled(self, bucket: Callable[[Any], Any]) -> defaultdict[Any, Counter[Any]]:
        pooled: defaultdict[Any, Counter[Any]] = defaultdict(Counter)
        for (value, sentiment), count in self._sentiments.counts.items():
            pooled[bucket(value)][sentiment] += count
        return pooled


class ByGroup(Breakdown):
    kind = "group"

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self._votes = Tally(MAX_GROUP_COUNTS)  # (group, aspect key, polarity)

    def slices(self) -> list[Slice]:
        """The groups, largest first. Each has its usual spelling."""
        groups: dict[str, Slice] = {}
        for name, sentiments in sorted(self._pooled(str).items(), key=lambda entry: -entry[1].total()):
            groups.setdefault(label_key(name), Slice(name, votes=Counter())).sentiments.update(sentiments)
        for (name, key, polarity), count in self._votes.counts.items():
            if label_key(name) in groups:
                groups[label_key(name)].votes[key, polarity] += count
        return sorted(groups.values(), key=lambda group: (-group.reviews, group.name))

    def _read(self, cell: Any) -> str:
        return as_label(cell)[:200] or "(blank)"

    def _add_votes(self, values: list[Any], votes: list[Vote]) -> None:
        self._votes.add([(values[index], key, polarity) for index, key, polarity in votes])


# A period's name, its length in days, the first day of the one that holds a day, and its label.
_PERIODS: tuple[tuple[str, int, Callable[[date], date], str], ...] = (
    ("day", 1, lambda day: day, "{0.day} {0:%b %Y}"),
    ("week", 7, lambda day: day - timedelta(day.weekday()), "{0.day} {0:%b %Y}"),
    ("month", 31, lambda day: day.replace(day=1), "{0:%b %Y}"),
    ("quarter", 92, lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1), "Q{1} {0.year}"),
    ("year", 366, lambda day: date(day.year, 1, 1), "{0.year}"),
)


class ByDate(Breakdown):
    kind = "date"

    def __init__(self, column: str, day_first: bool) -> None:
        super().__init__(column)
        self._day_first = day_first

    @property
    def period(self) -> str:
        return self._period()[0]

    def slices(self) -> list[Slice]:
        """Every period from the first date to the last, empty ones included."""
        _, length, start_of, label = self._period()
        pooled = self._pooled(start_of)
        periods: list[Slice] = []
        start, last = min(pooled, default=date.max), max(pooled, default=date.min)
        while start <= last:
            periods.append(Slice(label.format(start, (start.month + 2) // 3), pooled[start]))
            start = start_of(start + timedelta(length))
        return periods

    def _read(self, cell: Any) -> date | None:
        return as_day(cell, self._day_first)

    def _period(self) -> tuple[str, int, Callable[[date], date], str]:
        """The shortest period that leaves each point enough reviews to mean something."""
        days = [day for day, _ in self._sentiments.counts] or [date.min]
        most = min(MAX_PERIODS, max(8, self._sentiments.counts.total() // 30))
        fitting = (period for period in _PERIODS if (max(days) - min(days)).days <= most * period[1])
        return next(fitting, _PERIODS[-1])


class ByRating(Breakdown):
    kind = "rating"

    @property
    def scale(self) -> int:
        return rating_scale({rating: counts.total() for rating, counts in self._pooled(float).items()})

    def finish(self) -> None:
        super().finish()
        scale = self.scale
        if above := sum(count for (rating, _), count in self._sentiments.counts.items() if rating > scale):
            message = f"{above:,} ratings in {self.column!r} are above {scale}, and were left out"
            warnings.warn(message, DataWarning, stacklevel=2)

    def slices(self) -> list[Slice]:
        """Each rating from the top, to the nearest twentieth of a long scale or half of a short one."""
        scale = self.scale
        step = 0.5 if scale <= 10 else 5
        pooled = self._pooled(lambda rating: round(rating / step) * step if rating <= scale else None)
        pooled.pop(None, None)
        return [Slice(f"{rating:g}", pooled[rating]) for rating in sorted(pooled, reverse=True)]

    def agreement(self) -> dict[str, tuple[int, int]]:
        """For high ("positive") and low ratings: the reviews that read the same way, and all of them."""
        scale = self.scale
        pooled = self._pooled(lambda rating: rating_polarity(rating, scale) if rating <= scale else None)
        return {side: (pooled[side][side], pooled[side].total()) for side in ("positive", "negative")}

    def _read(self, cell: Any) -> float | None:
        return as_rating(cell)
