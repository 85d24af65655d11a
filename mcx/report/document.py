"""The report of a result in memory."""

import html
import json
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mcx._errors import AdaptationWarning, DataWarning
from mcx._files import replacing
from mcx._frames import plain
from mcx._types import StrPath
from mcx.analysis import naming
from mcx.analysis.batches import Batch, is_missing
from mcx.analysis.highlight import printable
from mcx.analysis.result import Analysis
from mcx.report.columns import Column, Dates, Groups, Ratings
from mcx.report.figures import as_json
from mcx.report.ledger import Ledger
from mcx.report.overview import Overview
from mcx.report.page import render
from mcx.report.remarks import noting
from mcx.report.terminal import summary_lines
from mcx.tables.dates import find_day_first
from mcx.tables.ratings import count_cells, scale_of
from mcx.text.language import check_language

SUFFIXES = (".html", ".htm", ".xlsx", ".json")


class Report:
    """What to fix first, what it costs, what is changing and who says so. `Analysis.report` makes one.

    A notebook shows it as the page, and ``print`` as the terminal's lines.
    """

    def __init__(
        self,
        result: Analysis,
        given: dict[str, Iterable[Any] | None],
        title: str,
        day_first: bool | None,
        aspects: naming.Groups | None,
        rating_scale: str | None,
    ) -> None:
        self._parts = result._parts
        self._cells = {
            name: _cells(each, name, len(result)) for name, each in given.items() if each is not None
        }
        self._names = {name: str(getattr(given[name], "name", None) or name[:-1]) for name in self._cells}
        columns: dict[str, Column] = {}
        if "groups" in self._cells:
            columns["groups"] = Groups(self._names["groups"])
        if "dates" in self._cells:
            if day_first is None:
                day_first = find_day_first(
                    [self._cells["dates"]], "dates", "day_first=True or day_first=False"
                )
            columns["dates"] = Dates(self._names["dates"], day_first)
        if "ratings" in self._cells:
            name, counts = self._names["ratings"], count_cells(self._cells["ratings"])
            columns["ratings"] = Ratings(name, scale_of(counts, name, rating_scale, "rating_scale="))
        ledger = Ledger(list(columns.values()), _place_of, aspects)
        for batch, findings in self._parts:
            own = self._cells_of(batch)
            ledger.add(batch, findings, [own[name] for name in columns], own.get("ids"))
        with noting() as remarks:
            warnings.simplefilter("always", DataWarning)
            self._overview = Overview(ledger, title, remarks)
        with warnings.catch_warnings(record=True, action="always", category=AdaptationWarning) as repeated:
            if any(
                len(findings.statements.kinds) for _, findings in self._parts
            ):  # only English models find any
                check_language([text for batch, _ in self._parts for text in batch.texts if text])
        remarks.warnings[:0] = [str(each.message) for each in repeated]

    def save(self, path: StrPath) -> None:
        """Write the report, whole or not at all.

        Parameters
        ----------
        path : path
            Its ending chooses the page (``.html``), the workbook (``.xlsx``) or the figures (``.json``).
        """
        if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
            raise ValueError(f"cannot tell what to write to {path}; end its name with .html, .xlsx or .json")
        with replacing(path) as file:
            if suffix == ".xlsx":
                self._write_workbook(file)
            else:
                file.write(as_json(self._overview) if suffix == ".json" else render(self._overview).encode())

    def to_dict(self) -> dict[str, Any]:
        """Give the report's figures as plain values.

        Returns
        -------
        dict
            What ``mcx analyze --summary`` writes.
        """
        return json.loads(as_json(self._overview))

    def __repr__(self) -> str:
        remarks = self._overview.remarks
        return "\n".join(
            [*summary_lines(self._overview, None), *map(printable, remarks.warnings + remarks.notes)]
        )

    def _repr_html_(self) -> str:
        page = html.escape(render(self._overview))
        style = "width:100%;height:760px;border:0"
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _cells_of(self, batch: Batch) -> dict[str, list[Any]]:
        rows = slice(batch.first_row, batch.first_row + len(batch.texts))
        return {name: cells[rows] for name, cells in self._cells.items()}

    def _write_workbook(self, file: Any) -> None:
        from mcx.report.workbook import open_workbook, within_limits

        batches = [
            replace(batch, cells=list(zip(batch.texts, *self._cells_of(batch).values(), strict=True)))
            for batch, _ in self._parts
        ]
        themes = list(dict.fromkeys(name for _, findings in self._parts for name in findings.catalogue.names))
        kept, read = list(self._names.values()), list(self._overview.columns.values())
        with open_workbook(file, kept, read, themes, int, bool(self._overview.questions)) as workbook:
            for batch, (_, findings) in zip(
                list(within_limits(batches, _place_of)), self._parts, strict=True
            ):
                workbook.write(batch, findings)
            workbook.finish(self._overview)


def _place_of(row: int) -> str:
    return f"row {row}"


def _cells(column: Any, name: str, count: int) -> list[Any]:
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        raise TypeError(f"{name} must be a column with one value for each text, not {column!r:.40}")
    if len(cells := [None if is_missing(cell) else _unboxed(cell) for cell in plain(column)]) != count:
        raise ValueError(f"there are {count:,} texts but {len(cells):,} {name}")
    return cells


def _unboxed(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.number | np.bool_) else cell
