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
    if _are_import_ids(third) or _explain(
        second, first
    ):  # Qualtrics: codes, their questions, and perhaps JSON
        questions = [
            text if fold(text) != fold(name) else "" for name, text in zip(first, second, strict=True)
        ]
        return Header(names, questions, 2 + _are_import_ids(third))
    if _PLAIN_ANSWERS[1] in second or (_PLAIN_ANSWERS[0] in second and not second[0]):
        return Header(_with_parts(first, second), [], 2)
    return Header(names, [], 1)


def is_survey_header(rows: Sequence[Sequence[Any]]) -> bool:
    return whole_header(rows).depth > 1


def _are_import_ids(cells: list[str]) -> bool:
    return any(cells) and all(re.match(r"\{ ?[\"']ImportId", cell) for cell in cells if cell)


def _explain(second: list[str], first: list[str]) -> bool:
    """Whether a row spells out the names above it: "Start Date" under "StartDate", or questions under codes."""
    pairs = list(zip(first, second, strict=True))
    respelled = sum(name != text and fold(name) == fold(text) for name, text in pairs)
    asked = [text for name, text in pairs if _QUESTION_CODE.fullmatch(name)]
    if first == second or not asked or not all(asked) or any(text[:1].isdigit() for text in second[:1]):
        return False
    return (respelled > 0 and any(map(is_question, asked))) or (
        len(asked) > 1 and all("?" in text for text in asked)
    )


def _with_parts(questions: list[str], parts: list[str]) -> list[str]:
    """SurveyMonkey writes a question once, over all its columns, and below it what each of them holds."""
    names, question = [], ""
    for own, part in zip(questions, parts, strict=True):
        question = own or question
        names.append(question if not part or part in _PLAIN_ANSWERS else f"{question} - {part}")
    return names
