"""Make one text of several columns of a data frame."""

from collections.abc import Mapping
from typing import Any

from mcx._frames import columns_of, is_table, texts_in
from mcx._types import KINDS, Heading
from mcx.analysis.batches import is_missing
from mcx.tables.headings import kind_held
from mcx.text.sections import join_cells


def join_columns(table: Any, holds: Mapping[str, str | None] | None = None) -> Any:
    """Join a title with its body, pros with cons, or a survey's answers, for `analyze`.

    Parameters
    ----------
    table : DataFrame or dict of columns
        Of pandas, polars or pyarrow. Every column must be text, and all are read.
    holds : dict, optional
        For any of the columns, "complaint", "request" or "praise", as a hint to its statements, or None for no
        hint. By default its name decides: "cons" holds complaints.

    Returns
    -------
    list of str
        One text for each row, with line breaks between its filled cells. Each remembers its columns, so its
        statements name theirs. A pandas table gives a Series, under the same index.

    Examples
    --------
    >>> import mcx
    >>> texts = mcx.join_columns({"pros": ["The view"], "cons": ["Parking"]})
    >>> [(each.column, each.kind) for each in mcx.analyze(texts)[0].statements]
    [('pros', 'praise'), ('cons', 'complaint')]
    """
    if not (isinstance(table, Mapping) or (is_table(table) and hasattr(table, "columns"))):
        raise TypeError(f"table must be a data frame or a dict of columns, not a {type(table).__name__}")
    columns, holds = {name: _cells(each, name) for name, each in columns_of(table).items()}, holds or {}
    if len({len(cells) for cells in columns.values()}) != 1:
        raise ValueError("the table must have one column or more, all of one length")
    for name, kind in holds.items():
        if name not in columns:
            raise ValueError(f"holds names {name!r}, but the columns are {list(columns)}")
        if kind not in (*KINDS[:-1], None):
            raise ValueError(f"holds[{name!r}] is {kind!r}; use one of {KINDS[:-1]}, or None")
    headings = tuple(Heading(str(name), holds.get(name, kind_held(str(name)))) for name in columns)
    texts = [join_cells(cells, headings) for cells in zip(*columns.values(), strict=True)]
    if not hasattr(table, "iloc"):
        return texts
    import pandas as pd

    return pd.Series(texts, table.index, dtype=object)  # a string dtype would forget the columns


def _cells(column: Any, name: Any) -> list[str | None]:
    cells = list(texts_in(column, f"the column {name!r}"))
    for row, cell in enumerate(cells):
        if not isinstance(cell, str) and not is_missing(cell):
            raise TypeError(f"row {row} of {name!r} is {cell!r:.40}, not a string or a missing value")
    return [cell if isinstance(cell, str) else None for cell in cells]
