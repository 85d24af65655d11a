"""Score classifiers of whole texts, within a domain and from each domain to each other."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mcx._frames import plain
from mcx._types import Array
from mcx.sentiment.inputs import encode

BOOTSTRAP_SAMPLES = 1000
CALIBRATION_BINS = 10

Domains: TypeAlias = Mapping[str, tuple[Sequence[str], Sequence[Any]]]


class SentimentScore(NamedTuple):
    """How a classifier did on one target. Figures run from 0 to 1; intervals are 95%, by the bootstrap."""

    source: str
    target: str
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    macro_f1_interval: tuple[float, float]
    calibration_error: float


def sentiment_cross_domain(
    classifier: Any, domains: Domains, pairs: Iterable[tuple[str, str]] | None = None, *, seed: int = 0
) -> list[SentimentScore]:
    """Train on each domain and score on each other, whose texts are given to `fit` without their labels.

    Parameters
    ----------
    classifier : SentimentClassifier, or a scikit-learn pipeline from texts to probabilities
        It is cloned for each pair. It gets ``X_target`` only if its `fit` takes that.
    domains : dict of name to (texts, labels)
    pairs : list of (source, target), optional
        By default, all of them.
    seed : int
        For the intervals.

    Returns
    -------
    list of SentimentScore
        One for each pair, in order: accuracy and macro-F1 with their intervals, and the calibration error.
    """
    from sklearn.base import clone

    chosen = list(permutations(domains, 2) if pairs is None else pairs)
    if unknown := {name for pair in chosen for name in pair} - set(domains):
        raise ValueError(f"pairs name {sorted(unknown)}, but the domains are {list(domains)}")
    if not chosen:
        raise ValueError("scoring across domains needs at least two of them")
    adapts = "X_target" in inspect.signature(classifier.fit).parameters
    scores = []
    for source, target in chosen:
        texts, labels = domains[target]
        model = clone(classifier).fit(*domains[source], **({"X_target": texts} if adapts else {}))
        scores.append(
            score_probabilities(source, target, labels, model.predict_proba(texts), model.classes_, seed)
        )
    return scores


def sentiment_in_domain(
    classifier: Any, domains: Domains, *, folds: int = 5, seed: int = 0
) -> list[SentimentScore]:
    """Cross-validate within each domain, and score the pooled predictions.

    Parameters
    ----------
    classifier, domains
        As for `sentiment_cross_domain`. The held-out texts are not given to `fit`.
    folds : int
        They are stratified.
    seed : int
        For the folds and the intervals.

    Returns
    -------
    list of SentimentScore
        One for each domain, whose name is both its ``source`` and its ``target``.

    Examples
    --------
    >>> fans = (["a good fan", "a bad fan"] * 10, ["positive", "negative"] * 10)
    >>> (score,) = sentiment_in_domain(mcx.SentimentClassifier(), {"fans": fans}, folds=2)
    >>> score.target, score.accuracy
    ('fans', 1.0)
    """
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    scores = []
    for name, (texts, labels) in domains.items():
        splits = StratifiedKFold(folds, shuffle=True, random_state=seed)
        classes, codes = encode(labels, len(texts), f"labels of {name}")
        probabilities = cross_val_predict(
            classifier, list(plain(texts)), codes, cv=splits, method="predict_proba"
        )
        scores.append(score_probabilities(name, name, labels, probabilities, classes, seed))
    return scores


def calibration_error(labels: Iterable[Any], probabilities: Any, classes: Iterable[Any]) -> float:
    """The mean gap between the probability of the predicted class and how often it is right, in ten bins.

    Parameters
    ----------
    labels : the true classes
    probabilities : array, texts by classes
    classes : the class of each column

    Returns
    -------
    float
        From 0, which is best, to 1. The bins are of equal width, and each counts by its share of the texts.

    Examples
    --------
    >>> calibration_error(["a", "b"], [[0.75, 0.25], [0.75, 0.25]], ["a", "b"])
    0.25
    """
    probabilities = np.asarray(probabilities, dtype=np.float64)
    right = probabilities.argmax(axis=1) == _columns(labels, probabilities, classes)
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))


def score_probabilities(
    source: str, target: str, labels: Sequence[Any], probabilities: Array, classes: Array, seed: int = 0
) -> SentimentScore:
    truth = _columns(labels, probabilities, classes)
    size = max(len(classes), truth.max() + 1)
    confusion = np.bincount(truth * size + probabilities.argmax(axis=1), minlength=size * size)
    # Resampling the texts is resampling the cells of their confusion matrix.
    samples = np.random.default_rng(seed).multinomial(len(truth), confusion / len(truth), BOOTSTRAP_SAMPLES)
    matrices = np.vstack([confusion, samples]).reshape(-1, size, size)
    hits = matrices.diagonal(axis1=1, axis2=2)
    mentions = matrices.sum(axis=1) + matrices.sum(axis=2)
    accuracy = hits.sum(axis=1) / len(truth)
    macro_f1 = (2 * hits / np.maximum(mentions, 1)).sum(axis=1) / (mentions > 0).sum(axis=1)
    error = calibration_error(labels, probabilities, classes)
    return SentimentScore(source, target, *_with_interval(accuracy), *_with_interval(macro_f1), error)


def _with_interval(figures: Array) -> tuple[float, tuple[float, float]]:
    low, high = np.quantile(figures[1:], [0.025, 0.975]).tolist()
    return float(figures[0]), (low, high)


def _columns(labels: Iterable[Any], probabilities: Array, classes: Iterable[Any]) -> Array:
    """Number each label by its column. A class that the model lacks gets a number beyond them."""
    columns = {name: column for column, name in enumerate(plain(classes))}
    if probabilities.shape[1:] != (len(columns),) or not len(probabilities):
        raise ValueError(f"probabilities must have a row for each text and {len(columns)} columns")
    distinct, codes = encode(labels, len(probabilities), "labels")
    if not columns.keys() & set(distinct):
        raise ValueError(
            f"the labels are {distinct.tolist()[:5]}, but the classes are {[*map(str, columns)]}"
        )
    return np.array([columns.setdefault(name, len(columns)) for name in distinct.tolist()])[codes]
