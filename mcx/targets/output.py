"""Spans of tokens, as spans of the caller's characters."""

import numpy as np

from mcx._types import Array, OpinionTable, bounds_of
from mcx.syntax.annotations import Annotations
from mcx.targets.marks import Marks
from mcx.targets.spans import enclosing
from mcx.text.tokens import Tokens


def characters_of(tokens: Tokens, spans: Array) -> Array:
    """NO_SPAN stays as it is."""
    found = np.stack([tokens.starts[spans[:, 0]], tokens.ends[spans[:, 1].clip(1) - 1]], axis=1)
    return np.where(spans < 0, np.int32(-1), found)


def opinion_table(
    syntax: Annotations, opinions: Marks, scores: Array, rows: Array, given: Array | None
) -> OpinionTable:
    """Put opinions into reading order. `given` holds the characters of given expressions, which stay as they are."""
    tokens = syntax.tokens
    places = np.where(opinions.expressions < 0, opinions.targets, opinions.expressions)
    order = np.lexsort((opinions.targets[:, 0], places[:, 0]))
    opinions, places, rows = opinions[order], places[order], rows[order]

    expressions = characters_of(tokens, opinions.expressions)
    if given is not None:
        expressions[rows >= 0] = given[rows[rows >= 0]]
    nouns = bounds_of(syntax.tags.among("NOUN", "PROPN", "X"))
    return OpinionTable(
        bounds=bounds_of(np.bincount(opinions.texts, minlength=tokens.n_texts)),
        targets=characters_of(tokens, opinions.targets),
        expressions=expressions,
        sentences=characters_of(tokens, enclosing(places, tokens.sentence_bounds)),
        polarities=opinions.polarities.astype(np.int8),
        confidences=scores[order],
        nominal=nouns[opinions.targets[:, 1]] > nouns[opinions.targets[:, 0]],
    )
