"""Find columns by name, and find the one that holds the reviews."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import fmean
from typing import Any

# Folded names, in order of preference. Names within a tier tie, and length decides between them.
TEXT_NAMES = (
    {"text", "review", "reviewtext", "reviewbody", "reviewcontent", "fulltext"},
    {"reviews", "content", "body", "comment", "comments", "sentence", "tweet", "verbatim"},
    {"feedback", "message", "response", "answer", "opinion"},
)
RATING_NAMES = {"rating", "ratings", "stars", "star", "starrating", "score", "overall"}
LABEL_NAMES = {"label", "labels", "sentiment", "polarity", "class"}
KNOWN_NAMES = {"id", "date", "title", "product"}.union(*TEXT_NAMES, RATING_NAMES, LABEL_NAMES)

CLEARLY_LONGER = 2.0  # times the words of the next column
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|(?<!\S)[\"'(]?[^\W\d_]{2,}(?![\w:/@])")


def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(columns: Sequence[str], name: str, file: str) -> str:
    """The column that a user means by `name`."""
    if name in columns:
        return name
    matches = [column for column in columns if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    problem = "several columns like" if matches else "no column"
    raise ValueError(f"{file} has {problem} {name!r}; its columns are {listed(columns)}")


def choose_text_column(head: dict[str, list[Any]], file: str) -> str:
    """Pick the reviews from each column's first cells: by name, or else as clearly the longest text."""
    words = {column: _mean_words(cells) for column, cells in head.items()}
    if len(words) == 1:
        return next(iter(words))
    # A column called "feedback" or "review" may hold only a flag, a score or a number.
    worded = [column for column in words if words[column] >= 1]
    named = ([column for column in worded if fold(column) in tier] for tier in TEXT_NAMES)
    empty = [column for column in head if fold(column) in TEXT_NAMES[0] and not any(head[column])]
    longest = max(words.values(), default=0)
    candidates = (
        next((tier for tier in named if any(words[c] >= min(2, longest / 3) for c in tier)), None)
        or empty
        or [column for column in worded if words[column] >= 1.5]
        or worded
    )
    ranked = sorted(candidates, key=words.__getitem__, reverse=True)
    rivals = [column for column in ranked[1:] if words[column] * CLEARLY_LONGER > words[ranked[0]]]
    if ranked and not rivals and (words[ranked[0]] >= 1.5 or fold(ranked[0]) in KNOWN_NAMES - _NOT_TEXT):
        return ranked[0]
    choices = [ranked[0], *rivals] if rivals else list(head)
    raise ValueError(
        f"cannot tell which column of {file} holds the reviews; give --text-column one of {listed(choices)}"
    )


def listed(columns: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(repr(column[:60]) for column in columns[:most])
    return shown + (f" and {len(columns) - most:,} more" if len(columns) > most else "")


_NOT_TEXT = KNOWN_NAMES.difference(*TEXT_NAMES)


def _mean_words(cells: list[Any]) -> float:
    """Words in a filled cell. Repeats count once, so that a long product name does not pass for free text."""
    texts = [cell[:2000] for cell in cells if isinstance(cell, str) and cell.strip()]
    if not texts:
        return 0.0
    distinct = set(texts)
    mean = fmean(len(_WORD.findall(text)) for text in distinct)
    return min(mean, 1 + (mean - 1) * (len(distinct) / len(texts)) ** 0.5)
