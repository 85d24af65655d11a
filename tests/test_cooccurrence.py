import numpy as np
import pytest
from scipy.sparse import csc_array, csr_array, random_array

import mcx
from mcx import _cooccurrence


def plain(weights):
    product = (weights.T @ weights).toarray()
    np.fill_diagonal(product, 0)
    return product


def matrix_of(seed):
    """Small whole numbers, so that sums are exact, tie and sometimes cancel."""
    random = np.random.default_rng(seed)
    shape, density = (random.integers(1, 60), random.integers(1, 400)), random.choice([0.005, 0.03, 0.4])
    weights = random_array(shape, density=density, format="csr", random_state=seed)
    weights.data = random.integers(-2, 4, weights.nnz).astype(float)
    return weights


def assert_holds(result, expected):
    expected = csr_array(expected)
    assert isinstance(result, csr_array)
    assert result.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(result, part), getattr(expected, part))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_cooccurrence, "BLOCK_PRODUCTS", 50)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("mirrored_products", [0, 10**6])
def test_equals_scipys_product_less_its_diagonal(seed, mirrored_products, monkeypatch):
    monkeypatch.setattr(_cooccurrence, "MIRRORED_PRODUCTS", mirrored_products)
    weights = matrix_of(seed)
    expected = plain(weights)
    assert_holds(mcx.cooccurrence(weights, n_jobs=1 + seed % 3), expected)
    assert_holds(mcx.cooccurrence(weights, upper=True), np.triu(expected))
    assert_holds(_cooccurrence.cooccurrence_rows(weights, np.array([-1, 0])), expected[[-1, 0]])
    single = mcx.cooccurrence(weights, dtype="float32")
    assert single.dtype == np.float32
    assert_holds(single, expected)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("upper", [False, True])
def test_top_k_keeps_each_rows_largest(seed, upper):
    weights, k = matrix_of(seed), 1 + seed
    expected = np.triu(plain(weights)) if upper else plain(weights)
    for row in expected:
        row[sorted(np.flatnonzero(row), key=lambda column: -row[column])[k:]] = 0
    assert_holds(mcx.cooccurrence(weights, top_k=k, upper=upper), expected)


def test_real_weights_are_symmetric_and_equal_for_any_threads():
    weights = random_array((200, 150), density=0.1, format="csr", random_state=0)
    one, three = (mcx.cooccurrence(weights, n_jobs=n).toarray() for n in (1, 3))
    assert np.array_equal(one, three)
    assert np.array_equal(one, one.T)
    np.testing.assert_allclose(one, plain(weights))


def test_wide_matrices_use_every_level_of_the_bitmap():
    columns = np.array([3, 70, 5000, 300_000, 599_999])
    result = mcx.cooccurrence(csr_array((np.ones(10), np.tile(columns, 2), [0, 5, 10]), shape=(2, 600_000)))
    assert result.indices.tolist() == [other for one in columns for other in columns if other != one]


def test_untidy_input_is_read_but_not_changed():
    indices = np.array([2, 0, 2, 1], dtype=np.int64)
    weights = csr_array((np.array([1, 2, 3, 4]), indices, np.array([0, 4], dtype=np.int64)), shape=(1, 3))
    assert mcx.cooccurrence(weights).toarray().tolist() == [[0, 8, 8], [8, 0, 16], [8, 16, 0]]
    assert weights.indices.tolist() == [2, 0, 2, 1]
    assert mcx.cooccurrence(csr_array((0, 3))).shape == (3, 3)
    assert mcx.cooccurrence(csr_array((3, 0))).shape == (0, 0)


@pytest.mark.parametrize(
    ("weights", "settings", "message"),
    [
        (csr_array(([1.0], [7], [0, 1]), shape=(1, 3)), {}, "not a valid sparse matrix"),
        (csc_array(([1.0], [-1], [0, 1]), shape=(3, 1)), {}, "not a valid sparse matrix"),
        ([[1, 0], [0, np.nan]], {}, r"weights\[1, 1\] is nan"),
        (["a text"], {}, "2-dimensional"),
        ([[1]], {"top_k": 0}, "top_k"),
        ([[1]], {"dtype": int}, "dtype"),
    ],
)
def test_bad_input_is_named(weights, settings, message):
    with pytest.raises(ValueError, match=message):
        mcx.cooccurrence(weights, **settings)


def test_a_result_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"about 999,999,000,000 values and need 24,000\.0 GB"):
        mcx.cooccurrence(np.ones((1, 1_000_000)))


def test_a_short_estimate_of_the_result_loses_nothing(monkeypatch):
    weights = random_array((200, 600), density=0.03, format="csr", random_state=0)
    expected = mcx.cooccurrence(weights, upper=True)
    monkeypatch.setattr(_cooccurrence._Rows, "expected_cells", lambda *_, **__: 7)
    assert_holds(mcx.cooccurrence(weights, upper=True, n_jobs=3), expected)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("upper", [False, True])
def test_few_terms_give_the_same_bits_by_either_route(monkeypatch, dtype, upper):
    weights = random_array((300, 70), density=0.2, format="csr", random_state=0)
    found = [mcx.cooccurrence(weights, upper=upper, dtype=dtype, n_jobs=n_jobs) for n_jobs in (1, 3)]
    monkeypatch.setattr(_cooccurrence, "DENSE_TERMS", 0)
    for each in found:
        assert each.dtype == dtype
        assert_holds(each, mcx.cooccurrence(weights, upper=upper, dtype=dtype))
