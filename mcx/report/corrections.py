"""Read back the statements that a user has corrected in the workbook."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mcx._types import KINDS, StrPath, ThemeInfo
from mcx.report.workbook import CORRECTABLE, STATEMENTS
from mcx.tables.cells import as_label, as_text
from mcx.tables.columns import fold
from mcx.tables.reader import TableFile, open_table, sheet_names


class Correction(NamedTuple):
    """As `Analyzer.update` takes it: None is unchanged, and the theme "" is none."""

    text: str
    kind: str | None
    theme: str | None


def read_corrections(path: StrPath, themes: Sequence[ThemeInfo], **reading: Any) -> list[Correction]:
    """Read the workbook's sheets of statements, or any table with the columns "text" and "kind" or "theme".

    A cell is a correction if it differs from its hidden column, or where that is absent, if it is filled.
    `themes` are those in use, whose names a cell may spell in any case.
    """
    sheets: list[str | None] = [name for name in sheet_names(path) if name.startswith(STATEMENTS)]
    found: list[Correction] = []
    for sheet in sheets or [None]:
        with open_table(path, ["text", *CORRECTABLE], sheet=sheet, **reading) as table:
            found += _corrections(table, themes, sheet)
    if not found:
        raise ValueError(
            f"{path} holds no correction; change a statement's kind or theme in the sheet {STATEMENTS}"
        )
    return found


def _corrections(table: TableFile, themes: Sequence[ThemeInfo], sheet: str | None) -> Iterator[Correction]:
    spellings = {as_label(info.name).casefold(): info.name for info in themes}
    present = {fold(name): name for name in table.columns}
    columns = {
        name: present[fold(name)] for pair in CORRECTABLE.items() for name in pair if fold(name) in present
    }
    if not set(columns) & set(CORRECTABLE):
        raise ValueError(f"{table.name} has no column 'kind' or 'theme', so it corrects nothing")
    for row, (text, *rest) in enumerate(table.rows([table.find("text"), *columns.values()])):
        cells = dict(zip(columns, map(as_label, rest), strict=True))
        kind, theme = (
            cells[name]
            if name in cells and cells[name].casefold() != cells.get(found, "").casefold()
            else None
            for name, found in CORRECTABLE.items()
        )
        if kind is None and theme is None:
            continue
        place = f"{table.name}, {f'sheet {sheet}, ' if sheet else ''}row {table.number_of(row):,}"
        if kind is not None and kind.lower() not in KINDS:
            raise ValueError(f"{place}: the kind is {kind!r:.40}; use one of {', '.join(KINDS)}")
        if not as_label(text):
            raise ValueError(f"{place}: there is a correction, but no text")
        if theme and (under := [info.name for info in themes if info.broader == theme.lower()]):
            raise ValueError(
                f"{place}: {theme!r} is a broader theme; name one under it, such as {under[0]!r}"
            )
        theme = theme and spellings.setdefault(theme.casefold(), theme)
        yield Correction(as_text(text) or "", kind and kind.lower(), theme)
