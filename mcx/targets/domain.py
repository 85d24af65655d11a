"""What unlabelled text says about a domain's words: which ones judge, and which ones are judged."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcx._archive import State, require
from mcx._errors import AdaptationWarning
from mcx._ext import ngrams
from mcx._ext.surroundings import STRONG
from mcx._types import Array, Coded, owners_of
from mcx.sentiment.adaptive import FEWEST_TO_ADAPT, AdaptiveModel
from mcx.sentiment.classifier import SentimentClassifier, bundled_terms
from mcx.syntax.classes import CLASS_COLUMNS, learn_classes
from mcx.text.columns import WordTable
from mcx.text.tokens import Tokens

STRENGTHS = np.array([-3.0, -1.5, -0.7, 0.7, 1.5, 3.0])  # edges between the classes of word polarity
NEUTRAL = len(STRENGTHS) // 2
STATISTICS = ("spread", "judged")
SPREADS = np.array([0.002, 0.006, 0.02, 0.06])  # shares of the texts that hold a word
LIFTS = np.array([0.6, 0.85, 1.2, 1.7, 2.4])  # how much more often than others it stands by an opinion word
SMOOTHING = 6  # occurrences
FEWEST_TEXTS = 3
LEAST_COVERAGE = 0.85
BLEND = 0.3  # the adapted lexicon's share in the polarity of a word that the source knows
# Classes of words: by their vectors, coarse and fine, and by what the statements' network makes of them.
MEANINGS = {"topic1": 100, "topic2": 800, "sense": 200}
_TABLES = {"lexicon": ("polarity",), "statistics": STATISTICS, "classes": tuple(CLASS_COLUMNS)}


@dataclass(frozen=True)
class Domain:
    sentiment: SentimentClassifier  # as it was in training; adapting changes only the next two tables
    scale: float  # the typical size of its word weights in the training texts
    lexicon: WordTable
    statistics: WordTable
    classes: WordTable
    meanings: WordTable | None = None  # only for an extractor that reads statements

    @classmethod
    def of(cls, tokens: Tokens, sentiment: SentimentClassifier, classes: WordTable) -> Self:
        weights, scale = _word_weights(sentiment, tokens)
        return cls(sentiment, scale, *_describe_words(tokens, weights / scale), classes)

    def adapted(self, tokens: Tokens, adapted: SentimentClassifier | None = None) -> Self:
        """`adapted` is used if it is this domain's sentiment model, already adapted to these tokens."""
        usable = np.count_nonzero(np.diff(tokens.text_bounds))
        if usable < FEWEST_TO_ADAPT:
            message = f"the target has {usable} texts, and adapting needs {FEWEST_TO_ADAPT}"
            warnings.warn(f"{message}; the extractor is used unadapted", AdaptationWarning, stacklevel=4)
            return self
        if self.sentiment.method == "paper":  # it cannot adapt, but the words can be counted afresh
            adapted = self.sentiment
        elif adapted is None or not _same_source(adapted, self.sentiment):
            adapted = self.sentiment._adapt_tokens(tokens)
        known, learned = _word_weights(self.sentiment, tokens)[0], np.divide(*_word_weights(adapted, tokens))
        share = np.where(known == 0, 1, BLEND)
        lexicon, statistics = _describe_words(tokens, (1 - share) * known / self.scale + share * learned)
        return replace(self, lexicon=lexicon, statistics=statistics)

    def polarities(self, tokens: Tokens) -> Coded:
        """Each token's class, from 0 (most negative) through NEUTRAL."""
        folded, folded_of = tokens.folded
        rows = self.lexicon.words.find(folded.keys())
        classes = np.empty(len(rows), dtype=np.int64)
        classes[rows >= 0] = self.lexicon.values[rows[rows >= 0], 0]
        strangers = folded.take(np.flatnonzero(rows < 0).astype(np.int32))
        classes[rows < 0] = np.searchsorted(
            STRENGTHS, self.sentiment._term_polarities(strangers) / self.scale
        )
        return Coded(classes[folded_of], tokens.ids)

    def log_odds(self, tokens: Tokens, spans: Array) -> Array:
        """How much more positive than an empty text the sentiment model finds each span."""
        excerpts = tokens.excerpts(spans)
        with_empty = replace(excerpts, text_bounds=np.append(excerpts.text_bounds, len(excerpts)))
        odds = np.diff(np.log(self.sentiment._proba_tokens(with_empty)[:, [0, -1]].clip(1e-9)), axis=1)[:, 0]
        return odds[:-1] - odds[-1]

    def to_state(self) -> State:
        meanings = self.meanings and self.meanings.to_state()
        tables = {name: getattr(self, name).to_state() for name in _TABLES}
        return {"sentiment": self.sentiment, "scale": self.scale, "meanings": meanings, **tables}

    @classmethod
    def from_state(cls, state: State) -> Self:
        sentiment = state["sentiment"] or bundled_terms()
        require(isinstance(sentiment, SentimentClassifier), "the sentiment model is missing")
        require(0 < state["scale"] < np.inf, "the lexicon has no scale")
        tables = {name: WordTable.from_state(state[name], columns) for name, columns in _TABLES.items()}
        if state.get("meanings"):
            tables["meanings"] = WordTable.from_state(state["meanings"], MEANINGS)
        return cls(sentiment, state["scale"], **tables)


def classes_for(tokens: Tokens, known: WordTable) -> WordTable:
    """The `known` word classes, unless the texts are in another language: then their own."""
    return (
        known if np.mean((known.find(tokens) >= 0)[tokens.ids]) >= LEAST_COVERAGE else learn_classes(tokens)
    )


def _same_source(one: SentimentClassifier, other: SentimentClassifier) -> bool:
    first, second = one._model, other._model
    if not (isinstance(first, AdaptiveModel) and isinstance(second, AdaptiveModel)):
        return False
    return np.array_equal(first.source.model.weights, second.source.model.weights)


def _word_weights(sentiment: SentimentClassifier, tokens: Tokens) -> tuple[Array, float]:
    """The weight of each lower-case word, and the typical size of a token's."""
    folded, folded_of = tokens.folded
    weights = sentiment._term_polarities(folded)
    return weights, float(np.sqrt(np.mean((weights**2)[folded_of].take(tokens.ids)))) or 1.0


def _describe_words(tokens: Tokens, strengths: Array) -> tuple[WordTable, WordTable]:
    folded, folded_of = tokens.folded
    classes = np.searchsorted(STRENGTHS, strengths)
    lexicon = WordTable.of(_TABLES["lexicon"], folded.keys(), [classes])
    return lexicon, word_statistics(tokens, classes[folded_of].take(tokens.ids))


def word_statistics(tokens: Tokens, polarities: Array) -> WordTable:
    """Find how widely each word is used, and how often it stands beside an opinion word."""
    folded, folded_of = tokens.folded
    words, size = folded_of[tokens.ids], len(folded)
    strong, sentences = np.abs(polarities - NEUTRAL) >= STRONG, owners_of(tokens.sentence_bounds)
    judged = np.zeros(len(words), dtype=bool)
    for offset in (-1, 1, 2, 3):  # "great sound", "works well", "sound is very good"
        judged |= np.roll(strong, -offset) & (np.roll(sentences, -offset) == sentences)
    usual = (judged.sum() + 1) / (len(words) + 1)
    shares = (np.bincount(words[judged], minlength=size) + SMOOTHING * usual) / (
        np.bincount(words, minlength=size) + SMOOTHING
    )
    texts = ngrams.count_texts(words, tokens.text_bounds, size)[0]
    known = texts >= FEWEST_TEXTS
    spread = np.searchsorted(SPREADS, texts[known] / max(tokens.n_texts, 1))
    lift = np.searchsorted(LIFTS, shares[known] / usual)
    return WordTable.of(STATISTICS, folded.keys()[known], [spread, lift])
