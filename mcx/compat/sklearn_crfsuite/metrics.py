"""sklearn-crfsuite's metrics, mostly those of `mcx.evaluation`."""

from collections.abc import Iterable
from typing import Any

from mcx.compat.sklearn_crfsuite.utils import flatten  # noqa: F401  programs import it from here too
from mcx.crf.labels import in_step
from mcx.evaluation.sequences import (
    flat_accuracy_score,
    flat_classification_report,
    flat_f1_score,
    flat_fbeta_score,
    flat_precision_score,
    flat_recall_score,
)

__all__ = [
    "flat_accuracy_score",
    "flat_classification_report",
    "flat_f1_score",
    "flat_fbeta_score",
    "flat_precision_score",
    "flat_recall_score",
    "sequence_accuracy_score",
]


def sequence_accuracy_score(y_true: Iterable[Iterable[Any]], y_pred: Iterable[Iterable[Any]]) -> float:
    """Give the share of sequences whose labels are all right. One of the wrong length is wrong, and no error.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels

    Returns
    -------
    float
        0 if there are no sequences.
    """
    right = [list(true) == list(predicted) for predicted, true in in_step(y_pred, y_true, "y_true")]
    return sum(right) / max(1, len(right))
