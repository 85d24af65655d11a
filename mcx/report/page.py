"""The report: one HTML page that needs no network. Every list in it is capped, so its size is too."""

from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from mcx._version import __version__
from mcx.analysis.aspects import Aspect, Aspects, Quote, salience, wilson
from mcx.analysis.highlight import highlight, printable
from mcx.analysis.summary import NEGATIVE, POSITIVE, Summary
from mcx.report.breakdowns import Slice
from mcx.report.overview import Overview

MAX_ASPECTS = 200
MAX_GROUPS = 30
MAX_CLASSES = 8
HEADLINE_ASPECTS = 6
LONGEST_NAME = 100
_COLOURS = {"positive": "var(--praise)", "negative": "var(--criticism)", "neutral": "var(--neutral)"}
_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")


class Point(NamedTuple):
    """One period of the trend. Shares run from 0 to 1, and so does `x`."""

    period: Slice
    x: float
    share: float
    low: float
    high: float


def render(title: str, overview: Overview) -> str:
    summary, by_key = overview.summary, overview.aspects
    aspects = Aspects(by_key.values())
    likes, dislikes = aspects.likes(HEADLINE_ASPECTS), aspects.dislikes(HEADLINE_ASPECTS)
    wanted = {aspect.name for aspect in (*likes, *dislikes, *aspects.dislikes(MAX_ASPECTS // 4))}
    chosen = sorted(aspects, key=lambda aspect: aspect.name not in wanted)[:MAX_ASPECTS]
    listed = sorted(chosen, key=lambda aspect: -aspect.reviews)
    classes = _classes(summary)
    sections = {breakdown.kind: breakdown for breakdown in overview.breakdowns}
    page = (
        _environment()
        .get_template("report.html")
        .render(
            title=title,
            caveats=overview.caveats,
            version=__version__,
            overall=Slice("", summary.sentiments),
            blank_rows=overview.blank_rows,
            no_answers=summary.no_answers,
            classes=classes,
            lead=next(iter(classes), "positive"),
            polar={"positive", "negative"} <= set(classes),
            likes=_with_quotes(likes, "positive"),
            dislikes=_with_quotes(dislikes, "negative"),
            general=overview.general,
            aspects=listed,
            anchors={aspect.name: f"aspect-{number}" for number, aspect in enumerate(listed)},
            aspect_count=len(aspects),
            exact=summary.mentions.exact,
            sections=sections,
            most_groups=MAX_GROUPS,
            standing_out=lambda group, side: _standing_out(group, side, by_key),
            trend=_trend,
        )
    )
    return printable(page)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mcx.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format,
        percent="{:.0%}".format,
        length_of="{:.2%}".format,
        signed=lambda net: f"{round(100 * net):+d}".replace("-", "−").replace("+0", "0"),
        short=lambda name: str(name) if len(str(name)) <= LONGEST_NAME else str(name)[:LONGEST_NAME] + "…",
        marked=_marked,
    )
    return environment


def _with_quotes(aspects: list[Aspect], polarity: str) -> list[tuple[Aspect, Quote]]:
    """Each aspect with its best quote, from a review that the list has not yet quoted if there is one."""
    chosen: list[tuple[Aspect, Quote]] = []
    for aspect in aspects:
        quoted = {quote.row for _, quote in chosen}
        fitting = (quote for quote in aspect.quotes if quote.polarity == polarity)
        chosen.append((aspect, min(fitting, key=lambda quote: quote.row in quoted)))
    return chosen


def _marked(quote: Quote) -> Markup:
    return highlight(quote.text, [quote])


def _classes(summary: Summary) -> dict[Any, str]:
    """The sentiments to draw, in order, and their colours. The first is the one that figures quote."""
    if set(summary.sentiments) <= set(_COLOURS):
        return {
            label: _COLOURS[label]
            for label in ("positive", "neutral", "negative")
            if label in summary.sentiments
        }
    commonest = [label for label, _ in summary.sentiments.most_common(MAX_CLASSES)]
    return dict(zip(commonest, _OKABE_ITO, strict=False))


def _standing_out(group: Slice, side: str, by_key: dict[str, Aspect]) -> list[tuple[str, int]]:
    """The names and counts of the aspects that one group's reviews most praise, or most criticise."""
    wanted, other = (POSITIVE, NEGATIVE) if side == "positive" else (NEGATIVE, POSITIVE)
    counts = {key: n for (key, polarity), n in group.votes.items() if polarity == wanted and key in by_key}
    ranked = sorted(
        counts, key=lambda key: (-salience(counts[key], counts[key] + group.votes[key, other]), key)
    )
    return sorted(((by_key[key].name, counts[key]) for key in ranked[:3]), key=lambda entry: -entry[1])


def _trend(periods: list[Slice], label: Any) -> list[Point]:
    points = []
    for position, period in enumerate(periods):
        if period.reviews:
            count, x = period.sentiments[label], (position + 0.5) / len(periods)
            points.append(Point(period, x, count / period.reviews, *wilson(count, period.reviews)))
    return points
