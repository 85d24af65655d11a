"""The caller's labels: their numbers, what is known of them, and the chunks that they spell."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from mcx._frames import plain
from mcx._types import Array

MAX_LABELS = 2048  # time and memory grow with the square of this
UNKNOWN = -1
_MISSING = object()


class LabelReader:
    """Numbers labels in order of arrival. None is an unknown label, and a set holds the possible ones."""

    def __init__(self, classes: Sequence[Hashable] = (), *, grow: bool, name: str = "y") -> None:
        self.numbers = {label: number for number, label in enumerate(classes)}
        self.grow, self.name = grow, name
        self.codes = array("i")
        self.choices: dict[int, list[int]] = {}  # by token, where there are several

    def read(self, index: int, labels: Any, length: int) -> None:
        if isinstance(labels, set | frozenset | Mapping) or not isinstance(labels, Iterable):
            raise ValueError(
                f"{self.name}[{index}] must be a list with an entry for each token, not {labels!r:.60}"
            )
        labels = list(labels)
        if len(labels) != length:
            raise ValueError(
                f"sequence {index} has {_count(length, 'token')} but {_count(len(labels), 'label')}"
            )
        try:
            self.codes.extend([self.numbers[label] for label in labels])
        except (KeyError, TypeError):
            for token, label in enumerate(labels):
                try:
                    self.codes.append(self._code(label))
                except ValueError as error:
                    raise ValueError(f"sequence {index}, token {token}: {error}") from None

    def take(self) -> tuple[Array, Array | None]:
        """Return the labels read since the last call, and a mask of the allowed ones if any is unknown."""
        labels, choices = np.array(self.codes, np.int32), self.choices
        self.codes, self.choices = array("i"), {}
        if (labels >= 0).all():
            return labels, None
        allowed = self.mask(labels)
        for token, numbers in choices.items():
            allowed[token] = False
            allowed[token, numbers] = True
        return labels, allowed

    def take_mask(self) -> Array:
        labels, allowed = self.take()
        return self.mask(labels) if allowed is None else allowed

    def mask(self, labels: Array) -> Array:
        return (labels[:, None] == np.arange(len(self.numbers))) | (labels[:, None] == UNKNOWN)

    def _code(self, label: Any) -> int:
        if label is None:
            return UNKNOWN
        if not isinstance(label, set | frozenset | list):
            return self._number(label)
        numbers = [self._number(choice) for choice in sorted(label, key=repr)]
        if not numbers:
            raise ValueError("an empty set allows no label; None allows any")
        if len(numbers) == 1:
            return numbers[0]
        self.choices[len(self.codes)] = numbers
        return UNKNOWN

    def _number(self, label: Any) -> int:
        if label is None or not isinstance(label, Hashable) or _is_missing(label):
            raise ValueError(f"{label!r:.60} cannot be a label; use None where the label is unknown")
        if label not in self.numbers and not self.grow:
            raise ValueError(f"{label!r:.60} is not one of this CRF's labels")
        if self.numbers.setdefault(label, len(self.numbers)) >= MAX_LABELS:
            raise ValueError(f"{label!r:.60} is one label more than the {MAX_LABELS} that a CRF takes")
        return self.numbers[label]


class Labellings(list[list[Any]]):
    """The labels of several sequences: a list that NumPy can hold and join, though they differ in length."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(list(self), object if len(set(map(len, self))) > 1 else dtype)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if (
            function is np.concatenate
            and all(isinstance(part, Labellings) for part in args[0])
            and not (args[1:] or kwargs.get("axis"))
        ):
            return np.asarray(Labellings(chain.from_iterable(args[0])))
        return function.__wrapped__(*args, **kwargs)


def in_step(sequences: Iterable[Any], y: Any, name: str = "y") -> Iterator[tuple[Any, Any]]:
    """Pair sequences with their label lists, reading neither ahead of the other."""
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise ValueError(f"{name} must hold a list of labels for each sequence, not {y!r:.60}")
    pairs = zip_longest(plain(sequences), plain(y), fillvalue=_MISSING)
    for paired, (sequence, labels) in enumerate(pairs):
        if sequence is _MISSING or labels is _MISSING:
            more = paired + 1 + sum(1 for _ in pairs)
            counts = (paired, more) if sequence is _MISSING else (more, paired)
            raise ValueError(
                f"there are {_count(counts[0], 'sequence')} but {_count(counts[1], 'label list')} in {name}"
            )
        yield sequence, labels


def _is_missing(label: Any) -> bool:
    try:
        return bool(label != label)
    except TypeError:  # pandas' NA
        return True


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def split_tag(label: Any) -> tuple[str, str]:
    """Split ``B-NP`` into its place in a chunk (B, I, E, S or O) and its kind. L and U become E and S."""
    place, kind = str(label)[:1], str(label)[2:]
    if label != "O" and (place not in list("BIESLU") or str(label)[1:2] not in ("", "-", "_")):
        raise ValueError(f"{label!r} is not a chunk label such as 'B-NP', 'I-NP' or 'O'")
    return {"L": "E", "U": "S"}.get(place, place), kind


def chunks(labels: Iterable[Any]) -> list[tuple[int, int, str]]:
    """Find each chunk's start, end and kind. As in CoNLL's scorer, a stray I starts a chunk."""
    found: list[tuple[int, int, str]] = []
    open_kind = None
    for token, (place, kind) in enumerate(map(split_tag, labels)):
        if place in "IE" and kind == open_kind:
            found[-1] = (found[-1][0], token + 1, kind)
        elif place != "O":
            found.append((token, token + 1, kind))
        open_kind = kind if place in "BI" else None
    return found


def bio_masks(classes: Sequence[Any]) -> tuple[Array, Array]:
    """Say which labels may start a sequence, and which may follow which: an I continues its own kind."""
    tags = [split_tag(label) for label in classes]
    if others := [label for label, (place, _) in zip(classes, tags, strict=True) if place in "ES"]:
        raise ValueError(f"{others[0]!r} is not a BIO label")
    places, kinds = np.array(tags, dtype=object).T
    starts = places != "I"
    return starts, starts | ((kinds[:, None] == kinds) & (places != "O")[:, None])


def aligned(y_true: Iterable[Any], y_pred: Iterable[Any]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Pair true and predicted label lists, which must agree in number and in length."""
    for index, (predicted, true) in enumerate(in_step(y_pred, y_true, "y_true")):
        if not isinstance(true, Iterable) or not isinstance(predicted, Iterable):
            raise ValueError(f"sequence {index} must be a list of labels")
        true, predicted = list(true), list(predicted)
        if len(true) != len(predicted):
            raise ValueError(
                f"sequence {index} has {_count(len(true), 'true label')} but {len(predicted)} predicted"
            )
        yield true, predicted


def flattened(y_true: Iterable[Any], y_pred: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    all_true, all_predicted = [], []
    for true, predicted in aligned(y_true, y_pred):
        all_true += true
        all_predicted += predicted
    return all_true, all_predicted
