"""A CRF together with the templates that feed it: what the tagger, chunker and extractor are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._types import Array
from mcx.crf.lattice import Lattice
from mcx.crf.settings import Settings
from mcx.crf.templates import Columns, Templates
from mcx.crf.training import train
from mcx.crf.weights import Weights

NEGLIGIBLE = 0.02  # smaller weights hardly change a decision, and without them the tables fit the cache


@dataclass(frozen=True)
class Labeller:
    templates: Templates
    weights: Weights
    uses: Array | None = (
        None  # float16, per attribute: the root of its count in training, if it is to learn on
    )

    @classmethod
    def fit(
        cls,
        patterns: Sequence[str],
        columns: Columns,
        bounds: Array,
        labels: Array,
        n_labels: int,
        settings: Settings,
        allowed: Array | None = None,
    ) -> Self:
        """Train on labels in ``range(n_labels)``. A token labelled -1 may carry any that `allowed` admits."""
        templates = Templates(patterns)
        sequences = templates.encode(columns, bounds, grow=True)
        return cls.compact(templates, train(sequences, labels, n_labels, settings, allowed=allowed).weights)

    @classmethod
    def compact(
        cls, templates: Templates, weights: Weights, uses: Array | None = None, negligible: float = NEGLIGIBLE
    ) -> Self:
        """Keep only the weights that matter, in half precision."""
        weights, kept = weights.pruned(negligible)
        return cls(templates.subset(kept), weights.rounded(np.float16), None if uses is None else uses[kept])

    def lattice(self, columns: Columns, bounds: Array, **constraints: Any) -> Lattice:
        """Score the sequences. The constraints are those of `Weights.lattice`."""
        return self.templates.lattice(columns, bounds, self.weights, **constraints)

    def to_state(self) -> State:
        return {"templates": self.templates.to_state(), "weights": self.weights.to_state(), "uses": self.uses}

    @classmethod
    def from_state(cls, state: State, n_labels: int, columns: Sequence[str]) -> Self:
        templates, weights = Templates.from_state(state["templates"]), Weights.from_state(state["weights"])
        require(len(templates) == weights.n_attributes, "attributes and weights differ in number")
        require(weights.n_labels == n_labels, "labels and weights differ in number")
        require(set(templates.columns) <= set(columns), "a template names an unknown column")
        if state.get("uses") is None:
            return cls(templates, weights)
        return cls(templates, weights, stored_array(state, "uses", np.float16, (len(templates),)))
