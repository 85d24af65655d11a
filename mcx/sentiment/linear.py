"""The form that every adaptive model takes in the end: one weight per term and class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._archive import State, stored_array
from mcx._forks import cached_property
from mcx._types import Array
from mcx.sentiment.presence import Presence
from mcx.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Linear:
    """A text's logits are `bias`, plus the weights of the terms that it holds times the text's scale."""

    vocabulary: Vocabulary
    weights: Array  # float32, terms by classes
    bias: Array  # float32

    def logits(self, presence: Presence) -> Array:
        return presence.per_text(self._table) * presence.scales[:, None] + self.bias

    @cached_property
    def unit_weights(self) -> Array:
        """The weights of each unit as a term of its own, or zeros; the last row serves unknown units."""
        singles = self.vocabulary.single_words()
        weights = np.zeros((len(self.vocabulary.units) + 1, len(self.bias)), np.float32)
        weights[self.vocabulary.grams[singles, 0]] = self.weights[singles]
        return weights

    @cached_property
    def _table(self) -> Array:
        return self.weights.astype(np.float64, order="C")

    def to_state(self) -> State:
        return {"vocabulary": self.vocabulary.to_state(), "weights": self.weights, "bias": self.bias}

    @classmethod
    def from_state(cls, state: State, n_classes: int) -> Self:
        vocabulary = Vocabulary.from_state(state["vocabulary"])
        weights = stored_array(state, "weights", np.float32, (len(vocabulary), n_classes))
        return cls(vocabulary, weights, stored_array(state, "bias", np.float32, (n_classes,)))
