"""The published method from raw text: stems, relative frequencies, the best terms by χ², and one step."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mcx._archive import State, require
from mcx._ext import ngrams
from mcx._types import Array, Span
from mcx.markov import MarkovChainClassifier
from mcx.selection import TermSelector
from mcx.sentiment.explanation import Contribution, towards
from mcx.sentiment.languages import find_language
from mcx.text.normalizer import normalize
from mcx.text.tokens import Tokens
from mcx.text.vectorizer import Vectorizer


def paper_vectorizer(language: str = "en", n_jobs: int | None = -1) -> Vectorizer:
    """Porter stems without stop words. Another language has its own stemmer and no stop list."""
    stemmer = find_language(language).stemmer
    stemmer, stop_words = ("porter", "english") if stemmer == "english" else (stemmer, None)
    return Vectorizer((1, 1), stemmer=stemmer, stop_words=stop_words, token_kinds=("word",), n_jobs=n_jobs)


def relative_frequencies(counts: csr_array) -> csr_array:
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return csr_array((counts.data / totals, counts.indices, counts.indptr), shape=counts.shape)


@dataclass(frozen=True)
class PaperModel:
    vectorizer: Vectorizer
    selector: TermSelector
    chain: MarkovChainClassifier

    @classmethod
    def fit(
        cls, texts: list[str], labels: Array, target: list[str], language: str, n_jobs: int | None
    ) -> Self:
        vectorizer = paper_vectorizer(language, n_jobs)
        weights = relative_frequencies(vectorizer.fit_transform(texts + target))
        selector = TermSelector("chi2", k=250).fit(weights[: len(texts)], labels)
        kept = selector.transform(weights)
        chain = MarkovChainClassifier(n_jobs=n_jobs).fit(kept[: len(texts)], labels, kept[len(texts) :])
        return cls(vectorizer, selector, chain)

    @property
    def shares(self) -> Array:
        return self.chain._shares

    def probabilities(self, tokens: Tokens, n_jobs: int | None) -> Array:
        if not tokens.n_texts:
            return np.empty((0, len(self.shares)))
        counts = self.vectorizer._vocabulary.count(self.vectorizer._units(tokens), n_jobs)
        return self.chain.predict_proba(self.selector.transform(relative_frequencies(counts)))

    def contributions(self, tokens: Tokens, column: int) -> list[Contribution]:
        """The mass that each word of one text sends to the class, less its mean for the other classes."""
        vectorizer, selected = self.vectorizer, self.selector.selected_
        _, unit_of = normalize(tokens, vectorizer.token_kinds, vectorizer._stop_words, vectorizer.stemmer)
        places = np.flatnonzero(unit_of[tokens.ids] != ngrams.SKIPPED)
        terms = vectorizer._vocabulary.locate(vectorizer._units(tokens))[0]
        weights = (
            self.selector._factors * towards(self.chain.absorption_, column) / max(1, np.sum(terms >= 0))
        )
        names = vectorizer._vocabulary.select(selected).names()
        kept = np.isin(terms, selected)
        spans = map(Span, tokens.starts[places[kept]].tolist(), tokens.ends[places[kept]].tolist())
        states = np.searchsorted(selected, terms[kept])
        return [
            Contribution(names[s], span, float(weights[s])) for s, span in zip(states, spans, strict=True)
        ]

    def to_state(self) -> State:
        return {"vectorizer": self.vectorizer, "selector": self.selector, "chain": self.chain}

    @classmethod
    def from_state(cls, state: State, n_classes: int) -> Self:
        model = cls(**state)
        kinds = {"vectorizer": Vectorizer, "selector": TermSelector, "chain": MarkovChainClassifier}
        require(
            all(isinstance(state[name], kind) for name, kind in kinds.items()), "a part has the wrong type"
        )
        require(len(model.vectorizer._vocabulary) == model.selector.n_features_in_, "the terms do not match")
        shape = (len(model.selector.selected_), n_classes)
        require(model.chain.absorption_.shape == shape, "the chain does not match its terms and classes")
        return model
