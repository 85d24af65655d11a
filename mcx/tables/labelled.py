"""Read a whole table for training: its texts, with or without labels."""

import logging
from collections.abc import Sequence
from typing import Any

from mcx._types import StrPath
from mcx.tables.cells import Unreadable, as_label, as_text, label_key
from mcx.tables.columns import LABEL_NAMES, RATING_NAMES, fold, listed
from mcx.tables.ratings import as_written, count_cells, note_scale, scale_of
from mcx.tables.reader import TableFile, open_table
from mcx.tables.scale_words import worded_rating

log = logging.getLogger(__name__)


def read_texts(path: StrPath, text_column: str | None = None, **reading: Any) -> list[str]:
    """The texts of a table that are not blank. `reading` holds fields of `Reading`."""
    with open_table(path, [text_column], **reading) as table:
        return list(filter(None, map(_text, table.rows(table.text_columns(_names(text_column))))))


def read_labelled(
    path: StrPath,
    text_column: str | Sequence[str] | None = None,
    label_column: str | None = None,
    *,
    stars: bool | None = None,
    neutral: bool = False,
    rating_scale: str | None = None,
    **reading: Any,
) -> tuple[list[str], list[str]]:
    """The texts of a table and their labels. Rows that lack either are counted in a warning.

    Star ratings become "negative" and "positive". Middle ratings become "neutral" if `neutral` is set, and
    are left out otherwise. `stars` says whether the labels are ratings; by default their name and values do.
    """
    names = _names(text_column)
    with open_table(path, [*names, label_column], **reading) as table:
        label_column = table.find(label_column) if label_column else _label_column(table, names)
        columns = table.text_columns(names, besides=[label_column])
        rows = list(table.rows([*columns, label_column]))
    cells = [row[-1] for row in rows]
    if stars is None:
        stars = rating_scale is not None or _are_stars(label_column, cells)
    heading = table.questions.get(label_column, label_column)
    labels = _polarities(cells, heading, rating_scale) if stars else _classes(cells)

    no_text = Unreadable(", ".join(columns), "text")
    no_label = Unreadable(label_column, "rating" if stars else "label")
    kept_texts, kept_labels, middling = [], [], 0
    for row, ((*text_cells, label_cell), label) in enumerate(zip(rows, labels, strict=True)):
        if not (text := _text(text_cells)):
            no_text.add(f"row {table.number_of(row)}", text)
        elif not label:
            no_label.add(f"row {table.number_of(row)}", label_cell)
        elif stars and label == "neutral" and not neutral:
            middling += 1
        else:
            kept_texts.append(text)
            kept_labels.append(label)
    no_text.warn("left out")
    no_label.warn("left out")
    log.info(f"Reading the {'star ratings' if stars else 'labels'} from the column {label_column!r}.")
    if middling:
        log.info(f"Left out {middling:,} rows whose rating is in the middle of the scale.")
    if not kept_texts:
        raise ValueError(f"{table.name} has no row with both a text and a usable label")
    return kept_texts, kept_labels


def _names(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or []


def _text(cells: Sequence[Any]) -> str:
    return "\n".join(text for text in map(as_text, cells) if text and not text.isspace())


def _label_column(table: TableFile, text_columns: Sequence[str]) -> str:
    for names in (LABEL_NAMES, RATING_NAMES):
        if len(matches := [column for column in table.columns if fold(column) in names]) == 1:
            return matches[0]
    if len(table.columns) == 2 and len(texts := table.text_columns(text_columns)) == 1:
        return next(column for column in table.columns if column not in texts)
    raise ValueError(
        f"cannot tell which column of {table.name} holds the labels; "
        f"give --label-column one of {listed(table.columns)}"
    )


def _are_stars(column: str, cells: list[Any]) -> bool:
    given = [cell for cell in cells if as_label(cell)]
    written = list(filter(None, map(as_written, map(str, given))))
    if len(written) <= len(given) / 2 or any(as_label(cell) == "-1" for cell in given):
        if len({worded_rating(str(cell)) for cell in given} - {None}) > 3:
            log.info(f"Each wording in {column!r} is a class; --stars reads them as ratings.")
        return False
    numbers = [each.number for each in written]
    named = any(word in fold(column) for word in (*RATING_NAMES, "nps", "recommend"))
    stated = any(each.out_of for each in written) or (named and set(numbers) == {1})
    return stated or (named and (max(numbers) > 2)) or (min(numbers) >= 1 and max(numbers) == 5)


def _polarities(cells: list[Any], column: str, given: str | None) -> list[str]:
    scale = scale_of(count_cells(cells), column, given)
    note_scale(scale, column)
    return [
        scale.polarity(rating) if rating is not None and scale.holds(rating) else ""
        for rating in map(scale.read, cells)
    ]


def _classes(cells: list[Any]) -> list[str]:
    """Each class takes its first spelling."""
    spellings: dict[str, str] = {}
    labels = (label.removesuffix(".0") for label in map(as_label, cells))
    return [spellings.setdefault(label_key(label), label) for label in labels]
