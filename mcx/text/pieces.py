"""Word pieces and their vectors: any spelling, however rare or wrong, gets a vector from its pieces."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from mcx._archive import State, bundled_arrays, require, stored_array
from mcx._ext import pieces as kernels
from mcx._ext.tables import StringTable
from mcx._types import Array, items_in

COMMON = 3e-6  # the least share of the words of reviews that a plainly English word has


class WordPieces(NamedTuple):
    """Word i is ``pieces[bounds[i]:bounds[i + 1]]``, and never none."""

    bounds: Array
    pieces: Array

    def take(self, words: Array) -> "WordPieces":
        places, bounds = items_in(self.bounds[words], np.diff(self.bounds)[words])
        return WordPieces(bounds, self.pieces[places])


@dataclass(frozen=True, eq=False)
class PieceTable:
    """A text's meaning is the sum of ``weights[piece] * vectors[piece]`` over its pieces."""

    names: StringTable  # lower case; a piece inside a word starts with ##
    vectors: Array  # int8 (n_pieces, width), all of about the same length
    weights: Array  # float32: how much each piece says about a text's topic
    rates: Array  # float32: each piece's share of the words of reviews, as a whole word

    @classmethod
    def pretrained(cls) -> "PieceTable":
        return _bundled()

    def cut(self, words: StringTable) -> WordPieces:
        """Find the pieces of lower-case words."""
        return WordPieces(*kernels.cut(words, self.names))

    def rates_of(self, words: StringTable | list[str]) -> Array:
        """How common each lower-case word is in reviews; 0 for one that is no piece."""
        found = self.names.find(words)
        return np.where(found >= 0, self.rates[found], 0)

    def to_state(self) -> State:
        names = np.frombuffer("\n".join(self.names.tolist()).encode(), np.uint8)
        return {"names": names, "vectors": self.vectors, "weights": self.weights, "rates": self.rates}

    @classmethod
    def from_state(cls, state: State) -> Self:
        names = StringTable(stored_array(state, "names", np.uint8, (None,)).tobytes().decode().split("\n"))
        vectors = stored_array(state, "vectors", np.int8, (len(names), None))
        require(vectors.size, "the pieces have no vectors")
        weights, rates = (
            stored_array(state, name, np.float32, (len(names),)) for name in ("weights", "rates")
        )
        return cls(names, vectors, weights, rates)


@cache
def _bundled() -> PieceTable:
    return PieceTable.from_state(bundled_arrays("pieces"))
