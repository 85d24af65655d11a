"""Cut the reviews' dates into periods that are worth drawing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np

from mcx._types import Array

MOST_PERIODS = 36
REVIEWS_PER_PERIOD = 30  # on average, if that leaves at least FEWEST_PERIODS
FEWEST_PERIODS = 8
STRAY_SHARE, STRAY_DAYS, FEWEST_FOR_STRAYS = 0.02, 60, 20
# A period is drawn if it has this share of a typical one's reviews, held between the other two numbers.
THIN_SHARE, FEWEST_DRAWN, ALWAYS_DRAWN = 0.1, 3, 30


class Unit(NamedTuple):
    name: str
    days: int  # at most
    start_of: Callable[[date], date]
    label: str


UNITS = (
    Unit("day", 1, lambda day: day, "{0.day} {0:%b %Y}"),
    Unit("week", 7, lambda day: day - timedelta(day.weekday()), "{0.day} {0:%b %Y}"),
    Unit("month", 31, lambda day: day.replace(day=1), "{0:%b %Y}"),
    Unit("quarter", 92, lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1), "Q{1} {0.year}"),
    Unit("year", 366, lambda day: date(day.year, 1, 1), "{0.year}"),
)


@dataclass(frozen=True)
class Timeline:
    unit: str
    starts: list[date]  # of every period from the first to the last, empty ones included
    labels: list[str]
    days: Array  # each row's, or NaN if it has no date, a stray one or no sentiment
    periods: Array  # each row's, or -1 likewise
    strays: int
    sizes: Array  # each period's reviews
    drawn: Array  # the periods that have enough of them for a share to mean something, beside the others

    @classmethod
    def of(cls, days: Array) -> Self | None:
        """`days` are ordinals, or NaN. Returns None if all are NaN."""
        if not len(known := np.sort(days[~np.isnan(days)])):
            return None
        # A date is stray if it lies further from the bulk of the dates than those span.
        outer = max(int(STRAY_SHARE * len(known)), int(len(known) >= FEWEST_FOR_STRAYS))
        low, high = known[outer], known[-1 - outer]
        reach = max(high - low, STRAY_DAYS)
        days = np.where((low - reach <= days) & (days <= high + reach), days, np.nan)
        dated, first, last = ~np.isnan(days), np.nanmin(days), np.nanmax(days)

        most = np.clip(dated.sum() // REVIEWS_PER_PERIOD, FEWEST_PERIODS, MOST_PERIODS)
        finest = np.diff(np.unique(known)).min(initial=366)  # dates may name only their month
        fitting = (each for each in UNITS if high - low <= most * each.days and each.days >= finest)
        unit = next(fitting, UNITS[-1]) if last > first else UNITS[0]
        starts = [unit.start_of(date.fromordinal(int(first)))]
        while (start := unit.start_of(starts[-1] + timedelta(unit.days))).toordinal() <= last:
            starts.append(start)
        periods = np.searchsorted([each.toordinal() for each in starts], days, side="right") - 1
        labels = [unit.label.format(each, (each.month + 2) // 3) for each in starts]
        sizes = np.bincount(periods[dated])
        fewest = np.clip(THIN_SHARE * np.median(sizes[periods[dated]]), FEWEST_DRAWN, ALWAYS_DRAWN)
        strays, drawn = len(known) - int(dated.sum()), np.flatnonzero(sizes >= fewest)
        return cls(unit.name, starts, labels, days, np.where(dated, periods, -1), strays, sizes, drawn)

    @property
    def span(self) -> tuple[date, date]:
        return date.fromordinal(int(np.nanmin(self.days))), date.fromordinal(int(np.nanmax(self.days)))

    def counts(self, rows: Array) -> Array:
        """How many of the rows each period has."""
        return np.bincount(self.periods[rows] + 1, minlength=len(self.starts) + 1)[1:]
