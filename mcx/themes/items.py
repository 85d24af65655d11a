"""The things that get themes: the statements of reviews, or whole short texts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mcx._ext.presence import distinct_terms
from mcx._types import Array, tokens_in
from mcx.statements.judgements import COMPLAINT, PRAISE, REQUEST, Judgements, fingerprints
from mcx.statements.splitting import spans_of
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens

# A discovered theme holds one side, so that its name can say which. ANY holds all. They are in the order of KINDS.
TROUBLE, WISH, STRENGTH, NEITHER, ANY = range(5)


@dataclass(frozen=True)
class Items:
    tokens: Tokens  # respelled
    spans: Array  # int64 (n, 2): each item's tokens
    sides: Array
    general: Array  # bool
    doubts: Array  # the probability that a statement is no specific point of its side; 0 for a whole text

    @classmethod
    def of_statements(cls, judgements: Judgements) -> Self:
        (kinds, general), shares = judgements.kinds(), judgements.probabilities
        wanting = shares[:, COMPLAINT] + shares[:, REQUEST]
        doubts = 1 - np.where(kinds <= WISH, wanting, np.where(kinds == STRENGTH, shares[:, PRAISE], 1))
        return cls(
            judgements.tokens, judgements.spans, kinds.astype(np.int64), general, doubts.astype(np.float32)
        )

    @classmethod
    def of_texts(cls, tokens: Tokens) -> Self:
        tokens = respelled(tokens)
        return cls.at(tokens, spans_of(tokens.text_bounds))

    @classmethod
    def at(cls, tokens: Tokens, spans: Array) -> Self:
        """Spans that have not been judged."""
        count = len(spans)
        return cls(tokens, spans, np.full(count, ANY), np.zeros(count, bool), np.zeros(count, np.float32))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(
            self.tokens, self.spans[rows], self.sides[rows], self.general[rows], self.doubts[rows]
        )

    def owners(self) -> Array:
        """The text that holds each item. An empty item is given the next text that has tokens."""
        return np.searchsorted(self.tokens.text_bounds[:-1], self.spans[:, 0], side="right") - 1

    def words(self) -> tuple[Array, Array]:
        """The items' words in a row, as ids in ``tokens.folded``, and each item's bounds among them."""
        places, bounds = tokens_in(self.spans)
        return self.tokens.folded[1].take(self.tokens.ids.take(places)), bounds

    def presence(self) -> csr_array:
        """Items by the words of ``tokens.folded``: which holds which."""
        (words, bounds), n_words = self.words(), len(self.tokens.folded[0])
        indptr, indices = distinct_terms(words[None], bounds, n_words)
        return csr_array((np.ones(len(indices), bool), indices, indptr), shape=(len(self), n_words))

    def fingerprints(self) -> Array:
        return fingerprints(self.tokens, self.spans)
