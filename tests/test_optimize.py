from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der
from sklearn.linear_model import ElasticNet

from mcx import _optimize
from mcx._optimize import descend


def least_squares(seed):
    rng = np.random.default_rng(seed)
    design, target = rng.normal(size=(60, 40)) * rng.uniform(0.2, 3, 40), rng.normal(size=60)

    def function(x, gradient):
        residuals = design @ x - target
        gradient[:] = design.T @ residuals
        return residuals @ residuals / 2

    return design, target, function, rng.uniform(0.5, 2, 40)


def lowest(points):
    seen = [(point.value, point.x.copy()) for point in islice(points, 2000)]
    assert all(later[0] < earlier[0] for earlier, later in pairwise(seen))
    return seen[-1][1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("l1", "l2"), [(1e-9, 0.5), (4.0, 0.0), (4.0, 0.5)])
def test_it_finds_the_elastic_net_and_its_zeros(seed, l1, l2, monkeypatch):
    monkeypatch.setattr(_optimize, "SLICE", 16)
    design, target, function, scale = least_squares(seed)
    found = lowest(descend(function, np.zeros(40), scale, l1=l1, l2=l2))
    oracle = ElasticNet(
        (l1 + 2 * l2) / 60, l1_ratio=l1 / (l1 + 2 * l2), fit_intercept=False, tol=1e-12, max_iter=10**5
    )
    expected = oracle.fit(design, target).coef_
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert ((found == 0) == (expected == 0)).all()


def test_it_agrees_with_scipy_where_the_function_is_not_convex():
    def function(x, gradient):
        gradient[:] = rosen_der(x)
        return rosen(x)

    expected = minimize(rosen, np.zeros(6), jac=rosen_der, method="L-BFGS-B", tol=1e-14).x
    np.testing.assert_allclose(lowest(descend(function, np.zeros(6), np.ones(6))), expected, atol=1e-5)


def test_each_direction_is_that_of_the_textbook_update():
    _, _, function, scale = least_squares(0)
    tried = []

    def recording(x, gradient):
        value = function(x, gradient)
        tried.append((x.copy(), gradient.copy()))
        return value

    accepted = [len(tried) - 1 for _ in islice(descend(recording, np.zeros(40), scale, memories=3), 10)]
    pairs = [np.subtract(tried[new], tried[old]) for old, new in pairwise(accepted)]
    for count in range(1, 9):
        step, change = pairs[count - 1]
        inverse = np.diag(scale**2) * (step @ change) / ((scale * change) ** 2).sum()
        for step, change in pairs[max(0, count - 3) : count]:
            left = np.eye(40) - np.outer(step, change) / (step @ change)
            inverse = left @ inverse @ left.T + np.outer(step, step) / (step @ change)
        x, gradient = tried[accepted[count]]
        np.testing.assert_allclose(tried[accepted[count] + 1][0], x - inverse @ gradient, atol=1e-10)


def test_the_short_history_of_float32_reaches_the_same_point_about_as_soon():
    def iterations(dtype, seed):
        design, target, function, scale = least_squares(seed)
        expected = np.linalg.solve(design.T @ design + np.eye(40), design.T @ target)
        points = descend(function, np.zeros(40, dtype), scale, l2=0.5)
        return next(n for n, point in enumerate(points) if np.abs(point.x - expected).max() < 2e-3)

    # One problem's count swings by a quarter with the processor's rounding, so many are added up.
    short, long = (sum(iterations(dtype, seed) for seed in range(20)) for dtype in (np.float32, np.float64))
    assert short <= 1.1 * long
