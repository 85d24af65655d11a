import pytest
from sklearn_crfsuite import metrics

from mcx import evaluation
from mcx.crf.labels import chunks

TRUE = [["B-a", "I-a", "O", "B-b"], [], ["B-a", "B-a"], ["O"]]
PREDICTED = [["B-a", "I-a", "B-b", "I-b"], [], ["I-a", "O"], ["O"]]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("flat_accuracy_score", {}),
        ("sequence_accuracy_score", {}),
        ("flat_precision_score", {"average": "macro", "zero_division": 0}),
        ("flat_recall_score", {"average": "macro", "zero_division": 0}),
        ("flat_f1_score", {"average": "weighted", "labels": ["B-a", "O"]}),
        ("flat_fbeta_score", {"beta": 2, "average": "macro"}),
        ("flat_classification_report", {"labels": ["B-a", "O"], "digits": 3}),
    ],
)
def test_flat_metrics_equal_sklearn_crfsuites(name, options):
    assert getattr(evaluation, name)(TRUE, PREDICTED, **options) == getattr(metrics, name)(
        TRUE, PREDICTED, **options
    )


def test_span_metrics_count_exact_chunks():
    assert evaluation.span_precision_score(TRUE, PREDICTED) == 2 / 3
    assert evaluation.span_recall_score(TRUE, PREDICTED) == 2 / 4
    assert evaluation.span_f1_score(TRUE, PREDICTED) == 4 / 7
    assert evaluation.span_f1_score([["O"]], [["O"]]) == 0
    first, second, _ = evaluation.span_classification_report(TRUE, PREDICTED).rows
    assert (first, second) == (pytest.approx(["a", 100, 200 / 3, 80, 3]), ["b", 0, 0, 0, 1])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B I O I", [(0, 2, ""), (3, 4, "")]),
        ("B-a I-b I-b B-b", [(0, 1, "a"), (1, 3, "b"), (3, 4, "b")]),
        ("B-a E-a I-a S-a U-a-b", [(0, 2, "a"), (2, 3, "a"), (3, 4, "a"), (4, 5, "a-b")]),
    ],
)
def test_chunks(labels, expected):
    assert chunks(labels.split()) == expected


def test_misaligned_or_foreign_labels_are_refused():
    with pytest.raises(ValueError, match="sequence 0 has 1 true label but 2"):
        evaluation.flat_accuracy_score([["O"], ["O", "O"]], [["O", "O"], ["O"]])
    with pytest.raises(ValueError, match="'IN' is not a chunk label"):
        evaluation.span_f1_score([["IN"]], [["IN"]])
