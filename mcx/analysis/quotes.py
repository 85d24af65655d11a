"""Choose and cut the quotes of a summary."""

import numpy as np

from mcx._types import POLARITIES, Array, Span
from mcx.analysis.aspects import Quote
from mcx.analysis.batches import Findings

QUOTES_KEPT = 4  # for each aspect and polarity
LONGEST_QUOTE = 240
IDEAL_LENGTH = 90


class BestQuotes:
    """The best few distinct quotes. Ties go to the earlier row, so the order of arrival does not matter."""

    __slots__ = ("entries", "floor")

    def __init__(self) -> None:
        self.entries: list[tuple[float, Quote]] = []
        self.floor = -np.inf  # a quote with less merit cannot get in

    def offer(self, merit: float, quote: Quote) -> None:
        if not self.entries or merit < self.entries[-1][0]:  # mostly they come in order
            if len(self.entries) < QUOTES_KEPT and all(quote.text != each.text for _, each in self.entries):
                self.entries.append((merit, quote))
        else:
            distinct: dict[str, tuple[float, Quote]] = {}
            for entry in sorted([*self.entries, (merit, quote)], key=lambda entry: (-entry[0], entry[1].row)):
                distinct.setdefault(entry[1].text, entry)
            self.entries = list(distinct.values())[:QUOTES_KEPT]
        if len(self.entries) == QUOTES_KEPT:
            self.floor = self.entries[-1][0]


def merits(findings: Findings, owners: Array) -> Array:
    """A good quote is confident, about a line long, and from a review that feels the same way."""
    table = findings.opinions
    lengths = np.maximum(table.sentences[:, 1] - table.sentences[:, 0], 1)
    codes = np.array([POLARITIES.index(c) if c in POLARITIES else -1 for c in (*findings.classes, None)])
    agrees = codes[findings.sentiments[owners]] == table.polarities
    shortfall = 1 - np.minimum(lengths / IDEAL_LENGTH, IDEAL_LENGTH / lengths)
    return table.confidences + 0.25 * agrees - 0.4 * shortfall


def cut_quote(row: int, text: str, spans: list[int], polarity: str) -> Quote:
    """`spans` are the bounds of the sentence, the target and the expression. A long sentence is trimmed."""
    start, end, *marks = spans
    target, expression = marks[:2], marks[2:]
    before = after = ""
    if end - start > LONGEST_QUOTE:
        edges = [edge for edge in marks if edge >= 0] or [start]
        if max(edges) - min(edges) > LONGEST_QUOTE - 40:
            edges = [target[0] if target[0] >= 0 else expression[0]]
        left = max(start, min((min(edges) + max(edges) - LONGEST_QUOTE) // 2, end - LONGEST_QUOTE))
        right = left + LONGEST_QUOTE
        if left > start:
            start, before = max(left, text.find(" ", left, min(edges)) + 1), "…"
        if right < end:
            space = text.rfind(" ", max(edges), right)
            end, after = space if space > 0 else right, "…"

    def shifted(span: list[int]) -> Span | None:
        shift = len(before) - start
        return Span(span[0] + shift, span[1] + shift) if start <= span[0] and span[1] <= end else None

    return Quote(row, before + text[start:end] + after, shifted(target), shifted(expression), polarity)
