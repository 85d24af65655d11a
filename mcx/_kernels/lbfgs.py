"""The passes of L-BFGS over its vectors. Each works on one slice, so that threads can share them.

The history is kept for the variables x / scale, in which the problem is better conditioned. Beside
float32 vectors it has only the upper half of each number's bits: reading it is most of the work, and the
curvature needs few digits. `parts` holds one over the number of copies that each variable stands for.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from mcx._kernels.jit import kernel, step, summing_step
from mcx._types import Array

CHUNK = 1024  # elements that stay in the first cache while the history streams past


def history_type(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.uint16) if dtype == np.float32 else dtype


@intrinsic
def _recalled(_: Any, stored: Any) -> Any:
    """The number that a cell of the history stands for."""
    if stored != types.uint16:
        return stored(stored), lambda context, builder, signature, args: args[0]

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.zext(args[0], context.get_value_type(types.uint32))
        return builder.bitcast(builder.shl(bits, bits.type(16)), context.get_value_type(types.float32))

    return types.float32(stored), generate


@intrinsic
def _stored(_: Any, value: Any) -> Any:
    """Round a number for the history."""
    if value != types.float32:
        return value(value), lambda context, builder, signature, args: args[0]

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], context.get_value_type(types.uint32))
        upper = builder.lshr(builder.add(bits, bits.type(1 << 15)), bits.type(16))
        return builder.trunc(upper, context.get_value_type(types.uint16))

    return types.uint16(value), generate


@intrinsic
def _zero_like(_: Any, value: Any) -> Any:
    """Zero in the type of `value`. A literal would be float64, and would halve the lanes of a float32 loop."""
    return value(value), lambda context, builder, signature, args: context.get_constant(value, 0)


@step
def pseudo_gradient(x: float, gradient: float, l1: float) -> float:
    """The slope of f + l1·|x|. At 0 it is that of the side which goes down, if one does."""
    right, left = gradient + l1, gradient - l1
    zero = _zero_like(l1)
    return right if (x > 0) | ((x == 0) & (right < 0)) else left if (x < 0) | (left > 0) else zero


@summing_step
def _products(moved: Array, changed: Array, slope: Array, change: Array) -> tuple:
    """The products of a remembered step and change with the slope, and with the newest change."""
    step_slope = change_slope = step_newest = change_newest = _zero_like(slope[0])
    for i in range(len(slope)):
        old_step, old_change = _recalled(moved[i]), _recalled(changed[i])
        step_slope += old_step * slope[i]
        change_slope += old_change * slope[i]
        step_newest += old_step * change[i]
        change_newest += old_change * change[i]
    return step_slope, change_slope, step_newest, change_newest


@summing_step
def _advance(
    x: Array, direction: Array, slope: Array, scale: Array, parts: Array, settings: Array, moved: Array
) -> tuple:
    length, l1, zero = settings[0], settings[1], _zero_like(settings[1])
    size, square, gain = 0.0, 0.0, 0.0
    for i in range(len(x)):
        value = x[i] + length * direction[i]
        value = zero if (l1 > 0) & (value * x[i] < 0) else value
        moved[i] = value
        size += abs(value)
        square += np.float64(value) * np.float64(value * parts[i])
        gain += (value - x[i]) * slope[i] / scale[i]
    return size, square, gain


@kernel
def advance(
    x: Array, direction: Array, slope: Array, scale: Array, parts: Array, settings: Array, moved: Array
) -> tuple:
    """Step along `direction`; `settings` is the length and l1. With l1, a weight stops at zero.

    Returns Σ|moved|, Σ moved²·parts, and the change of the objective that the slope predicts.
    """
    return _advance(x, direction, slope, scale, parts, settings, moved)


@summing_step
def _differences(
    points: tuple[Array, Array, Array, Array],
    scale: Array,
    parts: Array,
    penalties: Array,
    rows: tuple[Array, Array, Array, Array],
) -> tuple:
    old_x, old_gradient, x, gradient = points
    slope, newest, moved, changed = rows
    l1, l2, zero = penalties[0], penalties[1], _zero_like(penalties[0])
    square = scaled_square = 0.0
    for i in range(len(x)):
        value = pseudo_gradient(x[i], gradient[i] + (l2 + l2) * parts[i] * x[i], l1)
        slope[i] = scaled = value * scale[i]
        square += np.float64(value) * np.float64(value / parts[i])
        scaled_square += np.float64(scaled) * np.float64(scaled)
    for i in range(len(x)):
        moved[i] = _stored((x[i] - old_x[i]) / scale[i])
    for i in range(len(x)):
        # A weight that rests at zero is no variable, so its gradient says nothing of the curvature.
        change = (gradient[i] - old_gradient[i] + (l2 + l2) * parts[i] * (x[i] - old_x[i])) * scale[i]
        changed[i] = _stored(zero if (l1 > 0) & (x[i] == 0) & (old_x[i] == 0) else change)
    for i in range(len(x)):
        newest[i] = _recalled(changed[i])
    return square, scaled_square


@kernel
def remember(
    points: tuple[Array, Array, Array, Array],
    scale: Array,
    parts: Array,
    penalties: Array,
    history: Array,
    rows: Array,
    first: int,
    last: int,
    slope: Array,
    newest: Array,
    products: Array,
) -> tuple:
    """Write the `slope`, and the step and change at the last of `rows` and after it. `newest` is scratch.

    `products` gains each of those rows' products with the slope and with the change.
    Returns the square of the pseudo-gradient, and that of the slope.
    """
    old_x, old_gradient, x, gradient = points
    square = scaled_square = 0.0
    for start in range(first, last, CHUNK):
        end, row = min(start + CHUNK, last), rows[-1]
        read = (old_x[start:end], old_gradient[start:end], x[start:end], gradient[start:end])
        written = (slope[start:end], newest, history[row][start:end], history[row + 1][start:end])
        squares = _differences(read, scale[start:end], parts[start:end], penalties, written)
        square, scaled_square = square + squares[0], scaled_square + squares[1]
        for row in rows:
            sums = _products(history[row][start:end], history[row + 1][start:end], written[0], newest)
            for index in range(4):
                products[index // 2, row + index % 2] += sums[index]
    return square, scaled_square


@summing_step
def _add_pair(part: Array, moved: Array, changed: Array, share: float, other_share: float) -> None:
    for i in range(len(part)):
        part[i] += share * _recalled(moved[i]) + other_share * _recalled(changed[i])


@kernel
def combine(
    history: Array,
    rows: Array,
    shares: Array,
    slope: Array,
    scale: Array,
    x: Array,
    orthant: bool,
    first: int,
    last: int,
    direction: Array,
) -> None:
    """direction = scale · (shares[-1]·slope + Σ shares[k]·history[k]), over `rows` and the row after each.

    In an `orthant`, a weight leaves zero only downhill.
    """
    for start in range(first, last, CHUNK):
        end, share = min(start + CHUNK, last), shares[-1]
        part, downhill, factors, at = direction[start:end], slope[start:end], scale[start:end], x[start:end]
        for i in range(len(part)):
            part[i] = share * downhill[i]
        for row in rows:
            _add_pair(
                part, history[row][start:end], history[row + 1][start:end], shares[row], shares[row + 1]
            )
        for i in range(len(part)):
            blocked = orthant & (at[i] == 0) & (part[i] * downhill[i] >= 0)
            part[i] = _zero_like(share) if blocked else part[i] * factors[i]
