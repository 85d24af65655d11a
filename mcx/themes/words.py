"""What is known of a word before any file is read: its vector, and whether it can be a topic."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from mcx._archive import State, bundled_arrays, require, stored_array
from mcx._ext import network, spelling
from mcx._ext.pieces import MAX_PIECES, UNKNOWN, weighted_sums
from mcx._ext.tables import StringTable
from mcx._types import Array
from mcx.statements.network import (
    FASTEST,
    FLAG_COLUMNS,
    STEPS,
    Dense,
    chained_width,
    layers_state,
    stored_layers,
)
from mcx.text.pieces import COMMON, PieceTable, WordPieces
from mcx.themes.geometry import lengths, unit

# How much each kind of word counts. "Name" and "setting" are circumstances: a brand, a city, a weekday.
_WEIGHTS = {"topic": 1.0, "function": 0.9, "verdict": 0.08, "name": 0.15, "setting": 0.2, "foreign": 0.1}
WORD_KINDS = tuple(_WEIGHTS)
TOPIC, FUNCTION, VERDICT, NAME, SETTING, FOREIGN = range(len(WORD_KINDS))
SUBJECT = len(WORD_KINDS)  # a further kind, for the words that one file uses for the whole of what it reviews
FLATTENING = 0.7  # the power on a vector's length, so that one striking word does not drown the rest
DIRECTION_GAIN = 3.5  # so that 1 is four standard deviations of a component


class Words(NamedTuple):
    """One row for each of some distinct lower-case words."""

    directions: Array  # float32, of length 1
    weights: Array  # float32
    kinds: Array  # into WORD_KINDS
    english: Array  # 1 for a common English word, -1 for any other word that has pieces, and 0 for the rest


class Refiner:
    """Two layers that turn a word towards the trouble that it speaks of, and weigh it by how much it tells."""

    def __init__(self, hidden: Dense, output: Dense) -> None:
        # The outputs are the logarithm of a factor for the weight, and then a change of direction.
        self.layers = [hidden, output]
        self._hidden, self._output = hidden.packed(), output.packed()

    def refined(self, words: Words) -> Words:
        inputs = refiner_inputs(words)
        inputs *= STEPS  # in place, since fresh memory costs more than the arithmetic
        inputs += np.float32(network.ZERO + 0.5)
        hidden = network.transform(inputs.astype(np.uint8), [self._hidden], FASTEST)
        changes = network.linear(hidden, self._output, FASTEST)
        directions = unit(words.directions + changes[:, 1 : 1 + words.directions.shape[1]])
        return words._replace(
            directions=directions, weights=words.weights * np.exp(changes[:, 0].clip(-9, 9))
        )

    def to_state(self) -> State:
        return layers_state("layer", self.layers)

    @classmethod
    def from_state(cls, state: State, width: int) -> Self:
        layers = stored_layers(state, "layer")
        fits = len(layers) == 2 and chained_width(layers, width + FLAG_COLUMNS) == width + 1
        require(fits, "the refiner's layers do not fit")
        return cls(*layers)


def refiner_inputs(words: Words) -> Array:
    """Each word's direction and then its weight, all between -1 and 1."""
    inputs = np.empty((len(words.weights), words.directions.shape[1] + FLAG_COLUMNS), np.float32)
    np.multiply(DIRECTION_GAIN, words.directions, out=inputs[:, :-FLAG_COLUMNS])
    inputs[:, -FLAG_COLUMNS:] = words.weights[:, None] / 2
    return inputs.clip(-1, 1, out=inputs)


@dataclass(frozen=True, eq=False)
class Lexicon:
    pieces: PieceTable
    kinds: Array  # uint8: of each piece, as a whole word
    refiner: Refiner | None  # None only while it is being trained

    @classmethod
    def pretrained(cls) -> "Lexicon":
        return _bundled()

    def describe(self, words: StringTable) -> Words:
        bounds, pieces = cut = self.pieces.cut(words)
        vectors = weighted_sums(bounds, pieces, self.pieces.weights, self.pieces.vectors)
        kinds, english = self.classify(words, cut)
        sizes = lengths(vectors) / lengths(self.pieces.vectors[:1].astype(np.float32))
        weights = (
            sizes**FLATTENING * np.array(list(_WEIGHTS.values()))[kinds] * (pieces[bounds[:-1]] != UNKNOWN)
        )
        plain = Words(unit(vectors), weights.astype(np.float32), kinds, english)
        return self.refiner.refined(plain) if self.refiner else plain

    def classify(self, words: StringTable, cut: WordPieces) -> tuple[Array, Array]:
        """The last two fields of `Words`. A word that is no piece, such as jargon or a slip, is taken for a topic."""
        found, known = self.pieces.names.find(words), cut.pieces[cut.bounds[:-1]] != UNKNOWN
        is_word = (spelling.kinds(words) == spelling.KINDS.index("word")) & known
        plausible = is_word & (np.diff(cut.bounds) < MAX_PIECES)  # unlike a web address
        kinds = np.where(found >= 0, self.kinds[found], np.where(plausible, TOPIC, SETTING))
        common = (self.pieces.rates_of(words) >= COMMON) & (kinds != FOREIGN)
        return kinds, np.where(common, 1, -1) * is_word

    def to_state(self) -> State:
        return {
            "pieces": self.pieces.to_state(),
            "kinds": self.kinds,
            "refiner": self.refiner and self.refiner.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls.of(PieceTable.from_state(state["pieces"]), state)

    @classmethod
    def of(cls, pieces: PieceTable, state: State) -> Self:
        kinds = stored_array(state, "kinds", np.uint8, (len(pieces.names),), (0, len(WORD_KINDS)))
        return cls(pieces, kinds, Refiner.from_state(state["refiner"], pieces.vectors.shape[1]))


@cache
def _bundled() -> Lexicon:
    return Lexicon.of(
        PieceTable.pretrained(), bundled_arrays("word-kinds") | {"refiner": bundled_arrays("refiner")}
    )
