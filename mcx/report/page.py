"""The report: one HTML page that needs no network. Its lists are capped, and reviews fill the room that is left."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from mcx._version import __version__
from mcx.analysis.aspects import Aspect, Aspects, wilson
from mcx.analysis.highlight import escaped, highlight, mark_spans, printable
from mcx.report.charts import SIZE, Chart
from mcx.report.comparison import FEWEST_REVIEWS
from mcx.report.evidence import Exhibit
from mcx.report.figures import MOST_ASPECTS
from mcx.report.overview import Entry, Overview

MOST_BYTES = 4_800_000
EVIDENCE_BYTES = 1_000_000, 3_000_000  # the least and the most that reviews get
MOST_CLASSES = 8
MOST_QUESTIONS, MOST_REPLIES = 40, 8  # columns of text, and themes under each
LONGEST_REMARK = 600
LONGEST_NAME = 100
_COLOURS = {"positive": "var(--praise)", "neutral": "var(--neutral)", "negative": "var(--criticism)"}
_OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")


class Listing(NamedTuple):
    """How the page shows the themes of one kind."""

    title: str
    noun: str  # for its statements
    most: int
    headlines: int


LISTINGS = {
    "complaint": Listing("Problems", "complaints", 100, 6),
    "request": Listing("Requests", "requests", 30, 3),
    "praise": Listing("Strengths", "praise", 40, 3),
    "other": Listing("Other mentions", "other statements", 20, 0),  # only a user's own themes have them
}


def render(overview: Overview) -> str:
    shown: dict[Entry | str, list[Markup]] = {}
    for portion in (1, 0.5, 0.25, 0.1):  # of each list. Only very long names and quotes need less than all
        listed = {
            kind: [entry for entry in overview.ranked(kind) if entry.reviews > 1][
                : int(portion * listing.most)
            ]
            for kind, listing in LISTINGS.items()
        }
        environment = _environment()
        environment.globals.update(_context(overview, listed, int(portion * MOST_ASPECTS)), shown=shown)
        template = environment.get_template("report.html")
        if (room := MOST_BYTES - len(printable(template.render()).encode())) >= EVIDENCE_BYTES[0]:
            break
    room = min(room, EVIDENCE_BYTES[1])
    draw = environment.get_template("themes.html").module.review  # type: ignore[attr-defined]
    for owner, exhibit in _in_turn(overview, listed):
        html = Markup(printable(draw(exhibit, overview.particulars(exhibit.row))))
        if (room := room - len(html.encode())) < 0:
            break
        shown.setdefault(owner, []).append(html)
    return printable(template.render())


def _in_turn(overview: Overview, listed: dict[str, list[Entry]]) -> Iterator[tuple[Entry | str, Exhibit]]:
    """Each list's reviews, dealt out so that all get some, and the leading problems most. A kind owns the unthemed."""
    turns: list[tuple[float, Entry | str, Exhibit]] = []
    for kind, entries in listed.items():
        owners: list[tuple[Entry | str, list[Exhibit]]] = [(entry, entry.exhibits) for entry in entries]
        owners += [(kind, overview.unthemed[kind])] * (kind != "other")
        for rank, (owner, exhibits) in enumerate(owners):
            step = (10 + min(rank, 30)) * (1 if kind == "complaint" else 3)
            turns += [(step * turn, owner, exhibit) for turn, exhibit in enumerate(exhibits)]
    return (turn[1:] for turn in sorted(turns, key=lambda turn: turn[0]))


def _context(overview: Overview, listed: dict[str, list[Entry]], most_aspects: int) -> dict[str, Any]:
    classes, timeline = _classes(overview), overview.timeline
    lead, entries = next(iter(classes), "positive"), [entry for each in listed.values() for entry in each]
    charts: dict[Entry | None, Chart | None] = {}
    if timeline:
        charts = {entry: Chart.of(timeline, timeline.counts(entry.rows)) for entry in entries}
        charts[None] = Chart.of(timeline, np.array([part.sentiments[lead] for part in overview.periods]), 1)
    return {
        "overview": overview,
        "version": __version__,
        "classes": classes,
        "lead": lead,
        "polar": {"positive", "negative"} <= set(classes),
        "listings": LISTINGS,
        "listed": listed,
        "linked": set(entries),
        "changed": [entry for entry in entries if entry.change],
        "charts": charts,
        "size": SIZE,
        "aspects": _listed_aspects(Aspects(overview.aspects.values()), most_aspects),
        "fewest_reviews": FEWEST_REVIEWS,
        "most_questions": MOST_QUESTIONS,
        "most_replies": MOST_REPLIES,
        "wilson": wilson,
    }


def _listed_aspects(aspects: Aspects, most: int) -> list[Aspect]:
    """The most discussed, and the most criticised even if few discuss them."""
    wanted = {aspect.name for aspect in aspects.dislikes(most // 4)}
    chosen = sorted(aspects, key=lambda aspect: aspect.name not in wanted)[:most]
    return sorted(chosen, key=lambda aspect: -aspect.reviews)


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
        percent=_percent,
        length_of="{:.2%}".format,
        day="{0.day} {0:%b %Y}".format,
        stars=lambda stars, digits=3: f"{round(stars, digits) + 0:.{digits}f}".replace("-", "−"),
        signed=lambda net: f"{round(100 * net):+d}".replace("-", "−").replace("+0", "0"),
        short=lambda name: _cut(str(name), LONGEST_NAME),
        # Isolated, so that a right-to-left name does not swap places with the number beside it.
        name=lambda name: Markup("<bdi>{}</bdi>").format(_cut(str(name), LONGEST_NAME)),
        sentence=lambda text: _cut(text[:1].upper() + text[1:].removesuffix("."), LONGEST_REMARK) + ".",
        words=escaped,
        marked=lambda quote: highlight(quote.text, [quote]),
        statements_marked=lambda exhibit: mark_spans(exhibit.text, exhibit.spans),
    )
    return environment


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def _percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}".replace(".0%", "%") if share < 0.0995 or share > 0.995 else f"{share:.0%}"


def _classes(overview: Overview) -> dict[Any, str]:
    """The sentiments to draw, in order, and their colours. The first is the one that figures quote."""
    sentiments = overview.summary.sentiments
    if set(sentiments) <= set(_COLOURS):
        return {label: colour for label, colour in _COLOURS.items() if label in sentiments}
    return dict(zip((label for label, _ in sentiments.most_common(MOST_CLASSES)), _OKABE_ITO, strict=False))
