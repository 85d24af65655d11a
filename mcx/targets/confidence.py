"""Turn the stages' probabilities into one that has been checked against held-out opinions."""

from collections import defaultdict

import numpy as np

from mcx._types import Array
from mcx.targets.marks import Marks

PULL = 3.0  # how hard the weights are held to their start, so that few examples change little
STEPS = 25


def logit(probabilities: Array) -> Array:
    clipped = probabilities.clip(1e-3, 1 - 1e-3)
    return np.log(clipped / (1 - clipped))


def uncalibrated(n_features: int) -> Array:
    """Weights that pass the first feature through."""
    return np.eye(n_features)[0]


def confidence(features: Array, weights: Array) -> Array:
    # Not a matrix product: BLAS may round a row differently with the size of its batch.
    return 0.5 + 0.5 * np.tanh((features * weights).sum(axis=1) / 2)


def calibrate(features: Array, right: Array) -> Array:
    """Fit a logistic regression by damped Newton steps."""
    start = uncalibrated(features.shape[1])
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
