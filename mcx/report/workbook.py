"""The workbook: a sheet of themes, one of reviews and one of statements. Rows are written as they come."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from itertools import pairwise
from typing import IO, Any

import xlsxwriter

from mcx._files import blaming
from mcx._types import KINDS
from mcx.analysis.batches import Batch, Findings
from mcx.report.columns import Column
from mcx.report.overview import Overview
from mcx.tables.cells import as_text

MOST_ROWS, LONGEST_CELL = 1_048_576, 32_767  # Excel's limits. It counts an emoji as two characters
STATEMENTS = "Statements"
# The columns that a user may correct, each with the hidden one that keeps what mcx said.
CORRECTABLE = {"kind": "found as", "theme": "found under"}
_STATEMENT_WIDTHS = {"text": 80, "kind": 12, "theme": 28, "also under": 24, "confidence": 13, "general": 10}
_THEME_WIDTHS = {"theme": 32, "kind": 12, "reviews": 10, "share": 9, "copies": 9}
_FORMATS = {"share": "0.0%", "confidence": "0.00", "stars lost": "0.000"}
_FORMATS |= dict.fromkeys(("low end", "high end"), _FORMATS["stars lost"])
_ADVICE = "write .csv, .jsonl or .parquet instead"


def within_limits(batches: Iterable[Batch], place_of: Callable[[int], str]) -> Iterator[Batch]:
    """Pass the batches on, unless a sheet could not hold them."""
    for batch in batches:
        if batch.first_row + len(batch.texts) >= MOST_ROWS:
            raise ValueError(f"an Excel sheet holds {MOST_ROWS - 1:,} reviews, and there are more; {_ADVICE}")
        for row, cells in enumerate(batch.cells, batch.first_row):
            for cell in cells:
                long = not isinstance(cell, str) or len(cell) > LONGEST_CELL // 2
                if long and len((as_text(cell) or "").encode("utf-16-le", "replace")) > 2 * LONGEST_CELL:
                    raise ValueError(
                        f"{place_of(row)} has a text of over {LONGEST_CELL:,} characters, "
                        f"which is more than a cell of Excel holds; {_ADVICE}"
                    )
        yield batch


@contextmanager
def open_workbook(
    file: IO[bytes],
    kept: Sequence[str],
    read: Sequence[Column],
    themes: Sequence[str],
    number_of: Callable[[int], int],
    joined: bool,
    file_of: Callable[[int], str] | None = None,
) -> Iterator["Workbook"]:
    """A batch's cells are its text and then the columns in `kept`, of which the report has `read` some.

    Statements name their column if the texts are `joined`, and their file if there is a `file_of` each row.
    The caller must `finish` the workbook.
    """
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that equal results are equal files
        try:
            yield Workbook(book, kept, read, themes, number_of, joined, file_of)
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):  # closing tries again to write what a full disk has refused
                    sheet.row_data_fh.close()


class Workbook:
    def __init__(
        self,
        book: Any,
        kept: Sequence[str],
        read: Sequence[Column],
        themes: Sequence[str],
        number_of: Callable[[int], int],
        joined: bool,
        file_of: Callable[[int], str] | None,
    ) -> None:
        self._book, self._number_of, self._joined, self._file_of = book, number_of, joined, file_of
        self._kept = [next((each for each in read if each.name == name), None) for name in kept]
        self._themes, self._places = (
            book.add_worksheet("Themes"),
            {name: at for at, name in enumerate(themes)},
        )
        own = {"text": 80, "sentiment": 12, "probability": 13}
        # A heading of ours keeps its name, and a user's column or theme of that name gives way.
        headings = _distinct(["row", *own, *kept, *themes])
        first_theme = 1 + len(own) + len(kept)
        columns = {"row": 8} | dict.fromkeys(headings[1 + len(own) : first_theme], 14) | own
        self._reviews = _Sheet(
            book, "Reviews", columns | dict.fromkeys(headings[first_theme:], 16), {"probability": "0.00"}
        )
        self._statements: list[_Sheet] = []
        self._add_statement_sheet()

    def write(self, batch: Batch, findings: Findings) -> None:
        table, labels = findings.statements, findings.labels()
        columns = (each.tolist() for each in (table.kinds, table.confidences, table.general))
        themes = findings.themes.lists(findings.catalogue.names)
        statements = list(
            zip(
                batch.excerpts(table.bounds, table.spans), *columns, themes, batch.columns(table), strict=True
            )
        )
        for index, (first, end) in enumerate(pairwise(table.bounds.tolist())):
            number, kinds = self._number_of(batch.first_row + index), dict[int, set[int]]()
            file = [self._file_of(batch.first_row + index)] if self._file_of else []
            for text, kind, confidence, general, own, source in statements[first:end]:
                for theme in own:
                    kinds.setdefault(self._places[theme], set()).add(kind)
                best, *others = own or [None]
                if self._statements[-1].rows == MOST_ROWS:
                    self._add_statement_sheet()
                found = KINDS[kind], best
                place = [number, *file, *[source] * self._joined]
                self._statements[-1].add(
                    [*place, text, *found, " | ".join(others), confidence, general, *found]
                )
            sure = None if labels[index] is None else float(findings.probabilities[index])
            pairs = zip(self._kept, batch.cells[index][1:], strict=False)
            kept = [column.typed(cell) if column else cell for column, cell in pairs]
            cells = [number, *kept, batch.texts[index], labels[index], sure]
            marks = {
                len(cells) + theme: ", ".join(KINDS[kind] for kind in sorted(own))
                for theme, own in kinds.items()
            }
            self._reviews.add(cells, marks)

    def finish(self, overview: Overview) -> None:
        """Write the themes' figures, and then the file."""
        rated, dated = overview.mean_rating is not None, overview.timeline is not None
        columns = _THEME_WIDTHS | dict.fromkeys(
            ["stars lost", "low end", "high end"] * rated + ["trend"] * dated, 12
        )
        answers = [question.answers for question in overview.questions]
        columns |= {f"in {each.heading.name}": 14 for each in answers}
        sheet = _Sheet(self._book, self._themes, columns | {"broader": 20, "key terms": 44, "quote": 80})
        for entry in sorted(overview.entries, key=lambda entry: KINDS.index(entry.kind)):
            theme, cost = entry.theme, entry.cost[:3] if entry.cost else (None,) * 3
            figures = [*cost] * rated + [entry.change and entry.change.trend] * dated
            figures += [each.themes[theme.name, entry.kind] for each in answers]
            words = theme.broader, ", ".join(theme.terms), entry.exhibits[0].quote
            sheet.add([theme.name, entry.kind, entry.reviews, entry.share, entry.copies, *figures, *words])
        for each in (sheet, self._reviews, *self._statements):
            each.finish()
        if remarks := overview.remarks.warnings + overview.remarks.notes:
            notes = _Sheet(self._book, "Notes", {"note": 160})
            for remark in remarks:
                notes.add([remark])
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            with blaming(error.args[0].filename or tempfile.gettempdir()):
                raise error.args[0] from None

    def _add_statement_sheet(self) -> None:
        """Statements outnumber reviews, so they go on in further sheets."""
        name = f"{STATEMENTS} {len(self._statements) + 1}" if self._statements else STATEMENTS
        place = {"row": 8} | dict.fromkeys(["file"] * bool(self._file_of) + ["column"] * self._joined, 18)
        columns = place | _STATEMENT_WIDTHS | dict.fromkeys(CORRECTABLE.values(), 0)
        self._statements.append(sheet := _Sheet(self._book, name, columns))
        column = list(columns).index("kind")
        sheet.sheet.data_validation(
            1, column, MOST_ROWS - 1, column, {"validate": "list", "source": list(KINDS)}
        )


class _Sheet:
    """Rows under a frozen header with filters. `widths` are by heading, and 0 hides a column."""

    def __init__(
        self, book: Any, sheet: Any, widths: dict[str, int], formats: dict[str, str] = _FORMATS
    ) -> None:
        self.sheet = book.add_worksheet(sheet) if isinstance(sheet, str) else sheet
        self.rows, self._width = 1, len(widths)
        self._dates = [book.add_format({"num_format": each}) for each in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm")]
        bold = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"})
        for column, (heading, width) in enumerate(widths.items()):
            # As text, a cell stays text when the user edits it too.
            style = book.add_format({"num_format": formats.get(heading, "@" if width > 20 else "General")})
            self.sheet.set_column(column, column, width or 12, style, {"hidden": not width})
        for column, heading in enumerate(widths):
            self._put_text(0, column, heading, bold)
        self.sheet.freeze_panes(1, 1)

    def add(self, cells: Sequence[Any], further: dict[int, str] | None = None) -> None:
        try:
            self._add(cells, further)
        except OSError:
            with blaming(tempfile.gettempdir()):  # rows wait there until the workbook is finished
                raise

    def _add(self, cells: Sequence[Any], further: dict[int, str] | None) -> None:
        for column, cell in (*enumerate(cells), *(further or {}).items()):
            if isinstance(cell, bool):
                self.sheet.write_boolean(self.rows, column, cell)
            elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel would round a longer id
                self.sheet.write_number(self.rows, column, cell)
            elif isinstance(cell, date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
                self.sheet.write_datetime(self.rows, column, cell, self._dates[isinstance(cell, datetime)])
            elif text := as_text(cell):
                self._put_text(self.rows, column, text)
        self.rows += 1

    def finish(self) -> None:
        self.sheet.autofilter(0, 0, self.rows - 1, self._width - 1)

    def _put_text(self, row: int, column: int, text: str, *style: Any) -> None:
        text = text if text.isascii() else text.encode(errors="replace").decode()
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take that for its own markup
            self.sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
        else:
            self.sheet.write_string(row, column, text, *style)


def _distinct(headings: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    for heading in headings:
        options = (heading, *(f"{heading} ({number})" for number in range(2, len(seen) + 2)))
        free = next(option for option in options if option.lower() not in seen)
        seen[free.lower()] = free
    return list(seen.values())
