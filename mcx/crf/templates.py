"""Compiled feature templates: from columns of integers to the CRF's attributes, with no strings."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from mcx._archive import State, stored_array, stored_strings
from mcx._ext.tables import KeyTable, StringTable
from mcx._ext.templates import FrozenKeys, apply_templates
from mcx._types import Array, bounds_of
from mcx.crf.sequences import Sequences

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
        self._frozen: FrozenKeys | None = None
        used = [(self.columns.index(name), offset) for parts in self.parts for name, offset in parts]
        atoms = {atom: number for number, atom in enumerate(dict.fromkeys(used))}
        self._compiled = (
            np.array(list(atoms), dtype=np.int32).reshape(-1, 2),
            np.array([*(atoms[atom] for atom in used), 0], dtype=np.int32),  # a last bias points at the spare
            bounds_of([len(parts) for parts in self.parts]),
            np.array([_seed(pattern) for pattern in patterns], dtype=np.uint64),
        )

    def __len__(self) -> int:
        """The number of known attributes."""
        return len(self._keys)

    def encode(self, columns: Mapping[str, Array], bounds: Array, *, grow: bool = False) -> Sequences:
        """Give each token its known attributes, in the patterns' order. With `grow`, learn the new ones."""
        if bounds[0] != 0 or (np.diff(bounds) < 0).any():
            raise ValueError("sequence bounds must rise from 0")
        arrays = [_as_keys(columns[name], name, bounds[-1]) for name in self.columns]
        indptr, attributes = apply_templates(arrays, bounds, *self._compiled, self._table(grow))
        return Sequences(indptr, attributes, None, bounds, len(self))

    def subset(self, keep: Array) -> "Templates":
        """Keep the attributes that the mask or ascending ids pick, renumbered in order."""
        return Templates(self.patterns, self._key_array()[keep])

    def _table(self, grow: bool) -> KeyTable | FrozenKeys:
        if grow:
            self._frozen = None
            self._keys = self._keys if isinstance(self._keys, KeyTable) else KeyTable(self._keys)
            return self._keys
        if self._frozen is None:
            self._frozen = FrozenKeys(self._key_array())
        return self._frozen

    def _key_array(self) -> Array:
        return self._keys.keys() if isinstance(self._keys, KeyTable) else self._keys

    def __reduce__(self) -> tuple[type[Self], tuple[list[str], Array]]:
        return type(self), (self.patterns, self._key_array())

    def _state(self) -> State:
        return {"patterns": self.patterns, "keys": self._key_array()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = stored_array(state, "keys", np.uint64, (None,))
        templates = cls(stored_strings(state, "patterns"), keys)
        templates._table(grow=False)  # refuses a key that is listed twice
        return templates


def _as_keys(column: Array, name: str, length: int) -> Array:
    column = np.asarray(column)
    if column.shape != (length,):
        raise ValueError(f"the column {name!r} must have one value for each of {length} tokens")
    return np.ascontiguousarray(column.view(np.uint64) if column.dtype == np.int64 else column, np.uint64)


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
