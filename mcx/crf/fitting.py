"""From the estimator's parameters and the caller's data to a trained model."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mcx._parallel import thread_count
from mcx._types import Array, bounds_of
from mcx.crf.encoders import (
    Encoder,
    MatrixEncoder,
    Numbered,
    RowEncoder,
    encode_batches,
    encoder_for,
    numbered,
)
from mcx.crf.labels import LabelReader
from mcx.crf.log import TrainingLog
from mcx.crf.model import Model, reading_labels
from mcx.crf.online import ALGORITHMS, train_online
from mcx.crf.problem import Examples
from mcx.crf.sequences import Sequences
from mcx.crf.settings import Settings, algorithm_named, settings_for
from mcx.crf.sgd import head_start, train_sgd
from mcx.crf.training import Fit, Observer, checked_examples, train_lbfgs
from mcx.crf.weights import Weights

TRAINERS: dict[str, Callable[[Examples, Settings, Weights | None, Observer], Fit]] = {
    "lbfgs": partial(train_lbfgs, guess=head_start),
    "l2sgd": train_sgd,
    **{name: partial(train_online, name) for name in ALGORITHMS},
}
LINE_SEARCHES = (None, "MoreThuente", "Backtracking", "StrongBacktracking")


def settings_of(algorithm: str, params: dict[str, Any]) -> Settings:
    """Check the estimator's parameters. None stands for the default."""
    if params["linesearch"] not in LINE_SEARCHES:
        raise ValueError(f"linesearch must be one of {LINE_SEARCHES}, not {params['linesearch']!r}")
    if params["trainer_cls"] is not None:
        raise ValueError(
            "trainer_cls is not offered; use verbose=True and training_log_, or mcx.compat.sklearn_crfsuite"
        )
    templates = params["templates"]
    if templates is not None and not (
        isinstance(templates, list | tuple) and all(isinstance(t, str) for t in templates)
    ):
        raise ValueError(f"templates must be a list of strings such as '0[-1]|0[0]', not {templates!r:.60}")
    return settings_for(algorithm, params, n_jobs=thread_count(params["n_jobs"]))


def fit_model(
    params: dict[str, Any],
    data: tuple[Any, Any],
    held_out: tuple[Any, Any],
    sample_weight: Any,
    previous: Model | None,
) -> tuple[Model, Fit, TrainingLog]:
    """Train on `data`, from the weights of `previous` if there is one, which stays as it is."""
    algorithm = algorithm_named(params["algorithm"])
    settings = settings_of(algorithm, params)
    if (held_out[0] is None) != (held_out[1] is None):
        raise ValueError("pass both X_dev and y_dev, or neither")
    reader = LabelReader(previous.classes if previous else (), grow=True)
    source = reading_labels(numbered(data[0]), data[1], reader)
    if previous is None:
        encoder, source = encoder_for(source, params["templates"])
    else:
        encoder = _copied(previous.encoder, params["templates"])
    sequences = _encode(encoder, source, grow=True)
    classes = list(reader.numbers)
    labels, allowed = reader.take()
    examples = checked_examples(sequences, labels, len(classes), allowed, sample_weight)
    monitor = _Monitor(encoder, classes, held_out, params["verbose"])
    monitor.say(
        f"{sequences.n_sequences:,} sequences, {sequences.n_tokens:,} tokens,"
        f" {len(encoder):,} attributes, {len(classes)} labels"
    )
    start = None if previous is None else previous.weights.padded(len(encoder), len(classes))
    # Training reads no name, and stored names take a fraction of the room of their table.
    kind, stored = type(encoder), encoder.to_state()
    del encoder
    fit = TRAINERS[algorithm](examples, settings, start, monitor)
    del examples, sequences
    encoder = kind.from_state(stored)
    weights, kept = fit.weights.pruned()
    if isinstance(encoder, MatrixEncoder):  # columns keep their numbers
        weights = fit.weights
    elif len(kept) < len(encoder):
        encoder = encoder.subset(kept)
    return Model(encoder, classes, weights), fit, monitor.log


def _copied(encoder: Encoder, templates: Any) -> Encoder:
    before = encoder.templates.patterns if isinstance(encoder, RowEncoder) else None
    if before != (None if templates is None else list(templates)):
        raise ValueError("a warm start needs the templates of the earlier fit; set warm_start=False")
    return encoder if isinstance(encoder, MatrixEncoder) else encoder.subset(np.arange(len(encoder)))


def _encode(encoder: Encoder, source: Numbered, grow: bool) -> Sequences:
    return Sequences.joined(encode_batches(encoder, source, grow), len(encoder))


class _Monitor(Observer):
    """Logs each iteration, with its accuracy on the held-out sequences if there are any."""

    def __init__(
        self, encoder: Encoder, classes: list[Any], held_out: tuple[Any, Any], verbose: bool
    ) -> None:
        self.log, self.verbose = TrainingLog(), verbose
        self.held_out: tuple[Sequences, Array] | None = None
        if held_out[0] is not None:
            reader = LabelReader(classes, grow=True, name="y_dev")
            try:
                sequences = _encode(
                    encoder, reading_labels(numbered(held_out[0]), held_out[1], reader), grow=False
                )
            except ValueError as error:
                raise ValueError(f"in the held-out data, {error}") from None
            self.held_out = sequences, reader.take()[0]
        self.clock = time.perf_counter()

    def iterated(self, number: int, loss: float, weights: Callable[[], Weights], **measures: float) -> None:
        entry = {"num": number, "loss": loss, **measures}
        line = f"iteration {number:<4} loss {loss:.3f}"
        if self.held_out is not None:
            sequences, labels = self.held_out
            wrong = (weights().lattice(sequences, exact=True).viterbi() != labels) & (labels >= 0)
            spoilt = np.diff(bounds_of(wrong)[sequences.bounds]) > 0
            entry["item_accuracy_float"] = float(1 - wrong.sum() / max(1, (labels >= 0).sum()))
            entry["instance_accuracy_float"] = float(1 - spoilt.sum() / max(1, len(spoilt)))
            line += f"  held-out accuracy {entry['item_accuracy_float']:.4f}"
        before, self.clock = self.clock, time.perf_counter()
        entry["time"] = self.clock - before
        self.log.iterations.append(entry)
        self.say(f"{line}  {entry['time']:.2f} s")

    def say(self, line: str) -> None:
        if self.verbose:
            print(line, flush=True)
