"""Train a CRF twice for little more than the price of once."""

from dataclasses import dataclass, replace

import numpy as np

from mcx._types import Array
from mcx.crf.labeller import Labeller
from mcx.crf.sequences import Sequences
from mcx.crf.templates import Templates
from mcx.crf.training import Settings, train
from mcx.crf.weights import Weights

REFIT_ITERATIONS = 16


@dataclass(frozen=True)
class Fits:
    """A model that has not seen the held-out sequences, to calibrate on, and the one that has seen all."""

    trial: Weights
    final: Weights

    def labellers(self, templates: Templates) -> tuple[Labeller, Labeller]:
        return Labeller(templates, self.trial), Labeller.compact(templates, self.final)


def fit_twice(
    sequences: Sequences,
    labels: Array,
    n_labels: int,
    settings: Settings,
    held_out: Array,
    allowed: Array | None = None,
    sample_weight: Array | None = None,
) -> Fits:
    """`held_out` and `sample_weight` have one entry for each sequence."""
    held_out = held_out & ~held_out.all()
    weights = np.ones(len(held_out)) if sample_weight is None else sample_weight
    trial = train(
        sequences, labels, n_labels, settings, allowed=allowed, sequence_weights=weights * ~held_out
    )
    if not held_out.any():
        return Fits(trial.weights, trial.weights)
    settings = replace(settings, max_iterations=REFIT_ITERATIONS)
    final = train(
        sequences, labels, n_labels, settings, allowed=allowed, sequence_weights=weights, start=trial.weights
    )
    return Fits(trial.weights, final.weights)
