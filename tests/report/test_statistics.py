"""Seeded simulations of the flags and the intervals."""

from datetime import date

import numpy as np
import pytest
from reference import simulations
from reference.simulations import START, flags

from mcx.report.comparison import MOST_GROUPS, Comparison
from mcx.report.cost import costs
from mcx.report.timeline import Timeline


def rate(trial):
    return np.mean(list(map(trial, range(400))), axis=0)


def test_chance_flags_a_theme_in_at_most_one_file_of_ten():
    assert rate(simulations.false_alarm) <= 0.1


def test_a_theme_that_doubles_from_two_percent_is_flagged_in_nine_files_of_ten():
    assert rate(simulations.rise_is_flagged) >= 0.9


@pytest.mark.parametrize(
    ("planted", "trend", "month"),
    [
        (lambda times: 0.08 * (times > 334 / 365), "new", 11),
        (lambda times: 0.01 + 0.06 * (times > 243 / 365), "rising", 8),
        (lambda times: 0.01 + 0.06 * (times < 90 / 365), "falling", 3),
        (lambda times: 0.005 + 0.2 * (times > 181 / 365) * (times < 273 / 365), "falling", 9),
    ],
)
def test_a_change_is_named_and_dated(planted, trend, month):
    assert flags(0, planted)[0][:2] == (trend, month)


def test_stray_dates_and_thin_periods_do_not_shape_the_chart():
    days = START + np.arange(5000.0) % 365
    days[:3] = date(2005, 3, 1).toordinal(), date(2026, 2, 9).toordinal(), np.nan
    timeline = Timeline.of(days)
    assert (timeline.unit, timeline.strays, timeline.span[0]) == ("month", 1, date(2025, 1, 1))
    assert (len(timeline.starts), timeline.drawn.tolist()) == (14, list(range(12)))
    assert Timeline.of(days[:30]).strays == 2
    assert Timeline.of(np.array([np.nan])) is None
    assert Timeline.of(np.repeat([START, START + 31.0, START + 59], 900)).unit == "month"


def test_a_planted_cost_lies_in_its_interval_as_often_as_that_claims():
    assert rate(simulations.costs_are_covered) == pytest.approx(0.95, abs=0.03)


def test_no_cost_is_given_that_the_data_cannot_tell():
    ratings, twins = np.append(np.arange(99.0) % 5, np.nan), np.arange(10)
    assert list(map(bool, costs([twins, twins, np.array([99]), np.arange(20, 40)], ratings))) == [0, 0, 0, 1]
    assert costs([twins[:2]], ratings[:5]) == [None]


def test_alike_groups_seldom_have_anything_that_stands_out():
    assert rate(simulations.alike_groups_differ) <= 0.05


def test_the_worst_group_is_listed_however_small():
    groups = np.repeat(np.arange(101), [100] * 100 + [25])
    found = Comparison.of(
        groups, (groups == 100) | (np.arange(len(groups)) % 5 == 0), [np.flatnonzero(groups == 100)]
    )
    assert (found.total, len(found.listed), found.listed[-1]) == (101, MOST_GROUPS, 100)
    assert np.flatnonzero(found.surprise[0] > 0).tolist() == [MOST_GROUPS - 1]
