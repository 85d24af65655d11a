"""What a user's corrections add to the network's scores. `learning.py` fits it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array, stored_strings
from mcx._ext.pieces import weighted_sums
from mcx._types import KINDS, Array, tokens_in
from mcx.statements.judgements import KIND_OF_CLASS, fingerprints
from mcx.statements.network import Network
from mcx.text.pieces import PieceTable
from mcx.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Corrections:
    texts: list[str]  # kept, so that later corrections are fitted together with these
    kinds: Array  # int8, per text: into KINDS
    prints: Array  # uint64, per text, rising: its fingerprint
    weights: Array  # float32: KINDS by `features`

    def shifts(self, pieces: PieceTable, judge: Network, tokens: Tokens, spans: Array) -> Array:
        """What to add to each statement's logit of each class. A corrected statement can only get its kind."""
        inputs = features(pieces, judge, tokens, spans)
        # Not a matrix product: BLAS may round a row differently with the size of its batch.
        shifts = np.stack([np.einsum("ij,j->i", inputs, row) for row in self.weights], axis=1)
        prints = fingerprints(tokens, spans)
        places = np.searchsorted(self.prints, prints).clip(max=len(self.prints) - 1)
        known = self.prints[places] == prints
        shifts[known[:, None] & (self.kinds[places, None] != np.arange(len(KINDS)))] = -np.inf
        return shifts[:, KIND_OF_CLASS]

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, n_features: int) -> Self:
        texts = stored_strings(state, "texts")
        require(texts, "the corrections are empty")
        return cls(
            texts,
            stored_array(state, "kinds", np.int8, (len(texts),), (0, len(KINDS))),
            stored_array(state, "prints", np.uint64, (len(texts),)),
            stored_array(state, "weights", np.float32, (len(KINDS), n_features)),
        )


def features(pieces: PieceTable, judge: Network, tokens: Tokens, spans: Array) -> Array:
    """Each statement's last hidden layer in the network, its words' summed vector at length 1, and a constant 1."""
    words, ids = pieces.cut(tokens.folded[0]), tokens.folded[1].take(tokens.ids)
    hidden = judge.span_features(judge.word_codes(pieces, words), ids, spans)
    places, bounds = tokens_in(spans)
    vectors = weighted_sums(*words, pieces.weights, pieces.vectors)
    topics = weighted_sums(bounds, ids[places], np.ones(len(vectors), np.float32), vectors)
    topics /= np.sqrt(np.einsum("ij,ij->i", topics, topics)).clip(1e-9)[:, None]
    return np.hstack([hidden, topics, np.ones((len(spans), 1), np.float32)])


def feature_count(pieces: PieceTable, judge: Network) -> int:
    return judge.head[-1].weights.shape[1] + pieces.vectors.shape[1] + 1
