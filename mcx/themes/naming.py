"""Name a group of items by a short phrase from their own words."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from mcx._archive import bundled_arrays
from mcx._ext import spelling
from mcx._softmax import softmax
from mcx._types import Array, owners_of, tokens_in
from mcx.statements.judgements import COMPLAINT, PRAISE, REQUEST
from mcx.statements.model import StatementModel
from mcx.statements.network import Network
from mcx.statements.splitting import NEGATORS, spans_of
from mcx.text.pieces import PieceTable
from mcx.text.stems import stem_function
from mcx.themes.geometry import groups
from mcx.themes.items import STRENGTH, TROUBLE, WISH, Items
from mcx.themes.space import Encoded, Space
from mcx.themes.words import FUNCTION, SUBJECT, TOPIC, VERDICT

LONGEST_NAME = 6  # tokens
CANDIDATES, KEPT_NAMES = 60, 8  # for each group
KEY_TERMS = 6
BEST_RATING = 3
FLUKE, FLUKE_ITEMS = 0.04, 25  # what each further word costs, in a phrase that only one item of so many holds
# Besides a word with content, a name may start with one of the first of these, and end with one of the second.
_OPENERS = "no not never cannot unable too keeps need needs more lack takes".split()
_PARTICLES = "in up out off down back".split()
_SAYS_SIDE = {TROUBLE: COMPLAINT, WISH: REQUEST, STRENGTH: PRAISE}


class Taste(NamedTuple):
    """What a phrase earns beside its cosine with the group's centre."""

    support: float  # times the logarithm of the number of items that hold it
    rating: float  # times the namer's rating of it
    verdict: float  # times the probability that it is, by itself, of the group's kind
    lengths: tuple[float, ...]  # for having 1, 2, ... tokens


SPECIFIC = Taste(0.06, 0.16, 0.2, (-0.17, 0, 0, -0.02, -0.05, -0.1))
BROAD = Taste(0.15, 0.04, 0, (0, -0.05, -0.2, -0.3, -0.4, -0.5))


class Phrase(NamedTuple):
    words: str
    rating: float  # as a name, from 0 for a fragment to BEST_RATING
    vector: Array


@dataclass(frozen=True)
class Wording:
    """The items in whose words names are found."""

    items: Items
    encoded: Encoded
    space: Space
    model: StatementModel

    def phrases(self, labels: Array, centres: Array, sides: Array, taste: Taste) -> list[list[Phrase]]:
        """Each group's possible names, the best first. `labels` are the items' groups, and `sides` the groups'."""
        spans, owners, counts = _candidates(self.items, self.encoded, labels)
        if not len(spans):
            return [[] for _ in centres]
        phrases = Items.at(self.items.tokens, spans)
        vectors, (words, bounds) = (
            self.space.vectors_of(phrases.presence(), self.encoded.words),
            phrases.words(),
        )
        used, local = np.unique(words, return_inverse=True)
        spellings = self.items.tokens.folded[0].take(used)
        pieces = self.model.pieces.cut(spellings)
        ratings, logits = (
            network.span_logits(
                network.word_codes(self.model.pieces, pieces), local.astype(np.int32), spans_of(bounds)
            )
            for network in (_namer(), self.model.judge)
        )
        scores = np.einsum("ij,ij->i", vectors, centres[owners]) + taste.rating * ratings[:, 0].clip(
            0, BEST_RATING
        )
        scores += taste.support * np.log(counts) + np.take(taste.lengths, np.diff(bounds) - 1)
        flukes = (counts < 2) * (np.bincount(labels + 1)[owners + 1] >= FLUKE_ITEMS)
        scores -= FLUKE * flukes * (np.diff(bounds) - 1)
        for side, said in _SAYS_SIDE.items():
            scores += taste.verdict * (sides[owners] == side) * softmax(logits)[:, said]
        ranked: list[list[Phrase]] = [[] for _ in centres]
        for row in np.argsort(-scores, kind="stable").tolist():
            if len(found := ranked[owners[row]]) < KEPT_NAMES:
                written = _written(
                    [spellings[word] for word in local[bounds[row] : bounds[row + 1]].tolist()]
                )
                found.append(Phrase(written, float(ratings[row, 0]), vectors[row]))
        return ranked


@cache
def _namer() -> Network:
    return Network.from_state(bundled_arrays("namer"), PieceTable.pretrained(), 1, pooled=True)


def key_terms(items: Items, encoded: Encoded, labels: Array, count: int) -> list[list[str]]:
    """The topic words that each group uses most and others least, one spelling of each."""
    uses = groups(labels, count).astype(np.float32) @ encoded.presence.astype(np.float32)
    everywhere = np.bincount(encoded.presence.indices, minlength=uses.shape[1])
    spellings, stem = items.tokens.folded[0], stem_function("english")
    found = []
    for group in range(count):
        cells = slice(*uses.indptr[group : group + 2])
        words, here = uses.indices[cells], uses.data[cells]
        scores = (
            here
            * np.sqrt(here / everywhere[words])
            * encoded.words.weights[words]
            * (encoded.words.kinds[words] == TOPIC)
        )
        order = np.lexsort((words, -scores))[: 3 * KEY_TERMS]
        best = [
            spellings[word]
            for word in words[order[(scores[order] > 0) & (here[order] >= min(2, here.max(initial=0)))]]
        ]
        by_stem: dict[str, str] = {}
        for word, root in zip(best, stem(best), strict=True):
            by_stem.setdefault(root, word)
        found.append(list(by_stem.values())[:KEY_TERMS])
    return found


def distinct_names(ranked: list[list[Phrase]], fallbacks: list[list[str]], taken: set[str]) -> list[str]:
    """Give each group in turn its best name that is still free, and add that to `taken`, in lower case."""
    names = []
    for phrases, terms in zip(ranked, fallbacks, strict=True):
        base = " ".join(terms[:2]) or "theme"
        options = (
            *(each.words for each in phrases),
            base,
            *(f"{base} {number}" for number in range(2, len(taken) + 3)),
        )
        names.append(next(option for option in options if option.lower() not in taken))
        taken.add(names[-1].lower())
    return names


def _candidates(items: Items, encoded: Encoded, labels: Array) -> tuple[Array, Array, Array]:
    """Each group's commonest phrases that could stand alone: their spans, their groups and their counts."""
    members, folded = items[labels >= 0], items.tokens.folded[0]
    (words, bounds), places = members.words(), tokens_in(members.spans)[0]
    owners = owners_of(bounds)

    def among(listed: list[str]) -> Array:
        return np.isin(words, folded.find(listed))

    kinds, is_word = encoded.words.kinds[words], spelling.kinds(folded)[words] == spelling.KINDS.index("word")
    topic, negator, hyphen = np.isin(kinds, (TOPIC, SUBJECT)), among(NEGATORS), among(["-", "/"])
    first, last = np.isin(np.arange(len(words)), bounds), np.isin(np.arange(len(words)) + 1, bounds)
    # A phrase may not cut a compound in two, nor leave behind a negation that governs it.
    free_before = first | ~np.roll(topic | negator | hyphen, 1) & ~(np.roll(negator, 2) & ~np.roll(first, 1))
    free_after = last | ~np.roll(topic | hyphen, -1)
    opens = (
        free_before & is_word & (topic | (kinds == VERDICT) | among(_OPENERS) | np.roll(among(["n't"]), -1))
    )
    particle = (
        among(_PARTICLES)
        & np.roll(topic, 1)
        & (last | ~np.roll(is_word, -1) | np.roll(among(["to", "and"]), -1))
    )
    closes = free_after & (topic | particle)
    # Nor may it hold a circumstance or a break.
    unfit = np.append(
        0,
        np.cumsum(
            ~(hyphen | is_word & np.isin(kinds, (TOPIC, SUBJECT, FUNCTION, VERDICT)))
            | among(["i", "we", "but"])
        ),
    )
    weight = np.append(0, np.cumsum(encoded.words.weights[words] * topic))

    starts, keys, found = np.flatnonzero(opens), labels[labels >= 0][owners[opens]].astype(np.uint64), []
    for size in range(1, LONGEST_NAME + 1):
        fits = starts + size <= bounds[owners[starts] + 1]
        starts, keys = starts[fits], keys[fits]
        keys = (keys + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + words[starts + size - 1].astype(
            np.uint64
        )
        whole = closes[starts + size - 1] & (unfit[starts + size] == unfit[starts])
        _, firsts, counts = np.unique(keys[whole], return_index=True, return_counts=True)
        found.append(np.stack([starts[whole][firsts], np.full(len(counts), size), counts], axis=1))
    starts, sizes, counts = np.concatenate(found).T
    group = labels[labels >= 0][owners[starts]]
    # A phrase that only one item holds must be that whole item, or it is likely a fragment.
    entire = np.diff(bounds)[owners[starts]] <= sizes + 2
    promise = (
        counts
        * (weight[starts + sizes] - weight[starts])
        * np.minimum(sizes, 3)
        * ((counts > 1) + 0.5 * entire + 0.01)
    )
    order = np.lexsort((-promise, group))
    order = order[np.arange(len(order)) - np.searchsorted(group[order], group[order]) < CANDIDATES]
    supports = np.where((counts > 1) | entire, counts, 0.05)
    return np.stack([places[starts], places[starts] + sizes], axis=1)[order], group[order], supports[order]


def _written(words: list[str]) -> str:
    return re.sub(r" (?=n't|'\w)| (?=[-/] )|(?<= [-/]) ", "", " ".join(words))
