"""Turn what users pass to a CRF into `Sequences`: feature dicts, rows with templates, or arrays."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from mcx._archive import State, require, stored_array
from mcx._ext.attributes import ItemReader, column_keys, pack, unpack
from mcx._ext.tables import StringTable
from mcx._frames import plain
from mcx._types import Array, bounds_of, owners_of
from mcx.crf.sequences import Sequences
from mcx.crf.templates import Templates
from mcx.crf.weights import MAX_MAGNITUDE

BATCH_TOKENS = 4096

Numbered: TypeAlias = Iterable[tuple[int, Any]]  # sequences, each with its number for error messages


class ItemEncoder:
    """Tokens are feature dicts or lists of strings."""

    def __init__(self, table: StringTable | None = None) -> None:
        self.table = StringTable() if table is None else table

    def __len__(self) -> int:
        return len(self.table)

    def names(self) -> list[str]:
        return self.table.tolist()

    def subset(self, kept: Array) -> "ItemEncoder":
        return ItemEncoder(self.table.take(kept.astype(np.int32)))

    def encode(self, batch: Numbered, grow: bool) -> Sequences:
        reader, bounds = ItemReader(MAX_MAGNITUDE), [0]
        for index, sequence in batch:
            if is_matrix(sequence) and sequence.shape[0]:
                raise ValueError(f"sequence {index} is an array of numbers, but this CRF takes feature dicts")
            try:
                reader.read(sequence)
            except ValueError as error:
                raise ValueError(f"sequence {index}, {error}") from None
            bounds.append(reader.n_tokens)
        return Sequences(*reader.number_attributes(self.table, grow), np.array(bounds, np.int64), len(self))

    def to_state(self) -> State:
        text, lengths = pack(self.table)
        return {"kind": "items", "text": text, "lengths": lengths}

    @classmethod
    def from_state(cls, state: State) -> Self:
        text = stored_array(state, "text", np.uint8, (None,))
        lengths = stored_array(state, "lengths", np.int64, (None,))
        return cls(unpack(text, lengths))


class RowEncoder:
    """Tokens are rows of strings, and templates join them. Names are kept only to be read by people."""

    def __init__(self, templates: Templates, named: ItemEncoder | None = None) -> None:
        if len(set(templates.patterns)) < len(templates.patterns):
            raise ValueError("a template is listed twice")
        self.templates, self.named = templates, ItemEncoder() if named is None else named
        self.places = {name: int(name) if name.isdecimal() else name for name in templates.columns}

    def __len__(self) -> int:
        return len(self.templates)

    def names(self) -> list[str]:
        return self.named.names()

    def subset(self, kept: Array) -> "RowEncoder":
        return RowEncoder(self.templates.subset(kept), self.named.subset(kept))

    def encode(self, batch: Numbered, grow: bool) -> Sequences:
        rows: list[Any] = []
        indices, ends = [], [0]
        for index, sequence in batch:
            rows.extend(sequence)
            indices.append(index)
            ends.append(len(rows))
        bounds = np.array(ends, np.int64)
        columns = {name: np.empty(len(rows), np.uint64) for name in self.places}
        for name, place in self.places.items():
            if (bad := column_keys(rows, place, columns[name])) >= 0:
                owner = owners_of(bounds)[bad]
                raise ValueError(
                    f"sequence {indices[owner]}, token {bad - ends[owner]}: the templates need a row"
                    f" with a string in column {place!r}, but found {rows[bad]!r:.60}"
                )
        sequences = self.templates.encode(columns, bounds, grow=grow)
        if grow:
            self.named.table.add(self._new_names(rows, sequences))
        return sequences

    def _new_names(self, rows: list[Any], sequences: Sequences) -> list[str]:
        """Spell each new attribute, as ``0[-1]|0[0]:the|soup``, from the place where it first stands."""
        # While growing, each token has one entry for each template, and new ids come in rising order.
        newest = np.maximum.accumulate(np.concatenate([[len(self.named) - 1], sequences.attributes]))
        tokens, templates = np.divmod(np.flatnonzero(np.diff(newest)), max(1, len(self.templates.patterns)))
        owners = owners_of(sequences.bounds)[tokens]
        firsts, lasts = sequences.bounds[owners], sequences.bounds[owners + 1] - 1
        cells = {
            name: np.array([_escaped(row[at]) for row in rows], object) for name, at in self.places.items()
        }
        names = np.array([f"{pattern}:" for pattern in self.templates.patterns], object)[templates]
        for template, parts in enumerate(self.templates.parts):
            chosen = np.flatnonzero(templates == template)
            for number, (column, offset) in enumerate(parts):
                wanted = tokens[chosen] + offset
                nearest = wanted.clip(firsts[chosen], lasts[chosen])
                values, beyond = cells[column][nearest], wanted - nearest
                values[beyond != 0] = [f"\\{distance:+}" for distance in beyond[beyond != 0].tolist()]
                names[chosen] += "|" + values if number else values
        return names.tolist()

    def to_state(self) -> State:
        return {**self.named.to_state(), "kind": "rows", "templates": self.templates.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        require(isinstance(state["templates"]["patterns"], list), "the templates are no list")
        encoder = cls(Templates.from_state(state["templates"]), ItemEncoder.from_state(state))
        require(len(encoder.named) == len(encoder), "attributes and their names differ in number")
        return encoder


def _escaped(cell: str | bytes) -> str:
    text = cell.decode() if isinstance(cell, bytes) else cell
    return text.replace("\\", "\\\\").replace("|", "\\|")


class MatrixEncoder:
    """Each sequence is a dense or sparse array, with a row for each token."""

    def __init__(self, width: int) -> None:
        self.width = width

    def __len__(self) -> int:
        return self.width

    def names(self) -> list[str]:
        return [f"x{column}" for column in range(self.width)]

    def encode(self, batch: Numbered, grow: bool) -> Sequences:
        return Sequences.joined([self._encode_one(index, matrix) for index, matrix in batch], self.width)

    def _encode_one(self, index: int, matrix: Any) -> Sequences:
        if not is_matrix(matrix) and len(matrix) == 0:
            matrix = np.empty((0, self.width))
        if not is_matrix(matrix) or matrix.shape[1] != self.width:
            found = f"has shape {matrix.shape}" if is_matrix(matrix) else "is no array of numbers"
            raise ValueError(f"sequence {index} {found}, but this CRF takes arrays of {self.width} columns")
        if isinstance(matrix, np.ndarray):
            tokens, columns = np.nonzero(matrix)
            indptr = np.searchsorted(tokens, np.arange(len(matrix) + 1))
            values = np.asarray(matrix)[tokens, columns]
        else:
            matrix = matrix.tocsr()
            indptr, columns, values = matrix.indptr, matrix.indices[: matrix.nnz], matrix.data[: matrix.nnz]
        values = values.astype(np.float64)
        if not (usable := (np.abs(values) <= MAX_MAGNITUDE) & (columns >= 0) & (columns < self.width)).all():
            bad = usable.argmin()
            raise ValueError(
                f"sequence {index}, token {owners_of(indptr)[bad]}: column {columns[bad]} is {values[bad]};"
                f" use finite numbers up to {MAX_MAGNITUDE:g} in {self.width} columns"
            )
        bounds = bounds_of([matrix.shape[0]])
        return Sequences(indptr.astype(np.int64), columns.astype(np.int32), values, bounds, self.width)

    def to_state(self) -> State:
        return {"kind": "arrays", "width": self.width}

    @classmethod
    def from_state(cls, state: State) -> Self:
        require(type(state["width"]) is int, "the number of columns is no integer")
        return cls(state["width"])


Encoder: TypeAlias = ItemEncoder | RowEncoder | MatrixEncoder
KINDS: dict[str, type[Encoder]] = {"items": ItemEncoder, "rows": RowEncoder, "arrays": MatrixEncoder}


def is_matrix(sequence: Any) -> bool:
    if isinstance(sequence, list):
        return False
    sparse = sys.modules.get("scipy.sparse")  # slow to import, and whoever passes its arrays has done so
    is_array = isinstance(sequence, np.ndarray) or (sparse is not None and sparse.issparse(sequence))
    return is_array and sequence.ndim == 2 and sequence.dtype.kind in "biuf"


def length_of(sequence: Any) -> int:
    """Count the tokens of a sequence that `numbered` gave."""
    return len(sequence) if isinstance(sequence, list) else sequence.shape[0]


def numbered(X: Any) -> Iterator[tuple[int, Any]]:
    """Yield each sequence with its number, as a list or an array of numbers."""
    if isinstance(X, str | bytes | Mapping) or is_matrix(X) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a list of sequences, not {type(X).__name__}; put a single one in a list")
    for index, sequence in enumerate(plain(X)):
        if isinstance(sequence, list) or is_matrix(sequence):
            yield index, sequence
        elif isinstance(sequence, ItemReader):  # such as our own ItemSequence
            yield index, sequence.as_dicts(adding=True)
        elif type(sequence).__name__ == "ItemSequence":  # python-crfsuite's, which shows a repeated name once
            yield index, sequence.items()
        elif isinstance(sequence, Iterable) and not isinstance(sequence, str | bytes | Mapping):
            yield index, list(sequence)
        else:
            raise ValueError(f"sequence {index} must be a list of tokens, not {sequence!r:.60}")


def encoder_for(sequences: Numbered, templates: Sequence[str] | None) -> tuple[Encoder, Numbered]:
    """Choose by the first sequence that has a token. Also returns the sequences, none used up."""
    if templates is not None:
        return RowEncoder(Templates(templates)), sequences
    rest, seen = iter(sequences), []
    for index, sequence in rest:
        seen.append((index, sequence))
        if length_of(sequence):
            break
    first: Any = seen[-1][1] if seen else []
    return MatrixEncoder(first.shape[1]) if is_matrix(first) else ItemEncoder(), chain(seen, rest)


def encode_batches(encoder: Encoder, sequences: Numbered, grow: bool = False) -> Iterator[Sequences]:
    """Encode a few thousand tokens at a time, drawing each sequence only when it is needed."""
    rest = iter(sequences)

    def batch(first: tuple[int, Any]) -> Numbered:
        n_tokens = 0
        for index, sequence in chain([first], rest):
            yield index, sequence
            n_tokens += length_of(sequence)
            if n_tokens >= BATCH_TOKENS:
                return

    for first in rest:
        yield encoder.encode(batch(first), grow)
