"""Read cells as days. A date such as 01/02/2024 is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from itertools import product
from typing import Any

from mcx.tables.cells import as_label

_END = r"(?=$|[\sT,])"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年년] ?(\d\d?)(?:[-/.月월] ?(\d\d?)[日일.]?|[月월])?{_END}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/. ]) ?(\d\d?)[-/., ]+(\d{{4}}|\d\d){_END}")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_TIME = re.compile(
    r"t?(?<!\d)\d\d?[:h]\d\d(:\d\d(\.\d+)?)?( ?[ap]\.?m\b\.?)?( ?(z|[a-z]{3,4})\b)?( ?[-+]\d\d:?\d\d)?"
)
_DAY, _MONTH = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?", r"(?<![^\W\d_])(?P<month>[^\W\d_]+)"
_YEAR, _GAP = r"'?(?P<year>\d{4}|\d\d)(?!\d)", r"[-/., ]*(?:(?:of|del?) |d')?"
# Each looks ahead, so that a false start, such as a weekday's name, hides no later match.
_WITH_MONTH_NAME = [
    re.compile(f"(?={pattern})")
    for pattern in (
        rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}(?![\d]|{_GAP}\d{{4}})",
        f"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
        f"{_MONTH}{_GAP}{_DAY}[-/., ]+{_YEAR}",
        rf"^\D*?{_MONTH}{_GAP}(?P<year>\d{{4}})(?P<day>)\D*$",
    )
]
LANGUAGES = "de fr es it pt nl sv da nb fi pl cs sk hr sl hu ro bg ru uk el tr id ms ca et lv lt de_AT es_MX"
YEARS = range(1971, 2100)  # 1970 and 1900 are how programs spell a missing date


def find_day_first(
    files: Iterable[Iterable[Any]], column: str, options: str = "--day-first or --month-first"
) -> bool:
    """Whether the day comes before the month, as each file's first date that can only be read one way shows."""
    orders, doubtful = set(), None
    for cells in files:
        for match in filter(None, map(_YEAR_LAST.match, map(as_label, cells))):
            first, second = int(match[1]), int(match[3])
            if (first > 12) != (second > 12):
                orders.add(first > 12)
                break
            if first != second and match[2] != ".":  # dates with dots put the day first everywhere
                doubtful = doubtful or match[0]
    if len(orders) > 1:
        raise ValueError(f"the dates in {column!r} have the day first in one file and the month in another")
    if doubtful and not orders:
        raise ValueError(f"the dates in {column!r}, such as {doubtful}, can be read two ways; pass {options}")
    return False not in orders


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
        return date(_year(match[4]), int(month), int(day))
    if match := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return date(int(match[2]), int(match[1]), 1)
    return _named_day(_TIME.sub(" ", _unaccented(text)))


def _named_day(text: str) -> date | None:
    """A date with a month's name. One that is not known makes it unreadable, and is never passed over."""
    for languages in ("en en_GB", LANGUAGES):  # the others are loaded only if English will not do
        for match in (match for pattern in _WITH_MONTH_NAME for match in pattern.finditer(text)):
            if month := _months(languages).get(match["month"]):
                return date(_year(match["year"]), month, int(match["day"] or 1))
    return None


@cache
def _months(languages: str) -> dict[str, int]:
    """The months by their names in Unicode's locale data, without those that two of the languages disagree on."""
    from babel.dates import get_month_names

    found: dict[str, set[int]] = {}
    for language, width, use in product(
        languages.split(), ("wide", "abbreviated"), ("format", "stand-alone")
    ):
        for month, name in get_month_names(width, use, language).items():  # type: ignore[arg-type]
            for word in re.findall(r"[^\W\d_]{3,}", _unaccented(name)):
                found.setdefault(word, set()).add(month)
    return {word: months.pop() for word, months in found.items() if len(months) == 1}


def _unaccented(text: str) -> str:
    return "".join(
        char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char)
    )


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _numbered_day(number: float) -> date | None:
    if number in YEARS:
        return date(int(number), 1, 1)
    if number < 100_000:  # a spreadsheet's serial number
        return date(1899, 12, 30) + timedelta(days=number)
    if number < 100_000_000:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d" if number > 10_000_000 else "%Y%m").date()
    per_second = next((unit for unit in (1, 1e3, 1e6) if number < 5e9 * unit), 1e9)  # Unix time
    return date(1970, 1, 1) + timedelta(seconds=number / per_second)
