"""Check a user's corrections of statements, and teach them to the models."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mcx._frames import plain
from mcx._types import KINDS
from mcx.analysis.batches import is_missing
from mcx.analysis.models import Models
from mcx.statements.learning import corrected_model
from mcx.text.tokens import check_texts, tokenize
from mcx.themes.items import Items


def corrected(
    models: Models, texts: Iterable[str], kinds: Iterable[Any] | None, themes: Iterable[Any] | None
) -> Models:
    listed = check_texts(texts)
    if kinds is None and themes is None:
        raise ValueError("there is nothing to learn; give kinds, themes or both")
    new_kinds, new_themes = _one_each(kinds, len(listed), "kinds"), _one_each(themes, len(listed), "themes")
    broader = {info.broader for info in models.theme_set.catalogue}
    for row, kind in new_kinds.items():
        if kind not in KINDS:
            raise ValueError(
                f"kinds[{row}] is {kind!r:.40}; use one of {KINDS}, or None to leave it unchanged"
            )
    for row, name in new_themes.items():
        if name in broader:
            raise ValueError(f"themes[{row}] is {name!r}, a broader theme; name one of the themes under it")
    for row in (*new_kinds, *new_themes):
        if not any(map(str.isalnum, listed[row])) and listed[row].isascii():
            raise ValueError(f"texts[{row}] is {listed[row]!r:.40}, which holds no statement to correct")
    if (statements := models.statements) is None:
        raise ValueError("this analyser finds no statements, since its sentiment model is not English")

    if new_kinds:
        codes = np.array([KINDS.index(kind) for kind in new_kinds.values()])
        statements = corrected_model(statements, [listed[row] for row in new_kinds], codes)
    theme_set = models.theme_set
    if new_themes:
        judgements = statements.read_whole(tokenize([listed[row] for row in new_themes]))
        theme_set = theme_set.corrected(
            Items.of_statements(judgements), [name.strip() for name in new_themes.values()]
        )
    return replace(models, statements=statements, themes=theme_set)


def _one_each(values: Iterable[Any] | None, count: int, name: str) -> dict[int, str]:
    """The values that are not missing, by their row."""
    if values is None:
        return {}
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list with one entry for each text, not {values!r:.40}")
    listed = list(plain(values))
    if len(listed) != count:
        raise ValueError(f"there are {count:,} texts but {len(listed):,} {name}")
    given = {row: value for row, value in enumerate(listed) if not is_missing(value)}
    for row, value in given.items():
        if not isinstance(value, str):
            raise TypeError(f"{name}[{row}] is {value!r:.40}, not a string or None")
    return given
