"""Tables for a user's own labelled texts."""

from collections.abc import Iterable, Iterator

from mcx.evaluation.sentiment import (
    Domains,
    SentimentScore,
    score_probabilities,
    sentiment_cross_domain,
    sentiment_in_domain,
)
from mcx.evaluation.table import Table, show_interval
from mcx.sentiment.classifier import SentimentClassifier


def protocol_tables(classifier: SentimentClassifier, domains: Domains) -> Iterator[Table]:
    yield _table("Cross-validation within each file, %", sentiment_in_domain(classifier, domains))
    if len(domains) > 1:
        yield _table("From each file to each other, %", sentiment_cross_domain(classifier, domains))


def model_table(model: SentimentClassifier, domains: Domains) -> Table:
    scores = []
    for name, (texts, labels) in domains.items():
        variants = {"the model": model}
        if model.method == "adaptive":
            variants["the model, adapted"] = model.adapt(texts)
        for kind, variant in variants.items():
            scores.append(
                score_probabilities(kind, name, labels, variant.predict_proba(texts), model.classes_)
            )
    return _table("The model on each file, %", scores)


def _table(title: str, scores: Iterable[SentimentScore]) -> Table:
    columns = ["From", "To", "Accuracy", "95% interval", "Macro-F1", "95% interval", "Calibration error"]
    rows: list[list[str | int | float | None]] = [
        [
            score.source,
            score.target,
            100 * score.accuracy,
            show_interval(score.accuracy_interval),
            100 * score.macro_f1,
            show_interval(score.macro_f1_interval),
            100 * score.calibration_error,
        ]
        for score in scores
    ]
    return Table(title, columns, rows)
