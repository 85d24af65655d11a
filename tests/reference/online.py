"""The CRF's online algorithms by enumeration: every path's features as a dense vector."""

import itertools
import math

import numpy as np

from reference.crf import as_matrix


def path_features(examples, features, sequence):
    """Each path's labels and vector, and which paths the labels allow."""
    tokens = range(*examples.sequences.bounds[sequence : sequence + 2])
    rows, n_labels = as_matrix(examples.sequences)[tokens], examples.n_labels
    paths = np.array([*itertools.product(range(n_labels), repeat=len(tokens))])[
        :, ::-1
    ]  # ties go as in Viterbi
    owners, vectors = np.repeat(np.arange(rows.shape[1]), np.diff(features.offsets)), []
    for path in paths:
        states = rows.T @ np.eye(n_labels)[path]
        pairs = np.bincount(path[:-1] * n_labels + path[1:], minlength=n_labels**2)
        vectors.append(np.append(states[owners, features.labels], pairs[features.transitions]))
    allowed = (
        examples.labels[:, None] == np.arange(n_labels) if examples.allowed is None else examples.allowed
    )
    return paths, np.array(vectors), allowed[tokens, paths].all(axis=1)


def learn_from_mistakes(algorithm, examples, features, visits, settings):
    weights, variances = np.zeros(len(features)), np.full(len(features), settings.variance)
    history = [weights]
    for sequence in visits:
        paths, vectors, allowed = path_features(examples, features, sequence)
        scores = vectors @ weights
        found, wanted = scores.argmax(), np.where(allowed, scores, -np.inf).argmax()
        delta, errors = vectors[wanted] - vectors[found], np.sum(paths[wanted] != paths[found])
        margin, weight = scores[found] - scores[wanted], examples.sample_weight[sequence]
        if algorithm == "ap":
            weights = weights + weight * delta
        elif algorithm == "pa" and delta.any():
            cost, square = margin + (math.sqrt(errors) if settings.error_sensitive else 1), delta @ delta
            sizes = cost / square, min(settings.c, cost / square), cost / (square + 0.5 / settings.c)
            weights = weights + weight * sizes[settings.pa_type] * delta
        elif algorithm == "arow":
            delta = weight * delta
            weights = (
                weights + (margin + errors) / (settings.gamma + variances @ delta**2) * variances * delta
            )
            variances = 1 / (1 / variances + delta**2 / settings.gamma)
        history.append(weights)
    return np.mean(history, axis=0) if algorithm != "arow" and settings.averaging else weights


def descend(examples, features, visits, eta, shrinking):
    weights = np.zeros(len(features))
    for time, sequence in enumerate(visits):
        rate = eta / (1 + shrinking * eta * time)
        weights = weights * (1 - rate * shrinking)
        _, vectors, allowed = path_features(examples, features, sequence)
        shares = np.exp(vectors @ weights)
        slope = shares @ vectors / shares.sum() - (shares * allowed) @ vectors / (shares * allowed).sum()
        weights = weights - rate * examples.sample_weight[sequence] * slope
    return weights
