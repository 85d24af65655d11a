"""Workbooks, through calamine."""

import logging
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mcx.tables.archives import check_unpacked_size
from mcx.tables.columns import listed
from mcx.tables.extents import refuse_stray_cells
from mcx.tables.grid import Grid
from mcx.tables.source import Source

log = logging.getLogger(__name__)


@contextmanager
def open_workbook(source: Source) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.binary() as file:
            if zipfile.is_zipfile(file):
                members = zipfile.ZipFile(file).infolist()
                check_unpacked_size(source.name, source.size, sum(member.file_size for member in members))
            file.seek(0)
            yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, zipfile.BadZipFile) as error:
        if "limit exceeded" in str(error):
            raise ValueError(
                f"a sheet of {source.name} spans too many cells; delete what stands far from the table ({error})"
            ) from None
        raise ValueError(f"{source.name} is damaged, protected or not an Excel workbook ({error})") from None


def read_workbook(source: Source, wanted: Sequence[str]) -> Grid:
    with open_workbook(source) as workbook:
        sheet = _choose_sheet(workbook, source)
    rows = sheet.to_python()
    first_line = sheet.start[0] + 1

    def records() -> Generator[tuple[int, list[Any]], None, None]:
        for line, cells in enumerate(rows, first_line):  # a sheet stores 12 as 12.0
            yield (
                line,
                [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells],
            )

    return Grid(source, records, wanted)


def _choose_sheet(workbook: Any, source: Source) -> Any:
    from python_calamine import SheetVisibleEnum

    names, asked = workbook.sheet_names, source.reading.sheet
    if asked is None:
        candidates = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
    elif not (candidates := [name for name in names if name.casefold() == asked.casefold()]):
        raise ValueError(f"{source.name} has no sheet {asked!r}; its sheets are {listed(names)}")
    refuse_stray_cells(source, candidates)
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
    sheets = [sheet for sheet in loaded if sheet.height]
    if not sheets:
        raise ValueError(f"{source.name} is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height)
    if len(sheets) > 1:
        log.info(f"Reading {sheet.name!r}, the longest of the sheets {listed(names)}; --sheet picks another.")
    return sheet
