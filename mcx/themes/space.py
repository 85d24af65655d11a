"""The space in which one file's statements are compared: the bundled word vectors, taught that file's jargon."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from mcx._archive import State, require, stored_array, stored_strings
from mcx._ext.tables import StringTable
from mcx._forks import cached_property
from mcx._softmax import softmax
from mcx._types import Array, bounds_of
from mcx.statements.judgements import COMPLAINT, Judgements
from mcx.statements.model import StatementModel
from mcx.statements.splitting import spans_of
from mcx.themes.geometry import groups, lengths, sums, unit
from mcx.themes.items import NEITHER, STRENGTH, Items
from mcx.themes.words import SUBJECT, TOPIC, Lexicon, Words

FEWEST_USES = 2  # items that hold a word, for the file to teach anything about it
STEP = 2.0  # how far a word moves towards the items that hold it
STEP_SMOOTHING = 3  # items
CONTEXT = 0.5  # what the rest of an item's text counts in that step, beside the item itself
CROWDING = 2  # a word that a share s of the items hold is damped by 1 + CROWDING * s
# Likewise for its share of the statements that are no trouble, such as "photos" in an app for photos.
BACKGROUND = 15
FAULT_BOOST = 0.5  # the extra weight of a word that is a complaint by itself, such as "crashes"
LEAST_SUBJECT_WEIGHT = 0.1
SUBJECT_BELOW = 0.3  # a word that is damped below this is the subject's own name
LEAST_TOPIC_WEIGHT = 0.12  # of an item's weightiest topic word, for the item to be about anything
PRIOR_ITEMS = 20  # of the zero vector in the mean, which matters only for a handful of texts


class Encoded(NamedTuple):
    """Items in the space."""

    vectors: Array  # float32, of length 1
    topical: Array  # bool: it holds a topic word, and its text is English
    presence: csr_array  # items by `words`
    words: Words  # with their weights and kinds in this space

    def take(self, rows: Array) -> "Encoded":
        return Encoded(self.vectors[rows], self.topical[rows], self.presence[rows], self.words)


@dataclass(frozen=True, eq=False)
class Space:
    lexicon: Lexicon
    terms: StringTable  # the words that the file has taught
    vectors: Array  # float16, per term: its new direction, which may be longer than 1
    weights: Array  # float32, per term
    kinds: Array  # uint8, per term
    centre: Array  # float32: the mean of the file's items, which is taken from each

    @classmethod
    def untaught(cls) -> Self:
        lexicon = Lexicon.pretrained()
        width, none = lexicon.pieces.vectors.shape[1], (np.zeros(0, np.float32), np.zeros(0, np.uint8))
        return cls(
            lexicon, StringTable(), np.zeros((0, width), np.float16), *none, np.zeros(width, np.float32)
        )

    @classmethod
    def fit(cls, items: Items, judgements: Judgements | None, model: StatementModel) -> Self:
        """Learn from `items`. With the `judgements` of the same tokens, favour troubles over the subject's name."""
        lexicon, folded = Lexicon.pretrained(), items.tokens.folded[0]
        words, presence = lexicon.describe(folded), items.presence()
        holders = presence.T.tocsr()
        uses, kinds, weights = np.diff(holders.indptr), words.kinds.astype(np.uint8), words.weights.copy()
        weights /= 1 + CROWDING * uses / (len(items) + PRIOR_ITEMS)
        if judgements:
            subject, shared = _subject_damping(judgements), np.flatnonzero(uses >= FEWEST_USES)
            kinds[(kinds == TOPIC) & (subject < SUBJECT_BELOW)] = SUBJECT
            weights *= np.sqrt(subject.clip(LEAST_SUBJECT_WEIGHT))
            weights /= 1 + BACKGROUND * _background(judgements)
            faults = _faultiness(folded.take(shared.astype(np.int32)), model)
            weights[shared] *= 1 + FAULT_BOOST * (kinds[shared] == TOPIC) * faults
        taught = np.flatnonzero((uses >= FEWEST_USES) | (kinds != words.kinds))
        terms = folded.take(taught.astype(np.int32))

        # One step from each word to the items that hold it, and so to the words that occur with it.
        plain = unit(sums(presence, words.directions, weights))
        plain, owners = unit(plain - _centre(plain)), items.owners()
        others = sums(groups(owners, items.tokens.n_texts), plain)[owners] - plain
        plain += CONTEXT * unit(others) * (np.bincount(owners)[owners, None] > 1)
        pulls = sums(holders[taught], plain) / (uses[taught, None] + STEP_SMOOTHING)
        directions = words.directions.copy()
        directions[taught] = vectors = (directions[taught] + STEP * pulls).astype(np.float16)
        centre = _centre(unit(sums(presence, directions, weights)))
        return cls(lexicon, terms, vectors, weights[taught].astype(np.float32), kinds[taught], centre)

    def encode(self, items: Items) -> Encoded:
        folded, folded_of = items.tokens.folded
        words, presence = self._describe(folded), items.presence()
        names_topic = (words.kinds == TOPIC) & (words.weights >= LEAST_TOPIC_WEIGHT)
        topical = np.diff(bounds_of(names_topic[presence.indices])[presence.indptr]) > 0
        english = (
            np.diff(bounds_of(words.english[folded_of].take(items.tokens.ids))[items.tokens.text_bounds])
            >= -1
        )
        return Encoded(self.vectors_of(presence, words), topical & english[items.owners()], presence, words)

    def _describe(self, words: StringTable) -> Words:
        if not len(self.terms):
            return self.lexicon.describe(words)
        rows = self.terms.find(words)
        described = Words(*(column.take(rows, axis=0) for column in self._taught))
        if len(untaught := np.flatnonzero(rows < 0).astype(np.int32)):
            for column, own in zip(described, self.lexicon.describe(words.take(untaught)), strict=True):
                column[untaught] = own
        return described

    @cached_property
    def _taught(self) -> Words:
        english = self.lexicon.classify(self.terms, self.lexicon.pieces.cut(self.terms))[1]
        return Words(self.vectors.astype(np.float32), self.weights, self.kinds, english)

    def vectors_of(self, presence: csr_array, words: Words) -> Array:
        raw = sums(presence, words.directions, words.weights)
        return unit(unit(raw) - self.centre) * (lengths(raw) > 0)[:, None]

    def to_state(self) -> State:
        arrays = {name: getattr(self, name) for name in ("vectors", "weights", "kinds", "centre")}
        return {"lexicon": self.lexicon.to_state(), "terms": self.terms.tolist(), **arrays}

    @classmethod
    def from_state(cls, state: State) -> Self:
        lexicon, terms = Lexicon.from_state(state["lexicon"]), StringTable(stored_strings(state, "terms"))
        width = lexicon.pieces.vectors.shape[1]
        require(width % 4 == 0, "the vectors have an odd width")
        return cls(
            lexicon,
            terms,
            stored_array(state, "vectors", np.float16, (len(terms), width)),
            stored_array(state, "weights", np.float32, (len(terms),)),
            stored_array(state, "kinds", np.uint8, (len(terms),)),
            stored_array(state, "centre", np.float32, (width,)),
        )


def _centre(vectors: Array) -> Array:
    return (vectors.sum(axis=0, dtype=np.float64) / (len(vectors) + PRIOR_ITEMS)).astype(np.float32)


def _subject_damping(judgements: Judgements) -> Array:
    """A factor for each word, near 0 for those that name the whole subject.

    General verdicts give those away: people write "great app" and "worst airline", and seldom "great crash".
    """
    statements = Items.of_statements(judgements)
    presence, n_words = statements.presence(), len(judgements.tokens.folded[0])
    general, specific = (
        np.bincount(presence[np.flatnonzero(chosen)].indices, minlength=n_words)
        for chosen in (statements.general, ~statements.general & (statements.sides != NEITHER))
    )
    # The constants keep a few misjudged statements from condemning a word.
    ratios = ((general - 2).clip(0) / (general.sum() + 200)) / ((specific + 10) / (specific.sum() + 200))
    return 1 / (1 + (1.5 * ratios) ** 2)


def _background(judgements: Judgements) -> Array:
    """The share of praise and facts that hold each word."""
    statements = Items.of_statements(judgements)
    presence = statements[np.isin(statements.sides, (STRENGTH, NEITHER))].presence()
    return np.bincount(presence.indices, minlength=presence.shape[1]) / (presence.shape[0] + 10 * PRIOR_ITEMS)


def _faultiness(words: StringTable, model: StatementModel) -> Array:
    """The probability that each word, standing alone, is a specific complaint."""
    codes, ids = (
        model.judge.word_codes(model.pieces, model.pieces.cut(words)),
        np.arange(len(words), dtype=np.int32),
    )
    return softmax(model.judge.span_logits(codes, ids, spans_of(np.arange(len(words) + 1))))[:, COMPLAINT]
