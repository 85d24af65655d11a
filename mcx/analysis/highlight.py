"""Texts as HTML, with their targets and expressions marked. Everything from a user is escaped here."""

import html
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from markupsafe import Markup, escape

from mcx._types import Statement

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,30};")  # without its semicolon it is rather part of an address: a&copy=2
# The underline differs as well as the colour, for colour-blind readers and for print.
_STYLES = {
    "positive": "background:#dcebf8;border-bottom:2px solid #1769aa",
    "negative": "background:#fde6d2;border-bottom:2px dotted #b54a00",
    "neutral": "background:#e9ebee",
}
_TONES = {"complaint": "negative", "request": "neutral", "praise": "positive"}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def highlight(text: str, opinions: Sequence[Any], inline_style: bool = False) -> Markup:
    """Targets are bold, and expressions are marked by polarity. Spans may overlap."""
    targets = [opinion.target for opinion in opinions if opinion.target]
    expressions = {
        opinion.expression: opinion.polarity or "neutral" for opinion in opinions if opinion.expression
    }
    cuts = {0, len(text), *(min(edge, len(text)) for span in (*targets, *expressions) for edge in span)}
    pieces = []
    for start, end in pairwise(sorted(cuts)):
        piece = escaped(text[start:end])
        if any(span.start <= start < span.end for span in targets):
            piece = Markup("<b>{}</b>").format(piece)
        if polarity := next((p for span, p in expressions.items() if span.start <= start < span.end), None):
            if inline_style:
                piece = Markup('<mark style="color:#111;{}">{}</mark>').format(_STYLES[polarity], piece)
            else:
                piece = Markup('<mark class="{}">{}</mark>').format(polarity, piece)
        pieces.append(piece)
    return Markup().join(pieces)


def mark_spans(text: str, spans: Sequence[tuple[int, int]]) -> Markup:
    """The spans may not overlap."""
    edges = [0, *sorted(edge for span in spans for edge in span), len(text)]
    pieces = (escaped(text[start:end]) for start, end in pairwise(edges))
    return Markup().join(
        Markup("<mark>{}</mark>").format(each) if at % 2 else each for at, each in enumerate(pieces)
    )


def list_statements(text: str, statements: Sequence[Statement]) -> Markup:
    """A line for each statement that is more than a fact, after its kind and themes."""
    lines = []
    for each in (each for each in statements if each.kind in _TONES):
        label = ", ".join(["general " * each.general + each.kind, *map(printable, each.themes)])
        mark = Markup('<mark style="color:#111;{}">{}</mark> ').format(_STYLES[_TONES[each.kind]], label)
        lines.append(mark + escaped(text[slice(*each.span)]))
    return Markup("<br>").join(lines)


def escaped(text: str) -> Markup:
    """A user's words as HTML. What a site left of its own markup is read as the tokeniser reads it."""
    return escape(printable(_ENTITY.sub(lambda match: html.unescape(match[0]), _LINE_BREAK.sub(" ", text))))


def html_table(columns: Iterable[str], rows: Sequence[Iterable[Any]], total: int) -> str:
    """The first `rows` of `total`, for a notebook."""

    def line(tag: str, cells: Iterable[Any]) -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(c)}</{tag}>' for c in cells) + "</tr>"
        )

    more = f"<p>{len(rows)} of {total:,} shown</p>" if total > len(rows) else ""
    # The classes stop a notebook from typesetting what lies between two prices as mathematics.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return opening + line("th", columns) + "".join(line("td", row) for row in rows) + "</table>" + more
