"""Readers of sequence-labelling files: CoNLL columns, CRFsuite's text format, and templates."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mcx._types import StrPath

WEIGHT = "@weight:"
_ATTRIBUTE = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\([:\\])")
_MACRO = re.compile(r"%x\[\s*([+-]?\d+)\s*,\s*(\d+)\s*\]")
_PATTERN = re.compile(r"\d+(\[[+-]?\d+\])?(\|\d+(\[[+-]?\d+\])?)*")


class LabelledItems(NamedTuple):
    """One sequence of a CRFsuite text file."""

    items: list[dict[str, float]]
    labels: list[str]
    weight: float


def read_columns(path: StrPath) -> Iterator[list[tuple[str, ...]]]:
    """Yield the sequences of a CoNLL file, each a list of rows of strings.

    A line holds one token, and a blank line ends a sequence. Tabs separate the columns, or spaces in a
    line that has no tab.

    Parameters
    ----------
    path : path
        UTF-8 text, with the same number of columns for every token.

    Yields
    ------
    list of tuples of str
        One sequence, with a row for each token. Any label stays in its column.
    """
    width = None
    for block in _blocks(path):
        rows = []
        for number, line in block:
            line = line.rstrip(" \t")
            cells = line.split("\t") if "\t" in line else filter(None, line.split(" "))
            rows.append(tuple(cell.strip(" ") for cell in cells))
            width = width or len(rows[0])
            if len(rows[-1]) != width:
                raise ValueError(
                    f"{path}, line {number}: found {len(rows[-1])} columns, but earlier lines have {width}"
                )
        yield rows


def read_crfsuite(path: StrPath) -> Iterator[LabelledItems]:
    r"""Yield the sequences of a file in CRFsuite's text format, each with its items, labels and weight.

    A line is ``label<TAB>attribute[:value]...``, with the escapes ``\:`` and ``\\``. A blank line ends a
    sequence, and a line ``@weight:2.5`` weighs it.

    Parameters
    ----------
    path : path
        UTF-8 text.

    Yields
    ------
    LabelledItems
        A named tuple of ``items`` (a dict of attribute to value for each token), ``labels`` and ``weight``.
        A value or weight that is not stated is 1.
    """
    for block in _blocks(path):
        items, labels, weight = [], [], 1.0
        for number, line in block:
            label, *fields = line.rstrip(" ").split("\t")
            try:
                if label.startswith(WEIGHT):
                    weight = _number(label.removeprefix(WEIGHT), label)
                    if weight < 0:
                        raise ValueError("a sequence's weight cannot be negative")
                else:
                    items.append(_item(fields))
                    labels.append(_ESCAPE.sub(r"\1", label))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
        yield LabelledItems(items, labels, weight)


def read_templates(path: StrPath) -> list[str]:
    """Read templates for `mcx.CRF`, one a line: CRF++'s ``U05:%x[-1,0]/%x[0,0]``, or ``0[-1]|0[0]``.

    ``#`` starts a comment line. CRF++'s ``B`` changes nothing, since transitions always have weights.
    """
    patterns = []
    for block in _blocks(path):
        for number, line in block:
            line, macros = line.strip(), _MACRO.findall(line)
            if line.startswith("#") or (line.startswith("B") and "%" not in line):
                continue
            if line.startswith("U") and line.count("%") == len(macros):
                patterns.append("|".join(f"{column}[{int(offset)}]" for offset, column in macros))
            elif _PATTERN.fullmatch(line):
                patterns.append(line)
            else:
                raise ValueError(
                    f"{path}, line {number}: cannot use the template {line!r:.60}; write it like"
                    " 'U05:%x[-1,0]/%x[0,0]' or '0[-1]|0[0]' (transitions cannot depend on columns)"
                )
    if not patterns:
        raise ValueError(f"{path} holds no template")
    return list(dict.fromkeys(patterns))


def _blocks(path: StrPath) -> Iterator[list[tuple[int, str]]]:
    """Yield each run of lines that are not blank, with their numbers."""
    with open(path, encoding="utf-8-sig") as file:
        lines = ((number, line.removesuffix("\n")) for number, line in enumerate(file, 1))
        try:
            for blank, block in groupby(lines, key=lambda numbered: not numbered[1].strip()):
                if not blank:
                    yield list(block)
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _item(fields: list[str]) -> dict[str, float]:
    item: dict[str, float] = {}
    for field in filter(None, fields):
        name, value = field, 1.0
        if ":" in field or "\\" in field:
            escaped, number = _ATTRIBUTE.findall(field)[0]
            name, value = _ESCAPE.sub(r"\1", escaped), _number(number, field) if number else 1.0
        item[name] = item.get(name, 0.0) + value
    return item


def _number(text: str, field: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{field!r:.60} needs a finite number after its colon; write a colon in a name as \\:")
