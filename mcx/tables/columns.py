"""Find columns by name."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Folded names, in order of preference. Names within a tier tie, and length decides between them.
TEXT_NAMES = (
    {"text", "review", "reviewtext", "reviewbody", "reviewcontent", "fulltext"},
    {"reviews", "content", "body", "comment", "comments", "sentence", "tweet", "verbatim"},
    {"feedback", "message", "response", "answer", "opinion"},
)
RATING_NAMES = {"rating", "ratings", "stars", "star", "starrating", "score", "overall"}
ID_NAMES = {"id", "reviewid", "responseid", "respondentid", "commentid", "ticketid"}
LABEL_NAMES = {"label", "labels", "sentiment", "polarity", "class"}
KNOWN_NAMES = {"id", "date", "title", "product", "timestamp", "pros", "cons"}.union(
    *TEXT_NAMES, RATING_NAMES, LABEL_NAMES
)


@lru_cache(maxsize=1 << 15)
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


def listed(columns: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(repr(str(column)[:150] + "…" * (len(str(column)) > 150)) for column in columns[:most])
    return shown + (f" and {len(columns) - most:,} more" if len(columns) > most else "")
