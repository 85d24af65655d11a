import numpy as np
import pytest
from reference import crf as reference

from mcx.crf import layout, objective
from mcx.crf.problem import find_features
from mcx.crf.training import checked_examples


def problem(n_labels, lengths, partial, valued=True):
    rng = np.random.default_rng(n_labels)
    sequences = reference.random_sequences(rng, lengths, n_attributes=5 + sum(lengths) // 2, valued=valued)
    labels = rng.integers(0, n_labels, sequences.n_tokens)
    allowed = (rng.random((len(labels), n_labels)) < 0.5) | (labels[:, None] == np.arange(n_labels))
    if partial:
        labels[rng.random(len(labels)) < 0.2] = -1
    examples = checked_examples(sequences, labels, n_labels, allowed, rng.random(len(lengths)) * 2)
    features = find_features(examples, -np.inf, False, True)
    return examples, features, rng.normal(size=len(features)).astype(np.float32)


def evaluate(examples, features, vector):
    """The type of `vector` chooses the objective."""
    middle = examples.sequences.n_sequences // 2
    shards = [examples.part(0, middle), examples.part(middle, examples.sequences.n_sequences)]
    if vector.dtype == np.float32:
        counts = np.bincount(examples.sequences.attributes, minlength=examples.sequences.n_attributes)
        function = objective.FastObjective(shards, features, counts, 1)
    else:
        function = objective.ExactObjective(shards, features, 1)
    gradient = np.empty_like(vector)
    function(vector / 2, gradient)  # whatever one call leaves behind must not reach the next
    return function(vector, gradient), gradient


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("size", [1, 300])
def test_exact_loss_equals_enumeration_and_its_gradient_finite_differences(partial, size):
    examples, features, vector = problem(3, [4, 0, 1, 3, 2, 4], partial)
    vector = vector.astype(np.float64) * size
    loss, gradient = evaluate(examples, features, vector)

    def enumerated(point):
        return reference.loss(examples, features.weights(point))

    assert loss == pytest.approx(enumerated(vector), rel=1e-12)
    slopes = [
        (enumerated(vector + step) - enumerated(vector - step)) / 2e-5 for step in np.eye(len(vector)) * 1e-5
    ]
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)


@pytest.mark.parametrize(
    ("n_labels", "partial", "valued"),
    [(1, False, False), (3, False, False), (3, True, True), (21, False, False), (41, False, False)],
)
@pytest.mark.parametrize("size", [1, 10, 30, 1000])
def test_fast_loss_and_gradient_equal_the_exact_ones_at_any_size(n_labels, partial, valued, size):
    examples, features, vector = problem(n_labels, [9, 0, 1, 30, 2, 5] * 5 + [400], partial, valued)
    vector *= size
    loss, gradient = evaluate(examples, features, vector)
    exact_loss, exact_gradient = evaluate(examples, features, vector.astype(np.float64))
    assert loss == pytest.approx(exact_loss, rel=1e-6, abs=1e-6)
    np.testing.assert_allclose(gradient, exact_gradient, rtol=1e-4, atol=2e-4)


@pytest.mark.parametrize("wide", [False, True])
def test_either_padding_of_21_labels_equals_the_exact_loss(wide, monkeypatch):
    monkeypatch.setattr(layout, "HAS_WIDE_REGISTERS", wide)
    test_fast_loss_and_gradient_equal_the_exact_ones_at_any_size(21, False, False, 1)


def test_only_sequences_out_of_range_leave_the_fast_kernel(monkeypatch):
    examples, features, vector = problem(3, [6] * 40, False, False)
    handed_over = []

    def exact_loss(examples, chosen, *rest, original=objective.exact_loss):
        handed_over.extend(chosen)
        return original(examples, chosen, *rest)

    monkeypatch.setattr(objective, "exact_loss", exact_loss)
    evaluate(examples, features, vector)
    assert not handed_over
    evaluate(examples, features, vector * 1000)
    assert handed_over
