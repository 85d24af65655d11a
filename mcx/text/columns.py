"""Template columns that describe each token's word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._ext import spelling
from mcx._ext.tables import KeyTable
from mcx._forks import cached_property
from mcx._types import Array, Coded
from mcx.text.tokens import Tokens

_AFFIXES = {"prefix1": 1, "prefix2": 2, "prefix3": 3, **{f"suffix{n}": -n for n in range(1, 6)}}
_SPREAD = np.uint64(0x9FB21C651E98DF25)  # the parser adds values together, so they must be spread out
SPELLING_COLUMNS = ("form", "word", "shape", *_AFFIXES)


def spelling_columns(tokens: Tokens, wanted: Iterable[str] = SPELLING_COLUMNS) -> dict[str, Coded]:
    """Return those of the `wanted` columns that are about spelling. Only "form" and "shape" see case."""
    folded, folded_of = tokens.folded
    columns = {}
    for name in set(wanted).intersection(SPELLING_COLUMNS):
        if name == "form":
            by_word = tokens.words.keys()
        elif name == "shape":
            by_word = spelling.shapes(tokens.words)
        elif name == "word":
            by_word = folded.keys()[folded_of]
        else:
            by_word = spelling.affixes(folded, _AFFIXES[name])[folded_of]
        columns[name] = Coded(by_word, tokens.ids)
    return columns


@dataclass(frozen=True)
class WordTable:
    """Small integers for each of a set of lower-case words, to be used as template columns."""

    names: tuple[str, ...]
    words: KeyTable
    values: Array  # uint16 (n_words, n_names)

    @classmethod
    def of(cls, names: Iterable[str], keys: Array, values: Sequence[Array]) -> Self:
        return cls(tuple(names), KeyTable(keys), np.stack(values, axis=1).astype(np.uint16))

    def columns(self, tokens: Tokens) -> dict[str, Coded]:
        """Unknown words share one value."""
        by_word = self._spread.take(self.find(tokens), axis=1)
        return {name: Coded(values, tokens.ids) for name, values in zip(self.names, by_word, strict=True)}

    def find(self, tokens: Tokens) -> Array:
        """The row of each entry of ``tokens.words``, or -1."""
        folded, folded_of = tokens.folded
        return self.words.find(folded.keys())[folded_of]

    @cached_property
    def _spread(self) -> Array:
        """Names by words, and a last column for unknown ones."""
        return np.pad(self.values.T + np.uint64(2), ((0, 0), (0, 1)), constant_values=1).copy() * _SPREAD

    def to_state(self) -> State:
        return {"words": self.words.keys(), "classes": self.values}

    @classmethod
    def from_state(cls, state: State, names: Iterable[str]) -> Self:
        names, words = tuple(names), KeyTable(stored_array(state, "words", np.uint64, (None,)))
        require(len(words) == len(state["words"]), "a word is listed twice")
        return cls(names, words, stored_array(state, "classes", np.uint16, (len(words), len(names))))
