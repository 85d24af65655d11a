"""What the network makes of each statement of a batch."""

from dataclasses import dataclass

import numpy as np

from mcx._ext import spelling
from mcx._types import KINDS, Array, StatementTable, bounds_of, owners_of, tokens_in
from mcx.text.tokens import Tokens

# The network's classes, each with the kind that users see.
CLASSES = {
    "complaint": "complaint",
    "general complaint": "complaint",
    "request": "request",
    "praise": "praise",
    "general praise": "praise",
    "other": "other",
    "no answer": "other",
}
COMPLAINT, GENERAL_COMPLAINT, REQUEST, PRAISE, GENERAL_PRAISE, OTHER, NO_ANSWER = range(len(CLASSES))
KIND_OF_CLASS = [KINDS.index(kind) for kind in CLASSES.values()]
_FIRST_OF_KIND = [list(CLASSES.values()).index(kind) for kind in KINDS]


@dataclass(frozen=True)
class Judgements:
    tokens: Tokens  # respelled
    spans: Array  # int64 (n, 2): each statement's tokens
    probabilities: Array  # float64 (n, len(CLASSES))

    def bounds(self) -> Array:
        """Text i owns statements ``bounds[i]:bounds[i + 1]``."""
        return np.searchsorted(self.spans[:, 0], self.tokens.text_bounds)

    def characters(self) -> Array:
        return np.stack(
            [self.tokens.starts[self.spans[:, 0]], self.tokens.ends[self.spans[:, 1] - 1]], axis=1
        )

    def kind_probabilities(self) -> Array:
        """Statements by KINDS."""
        return np.add.reduceat(self.probabilities, _FIRST_OF_KIND, axis=1)

    def unanswered(self) -> Array:
        """Whether each text says nothing: it is blank, mere punctuation, or only such words as "N/A"."""
        return self._silent(self.tokens.text_bounds)

    def in_answer(self, places: Array) -> Array:
        """Whether each of some tokens is in a text, and in a column of it, that says something."""
        sections = np.union1d(self.tokens.text_bounds, self.tokens.section_starts)
        return ~self._silent(sections)[np.searchsorted(sections, places, side="right") - 1]

    def _silent(self, bounds: Array) -> Array:
        answers = bounds_of(self.probabilities[:, NO_ANSWER] < 0.5)
        return np.diff(answers[np.searchsorted(self.spans[:, 0], bounds)]) == 0

    def kinds(self) -> tuple[Array, Array]:
        """Each statement's index into KINDS, and whether it is a general verdict."""
        kinds, shares = self.kind_probabilities().argmax(axis=1), self.probabilities
        general = (kinds == KINDS.index("complaint")) & (shares[:, GENERAL_COMPLAINT] > shares[:, COMPLAINT])
        general |= (kinds == KINDS.index("praise")) & (shares[:, GENERAL_PRAISE] > shares[:, PRAISE])
        return kinds.astype(np.int8), general

    def answered(self) -> "Judgements":
        """Without the statements of the texts and columns that say nothing."""
        kept = self.in_answer(self.spans[:, 0])
        return Judgements(self.tokens, self.spans[kept], self.probabilities[kept])

    def table(self) -> StatementTable:
        """The statements as users get them. A text that says nothing has none."""
        kept = self.answered()
        (kinds, general), confidences = kept.kinds(), kept.kind_probabilities().max(axis=1).clip(max=1)
        return StatementTable(kept.bounds(), kept.characters(), kinds, confidences, general)


def fingerprints(tokens: Tokens, spans: Array) -> Array:
    """A hash of each span's words in their order, whatever their case and punctuation."""
    (places, bounds), (folded, folded_of) = tokens_in(spans), tokens.folded
    words = folded_of.take(tokens.ids.take(places))
    counted = (spelling.kinds(folded) != spelling.KINDS.index("punctuation"))[words]
    words, bounds = words[counted], bounds_of(counted)[bounds]
    steps = (np.arange(len(words)) - bounds[owners_of(bounds)]).astype(np.uint64)
    mixed = (folded.keys()[words] + steps) * np.uint64(0x9E3779B97F4A7C15)  # the constants are SplitMix64's
    mixed = (mixed ^ (mixed >> 29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.diff(np.append(np.uint64(0), np.cumsum(mixed))[bounds])
