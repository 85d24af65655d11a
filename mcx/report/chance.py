"""Whether a theme is commoner in some reviews than chance would make it."""

from typing import Any

import numpy as np
from scipy.special import bdtrc

from mcx._types import Array


def excess_p(inside: Any, total: Any, share: Any) -> Array:
    """The one-sided mid-p-value that `inside` of a theme's `total` reviews lie in a part that has `share` of all.

    The binomial stands in for the exact hypergeometric. That errs towards chance, and little unless most reviews
    have the theme.
    """
    inside, total = np.asarray(inside, np.int64), np.asarray(total, np.int64)
    return (bdtrc(inside - 1, total, share) + bdtrc(inside, total, share)) / 2
