import numpy as np
import pytest

import mcx
from mcx.crf import training, twins
from mcx.crf.sequences import Sequences
from mcx.crf.settings import Settings


def with_twins(seed, valued):
    """Random attributes, then copies of some of them, then near copies."""
    rng = np.random.default_rng(seed)
    matrix = (rng.random((90, 12)) < 0.2) * (rng.integers(1, 3, (90, 12)) if valued else 1)
    near = matrix[:, :3].copy()
    near[5] = (near[5] + 1) % (3 if valued else 2)
    matrix = np.hstack([matrix, matrix[:, rng.integers(0, 6, 9)], near]).astype(float)
    tokens, attributes = np.nonzero(matrix)
    entries = np.searchsorted(tokens, np.arange(91)), attributes.astype(np.int32)
    values = matrix[tokens, attributes] if valued else None
    return matrix, Sequences(*entries, values, np.arange(0, 91, 6), matrix.shape[1]), rng.integers(0, 3, 90)


@pytest.mark.parametrize("valued", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_twins_are_the_equal_columns(seed, valued):
    matrix, sequences, labels = with_twins(seed, valued)
    examples = training.checked_examples(sequences, labels, 3, None, None)
    found = twins.Twins.find(sequences, training.features_of(examples, Settings()))
    columns = matrix.T.tolist()
    assert found.firsts.tolist() == [columns.index(column) for column in columns]


@pytest.mark.parametrize("c1", [0.0, 0.3])
def test_training_twins_as_one_changes_no_weight(c1, monkeypatch):
    _, sequences, labels = with_twins(0, True)
    settings = Settings(c1=c1, c2=0.5, delta=1e-12)
    joined = training.train(sequences, labels, 3, settings)
    resumed = training.train(
        sequences, labels, 3, Settings(c1=c1, c2=0.5, epsilon=1e-3), start=joined.weights
    )
    assert resumed.iterations == 0
    monkeypatch.setattr(twins, "_fingerprint", lambda *given: np.copyto(given[-1], np.arange(24, dtype="u8")))
    apart = training.train(sequences, labels, 3, settings)
    assert joined.objective == pytest.approx(apart.objective, rel=1e-7)
    np.testing.assert_allclose(joined.weights.to_dense(), apart.weights.to_dense(), atol=1e-4)


def test_a_warm_start_keeps_apart_the_attributes_that_its_data_lack():
    crf, y = mcx.CRF(all_possible_states=True, warm_start=True), [["P"], ["N"]]
    crf.fit([[["good"]], [["bad"]]], y).set_params(c2=0, epsilon=0.01).fit([[["x"]], [["y"]]], y)
    assert crf.predict([[["good"]], [["bad"]]]) == y
