"""Compiled feature templates: from columns of integers to the CRF's attributes, with no strings."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from mcx._archive import State, stored_array, stored_strings
from mcx._ext.perfect import perfect_hash
from mcx._ext.tables import KeyTable, StringTable, combined
from mcx._kernels.simd import MAX_LANES, aligned_zeros, tile_for
from mcx._types import Array, Coded, Column, bounds_of
from mcx.crf import keys as kernels
from mcx.crf.lattice import Lattice
from mcx.crf.sequences import Sequences
from mcx.crf.weights import Weights

Columns = Mapping[str, Column]
GROWING_TOKENS = 64 * kernels.CHUNK  # whose keys are made at a time in training
MAX_TEMPLATES = 1000
_PART = re.compile(r"(\w+)(?:\[([+-]?\d{1,4})\])?")


def string_keys(strings: Sequence[str]) -> Array:
    """Make a template column from strings. A key depends on its string alone, and is never 0."""
    table = StringTable()
    ids = table.add(strings)
    return table.keys()[ids]


class Templates:
    """Patterns such as ``"word[-1]|tag"``, and the attributes that they have produced so far.

    A pattern joins columns at offsets from the token; no offset means 0, and ``""`` is a bias. Places
    beyond a sequence's ends have values of their own. A column value of 0 switches the pattern off for
    that token. An attribute is known by a 64-bit hash of its pattern and values.
    """

    def __init__(self, patterns: Sequence[str], keys: Array | None = None) -> None:
        if len(patterns) > MAX_TEMPLATES:
            raise ValueError(f"{len(patterns)} templates are more than the limit of {MAX_TEMPLATES}")
        self.patterns = list(patterns)
        self.parts = [_parse(pattern) for pattern in patterns]
        self.columns = list(dict.fromkeys(name for parts in self.parts for name, _ in parts))
        # A loaded model only reads its keys, so the larger table that can grow is made on demand.
        self._keys: KeyTable | Array = np.zeros(0, dtype=np.uint64) if keys is None else keys
        self._frozen: kernels.Table | None = None
        used = [(self.columns.index(name), offset) for parts in self.parts for name, offset in parts]
        atoms = {atom: number for number, atom in enumerate(dict.fromkeys(used))}
        seeds = [_seed(pattern) for pattern in patterns]
        factors = [
            combined(seed, at) | 1
            for seed, parts in zip(seeds, self.parts, strict=True)
            for at in range(len(parts))
        ]
        self._program = kernels.Program(
            np.array([column for column, _ in atoms], np.int64),
            np.array([offset for _, offset in atoms], np.int64),
            np.array([atoms[atom] for atom in used], np.int64),
            np.array(factors, np.uint64),
            bounds_of([len(parts) for parts in self.parts]),
            np.array(seeds, np.uint64),
        )

    def __len__(self) -> int:
        """The number of known attributes."""
        return len(self._keys)

    def encode(self, columns: Columns, bounds: Array, *, grow: bool = False) -> Sequences:
        """Give each token its known attributes, in the patterns' order. With `grow`, learn the new ones."""
        batch = self._batch(columns, bounds)
        if grow:
            return self._learn(batch)
        indptr = np.zeros(bounds[-1] + 1, np.int64)
        attributes = np.empty(bounds[-1] * len(self.parts) + 1, np.int32)
        arguments = (self._program, batch, self._table(), len(self), self._scratch())
        kernels.list_attributes(*arguments, indptr, attributes)
        return Sequences(indptr, attributes[: indptr[-1]], None, bounds, len(self))

    def lattice(self, columns: Columns, bounds: Array, weights: Weights, **constraints: Any) -> Lattice:
        """A quicker ``weights.lattice(self.encode(columns, bounds), **constraints)``."""
        if (rows := weights.float32_rows(1.0)) is None:
            return weights.lattice(self.encode(columns, bounds), **constraints)
        batch, (_, width) = self._batch(columns, bounds), tile_for(weights.n_labels)
        buffer = np.empty(bounds[-1] * weights.n_labels + MAX_LANES, np.float32)
        buffer[-MAX_LANES:] = 0
        arguments = (self._program, batch, self._table(), self._scratch(), rows, width, weights.n_labels)
        kernels.template_scores(*arguments, buffer)
        return weights.constrained(buffer, bounds, **constraints)

    def subset(self, keep: Array) -> "Templates":
        """Keep the attributes that the mask or ascending ids pick, renumbered in order."""
        return Templates(self.patterns, self.keys()[keep])

    def _learn(self, batch: kernels.Batch) -> Sequences:
        self._frozen = None
        table = self._keys = self._keys if isinstance(self._keys, KeyTable) else KeyTable(self._keys)
        total, scratch, filled = batch.bounds[-1], self._scratch(), 0
        counts, attributes = np.empty(total, np.int64), np.empty(total * len(self.parts), np.int32)
        for start in range(0, total, GROWING_TOKENS):
            size = min(GROWING_TOKENS, total - start)
            sequence = int(np.searchsorted(batch.bounds, start, "right")) - 1
            keys = np.empty((len(self.parts), size + -size % kernels.CHUNK), np.uint64)
            kernels.list_keys(self._program, batch, start, sequence, scratch, keys)
            applies = keys[:, :size] != 0
            found = table.add(keys.T[:size][applies.T])  # token by token, so that ids rise through the text
            counts[start : start + size] = applies.sum(axis=0)
            attributes[filled : filled + len(found)] = found
            filled += len(found)
        return Sequences(bounds_of(counts), attributes[:filled], None, batch.bounds, len(self))

    def _batch(self, columns: Columns, bounds: Array) -> kernels.Batch:
        """Lay the columns end to end. Those that share their codes, or have none, go on sharing them."""
        if bounds[0] != 0 or (bounds[1:] < bounds[:-1]).any():
            raise ValueError("sequence bounds must rise from 0")
        total = bounds[-1]
        places = np.arange(total, dtype=np.int32)
        given = [columns[name] for name in self.columns]
        for name, column in zip(self.columns, given, strict=True):
            if len(column) != total:
                raise ValueError(f"the column {name!r} must have one value for each of {total} tokens")
        coded = [each if isinstance(each, Coded) else Coded(np.asarray(each), places) for each in given]
        codes = {id(column.codes): column.codes for column in coded}
        code_starts = {key: total * number for number, key in enumerate(codes)}
        return kernels.Batch(
            _end_to_end([column.values for column in coded], np.uint64),
            _end_to_end(codes.values(), np.uint32),
            bounds_of([len(column.values) for column in coded]),
            np.array([code_starts[id(column.codes)] for column in coded], np.int64),
            np.ascontiguousarray(bounds, np.int64),
        )

    def _scratch(self) -> kernels.Scratch:
        first, second = 2 + len(self._program.columns), len(self.parts)  # rows before the keys, and of them
        words = aligned_zeros((first + 2 * second) * kernels.CHUNK, np.uint64).reshape(-1, kernels.CHUNK)
        numbers = words[first + second :].ravel().view(np.uint32)[: second * kernels.CHUNK]
        return kernels.Scratch(
            words[:2].ravel(), words[2:first].ravel(), words[first : first + second].ravel(), numbers
        )

    def _table(self) -> kernels.Table:
        if self._frozen is None:
            self._frozen = kernels.Table(*perfect_hash(self.keys()))
        return self._frozen

    def keys(self) -> Array:
        return self._keys.keys() if isinstance(self._keys, KeyTable) else self._keys

    def __reduce__(self) -> tuple[type[Self], tuple[list[str], Array]]:
        return type(self), (self.patterns, self.keys())

    def to_state(self) -> State:
        return {"patterns": self.patterns, "keys": self.keys()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        keys = stored_array(state, "keys", np.uint64, (None,))
        templates = cls(stored_strings(state, "patterns"), keys)
        templates._table()  # refuses a key that is listed twice
        return templates


def _end_to_end(arrays: Iterable[Array], dtype: Any) -> Array:
    return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype, casting="unsafe")


def _parse(pattern: str) -> list[tuple[str, int]]:
    parts = []
    for part in pattern.split("|") if pattern else []:
        match = _PART.fullmatch(part.strip())
        if match is None:
            raise ValueError(f"cannot read the template {pattern!r}; write it like 'word[-1]|tag[0]'")
        parts.append((match[1], int(match[2] or 0)))
    return parts


def _seed(pattern: str) -> int:
    return int.from_bytes(hashlib.sha256(pattern.encode()).digest()[:8]) | 1
