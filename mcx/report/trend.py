"""Flag the themes whose share has changed beyond chance.

The reviews are cut in two at a few fixed places, and each theme's share is compared across each cut, in both
directions. All those tests share one budget of false alarms: a weighted Bonferroni correction. The weights depend only
on a theme's size and kind, which say nothing of its dates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcx._types import Array
from mcx.report.chance import excess_p
from mcx.report.timeline import Timeline

FALSE_ALARMS = 0.1  # the most often that any theme is flagged, in files in which nothing changed
# The share of the reviews that lie before each cut, and its weight.
CUTS = {0.25: 0.08, 0.5: 0.55, 0.67: 0.12, 0.8: 0.12, 0.9: 0.08, 0.97: 0.05}
RISING_WEIGHT = 0.7
OTHER_KINDS_WEIGHT = 0.15  # of a request or a strength, against a problem
FULL_WEIGHT_SIZE = (
    150  # reviews. Only a great change can show in a small theme, and that needs little of the budget
)
LEAST_RATIO = 1.2  # a smaller change is not worth a flag, however sure
NEW_RATIO = 15


class Change(NamedTuple):
    trend: str  # "new", "rising" or "falling"
    since: int  # the period at which the share changed most plainly
    before: float
    after: float


def changes(
    themes: Sequence[Array], complaints: Array, timeline: Timeline, counted: Array
) -> list[Change | None]:
    """`themes` has the rows of each, and `complaints` says which are problems. Only `counted` rows are evidence."""
    counted = counted & np.isin(timeline.periods, timeline.drawn)
    days = np.sort(timeline.days[counted])
    if not len(themes) or len(distinct := np.unique(days)) < 2 or len(timeline.drawn) < 2:
        return [None] * len(themes)
    earlier = np.searchsorted(days, distinct[1:]) / len(days)
    cuts, cut_of = np.unique([np.abs(earlier - share).argmin() for share in CUTS], return_inverse=True)
    own_days = [timeline.days[rows[counted[rows]]] for rows in themes]
    sizes = np.array([[len(each)] for each in own_days])
    before = np.array([(each[:, None] < distinct[1:][cuts]).sum(axis=0) for each in own_days])
    after, share = sizes - before, earlier[cuts]

    weights = np.where(complaints[:, None], 1, OTHER_KINDS_WEIGHT) * sizes.clip(1, FULL_WEIGHT_SIZE) ** 1.5
    budgets = FALSE_ALARMS * weights / weights.sum() * np.bincount(cut_of, list(CUTS.values()))
    rising = excess_p(after, sizes, 1 - share) < RISING_WEIGHT * budgets
    falling = excess_p(before, sizes, share) < (1 - RISING_WEIGHT) * budgets
    rising &= after * share > LEAST_RATIO * before * (1 - share)
    falling &= before * (1 - share) > LEAST_RATIO * after * share
    signs = rising.astype(int) - falling
    # If a theme rose and then fell, the later change is the news.
    return [
        _plainest(rows, timeline, own[own != 0][-1]) if own.any() else None
        for rows, own in zip(themes, signs, strict=True)
    ]


def _plainest(rows: Array, timeline: Timeline, sign: int) -> Change | None:
    """Describe a change by the cut between periods that has the highest likelihood, among those of its direction."""
    counts, totals = timeline.counts(rows), timeline.sizes
    hits, sizes = (np.stack([each.cumsum(), each.sum() - each.cumsum()])[:, :-1] for each in (counts, totals))
    shares = hits / sizes
    fits = (hits * np.log(shares.clip(1e-12)) + (sizes - hits) * np.log((1 - shares).clip(1e-12))).sum(axis=0)
    possible = (sign * (shares[1] - shares[0]) > 0) & (sizes.min(axis=0) >= totals[timeline.drawn].min())
    if not possible.any():
        return None
    cut = int(np.where(possible, fits, -np.inf).argmax())
    before, after = shares[:, cut].tolist()
    # A theme is new only if there were reviews enough for it to have shown before.
    new = after >= NEW_RATIO * max(before, 0.5 / sizes[0, cut])
    return Change("falling" if sign < 0 else "new" if new else "rising", cut + 1, before, after)
