"""The clearest reviews behind each theme, in bounded memory."""

import re
from bisect import insort
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mcx._types import KINDS, Array, owners_of, runs_in
from mcx.analysis.batches import Batch, Findings
from mcx.tables.cells import as_label
from mcx.text.sections import column_at

MOST_KEPT, ALL_KEPT = 150, 20_000  # reviews for one theme and kind; and roughly, for all themes
# In characters. A longer review is the last choice, and is cut to the part around its statement.
LONGEST_REVIEW = 6000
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
        self._texts: dict[tuple[str | None, str], set[str]] = {}  # theirs, so that none stands twice

    def add(self, batch: Batch, findings: Findings, ids: Sequence[Any] | None) -> None:
        names = [*findings.catalogue.names, None]
        most, found = int(np.clip(ALL_KEPT // len(names), 3, MOST_KEPT)), _candidates(batch, findings)
        merits, owners = found.merits.tolist(), found.owners.tolist()
        for first, end in pairwise(runs_in(found.cells).tolist()):
            theme, kind = divmod(int(found.cells[first]), len(KINDS))
            key = names[theme], KINDS[kind]
            kept, seen = self.exhibits.setdefault(key, []), self._texts.setdefault(key, set())
            for at in range(first, end):
                if len(kept) >= most and merits[at] <= kept[-1].merit:
                    break
                text, spans = batch.texts[owners[at]] or "", found.spans[slice(*found.runs[at])].tolist()
                shown = _shown(text, spans)
                if shown[0] in seen:
                    continue
                name = "" if ids is None else as_label(ids[owners[at]])
                row, column = batch.first_row + owners[at], column_at(text, spans[0][0])
                # Of equals, the earlier row stays ahead.
                insort(kept, Exhibit(merits[at], row, name, *shown, column), key=lambda each: -each.merit)
                seen.add(shown[0])
                if len(kept) > most:
                    seen.remove(kept.pop().text)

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


class _Candidates(NamedTuple):
    """A row for each review in each cell, which is a theme and a kind. They are in order of cell, and then of merit."""

    cells: Array
    owners: Array
    merits: Array  # of its clearest statement
    runs: Array  # (n, 2): its rows of `spans`
    spans: Array  # of the statements, each review's clearest first


def _candidates(batch: Batch, findings: Findings) -> _Candidates:
    """The theme after the catalogue's last takes the specific statements that have none."""
    table = findings.statements
    bare = np.flatnonzero((np.diff(findings.themes.bounds) == 0) & ~table.general)
    statements = np.append(owners_of(findings.themes.bounds), bare)
    themes = np.append(findings.themes.ids, np.full(len(bare), len(findings.catalogue.names)))
    cells, owners = themes * len(KINDS) + table.kinds[statements], owners_of(table.bounds)[statements]
    merits = _merits(batch, findings)[statements]
    order = np.lexsort((owners, -merits, cells))
    reviews = cells[order] << 32 | owners[order]
    together = np.argsort(reviews, kind="stable")
    bounds = runs_in(reviews[together])
    ranking = np.argsort(together[bounds[:-1]])
    leading, runs = order[together[bounds[ranking]]], np.stack([bounds[:-1], bounds[1:]], axis=1)[ranking]
    spans = table.spans[statements[order[together]]]
    return _Candidates(cells[leading], owners[leading], merits[leading], runs, spans)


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
