"""Stochastic gradient descent on the CRF's objective with an L2 penalty, on CRFsuite's schedule.

With λ = 2·c2 / N, step t has the size eta / (1 + λ·eta·t), and eta is chosen by short trials. The penalty shrinks all
the weights at each step, so within an epoch they are kept as `decay` times a vector, and only that number shrinks.
It computes in float32, and keeps the floor of `mcx.crf.scaled`, which matters only to steps that are far too long.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import aligned_zeros, at, floored_exp, full, largest, load, maximum, store, widened
from mcx._types import Array
from mcx.crf import scaled
from mcx.crf.layout import Layout, Workspace
from mcx.crf.problem import Examples, Features
from mcx.crf.scores import row_width, value_at
from mcx.crf.settings import Settings
from mcx.crf.shuffling import crfsuite_orders, in_calls
from mcx.crf.training import Fit, Observer, features_of, require_bounded
from mcx.crf.weights import Weights

HEAD_START_TOKENS = 100_000
HEAD_START_EPOCHS, HEAD_START_GAIN = 12, 0.02  # it also ends when an epoch gains less than this share


class _Epoch(NamedTuple):
    loss: float  # summed on the way, with the penalty at its end
    vector: Array
    norm: float
    rate: float  # of its last step


class _Moving(NamedTuple):
    """What the steps change beside the model's `vector` and `table`. A mask is 1 where a weight exists."""

    transitions: Array  # float32 (width, width)
    transition_mask: Array
    table_mask: Array


def train_sgd(examples: Examples, settings: Settings, start: Weights | None, observer: Observer) -> Fit:
    """Descend until `period` epochs gain less than the share `delta`, and keep the best epoch's weights."""
    features = features_of(examples, settings)
    observer.features_found(len(features))
    best = np.zeros(len(features)) if start is None else features.vector(start)
    losses = list[float]()
    for number, epoch in enumerate(_epochs(examples, features, best, settings), 1):
        require_bounded("l2sgd", epoch.norm if math.isfinite(epoch.loss) else math.inf)
        if epoch.loss < min(losses, default=math.inf):
            best = epoch.vector
        losses.append(epoch.loss)
        weights = partial(features.weights, epoch.vector)
        observer.iterated(number, epoch.loss, weights, feature_norm=epoch.norm, learning_rate=epoch.rate)
        earlier = losses[-1 - settings.period] if 0 < settings.period < number else math.inf
        if earlier - epoch.loss < settings.delta * epoch.loss or number == settings.max_iterations:
            break
    return Fit(features.weights(best), min(losses), number, None)


def head_start(examples: Examples, features: Features, settings: Settings) -> Array | None:
    """Weights for L-BFGS to start from: a few epochs cost less than the half of its iterations that they save.

    There are none where the path decides the result, or where the data are too small to repay this module's compiling.
    """
    has_one_optimum = settings.c2 > 0 and examples.allowed is None and settings.max_iterations is None
    if not has_one_optimum or settings.c1 > 0 or examples.sequences.n_tokens < HEAD_START_TOKENS:
        return None
    quick = replace(settings, calibration_rate=4.0, calibration_candidates=2)
    epochs = _epochs(examples, features, np.zeros(len(features)), quick)
    for before, last in pairwise(islice(epochs, HEAD_START_EPOCHS)):
        if not last.loss < (1 - HEAD_START_GAIN) * before.loss:
            break
    return last.vector if last.loss < examples.token_weights().sum() * math.log(examples.n_labels) else None


def _epochs(examples: Examples, features: Features, first: Array, settings: Settings) -> Iterator[_Epoch]:
    orders, first = crfsuite_orders(examples), first.astype(np.float32)
    order = next(orders)
    descent = _Descent(examples, features, 2 * settings.c2 / len(order))
    return descent.epochs(
        first, _calibrated(descent, first, order[: settings.calibration_samples], settings), orders
    )


def _calibrated(descent: "_Descent", first: Array, sample: Array, settings: Settings) -> float:
    """Try ever larger rates on the sample while they do any good, then ever smaller ones, and return the best."""

    def tried(eta: float) -> float:
        loss = next(descent.epochs(first, eta, iter([sample]))).loss
        return loss if math.isfinite(loss) else math.inf

    losses, untrained = {settings.calibration_eta: math.inf}, tried(0.0)
    trials, rate = 0, settings.calibration_rate
    for rising, eta in ((True, settings.calibration_eta), (False, settings.calibration_eta / rate)):
        helpful = 0
        while helpful < settings.calibration_candidates and trials < max(
            1, settings.calibration_max_trials - 1
        ):
            losses[eta] = tried(eta)
            trials, helpful = trials + 1, helpful + (losses[eta] < untrained)
            if rising and losses[eta] >= untrained:
                break
            eta = eta * rate if rising else eta / rate
    return min(losses, key=losses.__getitem__)


class _Descent:
    def __init__(self, examples: Examples, features: Features, shrinking: float) -> None:
        self.examples, self.shrinking = examples, shrinking
        self.layout = layout = Layout(features, examples.sequences.counts(), n_shards=1)
        with np.errstate(
            over="ignore"
        ):  # values beyond float32 give a loss that is no number, which is refused
            self.laid_out = layout.lay_out(examples)
        self.space = Workspace(0, 0, int(np.diff(examples.sequences.bounds).max()), layout.width)
        sources, targets = np.divmod(features.transitions, features.n_labels)
        self.pairs, self.n_states = sources * layout.width + targets, len(features.labels)
        table, table_mask = (aligned_zeros(layout.table_size) for _ in range(2))
        transitions, mask, forward, backward = (aligned_zeros(layout.width**2) for _ in range(4))
        table_mask[layout.table_cells] = mask[self.pairs] = 1
        self.moving = _Moving(transitions, mask, table_mask)
        factors = (forward, backward, np.zeros(layout.width**2))
        self.model = scaled.Model(
            np.empty(0), table, layout.base, layout.opening, *factors, features.n_labels
        )

    def epochs(self, vector: Array, eta: float, orders: Iterator[Array]) -> Iterator[_Epoch]:
        """Start from `vector`, which stays as it is."""
        layout, space, time = self.layout, self.space, 0
        data = (layout.tile, *self.laid_out[1:], self.examples.allowed)
        scratch = (space.scores, space.free, space.bound, space.gradient)
        for order in orders:
            model = self.model._replace(vector=vector.copy())
            model.table[layout.table_cells] = vector[layout.table_features]
            self.moving.transitions[self.pairs] = vector[self.n_states :]
            loss, decay = 0.0, 1.0
            for part in in_calls(order, self.examples):
                part_loss, decay = _descend(
                    *data, part, eta, self.shrinking, time, decay, model, self.moving, *scratch
                )
                loss, time = loss + part_loss, time + len(part)
            vector = model.vector
            vector[layout.table_features] = model.table[layout.table_cells]
            vector[self.n_states :] = self.moving.transitions[self.pairs]
            with np.errstate(all="ignore"):
                vector *= np.float32(decay)
                square = float(np.square(vector, dtype=np.float64).sum())
            if not math.isfinite(loss + square):  # no trace of a failed trial may reach the next
                for cells in (model.table, self.moving.transitions, *space.gradient):
                    cells.fill(0)
            rate = eta / (1 + self.shrinking * eta * (time - 1))
            yield _Epoch(loss + self.shrinking / 2 * square * len(order), vector, math.sqrt(square), rate)


@step
def _set_factors(tile: scaled.Tile, model: scaled.Model, transitions: Array, decay: float) -> None:
    width, tops = row_width(tile, len(model.base)), full(tile, 0)
    for cell in range(0, model.n_labels * width, len(tile)):
        tops = maximum(tops, load(tile, transitions, cell) * decay)
    top = largest(tops)
    for cell in range(0, model.n_labels * width, len(tile)):
        centred = load(tile, transitions, cell) * decay - top
        store(model.log_factors, cell, widened(centred))
        store(
            model.factors, cell, floored_exp(centred, scaled.FLOOR) * load(tile, model.opening, cell % width)
        )
    for i in range(model.n_labels):
        for j in range(model.n_labels):
            model.reversed_factors[np.uint64(j * width + i)] = at(model.factors, i * width + j)


@step
def _move_states(
    tile: scaled.Tile,
    shard: scaled.Shard,
    sequence: int,
    values: Array | None,
    rare_values: Array | None,
    model: scaled.Model,
    mask: Array,
    residuals: Array,
    gain: float,
) -> None:
    width, start = row_width(tile, len(model.base)), shard.bounds[sequence]
    for token in range(start, shard.bounds[sequence + 1]):
        for lane in range(0, width, len(tile)):
            change = load(tile, residuals, (token - start) * width + lane) * gain
            for entry in range(at(shard.row_bounds, token), at(shard.row_bounds, token + 1)):
                cell = at(shard.rows, entry) * width + lane
                own = change * load(tile, mask, cell) * value_at(values, entry)
                store(model.table, cell, load(tile, model.table, cell) - own)
    for entry in range(shard.rare_bounds[sequence], shard.rare_bounds[sequence + 1]):
        residual = at(residuals, at(shard.rare_cells, entry))
        model.vector[at(shard.rare_features, entry)] -= residual * gain * value_at(rare_values, entry)


@kernel
def _descend(
    tile: scaled.Tile,
    shard: scaled.Shard,
    values: Array | None,
    rare_values: Array | None,
    allowed: Array | None,
    order: Array,
    eta: float,
    shrinking: float,
    first_time: int,
    decay: float,
    model: scaled.Model,
    moving: _Moving,
    scores: Array,
    free: scaled.Passes,
    bound: scaled.Passes,
    gradient: scaled.Gradient,
) -> tuple[float, float]:
    """Take a step for each sequence in `order`. Return their loss, and the new `decay`."""
    width, loss = row_width(tile, len(model.base)), 0.0
    for visit in range(len(order)):
        sequence, rate = order[visit], eta / (1 + shrinking * eta * (first_time + visit))
        decay *= 1 - rate * shrinking
        gain = np.float32(rate / decay)
        scaled.score_sequence(tile, shard, sequence, values, rare_values, model, scores)
        for cell in range(0, (shard.bounds[sequence + 1] - shard.bounds[sequence]) * width, len(tile)):
            base = load(tile, model.base, cell % width)  # the padding must not shrink, or change its sign
            store(scores, cell, (load(tile, scores, cell) - base) * decay + base)
        _set_factors(tile, model, moving.transitions, decay)
        log_loss = scaled.sequence_loss(
            tile, shard, sequence, allowed, model, scores, free, bound, gradient, False
        )
        loss += shard.sample_weight[sequence] * log_loss
        if math.isnan(loss):
            break
        _move_states(tile, shard, sequence, values, rare_values, model, moving.table_mask, free.states, gain)
        for cell in range(model.n_labels * width):
            slope = gradient.pairs[cell] * model.factors[cell] - gradient.known_pairs[cell]
            moving.transitions[cell] -= gain * slope * moving.transition_mask[cell]
            gradient.pairs[cell] = gradient.known_pairs[cell] = 0
    return loss, decay
