"""From logits to probabilities."""

import numpy as np

from mcx._types import Array


def softmax(logits: Array) -> Array:
    """Make each row a distribution."""
    by_class = np.array(logits.T, order="C")  # NumPy reduces much faster across rows than along short ones
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= sum(by_class)  # row by row, so a text's bits do not depend on the size of its batch
    return by_class.T
