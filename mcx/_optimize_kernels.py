"""The passes of L-BFGS over its vectors. Each works on one slice, so that threads can share them.

The history is kept for the variables x / scale, in which the problem is better conditioned.
"""

import numpy as np

from mcx._jit import kernel, step, summing_step
from mcx._types import Array

CHUNK = 1024  # elements that stay in the first cache while the history streams past

# Rows of the history: the slope, then a step and a change of gradient for each memory.
SLOPE = 0


@step
def pseudo_gradient(x: float, gradient: float, l1: float) -> float:
    """The slope of f + l1·|x|. At 0 it is that of the side which goes down, if one does."""
    right, left = gradient + l1, gradient - l1
    zero = l1 - l1
    return right if (x > 0) | ((x == 0) & (right < 0)) else left if (x < 0) | (left > 0) else zero


@summing_step
def _dot(left: Array, right: Array) -> float:
    summed = left[0] * right[0]
    for i in range(1, len(left)):
        summed += left[i] * right[i]
    return summed


@summing_step
def _advance(x: Array, direction: Array, slope: Array, scale: Array, settings: Array, moved: Array) -> tuple:
    length, l1, zero = settings[0], settings[1], settings[1] - settings[1]
    size, square, gain = 0.0, 0.0, 0.0
    for i in range(len(x)):
        value = x[i] + length * direction[i]
        value = zero if (l1 > 0) & (value * x[i] < 0) else value
        moved[i] = value
        size += abs(value)
        square += np.float64(value) * np.float64(value)
        gain += (value - x[i]) * slope[i] / scale[i]
    return size, square, gain


@kernel
def advance(x: Array, direction: Array, slope: Array, scale: Array, settings: Array, moved: Array) -> tuple:
    """Step along `direction`; `settings` is the length and l1. With l1, a weight stops at zero.

    Returns Σ|moved|, Σ moved², and the change of the objective that the slope predicts.
    """
    return _advance(x, direction, slope, scale, settings, moved)


@summing_step
def _differences(
    points: tuple[Array, Array, Array, Array],
    scale: Array,
    penalties: Array,
    rows: tuple[Array, Array, Array],
) -> float:
    old_x, old_gradient, x, gradient = points
    slope, moved, changed = rows
    l1, l2, zero = penalties[0], penalties[1], penalties[0] - penalties[0]
    square = 0.0
    for i in range(len(x)):
        value = pseudo_gradient(x[i], gradient[i] + (l2 + l2) * x[i], l1)
        square += np.float64(value) * np.float64(value)
        slope[i] = value * scale[i]
    for i in range(len(x)):
        moved[i] = (x[i] - old_x[i]) / scale[i]
    for i in range(len(x)):
        # A weight that rests at zero is no variable, so its gradient says nothing of the curvature.
        change = (gradient[i] - old_gradient[i] + (l2 + l2) * (x[i] - old_x[i])) * scale[i]
        changed[i] = zero if (l1 > 0) & (x[i] == 0) & (old_x[i] == 0) else change
    return square


@kernel
def remember(
    points: tuple[Array, Array, Array, Array],
    scale: Array,
    penalties: Array,
    history: Array,
    row: int,
    first: int,
    last: int,
    products: Array,
) -> float:
    """Write the slope, and the step and change at `row` and after it. Return the squared pseudo-gradient.

    `products` gains each row's products with the slope and with the change.
    """
    old_x, old_gradient, x, gradient = points
    square = 0.0
    for start in range(first, last, CHUNK):
        end = min(start + CHUNK, last)
        slope, changed = history[SLOPE][start:end], history[row + 1][start:end]
        parts = (old_x[start:end], old_gradient[start:end], x[start:end], gradient[start:end])
        square += _differences(parts, scale[start:end], penalties, (slope, history[row][start:end], changed))
        for other in range(len(history)):
            products[0, other] += _dot(history[other][start:end], slope)
            products[1, other] += _dot(history[other][start:end], changed)
    return square


@kernel
def combine(
    history: Array,
    shares: Array,
    scale: Array,
    x: Array,
    orthant: bool,
    first: int,
    last: int,
    direction: Array,
) -> None:
    """direction = scale · Σ shares[k]·history[k]. In an `orthant`, a weight leaves zero only downhill."""
    for start in range(first, last, CHUNK):
        end = min(start + CHUNK, last)
        part, slope, factors, at = (
            direction[start:end],
            history[SLOPE][start:end],
            scale[start:end],
            x[start:end],
        )
        share = shares[SLOPE]
        for i in range(len(part)):
            part[i] = share * slope[i]
        for row in range(1, len(history), 2):
            moved, changed = history[row][start:end], history[row + 1][start:end]
            share, other_share = shares[row], shares[row + 1]
            for i in range(len(part)):
                part[i] += share * moved[i] + other_share * changed[i]
        for i in range(len(part)):
            blocked = orthant & (at[i] == 0) & (part[i] * slope[i] >= 0)
            part[i] = share - share if blocked else part[i] * factors[i]
