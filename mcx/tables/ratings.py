"""Read cells as ratings, and find their scale. Where two scales fit, the user is asked."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from mcx.tables.cells import as_label
from mcx.tables.scale_words import worded_rating, yes_or_no

log = logging.getLogger(__name__)

MOST_SPELLINGS = 10_000
STRAY_SHARE = 0.05  # so few ratings above a scale are errors, and do not set a longer one
ENOUGH = 30  # ratings, for a value that none of them has to be taken as impossible
_DIGITS = r"\d+(?:[.,]\d+)?"
_NUMBERED = re.compile(
    rf"(?:rated )?([-+]?{_DIGITS}(?:e[-+]?\d+)?)\s*(?:stars?|★)?"
    rf"\s*(?:(?:/|(?:out )?of|von|sur|de|su)\s*({_DIGITS})|(%))?"
    r"\s*(?:stars?|★|sternen|étoiles|estrellas|stelle)?"
)
_CAPTIONED = re.compile(r"(\d+)\s*[-–=:.()]*\s*([^\W\d][^\d()]*)\)?|([^\W\d][^\d]*?)\s*[-–=:(]?\s*(\d+)\)?")
_STATED = re.compile(r"\b([01]) ?(?:-|–|to|\.\.) ?(\d\d?|100)\b|(?:out of |(?<!\d)/ ?)(\d\d?|100)\b")
_ANCHOR = re.compile(r"(\d+) ?(?:=|:|-|–|being|is|means) ?(?:the )?([a-z ]+?)(?= and | to |[,;.)]| \d|$)")
_RECOMMENDATION = re.compile(r"(?<![a-z])(nps|ltr)(?![a-z])|net.?promoter|recommend")


class Written(NamedTuple):
    """What a cell says."""

    number: float
    out_of: float | None = None
    caption: str = ""  # as in "5 - Very satisfied"


@dataclass(frozen=True)
class Scale:
    low: float
    top: float
    recommendation: bool = False  # the bands are those of a net promoter score
    reverse: bool = False  # the low number is the best, so `read` turns each round
    worded: bool = False
    ends_only: bool = False  # are worded
    steps: tuple[str, ...] = ()  # the words for 1, 2 and so on

    def read(self, cell: Any) -> float | None:
        """A cell's rating, which may lie outside the scale; None if it is no rating."""
        return _read(self, str(cell)[:80])

    def holds(self, ratings: Any) -> Any:
        return (self.low <= ratings) & (ratings <= self.top)

    def polarity(self, rating: float) -> str:
        low, high = self._neutral()
        return "negative" if rating < low else "positive" if rating > high else "neutral"

    def _neutral(self) -> tuple[float, float]:
        if self.recommendation:
            return 7, 8
        if self.low < 0:
            return 0, 0
        middle = ((self.low or self.top > 1) + self.top) / 2
        return {5: (3, 3), 10: (5, 6), 100: (50, 60)}.get(int(self.top), (middle, middle))

    def __str__(self) -> str:
        if self.recommendation:
            return "a recommendation score, where 0 to 6 is negative and 9 or 10 positive"
        low, high = self._neutral()
        if self.steps:
            return f"1 to {self.top:g}: {', '.join(self.steps)}"
        turned = ", turned round so that the top is the best" * self.reverse
        return f"ratings up to {self.top:g}{turned}, negative below {low:g} and positive above {high:g}"


def count_cells(cells: Iterable[Any], counts: Counter[str] | None = None) -> Counter[str]:
    """Count the spellings in a column of ratings, in bounded memory."""
    counts = Counter() if counts is None else counts
    for cell, count in Counter(map(str, cells)).items():
        if len(counts) < MOST_SPELLINGS or cell in counts:
            counts[cell[:80]] += count
    del counts["None"], counts[""]
    return counts


def given_scale(text: str, column: str, option: str = "--rating-scale") -> Scale:
    """The scale that a user writes as ``5``, ``1-7``, ``5-1``, ``nps`` or ``Poor,Fair,Good``."""
    text = str(text).strip().casefold()
    if text == "nps":
        return Scale(0, 10, recommendation=True)
    if (match := re.fullmatch(r"(?:(\d+) ?(?:-|–|to|\.\.|:) ?)?(\d+)", text)) and int(match[1] or 0) != int(
        match[2]
    ):
        first, last = int(match[1] or 0), int(match[2])
        recommends = (first, last) == (0, 10) and bool(_RECOMMENDATION.search(column.casefold()))
        return Scale(min(first, last), max(first, last), recommends, reverse=first > last)
    steps = tuple(as_label(step) for step in text.split(","))
    if len(set(steps)) == len(steps) > 1 and all(steps):
        return Scale(1, len(steps), steps=steps)
    raise ValueError(
        f"{option} takes a range such as 1-5 or 0-10, nps, or words from worst to best; got {text!r}"
    )


def find_scale(counts: Mapping[str, int], column: str, option: str = "--rating-scale") -> Scale:
    """The scale of the counted cells. `column` is their heading or question, which may say something of it."""
    written = [(found, count) for cell, count in counts.items() if (found := as_written(cell))]
    worded = {cell: count for cell, count in counts.items() if worded_rating(cell) is not None}
    if sum(worded.values()) > sum(count for _, count in written):
        binary = sum(count for cell, count in worded.items() if yes_or_no(cell) is not None)
        return Scale(0, 1, worded=True) if 2 * binary > sum(worded.values()) else _of_words(worded)
    stated, bare = Counter[float](), Counter[float]()
    for found, count in written:
        (stated if found.out_of else bare)[found.out_of or found.number] += count
    if special := _with_worded_ends(bare, worded) or _around_zero(bare):
        return replace(
            special, recommendation=special.top == 10 and bool(_RECOMMENDATION.search(column.casefold()))
        )
    heading = column.casefold()
    tops = [stated.most_common(1)[0][0]] if stated.total() > STRAY_SHARE * bare.total() else []
    tops += [int(match[2] or match[3]) for match in _STATED.finditer(heading)]
    fitting = [top for top in tops if top and _fit_under(bare, top)]
    scale = Scale(0, fitting[0] if fitting else _top_of(bare, column, option))
    anchors = [Written(float(number), caption=words) for number, words in _ANCHOR.findall(heading)]
    if _captions_fall([*anchors, *(found for found, _ in written)]):
        return replace(scale, low=1, reverse=True)
    return replace(scale, recommendation=scale.top == 10 and bool(_RECOMMENDATION.search(heading)))


def seems_shorter(counts: Mapping[str, int], scale: Scale) -> bool:
    """Whether one file's bare numbers look like stars, among files with a longer `scale`."""
    numbers = {found.number for found in map(as_written, counts) if found and not found.out_of}
    return scale.top > 5 and max(numbers, default=0) == 5 and sum(counts.values()) >= ENOUGH / 3


def note_scale(scale: Scale, column: str) -> None:
    log.info(f"Reading {column!r} as {scale}; --rating-scale gives another scale.")


def _of_words(cells: Iterable[str]) -> Scale:
    """A whole scale of five or seven words is numbered by their order. Otherwise each word is read alone."""
    levels = {as_label(cell).casefold(): worded_rating(cell) or 0 for cell in cells}
    steps = tuple(sorted(levels, key=levels.__getitem__))
    whole = (
        len(steps) == len(set(levels.values())) in (5, 7)
        and levels[steps[0]] < 2.5
        and levels[steps[-1]] > 4.5
    )
    if whole and all(levels[step] != 3 or 2 * at + 1 == len(steps) for at, step in enumerate(steps)):
        return Scale(1, len(steps), worded=True, steps=steps)
    return Scale(1, 5, worded=True)


def _with_worded_ends(numbers: Counter[float], words: Iterable[str]) -> Scale | None:
    """As in "Very poor", 2, 3, 4, "Very good"."""
    levels = sorted(worded_rating(cell) or 0 for cell in words)
    ends = min(numbers, default=0) - 1, max(numbers, default=0) + 1
    if len(levels) == 2 and levels[0] < 3 < levels[1] and ends in ((1, 5), (1, 7), (1, 10), (0, 10)):
        return Scale(*ends, worded=True, ends_only=True)
    return None


def _around_zero(numbers: Counter[float]) -> Scale | None:
    lowest = min(numbers, default=0)
    return Scale(lowest, -lowest) if lowest < 0 and max(numbers) == -lowest else None


def _top_of(counts: Counter[float], column: str, option: str) -> int:
    """The top of the shortest usual scale that holds some bare numbers."""
    *others, highest = sorted(counts) or [5]
    if (
        others and counts[highest] == 1 and highest > max(10, 2 * others[-1])
    ):  # such as the sum in a row of totals
        counts = counts - Counter([highest])
    heading, total, highest = column.casefold(), counts.total(), max(counts, default=5)

    def between(low: float, high: float) -> int:
        return sum(count for rating, count in counts.items() if low < rating <= high)

    def doubt(problem: str, choices: str) -> ValueError:
        return ValueError(f"the ratings in {column!r} {problem}; give {option} {choices}")

    if re.search(r"(?<![a-z])nps(?![a-z])|promoter", heading) and _fit_under(counts, 10):
        return 10
    if set(counts) == {1} and not re.search("star|rating", heading):
        raise doubt("are all 1, which may be the worst or the best", "1-5 or 0-1")
    if _fit_under(counts, 1) and between(-0.001, 0.999) > between(1, 100):
        return 1
    if _fit_under(counts, 5) and (between(1, 5) or highest <= 5):
        return 5
    if not _fit_under(counts, 10):
        if total >= ENOUGH / 3 and set(counts) <= {10, 20, 30, 40, 50}:
            raise doubt("may be stars times ten", "10-50 or 0-100")
        if total >= ENOUGH and highest <= 20:
            raise doubt(f"go up to {highest:g}, which fits no usual scale", "0-20, or their own")
        return 100
    if total >= ENOUGH and highest <= 7 and 0 not in counts:
        if highest < 7:
            raise doubt(
                f"go up to {highest:g}, which fits no usual scale", "1-6, 6-1 if 1 is the best, or their own"
            )
        return 7
    if total >= ENOUGH and between(3, 5) > 2 * between(5, 10) and counts[5] > 4 * counts[6] + 2:
        raise doubt(
            f"seem to mix two scales: most end at 5, but {between(5, 10):,} are higher", "1-5 or 1-10"
        )
    return 10


def _fit_under(counts: Counter[float], top: float) -> bool:
    return sum(count for rating, count in counts.items() if rating > top) <= STRAY_SHARE * counts.total()


def _captions_fall(written: list[Written]) -> bool:
    """Whether the words beside the numbers put the best first, as in "1 - Excellent"."""
    pairs = sorted((each.number, level) for each in written if (level := worded_rating(each.caption)))
    return bool(pairs) and pairs[0][1] > pairs[-1][1]


@lru_cache(maxsize=1024)
def as_written(cell: str) -> Written | None:
    """Read ``4``, ``4.5``, ``4,5``, ``4/5``, ``80%``, ``4 stars``, ``★★★★☆`` or ``4 - Good``."""
    text = as_label(cell).lower().replace("\ufe0f", "")
    if re.fullmatch("[★⭐]*☆*", stars := text.replace(" ", "")) and stars:
        return Written(len(stars.rstrip("☆")), max(len(stars), 5))
    if match := _NUMBERED.fullmatch(text):
        number, out_of = (float(each.replace(",", ".")) for each in (match[1], match[2] or "0"))
        return (
            Written(number, 100 if match[3] else out_of or None) if max(abs(number), out_of) <= 100 else None
        )
    if (match := _CAPTIONED.fullmatch(text)) and int(match[1] or match[4]) <= 10:
        caption = (match[2] or match[3]).strip()
        if worded_rating(caption) is not None or re.search("[-–=:(]", text):
            return Written(float(match[1] or match[4]), caption=caption)
    return None


@lru_cache(maxsize=1024)
def _read(scale: Scale, cell: str) -> float | None:
    if (label := as_label(cell).casefold()) in scale.steps:
        return 1.0 + scale.steps.index(label)
    if found := as_written(cell):
        rating = round(found.number * scale.top / (found.out_of or scale.top), 4)
        return scale.low + scale.top - rating if scale.reverse and scale.holds(rating) else rating
    if not scale.worded or (level := worded_rating(cell)) is None:
        return None
    if scale.ends_only:
        return scale.low if level < 3 else scale.top
    return scale.low + (round(level) - 1) / 4 * (scale.top - scale.low)


def scale_of(
    counts: Mapping[str, int], column: str, given: str | None, option: str = "--rating-scale"
) -> Scale:
    """The user's scale if one is `given`, and otherwise the one that is found."""
    if given is None:
        return find_scale(counts, column, option)
    scale = given_scale(given, column, option)
    numbers = sum(count for cell, count in counts.items() if as_written(cell))
    if scale.steps or 2 * numbers >= sum(counts.values()):
        return scale
    return replace(scale, low=1 if scale.top == 5 else scale.low, worded=True)
