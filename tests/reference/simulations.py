"""Files with planted trends and costs, as the rows of each theme. The results page uses them too."""

from datetime import date

import numpy as np

from mcx.report.comparison import Comparison
from mcx.report.cost import costs
from mcx.report.timeline import Timeline
from mcx.report.trend import changes

START, REVIEWS = date(2025, 1, 1).toordinal(), 5000
# As in a real file: a few large themes and a long tail, of 25 problems and then of 25 strengths.
SHARES = np.append(0.05 / np.arange(1, 26), 0.15 / np.arange(1, 26))
COMPLAINTS = np.arange(len(SHARES) + 1) <= 25


def flags(seed, planted):
    """`planted` gives the first theme's share at each time, from 0 to 1."""
    rng = np.random.default_rng(seed)
    times = rng.random(REVIEWS)
    themes = [np.flatnonzero(rng.random(REVIEWS) < share) for share in (planted(times), *SHARES)]
    return changes(themes, COMPLAINTS, Timeline.of(START + np.floor(365 * times)), np.ones(REVIEWS, bool))


def false_alarm(seed):
    return any(flags(seed, lambda times: 0.03))


def rise_is_flagged(seed, planted=lambda times: 0.02 + 0.02 * (times > 0.5)):
    return bool(change := flags(seed, planted)[0]) and change.trend == "rising"


def costs_are_covered(seed):
    """For three themes. The second costs nothing, but is mostly found with the first. The third is rare."""
    rng = np.random.default_rng(seed)
    first = rng.random(1500) < 0.1
    present = np.array([first, rng.random(1500) < np.where(first, 0.6, 0.02), rng.random(1500) < 0.01])
    each = np.array([1.5, 0, 1])
    ratings = 4.2 - each @ present + rng.normal(size=1500) * np.where(first, 1.2, 0.6)
    ratings[:100] = np.nan
    found, truth = costs(list(map(np.flatnonzero, present)), ratings), each * present[:, 100:].mean(axis=1)
    return [cost.low <= true <= cost.high for cost, true in zip(found, truth, strict=True)]


def alike_groups_differ(seed):
    rng = np.random.default_rng(seed)
    themes = [np.flatnonzero(rng.random(2000) < share) for share in SHARES]
    return (Comparison.of(rng.integers(8, size=2000), np.zeros(2000, bool), themes).surprise > 0).any()
