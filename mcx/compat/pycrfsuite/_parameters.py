"""A trainer's parameters, under CRFsuite's names."""

import math
from typing import Any

from mcx.crf.settings import Settings, as_number, defaults_of, settings_for

UNLIMITED = 2**31 - 1
# CRFsuite's name, ours where it differs by more than a full stop, and its help.
_TABLE = (
    ("feature.minfreq", "min_freq", "Keep only the weights whose summed value in the data reaches this."),
    ("feature.possible_states", "all_possible_states", "Weigh unseen pairs of attribute and label too."),
    ("feature.possible_transitions", "all_possible_transitions", "Weigh unseen pairs of labels too."),
    ("c1", None, "The L1 penalty."),
    ("c2", None, "The L2 penalty."),
    ("max_iterations", None, "The most iterations, or epochs, to run."),
    ("num_memories", None, "How many steps L-BFGS remembers."),
    ("epsilon", None, "Stop when the gradient of lbfgs, or the mean loss of the others, is this small."),
    ("period", None, "How many iterations the test with delta looks back."),
    ("delta", None, "Stop when the last period gains less than this share of the objective."),
    ("linesearch", None, "MoreThuente, Backtracking or StrongBacktracking. mcx backtracks for all three."),
    ("max_linesearch", None, "The most trials in one line search."),
    ("calibration.eta", None, "The first learning rate to try."),
    ("calibration.rate", None, "The factor between one tried learning rate and the next."),
    ("calibration.samples", None, "How many sequences each trial reads."),
    ("calibration.candidates", None, "How many helpful learning rates to try in each direction."),
    ("calibration.max_trials", None, "A limit on the trials of learning rates."),
    ("type", "pa_type", "0 has no slack, 1 limits a step to c, and 2 damps it more as c falls."),
    ("c", None, "How bold a step may be."),
    ("error_sensitive", None, "Want a wider margin for more errors."),
    ("averaging", None, "Average the weights over time."),
    ("variance", None, "The first variance of each weight."),
    ("gamma", None, "How much a step is damped."),
)
OUR_NAMES = {name: ours or name.replace(".", "_") for name, ours, _ in _TABLE}
HELP = {name: text for name, _, text in _TABLE}


class Parameters:
    """One algorithm's `values`. Until a parameter is set, mcx trains with its own default for it."""

    def __init__(self, algorithm: str) -> None:
        self.algorithm, self.changed = algorithm, set[str]()
        defaults = defaults_of(algorithm)
        if algorithm == "lbfgs":
            last = {"linesearch": "MoreThuente", "max_linesearch": defaults.pop("max_linesearch")}
            defaults |= {"max_iterations": UNLIMITED, "num_memories": 6, **last}
        theirs = {ours: name for name, ours in OUR_NAMES.items()}
        self.values = {theirs[ours]: value for ours, value in defaults.items()}

    def known(self, name: str) -> str:
        if name not in self.values:
            raise ValueError(f"Parameter not found: {name}; {self.algorithm} has {', '.join(self.values)}")
        return name

    def set(self, name: str, value: Any) -> None:
        """A count drops its fraction, as it does in C."""
        kind, number = type(self.values[self.known(name)]), as_number(value)
        if kind is not str and not math.isfinite(number):
            raise ValueError(f"{name} must be a finite number, not {value!r:.60}")
        self.values[name] = kind(value if kind is str else number)
        self.changed.add(name)

    def settings(self, n_jobs: int | None) -> Settings:
        given = {OUR_NAMES[name]: self.values[name] for name in self.changed}
        if self.algorithm == "lbfgs" and given.get("max_iterations") == 0:  # which is no limit there
            del given["max_iterations"]
        return settings_for(self.algorithm, given, n_jobs=n_jobs, imitating=True)
