"""From scores to probabilities. Scores are texts by classes; logits are scores on the scale of log-odds."""

import numpy as np

from mcx._softmax import softmax
from mcx._types import Array

SMALLEST_SHARE = 1e-4  # keeps the logarithm of a share finite
MAX_STEPS = 200
TOLERANCE = 1e-6
FIRST_STEP = 4.0
SLOPES = (1.0, 30.0)
BISECTIONS = 8


def log_shares(shares: Array) -> Array:
    return np.log(np.maximum(shares, SMALLEST_SHARE))


def spread(scores: Array) -> float:
    """The standard deviation of the scores over the texts, pooled over the classes."""
    return float(np.sqrt(scores.var(axis=0).mean()))


def matching_bias(logits: Array, shares: Array, weights: Array | None = None) -> Array:
    """Find by Newton's method the bias of each class that makes the mean probabilities `shares`."""
    wanted = np.maximum(shares, SMALLEST_SHARE)
    wanted /= wanted.sum()
    bias = np.log(wanted) - np.average(logits, axis=0, weights=weights)
    weights = np.full(len(logits), 1 / len(logits)) if weights is None else weights / weights.sum()
    step, longest = np.zeros_like(bias), FIRST_STEP
    for _ in range(MAX_STEPS):
        probabilities = softmax(logits + bias)
        weighted = probabilities * weights[:, None]
        found = weighted.sum(axis=0)
        if np.abs(wanted - found).max() < TOLERANCE:
            break
        if step @ (wanted - found) < 0:  # the last step went too far, as it does where probabilities saturate
            longest /= 2
        curvature = np.diag(found + TOLERANCE) - np.einsum("ic,id->cd", weighted, probabilities)
        step = np.linalg.solve(curvature, wanted - found)
        step *= min(1, longest / np.abs(step).max())
        bias += step
    return bias - bias.mean()


def calibrate(scores: Array, labels: Array, weights: Array) -> tuple[float, Array]:
    """Find the slope and bias that turn held-out scores into logits for classes of equal weight.

    Each label is softened by one text's worth, as in Platt's scaling, so a perfect split has a finite slope.
    """
    n_texts, n_classes = scores.shape
    even = np.full(n_classes, 1 / n_classes)
    truth = (np.eye(n_classes)[labels] * n_texts + 1) / (n_texts + n_classes)
    low, high = SLOPES
    for _ in range(BISECTIONS):
        slope = (low * high) ** 0.5
        bias = matching_bias(slope * scores, even, weights)
        errors = softmax(slope * scores + bias) - truth
        too_steep = np.sum(weights[:, None] * errors * scores) > 0
        low, high = (low, slope) if too_steep else (slope, high)
    return slope, bias


def likeliest_shares(logits: Array, pull: float) -> Array:
    """Estimate the classes' shares by EM (Saerens et al. 2002), from logits that assume equal shares.

    For each text, `pull` imaginary ones are spread evenly over the classes.
    """
    likelihoods = softmax(logits).T
    shares = even = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(MAX_STEPS):
        joint = likelihoods * shares[:, None]
        found = (joint / joint.sum(axis=0)).mean(axis=1)
        previous, shares = shares, (found + pull * even) / (1 + pull)
        if np.abs(shares - previous).max() < TOLERANCE:
            break
    return shares
