"""The target domain: unlabelled texts beside a source model, and the estimate of their class balance."""

import numpy as np

from mcx._forks import cached_property
from mcx._types import Array
from mcx.sentiment.presence import Corpus, fingerprints
from mcx.sentiment.probability import likeliest_shares
from mcx.sentiment.source import Source
from mcx.text.vocabulary import Vocabulary

MIN_TEXTS = 2  # a term of one text links it to no other
SURPLUS = 4.0  # how much commoner than in any source class a term may be, and still count in full
SLACK = 2.0  # target texts: a smaller difference from the source may be chance
SMOOTHING = 2.0  # texts added to each class's count of a term
DOMAIN_DISCOUNT = 0.8  # logits are a little too sure away from the domain that calibrated them
PULL = 0.02  # towards equal shares; it matters only where the logits say little
GAINS = (1.0, 20.0)
TINY = 1e-12


class TargetDomain:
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
        self._source_means = self.source_rates.mean(axis=1)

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
        here, there = self.rates[self._words], self._source_means[self._words]
        return float(np.minimum(here / here.sum(), there / there.sum()).sum())

    def estimate_shares(self) -> Array:
        """Estimate the share of each class.

        EM reads any shift of the mean logit as a change of balance. But most of a shift between domains comes
        from topic words, which vanish or multiply far more than any change of balance could explain. So each
        term counts only as far as its frequency stays within the range of the source's classes, and the rest
        of its weight is replaced by its mean effect in the source.
        """
        one_text = self.presence.scales[self.usable].mean() / self.usable.sum()
        slack = SLACK * one_text
        expected = self._length * self._smoothed_rates()
        lowest, highest = expected.min(axis=1), expected.max(axis=1)
        trust = np.minimum(1, (self.rates + slack) / (lowest + one_text))
        trust *= np.minimum(1, SURPLUS * (highest + slack) / (self.rates + one_text))

        trusted = self.source_weights * trust[:, None]
        replaced = np.einsum("t,tc->c", expected.mean(axis=1), self.source_weights - trusted)
        logits = self.scores(trusted)[self.usable] + replaced + self._length * self.source.model.bias
        return likeliest_shares(DOMAIN_DISCOUNT * self.gain * logits, PULL)

    def _smoothed_rates(self) -> Array:
        """Draw each class's rates towards the pooled ones: in a small class, a rare term's is mostly luck."""
        counts_per_rate = self.source.cells / (self.source_rates.sum(axis=0) + TINY)
        shares = (self.source.cells + 1) / (self.source.cells + 1).sum()
        pooled = np.einsum("tc,c->t", self.source_rates, shares)[:, None]
        by_class = np.asfortranarray(pooled / (pooled * counts_per_rate + SMOOTHING))
        return (self.source_rates * counts_per_rate + SMOOTHING) * by_class

    @cached_property
    def gain(self) -> float:
        """How much steeper the source's logits should be, given which of its terms occur here.

        It is near 1, unless a few terms of its own told the source so much that it neglected the others.
        Steepness is the classes' distance over the variance that independent terms would give.
        """
        distances = np.einsum("tc,tc->t", self.source_weights, self.source_rates)
        variances = np.einsum("tc,tc->t", self.source_weights, self.source_weights) * self._source_means
        kept = np.minimum(1, self.rates / (self._length * self._source_means + TINY))
        here = np.sum(kept * distances) / (np.sum(kept * variances) + TINY)
        return float(np.clip(here * variances.sum() / (abs(distances.sum()) + TINY), *GAINS))

    @cached_property
    def _length(self) -> float:
        """Rates grow with the length of the texts. This factor turns the source's into the target's."""
        return self.rates[self._words].sum() / self._source_means[self._words].sum()
