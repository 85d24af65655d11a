"""The polarity of one opinion: a logistic regression on the words around it, and on what the sentiment
model makes of the expression, its neighbourhood, its sentence and its text.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from mcx._archive import State, require
from mcx._forks import cached_property
from mcx._softmax import softmax
from mcx._types import POLARITIES, Array, Coded, Column, bounds_of, owners_of, tokens_in
from mcx.crf.sequences import Sequences
from mcx.crf.templates import Templates
from mcx.crf.training import Settings
from mcx.crf.weights import Weights
from mcx.targets.context import TOKEN_COLUMNS, Context, Gathered
from mcx.targets.domain import log_odds
from mcx.targets.learning import fit_twice
from mcx.targets.marks import Marks
from mcx.targets.spans import enclosing, unique_spans, widened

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
BALANCE = 0.3  # rarer polarities weigh more, by this power of their rarity: complaints matter most


@dataclass(frozen=True)
class PolarityModel:
    templates: Templates
    weights: Weights

    @classmethod
    def fit(cls, context: Context, marks: Marks, held_out: Array, n_jobs: int | None) -> tuple[Self, Self]:
        """Train on opinions that have a polarity and at least one span."""
        templates = Templates(TEMPLATES)
        columns, bounds, scores = _describe(context, marks.targets, marks.expressions)
        sequences = _as_items(templates.encode(columns, bounds, grow=True), scores)
        counts = np.bincount(marks.polarities)
        sample_weight = (counts.max() / counts[marks.polarities]) ** BALANCE
        settings = replace(SETTINGS, n_jobs=n_jobs)
        fits = fit_twice(
            sequences, marks.polarities, len(POLARITIES), settings, held_out[marks.texts], None, sample_weight
        )
        return cls(templates, fits.trial), cls(templates, fits.final.rounded(np.float16))

    def probabilities(self, context: Context, targets: Array, expressions: Array) -> Array:
        columns, bounds, scores = _describe(context, targets, expressions)
        by_token = self.templates.lattice(columns, bounds, self.weights).scores
        logits = np.add.reduceat(by_token, bounds[:-1], dtype=np.float64)
        # Not a matrix product: BLAS may round a row differently with the size of its batch.
        for score, weights in zip(scores.T, self._score_weights, strict=True):
            logits += score[:, None] * weights
        return softmax(logits)

    @cached_property
    def _score_weights(self) -> Array:
        return self.weights.to_dense()[-N_SCORES:].copy()

    def to_state(self) -> State:
        return {"templates": self.templates.to_state(), "weights": self.weights.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls(Templates.from_state(state["templates"]), Weights.from_state(state["weights"]))
        shape = (model.weights.n_attributes, model.weights.n_labels)
        require(
            shape == (len(model.templates) + N_SCORES, len(POLARITIES)), "the polarity model's sizes differ"
        )
        require(
            set(model.templates.columns) <= {*TOKEN_COLUMNS, *ROLES}, "a template names an unknown column"
        )
        return model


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


def _as_items(words: Sequences, scores: Array) -> Sequences:
    """Make each opinion a sequence of one item, which holds the attributes of all the tokens around it."""
    cells = (np.ones(len(words.attributes)), words.attributes, words.indptr[words.bounds])
    matrix = hstack(
        [csr_array(cells, shape=(len(scores), words.n_attributes)), csr_array(scores)], format="csr"
    )
    indptr, attributes = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
    return Sequences(indptr, attributes, matrix.data, np.arange(len(scores) + 1), matrix.shape[1])


def _sentiment_scores(context: Context, centres: Array, windows: Array) -> Array:
    tokens = context.tokens
    # Several opinions may share an expression, which is scored once.
    spans, which = unique_spans(np.concatenate([centres, windows]), len(tokens) + 1)
    near = log_odds(context.sentiment, tokens.excerpts(spans))
    # A running total, so that the leaning of any sentence or text is the difference of two entries.
    leaning = bounds_of(_LEANING.take(np.asarray(context.columns["polarity"]) - 1, mode="clip"))
    wide = [enclosing(centres, bounds) for bounds in (tokens.sentence_bounds, tokens.text_bounds)]
    odds = np.stack(
        [*near[which].reshape(2, -1), *(np.diff(leaning[s])[:, 0] / np.sqrt(np.diff(s)[:, 0]) for s in wide)],
        1,
    )
    return np.hstack([np.tanh(odds / 4), np.tanh(odds), np.abs(np.tanh(odds / 2))])
