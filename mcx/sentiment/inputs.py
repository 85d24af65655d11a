"""Check what users pass beside their texts."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from mcx._frames import plain
from mcx._types import Array

MAX_CLASSES = 200


def encode(values: Iterable[Any], n_texts: int, name: str) -> tuple[Array, Array]:
    """Return the sorted distinct values of one per text, and the place of each text's among them."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list with one entry per text, not {values!r:.40}")
    listed = values.tolist() if hasattr(values, "tolist") else list(plain(values))
    if len(listed) != n_texts:
        raise ValueError(f"there are {n_texts:,} texts but {len(listed):,} {name}")
    for index, value in enumerate(listed):
        if not isinstance(value, str | Real | np.bool_) or value != value:
            raise ValueError(f"{name}[{index}] is {value!r:.40}; each must be a string or a number")
        if isinstance(value, str) != isinstance(listed[0], str):
            raise ValueError(f"{name} mix strings and numbers: {listed[0]!r}, and {value!r} at {index}")
    distinct = sorted(set(listed))
    places = {value: place for place, value in enumerate(distinct)}
    kept_as_given = n_texts and isinstance(listed[0], str)
    return (
        np.array(distinct, dtype=object if kept_as_given else None),
        np.array([places[value] for value in listed], dtype=np.int64),
    )


def encode_labels(labels: Iterable[Any], n_texts: int) -> tuple[Array, Array]:
    classes, codes = encode(labels, n_texts, "labels")
    if len(classes) < 2:
        raise ValueError(
            f"fitting needs texts of at least two classes, but the labels hold {classes.tolist()}"
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"the labels hold {len(classes):,} classes; the limit is {MAX_CLASSES}")
    return classes, codes


def check_prior(prior: Any, classes: Array) -> Array | None:
    """Return the shares in the order of `classes`."""
    if prior is None:
        return None
    names = classes.tolist()
    problem = ValueError(f"prior must give a share for each of {names}, summing to 1; got {prior!r}")
    if isinstance(prior, Mapping):
        if set(prior) != set(names):
            raise problem
        prior = [prior[name] for name in names]
    try:
        shares = np.array(prior, dtype=np.float64)
    except (TypeError, ValueError):
        raise problem from None
    if shares.shape != classes.shape or not (shares >= 0).all() or abs(shares.sum() - 1) > 0.011:
        raise problem
    return shares / shares.sum()
