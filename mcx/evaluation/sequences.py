"""Metrics of sequence labelling: by token, under sklearn-crfsuite's names, and by chunk.

Each takes `y_true` and `y_pred`, with a list of labels for each sequence.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

from mcx.crf.labels import aligned, chunks, flattened
from mcx.evaluation.table import Table

Labels: TypeAlias = Iterable[Iterable[Any]]


def _by_token(metric: str, y_true: Labels, y_pred: Labels, **options: Any) -> Any:
    from sklearn import metrics  # slow to import

    return getattr(metrics, metric)(*flattened(y_true, y_pred), **options)


def flat_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    """Return the share of tokens whose label is right.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    float
        From 0 to 1; 0 if there are no tokens.
    """
    true, predicted = flattened(y_true, y_pred)
    return _share(sum(a == b for a, b in zip(true, predicted, strict=True)), len(true))


def flat_precision_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    """Return scikit-learn's ``precision_score`` over all tokens, with its options.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.
    **kwargs
        Such as ``labels`` and ``average``, whose default, "binary", suits only two labels.

    Returns
    -------
    float or array
        From 0 to 1; with ``average=None``, one for each label.
    """
    return _by_token("precision_score", y_true, y_pred, **kwargs)


def flat_recall_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    """Return scikit-learn's ``recall_score`` over all tokens, with its options.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.
    **kwargs
        Such as ``labels`` and ``average``, whose default, "binary", suits only two labels.

    Returns
    -------
    float or array
        From 0 to 1; with ``average=None``, one for each label.
    """
    return _by_token("recall_score", y_true, y_pred, **kwargs)


def flat_f1_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    """Return scikit-learn's ``f1_score`` over all tokens, with its options.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.
    **kwargs
        Such as ``labels`` and ``average``, whose default, "binary", suits only two labels.

    Returns
    -------
    float or array
        From 0 to 1; with ``average=None``, one for each label.

    Examples
    --------
    >>> flat_f1_score([["B", "I"], ["O", "O"]], [["B", "O"], ["O", "O"]], average="micro")
    0.75
    """
    return _by_token("f1_score", y_true, y_pred, **kwargs)


def flat_fbeta_score(y_true: Labels, y_pred: Labels, beta: float, **kwargs: Any) -> Any:
    """Return scikit-learn's ``fbeta_score`` over all tokens, with its options.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.
    beta : float
        How many times as much recall matters as precision.
    **kwargs
        Such as ``labels`` and ``average``, whose default, "binary", suits only two labels.

    Returns
    -------
    float or array
        From 0 to 1; with ``average=None``, one for each label.
    """
    return _by_token("fbeta_score", y_true, y_pred, beta=beta, **kwargs)


def flat_classification_report(y_true: Labels, y_pred: Labels, labels: Any = None, **kwargs: Any) -> Any:
    """Return scikit-learn's ``classification_report`` over all tokens, with its options.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.
    labels : list, optional
        The labels to report, in order. By default, all that occur, sorted.
    **kwargs
        Such as ``digits`` and ``output_dict``.

    Returns
    -------
    str or dict
        Precision, recall, F1 and support for each label; a dict with ``output_dict=True``.
    """
    return _by_token("classification_report", y_true, y_pred, labels=labels, **kwargs)


def sequence_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    """Return the share of sequences whose labels are all right.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    float
        From 0 to 1; 0 if there are no sequences.
    """
    right = [true == predicted for true, predicted in aligned(y_true, y_pred)]
    return _share(sum(right), len(right))


def span_precision_score(y_true: Labels, y_pred: Labels) -> float:
    """Return the share of predicted chunks that are right, as `span_f1_score` finds them.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    float
        From 0 to 1; 0 if no chunk was predicted.
    """
    return _scores(*(counts.total() for counts in _count_chunks(y_true, y_pred)))[0]


def span_recall_score(y_true: Labels, y_pred: Labels) -> float:
    """Return the share of true chunks that were predicted, as `span_f1_score` finds them.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    float
        From 0 to 1; 0 if there is no true chunk.
    """
    return _scores(*(counts.total() for counts in _count_chunks(y_true, y_pred)))[1]


def span_f1_score(y_true: Labels, y_pred: Labels) -> float:
    """Return F1 over chunks, which must match in start, end and kind.

    Labels are BIO, BIOES or BILOU. As in CoNLL's scorer, an ``I`` that continues nothing starts a chunk.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    float
        From 0 to 1, pooled over all kinds and sequences; 0 if there are no chunks.

    Examples
    --------
    >>> span_f1_score([["B-NP", "I-NP", "B-VP"]], [["B-NP", "O", "B-VP"]])
    0.5
    """
    return _scores(*(counts.total() for counts in _count_chunks(y_true, y_pred)))[2]


def span_classification_report(y_true: Labels, y_pred: Labels) -> Table:
    """Tabulate precision, recall and F1, in percent, for each kind of chunk and for all.

    Parameters
    ----------
    y_true, y_pred : iterables of lists of labels
        The true and the predicted labels of each sequence, one for each token.

    Returns
    -------
    Table
        Its ``rows`` hold the kind, the three scores and the number of true chunks. It prints as Markdown.
    """
    right, predicted, true = _count_chunks(y_true, y_pred)
    counts = [(kind, right[kind], predicted[kind], true[kind]) for kind in sorted(predicted | true)]
    counts.append(("all", right.total(), predicted.total(), true.total()))
    rows: list[Any] = [[kind, *(100 * s for s in _scores(*numbers)), numbers[2]] for kind, *numbers in counts]
    return Table("Chunks", ["Kind", "Precision", "Recall", "F1", "True chunks"], rows, decimals=2)


def labelling_tables(y_true: list[list[str]], y_pred: list[list[str]]) -> list[Table]:
    """Tabulate accuracy, and chunks too if the labels spell any."""
    row: list[Any] = [100 * score(y_true, y_pred) for score in (flat_accuracy_score, sequence_accuracy_score)]
    tables = [Table("Accuracy", ["Tokens", "Sequences"], [row], decimals=2)]
    with suppress(ValueError):
        tables.append(span_classification_report(y_true, y_pred))
    return tables


def _count_chunks(y_true: Labels, y_pred: Labels) -> list[Counter[str]]:
    """Count the right, the predicted and the true chunks of each kind."""
    counters: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for true_labels, predicted_labels in aligned(y_true, y_pred):
        true, predicted = set(chunks(true_labels)), set(chunks(predicted_labels))
        for counter, found in zip(counters, (true & predicted, predicted, true), strict=True):
            counter.update(kind for _, _, kind in found)
    return counters


def _scores(right: int, predicted: int, true: int) -> tuple[float, float, float]:
    return _share(right, predicted), _share(right, true), _share(2 * right, predicted + true)


def _share(part: int, whole: int) -> float:
    return float(part / whole) if whole else 0.0
