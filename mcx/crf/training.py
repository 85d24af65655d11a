"""Fit a CRF's weights, to CRFsuite's objective: Σ -log p(y|x) + c1·‖w‖₁ + c2·‖w‖₂²."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from mcx._optimize import Function, Iterate, descend
from mcx._types import Array
from mcx.crf.labels import MAX_LABELS
from mcx.crf.objective import ExactObjective, FastObjective, cut_into_shards
from mcx.crf.problem import Examples, Features, find_features
from mcx.crf.sequences import Sequences
from mcx.crf.settings import Settings
from mcx.crf.twins import Twins
from mcx.crf.weights import MAX_MAGNITUDE, Weights

FLOAT32_MAGNITUDE = 1e6  # values and sequence weights beyond this are trained in float64 from the start
STEP_POWER = -1 / 8  # of an attribute's frequency; the -1/2 of full diagonal scaling converges more slowly
ROUNDING = 1e-10  # a line search that fails with a squared slope below this share of the loss has arrived


@dataclass(frozen=True)
class Fit:
    weights: Weights
    objective: float
    iterations: int
    problem: str | None  # why training stopped short, if it did

    @property
    def converged(self) -> bool:
        return self.problem is None


class Observer:
    """Hears how training goes. This one ignores it."""

    def features_found(self, count: int) -> None:
        """Training will move so many weights."""

    def iterated(self, number: int, loss: float, weights: Callable[[], Weights], **measures: float) -> None:
        """An iteration has ended. The `measures` depend on the algorithm, and have sklearn-crfsuite's names."""


def train(
    sequences: Sequences,
    labels: Array,
    n_labels: int,
    settings: Settings,
    *,
    allowed: Array | None = None,
    sequence_weights: Array | None = None,
    start: Weights | None = None,
) -> Fit:
    """Train by L-BFGS, or by OWL-QN when ``c1 > 0``.

    `labels` has one label for each token. Where it is -1 the token may carry any label that its row of
    `allowed`, a bool (n_tokens, n_labels) array, admits; without `allowed`, any label at all.
    `start` is a warm start, with the same numbers for attributes and labels.
    """
    examples = checked_examples(sequences, labels, n_labels, allowed, sequence_weights)
    return train_lbfgs(examples, settings, start, Observer())


def train_lbfgs(
    examples: Examples,
    settings: Settings,
    start: Weights | None,
    observer: Observer,
    guess: Callable[[Examples, Features, Settings], Array | None] | None = None,
) -> Fit:
    """Without a `start`, `guess` may offer a vector to start from, in which twins have equal weights."""
    features = features_of(examples, settings)
    observer.features_found(len(features))
    if start is None:
        twins = Twins.find(examples.sequences, features)
        guessed = guess(examples, features, settings) if guess else None
        vector = (
            np.zeros(len(twins.features), np.float32) if guessed is None else twins.sums(features, guessed)
        )
        del guessed
    else:  # attributes that are alike in these examples may differ by what they learned before
        twins, vector = Twins.none(features), features.vector(start)
    del features
    values: list[float] = []
    problem: str | None = "the line search found no better weights"
    for point in _descent(examples, twins, settings, vector):
        if point.is_start and values:  # the last point again, in float64: its rounding is no gain or loss
            values = [value + point.value - values[-1] for value in values]
        else:
            values.append(point.value)
        if not point.is_start:
            observer.iterated(
                len(values) - 1,
                point.value,
                partial(twins.weights, point.x),
                feature_norm=point.norm,
                error_norm=point.gradient_norm,
                active_features=twins.count_active(point.x),
                linesearch_trials=point.trials,
                linesearch_step=point.step,
            )
        if _has_converged(point, values, settings):
            problem = None
            break
        if settings.max_iterations is not None and len(values) > settings.max_iterations:
            problem = f"it reached max_iterations={settings.max_iterations}"
            break
    else:
        if point.scaled_gradient_norm**2 <= ROUNDING * abs(point.value):
            problem = None
    return Fit(twins.weights(point.x), max(point.value, 0.0), len(values) - 1, problem)


def checked_examples(
    sequences: Sequences, labels: Array, n_labels: int, allowed: Array | None, sequence_weights: Array | None
) -> Examples:
    if sequences.n_tokens == 0:
        raise ValueError("there is nothing to train on: no sequence has a token")
    if n_labels == 0:
        raise ValueError("there is nothing to train on: no token has a label")
    if not 1 <= n_labels <= MAX_LABELS:
        raise ValueError(f"a CRF takes 1 to {MAX_LABELS} labels, but there are {n_labels}")
    labels = np.ascontiguousarray(labels, np.int32)
    if labels.shape != (sequences.n_tokens,) or labels.min() < -1 or labels.max() >= n_labels:
        raise ValueError(f"labels must hold one of range(-1, {n_labels}) for each token")
    mask = None
    if (unknown := labels < 0).any():
        mask = labels[:, None] == np.arange(n_labels)
        mask[unknown] = True if allowed is None else allowed[unknown]
        if not (possible := mask.any(axis=1)).all():
            raise ValueError(f"token {possible.argmin()} allows no label")
    sample_weight = np.ones(sequences.n_sequences)
    if sequence_weights is not None:
        sample_weight = np.array(sequence_weights, np.float64)
        if sample_weight.shape != (sequences.n_sequences,):
            raise ValueError(f"there are {sequences.n_sequences} sequences but {sample_weight.size} weights")
        if not (usable := (sample_weight >= 0) & (sample_weight <= MAX_MAGNITUDE)).all():
            index = usable.argmin()
            raise ValueError(
                f"sequence {index} has the weight {sample_weight[index]}; use a finite one, 0 or more"
            )
        if not sample_weight[np.diff(sequences.bounds) > 0].any():
            raise ValueError("there is nothing to train on: every sequence has the weight 0")
    return Examples(sequences, labels, mask, sample_weight, n_labels)


def features_of(examples: Examples, settings: Settings) -> Features:
    least = settings.min_freq if settings.min_freq > 0 or settings.imitating else -np.inf
    return find_features(examples, least, settings.all_possible_states, settings.all_possible_transitions)


def require_bounded(algorithm: str, norm: float) -> None:
    if not norm <= MAX_MAGNITUDE:
        raise ValueError(
            f"the weights of {algorithm} grew without bound; scale the feature values down, or use lbfgs"
        )


def _has_converged(point: Iterate, values: list[float], settings: Settings) -> bool:
    if point.gradient_norm <= settings.epsilon * max(1.0, point.norm):
        return True
    period = settings.period
    return 0 < period < len(values) and values[-1 - period] - point.value < settings.delta * abs(point.value)


def _descent(examples: Examples, twins: Twins, settings: Settings, vector: Array) -> Iterator[Iterate]:
    """Descend in float32 for as long as that finds better weights, then in float64."""
    sequences, shards, features = examples.sequences, cut_into_shards(examples), twins.features
    parts = 1 / twins.copies()
    counts = sequences.counts()
    scale = _step_sizes(examples, features, counts) / np.sqrt(parts)

    def run(objective: Function, vector: Array) -> Iterator[Iterate]:
        limits = {"memories": settings.num_memories, "max_trials": settings.max_linesearch}
        return descend(
            objective,
            vector,
            scale,
            parts=parts,
            l1=settings.c1,
            l2=settings.c2,
            n_jobs=settings.n_jobs,
            **limits,
        )

    magnitudes = (sequences.largest_value, examples.sample_weight.max(), np.abs(vector).max(initial=0))
    if max(*map(float, magnitudes), settings.c1, settings.c2) <= FLOAT32_MAGNITUDE:
        scale, vector = scale.astype(np.float32), vector.astype(np.float32, copy=False)
        for point in run(FastObjective(shards, features, counts, settings.n_jobs), vector):
            vector = point.x
            yield point
    yield from run(ExactObjective(shards, features, settings.n_jobs), vector.astype(np.float64))


def _step_sizes(examples: Examples, features: Features, counts: Array) -> Array:
    """Expect smaller steps of the weights of frequent attributes, and of those with large values."""
    sequences = examples.sequences
    sizes = (1.0 + counts) ** STEP_POWER
    if sequences.values is not None:
        squares = np.bincount(
            sequences.attributes, np.square(sequences.values, dtype=np.float64), len(counts)
        )
        sizes /= np.sqrt(np.maximum(1, squares / np.maximum(1, counts)))
    transitions = np.full(
        len(features.transitions), (1 + sequences.n_tokens / features.n_labels) ** STEP_POWER
    )
    return np.concatenate([np.repeat(sizes, np.diff(features.offsets)), transitions])
