"""The report's figures as plain values, for JSON."""

import json
from typing import Any

from mcx._types import KINDS
from mcx._version import __version__
from mcx.analysis.aspects import wilson
from mcx.records.json_rows import encoded_json
from mcx.report.comparison import FEWEST_REVIEWS
from mcx.report.overview import Entry, Group, Mention, Overview, Question, Slice

MOST_ASPECTS = 200
ASPECT_FIELDS = ("name", "reviews", "praise", "criticism", "net", "interval")


def as_json(overview: Overview) -> bytes:
    return encoded_json(json.dumps(_figures(overview), indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def _figures(overview: Overview) -> dict[str, Any]:
    summary = overview.summary
    return {
        "version": __version__,
        "rows": summary.rows,
        **_counts(overview.overall),
        "blank": overview.blank_rows,
        "no_answers": summary.no_answers,
        "copies": overview.copies,
        "kinds": dict(summary.kinds),
        "unthemed": {kind: overview.themes.unthemed(kind) for kind in summary.kinds},
        "warnings": overview.remarks.warnings,
        "notes": overview.remarks.notes,
        "dates": _dates(overview),
        "ratings": _ratings(overview),
        "themes": [_entry(entry, overview) for entry in overview.entries],
        "n_groups": overview.n_groups if "group" in overview.columns else None,
        "groups": list(map(_group, overview.groups)) if "group" in overview.columns else None,
        "columns": list(map(_question, overview.questions)) or None,
        "aspects": [
            {name: getattr(aspect, name) for name in ASPECT_FIELDS}
            for aspect in list(overview.aspects.values())[:MOST_ASPECTS]
        ],
    }


def _counts(part: Slice) -> dict[str, Any]:
    return {"reviews": part.reviews, "sentiments": {str(label): n for label, n in part.sentiments.items()}}


def _dates(overview: Overview) -> dict[str, Any] | None:
    if (timeline := overview.timeline) is None:
        return None
    first, last = map(str, timeline.span)
    periods = [
        {"start": str(day), **_counts(part)}
        for day, part in zip(timeline.starts, overview.periods, strict=True)
    ]
    return {
        "first": first,
        "last": last,
        "strays": timeline.strays,
        "period": timeline.unit,
        "periods": periods,
    }


def _ratings(overview: Overview) -> dict[str, Any] | None:
    if overview.mean_rating is None:
        return None
    levels = [{"rating": float(part.name), **_counts(part)} for part in overview.ratings]
    scale, score = overview.scale, overview.net_promoter_score
    return {"mean": overview.mean_rating, "scale": scale, "net_promoter_score": score, "levels": levels}


def _question(question: Question) -> dict[str, Any]:
    answers = question.answers
    themes = [
        {"name": each.entry.theme.name, "kind": each.entry.kind, "reviews": each.reviews, "share": each.share}
        for each in question.replies
    ]
    kinds = {kind: answers.kinds[kind] for kind in KINDS if kind != "other"}
    return answers.heading._asdict() | {"reviews": answers.reviews, "kinds": kinds, "themes": themes}


def _entry(entry: Entry, overview: Overview) -> dict[str, Any]:
    cost, change, timeline = entry.cost, entry.change, overview.timeline
    since = change and timeline and str(timeline.starts[change.since])
    return {
        "name": entry.theme.name,
        "kind": entry.kind,
        "reviews": entry.reviews,
        "share": entry.share,
        "copies": entry.copies,
        # Rounded, since the last bits of a matrix product depend on the machine.
        "stars_lost": cost and round(cost.stars, 8),
        "stars_lost_interval": cost and [round(cost.low, 8), round(cost.high, 8)],
        "trend": change and change.trend,
        "change": change and {"since": since, "before": change.before, "after": change.after},
        "by_period": timeline and timeline.counts(entry.rows).tolist(),
        "broader": entry.theme.broader,
        "terms": entry.theme.terms,
        "quote": entry.exhibits[0].quote,
    }


def _group(group: Group) -> dict[str, Any]:
    def mention(each: Mention) -> dict[str, Any]:
        return {
            "name": each.entry.theme.name,
            "kind": each.entry.kind,
            "reviews": each.reviews,
            "share": each.share,
            "interval": wilson(each.reviews, group.part.reviews),
            "stands_out": each.stands_out,
        }

    found = sorted((each for each in group.mentions if each.reviews), key=lambda each: -each.reviews)
    few = group.part.reviews < FEWEST_REVIEWS
    return {
        "name": group.part.name,
        **_counts(group.part),
        "too_few": few,
        "themes": list(map(mention, found)),
    }
