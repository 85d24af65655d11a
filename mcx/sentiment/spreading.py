"""Spread polarity through the target: from each text to its terms, and on to their other texts."""

import numpy as np

from mcx._softmax import softmax
from mcx._types import Array
from mcx.sentiment.linear import Linear
from mcx.sentiment.probability import matching_bias, spread
from mcx.sentiment.target_domain import TargetDomain

ROUNDS = 2
SEED_SHARE = 0.9  # of the texts expected in a class, the surest part that speaks for it
SOURCE_TEXTS = 2.0  # what the source's view of a term is worth, in target texts per class
EMPHASIS = 0.5  # the extra power on polarities, which quietens the many weak ones that follow topic
TARGET_WEIGHT = 1.5  # the spread of the target's evidence, against the source's
SHARPENING = 1.1  # the spread of the adapted logits, against the source's
TINY = 1e-9


def spread_polarity(target: TargetDomain, shares: Array, rounds: int = ROUNDS) -> tuple[Linear, Array]:
    """Return the source model plus the polarities that the target's own texts give to their terms.

    Also returns the scores of the usable texts, each as if the model had not seen it.
    """
    usable = target.usable
    source_weights = target.gain * target.source_weights
    source_scores = target.scores(source_weights)
    source_spread = spread(source_scores[usable])
    leaning = _source_leaning(target)

    def to_spread(wanted: float, scores: Array) -> float:
        return wanted * source_spread / max(spread(scores[usable]), TINY)

    logits = source_scores
    for _ in range(rounds):
        seeds = _seeds(target, logits, shares)
        polarities, without_member, without_other = _polarities(target.presence.per_term(seeds), leaning)
        # A seed is scored without its own counts, or it would only hear its own label back.
        evidence = np.where(seeds, target.scores(without_member), target.scores(without_other))
        evidence = _centred(np.where(seeds.any(axis=1, keepdims=True), evidence, target.scores(polarities)))
        weight = to_spread(TARGET_WEIGHT, evidence)
        scores = source_scores + weight * evidence
        logits = to_spread(SHARPENING, scores) * scores

    # In `scores` every text is as if new. So that new texts are scored alike, the final polarities are those
    # that an average seed saw, and `scores` set the bias.
    polarities = shares * without_member + (1 - shares) * without_other
    weights = source_weights + weight * _centred(polarities)
    slope = to_spread(SHARPENING, target.scores(weights))
    bias = matching_bias(slope * scores[usable], shares)
    linear = Linear(target.vocabulary, (slope * weights).astype(np.float32), bias.astype(np.float32))
    return linear, scores[usable]


def _centred(by_class: Array) -> Array:
    return by_class - by_class.mean(axis=1, keepdims=True)


def _seeds(target: TargetDomain, logits: Array, shares: Array) -> Array:
    """Choose each class's surest texts, in proportion to its share. Returns a texts-by-classes mask."""
    probabilities = softmax(logits[target.distinct] + matching_bias(logits[target.usable], shares))
    seeds = np.zeros(logits.shape, dtype=bool)
    for column, of_class in zip(seeds.T, probabilities.T, strict=True):
        surest = np.argsort(-of_class, kind="stable")[: round(SEED_SHARE * of_class.sum())]
        column[target.distinct[surest]] = True
    seeds[seeds.sum(axis=1) > 1] = False
    return seeds


def _source_leaning(target: TargetDomain) -> Array:
    """The square root of each term's smoothed count ratio in the source, for each class against the rest."""
    n_classes = target.source_rates.shape[1]
    totals = np.maximum(target.source_rates.sum(axis=0), TINY)
    counts = target.source_rates * (target.source.cells.sum() / n_classes / totals)
    others = (counts.sum(axis=1, keepdims=True) - counts) / (n_classes - 1)
    return np.sqrt((counts + 1) / (others + 1))


def _polarities(counts: Array, leaning: Array) -> tuple[Array, Array, Array]:
    """Turn the seeds' counts into a log ratio for each term and class, smoothed towards the source's.

    Also returns the ratios with one text fewer inside the class, and with one fewer outside it.
    """
    counts = np.asfortranarray(counts)  # as `leaning` is: long columns are fast to sum across
    n_classes = counts.shape[1]
    share = (counts.sum(axis=0) + 1) / (counts.sum() + n_classes)
    others = counts.sum(axis=1, keepdims=True) - counts
    inside_prior, outside_prior = SOURCE_TEXTS * leaning, SOURCE_TEXTS / leaning

    def polarity(inside: Array, outside: Array) -> Array:
        inside = np.maximum(inside, 0) / (n_classes * share) + inside_prior
        outside = np.maximum(outside, 0) / (n_classes * (1 - share)) + outside_prior
        ratio = np.log(inside / outside)
        return ratio * np.abs(ratio) ** EMPHASIS

    return polarity(counts, others), polarity(counts - 1, others), polarity(counts, others - 1)
