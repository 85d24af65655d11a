"""The polarity of one opinion: a logistic regression on the words around it, and on what the sentiment
model makes of the expression, its neighbourhood, its sentence and its text.
"""

import numpy as np

from mcx._softmax import softmax
from mcx._types import POLARITIES, Array, Coded, Column, bounds_of, owners_of, tokens_in
from mcx.crf.settings import Settings
from mcx.targets.bags import BagModel
from mcx.targets.context import Context, Gathered
from mcx.targets.learning import Lesson
from mcx.targets.marks import Marks
from mcx.targets.spans import enclosing, unique_spans, widened
from mcx.targets.statements import revised_shares

REACH = 4
# Each of these columns is 0, which switches its templates off, except at the tokens that it names.
_GAPS = np.array([*range(-REACH, 0), 0, 0, *range(1, REACH + 1)])  # the centre's first token, then its others
_ROLES = {
    name: np.concatenate([applies * (lone + 2 * (_GAPS > 0)) for lone in (1, 2)])
    for name, applies in {
        "inside": _GAPS == 0,
        "near": (_GAPS != 0) & (abs(_GAPS) <= 2),
        "far": abs(_GAPS) > 2,
        "first": np.arange(len(_GAPS)) == REACH,
    }.items()
}
ROLES = (*_ROLES, "target")
TEMPLATES = [
    "inside|word",
    "inside|word[-1]|word",
    "inside|class3",
    "inside|polarity|tag",
    "inside|word[-1]|polarity",
    "inside|word[-1]|class2",
    "inside|suffix3",
    "inside|word|target",
    "near|word",
    "near|polarity",
    "far|word",
    "first",
    "first|word[-1]",
    "first|word[-2]|word[-1]",
    "first|target",
    "first|word[-1]|class1",
]
_LEANING = np.array([-4, -2, -1, 0, 1, 2, 4])  # of each class of word polarity
N_SCOPES = 4
N_SCORES = 3 * N_SCOPES
SETTINGS = Settings(c2=1.5, delta=1e-3, all_possible_states=True)
NEGLIGIBLE = 0.05
BALANCE = 0.3  # rarer polarities weigh more, by this power of their rarity: complaints matter most


PolarityModel = BagModel  # its name in release 1.0's pickles


def polarity_lesson(context: Context, marks: Marks) -> Lesson:
    """From opinions that have a polarity and at least one span."""
    columns, bounds, scores = _describe(context, marks.targets, marks.expressions)
    counts = np.bincount(marks.polarities)
    weights = (counts.max() / counts[marks.polarities]) ** BALANCE
    return Lesson(columns, bounds, marks.polarities, len(POLARITIES), marks.texts, weights, scores=scores)


def polarity_shares(model: BagModel, context: Context, targets: Array, expressions: Array) -> Array:
    """Each opinion's probability of each polarity, weighed against its statement if that is known."""
    shares = softmax(model.logits(*_describe(context, targets, expressions)))
    if context.judgements is None:
        return shares
    judging = np.where(expressions < 0, targets, expressions)
    return revised_shares(shares, (judging.sum(axis=1) - 1) // 2, context.judgements)


def _describe(context: Context, targets: Array, expressions: Array) -> tuple[Gathered, Array, Array]:
    """Return the columns of the tokens around each opinion, their bounds, and each opinion's sentiment scores."""
    lone = expressions[:, 0] < 0  # with no expression, the words around the target must tell
    centres = np.where(lone[:, None], targets, expressions)
    windows = widened(centres, REACH, context.tokens.sentence_bounds)
    places, bounds = tokens_in(windows)
    rows = owners_of(bounds)
    # A role depends on the distance before or after the centre, and on whether the opinion is lone.
    before, after = centres[:, 0].take(rows) - places, places - centres[:, 1].take(rows) + 1
    codes = REACH + np.where(before >= 0, -before, after.clip(0) + 1) + len(_GAPS) * lone.take(rows)
    last_words = context.columns["word"][targets[:, 1].clip(1) - 1]
    roles: dict[str, Column] = {name: Coded(values, codes) for name, values in _ROLES.items()}
    roles["target"] = Coded(np.where(targets[:, 0] < 0, np.uint64(1), last_words), rows)
    return Gathered(context.columns, places, roles), bounds, _sentiment_scores(context, centres, windows)


def _sentiment_scores(context: Context, centres: Array, windows: Array) -> Array:
    tokens = context.tokens
    # Several opinions may share an expression, which is scored once.
    spans, which = unique_spans(np.concatenate([centres, windows]), len(tokens) + 1)
    near = context.domain.log_odds(tokens, spans)
    # A running total, so that the leaning of any sentence or text is the difference of two entries.
    leaning = bounds_of(_LEANING.take(np.asarray(context.columns["polarity"]) - 1, mode="clip"))
    wide = [enclosing(centres, bounds) for bounds in (tokens.sentence_bounds, tokens.text_bounds)]
    odds = np.stack(
        [*near[which].reshape(2, -1), *(np.diff(leaning[s])[:, 0] / np.sqrt(np.diff(s)[:, 0]) for s in wide)],
        1,
    )
    return np.hstack([np.tanh(odds / 4), np.tanh(odds), np.abs(np.tanh(odds / 2))])
