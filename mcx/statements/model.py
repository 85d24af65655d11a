"""The two networks that turn tokens into judged statements."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from mcx._archive import State, bundled_arrays, require, stored_array
from mcx._ext.tokenizer import MAX_SENTENCE
from mcx._softmax import softmax
from mcx._types import Array
from mcx.statements.corrections import Corrections, feature_count
from mcx.statements.hints import hint_shifts
from mcx.statements.judgements import CLASSES, Judgements
from mcx.statements.network import Network
from mcx.statements.splitting import spans_of, split
from mcx.text.pieces import PieceTable, WordPieces
from mcx.text.respelling import respelled
from mcx.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class StatementModel:
    pieces: PieceTable
    splitter: Network
    judge: Network  # it reads each statement alone, and never sees case
    moments: Array  # float32: the mean outer product of the corrections' features, over ordinary statements
    corrections: Corrections | None = None

    @classmethod
    def pretrained(cls) -> "StatementModel":
        return _bundled()

    def read(self, tokens: Tokens, n_jobs: int | None = 1) -> Judgements:
        """Split and judge English texts."""
        tokens = respelled(tokens)
        words = self.pieces.cut(tokens.folded[0])
        return self._judged(tokens, words, split(self.splitter, self.pieces, tokens, words, n_jobs), n_jobs)

    def read_whole(self, tokens: Tokens) -> Judgements:
        """Judge each text as one statement. None of them may be empty."""
        tokens = respelled(tokens)
        spans = spans_of(tokens.text_bounds)
        return self._judged(
            tokens, self.pieces.cut(tokens.folded[0]), spans.clip(max=spans[:, :1] + MAX_SENTENCE)
        )

    def judged(self, tokens: Tokens, spans: Array) -> Array:
        """The probability of each class for any spans of respelled tokens, each read as one statement."""
        return self._judged(tokens, self.pieces.cut(tokens.folded[0]), spans).probabilities

    def _judged(self, tokens: Tokens, words: WordPieces, spans: Array, n_jobs: int | None = 1) -> Judgements:
        codes, ids = self.judge.word_codes(self.pieces, words), tokens.folded[1].take(tokens.ids)
        logits = self.judge.span_logits(codes, ids, spans, n_jobs=n_jobs).astype(np.float64)
        if len(tokens.hints):
            logits += hint_shifts(tokens, spans)
        if self.corrections:
            logits += self.corrections.shifts(self.pieces, self.judge, tokens, spans)
        return Judgements(tokens, spans, softmax(logits))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).from_state, (self.to_state(),)  # the packed layers must be aligned afresh

    def to_state(self) -> State:
        return {
            "pieces": self.pieces.to_state(),
            "splitter": self.splitter.to_state(),
            "judge": self.judge.to_state() | {"moments": self.moments},
            "corrections": self.corrections and self.corrections.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls.of(PieceTable.from_state(state["pieces"]), state["splitter"], state["judge"])
        if state["corrections"] is None:
            return model
        return replace(model, corrections=Corrections.from_state(state["corrections"], len(model.moments)))

    @classmethod
    def of(cls, pieces: PieceTable, splitter: State, judge: State) -> Self:
        network = Network.from_state(judge, pieces, len(CLASSES), pooled=True)
        require(len(network.head) > 1, "the judge has no hidden layer")
        moments = stored_array(judge, "moments", np.float32, (feature_count(pieces, network),) * 2)
        return cls(pieces, Network.from_state(splitter, pieces, 1, pooled=False), network, moments)


@cache
def _bundled() -> StatementModel:
    return StatementModel.of(PieceTable.pretrained(), bundled_arrays("splitter"), bundled_arrays("judge"))
