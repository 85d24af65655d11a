"""Jakob and Gurevych's extractor: a CRF over five features, three of which need the opinion expressions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._archive import State, stored_strings
from mcx._ext.tables import StringTable
from mcx._types import Array, Column, owners_of
from mcx.crf.labeller import Labeller
from mcx.crf.settings import Settings
from mcx.syntax import chunks
from mcx.syntax.annotations import Annotations
from mcx.targets.learning import Lesson, fit_onward
from mcx.targets.marks import Marks
from mcx.targets.spans import distinct, enclosing, mask_of
from mcx.text.tokens import Tokens

FEATURES = ("tk", "pos", "dLn", "wDs", "sSn")
OUTSIDE, BEGIN, INSIDE = chunks.OUTSIDE, chunks.BEGIN, chunks.INSIDE
REGULARISATION = 0.1


def feature_columns(syntax: Annotations, expressions: Array) -> dict[str, Column]:
    """The five features of each token. The last three are 2 for true and 1 for false.

    The words of an expression are neither linked to one nor near one.
    """
    tokens, heads = syntax.tokens, syntax.heads
    inside = mask_of(expressions, len(tokens))
    linked = (heads >= 0) & inside[heads]
    linked[heads[inside & (heads >= 0)]] = True

    phrases = bio_spans(syntax.chunks)
    closest = nearest(expressions, phrases, tokens.sentence_bounds)
    in_closest = mask_of(phrases[closest[closest >= 0]], len(tokens))

    sentences = owners_of(tokens.sentence_bounds)
    return {
        "tk": tokens.words.keys().take(tokens.ids),
        "pos": syntax.tags.keys(),
        "dLn": 1 + (linked & ~inside),
        "wDs": 1 + (in_closest & ~inside),
        "sSn": 1 + np.isin(sentences, sentences[inside]),
    }


def bio_spans(labels: Array) -> Array:
    """The spans of well-formed begin, inside and outside labels."""
    ends = (labels != OUTSIDE) & (np.append(labels[1:], OUTSIDE) != INSIDE)
    return np.stack([np.flatnonzero(labels == BEGIN), np.flatnonzero(ends) + 1], axis=1)


def nearest(spans: Array, others: Array, sentence_bounds: Array) -> Array:
    """For each span, the row of the closest of the sorted `others` in its sentence, or -1. The first wins a tie."""
    if not len(others):
        return np.full(len(spans), -1)
    following = np.searchsorted(np.maximum.accumulate(others[:, 1]), spans[:, 0], side="right")
    rows = np.stack([following - 1, following], axis=1).clip(0, len(others) - 1)
    gaps = np.maximum(others[rows, 0] - spans[:, 1:], spans[:, :1] - others[rows, 1]).astype(float)
    sentences = enclosing(spans, sentence_bounds)
    gaps[(others[rows, 0] < sentences[:, :1]) | (others[rows, 0] >= sentences[:, 1:])] = np.inf
    return np.where(np.isinf(gaps.min(axis=1)), -1, rows[np.arange(len(rows)), gaps.argmin(axis=1)])


def lexicon_spans(tokens: Tokens, lexicon: StringTable) -> Array:
    """Take each word of the lexicon for an expression."""
    folded, folded_of = tokens.folded
    places = np.flatnonzero((lexicon.find(folded) >= 0)[folded_of].take(tokens.ids))
    return np.stack([places, places + 1], axis=1)


@dataclass(frozen=True)
class PaperModel:
    labeller: Labeller
    lexicon: StringTable  # finds expressions when none are given

    @classmethod
    def fit(
        cls,
        syntax: Annotations,
        marks: Marks,
        features: Sequence[str],
        lexicon: Sequence[str] | None,
        n_jobs: int | None,
    ) -> Self:
        """With a lexicon, its words stand in for the marked expressions, as they will in use."""
        tokens = syntax.tokens
        if lexicon is None:
            expressions = distinct(marks.expressions)
            words = _mostly_expressions(tokens, expressions)
        else:
            words = StringTable([word.lower() for word in lexicon])
            expressions = lexicon_spans(tokens, words)
        labels = _labels(tokens, marks)
        settings = Settings(c2=REGULARISATION, delta=1e-4, all_possible_transitions=True, n_jobs=n_jobs)
        columns = feature_columns(syntax, expressions)
        return cls(Labeller.fit(features, columns, tokens.sentence_bounds, labels, 3, settings), words)

    def updated(self, syntax: Annotations, marks: Marks, own_lexicon: bool, n_jobs: int | None) -> Self:
        tokens, sentences = syntax.tokens, np.ones(len(syntax.tokens.sentence_bounds) - 1)
        expressions = lexicon_spans(tokens, self.lexicon) if own_lexicon else distinct(marks.expressions)
        columns, labels = feature_columns(syntax, expressions), _labels(tokens, marks)
        lesson = Lesson(columns, tokens.sentence_bounds, labels, 3, 0 * sentences, sentences)
        return replace(self, labeller=fit_onward(self.labeller, lesson, n_jobs))

    def extract(self, syntax: Annotations, given: Array | None) -> tuple[Marks, Array, Array]:
        """Return the best path's targets, their probabilities, and the row of the expression nearest each."""
        tokens = syntax.tokens
        expressions = lexicon_spans(tokens, self.lexicon) if given is None else given
        lattice = self.labeller.lattice(
            feature_columns(syntax, expressions), tokens.sentence_bounds, **chunks.VALID
        )
        labels = lattice.viterbi()
        targets = bio_spans(labels)
        probabilities = lattice.span_probabilities(
            labels, targets[:, 0], targets[:, 1], np.full(len(targets), INSIDE)
        )
        rows = nearest(targets, expressions, tokens.sentence_bounds)
        texts = np.searchsorted(tokens.text_bounds, targets[:, 0], side="right") - 1
        paired = np.vstack([expressions, [-1, -1]])[rows]
        return Marks(texts, targets, paired, np.full(len(targets), -1)), probabilities, rows

    def to_state(self) -> State:
        return {"labeller": self.labeller.to_state(), "lexicon": self.lexicon.tolist()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Labeller.from_state(state["labeller"], 3, FEATURES),
            StringTable(stored_strings(state, "lexicon")),
        )


def _labels(tokens: Tokens, marks: Marks) -> Array:
    labels = np.full(len(tokens), OUTSIDE, dtype=np.int32)
    for start, end in distinct(marks.targets).tolist():
        if not labels[start:end].any():
            labels[start], labels[start + 1 : end] = BEGIN, INSIDE
    return labels


def _mostly_expressions(tokens: Tokens, expressions: Array) -> StringTable:
    """The words that are a whole expression in at least a quarter of their uses."""
    folded, folded_of = tokens.folded
    words = folded_of[tokens.ids]
    alone = np.bincount(words[expressions[np.diff(expressions).ravel() == 1, 0]], minlength=len(folded))
    chosen = (alone > 0) & (4 * alone >= np.bincount(words, minlength=len(folded)))
    return folded.take(np.flatnonzero(chosen).astype(np.int32))
