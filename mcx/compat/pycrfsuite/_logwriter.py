"""Tell of a training in the lines of CRFsuite's log, which programs parse."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from mcx._types import Array, bounds_of
from mcx.crf.sequences import Sequences
from mcx.crf.training import Fit, Observer
from mcx.crf.weights import Weights

_TITLES = {
    "lbfgs": "L-BFGS optimization",
    "l2sgd": "Stochastic Gradient Descent (SGD)",
    "ap": "Averaged perceptron",
    "pa": "Passive Aggressive",
    "arow": "Adaptive Regularization of Weights (AROW)",
}
_MEASURES = {
    "feature_norm": "Feature norm: {:f}",
    "error_norm": "Error norm: {:f}",
    "active_features": "Active features: {}",
    "linesearch_trials": "Line search trials: {}",
    "linesearch_step": "Line search step: {:f}",
    "learning_rate": "Learning rate (eta): {:f}",
}


class LogWriter(Observer):
    """Gives `send` a line at a time. `held_out` holds sequences and their labels, to be scored at each iteration."""

    def __init__(
        self,
        send: Callable[[str], None],
        algorithm: str,
        params: dict[str, object],
        classes: list[str],
        held_out: tuple[Sequences, Array] | None,
    ) -> None:
        self.send, self.algorithm, self.classes, self.held_out = send, algorithm, classes, held_out
        self.params = [f"{name}: {_shown(value)}" for name, value in params.items()]
        self.began = self.clock = time.perf_counter()
        self.n_features = 0

    def start(self, holdout: int) -> None:
        if holdout >= 0:
            self._say(f"Holdout group: {holdout + 1}", "")
        self._say(
            "Feature generation",
            "type: CRF1d",
            *(line for line in self.params if line.startswith("feature.")),
        )

    def features_found(self, count: int) -> None:
        for percent in range(0, 101, 2):
            self.send("." if percent % 10 else str(percent // 10))
        self._say("", f"Number of features: {count}", f"Seconds required: {self._lap()}", "")
        self._say(
            _TITLES[self.algorithm], *(line for line in self.params if not line.startswith("feature.")), ""
        )
        self.n_features, self.began = count, self.clock

    def iterated(self, number: int, loss: float, weights: Callable[[], Weights], **measures: float) -> None:
        word = "Epoch" if self.algorithm == "l2sgd" else "Iteration"
        self._say(f"***** {word} #{number} *****", f"Loss: {loss:f}")
        self._say(*(line.format(measures[name]) for name, line in _MEASURES.items() if name in measures))
        self._say(f"Seconds required for this iteration: {self._lap()}")
        if self.held_out is not None:
            sequences, labels = self.held_out
            predicted = weights().lattice(sequences, exact=True).viterbi()
            self._say(*_evaluation(self.classes, labels, predicted, sequences.bounds))
        self._say("")

    def trained(self, fit: Fit) -> None:
        name = {"lbfgs": "L-BFGS", "l2sgd": "SGD"}.get(self.algorithm, "Training")
        if f"max_iterations: {fit.iterations}" in self.params:
            self._say(f"{name} terminated with the maximum number of iterations")
        else:
            self._say(
                f"{name} terminated with {'the stopping criteria' if fit.converged else f'error: {fit.problem}'}"
            )
        self._lap()
        self._say(f"Total seconds required for training: {self.clock - self.began:.3f}", "")

    def stored(self, weights: Weights) -> None:
        active, attributes = weights.pruned()
        n_active = len(active.values) + np.count_nonzero(weights.transitions)
        self._say(
            "Storing the model",
            f"Number of active features: {n_active} ({self.n_features})",
            f"Number of active attributes: {len(attributes)} ({weights.n_attributes})",
            f"Number of active labels: {weights.n_labels} ({weights.n_labels})",
            f"Seconds required: {self._lap()}",
            "",
        )

    def _say(self, *lines: str) -> None:
        for line in lines:
            self.send(line + "\n")

    def _lap(self) -> str:
        before, self.clock = self.clock, time.perf_counter()
        return f"{self.clock - before:.3f}"


def _shown(value: object) -> str:
    return f"{value:f}" if isinstance(value, float) else str(int(value) if isinstance(value, bool) else value)


def _evaluation(classes: list[str], true: Array, predicted: Array, bounds: Array) -> Iterator[str]:
    """A label that is never true has no scores, and counts as 0 in the averages."""
    right = true == predicted
    match, model, ref = (np.bincount(each, minlength=len(classes)) for each in (true[right], predicted, true))
    scores = np.array([match, match, 2 * match]) / np.maximum(1, [model, ref, model + ref])
    yield "Performance by label (#match, #model, #ref) (precision, recall, F1):"
    for at, label in enumerate(classes):
        shares = ", ".join(f"{share:.4f}" if ref[at] else "******" for share in scores[:, at])
        yield f"    {label}: ({match[at]}, {model[at]}, {ref[at]}) ({shares})"
    yield f"Macro-average precision, recall, F1: ({', '.join(f'{mean:f}' for mean in scores.mean(axis=1))})"
    for name, good in (("Item", right), ("Instance", np.diff(bounds_of(~right)[bounds]) == 0)):
        yield f"{name} accuracy: {good.sum()} / {len(good)} ({good.sum() / max(1, len(good)):.4f})"
