"""Compare groups of reviews, such as products or versions, theme by theme."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mcx._types import Array
from mcx.analysis.aspects import wilson
from mcx.report.chance import excess_p

MOST_GROUPS, WORST_GROUPS = 40, 15  # in all; and of those, how many are chosen for being the worst
FEWEST_REVIEWS = 20  # for a group's shares to be shown
FEWEST_MENTIONS = 3
FALSE_ALARMS = 0.05  # the most that anything stands out, among groups that do not differ
LEAST_RATIO = 1.25


class Comparison(NamedTuple):
    total: int  # the number of groups, listed or not
    listed: Array  # the numbers of the listed groups, the largest first
    sizes: Array  # their reviews
    counts: Array  # themes by listed groups: the reviews
    elsewhere: Array  # likewise: the theme's share of all other reviews
    surprise: Array  # likewise: above 0 where a theme stands out, and higher where that is surer

    @classmethod
    def of(cls, groups: Array, bad: Array, themes: Sequence[Array]) -> Self:
        """`groups` are the rows' numbers, or -1, and `bad` marks the unhappy rows. `themes` has the rows of each."""
        sizes = np.bincount(groups[groups >= 0])
        unhappy, largest = np.bincount(groups[bad], minlength=len(sizes)), np.argsort(-sizes, kind="stable")
        largest = largest[sizes[largest] > 0]
        # The worst are judged by the low end of their interval, so that one angry review does not make a group so.
        suspects = largest[unhappy[largest] >= FEWEST_MENTIONS].tolist()
        worst = sorted(suspects, key=lambda at: -wilson(unhappy.item(at), sizes.item(at))[0])[:WORST_GROUPS]
        chosen = list(dict.fromkeys([*worst, *largest[:MOST_GROUPS].tolist()]))[:MOST_GROUPS]
        listed = largest[np.isin(largest, chosen)]

        counts = np.zeros((len(themes), len(listed)), np.int64)
        for row, rows in zip(counts, themes, strict=True):
            row[:] = np.bincount(groups[rows], minlength=len(sizes))[listed]
        totals, own = np.array([len(rows) for rows in themes]).reshape(-1, 1), sizes[listed]
        elsewhere = (totals - counts) / (sizes.sum() - own).clip(1)
        # Bonferroni's correction, over every group that could have been listed.
        tests = max(1, int((totals >= FEWEST_MENTIONS).sum() * (sizes >= FEWEST_MENTIONS).sum()))
        surprise = np.log(FALSE_ALARMS / tests / excess_p(counts, totals, own / sizes.sum()).clip(1e-300))
        notable = (counts >= FEWEST_MENTIONS) & (counts >= LEAST_RATIO * elsewhere * own)
        return cls(len(largest), listed, own, counts, elsewhere, np.where(notable, surprise, -np.inf))
