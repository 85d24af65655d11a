import numpy as np
import pytest

from mcx._softmax import softmax
from mcx.sentiment.probability import calibrate, likeliest_shares, matching_bias


def gaussian_logits(shares, size=20_000):
    """Labels, and their exact logits for equal shares."""
    rng = np.random.default_rng(0)
    labels = rng.choice(len(shares), size, p=shares)
    return labels, 1.5 * (1.5 * np.eye(len(shares))[labels] + rng.normal(size=(size, len(shares))))


@pytest.mark.parametrize("shares", [[0.1, 0.9], [0.5, 0.5], [0.7, 0.2, 0.1]])
def test_shares_are_recovered_and_matched(shares):
    _, logits = gaussian_logits(shares)
    np.testing.assert_allclose(likeliest_shares(logits, pull=0), shares, atol=0.015)
    shifted = logits + 3 * np.arange(len(shares))
    matched = softmax(shifted + matching_bias(shifted, np.array(shares)))
    np.testing.assert_allclose(matched.mean(axis=0), shares, atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_shares_are_matched_even_where_probabilities_saturate(seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(2 + seed % 4, 2))
    logits = 30 * np.eye(len(shares))[rng.integers(len(shares), size=50)] + rng.normal(size=(50, len(shares)))
    np.testing.assert_allclose(
        softmax(logits + matching_bias(logits, shares)).mean(axis=0), shares, atol=1e-4
    )


def test_calibration_undoes_a_known_distortion():
    labels, logits = gaussian_logits([0.5, 0.5])
    slope, bias = calibrate((logits + np.array([1, -1])) / 4, labels, np.ones(len(labels)))
    assert slope == pytest.approx(4, rel=0.05)
    np.testing.assert_allclose(bias, [-1, 1], atol=0.1)
