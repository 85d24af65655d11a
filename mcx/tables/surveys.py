"""The header rows that survey tools write below the first."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcx.tables.cells import as_label
from mcx.tables.columns import fold
from mcx.tables.headings import is_question

_PLAIN_ANSWERS = ("Response", "Open-Ended Response")
_QUESTION_CODE = re.compile(r"Q(ID)?\d[\w.#]*")


class Header(NamedTuple):
    names: list[Any]
    questions: list[str]  # one for each name, or none at all
    depth: int  # its rows


def whole_header(rows: Sequence[Sequence[Any]]) -> Header:
    """Read the header that starts at the first of `rows`."""
    names = list(rows[0])
    first, second, third = ([as_label(cell) for cell in row] for row in [*rows[:3], [], []][:3])
    second = (second + [""] * len(first))[: len(first)]
    if _are_import_ids(second):
        return Header(names, [], 2)
    # Qualtrics has codes, then their questions, and perhaps JSON.
    if _are_import_ids(third) or _explain(second, first, third):
        questions = [
            text if fold(text) != fold(name) else "" for name, text in zip(first, second, strict=True)
        ]
        return Header(names, questions, 2 + _are_import_ids(third))
    # SurveyMonkey, in any language, leaves the row blank under its first columns, which hold numbers and dates.
    blank_under_ids = (
        second[:4] == [""] * 4 and any(second) and all(cell[:1].isdigit() for cell in (third or [""])[:3])
    )
    if blank_under_ids or _PLAIN_ANSWERS[1] in second or (_PLAIN_ANSWERS[0] in second and not second[0]):
        return Header(_with_parts(first, second), [], 2)
    return Header(names, [], 1)


def is_survey_header(rows: Sequence[Sequence[Any]]) -> bool:
    return whole_header(rows).depth > 1


def _are_import_ids(cells: list[str]) -> bool:
    return any(cells) and all(re.match(r"\{ ?[\"']ImportId", cell) for cell in cells if cell)


def _explain(second: list[str], first: list[str], third: list[str]) -> bool:
    """Whether a row spells out the names above it: "Start Date" under "StartDate", or questions under codes."""
    pairs = list(zip(first, second, strict=True))
    respelled = sum(name != text and fold(name) == fold(text) for name, text in pairs)
    asked = [text for name, text in pairs if _QUESTION_CODE.fullmatch(name)]
    if first == second or not asked or not all(second) or second[0][0].isdigit():
        return False
    # An answer may be a question too, so something else must show that the row is no data.
    above_numbers = any(
        below[:1].isdigit() and not re.search(r"\d", text) for text, below in zip(second, third, strict=False)
    )
    if respelled or above_numbers:
        return any(map(is_question if respelled else lambda text: "?" in text, asked))
    return len(asked) > 1 and all("?" in text for text in asked)


def _with_parts(questions: list[str], parts: list[str]) -> list[str]:
    """SurveyMonkey writes a question once, over all its columns, and below it what each of them holds."""
    names, question = [], ""
    for own, part in zip(questions, parts, strict=True):
        question = own or question
        names.append(question if not part or part in _PLAIN_ANSWERS else f"{question} - {part}")
    return names
