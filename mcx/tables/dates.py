"""Read cells as days. A date such as 01/02/2024 is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from mcx.tables.cells import as_label

_END = r"(?=$|[\sT,])"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月)?{_END}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/. ]) ?(\d\d?)[-/., ]+(\d{{4}}|\d\d){_END}")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
YEARS = range(1971, 2100)  # 1970 and 1900 are how programs spell a missing date


def find_day_first(cells: Iterable[Any], column: str, options: str = "--day-first or --month-first") -> bool:
    """Whether the day comes before the month, as the first date that can only be read one way shows."""
    doubtful = None
    for cell in cells:
        if match := _YEAR_LAST.match(as_label(cell)):
            first, second = int(match[1]), int(match[3])
            if (first > 12) != (second > 12):
                return first > 12
            if first != second and match[2] != ".":  # dates with dots put the day first everywhere
                doubtful = doubtful or match[0]
    if doubtful:
        raise ValueError(f"the dates in {column!r}, such as {doubtful}, can be read two ways; pass {options}")
    return True


def as_day(cell: Any, day_first: bool) -> date | None:
    """The day in a cell, as it is written there: a time and its zone are ignored."""
    return _parse_day(str(cell)[:100], day_first)


@lru_cache(maxsize=1 << 14)
def _parse_day(cell: str, day_first: bool) -> date | None:
    try:
        day = _spelled_day(as_label(cell), day_first)
    except (ValueError, ArithmeticError):
        return None
    return day if day is not None and day.year in YEARS else None


def _spelled_day(text: str, day_first: bool) -> date | None:
    if _NUMBER.fullmatch(text):
        return _numbered_day(float(text))
    if match := _YEAR_FIRST.match(text):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _YEAR_LAST.match(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = int(match[4]) if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
        return date(year, int(month), int(day))
    if not _MONTH_NAME.search(text):
        return None
    from dateutil.parser import parse

    # The default year is out of range, so a date that names no year is refused.
    return parse(text, default=datetime(1904, 1, 1), dayfirst=True, fuzzy=True, ignoretz=True).date()


def _numbered_day(number: float) -> date | None:
    if number in YEARS:
        return date(int(number), 1, 1)
    if number < 100_000:  # a spreadsheet's serial number
        return date(1899, 12, 30) + timedelta(days=number)
    if number < 100_000_000:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d").date() if number > 10_000_000 else None
    per_second = next((unit for unit in (1, 1e3, 1e6) if number < 5e9 * unit), 1e9)  # Unix time
    return date(1970, 1, 1) + timedelta(seconds=number / per_second)
