"""A batch's records as JSON, put together column by column in compiled code that releases the GIL."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from mcx._ext import rows
from mcx._ext.rows import Strings, floats, joined, listed
from mcx._types import KINDS, POLARITIES, Array, owners_of
from mcx.analysis.batches import Batch, Findings
from mcx.tables.cells import as_text

# As UTF-8. Patterns that start with a literal are searched far faster than one with alternatives.
_UNSAFE_IN_JSON = [re.compile(each) for each in (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xe2\x80[\xa8\xa9]")]


def encoded_json(text: str) -> bytes:
    """With escapes for a lone surrogate, for what a terminal would obey, and for what some take for a line's end."""
    content = text.encode(errors="backslashreplace")
    for pattern in _UNSAFE_IN_JSON:
        content = pattern.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), content)
    return content


class JsonRows:
    """Each method gives a string for each row of the batch."""

    def __init__(self, batch: Batch, findings: Findings) -> None:
        self._batch, self._findings = batch, findings
        self._codes, self._bounds = batch.code_points()

    def lines(self, kept_names: Sequence[str]) -> Strings:
        """Whole records. The batch's cells are its text, and then those that are kept."""
        batch, findings = self._batch, self._findings
        whole = np.stack([self._bounds[:-1], self._bounds[1:]], axis=1)
        return joined(
            b'{"row": ',
            _integers(batch.first_row + np.arange(len(whole))),
            self._kept(kept_names),
            b', "text": ',
            joined(rows.quoted(self._codes, whole), nulls=np.array([text is None for text in batch.texts])),
            b', "sentiment": ',
            _chosen([*findings.classes, None], findings.sentiments),
            b', "probability": ',
            joined(floats(findings.probabilities), nulls=findings.sentiments < 0),
            b', "opinions": ',
            self.opinions(),
            b', "statements": ',
            self.statements(),
            b"}\n",
        )

    def opinions(self) -> Strings:
        table = self._findings.opinions
        target, expression = (
            joined(*self._span(table.bounds, spans), b"}", nulls=spans[:, 0] < 0)
            for spans in (table.targets, table.expressions)
        )
        judged = (b', "polarity": ', _chosen([*POLARITIES, None], table.polarities))
        sure = (b', "confidence": ', floats(table.confidences))
        return listed(
            joined(b'{"target": ', target, b', "expression": ', expression, *judged, *sure, b"}"),
            table.bounds,
        )

    def statements(self) -> Strings:
        table, themes = self._findings.statements, self._findings.themes
        columns = self._batch.columns(table)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(columns))}
        each = joined(
            *self._span(table.bounds, table.spans),
            b', "kind": ',
            _chosen(KINDS, table.kinds),
            b', "confidence": ',
            floats(table.confidences),
            b', "general": ',
            _chosen([False, True], table.general),
            b', "themes": ',
            listed(_chosen(self._findings.catalogue.names, themes.ids), themes.bounds),
            b', "column": ',
            _chosen(numbers, [*map(numbers.__getitem__, columns)]),
            b"}",
        )
        return listed(each, table.bounds)

    def _span(self, bounds: Array, spans: Array) -> tuple[Strings | bytes, ...]:
        """The start of an object for each span. Row i owns spans ``bounds[i]:bounds[i + 1]``."""
        words = rows.quoted(self._codes, spans.clip(0) + self._bounds[owners_of(bounds), None])
        return (
            b'{"start": ',
            _integers(spans[:, 0]),
            b', "end": ',
            _integers(spans[:, 1]),
            b', "text": ',
            words,
        )

    def _kept(self, names: Sequence[str]) -> Strings | bytes:
        if not names:
            return b""
        keys = [f", {encode_basestring(name)}: " for name in names]
        fields = [
            "".join([key + _json_cell(cell) for key, cell in zip(keys, cells[1:], strict=False)])
            for cells in self._batch.cells
        ]
        # JSON holds no raw line break, so one can part the rows while they are encoded together.
        return rows.chosen(
            encoded_json("\n".join(fields)).split(b"\n"), np.arange(len(fields), dtype=np.int64)
        )


def _integers(values: Array) -> Strings:
    return rows.integers(values.astype(np.int64, copy=False))


def _chosen(choices: Iterable[Any], codes: Any) -> Strings:
    return rows.chosen(
        [encoded_json(_json_cell(each)) for each in choices], np.ascontiguousarray(codes, np.int64)
    )


def _json_cell(cell: Any) -> str:
    if isinstance(cell, str):
        return encode_basestring(cell)
    return json.dumps(_finite(cell), ensure_ascii=False, default=as_text)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, at any depth."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
