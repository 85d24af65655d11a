"""L-BFGS, and OWL-QN for an L1 penalty.

The two-loop recursion runs on the inner products of the history, so that an iteration reads the history
only twice, in slices that threads can share.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias, TypeVar

import numpy as np

from mcx._optimize_kernels import SLOPE, advance, combine, remember
from mcx._parallel import map_blocks
from mcx._types import Array

SUFFICIENT_DECREASE = 1e-4
SLICE = 1 << 16
FIRST_REACH = 4.0  # the most that a variable may move on the curvature of one step alone

# Writes the gradient at its first argument into its second, and returns the value.
Function: TypeAlias = Callable[[Array, Array], float]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Iterate:
    """A point on the way down. `x` is overwritten two iterations later."""

    x: Array
    value: float  # with both penalties
    norm: float
    gradient_norm: float  # of the smallest subgradient
    scaled_gradient_norm: float
    is_start: bool


def descend(
    function: Function,
    start: Array,
    scale: Array,
    *,
    l1: float = 0.0,
    l2: float = 0.0,
    memories: int = 6,
    max_trials: int = 20,
    n_jobs: int | None = 1,
) -> Iterator[Iterate]:
    """Yield `start`, then ever lower points of ``function(x) + l1·‖x‖₁ + l2·‖x‖₂²``.

    It ends only when the line search fails; the caller decides when to stop before that. `scale` is the
    expected size of each variable's steps. All vectors have the type of `start`, which is used up.
    """
    search = _Search(function, start, scale.astype(start.dtype, copy=False), l1, l2, memories, n_jobs)
    value, norm, _ = search.try_step(0.0)
    for iteration in count():
        gradient_norm = search.accept()
        yield Iterate(
            search.x, value, norm, gradient_norm, math.sqrt(search.with_slope[SLOPE]), iteration == 0
        )
        found = search.line_search(value, max_trials)
        if found is None and search.rows:
            search.rows.clear()  # the history may mislead where the slope does not
            found = search.line_search(value, max_trials)
        if found is None:
            return
        value, norm = found


class _Search:
    def __init__(
        self,
        function: Function,
        x: Array,
        scale: Array,
        l1: float,
        l2: float,
        memories: int,
        n_jobs: int | None,
    ) -> None:
        self.function, self.scale, self.l1, self.l2, self.n_jobs = function, scale, l1, l2, n_jobs
        self.x = x
        self.gradient, self.moved, self.moved_gradient, self.direction = np.zeros((4, len(x)), x.dtype)
        self.history = np.zeros((1 + 2 * memories, len(x)), x.dtype)
        self.rows: list[int] = []  # of the remembered steps, oldest first; each change is in the next row
        self.with_slope = np.zeros(len(self.history))
        self.with_change = np.zeros((len(self.history),) * 2)  # [step's row, any row that is no newer]
        self.slices = [slice(first, min(first + SLICE, len(x))) for first in range(0, len(x), SLICE)]

    def line_search(self, value: float, max_trials: int) -> tuple[float, float] | None:
        """Backtrack until the value falls enough. Return it, and the norm of the point."""
        shares = self._shares().astype(self.x.dtype)
        arguments = (self.history, shares, self.scale, self.x, self.l1 > 0)
        self._each_slice(lambda part: combine(*arguments, part.start, part.stop, self.direction))
        length, noise = 1.0, abs(value) * float(np.finfo(self.x.dtype).eps) / 16
        if len(self.rows) == 1 and self.direction.any():
            length = min(1.0, FIRST_REACH / float(np.abs(self.direction).max()))
        for _ in range(max_trials):
            reached, norm, predicted = self.try_step(length)
            if abs(predicted) <= noise:  # any gain would be rounding, and would pass for convergence
                break
            if reached < value and reached <= value + SUFFICIENT_DECREASE * predicted:
                return reached, norm
            excess = reached - value - predicted  # the curvature of the parabola through both points
            length *= min(0.5, max(0.1, -predicted / (2 * excess))) if excess > 0 else 0.1
        return None

    def try_step(self, length: float) -> tuple[float, float, float]:
        """Return the value and norm at the end of a step, and the change that the slope predicts."""
        settings = np.array([length, self.l1], self.x.dtype)
        vectors = (self.x, self.direction, self.history[SLOPE], self.scale)
        sums = [
            advance(*(vector[part] for vector in vectors), settings, self.moved[part]) for part in self.slices
        ]
        size, square, predicted = np.reshape(sums, (-1, 3)).sum(axis=0).tolist()
        value = self.function(self.moved, self.moved_gradient) + self.l1 * size + self.l2 * square
        return value, math.sqrt(square), predicted

    def accept(self) -> float:
        """Move to the last point tried, and return the norm of its gradient."""
        free = [row for row in range(1, len(self.history), 2) if row not in self.rows]
        row = free[0] if free else self.rows.pop(0)
        points = (self.x, self.gradient, self.moved, self.moved_gradient)
        penalties = np.array([self.l1, self.l2], self.x.dtype)

        def measure(part: slice) -> tuple[float, Array]:
            products = np.zeros((2, len(self.history)))
            square = remember(
                points, self.scale, penalties, self.history, row, part.start, part.stop, products
            )
            return square, products

        results = self._each_slice(measure)
        products = sum((products for _, products in results), np.zeros((2, len(self.history))))
        self.with_slope, self.with_change[row] = products
        self.with_change[1::2, row + 1] = products[1, 2::2]
        if products[1, row] > 0 and products[1, row + 1] > 0:  # only upward curvature gives a descent
            self.rows.append(row)
        self.moved, self.moved_gradient, self.x, self.gradient = points
        return math.sqrt(sum(square for square, _ in results))

    def _shares(self) -> Array:
        """The two-loop recursion: the direction as a combination of the rows of the history."""
        shares = np.zeros(len(self.history))
        if not self.rows:
            shares[SLOPE] = -1 / math.sqrt(self.with_slope[SLOPE] or 1)
            return shares
        steps = np.array(self.rows)
        curvatures = np.triu(self.with_change[np.ix_(steps, steps)].T)  # step i · change j, for i <= j
        changes = self.with_change[np.ix_(steps, steps + 1)]
        first, second = np.zeros((2, len(steps)))
        for i in reversed(range(len(steps))):
            first[i] = (self.with_slope[steps[i]] - curvatures[i] @ first) / curvatures[i, i]
        gamma = curvatures[-1, -1] / changes[-1, -1]
        pulls = gamma * (self.with_slope[steps + 1] - (changes * first).sum(axis=1))
        for i in range(len(steps)):
            second[i] = first[i] - (pulls[i] + (curvatures[:, i] * second).sum()) / curvatures[i, i]
        shares[SLOPE], shares[steps], shares[steps + 1] = -gamma, -second, gamma * first
        return shares

    def _each_slice(self, function: Callable[[slice], Result]) -> list[Result]:
        return map_blocks(function, self.slices, self.n_jobs)
