"""Metrics, and the protocols that compare methods."""

from mcx.evaluation.opinions import opinion_scores
from mcx.evaluation.sentiment import calibration_error, sentiment_cross_domain, sentiment_in_domain
from mcx.evaluation.sequences import (
    flat_accuracy_score,
    flat_classification_report,
    flat_f1_score,
    flat_fbeta_score,
    flat_precision_score,
    flat_recall_score,
    sequence_accuracy_score,
    span_classification_report,
    span_f1_score,
    span_precision_score,
    span_recall_score,
)

__all__ = [
    "calibration_error",
    "flat_accuracy_score",
    "flat_classification_report",
    "flat_f1_score",
    "flat_fbeta_score",
    "flat_precision_score",
    "flat_recall_score",
    "opinion_scores",
    "sentiment_cross_domain",
    "sentiment_in_domain",
    "sequence_accuracy_score",
    "span_classification_report",
    "span_f1_score",
    "span_precision_score",
    "span_recall_score",
]
