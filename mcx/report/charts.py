"""The geometry of a share over time. Places run from 0 to SIZE, as in the page's SVG."""

from typing import NamedTuple, Self

import numpy as np

from mcx._types import Array
from mcx.analysis.aspects import wilson
from mcx.report.timeline import Timeline

SIZE = 1000
TOPS = (0.002, 0.004, 0.01, 0.02, 0.04, 0.06, 0.1, 0.16, 0.2, 0.3, 0.4, 0.6, 0.8, 1)  # each has a round half


class Point(NamedTuple):
    label: str
    count: int  # type: ignore[assignment]
    reviews: int
    low: float
    high: float
    x: int


class Chart(NamedTuple):
    points: list[Point]
    top: float  # the share at its upper edge

    @classmethod
    def of(cls, timeline: Timeline, counts: Array, top: float | None = None) -> Self | None:
        """Draw each period's count as a share of its reviews. Returns None if under two periods can be drawn."""
        if len(drawn := timeline.drawn) < 2:
            return None
        places = np.rint(SIZE * (drawn - drawn[0]) / (drawn[-1] - drawn[0])).astype(int)
        columns = (each.tolist() for each in (drawn, counts[drawn], timeline.sizes[drawn], places))
        points = [
            Point(timeline.labels[at], count, size, *wilson(count, size), x)
            for at, count, size, x in zip(*columns, strict=True)
        ]
        highest = max(point.count / point.reviews for point in points)
        return cls(points, top or next(each for each in TOPS if each >= min(1, 1.15 * highest)))

    @property
    def line(self) -> str:
        return " ".join(self._at(point, point.count / point.reviews) for point in self.points)

    @property
    def band(self) -> str:
        """The outline of the intervals."""
        upper = (self._at(point, point.high) for point in self.points)
        return " ".join([*upper, *(self._at(point, point.low) for point in reversed(self.points))])

    @property
    def middle(self) -> Point | None:
        """The point to label between the first and the last, if one is clear of both."""
        point = min(self.points, key=lambda each: abs(each.x - SIZE / 2))
        return point if abs(point.x - SIZE / 2) < SIZE / 10 else None

    def _at(self, point: Point, share: float) -> str:
        return f"{point.x},{round(SIZE * max(0, 1 - share / self.top))}"
