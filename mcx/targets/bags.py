"""A logistic regression on a bag of tokens' attributes, and on some scores. Its classes are the polarities."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._archive import State, require
from mcx._forks import cached_property
from mcx._types import POLARITIES, Array
from mcx.crf.labeller import Labeller
from mcx.crf.settings import Settings
from mcx.crf.templates import Columns, Templates
from mcx.crf.weights import Weights
from mcx.targets.learning import Lesson, fit_onward, fit_twice


@dataclass(frozen=True)
class BagModel:
    templates: Templates
    weights: Weights  # of the attributes, and then of the scores

    @classmethod
    def fit(
        cls, patterns: Sequence[str], lesson: Lesson, settings: Settings, held_out: Array, negligible: float
    ) -> tuple[Self, Self]:
        """Returns a model that has not seen the `held_out` texts, and one that has, less its `negligible` weights."""
        templates, trial, final, _ = fit_twice(patterns, lesson, settings, held_out)
        table = final.to_dense()
        kept = np.abs(table).max(axis=1) > negligible
        kept[len(templates) :] = True
        compact = Weights.from_dense(table[kept], final.transitions).rounded(np.float16)
        return cls(templates, trial), cls(templates.subset(kept[: len(templates)]), compact)

    def updated(self, lesson: Lesson, n_jobs: int | None) -> Self:
        learned = fit_onward(Labeller(self.templates, self.weights), lesson, n_jobs)
        return type(self)(learned.templates, learned.weights)

    def logits(self, columns: Columns, bounds: Array, scores: Array) -> Array:
        by_token = self.templates.lattice(columns, bounds, self.weights).scores
        logits = np.add.reduceat(by_token, bounds[:-1], dtype=np.float64)
        # Not a matrix product: BLAS may round a row differently with the size of its batch.
        for score, weights in zip(scores.T, self._score_weights, strict=True):
            logits += score[:, None] * weights
        return logits

    @cached_property
    def _score_weights(self) -> Array:
        return self.weights.to_dense()[len(self.templates) :].copy()

    def to_state(self) -> State:
        return {"templates": self.templates.to_state(), "weights": self.weights.to_state()}

    @classmethod
    def from_state(cls, state: State, n_scores: int, columns: Collection[str]) -> Self:
        model = cls(Templates.from_state(state["templates"]), Weights.from_state(state["weights"]))
        shape = (model.weights.n_attributes, model.weights.n_labels)
        require(
            shape == (len(model.templates) + n_scores, len(POLARITIES)), "a polarity model's sizes differ"
        )
        require(set(model.templates.columns) <= set(columns), "a template names an unknown column")
        return model
