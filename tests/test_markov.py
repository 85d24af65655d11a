import pickle

import numpy as np
import pytest
from reference import markov as twin
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import check_estimator

import mcx
from mcx import MarkovChainClassifier


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n_terms, density = rng.integers(2, 12), rng.uniform(0.1, 0.6)
    source, target = (rng.random((n, n_terms)) * (rng.random((n, n_terms)) < density) for n in (14, 9))
    return source, np.arange(14) % rng.integers(2, 5), target


@pytest.mark.parametrize("route", ["explicit", "matrix_free"])
@pytest.mark.parametrize("seed", range(20))
def test_each_route_equals_the_plain_chain(seed, route):
    source, labels, target = random_problem(seed)
    steps = 1 + seed % 4
    chain = MarkovChainClassifier(steps, route=route).fit(csr_array(source), labels, X_target=target)
    matrix = twin.transition_matrix(source, labels.tolist(), target)
    np.testing.assert_allclose(chain.transition_matrix().toarray(), matrix, atol=1e-12)
    terms = np.eye(source.shape[1])
    np.testing.assert_allclose(chain.absorption_, twin.class_mass(matrix, terms, steps), atol=1e-12)
    mass = twin.class_mass(matrix, target, steps)
    reached = mass.any(axis=1)
    expected = mass[reached] / mass[reached].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(chain.predict_proba(target)[reached], expected, atol=1e-9)


def test_a_target_term_counts_from_the_second_step():
    source, labels, target = [[1, 0, 0], [0, 1, 0], [0, 1, 0]], ["good", "bad", "bad"], [[1, 0, 1]]
    one, two = (MarkovChainClassifier(steps).fit(source, labels, target) for steps in (1, 2))
    np.testing.assert_allclose(one.predict_proba([[0, 0, 1]]), [[2 / 3, 1 / 3]])
    assert two.predict([[0, 0, 1]]).tolist() == ["good"]


def test_a_large_matrix_is_not_built():
    labels = [0, 1]
    assert MarkovChainClassifier().fit(np.ones((2, 50)), labels).route_ == "explicit"
    assert MarkovChainClassifier().fit(np.ones((2, 200_000)), labels).route_ == "matrix_free"


@pytest.mark.parametrize(
    "estimator", [MarkovChainClassifier(), MarkovChainClassifier(3, route="matrix_free")]
)
def test_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="steps"):
        MarkovChainClassifier(0).fit([[1], [1]], [0, 1])
    with pytest.raises(ValueError, match="Negative"):
        MarkovChainClassifier().fit([[1, -1], [1, 0]], [0, 1])
    with pytest.raises(ValueError, match="3 features"):
        MarkovChainClassifier().fit([[1, 1], [1, 0]], [0, 1], X_target=[[1, 1, 1]])
    out_of_range = csr_array(([1.0, 1.0], [0, 7], [0, 1, 2]), shape=(2, 2))
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        MarkovChainClassifier().fit(out_of_range, [0, 1])


def test_saving_and_pickling(tmp_path):
    source, labels, target = random_problem(1)
    chain = MarkovChainClassifier(2).fit(source, labels.astype(str), target)
    chain.save(tmp_path / "chain.mcx")
    for copy in (mcx.load(tmp_path / "chain.mcx"), pickle.loads(pickle.dumps(chain))):
        assert copy.predict(target).tolist() == chain.predict(target).tolist()
        assert (copy.transition_matrix() != chain.transition_matrix()).nnz == 0
