"""Why a model says what it says: terms in a text, the lexicon, and the bridges to a term."""

from typing import NamedTuple

import numpy as np

from mcx._cooccurrence import cooccurrence_rows
from mcx._ext import spelling
from mcx._ext.tables import StringTable
from mcx._types import Array, Span
from mcx.sentiment.adaptive import AdaptiveModel
from mcx.sentiment.terms import NEGATED, mended
from mcx.text.stems import stems_of
from mcx.text.tokens import Tokens, tokenize
from mcx.text.vocabulary import Vocabulary


class Contribution(NamedTuple):
    """What one occurrence of a term adds to a text's score."""

    term: str
    span: Span
    weight: float


def towards(weights: Array, column: int) -> Array:
    """Each term's weight for one class, less its mean weight for the others."""
    weights = weights.astype(np.float64)
    return weights[:, column] - np.delete(weights, column, axis=1).mean(axis=1)


def contributions(model: AdaptiveModel, tokens: Tokens, column: int) -> list[Contribution]:
    """The terms of one text. A term counts once, so its occurrences share its weight."""
    tokens = mended(tokens, model.rules)
    corpus, vocabulary = model.corpus(tokens), model.linear.vocabulary
    places = vocabulary.locate(corpus.units)
    firsts = np.nonzero(places >= 0)[1]
    terms, term_of, repeats = np.unique(places[places >= 0], return_inverse=True, return_counts=True)
    weights = towards(model.linear.weights[terms], column) * corpus.scales[0] / repeats
    lasts = firsts + (vocabulary.grams[terms] >= 0).sum(axis=1)[term_of] - 1
    names = vocabulary.select(terms).names()
    spans = map(Span, tokens.starts[firsts].tolist(), tokens.ends[lasts].tolist())
    return [Contribution(names[t], span, float(weights[t])) for t, span in zip(term_of, spans, strict=True)]


def word_weights(model: AdaptiveModel, words: StringTable, column: int) -> Array:
    """The weight of each word on its own and not negated; 0 if it is unknown."""
    folded, folded_of = spelling.fold_case(words)
    stems, stem_of = stems_of(folded, model.rules.stemmer)
    rows = model.linear.vocabulary.units.find(stems)[stem_of[folded_of]]
    return towards(model.linear.unit_weights[rows], column)


def learned_lexicon(model: AdaptiveModel, column: int) -> dict[str, float]:
    """The weights of the target's words, or of the source's if there was no target."""
    vocabulary = model.linear.vocabulary
    terms = np.flatnonzero(_plain_words(vocabulary))
    if model.target_terms is not None:
        terms = np.intersect1d(terms, model.target_terms)
    weights = towards(model.linear.weights[terms], column).tolist()
    return dict(
        sorted(zip(vocabulary.select(terms).names(), weights, strict=True), key=lambda pair: -pair[1])
    )


def find_bridges(model: AdaptiveModel, term: str, tokens: Tokens, column: int, k: int) -> dict[str, float]:
    """Split up how far the source's scores of the texts that hold `term` lie from those of all texts.

    A source term's part is its weight times how much more often it occurs with `term` than chance would have.
    """
    own = model.corpus(tokenize([term])).units
    known = model.source.model
    asked = Vocabulary(own.names, own.ids[None, :])
    if not 1 <= len(own.ids) <= known.vocabulary.grams.shape[1]:
        raise ValueError(f"a term has from 1 to {known.vocabulary.grams.shape[1]} words; got {term!r}")
    vocabulary, (source_columns, place) = Vocabulary.union([known.vocabulary, asked])
    presence = model.corpus(tokens).find(vocabulary)
    matrix = presence.matrix.multiply(np.sqrt(presence.scales)[:, None])
    holders = matrix.tocsc()[:, place].nnz
    if not holders:
        raise ValueError(f"none of the {tokens.n_texts:,} texts holds {term!r}")

    together = cooccurrence_rows(matrix, place).toarray()[0, source_columns] / holders
    by_chance = presence.per_term(presence.scales[:, None])[source_columns, 0] / tokens.n_texts
    parts = towards(known.weights, column) * np.maximum(together - by_chance, 0)
    parts[np.isin(vocabulary.grams[source_columns], vocabulary.grams[place, : len(own.ids)]).any(axis=1)] = 0
    direction = np.sign(parts.sum())
    strongest = np.argsort(-direction * parts, kind="stable")[:k]
    strongest = strongest[direction * parts[strongest] > 0]
    names = Vocabulary(known.vocabulary.units, known.vocabulary.grams[strongest]).names()
    return dict(zip(names, parts[strongest].tolist(), strict=True))


def _plain_words(vocabulary: Vocabulary) -> Array:
    kinds = spelling.kinds(vocabulary.units)
    wanted = np.isin(kinds, [spelling.KINDS.index("word"), spelling.KINDS.index("emoji")])
    wanted &= [not unit.startswith(NEGATED) for unit in vocabulary.units.tolist()]
    return vocabulary.single_words() & wanted[vocabulary.grams[:, 0]]
