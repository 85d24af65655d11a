"""The stars that each complaint costs: a linear regression of the rating on all the themes at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from mcx._types import Array, bounds_of

MOST_THEMES = 400  # the largest are in the regression
FEWEST_SPARE = 10  # rated reviews, beyond one for each theme
MOST_INFLATION = 50  # of a variance, by other themes in the same reviews. Beyond it they cannot be told apart
PRIOR_REVIEWS = 3
RIDGE = 1e-6
Z_95 = 1.959964


class Cost(NamedTuple):
    """What the mean rating would gain without the theme, and the 95% interval of that."""

    stars: float
    low: float
    high: float
    each: float  # what one of its reviews would gain


def costs(themes: Sequence[Array], ratings: Array) -> list[Cost | None]:
    """`themes` has the rows of each. A rating may be NaN. A cost is None if the data cannot tell it."""
    rated = ~np.isnan(ratings)
    place, ratings = np.cumsum(rated) - 1, ratings[rated]
    members = [place[rows[rated[rows]]] for rows in themes]
    sizes = np.array([len(rows) for rows in members], np.int64)
    fitted = np.argsort(-sizes, kind="stable")[: min(MOST_THEMES, np.count_nonzero(sizes))]
    found: list[Cost | None] = [None] * len(themes)
    if len(ratings) < len(fitted) + FEWEST_SPARE:
        return found
    columns = [*(members[at] for at in fitted), np.arange(len(ratings))]  # the last is the intercept
    bounds = bounds_of([len(rows) for rows in columns])
    design = csc_array((np.ones(bounds[-1]), np.concatenate(columns), bounds))
    inverse = np.linalg.inv((design.T @ design).toarray() + RIDGE * np.eye(len(columns)))
    slopes = inverse @ (design.T @ ratings)
    squares = (ratings - design @ slopes) ** 2 * len(ratings) / (len(ratings) - len(columns))
    # Ratings vary more under some themes than others, so the variance is White's sandwich. A small theme has too
    # few residuals for that, and leans on the usual formula.
    sandwich = np.diag(inverse @ (design.T @ design.multiply(squares[:, None])).toarray() @ inverse)
    usual = np.diag(inverse) * squares.mean()
    for column, theme in enumerate(fitted.tolist()):
        size = int(sizes[theme])
        if inverse[column, column] * size <= MOST_INFLATION:
            variance = (size * sandwich[column] + PRIOR_REVIEWS * usual[column]) / (size - 1 + PRIOR_REVIEWS)
            loss, reach, share = -float(slopes[column]), Z_95 * max(0, variance) ** 0.5, size / len(ratings)
            found[theme] = Cost(share * loss, share * (loss - reach), share * (loss + reach), loss)
    return found
