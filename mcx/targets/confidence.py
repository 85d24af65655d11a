"""Turn the stages' probabilities into one that has been checked against held-out opinions."""

from collections import defaultdict

import numpy as np

from mcx._types import Array
from mcx.targets.candidates import SPAN_FLOOR, Candidates
from mcx.targets.marks import Marks

N_FEATURES, FIRST_FEATURES = 27, 17  # release 1.0's models have only the first
PULL = 3.0  # how hard the weights are held to their start, so that few examples change little
STEPS = 25


def logit(probabilities: Array) -> Array:
    clipped = probabilities.clip(1e-3, 1 - 1e-3)
    return np.log(clipped / (1 - clipped))


def group_maxima(values: Array, groups: Array) -> Array:
    """For each value, the largest in its group. Groups are numbered from -1."""
    largest = np.zeros(groups.max(initial=0) + 2)
    np.maximum.at(largest, groups, values)
    return largest[groups]


def describe(candidates: Candidates, polarities: Array, sureness: Array, nouns: Array) -> Array:
    """The regression's inputs. `sureness` is each polarity's probability, and `nouns` marks the tokens that are."""
    targets, expressions, rows, present, exact, aiming, linked, found = candidates
    bare, lone = targets[:, 0] < 0, expressions[:, 0] < 0
    paired = ~bare & ~lone
    # A weak link is weaker still if its expression has a better target, or its target a better expression.
    behind = [(group_maxima(linked * paired, groups) - linked) * paired for groups in (rows, targets[:, 1])]
    explained = group_maxima(present * linked * paired, targets[:, 1]) * lone  # by some expression
    gaps = np.maximum(targets[:, 0] - expressions[:, 1], expressions[:, 0] - targets[:, 1]).clip(0)
    lengths = (np.log(np.diff(spans)[:, 0].clip(1)) for spans in (targets, expressions))
    shape = (
        *lengths,
        np.log1p(gaps),
        targets[:, 0] < expressions[:, 0],
        nouns.take(targets[:, 1] - 1, mode="clip"),
    )
    return np.stack(
        [
            logit(present * linked * sureness),
            *(logit(value) * ~lone for value in (present, exact, linked)),
            logit(sureness),
            logit(found.clip(SPAN_FLOOR)) * paired,
            logit(found) * lone,
            logit(linked) * bare,
            logit(present) * bare,
            logit(aiming) * bare,
            logit(aiming) * paired,
            *(*behind, behind[0] * behind[1]),
            *(paired, bare, lone),
            *(explained, logit(sureness) * lone),
            *(each * paired for each in shape),
            *(shape[1] * bare, polarities == 0, polarities == 1),
        ],
        axis=1,
    )


def uncalibrated() -> Array:
    """Weights that pass the first feature through."""
    return np.eye(N_FEATURES)[0]


def confidence(features: Array, weights: Array) -> Array:
    """The logistic function of the weighted features, written with tanh so that it cannot overflow."""
    # Not a matrix product: BLAS may round a row differently with the size of its batch.
    return 0.5 + 0.5 * np.tanh((features[:, : len(weights)] * weights).sum(axis=1) / 2)


def calibrate(features: Array, right: Array) -> Array:
    """Fit a logistic regression by damped Newton steps."""
    start = uncalibrated()
    weights = start.copy()
    for _ in range(STEPS):
        predicted = confidence(features, weights)
        slope = np.einsum("n,ni->i", predicted - right, features) + PULL * (weights - start)
        curvature = np.einsum("ni,nj->ij", features * (predicted * (1 - predicted))[:, None], features)
        step = np.linalg.solve(curvature + PULL * np.eye(len(start)), slope)
        weights -= step / max(1.0, np.abs(step).max())
    return weights


def judge(candidates: Marks, gold: Marks) -> Array:
    """A candidate is right if a gold opinion has its target and polarity, and an expression that overlaps
    its own. What either leaves unknown is not compared.
    """
    by_target = defaultdict(list)
    for text, target, expression, polarity in _rows(gold):
        by_target[text, *target].append((expression, polarity))
    return np.array(
        [
            any(
                (min(polarity, other_polarity) < 0 or polarity == other_polarity)
                and (min(start, other[0]) < 0 or (start < other[1] and other[0] < end))
                for other, other_polarity in by_target[text, *target]
            )
            for text, target, (start, end), polarity in _rows(candidates)
        ],
        dtype=bool,
    )


def _rows(marks: Marks) -> zip:
    columns = (marks.texts, marks.targets, marks.expressions, marks.polarities)
    return zip(*(column.tolist() for column in columns), strict=True)
