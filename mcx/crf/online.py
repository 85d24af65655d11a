"""The algorithms that learn from their mistakes, over the same weights as the CRF.

Each visits a sequence, predicts its labels, and if they are wrong moves the weights along `delta`: the features of
the right path less those of the predicted one. With `margin` as the score by which the predicted path won:

- ap, the averaged perceptron (Collins 2002), adds delta.
- pa, passive-aggressive (Crammer and others 2006), adds delta · (margin + √errors) / ‖delta‖², within a limit.
- arow (Crammer, Kulesza and Dredze 2009) moves each weight by its variance, which shrinks as the weight is used.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import aligned_zeros, at, full, load, prefetch, store, widened
from mcx._types import Array, items_in
from mcx.crf import viterbi
from mcx.crf.layout import Layout
from mcx.crf.problem import Examples
from mcx.crf.scores import row_width, value_at
from mcx.crf.sequences import Sequences
from mcx.crf.settings import Settings
from mcx.crf.shuffling import crfsuite_orders, in_calls, numpy_orders
from mcx.crf.training import Fit, Observer, features_of, require_bounded
from mcx.crf.weights import Weights

ALGORITHMS = ("ap", "pa", "arow")
_AP, _PA, _AROW = range(len(ALGORITHMS))


class _Rule(NamedTuple):
    algorithm: int
    largest_step: float  # of pa
    damping: float  # what pa and arow add to the square of delta
    error_sensitive: bool


class _Learner(NamedTuple):
    offsets: Array
    labels: Array
    pair_features: Array  # the place of each padded transition in `vector`, or -1
    vector: Array  # with a 1 after the weights
    lagged: Array  # Σ time · update, so that the average is vector - lagged / time
    variances: Array
    mirror: (
        Array  # padded rows: a row that picks each label, those of frequent attributes, then the transitions
    )
    cells: Array  # where a weight is copied in `mirror`, or -1
    n_labels: int
    row_width: int
    path_width: int  # of the transitions


class _Terms(NamedTuple):
    """A token's scores are Σ row of the mirror · factor of the vector · value, over its terms.

    A frequent attribute is its own row times 1, and each weight of a rare one is its label's row times that weight.
    So scoring has no branch, and adds in the attributes' order: ties then fall as they do in CRFsuite.
    """

    bounds: Array  # int64 (n_tokens + 1)
    starts: Array  # uint32: of the row
    factors: Array  # uint32


class _Delta(NamedTuple):
    """A sparse vector that is all zeros between sequences."""

    values: Array
    is_listed: Array
    listed: Array


def train_online(
    algorithm: str, examples: Examples, settings: Settings, start: Weights | None, observer: Observer
) -> Fit:
    """Visit the sequences for `max_iterations` epochs, or until their mean loss is below `epsilon`."""
    sequences, features = examples.sequences, features_of(examples, settings)
    observer.features_found(len(features))
    rule = _rule(algorithm, settings)
    layout = Layout(features, sequences.counts(), n_shards=1)
    learner = _learner(layout, start, settings.variance if algorithm == "arow" else None)
    scoring = (layout.tile, *_terms(sequences, layout))
    longest = np.diff(sequences.bounds).max()
    rows = (longest + 1) * max(learner.row_width, learner.path_width)
    delta = _Delta(*(np.zeros(len(features), dtype) for dtype in (np.float64, bool, np.int64)))
    scratch = (delta, np.zeros(rows), np.zeros(rows), np.zeros((2, longest), np.int32))
    entries = (sequences.indptr, sequences.attributes, sequences.values, sequences.bounds)
    known = (examples.labels, examples.allowed, examples.sample_weight)
    orders = numpy_orders if algorithm == "ap" and not settings.imitating else crfsuite_orders
    averaging = algorithm == "ap" or (algorithm == "pa" and settings.averaging)

    def vector_at(time: int) -> Array:
        return learner.vector[:-1] - learner.lagged / time if averaging else learner.vector[:-1]

    def weights_at(time: int) -> Weights:
        return features.weights(vector_at(time))

    time, loss = 1, math.inf
    for epoch, order in enumerate(orders(examples), 1):
        if loss == 0:  # an epoch without a mistake is followed by others, and only the average moves
            time += len(order)
        else:
            loss = 0.0
            for part in in_calls(order, examples):
                loss += _learn(*scoring, *entries, *known, part, time, rule, learner, *scratch)
                time += len(part)
        shown = vector_at(time) if algorithm == "ap" else learner.vector[:-1]  # as CRFsuite logs them
        norm = math.sqrt(np.einsum("i,i", shown, shown))
        require_bounded(algorithm, norm)
        observer.iterated(epoch, loss, partial(weights_at, time), feature_norm=norm)
        mean = loss / len(order)
        arrived = mean <= settings.epsilon if algorithm == "arow" else mean < settings.epsilon
        if arrived or epoch == settings.max_iterations:
            break
    return Fit(weights_at(time), loss, epoch, None)


def _rule(algorithm: str, settings: Settings) -> _Rule:
    if algorithm == "pa":
        largest = settings.c if settings.pa_type == 1 else math.inf
        return _Rule(
            _PA, largest, 0.5 / settings.c if settings.pa_type == 2 else 0.0, settings.error_sensitive
        )
    return _Rule(ALGORITHMS.index(algorithm), math.inf, settings.gamma, True)


def _learner(layout: Layout, start: Weights | None, variance: float | None) -> _Learner:
    features, n_labels = layout.features, layout.features.n_labels
    vector = np.zeros(len(features)) if start is None else features.vector(start)
    width, n_states = viterbi.padded_width(n_labels), len(features.labels)
    sources, targets = np.divmod(features.transitions, n_labels)
    pairs, pair_features = sources * width + targets, np.full(width**2, -1)
    pair_features[pairs] = np.arange(n_states, len(features))
    picking, cells = np.eye(n_labels, layout.width).ravel(), np.full(len(features), -1)
    cells[layout.table_features] = len(picking) + layout.table_cells
    cells[n_states:] = len(picking) + layout.table_size + pairs
    mirror = aligned_zeros(len(picking) + layout.table_size + width**2, np.float64)
    mirror[: len(picking)], mirror[-(width**2) :] = (
        picking,
        viterbi.padded_transitions(np.zeros((n_labels,) * 2), mirror.dtype),
    )
    mirror[cells[cells >= 0]] = vector[cells >= 0]
    variances = np.empty(0) if variance is None else np.full(len(vector), variance)
    changing = (np.append(vector, 1.0), np.zeros_like(vector), variances, mirror)
    return _Learner(
        features.offsets, features.labels, pair_features, *changing, cells, n_labels, layout.width, width
    )


def _terms(sequences: Sequences, layout: Layout) -> tuple[_Terms, Array | None]:
    """Return the terms, and their values unless all are 1."""
    features = layout.features
    # Each attribute's terms, once; every token then copies those of its attributes.
    frequent = layout.places >= 0
    weights, bounds = items_in(features.offsets[:-1], np.where(frequent, 1, np.diff(features.offsets)))
    rows, factors = np.append(features.labels, 0)[weights], weights.astype(np.uint32)
    rows[bounds[:-1][frequent]] = features.n_labels + layout.places[frequent]
    factors[bounds[:-1][frequent]] = len(features)
    counts = np.diff(bounds)[sequences.attributes]
    chosen, entry_bounds = items_in(bounds[sequences.attributes], counts)
    terms = _Terms(
        entry_bounds[sequences.indptr], (rows * layout.width).astype(np.uint32)[chosen], factors[chosen]
    )
    return terms, None if sequences.values is None else np.repeat(sequences.values, counts)


@step
def _score(
    tile: tuple[int, ...],
    terms: _Terms,
    values: Array | None,
    start: int,
    length: int,
    learner: _Learner,
    scores: Array,
) -> None:
    """Fill unpadded rows of `scores`, which has room for the last row's padding."""
    for term in range(at(terms.bounds, start), at(terms.bounds, start + length)):
        prefetch(learner.vector, at(terms.factors, term))
    for t in range(length):
        for lane in range(0, row_width(tile, learner.row_width), len(tile)):
            summed = widened(full(tile, 0))
            for term in range(at(terms.bounds, start + t), at(terms.bounds, start + t + 1)):
                factor = at(learner.vector, at(terms.factors, term)) * value_at(values, term)
                summed = summed + load(tile, learner.mirror, at(terms.starts, term) + lane) * factor
            store(scores, t * learner.n_labels + lane, summed)


@step
def _add(delta: _Delta, count: int, feature: int, amount: float) -> int:
    """Return the new count of listed features."""
    delta.values[feature] += amount
    if delta.is_listed[feature]:
        return count
    delta.is_listed[feature], delta.listed[count] = True, feature
    return count + 1


@step
def _find_delta(
    indptr: Array,
    attributes: Array,
    values: Array | None,
    wanted: Array,
    found: Array,
    learner: _Learner,
    delta: _Delta,
) -> int:
    """Return how many features it lists. `indptr` starts at the sequence's first token."""
    count = 0
    for t in range(len(wanted)):
        if t > 0 and (wanted[t - 1] != found[t - 1] or wanted[t] != found[t]):
            for path, amount in ((wanted, 1.0), (found, -1.0)):
                feature = learner.pair_features[path[t - 1] * learner.path_width + path[t]]
                if feature >= 0:
                    count = _add(delta, count, feature, amount)
        if wanted[t] == found[t]:
            continue
        for entry in range(indptr[t], indptr[t + 1]):
            for feature in range(learner.offsets[attributes[entry]], learner.offsets[attributes[entry] + 1]):
                sign = (learner.labels[feature] == wanted[t]) - (learner.labels[feature] == found[t])
                if sign:
                    count = _add(delta, count, feature, sign * value_at(values, entry))
    return count


@step
def _update(
    rule: _Rule, learner: _Learner, delta: _Delta, count: int, errors: int, weight: float, time: int
) -> float:
    """Move the weights, clear `delta`, and return the mistake's cost."""
    margin = square = 0.0
    for feature in delta.listed[:count]:
        margin -= learner.vector[feature] * delta.values[feature]
        spread = learner.variances[feature] * weight**2 if rule.algorithm == _AROW else 1.0
        square += spread * delta.values[feature] ** 2
    cost = margin + (
        errors if rule.algorithm == _AROW else math.sqrt(errors) if rule.error_sensitive else 1.0
    )
    size = (
        1.0
        if rule.algorithm == _AP or square == 0
        else min(rule.largest_step, cost / (square + rule.damping))
    )
    for feature in delta.listed[:count]:
        change = weight * delta.values[feature]
        if rule.algorithm == _AROW:
            variance = learner.variances[feature]
            learner.vector[feature] += size * variance * change
            learner.variances[feature] = 1 / (1 / variance + change**2 / rule.damping)
        else:
            learner.vector[feature] += size * change
            learner.lagged[feature] += size * change * time
        if learner.cells[feature] >= 0:
            learner.mirror[learner.cells[feature]] = learner.vector[feature]
        delta.values[feature], delta.is_listed[feature] = 0, False
    return cost


@kernel
def _learn(
    tile: tuple[int, ...],
    terms: _Terms,
    term_values: Array | None,
    indptr: Array,
    attributes: Array,
    values: Array | None,
    bounds: Array,
    labels: Array,
    allowed: Array | None,
    sample_weight: Array,
    order: Array,
    first_time: int,
    rule: _Rule,
    learner: _Learner,
    delta: _Delta,
    scores: Array,
    best: Array,
    paths: Array,
) -> float:
    """Learn from the sequences in `order`, and return their loss. The right path is the best allowed one."""
    n_labels, width, loss = learner.n_labels, learner.path_width, 0.0
    transitions = learner.mirror[len(learner.mirror) - width * width :]
    for visit in range(len(order)):
        sequence = order[visit]
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        wanted, found, weight = paths[0][:length], paths[1][:length], sample_weight[sequence]
        _score(tile, terms, term_values, start, length, learner, scores)
        for t in range(length):
            wanted[t] = labels[start + t]
        viterbi.best_path(scores, transitions, n_labels, width, best, found)
        if allowed is not None:
            for cell in range(length * n_labels):
                if not allowed[start + cell // n_labels, cell % n_labels]:
                    scores[cell] = -np.inf
            viterbi.best_path(scores, transitions, n_labels, width, best, wanted)

        errors = 0
        for t in range(length):
            errors += wanted[t] != found[t]
        if errors:
            count = _find_delta(indptr[start:], attributes, values, wanted, found, learner, delta)
            cost = _update(rule, learner, delta, count, errors, weight, first_time + visit)
            loss += weight * (errors / length if rule.algorithm == _AP else cost)
    return loss
