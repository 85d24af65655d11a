from itertools import pairwise

import numpy as np
import pytest
from reference import crf as reference
from scipy.special import logsumexp

from mcx.crf.lattice import NoPathError
from mcx.crf.sequences import Sequences
from mcx.crf.weights import Weights

SHAPES = [(1, [3, 1]), (2, [11, 0, 1]), (3, [0, 5, 1, 2, 0]), (9, [3, 1]), (22, [2, 1]), (41, [2, 2])]


def problem(n_labels, lengths, size=1.0):
    rng = np.random.default_rng(n_labels)
    sequences = reference.random_sequences(rng, lengths)
    states = rng.normal(size=(12, n_labels)) * (rng.random((12, n_labels)) < 0.7) * size
    weights = Weights.from_dense(states, rng.normal(size=(n_labels, n_labels)) * size)
    return rng, sequences, weights, reference.as_matrix(sequences) @ states


def assert_equals_enumeration(lattice, scores, transitions, tolerance):
    best, marginals, log_partitions = lattice.viterbi(), lattice.marginals(), lattice.log_partitions()
    for index, (start, end) in enumerate(pairwise(lattice.bounds)):
        paths = reference.path_scores(scores[start:end], transitions)
        assert paths[tuple(best[start:end])] == pytest.approx(max(paths.values()), abs=tolerance)
        assert log_partitions[index] == pytest.approx(logsumexp(list(paths.values())), abs=tolerance)
        expected = np.zeros((end - start, len(transitions)))
        for path, probability in reference.path_probabilities(scores[start:end], transitions).items():
            expected[np.arange(end - start), list(path)] += probability
        np.testing.assert_allclose(marginals[start:end], expected, atol=tolerance)


@pytest.mark.parametrize(("n_labels", "lengths"), SHAPES)
@pytest.mark.parametrize(
    ("size", "exact", "tolerance"), [(1, False, 1e-5), (1, True, 1e-12), (3000, False, 1e-9)]
)
def test_path_partition_and_marginals_equal_enumeration(n_labels, lengths, size, exact, tolerance):
    _, sequences, weights, scores = problem(n_labels, lengths, size)
    assert_equals_enumeration(weights.lattice(sequences, exact=exact), scores, weights.transitions, tolerance)


@pytest.mark.parametrize(("n_labels", "lengths"), SHAPES)
def test_constraints_equal_enumeration(n_labels, lengths):
    rng, sequences, weights, scores = problem(n_labels, lengths)
    allowed, steps, starts = (rng.random(shape) < 0.6 for shape in (scores.shape, (n_labels,) * 2, n_labels))
    allowed[:, 0] = steps[0, 0] = starts[0] = True
    lattice = weights.lattice(sequences, allowed=allowed, allowed_transitions=steps, allowed_starts=starts)
    scores = np.where(allowed, scores, -np.inf)
    for start, end in pairwise(sequences.bounds):
        scores[start : min(start + 1, end), ~starts] = -np.inf
    assert_equals_enumeration(lattice, scores, np.where(steps, weights.transitions, -np.inf), 1e-5)


@pytest.mark.parametrize("question", ["viterbi", "marginals"])
def test_contradictory_constraints_name_the_sequence(question):
    _, sequences, weights, _ = problem(3, [1, 0, 12])
    lattice = weights.lattice(sequences, allowed_transitions=np.zeros((3, 3), bool))
    with pytest.raises(NoPathError, match="sequence 2"):
        getattr(lattice, question)()


def test_span_probabilities_equal_enumeration():
    rng, sequences, weights, scores = problem(3, [2, 5, 3])
    labels = rng.integers(0, 3, 10)
    paths = reference.path_probabilities(scores[2:7], weights.transitions)
    spans = [(a, b, after) for a in range(5) for b in range(a + 1, 6) for after in (-1, 1)]
    expected = [
        sum(
            p
            for path, p in paths.items()
            if list(path[a:b]) == list(labels[2:][a:b]) and path[b : b + 1] != (after,)
        )
        for a, b, after in spans
    ]
    starts, ends, excluded = np.transpose(spans)
    lattice = weights.lattice(sequences, exact=True)
    np.testing.assert_allclose(lattice.span_probabilities(labels, starts + 2, ends + 2, excluded), expected)
    with pytest.raises(ValueError, match="crosses"):
        lattice.span_probabilities(labels, [1], [3])


def test_a_long_sequence_keeps_its_precision():
    _, sequences, weights, _ = problem(3, [100_000], size=5)
    fast, exact = weights.lattice(sequences), weights.lattice(sequences, exact=True)
    assert fast.scores.dtype == np.float32
    found, best = (  # the paths themselves may differ, since some tie
        exact.scores[np.arange(len(path)), path].sum() + weights.transitions[path[:-1], path[1:]].sum()
        for path in (fast.viterbi(), exact.viterbi())
    )
    assert found == pytest.approx(best, abs=1e-4)
    np.testing.assert_allclose(exact.marginals().sum(axis=1), 1, atol=1e-9)


def test_pruning_and_rounding_survive_the_stored_state():
    _, _, weights, _ = problem(3, [1])
    pruned, kept = weights.pruned(0.8)
    large = np.where(np.abs(weights.to_dense()) > 0.8, weights.to_dense(), 0)
    assert kept.tolist() == np.flatnonzero(large.any(axis=1)).tolist() != list(range(12))
    state = pruned.rounded().to_state()
    assert state["values"].dtype == np.float32
    np.testing.assert_array_equal(Weights.from_state(state).to_dense(), large[kept].astype(np.float32))


@pytest.mark.parametrize(
    ("indptr", "attributes", "bounds"),
    [([0, 1], [5], [0, 1]), ([0, 1], [-1], [0, 1]), ([0, 2], [0], [0, 1]), ([0, 1], [0], [0, 2, 1])],
)
def test_sequences_that_would_mislead_a_kernel_are_refused(indptr, attributes, bounds):
    with pytest.raises(ValueError, match="must"):
        Sequences(np.array(indptr), np.array(attributes, np.int32), None, np.array(bounds), 5)
