"""The summary in a few lines of plain text."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from mcx.analysis.aspects import Aspect, Aspects
from mcx.report.overview import Overview, Slice

THEME_LISTS = {"complaint": ("Top problems", 10), "request": ("Top requests", 5), "praise": ("Strengths", 5)}
THEME_WIDTH = 34
SHOWN_ASPECTS = 8
SHOWN_SLICES = 12
SHOWN_REPLIES = 3
MOVING_TOGETHER = 5  # of the top problems
BAR_WIDTH = 10
EXPRESSIONS_WIDTH = 40
KIND_WORDS = {"complaint": "a specific complaint", "request": "a request", "praise": "specific praise"}

# Takes a text and its role: "heading", "positive" or "negative".
Painter = Callable[[str, str], str]


def summary_lines(overview: Overview, paint: Painter | None) -> Iterator[str]:
    """With a `paint`, the lines have colour and bars."""
    summary = overview.summary
    style = paint or (lambda text, role: text)
    overall = overview.overall
    silent = {"had no text": overview.blank_rows, "gave no answer": summary.no_answers}
    aside = ", ".join(f"{count:,} more {what}" for what, count in silent.items() if count)
    counted = style(f"{overall.reviews:,} review{'s' * (overall.reviews != 1)}", "heading")
    yield f"{counted}: {_shares(overall)}" + (f" ({aside})" if aside else "")
    if summary.kinds.total():
        yield ", ".join(f"{summary.kinds[kind]:,} with {words}" for kind, words in KIND_WORDS.items())
    yield from _theme_lines(overview, style)
    yield from _question_lines(overview, style)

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

    yield from _slice_lines(overview, style)


def _theme_lines(overview: Overview, style: Painter) -> Iterator[str]:
    lists = {kind: overview.ranked(kind)[:count] for kind, (_, count) in THEME_LISTS.items()}
    width = max(
        [12, *(len(_plain(each.theme.name, THEME_WIDTH)) for shown in lists.values() for each in shown)]
    )
    for kind, shown in lists.items():
        if not shown:
            continue
        costly, changing = any(each.cost for each in shown), any(each.change for each in shown)
        yield ""
        yield style(
            f"{THEME_LISTS[kind][0]:<{width + 2}} reviews   share{'  stars lost' * costly}", "heading"
        )
        for entry in shown:
            figures = f"{entry.reviews:>7,} {entry.share:>7.1%}"
            figures += f"{f'{entry.cost.stars:.3f}' if entry.cost else '':>12}" * costly
            figures += f"  {entry.change.trend if entry.change else '':<7}" * changing
            name, terms = _plain(entry.theme.name, THEME_WIDTH), _typical(list(entry.theme.terms))
            yield f"  {name:<{width}} {figures}  {'(mostly copies) ' * entry.mostly_copies}{terms}".rstrip()
        yield f"  ({overview.themes.unthemed(kind):.0%} of the {kind} statements fit no theme)"
        trends = Counter(each.change.trend for each in shown if each.change)
        if kind == "complaint" and max(trends.values(), default=0) >= MOVING_TOGETHER:
            yield "  (So many move together that the mood, or the mix of products or writers, may have changed.)"


def _question_lines(overview: Overview, style: Painter) -> Iterator[str]:
    for answers, replies in overview.questions[:SHOWN_SLICES]:
        kinds = ", ".join(f"{answers.kinds[kind]:,} with {words}" for kind, words in KIND_WORDS.items())
        yield ""
        yield style(f"In {_plain(answers.label, 80)}", "heading")
        yield f"  {answers.reviews:,} answer{'s' * (answers.reviews != 1)}: {kinds}"
        for each in replies[:SHOWN_REPLIES]:
            name = _plain(each.entry.theme.name, THEME_WIDTH)
            yield f"  {name:<{THEME_WIDTH}} {each.reviews:>7,} {each.share:>7.1%}  {each.entry.kind}"


def _slice_lines(overview: Overview, style: Painter) -> Iterator[str]:
    periods = [part for part in overview.periods if part.reviews]
    parts = {
        "group": [group.part for group in overview.groups[:SHOWN_SLICES]],
        "date": periods[-SHOWN_SLICES:],
        "rating": overview.ratings[:SHOWN_SLICES],
    }
    totals = {"group": overview.n_groups, "date": len(periods), "rating": len(overview.ratings)}
    for kind, column in overview.columns.items():
        if shown := len(parts[kind]):
            some = f" ({'the last ' * (kind == 'date')}{shown} of {totals[kind]:,})" * (shown < totals[kind])
            yield ""
            yield style(f"By {_plain(column.label, 80)}", "heading") + some
        width = max((len(_plain(part.name, 30)) for part in parts[kind]), default=0)
        for part in parts[kind]:
            yield f"  {_plain(part.name, 30):<{width}} {part.reviews:>9,}  {_shares(part)}"
    if overview.net_promoter_score is not None:
        yield f"  The net promoter score is {round(overview.net_promoter_score):+d}."
    total = sum(reviews for _, reviews in overview.agreement.values())
    if total and "positive" in overview.summary.sentiments:
        agreeing = sum(count for count, _ in overview.agreement.values())
        yield f"  The sentiment agrees with {agreeing / total:.0%} of the high and low ratings."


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
