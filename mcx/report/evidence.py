"""The clearest reviews behind each theme, in bounded memory."""

import re
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mcx._types import KINDS, Array, owners_of, runs_in
from mcx.analysis.batches import Batch, Findings
from mcx.tables.cells import as_label
from mcx.text.sections import column_at

MOST_KEPT, ALL_KEPT = 150, 20_000  # reviews for one theme and kind; and roughly, for all themes
LONGEST_REVIEW = (
    6000  # characters. A longer one is the last choice, and is cut to the part around its statement
)
IDEAL_LENGTH, LONGEST_QUOTE = 60, 200
_LINKING = re.compile(r"(?:and|but|so|however|also|plus|yet|though|although)\b[\s,]*", re.IGNORECASE)


class Exhibit(NamedTuple):
    """One review, with its statements of one theme and kind."""

    merit: float
    row: int
    id: str
    text: str
    spans: list[tuple[int, int]]  # the clearest first
    whole: bool
    column: str | None  # of its clearest statement

    @property
    def quote(self) -> str:
        """Its clearest statement, without the word that links it to the one before."""
        words = self.text[slice(*self.spans[0])]
        words = words[link.end() :] if (link := _LINKING.match(words)) else words
        return words if len(words) <= LONGEST_QUOTE else words[:LONGEST_QUOTE] + "…"


class Evidence:
    def __init__(self) -> None:
        # By theme and kind, the clearest first. The theme None holds the specific statements that fit no theme.
        self.exhibits: dict[tuple[str | None, str], list[Exhibit]] = {}

    def add(self, batch: Batch, findings: Findings, ids: Sequence[Any] | None) -> None:
        table, names = findings.statements, [*findings.catalogue.names, None]
        bare = np.flatnonzero((np.diff(findings.themes.bounds) == 0) & ~table.general)
        statements = np.append(owners_of(findings.themes.bounds), bare)
        themes = np.append(findings.themes.ids, np.full(len(bare), len(names) - 1))
        cells, owners = themes * len(KINDS) + table.kinds[statements], owners_of(table.bounds)[statements]
        merits, most = (
            _merits(batch, findings)[statements],
            int(np.clip(ALL_KEPT // len(names), 3, MOST_KEPT)),
        )
        order = np.lexsort((owners, -merits, cells))
        # Each review's statements of one cell, the clearest first; and the reviews in the order of those.
        reviews = cells[order] << 32 | owners[order]
        together = np.argsort(reviews, kind="stable")
        runs = runs_in(reviews[together])
        spans, ranking = table.spans[statements[order[together]]], np.argsort(together[runs[:-1]])
        leading, parts = (
            order[together[runs[ranking]]],
            np.stack([runs[:-1], runs[1:]], axis=1)[ranking].tolist(),
        )
        values, texts = merits[leading].tolist(), owners[leading].tolist()
        for first, end in pairwise(runs_in(cells[leading]).tolist()):
            theme, kind = divmod(int(cells[leading[first]]), len(KINDS))
            kept = self.exhibits.setdefault((names[theme], KINDS[kind]), [])
            floor = kept[-1].merit if len(kept) >= most else -np.inf
            if values[first] <= floor:
                continue
            seen, full = {each.text for each in kept}, len(kept) + most
            for at in range(first, end):
                if values[at] <= floor or len(kept) == full:
                    break
                if (text := batch.texts[texts[at]] or "") not in seen:
                    seen.add(text)
                    own, name = (
                        spans[slice(*parts[at])].tolist(),
                        "" if ids is None else as_label(ids[texts[at]]),
                    )
                    row, column = batch.first_row + texts[at], column_at(text, own[0][0])
                    kept.append(Exhibit(values[at], row, name, *_shown(text, own), column))
            kept.sort(
                key=itemgetter(0), reverse=True
            )  # it is stable, so of equals the earlier row stays ahead
            del kept[most:]

    def of(self, theme: str, key_terms: Sequence[str], kind: str) -> list[Exhibit]:
        """A theme's reviews, the best to quote first: a clear statement in the words of its name and key terms."""
        name, terms = _word_starts(theme), _word_starts(" ".join(key_terms[:3]))

        def merit(exhibit: Exhibit) -> float:
            words = _word_starts(exhibit.quote)
            fit = 0.4 * len(words & name) / max(1, len(name)) + 0.1 * bool(words & terms)
            return (
                exhibit.merit + fit - 0.3 * (not "".join(words).isascii())
            )  # as with a site's own foreign notice

        return sorted(self.exhibits[theme, kind], key=lambda each: -merit(each))


def _word_starts(text: str) -> set[str]:
    """A rough stand-in for stems."""
    return {word[:5] for word in re.findall(r"\w+", text.lower())}


def _merits(batch: Batch, findings: Findings) -> Array:
    """A clear statement is confident, about a line long, and in a review that is quick to read."""
    table = findings.statements
    lengths = np.array([len(text or "") for text in batch.texts])[owners_of(table.bounds)]
    misfit = np.abs(np.log(np.diff(table.spans)[:, 0].clip(1) / IDEAL_LENGTH))
    return table.confidences - 0.15 * misfit - 0.03 * np.log1p(lengths) - (lengths > LONGEST_REVIEW)


def _shown(text: str, spans: list[list[int]]) -> tuple[str, list[tuple[int, int]], bool]:
    """The text or a part of it, the spans in that, and whether it is whole."""
    start = max(0, min(spans[0][0] - LONGEST_REVIEW // 4, len(text) - LONGEST_REVIEW))
    moved = [(max(first - start, 0), min(end - start, LONGEST_REVIEW)) for first, end in spans]
    return (
        text[start : start + LONGEST_REVIEW],
        [span for span in moved if span[0] < span[1]],
        len(text) <= LONGEST_REVIEW,
    )
