"""The published chain, step by step on dense matrices."""

import numpy as np


def transition_matrix(source, labels, target):
    classes = sorted(set(labels))
    n_terms = source.shape[1]
    matrix = np.zeros((n_terms + len(classes),) * 2)
    for document in [*source, *target]:
        for i in range(n_terms):
            for j in range(n_terms):
                matrix[i, j] += document[i] * document[j] * (i != j)
    for document, label in zip(source, labels, strict=True):
        matrix[:n_terms, n_terms + classes.index(label)] += document
    for state, row in enumerate(matrix):
        if not row.any():
            row[state] = 1
    return matrix / matrix.sum(axis=1, keepdims=True)


def class_mass(matrix, documents, steps):
    n_terms = documents.shape[1]
    mass = np.hstack([documents, np.zeros((len(documents), len(matrix) - n_terms))])
    for _ in range(steps):
        mass = mass @ matrix
    return mass[:, n_terms:]
