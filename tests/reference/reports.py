"""Reports from findings that are written out by hand, so that they are tested apart from the models."""

import random
import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from mcx._types import KINDS, Catalogue, StatementTable, ThemeInfo, ThemeTable, bounds_of
from mcx.analysis.result import Analysis
from reference.marked import marked

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


def result_of(reviews, size=700):
    """A review is None or a list of statements, each ``(words as for `marked`, kind, theme or None)``."""
    names = list(dict.fromkeys(theme for review in reviews for *_, theme in review or () if theme))
    catalogue = Catalogue(tuple(ThemeInfo(name, (f"{name[:20]} term",), (), None) for name in names))
    parts = []
    for first in range(0, len(reviews), size):
        own = reviews[first : first + size]
        batch, findings = marked([review and " ".join(each[0] for each in review) for review in own], first)
        points, spans = [each for review in own for each in review or ()], []
        for review in own:
            ends = np.cumsum([len(re.sub(r"\{[-+=]|[][}]", "", each[0])) + 1 for each in review or ()])
            spans += zip([0, *ends], ends - 1, strict=False)
        statements = StatementTable(
            bounds_of([len(review or ()) for review in own]),
            np.array(spans, np.int32).reshape(-1, 2),
            np.array([KINDS.index(kind) for _, kind, _ in points], np.int8),
            np.full(len(points), 0.9),
            np.zeros(len(points), bool),
        )
        ids = np.array([names.index(theme) for *_, theme in points if theme], np.int32)
        themes = ThemeTable(bounds_of([bool(theme) for *_, theme in points]), ids)
        parts.append((batch, replace(findings, statements=statements, themes=themes, catalogue=catalogue)))
    return Analysis(parts)


def shop(count=1500, seed=0):
    """A result and its columns. Late parcels rise in July and cost two stars, and only kettles leak."""
    rng, reviews, columns = random.Random(seed), [], {"dates": [], "ratings": [], "groups": [], "ids": []}
    for row in range(count):
        day, product = (
            date(2025, 1, 1) + timedelta(row * 365 // count),
            rng.choice(["Kettle", "Fan", "מאוורר"]),
        )
        review, stars = [(f"I placed order {row} with them for my house.", "other", None)], rng.choice([4, 5])
        if rng.random() < (0.3 if day.month >= 7 else 0.05):
            review, stars = (
                [*review, ("and the [parcel] was {-late}.", "complaint", "late parcel")],
                stars - 2,
            )
        if product == "Kettle" and rng.random() < 0.3:
            review.append(("It {-leaks} on the worktop.", "complaint", "leaks"))
        if rng.random() < 0.5:
            part = rng.randrange(70)
            review.append((f"The [part{part}] is {{-bent}}.", "complaint", f"bent part{part}"))
        for rate, *point in [
            (0.1, "Please sell it in red.", "request", "more colours"),
            (0.5, "The [price] is {+low}.", "praise", "low price"),
            (0.05, "It smells of {-zebras}.", "complaint", None),
        ]:
            review += [tuple(point)] * (rng.random() < rate)
        reviews.append(review)
        for column, value in zip(columns.values(), (day, stars, product, f"R{row}"), strict=True):
            column.append(value)
    return result_of(reviews), columns
