"""Findings written out by hand, so that summaries and writers are tested apart from the models."""

import re

import numpy as np

from mcx._types import Catalogue, OpinionTable, StatementTable, ThemeInfo, ThemeTable, bounds_of
from mcx.analysis.batches import Batch, Findings
from mcx.analysis.summarizer import Summarizer

CATALOGUE = Catalogue((ThemeInfo("=faults", ("bad",), (), None),))  # the theme of every complaint
_MARK = re.compile(r"\[(.*?)\]|\{([-+=])(.*?)\}", re.DOTALL)


def marked(reviews, first_row=0, cells=None):
    """In ``The [lid] is {-flimsy}``, each expression judges the last target before it, if there is one."""
    texts, rows, counts, sentiments = [], [], [], []
    for review in reviews:
        text = review and _MARK.sub(lambda mark: mark[1] or mark[3], review)
        target, opinions, removed = (-1, -1), [], 0
        for mark in _MARK.finditer(review or ""):
            words = mark[1] or mark[3]
            span = (mark.start() - removed, mark.start() - removed + len(words))
            removed += len(mark[0]) - len(words)
            if mark[1]:
                target = span
            else:
                opinions.append((*target, *span, 0, len(text), "-=+".index(mark[2])))
        texts.append(text)
        rows += opinions
        counts.append(len(opinions))
        sentiments.append(int("{-" not in review) if review else -1)
    table = np.array(rows, dtype=np.int32).reshape(-1, 7)
    opinions = OpinionTable(
        bounds_of(counts),
        *(table[:, at : at + 2] for at in (0, 2, 4)),
        table[:, 6].astype(np.int8),
        np.full(len(table), 0.75),
        table[:, 0] >= 0,
    )
    extras = cells or [()] * len(texts)
    batch = Batch(first_row, texts, [(text, *extra) for text, extra in zip(texts, extras, strict=True)])
    # Each text that has a sentiment is one statement: a complaint, or praise that is general if it judges nothing.
    stated = np.flatnonzero(np.array(sentiments) >= 0)
    statements = StatementTable(
        bounds_of(np.array(sentiments) >= 0),
        np.array([(0, len(texts[row])) for row in stated], np.int32).reshape(-1, 2),
        2 * np.array(sentiments, np.int8)[stated],
        np.full(len(stated), 0.5),
        np.array(counts)[stated] == 0,
    )
    themes = ThemeTable(bounds_of(statements.kinds == 0), np.zeros(np.sum(statements.kinds == 0), np.int32))
    probabilities = np.full(len(texts), 0.9)
    return batch, Findings(
        ["negative", "positive"], np.array(sentiments), probabilities, opinions, statements, themes, CATALOGUE
    )


def summarised(reviews, groups=None, size=1000, first_row=0, brief=False):
    summarizer = Summarizer(groups, brief)
    for start in range(0, len(reviews), size):
        summarizer.add(*marked(reviews[start : start + size], first_row + start))
    return summarizer.summary()
