"""Read a whole table for training: its texts, with or without labels."""

import logging
from collections import Counter
from typing import Any

from mcx._types import StrPath
from mcx.tables.cells import (
    Unreadable,
    as_label,
    as_rating,
    as_text,
    label_key,
    rating_polarity,
    rating_scale,
)
from mcx.tables.columns import LABEL_NAMES, RATING_NAMES, fold, listed
from mcx.tables.reader import TableFile, open_table

log = logging.getLogger(__name__)


def read_texts(path: StrPath, text_column: str | None = None, **reading: Any) -> list[str]:
    """The texts of a table that are not blank. `reading` holds fields of `Reading`."""
    with open_table(path, [text_column], **reading) as table:
        texts = (as_text(cell) for (cell,) in table.rows([table.text_column(text_column)]))
        return [text for text in texts if text and not text.isspace()]


def read_labelled(
    path: StrPath,
    text_column: str | None = None,
    label_column: str | None = None,
    *,
    stars: bool | None = None,
    neutral: bool = False,
    **reading: Any,
) -> tuple[list[str], list[str]]:
    """The texts of a table and their labels. Rows that lack either are counted in a warning.

    Star ratings become "negative" and "positive". Middle ratings become "neutral" if `neutral` is set, and
    are left out otherwise. `stars` says whether the labels are ratings; by default their name and values do.
    """
    with open_table(path, [text_column, label_column], **reading) as table:
        label_column = table.find(label_column) if label_column else _label_column(table, text_column)
        text_column = table.text_column(text_column, besides=[label_column])
        rows = list(table.rows([text_column, label_column]))
    cells = [cell for _, cell in rows]
    if stars is None:
        stars = _are_stars(label_column, cells)
    labels = _polarities(cells) if stars else _classes(cells)

    no_text = Unreadable(text_column, "text")
    no_label = Unreadable(label_column, "rating" if stars else "label")
    kept_texts, kept_labels, middling = [], [], 0
    for row, ((text_cell, label_cell), label) in enumerate(zip(rows, labels, strict=True)):
        text = as_text(text_cell)
        if not text or text.isspace():
            no_text.add(row, text)
        elif not label:
            no_label.add(row, label_cell)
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


def _label_column(table: TableFile, text_column: str | None) -> str:
    for names in (LABEL_NAMES, RATING_NAMES):
        if len(matches := [column for column in table.columns if fold(column) in names]) == 1:
            return matches[0]
    if len(table.columns) == 2:
        text = table.text_column(text_column)
        return next(column for column in table.columns if column != text)
    raise ValueError(
        f"cannot tell which column of {table.name} holds the labels; "
        f"give --label-column one of {listed(table.columns)}"
    )


def _are_stars(column: str, cells: list[Any]) -> bool:
    given = [cell for cell in cells if as_label(cell)]
    ratings = [rating for rating in map(as_rating, given) if rating is not None]
    if len(ratings) <= len(given) / 2 or any(as_label(cell) == "-1" for cell in given):
        return False
    named = any(word in fold(column) for word in RATING_NAMES)
    return (named and max(ratings) > 2) or (min(ratings) >= 1 and max(ratings) == 5)


def _polarities(cells: list[Any]) -> list[str]:
    ratings = [as_rating(cell) for cell in cells]
    scale = rating_scale(Counter(rating for rating in ratings if rating is not None))
    return ["" if rating is None or rating > scale else rating_polarity(rating, scale) for rating in ratings]


def _classes(cells: list[Any]) -> list[str]:
    """Each class takes its first spelling."""
    spellings: dict[str, str] = {}
    labels = (label.removesuffix(".0") for label in map(as_label, cells))
    return [spellings.setdefault(label_key(label), label) for label in labels]
