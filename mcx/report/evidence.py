"""The clearest reviews behind each theme, in bounded memory."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mcx._types import KINDS, Array, owners_of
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
        merits = _merits(batch, findings)[statements]
        order, most = np.lexsort((owners, -merits, cells)), int(np.clip(ALL_KEPT // len(names), 3, MOST_KEPT))
        for first, end in pairwise([*np.unique(cells[order], return_index=True)[1].tolist(), len(order)]):
            rows, (theme, kind) = order[first:end], divmod(int(cells[order[first]]), len(KINDS))
            kept = self.exhibits.setdefault((names[theme], KINDS[kind]), [])
            floor = kept[-1].merit if len(kept) >= most else -np.inf
            leading = rows[np.sort(np.unique(owners[rows], return_index=True)[1])]
            seen, full = {each.text for each in kept}, len(kept) + most
            for row in leading[merits[leading] > floor].tolist():
                if (text := batch.texts[owner := int(owners[row])] or "") not in seen and len(kept) < full:
                    seen.add(text)
                    shown = _shown(text, table.spans[statements[rows[owners[rows] == owner]]])
                    name = "" if ids is None else as_label(ids[owner])
                    column = column_at(text, int(table.spans[statements[row], 0]))
                    kept.append(Exhibit(float(merits[row]), batch.first_row + owner, name, *shown, column))
            kept[:] = sorted(kept, key=lambda each: (-each.merit, each.row))[:most]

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


def _shown(text: str, spans: Array) -> tuple[str, list[tuple[int, int]], bool]:
    """The text or a part of it, the spans in that, and whether it is whole."""
    start = max(0, min(int(spans[0, 0]) - LONGEST_REVIEW // 4, len(text) - LONGEST_REVIEW))
    inside = [(first, end) for first, end in (spans - start).clip(0, LONGEST_REVIEW).tolist() if first < end]
    return text[start : start + LONGEST_REVIEW], inside, len(text) <= LONGEST_REVIEW
