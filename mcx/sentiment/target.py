"""Unlabelled texts beside a source model, and the estimate of their class balance."""

import numpy as np

from mcx._types import Array
from mcx.sentiment.presence import Corpus, fingerprints
from mcx.sentiment.probability import likeliest_shares
from mcx.sentiment.source import Source
from mcx.text.vocabulary import Vocabulary

MIN_TEXTS = 2  # a term of one text links it to no other
SURPLUS = 3.0  # how much commoner than in any source class a term may be, and still count in full
DOMAIN_DISCOUNT = 0.8  # logits are a little too sure away from the domain that calibrated them
PULL = 0.02  # towards equal shares; it matters only where the logits say little


class Target:
    """The target's texts, with the source's figures laid out over the vocabulary of both."""

    def __init__(self, source: Source, corpus: Corpus) -> None:
        known = source.model.vocabulary
        own = corpus.terms(known.grams.shape[1], MIN_TEXTS)
        self.vocabulary, (source_columns, self.own_columns) = Vocabulary.union([known, own])
        self.source = source
        self.presence = corpus.find(self.vocabulary)
        self.source_weights = np.zeros((len(self.vocabulary), len(source.shares)))
        self.source_weights[source_columns] = source.model.weights
        self.source_rates = np.zeros_like(self.source_weights, order="F")
        self.source_rates[source_columns] = source.rates

        marks = fingerprints(self.presence, len(self.vocabulary))
        self.usable = marks != 0  # the texts that hold any term
        first_copies = np.unique(marks, return_index=True)[1]
        self.distinct = first_copies[self.usable[first_copies]]
        n_usable = max(1, self.usable.sum())
        self.rates = self.presence.per_term(self.presence.scales[:, None])[:, 0] / n_usable
        self._words = self.vocabulary.single_words()

    def scores(self, weights: Array) -> Array:
        return self.presence.per_text(weights) * self.presence.scales[:, None]

    def overlap(self) -> float:
        """The part that the two domains' word frequencies have in common, from 0 to 1."""
        here, there = self.rates[self._words], self.source_rates[self._words].mean(axis=1)
        return float(np.minimum(here / here.sum(), there / there.sum()).sum())

    def estimate_shares(self) -> Array:
        """Estimate the share of each class.

        EM reads any shift of the mean logit as a change of balance. But most of a shift between domains comes
        from topic words, which vanish or multiply far more than any change of balance could explain. So each
        term counts only as far as its frequency stays within the range of the source's classes, and the rest
        of its weight is replaced by its mean effect in the source.
        """
        source_means = self.source_rates.mean(axis=1)
        length = self.rates[self._words].sum() / source_means[self._words].sum()  # rates grow with length
        one_text = self.presence.scales[self.usable].mean() / self.usable.sum()
        lowest, highest = length * self.source_rates.min(axis=1), length * self.source_rates.max(axis=1)
        trust = np.minimum(1, (self.rates + one_text) / (lowest + one_text))
        trust *= np.minimum(1, SURPLUS * (highest + SURPLUS * one_text) / (self.rates + one_text))

        trusted = self.source_weights * trust[:, None]
        replaced = np.einsum("t,tc->c", source_means, self.source_weights - trusted)
        logits = self.scores(trusted)[self.usable] + length * (replaced + self.source.model.bias)
        return likeliest_shares(DOMAIN_DISCOUNT * logits, PULL)
