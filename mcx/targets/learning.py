"""Train the extractor's linear models: afresh, twice for little more than the price of once, or onward."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from mcx._ext.tables import KeyTable
from mcx._optimize import descend
from mcx._types import Array
from mcx.crf.labeller import Labeller
from mcx.crf.objective import ExactObjective, cut_into_shards
from mcx.crf.problem import find_features
from mcx.crf.sequences import Sequences
from mcx.crf.settings import Settings
from mcx.crf.templates import Columns, Templates
from mcx.crf.training import checked_examples, train
from mcx.crf.weights import Weights

REFIT_ITERATIONS, ONWARD_ITERATIONS = 16, 60
NEGLIGIBLE = 0.035  # smaller weights hardly change a decision, and without them the tables fit the cache
# In an update, a weight's penalty is PULL, plus FIRMNESS for each time that its attribute was seen before.
PULL, FIRMNESS = 0.05, 1.1e-4
USUAL_COUNT = 20_000  # stands in for each attribute's count, in a model that has kept none


@dataclass(frozen=True)
class Lesson:
    """What one model learns from. `texts` and `weights` have one entry for each sequence.

    With `scores` the model is a logistic regression. A sequence is then one item with one label, and holds the
    attributes of all its tokens, and its row of scores.
    """

    columns: Columns
    bounds: Array
    labels: Array
    n_labels: int
    texts: Array
    weights: Array
    allowed: Array | None = None
    scores: Array | None = None

    def encoded(self, templates: Templates) -> Sequences:
        words = templates.encode(self.columns, self.bounds, grow=True)
        if self.scores is None:
            return words
        cells = (np.ones(len(words.attributes)), words.attributes, words.indptr[words.bounds])
        sums = csr_array(cells, shape=(len(self.scores), words.n_attributes))
        matrix = hstack([sums, csr_array(self.scores)], format="csr")
        indptr, attributes = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return Sequences(indptr, attributes, matrix.data, np.arange(len(self.scores) + 1), matrix.shape[1])


class Fits(NamedTuple):
    """Weights that have not seen the held-out texts, to calibrate on, and those that have seen all."""

    templates: Templates
    trial: Weights
    final: Weights
    uses: Array  # as in `Labeller`

    def labellers(self) -> tuple[Labeller, Labeller]:
        return Labeller(self.templates, self.trial), Labeller.compact(
            self.templates, self.final, self.uses, NEGLIGIBLE
        )


def fit_twice(patterns: Sequence[str], lesson: Lesson, settings: Settings, held_out: Array) -> Fits:
    """`held_out` has one entry for each text."""
    templates, held_out = Templates(patterns), held_out[lesson.texts]
    held_out &= (lesson.weights * ~held_out).any()
    problem = lesson.encoded(templates), lesson.labels, lesson.n_labels
    uses = np.sqrt(problem[0].counts()).astype(np.float16)
    trial = train(
        *problem, settings, allowed=lesson.allowed, sequence_weights=lesson.weights * ~held_out
    ).weights
    if not held_out.any():
        return Fits(templates, trial, trial, uses)
    settings = replace(settings, max_iterations=REFIT_ITERATIONS)
    final = train(*problem, settings, allowed=lesson.allowed, sequence_weights=lesson.weights, start=trial)
    return Fits(templates, trial, final.weights, uses)


def fit_onward(model: Labeller, lesson: Lesson, n_jobs: int | None) -> Labeller:
    """Learn a lesson, with a squared penalty on leaving the old weights. Attributes that it lacks keep theirs.

    Common attributes serve every domain, so they are held the firmest, and the rare ones take up the lesson.
    """
    templates, weights = model.templates, model.weights
    own, keys = Templates(templates.patterns), KeyTable(templates.keys())
    sequences = lesson.encoded(own)
    examples = checked_examples(sequences, lesson.labels, lesson.n_labels, lesson.allowed, lesson.weights)
    # The rows of the lesson's attributes, with new ones after the old, and those of the scores last.
    rows = np.append(keys.add(own.keys()), len(keys) + np.arange(sequences.n_attributes - len(own)))
    added = np.full(len(keys) - len(templates), len(templates))
    table = np.insert(weights.to_dense(), added, 0, axis=0)
    counts = (
        np.full(weights.n_attributes, USUAL_COUNT) if model.uses is None else model.uses.astype(float) ** 2
    )
    counts = np.insert(counts.astype(float), added, 0)
    features = find_features(examples, -np.inf, all_states=True, all_transitions=True)
    anchor = features.vector(Weights.from_dense(table[rows], weights.transitions))
    objective = ExactObjective(cut_into_shards(examples), features, n_jobs)
    pulls = PULL + FIRMNESS * np.append(
        np.repeat(counts[rows], lesson.n_labels), [counts.max()] * lesson.n_labels**2
    )
    descent = descend(
        lambda change, gradient: objective(anchor + change, gradient),
        np.zeros(len(anchor)),
        pulls**-0.5,
        parts=pulls,  # it multiplies each variable's penalty
        l2=1.0,
    )
    for point in islice(descent, ONWARD_ITERATIONS):
        learned = features.weights(anchor + point.x)
    table[rows] = learned.to_dense()
    merged = Weights.from_dense(table, learned.transitions).rounded(np.float16)
    counts[rows] += sequences.counts()
    uses = None if model.uses is None else np.sqrt(counts).astype(np.float16)
    return Labeller(Templates(templates.patterns, keys.keys()), merged, uses)
