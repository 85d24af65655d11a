"""Rows on their way through the pipeline, a batch at a time."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcx._frames import texts_in
from mcx._types import (
    Array,
    Catalogue,
    Heading,
    OpinionTable,
    Statement,
    StatementTable,
    ThemeTable,
    bounds_of,
    owners_of,
)
from mcx.tables.cells import as_text
from mcx.text.sections import column_at, join_cells
from mcx.text.tokens import MAX_TEXT_LENGTH

BATCH_ROWS = 5000
BATCH_CHARACTERS = 600_000


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. A missing text is None. `cells` holds each row as it was read, text first."""

    first_row: int
    texts: list[str | None]
    cells: list[Sequence[Any]]

    def excerpts(self, bounds: Array, spans: Array) -> list[str]:
        """The words of each span, or "" for a missing one. Text i owns spans ``bounds[i]:bounds[i + 1]``."""
        texts = [text or "" for text in self.texts]
        places = zip(owners_of(bounds).tolist(), *spans.T.tolist(), strict=True)
        return [texts[owner][start:end] for owner, start, end in places]

    def code_points(self) -> tuple[Array, Array]:
        """The characters of all the texts in a row, as int32, and each text's bounds among them."""
        texts = [text or "" for text in self.texts]
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<i4")
        return codes, bounds_of([*map(len, texts)])

    def columns(self, table: StatementTable) -> list[str | None]:
        """The name of each statement's column, where its text was joined from columns."""
        if set(map(type, self.texts)) <= {str, type(None)}:
            return [None] * len(table.kinds)
        places = zip(owners_of(table.bounds).tolist(), table.spans[:, 0].tolist(), strict=True)
        return [column_at(self.texts[owner], start) for owner, start in places]


@dataclass(frozen=True)
class Findings:
    """What the models say about a batch. A text that is blank or gives no answer has no findings."""

    classes: list[Any]
    sentiments: Array  # int32, per text: index into `classes`; -1 for none
    probabilities: Array  # float64, per text: of that class
    opinions: OpinionTable
    statements: StatementTable
    themes: ThemeTable  # of the statements
    catalogue: Catalogue

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 1.0's pickles lack the last three fields.
        lacking = StatementTable.empty(len(state["sentiments"])), ThemeTable.empty(0), Catalogue()
        vars(self).update(zip(("statements", "themes", "catalogue"), lacking, strict=True), **state)

    def statements_of(self, index: int) -> list[Statement]:
        first, end = self.statements.bounds[index : index + 2]
        return self.statements.of_text(index, self.themes.lists(self.catalogue.names, first, end))

    def labels(self) -> list[Any]:
        names = [*self.classes, None]
        return [names[code] for code in self.sentiments.tolist()]


def in_batches(rows: Iterable[Sequence[Any]], first_row: int = 0) -> Iterator[Batch]:
    """Gather rows, each of which starts with its text. Batches are cut by the data alone."""
    cells: list[Sequence[Any]] = []
    texts: list[str | None] = []
    characters = 0
    for row in rows:
        text = row[0]
        if isinstance(text, str):
            characters += len(text)
            if len(text) > MAX_TEXT_LENGTH:
                place = f"row {first_row + len(texts)}"
                raise ValueError(f"{place} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
        elif is_missing(text):
            text = None
        else:
            raise TypeError(
                f"texts[{first_row + len(texts)}] is {text!r:.40}, not a string or a missing value"
            )
        texts.append(text)
        cells.append(row)
        if len(texts) == BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield Batch(first_row, texts, cells)
            first_row += len(texts)
            cells, texts, characters = [], [], 0
    if texts:
        yield Batch(first_row, texts, cells)


def joined_rows(rows: Iterable[Sequence[Any]], headings: tuple[Heading, ...]) -> Iterable[Sequence[Any]]:
    """Make one text of the cells that each row starts with, which the `headings` name."""
    width = len(headings)
    if width == 1 and not headings[0].holds:
        return (row if type(row[0]) is str else (_cell_text(row[0]), *row[1:]) for row in rows)
    return ((join_cells(list(map(_cell_text, row[:width])), headings), *row[width:]) for row in rows)


def _cell_text(cell: Any) -> str | None:
    return None if is_missing(cell) else as_text(cell)


def batches_of(texts: Iterable[str | None]) -> Iterator[Batch]:
    """Check at once that `texts` is a collection, and then read it as it is needed."""
    return in_batches(zip(texts_in(texts)))


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")  # its markers can only occur once it is imported
    if value is None or (pandas is not None and pandas.isna(value) is True):
        return True
    return isinstance(value, float) and value != value
