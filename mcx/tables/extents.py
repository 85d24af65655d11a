"""Refuse a sheet with a cell far from its table, before calamine fills all that lies between."""

import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce

from defusedxml import ElementTree

from mcx.tables.source import Source

FREE_CELLS = 5_000_000  # at about 40 bytes each. A sheet may span one more for each byte of its XML
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c (?:[^<>]*? )?r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)><(?!/)')
_OVERLAP = 1000  # bytes; more than a cell's opening tag


def refuse_stray_cells(source: Source, names: Collection[str]) -> None:
    """Only ``.xlsx`` is measured. Any fault in the file is left for calamine to report."""
    with source.binary() as file, suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        archive = zipfile.ZipFile(file)
        for name, part in _sheet_parts(archive):
            if name in names and (corner := _far_corner(archive, part)):
                raise ValueError(
                    f"the sheet {name!r} of {source.name} spans too many cells, as far as {corner}; "
                    "delete what stands far from the table"
                )


def _sheet_parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = targets[next((value for key, value in sheet.items() if key.endswith("}id")), None)]
        yield sheet.get("name"), target[1:] if target.startswith("/") else f"xl/{target}"


def _far_corner(archive: zipfile.ZipFile, part: str) -> str | None:
    """The sheet's last column and row, if they span too much. Its stated size counts empty cells with a style too."""
    room, letters, row = FREE_CELLS + archive.getinfo(part).file_size, b"A", 1
    with archive.open(part) as xml:
        chunk = xml.read(1 << 20)
        if (stated := _DIMENSION.search(chunk)) and _column_number(stated[1]) * int(stated[2]) <= room:
            return None
        while True:
            cells = _FILLED_CELL.findall(chunk)
            letters = max({letters, *(column for column, _ in cells)}, key=_column_number)
            row = max([row, *(int(number) for _, number in cells)])
            if not (more := xml.read(1 << 20)):
                return f"{letters.decode()}{row}" if _column_number(letters) * row > room else None
            chunk = chunk[-_OVERLAP:] + more


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
