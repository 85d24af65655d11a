"""l2sgd, ap, pa and arow against their plain twins, and L-BFGS's head start."""

from itertools import islice

import numpy as np
import pytest
from reference import online as reference
from reference.crf import random_sequences

import mcx
from mcx.crf import sgd
from mcx.crf.online import train_online
from mcx.crf.settings import settings_for
from mcx.crf.shuffling import crfsuite_orders
from mcx.crf.training import Observer, checked_examples, features_of

EPOCHS = 3


def problem(seed, partial):
    """A few attributes are frequent enough for rows of their own, and the rest are rare."""
    rng = np.random.default_rng(seed)
    sequences = random_sequences(rng, rng.integers(0, 5, 30), n_attributes=40)
    sequences.attributes[::2] %= 3
    labels = rng.integers(0, 3, sequences.n_tokens)
    allowed = (rng.random((len(labels), 3)) < 0.5) | (labels[:, None] == np.arange(3))
    labels[rng.random(len(labels)) < 0.3 * partial] = -1
    examples = checked_examples(sequences, labels, 3, allowed, rng.random(30) * 2)
    return examples, np.concatenate([order.copy() for order in islice(crfsuite_orders(examples), EPOCHS)])


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("ap", {}),
        ("pa", {"c": 0.2}),
        ("pa", {"pa_type": 0, "averaging": False}),
        ("pa", {"pa_type": 2, "c": 0.3, "error_sensitive": False}),
        ("arow", {"variance": 0.5, "gamma": 2}),
    ],
    ids=str,
)
def test_learning_from_mistakes_equals_enumeration(algorithm, params, partial):
    examples, visits = problem(1, partial)
    settings = settings_for(algorithm, {"max_iterations": EPOCHS, **params}, imitating=True)
    features = features_of(examples, settings)
    expected = reference.learn_from_mistakes(algorithm, examples, features, visits, settings)
    fit = train_online(algorithm, examples, settings, None, Observer())
    np.testing.assert_allclose(features.vector(fit.weights), expected, atol=1e-9)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("shrinking", [0, 0.05])
def test_gradient_steps_equal_enumeration(partial, shrinking):
    examples, visits = problem(2, partial)
    features = features_of(examples, settings_for("l2sgd", {}))
    descent = sgd._Descent(examples, features, shrinking)
    *_, last = descent.epochs(np.zeros(len(features), np.float32), 0.2, iter(np.split(visits, EPOCHS)))
    np.testing.assert_allclose(
        last.vector, reference.descend(examples, features, visits, 0.2, shrinking), atol=2e-5
    )


@pytest.mark.parametrize("algorithm", ["l2sgd", "ap", "pa", "arow"])
@pytest.mark.parametrize("n_labels", [1, 2, 41])
def test_each_learns_any_number_of_labels_and_goes_on_from_there(algorithm, n_labels):
    X = [[{"own": str(label), "bias": 1}, {"own": str(label // 2)}] for label in range(n_labels)] * 9 + [[]]
    y = [[int(token["own"]) for token in sequence] for sequence in X]
    crf = mcx.CRF(algorithm, c2=0.01, max_iterations=30, warm_start=True).fit(X, y)
    assert [*map(crf.predict_single, X)] == y
    assert [*map(crf.set_params(max_iterations=1).fit(X, y).predict_single, X)] == y


def test_the_perceptron_runs_all_its_epochs_unless_told_when_to_stop():
    X, y = [[["a"], ["b"]]] * 3, [["x", "y"]] * 3
    assert mcx.CRF("ap").fit(X, y).n_iter_ == 100
    assert mcx.CRF("ap", epsilon=1e-5).fit(X, y).n_iter_ == 2


def test_values_beyond_float32_stop_l2sgd_with_their_cause():
    with pytest.raises(ValueError, match="scale the feature values down"):
        mcx.CRF("l2sgd").fit([[{"a": 1e60}, {"b": 1e60}]] * 3, [["x", "y"]] * 3)


@pytest.mark.parametrize("scale", [1, 1e60])
def test_a_head_start_leads_to_the_same_optimum(large_corpus, monkeypatch, scale):
    X, y = (
        [[token | {"size": token["size"] * scale} for token in each] for each in large_corpus[0]],
        large_corpus[1],
    )
    plain = mcx.CRF().fit(X, y)
    monkeypatch.setattr(sgd, "HEAD_START_TOKENS", 0)
    quick = mcx.CRF().fit(X, y)
    assert quick.objective_ == pytest.approx(plain.objective_, rel=1e-5)
    first, other = (crf.training_log_.iterations[0]["loss"] for crf in (quick, plain))
    assert first < other / 2 if scale == 1 else first == other  # one that fails is not taken
    assert mcx.CRF(n_jobs=1).fit(X, y).state_features_ == quick.state_features_
