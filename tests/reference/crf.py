"""A CRF by enumeration of every path, and random problems small enough for it."""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp

from mcx._types import bounds_of
from mcx.crf.sequences import Sequences


def random_sequences(rng, lengths, n_attributes=12, valued=True):
    """Some attributes are frequent and some rare; a token may have none, or one twice."""
    indptr = bounds_of(rng.integers(0, 5, sum(lengths)))
    attributes = (n_attributes * rng.random(indptr[-1]) ** 3).astype(np.int32)
    values = rng.normal(size=indptr[-1]) if valued else None
    return Sequences(indptr, attributes, values, bounds_of(lengths), n_attributes)


def as_matrix(sequences):
    matrix = np.zeros((sequences.n_tokens, sequences.n_attributes))
    for token, (start, end) in enumerate(pairwise(sequences.indptr)):
        for entry in range(start, end):
            value = 1 if sequences.values is None else sequences.values[entry]
            matrix[token, sequences.attributes[entry]] += value
    return matrix


def path_scores(scores, transitions):
    """Map each path of one sequence to its score."""
    return {
        path: sum(scores[t, label] for t, label in enumerate(path))
        + sum(transitions[pair] for pair in pairwise(path))
        for path in product(range(len(transitions)), repeat=len(scores))
    }


def path_probabilities(scores, transitions):
    paths = path_scores(scores, transitions)
    log_z = logsumexp(list(paths.values()))
    return {path: np.exp(score - log_z) for path, score in paths.items()}


def loss(examples, weights):
    """Σ sample_weight · -log p(the paths that the labels allow)."""
    scores = as_matrix(examples.sequences) @ weights.to_dense()
    allowed = (
        np.eye(examples.n_labels, dtype=bool)[examples.labels]
        if examples.allowed is None
        else examples.allowed
    )
    summed = 0.0
    for (start, end), sample_weight in zip(
        pairwise(examples.sequences.bounds), examples.sample_weight, strict=True
    ):
        paths = path_scores(scores[start:end], weights.transitions)
        fitting = [score for path, score in paths.items() if allowed[np.arange(start, end), list(path)].all()]
        summed += sample_weight * (logsumexp(list(paths.values())) - logsumexp(fitting))
    return summed
