"""Find columns by name, and find the one that holds the reviews."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any

# Folded names, in order of preference. Names within a tier tie, and length decides between them.
TEXT_NAMES = (
    {"text", "review", "reviewtext", "reviewbody", "reviewcontent", "fulltext"},
    {"reviews", "content", "body", "comment", "comments", "sentence", "tweet", "verbatim"},
    {"feedback", "message", "response", "answer", "opinion"},
)
RATING_NAMES = {"rating", "ratings", "stars", "star", "starrating", "score", "overall"}
ID_NAMES = {"id", "reviewid", "responseid", "respondentid", "commentid", "ticketid"}
LABEL_NAMES = {"label", "labels", "sentiment", "polarity", "class"}
KNOWN_NAMES = {"id", "date", "title", "product"}.union(*TEXT_NAMES, RATING_NAMES, LABEL_NAMES)

FREE_TEXT_WORDS = 1.5  # in the average cell
CLEARLY_LONGER = 2.0  # times the words of the next column
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|(?<!\S)[\"'(]?[^\W\d_]+(?![\w:/@])")


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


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
    # A column called "feedback" or "review" may hold only a flag or a score, so its name is not enough.
    free = [column for column in words if words[column] >= FREE_TEXT_WORDS]
    worded = free or [column for column in words if words[column]]
    named = [[column for column in worded if fold(column) in names] for names in TEXT_NAMES]
    blank = [column for column in head if fold(column) in TEXT_NAMES[0] and not any(head[column])]
    candidates = next(filter(None, [*named, blank, free]), [])
    longest = max(map(words.__getitem__, candidates), default=0)
    rivals = [column for column in candidates if words[column] * CLEARLY_LONGER >= longest]
    if len(rivals) == 1:
        return rivals[0]
    raise ValueError(
        f"cannot tell which column of {file} holds the reviews; "
        f"give --text-column one of {listed(rivals or list(head))}"
    )


def listed(columns: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(repr(str(column)[:60]) for column in columns[:most])
    return shown + (f" and {len(columns) - most:,} more" if len(columns) > most else "")


def _mean_words(cells: list[Any]) -> float:
    """Words in a filled cell. Repeats count once, so that a long product name does not pass for free text."""
    texts = [cell[:2000] for cell in cells if isinstance(cell, str) and cell.strip()]
    if not texts:
        return 0.0
    distinct = set(texts)
    mean = fmean(len(_WORD.findall(text)) for text in distinct)
    return min(mean, 1 + (mean - 1) * (len(distinct) / len(texts)) ** 0.5)
