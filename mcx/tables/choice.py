"""Choose the columns that hold the reviews, from their names and their first cells."""

import logging
import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from mcx.tables.columns import ID_NAMES, TEXT_NAMES, fold, listed
from mcx.tables.headings import is_foreign, is_question, is_title, kind_held
from mcx.tables.scale_words import worded_rating

log = logging.getLogger(__name__)

HEAD_ROWS = 500
FREE_TEXT_WORDS = 1.5  # in the average cell
CLEARLY_LONGER = 2.0  # times the words of the next column
LONGEST_TITLE, LONGEST_OPTION, LONGEST_NAME = 10, 5, 2.5  # in words, on average
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|(?<!\S)[\"'(]?[^\W\d_]+(?![\w:/@])")

Head = Mapping[str, Sequence[Any]]


class _Column:
    def __init__(self, name: str, cells: Sequence[Any], question: str | None) -> None:
        self.name, self.wording, self.blank = name, question or name, not any(cells)
        texts = [cell[:2000] for cell in cells if isinstance(cell, str) and cell.strip()]
        self._distinct, self.filled = set(texts), len(texts)
        self.length = fmean([len(_WORD.findall(text)) for text in self._distinct] or [0])
        self._variety = len(self._distinct) / max(1, len(texts))
        # Repeats count for less, so that a long product name does not pass for free text.
        self.words = min(self.length, 1 + (self.length - 1) * self._variety**0.5)

    @property
    def is_side(self) -> bool:
        """Whether it holds pros, cons or suggestions, and not a count or a flag of such a name."""
        return bool((self.blank or (self.length >= 0.8 and not self._is_rating)) and kind_held(self.wording))

    @property
    def is_prose(self) -> bool:
        """Whether people wrote the cells, and did not pick them from a list."""
        ticked = 2 * sum(bool(re.search(r"\w;\w", text)) for text in self._distinct) > len(self._distinct)
        if not self.length or ticked or self._is_rating:
            return False
        ended = fmean(text.rstrip().endswith((".", "!", "?", "。")) for text in self._distinct)
        return (
            self.length > LONGEST_OPTION
            or ended > 0.3
            or (self.length > LONGEST_NAME and self._variety > 0.5)
        )

    @property
    def is_text(self) -> bool:
        """Whether a user might want it read."""
        if not self.length or self._is_rating:
            return False
        named = is_question(self.wording) or any(fold(self.name) in names for names in TEXT_NAMES)
        return (
            self.is_prose
            or self.is_side
            or is_title(self.wording)
            or (named and self.words >= FREE_TEXT_WORDS)
        )

    @property
    def _is_rating(self) -> bool:
        return sum(worded_rating(text) is not None for text in self._distinct) > 0.7 * len(self._distinct)


def choose_text_columns(
    head: Head, file: str, questions: Mapping[str, str] | None = None, alone: bool = False
) -> list[str]:
    """The review's body if it has one, and otherwise all its parts. `alone` says that the file has one column."""
    columns = [_Column(name, cells, (questions or {}).get(name)) for name, cells in head.items()]
    if len(columns) == 1:
        (only,) = columns
        codes = not only.length and re.search(r"\d", "".join(map(str, filter(None, head[only.name]))))
        if not codes and (alone or not (fold(only.name) in ID_NAMES or is_foreign(only.name))):
            return [only.name]
    own = [each for each in columns if (each.length or each.blank) and not is_foreign(each.wording)]
    leading = _leading(own)
    chosen = _with_other_parts(leading, own)
    if not chosen and len(leading) != 1:
        names = listed([each.name for each in leading or columns])
        problem = (
            "cannot tell which column" if leading else "found no column of text, so cannot tell which column"
        )
        raise ValueError(f"{problem} of {file} holds the reviews; give --text-column one or more of {names}")
    return [each.name for each in columns if each in (chosen or leading)]


def note_left_out(head: Head, questions: Mapping[str, str] | None = None) -> None:
    """Name those of some unread columns that hold text."""
    columns = (_Column(name, cells, (questions or {}).get(name)) for name, cells in head.items())
    if names := [each.name for each in columns if each.is_text]:
        log.info(f"Left out the text in {listed(names)}; give --text-column for each column to read.")


def _leading(columns: list[_Column]) -> list[_Column]:
    """The likeliest column: by its name, or else as clearly the longest. There are several if it is a tie."""
    # A column called "feedback" or "review" may hold only a flag or a score, so its name is not enough.
    free = [each for each in columns if each.words >= FREE_TEXT_WORDS]
    worded = free or [each for each in columns if each.words]
    named = [[each for each in worded if fold(each.name) in names] for names in TEXT_NAMES]
    blank = [each for each in columns if fold(each.name) in TEXT_NAMES[0] and each.blank]
    candidates = next(filter(None, [*named, blank, free]), [])
    longest = max((each.words for each in candidates), default=0)
    return [each for each in candidates if each.words * CLEARLY_LONGER >= longest]


def _with_other_parts(leading: list[_Column], columns: list[_Column]) -> list[_Column]:
    """All the parts of a review that has no one body. It gives none where `leading` is the body, or in doubt."""
    sides = [each for each in columns if each.is_side]
    asked = [each for each in columns if is_question(each.wording) and each.is_prose]
    parts = sides + asked
    if len(leading) != 1:
        is_part = [each in parts for each in leading]
        if any(each.length for each in parts) and (len(sides) > 1 or all(is_part)):
            return parts + [each for each in leading if not is_title(each.wording)]
        return leading if sum(not is_title(each.wording) for each in leading) == 1 else []
    (first,) = leading
    if first in parts:
        return parts
    longer = [each for each in columns if each.is_prose and each.length >= CLEARLY_LONGER * first.length]
    longer = [each for each in longer if each.words > first.words and 2 * each.filled > first.filled]
    if first.length <= LONGEST_TITLE and longer:
        return [first, *longer, *parts * any(each in parts for each in longer)]
    is_afterword = first.filled < 0.7 * max((each.filled for each in parts), default=0)
    return [first, *parts] if is_afterword or (is_title(first.wording) and parts) else []
