"""The summary in a few lines of plain text."""

from collections.abc import Callable, Iterator
from typing import Any

from mcx.analysis.aspects import Aspect, Aspects
from mcx.analysis.themes import Themes
from mcx.report.breakdowns import ByRating, Slice
from mcx.report.overview import Overview

THEME_LISTS = {"complaint": ("Top problems", 10), "request": ("Top requests", 5), "praise": ("Strengths", 5)}
THEME_WIDTH = 34
SHOWN_ASPECTS = 8
SHOWN_SLICES = 12
BAR_WIDTH = 10
EXPRESSIONS_WIDTH = 40
KIND_WORDS = {"complaint": "a specific complaint", "request": "a request", "praise": "specific praise"}

# Takes a text and its role: "heading", "positive" or "negative".
Painter = Callable[[str, str], str]


def summary_lines(overview: Overview, paint: Painter | None) -> Iterator[str]:
    """With a `paint`, the lines have colour and bars."""
    summary = overview.summary
    style = paint or (lambda text, role: text)
    overall = Slice("", summary.sentiments)
    silent = {"had no text": overview.blank_rows, "gave no answer": summary.no_answers}
    aside = ", ".join(f"{count:,} more {what}" for what, count in silent.items() if count)
    counted = style(f"{overall.reviews:,} review{'s' * (overall.reviews != 1)}", "heading")
    yield f"{counted}: {_shares(overall)}" + (f" ({aside})" if aside else "")
    if summary.kinds.total():
        yield ", ".join(f"{summary.kinds[kind]:,} with {words}" for kind, words in KIND_WORDS.items())
    yield from _theme_lines(overview.themes, style)

    aspects = Aspects(overview.aspects.values())
    lists = {"positive": aspects.likes(SHOWN_ASPECTS), "negative": aspects.dislikes(SHOWN_ASPECTS)}
    width = max([10, *(len(_plain(aspect.name, 24)) for shown in lists.values() for aspect in shown)])
    for (polarity, shown), title in zip(lists.items(), ("Likes", "Dislikes"), strict=True):
        if shown:
            yield ""
            yield style(f"{title:<{width + 2}}  praise  criticism", "heading")
        for aspect in shown:
            bar = "■" * -(-BAR_WIDTH * _votes(aspect, polarity) // _votes(shown[0], polarity))
            drawn = paint(f"{bar:<{BAR_WIDTH + 2}}", polarity) if paint else ""
            words = _typical([words for words, _ in aspect.expressions[polarity][:3]])
            name = _plain(aspect.name, 24)
            yield f"  {name:<{width}} {aspect.praise:>7,} {aspect.criticism:>10,}  {drawn}{words}"

    for breakdown in overview.breakdowns:
        slices = [part for part in breakdown.slices() if part.reviews]
        slices = slices[-SHOWN_SLICES:] if breakdown.kind == "date" else slices[:SHOWN_SLICES]
        if slices:
            yield ""
            yield style(f"By {_plain(breakdown.column, 40)}", "heading")
        width = max((len(_plain(part.name, 30)) for part in slices), default=0)
        for part in slices:
            yield f"  {_plain(part.name, 30):<{width}} {part.reviews:>9,}  {_shares(part)}"
        if isinstance(breakdown, ByRating) and "positive" in summary.sentiments:
            agreeing, total = map(sum, zip(*breakdown.agreement().values(), strict=True))
            if total:
                yield f"  The sentiment agrees with {agreeing / total:.0%} of the high and low ratings."


def _theme_lines(themes: Themes, style: Painter) -> Iterator[str]:
    lists = {kind: themes.ranked(kind)[:count] for kind, (_, count) in THEME_LISTS.items()}
    width = max([12, *(len(_plain(theme.name, THEME_WIDTH)) for shown in lists.values() for theme in shown)])
    for kind, shown in lists.items():
        if shown:
            yield ""
            yield style(f"{THEME_LISTS[kind][0]:<{width + 2}} reviews   share", "heading")
        for theme in shown:
            name, terms = _plain(theme.name, THEME_WIDTH), _typical(list(theme.terms))
            yield f"  {name:<{width}} {theme.count(kind):>7,} {theme.share(kind):>7.1%}  {terms}".rstrip()
        if shown:
            yield f"  ({themes.unthemed(kind):.0%} of the {kind} statements fit no theme)"


def _votes(aspect: Aspect, polarity: str) -> int:
    return aspect.praise if polarity == "positive" else aspect.criticism


def _typical(expressions: list[str]) -> str:
    while len(expressions) > 1 and len(", ".join(expressions)) > EXPRESSIONS_WIDTH:
        expressions.pop()
    return _plain(", ".join(expressions), EXPRESSIONS_WIDTH)


def _shares(part: Slice) -> str:
    counts = sorted((+part.sentiments).items(), key=lambda entry: str(entry[0]), reverse=True)
    return (
        ", ".join(f"{n / part.reviews:.0%} {_plain(label, 30)}" for label, n in counts) or "nothing to read"
    )


def _plain(value: Any, longest: int) -> str:
    """A user's words, with nothing in them that a terminal would obey."""
    text = "".join(char if char.isprintable() else "?" for char in str(value))
    return text if len(text) <= longest else text[: longest - 3] + "..."
