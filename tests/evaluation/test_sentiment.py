import numpy as np
import pytest
from reference.reviews import made_up
from sklearn.metrics import accuracy_score, f1_score

from mcx import SentimentClassifier
from mcx.evaluation import calibration_error, sentiment_cross_domain, sentiment_in_domain
from mcx.evaluation.sentiment import score_probabilities
from mcx.experiments.sentiment_adaptive import tfidf_baseline

DOMAINS = {"books": made_up("books", 200), "fans": made_up("fans", 200, seed=1)}


def test_scores_equal_scikit_learns_and_intervals_the_binomial():
    rng = np.random.default_rng(0)
    classes, labels = np.array(["a", "b", "c"]), rng.choice(["a", "b", "c", "unseen"], 2000).tolist()
    probabilities = rng.dirichlet(np.ones(3), 2000)
    predicted = classes[probabilities.argmax(axis=1)]
    score = score_probabilities("from", "to", labels, probabilities, classes)
    assert score.accuracy == pytest.approx(accuracy_score(labels, predicted))
    assert score.macro_f1 == pytest.approx(f1_score(labels, predicted, average="macro"))
    margin = 1.96 * np.sqrt(score.accuracy * (1 - score.accuracy) / 2000)
    assert score.accuracy_interval == pytest.approx(
        (score.accuracy - margin, score.accuracy + margin), abs=0.003
    )


def test_calibration_error():
    probabilities = [[0.75, 0.25]] * 4 + [[0, 1]] * 4
    assert calibration_error([0, 0, 0, 1, 1, 1, 1, 1], probabilities, [0, 1]) == 0
    assert calibration_error([0, 0, 0, 0, 0, 1, 1, 1], probabilities, [0, 1]) == 0.25
    with pytest.raises(ValueError, match="the labels are"):
        calibration_error(["a"] * 8, probabilities, [0, 1])


def test_the_protocols():
    adaptive = sentiment_cross_domain(SentimentClassifier(), DOMAINS)
    assert [(score.source, score.target) for score in adaptive] == [("books", "fans"), ("fans", "books")]
    (baseline,) = sentiment_cross_domain(tfidf_baseline(), DOMAINS, [("books", "fans")])
    assert 0.8 < baseline.accuracy < adaptive[0].accuracy
    assert all(
        score.accuracy > 0.98 for score in sentiment_in_domain(SentimentClassifier(), DOMAINS, folds=3)
    )
    with pytest.raises(ValueError, match="toys"):
        sentiment_cross_domain(SentimentClassifier(), DOMAINS, [("books", "toys")])


def test_held_out_labels_reach_no_fit():
    texts, labels = DOMAINS["fans"]
    flipped = {**DOMAINS, "fans": (texts, labels[::-1])}
    scores = [
        sentiment_cross_domain(SentimentClassifier(), d, [("books", "fans")])[0] for d in (DOMAINS, flipped)
    ]
    assert scores[0].accuracy + scores[1].accuracy == pytest.approx(1)
