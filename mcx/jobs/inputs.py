"""The files that a run reads, and the part that each of their columns plays."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from mcx._types import Heading
from mcx.analysis.batches import Batch, in_batches, joined_rows
from mcx.report.columns import Column, Dates, Groups, Ratings
from mcx.tables.columns import ID_NAMES, fold
from mcx.tables.dates import find_day_first
from mcx.tables.headings import headings_of
from mcx.tables.ratings import Scale, count_cells, given_scale, note_scale, scale_of, seems_shorter
from mcx.tables.stack import Stack, open_stack


@dataclass(frozen=True)
class Inputs:
    """The arguments of ``mcx analyze`` that say what to read."""

    files: Sequence[str]
    reading: dict[str, Any] = field(default_factory=dict)  # fields of `Reading`
    text_column: Sequence[str] = ()
    complaint_column: Sequence[str] = ()
    request_column: Sequence[str] = ()
    praise_column: Sequence[str] = ()
    hints: bool = True
    id_column: str | None = None
    keep: Sequence[str] = ()
    group_by: str | None = None
    group_by_file: bool = False
    date_column: str | None = None
    day_first: bool | None = None
    rating_column: str | None = None
    rating_scale: str | None = None

    @property
    def paths(self) -> list[str]:
        return ["/dev/stdin" if file == "-" else file for file in self.files]

    @property
    def declared(self) -> list[tuple[str, str]]:
        """Each column that the user says holds a kind of statement, with that kind."""
        given = {
            "praise": self.praise_column,
            "complaint": self.complaint_column,
            "request": self.request_column,
        }
        return [(name, kind) for kind, names in given.items() for name in names]

    def open(self) -> AbstractContextManager[Stack]:
        if self.group_by and self.group_by_file:
            raise ValueError("give --group-by or --group-by-file, not both")
        if self.rating_scale is not None:
            given_scale(self.rating_scale, "")
            if not self.rating_column:
                raise ValueError("--rating-scale needs --rating-column")
        texts = [*self.text_column, *(name for name, _ in self.declared)]
        others = [*self.keep, self.id_column, self.group_by, self.date_column, self.rating_column]
        return open_stack(self.files, [*texts, *others], self.reading)


class Roles:
    """The columns that are read. With `keep_measured` the output has those of the report too."""

    def __init__(self, inputs: Inputs, table: Stack, keep_measured: bool) -> None:
        self.table, self._inputs = table, inputs
        kept = list(map(table.find, inputs.keep))
        # Each review is named by the column that is given, or by a kept one with such a name.
        ids = (
            [table.find(inputs.id_column)]
            if inputs.id_column
            else [each for each in kept if fold(each) in ID_NAMES]
        )
        self.id_column = next(iter(ids), None)
        self.measured = self._measured()
        names = [column.name for column in self.measured]
        files = [table.file_column] * (len(table.tables) > 1)
        self.keep = list(dict.fromkeys([*files, *kept, *ids[:1], *names * keep_measured]))
        self.headings = self._headings(besides=[*ids[:1], *names])

    def batches(self, others: Sequence[str] = ()) -> Iterator[Batch]:
        """Each row's text, and then its cells in the `others`."""
        rows = self.table.rows([*(heading.name for heading in self.headings), *others])
        return in_batches(joined_rows(rows, self.headings))

    def _headings(self, besides: list[str]) -> tuple[Heading, ...]:
        inputs, table = self._inputs, self.table
        declared: dict[str, str] = {}
        for name, kind in inputs.declared:
            if declared.setdefault(table.find(name), kind) != kind:
                raise ValueError(f"{name!r} is declared to hold two kinds of statement; choose one")
        columns = table.text_columns([*inputs.text_column, *declared], besides)
        return headings_of(columns, table.questions, declared, inputs.hints)

    def _measured(self) -> list[Column]:
        inputs, table = self._inputs, self.table
        columns: list[Column] = []
        if inputs.group_by or inputs.group_by_file:
            name = table.find(inputs.group_by) if inputs.group_by else table.file_column
            columns.append(Groups(name, table.questions.get(name)))
        if inputs.date_column:
            name, day_first = table.find(inputs.date_column), inputs.day_first
            columns.append(
                Dates(name, find_day_first(self._cells(name), name) if day_first is None else day_first)
            )
        if inputs.rating_column:
            name = table.find(inputs.rating_column)
            columns.append(Ratings(name, self._scale(name), table.questions.get(name)))
        return columns

    def _scale(self, column: str) -> Scale:
        heading, given = self.table.questions.get(column, column), self._inputs.rating_scale
        counts = list(map(count_cells, self._cells(column)))
        scale = scale_of(sum(counts, Counter()), heading, given)
        if given is None:
            for title, own in zip(self.table.titles, counts, strict=True):
                if len(counts) > 1 and seems_shorter(own, scale):
                    raise ValueError(
                        f"the ratings of {title} seem to be on a shorter scale than those of the other files, "
                        f"which go up to {scale.top:g}; analyse it apart, or give --rating-scale"
                    )
            note_scale(scale, column)
        return scale

    def _cells(self, column: str) -> list[Iterator[Any]]:
        """A column's cells in each file."""
        return [
            (cell for (cell,) in self.table.rows_of(at, [column])) for at in range(len(self.table.tables))
        ]
