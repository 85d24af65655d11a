"""Records as Parquet, with the fields of the JSON Lines output."""

from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mcx._types import KINDS, POLARITIES, Array, OpinionTable
from mcx.analysis.batches import Batch, Findings
from mcx.tables.cells import as_text

ROW_GROUP_BYTES = 16 << 20

_SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("text", pa.string())])
_OPINION = pa.struct(
    [("target", _SPAN), ("expression", _SPAN), ("polarity", pa.string()), ("confidence", pa.float64())]
)

_STATEMENT = pa.struct(
    [
        *_SPAN,
        ("kind", pa.string()),
        ("confidence", pa.float64()),
        ("general", pa.bool_()),
        ("themes", pa.list_(pa.string())),
        ("column", pa.string()),
    ]
)


class ParquetWriter:
    """`kept` gives each kept column its Arrow type, or None for one that is written as text."""

    def __init__(self, file: IO[bytes], kept: dict[str, Any], classes: list[Any]) -> None:
        # A categorical column is written as its values, since each batch may bring new categories.
        self._kept = kept = {
            name: kind.value_type if isinstance(kind, pa.DictionaryType) else kind
            for name, kind in kept.items()
        }
        self._classes = pa.array(classes)
        self._schema = pa.schema(
            [
                ("row", pa.int64()),
                *((name, pa.string() if kind is None else kind) for name, kind in kept.items()),
                ("text", pa.string()),
                ("sentiment", self._classes.type),
                ("probability", pa.float64()),
                ("opinions", pa.list_(_OPINION)),
                ("statements", pa.list_(_STATEMENT)),
            ]
        )
        self._writer = pq.ParquetWriter(file, self._schema)
        self._waiting: list[pa.RecordBatch] = []

    def write(self, batch: Batch, findings: Findings) -> None:
        blank = findings.sentiments < 0
        columns = [
            pa.array(np.arange(len(blank), dtype=np.int64) + batch.first_row),
            *(
                _kept([cells[at] for cells in batch.cells], kind)
                for at, kind in enumerate(self._kept.values(), 1)
            ),
            _strings(batch.texts),
            self._classes.take(pa.array(findings.sentiments, mask=blank)),
            pa.array(findings.probabilities, mask=blank),
            _opinions(batch, findings.opinions),
            _statements(batch, findings),
        ]
        self._waiting.append(pa.record_batch(columns, schema=self._schema))
        if sum(waiting.nbytes for waiting in self._waiting) >= ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        with self._writer:
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._writer.write_table(pa.Table.from_batches(waiting))


def _opinions(batch: Batch, table: OpinionTable) -> pa.ListArray:
    fields = [
        _spans(batch, table.bounds, table.targets),
        _spans(batch, table.bounds, table.expressions),
        pa.array(POLARITIES).take(pa.array(table.polarities, mask=table.polarities < 0)),
        pa.array(table.confidences),
    ]
    return _lists(table.bounds, fields, _OPINION)


def _statements(batch: Batch, findings: Findings) -> pa.ListArray:
    table, themes = findings.statements, findings.themes
    names = _strings(findings.catalogue.names).take(pa.array(themes.ids))
    fields = [
        *_spans(batch, table.bounds, table.spans).flatten(),
        pa.array(KINDS).take(pa.array(table.kinds)),
        pa.array(table.confidences),
        pa.array(table.general),
        pa.ListArray.from_arrays(pa.array(themes.bounds.astype(np.int32)), names),
        _strings(batch.columns(table)),
    ]
    return _lists(table.bounds, fields, _STATEMENT)


def _lists(bounds: Array, fields: list[pa.Array], kind: pa.StructType) -> pa.ListArray:
    items = pa.StructArray.from_arrays(fields, fields=list(kind))
    return pa.ListArray.from_arrays(pa.array(bounds.astype(np.int32)), items)


def _spans(batch: Batch, bounds: Array, spans: Array) -> pa.StructArray:
    fields = [pa.array(spans[:, 0]), pa.array(spans[:, 1]), _strings(batch.excerpts(bounds, spans))]
    return pa.StructArray.from_arrays(fields, fields=list(_SPAN), mask=pa.array(spans[:, 0] < 0))


def _kept(cells: list[Any], kind: Any) -> pa.Array:
    return _strings(list(map(as_text, cells))) if kind is None else pa.array(cells, kind, from_pandas=True)


def _strings(texts: list[Any]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # Parquet cannot hold a lone surrogate; one "?" for each keeps the offsets
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())
