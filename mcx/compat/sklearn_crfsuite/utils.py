"""sklearn-crfsuite's helper for lists of labels."""

from collections.abc import Iterable
from typing import Any


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """Put sequences end to end.

    Parameters
    ----------
    y : iterable of iterables

    Returns
    -------
    list
    """
    return [label for labels in y for label in labels]
