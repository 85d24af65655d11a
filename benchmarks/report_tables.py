"""How often the report's flags and intervals are right, in simulated files."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from tables import main

from mcx.evaluation.table import Table

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from reference import simulations

SEEDS = range(1000, 3000)  # not those of the tests
TRIALS = [
    ("Any theme is flagged, where nothing changes", "≤ 10", simulations.false_alarm),
    ("A theme that doubles from 2% halfway through is flagged", "≥ 90", simulations.rise_is_flagged),
    (
        "The same, if it doubles for the last quarter only",
        "",
        partial(simulations.rise_is_flagged, planted=lambda times: 0.02 + 0.02 * (times > 0.75)),
    ),
    (
        "The same, if it creeps from 2% to 4% over the whole file",
        "",
        partial(simulations.rise_is_flagged, planted=lambda times: 0.02 + 0.02 * times),
    ),
    ("A planted cost lies in its interval", "95", simulations.costs_are_covered),
    ("Anything stands out, among 8 groups that do not differ", "≤ 5", simulations.alike_groups_differ),
]


def tables(_):
    rows = [[name, 100 * float(np.mean(list(map(trial, SEEDS)))), target] for name, target, trial in TRIALS]
    note = "For trends a file has 5,000 reviews and 51 themes, whose statements are taken as found without error."
    yield Table(f"Of {len(SEEDS):,} simulated files, %", ["Event", "Files", "Target"], rows, note)


if __name__ == "__main__":
    main(tables)
