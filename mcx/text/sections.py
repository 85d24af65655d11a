"""A text that is joined from several columns of a row, such as pros and cons, and knows where each starts."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcx._types import KINDS, Array, Heading


class Joined(str):
    """It passes wherever a string does, so a sample, a cluster and a result all keep its columns."""

    __slots__ = ("headings", "starts")
    headings: tuple[Heading, ...]
    starts: tuple[int, ...]  # in characters. A blank column starts where the next one does


class Sections(NamedTuple):
    """The columns of many texts. A plain text is one section."""

    owners: Array
    starts: Array  # in characters
    hints: Array  # int8: into KINDS; -1 for none


def join_cells(cells: Sequence[str | None], headings: tuple[Heading, ...]) -> str | None:
    """Put line breaks between the cells that are not blank. If all are, the first stands for them."""
    filled, starts, place = [], [], 0
    for cell in cells:
        starts.append(place)
        if cell and not cell.isspace():
            filled.append(cell)
            place += len(cell) + 1
    if not filled:
        return cells[0]
    text = Joined("\n".join(filled))
    text.headings, text.starts = headings, tuple(starts)
    return text


def column_at(text: str | None, character: int) -> str | None:
    return text.headings[bisect_right(text.starts, character) - 1].name if isinstance(text, Joined) else None


def sections_of(texts: Sequence[str]) -> Sections:
    codes = {kind: code for code, kind in enumerate(KINDS)}
    rows: list[tuple[int, int, int]] = []
    for owner, text in enumerate(texts):
        if isinstance(text, Joined):
            pairs = zip(text.starts, text.headings, strict=True)
            rows += [(owner, start, codes.get(heading.holds or "", -1)) for start, heading in pairs]
        else:
            rows.append((owner, 0, -1))
    owners, starts, hints = np.array(rows, np.int64).T
    return Sections(owners, starts, hints.astype(np.int8))
