"""L-BFGS, and OWL-QN for an L1 penalty.

The two-loop recursion runs on the inner products of the history, so that an iteration reads the history
only twice, in slices that threads can share.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from mcx._kernels.lbfgs import CHUNK, advance, combine, history_type, remember
from mcx._parallel import map_blocks
from mcx._types import Array

SUFFICIENT_DECREASE = 1e-4
SLICE = 1 << 15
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
    trials: int  # that the line search made to find it
    step: float  # the share of the search's direction that it took

    @property
    def is_start(self) -> bool:
        return self.trials == 0


def descend(
    function: Function,
    start: Array,
    scale: Array,
    *,
    parts: Array | None = None,
    l1: float = 0.0,
    l2: float = 0.0,
    memories: int = 6,
    max_trials: int = 20,
    n_jobs: int | None = 1,
) -> Iterator[Iterate]:
    """Yield `start`, then ever lower points of ``function(x) + l1·‖x‖₁ + l2·‖x‖₂²``.

    It ends only when the line search fails; the caller decides when to stop before that. `scale` is the
    expected size of each variable's steps. All vectors have the type of `start`, which is used up.
    A variable may be the sum of k equal copies, whose penalties and norms then count; `parts` holds 1 / k.
    """
    parts = np.ones_like(start) if parts is None else parts.astype(start.dtype, copy=False)
    search = _Search(function, start, scale.astype(start.dtype, copy=False), parts, l1, l2, memories, n_jobs)
    value, norm, _ = search.try_step(0.0)
    trials, length = 0, 0.0
    while True:
        gradient_norm = search.accept()
        yield Iterate(search.x, value, norm, gradient_norm, math.sqrt(search.slope_square), trials, length)
        found = search.line_search(value, max_trials)
        if found is None and search.rows:
            search.rows.clear()  # the history may mislead where the slope does not
            found = search.line_search(value, max_trials)
        if found is None:
            return
        value, norm, trials, length = found


class _Search:
    """A descent's state. `moved` is the trial point; `slope` is the smallest subgradient times `scale`."""

    def __init__(
        self,
        function: Function,
        x: Array,
        scale: Array,
        parts: Array,
        l1: float,
        l2: float,
        memories: int,
        n_jobs: int | None,
    ) -> None:
        self.function, self.scale, self.l1, self.l2, self.n_jobs = function, scale, l1, l2, n_jobs
        self.x, self.parts = x, parts
        self.gradient, self.moved, self.moved_gradient, self.direction, self.slope = (
            np.zeros_like(x) for _ in range(5)
        )
        self.slope_square = 0.0
        # Pairs of rows: a step in x, then the change in the gradient over it (the textbook's s and y).
        self.history = np.zeros((2 * memories, len(x)), history_type(x.dtype))
        self.rows: list[int] = []  # of the remembered steps, oldest first; each change is in the next row
        self.with_slope = np.zeros(len(self.history))
        self.with_change = np.zeros((len(self.history),) * 2)  # [step's row, any row that is no newer]
        self.slices = [slice(first, min(first + SLICE, len(x))) for first in range(0, len(x), SLICE)]

    def line_search(self, value: float, max_trials: int) -> tuple[float, float, int, float] | None:
        """Backtrack until the value falls enough. Return it, the point's norm, the trials and the step's length."""
        shares, rows = self._shares().astype(self.x.dtype), np.array(self.rows, np.int64)
        arguments = (self.history, rows, shares, self.slope, self.scale, self.x, self.l1 > 0)

        def aim(part: slice) -> tuple[float, float, float]:
            combine(*arguments, part.start, part.stop, self.direction)
            return self._advance(1.0, part)

        sums: list[tuple[float, float, float]] | None = self._each_slice(aim)
        length, noise = 1.0, abs(value) * float(np.finfo(self.x.dtype).eps) / 16
        if len(self.rows) == 1 and (reach := float(np.abs(self.direction).max(initial=0))) > FIRST_REACH:
            length, sums = FIRST_REACH / reach, None
        for trial in range(1, max_trials + 1):
            reached, norm, predicted = self.try_step(length, sums)
            if abs(predicted) <= noise:  # any gain would be rounding, and would pass for convergence
                break
            if reached < value and reached <= value + SUFFICIENT_DECREASE * predicted:
                return reached, norm, trial, length
            excess = reached - value - predicted  # the curvature of the parabola through both points
            length *= min(0.5, max(0.1, -predicted / (2 * excess))) if excess > 0 else 0.1
            sums = None
        return None

    def try_step(
        self, length: float, sums: list[tuple[float, float, float]] | None = None
    ) -> tuple[float, float, float]:
        """Return the value and norm at the end of a step, and the change that the slope predicts.

        `sums` are those of `_advance`, if the step has been taken already.
        """
        sums = sums or self._each_slice(partial(self._advance, length))
        size, square, predicted = np.reshape(sums, (-1, 3)).sum(axis=0).tolist()
        value = self.function(self.moved, self.moved_gradient) + self.l1 * size + self.l2 * square
        return value, math.sqrt(square), predicted

    def _advance(self, length: float, part: slice) -> tuple[float, float, float]:
        vectors = (vector[part] for vector in (self.x, self.direction, self.slope, self.scale, self.parts))
        return advance(*vectors, np.array([length, self.l1], self.x.dtype), self.moved[part])

    def accept(self) -> float:
        """Move to the last point tried, and return the norm of its gradient."""
        free = [row for row in range(0, len(self.history), 2) if row not in self.rows]
        row = free[0] if free else self.rows.pop(0)
        points = (self.x, self.gradient, self.moved, self.moved_gradient)
        penalties = np.array([self.l1, self.l2], self.x.dtype)
        arguments = (points, self.scale, self.parts, penalties, self.history, np.array([*self.rows, row]))

        def measure(part: slice) -> tuple[tuple[float, float], Array]:
            products, scratch = np.zeros((2, len(self.history))), np.empty(CHUNK, self.x.dtype)
            return remember(*arguments, part.start, part.stop, self.slope, scratch, products), products

        results = self._each_slice(measure)
        squares = np.reshape([each for each, _ in results], (-1, 2))
        square, self.slope_square = squares.sum(axis=0).tolist()
        products = sum((products for _, products in results), np.zeros((2, len(self.history))))
        self.with_slope, self.with_change[row] = products
        self.with_change[::2, row + 1] = products[1, 1::2]
        if products[1, row] > 0 and products[1, row + 1] > 0:  # only upward curvature gives a descent
            self.rows.append(row)
        # Swap the buffers, so that the trial point becomes the present one without a copy.
        self.moved, self.moved_gradient, self.x, self.gradient = points
        return math.sqrt(square)

    def _shares(self) -> Array:
        """The two-loop recursion: the direction as a combination of the history's rows, then the slope."""
        shares = np.zeros(len(self.history) + 1)
        if not self.rows:
            shares[-1] = -1 / math.sqrt(self.slope_square or 1)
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
        shares[-1], shares[steps], shares[steps + 1] = -gamma, -second, gamma * first
        return shares

    def _each_slice(self, function: Callable[[slice], Result]) -> list[Result]:
        return map_blocks(function, self.slices, self.n_jobs)
