"""Callers' spans of characters, as spans of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import index as as_integer
from typing import Any, Self

import numpy as np

from mcx._errors import Problems
from mcx._frames import plain
from mcx._types import POLARITIES, Array, Opinion
from mcx.text.tokens import Tokens

NO_SPAN = (-1, -1)


@dataclass(frozen=True)
class Marks:
    """Opinions as arrays. A span is its first token and the one after its last, through all texts."""

    texts: Array  # int64 (n): the text that holds each opinion
    targets: Array  # int64 (n, 2); NO_SPAN for none
    expressions: Array
    polarities: Array  # int64 (n): into POLARITIES; -1 for unknown

    @classmethod
    def of(cls, rows: Sequence[tuple[int, ...]]) -> Self:
        """From rows of text, target start and end, expression start and end, and polarity."""
        table = np.array(rows, dtype=np.int64).reshape(-1, 6)
        return cls(table[:, 0], table[:, 1:3], table[:, 3:5], table[:, 5])

    @classmethod
    def joined(cls, parts: Sequence["Marks"]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.texts[rows], self.targets[rows], self.expressions[rows], self.polarities[rows])


def mark_opinions(texts: list[str], tokens: Tokens, opinions: Iterable[Iterable[Opinion]]) -> Marks:
    """Align training opinions with the tokens. What does not fit is mended or left out, with one warning."""
    aligner, rows = _Aligner(texts, tokens, "opinions"), []
    for text, listed in enumerate(aligner.one_list_each(opinions)):
        claimed: set[tuple[int, int, int]] = set()
        for number, opinion in enumerate(listed):
            place = f"opinions[{text}][{number}]"
            if not isinstance(opinion, Opinion):
                raise TypeError(f"{place} is {opinion!r:.60}, not an mcx.Opinion")
            if opinion.polarity not in (None, *POLARITIES):
                raise ValueError(f"{place} has the polarity {opinion.polarity!r}; use one of {POLARITIES}")
            target, expression = (aligner.align(span, text, place) for span in opinion[:2])
            if target is None or expression is None:
                continue
            own = {(*span, role) for role, span in enumerate((target, expression)) if span != NO_SPAN}
            claimed |= own
            if any(a != b and a[0] < b[1] and b[0] < a[1] for a in own for b in claimed):
                aligner.problems.add(
                    "opinions with a span that overlaps another, so that one is not learned", place
                )
            rows.append((text, *target, *expression, polarity_code(opinion.polarity)))
    aligner.problems.warn("training data")
    return Marks.of(rows)


def polarity_code(polarity: str | None) -> int:
    return -1 if polarity is None else POLARITIES.index(polarity)


def mark_expressions(
    texts: list[str], tokens: Tokens, expressions: Iterable[Iterable[Any]]
) -> tuple[Array, Array]:
    """Align given expressions. Returns each distinct one's tokens, and its characters as given."""
    aligner, rows = _Aligner(texts, tokens, "expressions"), set()
    for text, listed in enumerate(aligner.one_list_each(expressions)):
        for number, span in enumerate(listed):
            if span is not None and (aligned := aligner.align(span, text, f"expressions[{text}][{number}]")):
                rows.add((*aligned, *span))
    aligner.problems.warn("given expressions")
    table = np.array(sorted(rows), dtype=np.int64).reshape(-1, 4)
    return table[:, :2], table[:, 2:]


class _Aligner:
    def __init__(self, texts: list[str], tokens: Tokens, name: str) -> None:
        self.texts, self.name, self.problems = texts, name, Problems()
        self.starts, self.ends = tokens.starts.tolist(), tokens.ends.tolist()
        self.text_bounds, self.sentence_bounds = tokens.text_bounds.tolist(), tokens.sentence_bounds.tolist()

    def one_list_each(self, lists: Iterable[Iterable[Any]]) -> list[Iterable[Any]]:
        listed = list(plain(lists))
        if len(listed) != len(self.texts):
            raise ValueError(f"there are {len(self.texts)} texts but {len(listed)} lists of {self.name}")
        for text, each in enumerate(listed):
            if isinstance(each, Opinion | str) or not isinstance(each, Iterable):
                raise TypeError(f"{self.name}[{text}] must be a list, [] for none; got {each!r:.60}")
        return listed

    def align(self, span: Any, text: int, place: str) -> tuple[int, int] | None:
        """The tokens that `span` touches, NO_SPAN if it is None, and None if it is wrong."""
        if span is None:
            return NO_SPAN
        try:
            start, end = map(as_integer, span)
        except (TypeError, ValueError):
            raise TypeError(f"{place} has {span!r:.60} where an mcx.Span(start, end) belongs") from None
        low, high = self.text_bounds[text : text + 2]
        first, last = bisect_right(self.ends, start, low, high), bisect_left(self.starts, end, low, high)
        if not 0 <= start < end <= len(self.texts[text]) or first >= last:
            self.problems.add("spans left out, since they are outside their text or hold no word", place)
            return None
        if self.starts[first] < start or end < self.ends[last - 1]:
            self.problems.add("spans widened, since they cut a token", place)
        sentence_end = self.sentence_bounds[bisect_right(self.sentence_bounds, first)]
        if last > sentence_end:
            self.problems.add("spans shortened to the end of their sentence", place)
        return first, min(last, sentence_end)
