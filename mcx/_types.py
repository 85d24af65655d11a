"""Types shared by every layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
StrPath: TypeAlias = str | PathLike[str]

POLARITIES = ("negative", "neutral", "positive")
KINDS = ("complaint", "request", "praise", "other")


class Span(NamedTuple):
    """Characters of the caller's own string: ``text[span.start:span.end]``."""

    start: int
    end: int


class Opinion(NamedTuple):
    """One judgement in a text.

    Attributes
    ----------
    target : Span or None
        What is judged. None when the text does not name it.
    expression : Span or None
        The words that judge it. None when unknown.
    polarity : {"positive", "negative", "neutral"} or None
        None when unknown.
    confidence : float or None
        The estimated probability that a predicted opinion is right.
    """

    target: Span | None
    expression: Span | None
    polarity: str | None = None
    confidence: float | None = None


class Statement(NamedTuple):
    """One point that a text makes.

    Attributes
    ----------
    span : Span
        Its characters in the text.
    kind : {"complaint", "request", "praise", "other"}
    confidence : float
        The estimated probability that the kind is right.
    general : bool
        Whether it is only a verdict on the whole, with nothing to act on, such as "Never again".
    themes : list of str
        The names of its themes, the best first; empty if it fits none.
    column : str or None
        The column that it stands in, if the text was joined from columns.
    """

    span: Span
    kind: str
    confidence: float
    general: bool
    themes: list[str]
    column: str | None = None


class Heading(NamedTuple):
    """A column of text."""

    name: str
    holds: str | None = None  # one of KINDS, if its heading or the user says so
    question: str | None = None  # where a survey has one beside the name


class ThemeInfo(NamedTuple):
    """What a fitted model knows of one theme.

    Attributes
    ----------
    name : str
    terms : tuple of str
        Its key words.
    examples : tuple of str
        Typical statements, from the texts that it was fitted to.
    broader : str or None
        The name of the broader theme that it is gathered under.
    """

    name: str
    terms: tuple[str, ...]
    examples: tuple[str, ...]
    broader: str | None


class Catalogue:
    """The themes that statements can have. The `note` says why none were discovered, if some were wanted."""

    def __init__(self, themes: tuple[ThemeInfo, ...] = (), note: str | None = None) -> None:
        self.themes, self.note = themes, note
        self.names = [info.name for info in themes]


@dataclass(frozen=True)
class ThemeTable:
    """The themes of many statements: statement i has ``ids[bounds[i]:bounds[i + 1]]``, the best first."""

    bounds: Array  # int64
    ids: Array  # int32, into a Catalogue

    @classmethod
    def empty(cls, n_statements: int) -> "ThemeTable":
        return cls(np.zeros(n_statements + 1, np.int64), np.zeros(0, np.int32))

    def lists(self, names: Sequence[str], first: int = 0, end: int | None = None) -> list[list[str]]:
        """The names of the themes of each statement from `first` up to `end`."""
        bounds = self.bounds[first : None if end is None else end + 1]
        flat = [names[theme] for theme in self.ids[bounds[0] : bounds[-1]].tolist()]
        return [flat[start:stop] for start, stop in pairwise((bounds - bounds[0]).tolist())]


@dataclass(frozen=True)
class StatementTable:
    """The statements of many texts as flat arrays, one row per statement, in reading order."""

    bounds: Array  # int64 (n_texts + 1): text i owns rows bounds[i]:bounds[i + 1]
    spans: Array  # int32 (n, 2): start and end in characters
    kinds: Array  # int8 (n): index into KINDS
    confidences: Array  # float64 (n)
    general: Array  # bool (n)

    @classmethod
    def empty(cls, n_texts: int) -> "StatementTable":
        none = np.zeros(0, np.int8), np.zeros(0), np.zeros(0, bool)
        return cls(np.zeros(n_texts + 1, np.int64), np.zeros((0, 2), np.int32), *none)

    def of_text(self, index: int, themes: list[list[str]] | None = None) -> list[Statement]:
        """`themes` are those of the text's statements, if they have any."""
        rows = slice(self.bounds[index], self.bounds[index + 1])
        columns = [each[rows].tolist() for each in (self.spans, self.kinds, self.confidences, self.general)]
        return [
            Statement(Span(*span), KINDS[kind], confidence, general, themes[row] if themes else [])
            for row, (span, kind, confidence, general) in enumerate(zip(*columns, strict=True))
        ]


@dataclass(frozen=True)
class OpinionTable:
    """The predicted opinions of many texts as flat arrays, one row per opinion, in reading order."""

    bounds: Array  # int64 (n_texts + 1): text i owns rows bounds[i]:bounds[i + 1]
    targets: Array  # int32 (n, 2): start and end in characters; -1, -1 for none
    expressions: Array  # int32 (n, 2), likewise
    sentences: Array  # int32 (n, 2): the whole sentences that hold both
    polarities: Array  # int8 (n): index into POLARITIES; -1 for unknown
    confidences: Array  # float64 (n)
    nominal: Array  # bool (n): the target names a thing, so it is no pronoun, verb or filler

    @classmethod
    def empty(cls, n_texts: int) -> "OpinionTable":
        spans, none = np.zeros((0, 2), np.int32), (np.zeros(0, np.int8), np.zeros(0), np.zeros(0, bool))
        return cls(np.zeros(n_texts + 1, np.int64), spans, spans, spans, *none)

    def where(self, kept: Array) -> "OpinionTable":
        _, *columns = vars(self).values()
        return OpinionTable(bounds_of(kept)[self.bounds], *(column[kept] for column in columns))

    def of_text(self, index: int) -> list[Opinion]:
        return self._opinions(slice(self.bounds[index], self.bounds[index + 1]))

    def lists(self) -> list[list[Opinion]]:
        opinions = self._opinions(slice(None))
        return [opinions[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def _opinions(self, rows: slice) -> list[Opinion]:
        names = np.array([*POLARITIES, None], dtype=object)[self.polarities[rows]].tolist()
        columns = (
            _spans(self.targets[rows]),
            _spans(self.expressions[rows]),
            names,
            self.confidences[rows].tolist(),
        )
        # Building the tuples directly skips a Python call for each.
        return list(map(tuple.__new__, repeat(Opinion), zip(*columns, strict=True)))


def _spans(pairs: Array) -> list[Span | None]:
    return [
        tuple.__new__(Span, pair) if pair[0] >= 0 else None for pair in zip(*pairs.T.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class Coded:
    """A column of ``values[codes]`` that is not written out, such as a key for each word and each token's word."""

    values: Array
    codes: Array  # integers from 0

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, places: Any) -> Array:
        return self.values[self.codes[places]]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.values.take(self.codes)


Column: TypeAlias = Array | Coded


def bounds_of(lengths: Any) -> Array:
    """Turn the lengths of consecutive runs into their int64 boundaries, starting from 0."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    bounds[1:] = lengths
    return np.add.accumulate(bounds, out=bounds)


def owners_of(bounds: Array) -> Array:
    """Say, for each item, which of the runs in `bounds` holds it."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def runs_in(ids: Array) -> Array:
    """The bounds of the runs of equal ids, none of which is -1. No ids give no bounds."""
    return np.flatnonzero(np.diff(ids, prepend=-1, append=-1))


def items_in(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """The indices of all the runs in a row, and the bounds of each run among them."""
    bounds = bounds_of(lengths)
    items = (starts - bounds[:-1]).repeat(lengths)
    items += np.arange(len(items))
    return items, bounds


def tokens_in(spans: Array) -> tuple[Array, Array]:
    """The tokens of all the spans in a row, and the bounds of each span among them."""
    return items_in(spans[:, 0], spans[:, 1] - spans[:, 0])
