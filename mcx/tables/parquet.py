"""Parquet files, through pyarrow. The fields of a struct become columns such as ``review.text``."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mcx.tables.archives import check_unpacked_size
from mcx.tables.source import Source


class ParquetRows:
    """A struct itself is no column, but it can be read, since a user may want to keep it."""

    def __init__(self, source: Source) -> None:
        self._source, self._paths, self.types = source, dict[str, tuple[str, ...]](), dict[str, Any]()
        with self._open() as file:
            self._add(file.schema_arrow, ())
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked_size(source.name, source.size, sum(group.total_byte_size for group in groups))
        self.columns = [name for name, kind in self.types.items() if not pa.types.is_struct(kind)]

    def rows(self, columns: Sequence[str], warn: bool = True) -> Iterator[Sequence[Any]]:
        outermost = list(dict.fromkeys(self._paths[column][0] for column in columns))
        with self._open() as file:
            for batch in file.iter_batches(256, columns=outermost, use_threads=False):
                yield from zip(*(self._cells(batch, column, warn) for column in columns), strict=True)

    def _add(self, fields: Any, outer: tuple[str, ...]) -> None:
        for field in fields:
            name = ".".join(path := (*outer, field.name))
            self._paths[name], self.types[name] = path, field.type
            if pa.types.is_struct(field.type):
                self._add(field.type, path)

    def _cells(self, batch: Any, column: str, warn: bool) -> list[Any]:
        values = batch[self._paths[column][0]]
        for name in self._paths[column][1:]:
            values = values.flatten()[values.type.get_field_index(name)]  # null wherever the struct is
        with suppress(OverflowError, ValueError):
            return values.to_pylist()
        if warn:
            self._source.warn(
                f"{column!r} has values that Python cannot hold, such as dates after 9999; they are null"
            )
        return list(map(_value_or_none, values))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with self._source.binary() as file:
                yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)  # page by page
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{self._source.name} is damaged or not a Parquet file ({error})") from None


def _value_or_none(scalar: Any) -> Any:
    with suppress(OverflowError, ValueError):
        return scalar.as_py()
