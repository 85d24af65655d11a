"""Read CRFsuite's training log as it is written. Pickled estimators name this module and its classes."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

_ITERATION = re.compile(r"\*+ (?:Iteration|Epoch) #(\d+) \*+\n")
_LABEL = re.compile(r" {4}(.+): \((\d+), (\d+), (\d+)\) \(([^()]*)\)\n")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MEASURES = {
    "Loss": ("loss", float),
    "Feature norm": ("feature_norm", float),
    "Error norm": ("error_norm", float),
    "Active features": ("active_features", int),
    "Line search trials": ("linesearch_trials", int),
    "Line search step": ("linesearch_step", float),
    "Seconds required for this iteration": ("time", float),
}
_TIMES = {"FEATGEN": "featgen_seconds", "AFTER_ITERATION": "training_seconds", "STORING": "storing_seconds"}
_KNOWN_A_LINE_LATE = ("prepared", "optimization_end")  # the line that shows these belongs to the next event


class LabelScore(NamedTuple):
    """A label's held-out tokens: those that are right, predicted and true. Without true ones it has no scores."""

    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainLogParser:
    """The record of one training.

    Attributes
    ----------
    iterations : list of dict
        Each has ``num``, ``loss``, ``time`` and ``scores``, and more by the algorithm and with held-out data.
    last_iteration : dict or None
    featgen_num_features, featgen_percent : int
    featgen_seconds, training_seconds, storing_seconds : float or None
    log : list of str
        All the messages.
    events : list of (name, start, end)
        Each event, and its messages in `log`.
    """

    def __init__(self) -> None:
        self.state: str | None = None
        self.log: list[str] = []
        self.events: list[tuple[str, int, int]] = []
        self.iterations: list[dict[str, Any]] = []
        self.last_iteration: dict[str, Any] | None = None
        self.featgen_percent = -2  # each mark of progress adds 2, and the first stands for 0
        self.featgen_num_features: int | None = None
        self.featgen_seconds = self.training_seconds = self.storing_seconds = None

    @property
    def last_log(self) -> str:
        """The text of the latest event."""
        return "".join(self.log[slice(*self.events[-1][1:])])

    def feed(self, line: str) -> str | None:
        """Take the next message.

        Parameters
        ----------
        line : str

        Returns
        -------
        str or None
            The event that it completes, if any, which `Trainer` passes to its ``on_`` method of that name.
        """
        self.log.append(line)
        self.state, event = self._next(line)
        if event is not None:
            start = self.events[-1][2] if self.events else 0
            self.events.append((event, start, len(self.log) - (event in _KNOWN_A_LINE_LATE)))
        return event

    def _next(self, line: str) -> tuple[str, str | None]:
        """Return the new state, and the event."""
        state, (title, _, rest) = self.state, line.partition(": ")
        if state is None or state == "STARTING":
            return "FEATGEN" if line == "Feature generation\n" else "STARTING", None if state else "start"
        if head := _ITERATION.fullmatch(line):
            self.last_iteration = {"num": int(head[1]), "scores": {}}
            self.iterations.append(self.last_iteration)
            return "ITERATION", "prepared" if state == "AFTER_FEATGEN" else None
        if state == "ITERATION":
            self.iterations[-1].update(_measures(title, rest))
            if scored := _LABEL.fullmatch(line):
                self.iterations[-1]["scores"][scored[1]] = _label_score(scored)
            return ("AFTER_ITERATION", "iteration") if line == "\n" else (state, None)
        if state in _TIMES and "econds required" in title:
            setattr(self, _TIMES[state], float(rest))
            return ("AFTER_FEATGEN", "featgen_end") if state == "FEATGEN" else (state, None)
        if state == "FEATGEN" and title == "Number of features":
            self.featgen_num_features = int(rest)
        elif state == "FEATGEN" and (line == "." or line.isdecimal()):
            self.featgen_percent += 2
            return state, "featgen_progress"
        elif state == "AFTER_FEATGEN" and "terminated with error" in line:
            return "AFTER_ITERATION", "prepare_error"
        elif state == "AFTER_ITERATION" and line == "Storing the model\n":
            return "STORING", "optimization_end"
        return state, "end" if state == "STORING" and line == "\n" else None


def _measures(title: str, text: str) -> dict[str, Any]:
    numbers = _NUMBER.findall(text)
    if title in _MEASURES and numbers:
        name, kind = _MEASURES[title]
        return {name: kind(numbers[0])}
    if title.startswith("Macro-average"):
        return dict(zip(("avg_precision", "avg_recall", "avg_f1"), map(float, numbers), strict=False))
    if title in ("Item accuracy", "Instance accuracy"):
        name, share = title.lower().replace(" ", "_"), Fraction(int(numbers[0]), max(1, int(numbers[1])))
        return {name: share, f"{name}_float": float(share)}
    return {}


def _label_score(found: re.Match[str]) -> LabelScore:
    shares = [float(share) if _NUMBER.fullmatch(share) else None for share in found[5].split(", ")]
    return LabelScore._make([*map(int, found.group(2, 3, 4)), *shares])
