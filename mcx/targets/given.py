"""The targets that a caller asks about, as spans or as terms."""

import re
from collections.abc import Iterable, Sequence
from operator import index as as_integer
from typing import Any, NamedTuple

import numpy as np

from mcx._frames import plain
from mcx._types import POLARITIES, Array, Opinion, Span
from mcx.text.tokens import Tokens, check_texts

ABSENT = Opinion(None, None)


class Asked(NamedTuple):
    """Each question is one target, with the places where it stands: one for a span, and any number for a term."""

    texts: list[int]
    mentions: list[list[Span]]


def ask_targets(texts: list[str], targets: Iterable[Iterable[Any]]) -> Asked:
    listed, asked = list(plain(targets)), Asked([], [])
    if isinstance(targets, str) or any(isinstance(each, str) for each in listed):
        raise TypeError(
            "targets must have a list for each text; to look for words in all the texts, use terms="
        )
    if len(listed) != len(texts):
        raise ValueError(f"there are {len(texts):,} texts but {len(listed):,} lists of targets")
    for row, (text, own) in enumerate(zip(texts, listed, strict=True)):
        if isinstance(own, Span) or not isinstance(own, Iterable):
            raise TypeError(f"targets[{row}] must be a list, [] for none; got {own!r:.60}")
        for number, target in enumerate(own):
            place = f"targets[{row}][{number}]"
            asked.texts.append(row)
            is_term = isinstance(target, str)
            asked.mentions.append(
                _mentions(_pattern([target], place), text) if is_term else [_span(target, text, place)]
            )
    return asked


def ask_terms(texts: list[str], terms: str | Iterable[str]) -> Asked:
    """Each mention of any of the terms is a question of its own."""
    pattern = _pattern([terms] if isinstance(terms, str) else check_texts(terms, "terms"), "terms")
    found = [(row, span) for row, text in enumerate(texts) for span in _mentions(pattern, text)]
    return Asked([row for row, _ in found], [[span] for _, span in found])


def token_spans(tokens: Tokens, owners: Array, characters: Array) -> tuple[Array, Array]:
    """The tokens that each span touches, within the sentence of the first; and whether it touches any."""
    firsts, ends = (tokens.at_characters(owners, edge) for edge in characters.T)
    firsts -= (firsts > tokens.text_bounds[owners]) & (
        np.append(tokens.ends, 0)[firsts - 1] > characters[:, 0]
    )
    limits = tokens.sentence_bounds.take(
        np.searchsorted(tokens.sentence_bounds, firsts, "right"), mode="clip"
    )
    return np.stack([firsts, np.minimum(ends, limits)], axis=1), firsts < ends


def answer(mentions: Sequence[Span], shares: Array, expressions: Array) -> Opinion:
    """One opinion on a target, from its mentions' `shares` of the polarities and the characters that say each.

    The mention that is least likely to be neutral speaks for all.
    """
    if not mentions:
        return ABSENT
    best = int(shares[:, POLARITIES.index("neutral")].argmin())
    code = int(shares[best].argmax())
    start, end = expressions[best, code].tolist()
    return Opinion(
        mentions[best], Span(start, end) if start >= 0 else None, POLARITIES[code], float(shares[best, code])
    )


def _pattern(terms: Sequence[str], place: str) -> re.Pattern[str]:
    """It finds whole words in any case and spacing, and the longest term first."""
    if not terms or not all(term.strip() for term in terms):
        raise ValueError(f"{place} must be one term or more, and none may be blank")
    spaced = (r"\s+".join(map(re.escape, term.split())) for term in sorted(terms, key=len, reverse=True))
    edge = r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"  # scripts with no spaces have no edges of words
    return re.compile(f"(?<!{edge})(?:{'|'.join(spaced)})(?!{edge})", re.IGNORECASE)


def _mentions(pattern: re.Pattern[str], text: str) -> list[Span]:
    return [Span(*match.span()) for match in pattern.finditer(text)]


def _span(target: Any, text: str, place: str) -> Span:
    try:
        start, end = map(as_integer, target)
    except (TypeError, ValueError):
        raise TypeError(f"{place} is {target!r:.60}, not a term or an mcx.Span(start, end)") from None
    if not 0 <= start < end <= len(text):
        raise ValueError(
            f"{place} is ({start}, {end}), which is no span of a text of {len(text):,} characters"
        )
    return Span(start, end)
