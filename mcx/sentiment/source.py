"""Learn from labelled texts: ridge regression, with a lighter penalty on terms that separate the classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._types import Array
from mcx.sentiment.linear import Linear
from mcx.sentiment.presence import Corpus, Presence, fingerprints
from mcx.sentiment.probability import calibrate

SMALL_CORPUS = 100_000  # tokens; below this, even the terms of a single text are worth keeping
FOLDS = 3
FEW_TEXTS = 50  # the folds of so few are too lopsided to be believed about the bias
SMOOTHING = 2.0  # texts added to each side of a term's count ratio
STRENGTH_POWER = 0.75
LEAST_STRENGTH = 0.01
SOLVER_STEPS = 10
TINY = 1e-20  # a sum, or a squared residual, that is only rounding


@dataclass(frozen=True)
class Source:
    """All that adaptation needs from the labelled texts, so that they need not be kept."""

    model: Linear  # calibrated for classes of equal share
    rates: Array  # float32, terms by classes: the mean, over a class's texts, of presence times scale
    shares: Array  # of the classes, among the labelled texts
    cells: Array  # for each class, the pairs of a text and a term that it holds

    def to_state(self) -> State:
        return {
            "model": self.model.to_state(),
            "rates": self.rates,
            "shares": self.shares,
            "cells": self.cells,
        }

    @classmethod
    def from_state(cls, state: State, n_classes: int) -> Self:
        model = Linear.from_state(state["model"], n_classes)
        rates = stored_array(state, "rates", np.float32, model.weights.shape)
        shares = stored_array(state, "shares", np.float64, (n_classes,))
        cells = stored_array(state, "cells", np.int64, (n_classes,), within=(0, 1 << 50))
        require((rates >= 0).all() and rates.any() and (shares > 0).all(), "a frequency is not positive")
        return cls(model, rates, shares, cells)


def fit_source(
    corpus: Corpus, labels: Array, domains: Array, longest: int, steps: int = SOLVER_STEPS
) -> Source:
    """Fit the texts' `labels`, which like their `domains` are numbered from 0."""
    vocabulary = corpus.terms(longest, 1 if corpus.n_tokens < SMALL_CORPUS else 2)
    if not len(vocabulary):
        raise ValueError(f"the {len(labels):,} labelled texts hold no words to learn from")
    presence = corpus.find(vocabulary)
    members = np.eye(labels.max() + 1)[labels]
    sample_weight = _balancing_weights(labels, domains)

    # One column for each fold that is held out, and a last one that trains on everything. Copies of a text
    # share a fold, or they would make the held-out scores look better than they are.
    marks = fingerprints(presence, len(vocabulary))
    folds = marks % FOLDS
    training = sample_weight[:, None] * (folds[:, None] != np.arange(FOLDS + 1))
    if members.shape[1] == 2:
        weights, bias, held_out = _fit_class(presence, members[:, 1:], training, folds, steps)
        fits = [[-weights, 1 - bias, 1 - held_out], [weights, bias, held_out]]
    else:
        fits = [_fit_class(presence, member[:, None], training, folds, steps) for member in members.T]
    weights, bias, held_out = (np.stack(parts, axis=-1) for parts in zip(*fits, strict=True))
    slope, shift = calibrate(held_out, labels, sample_weight)
    n_distinct = len(np.unique(marks))
    shift *= n_distinct / (n_distinct + FEW_TEXTS)

    weights = slope * (weights - weights.mean(axis=1, keepdims=True))
    bias = slope * bias + shift
    model = Linear(vocabulary, weights.astype(np.float32), (bias - bias.mean()).astype(np.float32))
    weighted = members * sample_weight[:, None]
    rates = presence.per_term(weighted * presence.scales[:, None]) / weighted.sum(axis=0)
    cells = presence.per_term(members).sum(axis=0).astype(np.int64)
    return Source(model, rates.astype(np.float32), members.mean(axis=0), cells)


def _balancing_weights(labels: Array, domains: Array) -> Array:
    """Weigh the texts so that the classes count equally, overall and within each domain.

    Otherwise the topic words of a domain with many complaints would themselves count as complaints.
    """
    _, cells, cell_sizes = np.unique(domains * (labels.max() + 1) + labels, False, True, True)
    weights = np.bincount(domains)[domains] / cell_sizes[cells]
    weights /= np.bincount(labels, weights)[labels]
    return weights / weights.mean()


def _fit_class(presence: Presence, member: Array, training: Array, folds: Array, steps: int) -> list[Array]:
    """Regress membership of one class on the terms. Returns weights, bias and held-out scores."""
    scales = presence.scales[:, None]
    totals = np.maximum(training.sum(axis=0), TINY)
    strength = _strength(presence, member, training)
    # The mean squared length of a text, so that one penalty suits every corpus.
    penalty = _dots(strength**2, presence.per_term(training * scales**2)) / totals

    def centred(values: Array) -> Array:
        return values - (training * values).sum(axis=0) / totals

    def gradient(errors: Array) -> Array:
        return strength * presence.per_term(scales * training * centred(errors))

    def normal_equations(values: Array) -> Array:
        return gradient(scales * presence.per_text(strength * values)) + penalty * values

    weights = strength * _conjugate_gradients(normal_equations, gradient(member), steps)
    scores = scales * presence.per_text(weights)
    bias = (training * (member - scores)).sum(axis=0) / totals
    return [weights[:, -1], bias[-1], (scores + bias)[np.arange(len(folds)), folds]]


def _strength(presence: Presence, member: Array, training: Array) -> Array:
    """How far each term's count ratio, inside the class to outside it, is from that of all terms."""

    def counts(weights: Array) -> Array:  # weighted, but on the scale of texts, which the smoothing assumes
        return presence.per_term(weights * (weights > 0).sum(axis=0) / np.maximum(weights.sum(axis=0), TINY))

    inside, outside = counts(training * member), counts(training * (1 - member))
    share = (inside.sum(axis=0) + 1) / (inside.sum(axis=0) + outside.sum(axis=0) + 2)
    ratio = (inside / share + SMOOTHING) / (outside / (1 - share) + SMOOTHING)
    return np.abs(np.log(ratio)) ** STRENGTH_POWER + LEAST_STRENGTH


def _conjugate_gradients(multiply: Callable[[Array], Array], right_sides: Array, steps: int) -> Array:
    """Take a fixed number of steps towards ``multiply(x) == right_sides``, for each column on its own."""
    solution, residual, direction = np.zeros_like(right_sides), right_sides.copy(), right_sides.copy()
    size = _dots(residual, residual)
    for _ in range(steps):
        image = multiply(direction)
        step = np.divide(size, _dots(direction, image), out=np.zeros_like(size), where=size > TINY)
        solution += step * direction
        residual -= step * image
        previous, size = size, _dots(residual, residual)
        direction *= size / np.maximum(previous, TINY)
        direction += residual
    return solution


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)  # not BLAS, whose bits change with its number of threads
