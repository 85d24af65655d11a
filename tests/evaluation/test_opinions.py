import pytest

from mcx import Opinion, Span
from mcx.evaluation import opinion_scores
from mcx.evaluation.opinions import negative_scores, overlap_outcomes

LID, CAP, BAD, VERY_BAD = Span(0, 3), Span(4, 7), Span(13, 16), Span(8, 16)
GOLD = [[Opinion(LID, BAD, "negative"), Opinion(CAP, BAD, "negative")], [Opinion(None, BAD, "positive")]]
FOUND = [
    [Opinion(LID, VERY_BAD, "negative"), Opinion(LID, BAD, "negative"), Opinion(Span(4, 6), BAD, "negative")],
    [Opinion(None, BAD, "negative"), Opinion(CAP, None)],
]


def test_scores_count_distinct_exact_spans():
    assert opinion_scores(GOLD, FOUND) == pytest.approx((1 / 3, 1 / 2, 2 / 5))
    assert opinion_scores(GOLD, FOUND, "expression") == pytest.approx((2 / 3, 1, 4 / 5))
    assert opinion_scores(GOLD, FOUND, "triplet") == pytest.approx((1 / 5, 1 / 3, 1 / 4))
    assert opinion_scores([[]], [[]]) == (0, 0, 0)


def test_the_negative_class_and_the_meaning_of_confidence():
    assert negative_scores(GOLD, FOUND) == pytest.approx((2 / 3, 1, 4 / 5))
    assert overlap_outcomes(GOLD, FOUND) == [True, True, False, False, False]


def test_lists_must_match():
    with pytest.raises(ValueError, match="2 texts but predictions for 1"):
        opinion_scores(GOLD, FOUND[:1])
