"""Kernels that apply templates: to a few dozen tokens at a time, each token in a lane of its own.

An atom is a column at an offset from the token. A template's key is ``seed + Σ atom · factor``, with one odd
factor for each place in the template, or 0 if any of its atoms is 0. Model files hold such keys.
"""

from typing import Any, NamedTuple

import numpy as np

from mcx._ext.perfect import BASE_FACTOR, PILOT_FACTOR
from mcx._kernels.jit import kernel, step
from mcx._kernels.simd import at, full, load, prefetch, store, tile_for
from mcx._kernels.simd_words import as_words, least, repeated, store_low, where_below
from mcx._types import Array
from mcx.crf.scores import row_width

CHUNK = 32
# A tile: only its length matters, which tells Numba the number of lanes at compile time.
TOKENS = (0,) * CHUNK
_TILE_4, _TILE_8, _TILE_16, _TILE_24, _TILE_32 = (tile_for(width)[0] for width in (4, 8, 16, 24, 32))
OUTSIDE = 0x6A09E667F3BCC908  # plus the signed distance beyond the sequence's edge
_BASE, _STEP = np.uint64(BASE_FACTOR), np.uint64(PILOT_FACTOR)


class Program(NamedTuple):
    """Template t has the atoms ``parts[part_bounds[t]:part_bounds[t + 1]]``."""

    columns: Array  # int64, per atom
    offsets: Array  # int64, per atom
    parts: Array  # int64
    factors: Array  # uint64, per part
    part_bounds: Array  # int64
    seeds: Array  # uint64, per template


class Batch(NamedTuple):
    """Column c at token t is ``values[value_starts[c] + codes[code_starts[c] + t]]``."""

    values: Array  # uint64
    codes: Array  # uint32
    value_starts: Array  # int64
    code_starts: Array  # int64
    bounds: Array


class Scratch(NamedTuple):
    """Rows of CHUNK."""

    edges: Array  # uint64: the tokens before each one in its sequence, and those after it
    atoms: Array  # uint64
    keys: Array  # uint64, per template
    numbers: Array  # uint32, per template


class Table(NamedTuple):
    """See `mcx._ext.perfect`."""

    pilots: Array
    entries: Array
    salt: int  # uint64


@step
def _mark_outside(atom: int, offset: int, scratch: Scratch) -> None:
    if offset == 0:
        return
    side, sign = (0, 1) if offset < 0 else (CHUNK, -1)
    room, inside = load(TOKENS, scratch.edges, side), load(TOKENS, scratch.atoms, atom * CHUNK)
    store(
        scratch.atoms,
        atom * CHUNK,
        where_below(room, -sign * offset, room * sign + (OUTSIDE + offset), inside),
    )


@step
def _read_atoms(program: Program, batch: Batch, first: int, sequence: int, scratch: Scratch) -> int:
    """Read the chunk from token `first`, which is not before `sequence`. Return the chunk's last sequence."""
    for lane in range(min(CHUNK, batch.bounds[-1] - first)):
        while at(batch.bounds, sequence + 1) <= first + lane:
            sequence += 1
        scratch.edges[lane] = first + lane - at(batch.bounds, sequence)
        scratch.edges[CHUNK + lane] = at(batch.bounds, sequence + 1) - 1 - first - lane
    for atom in range(len(program.columns)):
        column, start = at(program.columns, atom), first + at(program.offsets, atom)
        values, codes = batch.values[at(batch.value_starts, column) :], at(batch.code_starts, column) + start
        for lane in range(max(0, -start), min(CHUNK, batch.bounds[-1] - start)):
            scratch.atoms[np.uint64(atom * CHUNK + lane)] = at(values, at(batch.codes, codes + lane))
    for atom in range(len(program.columns)):
        _mark_outside(atom, at(program.offsets, atom), scratch)
    return sequence


@step
def _keys(program: Program, template: int, atoms: Array) -> Any:
    keys, smallest = repeated(TOKENS, at(program.seeds, template)), repeated(TOKENS, 1)
    for part in range(at(program.part_bounds, template), at(program.part_bounds, template + 1)):
        values = load(TOKENS, atoms, at(program.parts, part) * CHUNK)
        keys, smallest = keys + values * at(program.factors, part), least(smallest, values)
    return where_below(smallest, 1, 0, keys)


@step
def _look_up(program: Program, table: Table, unknown: int, scratch: Scratch) -> None:
    """Write the number of each template's attribute at each token, or `unknown`, which is above them all."""
    n_buckets, n_entries = np.uint32(len(table.pilots)), np.uint32(len(table.entries))
    numbers = scratch.numbers  # first buckets, then pilots, then places among the entries
    for template in range(len(program.seeds)):
        keys = _keys(program, template, scratch.atoms)
        keys = (keys ^ (keys >> 32)) * table.salt
        store(scratch.keys, template * CHUNK, keys)
        # A 32-bit hash times n, shifted down by 32, falls in range(n) without a division.
        store_low(numbers, template * CHUNK, (keys >> 32) * n_buckets >> 32)
    for cell in range(len(numbers)):
        numbers[cell] = at(table.pilots, numbers[cell])
    for row in range(0, len(numbers), CHUNK):
        keys, factors = load(TOKENS, scratch.keys, row), as_words(load(TOKENS, numbers, row)) * _STEP + _BASE
        store_low(numbers, row, (keys * factors >> 32) * n_entries >> 32)
        store(scratch.keys, row, keys >> 24 << 32)
    for cell in range(len(numbers)):  # only an entry's own key cancels its upper half
        scratch.keys[cell] ^= at(table.entries, numbers[cell])
    for row in range(0, len(numbers), CHUNK):
        store_low(numbers, row, least(load(TOKENS, scratch.keys, row), unknown))


@kernel
def list_keys(
    program: Program, batch: Batch, start: int, sequence: int, scratch: Scratch, keys: Array
) -> None:
    """Fill `keys`, which is templates by tokens, for whole chunks of tokens from `start`, in `sequence`, on."""
    for first in range(0, keys.shape[1], CHUNK):
        sequence = _read_atoms(program, batch, start + first, sequence, scratch)
        for template in range(len(program.seeds)):
            store(keys[template], first, _keys(program, template, scratch.atoms))


@kernel
def list_attributes(
    program: Program,
    batch: Batch,
    table: Table,
    unknown: int,
    scratch: Scratch,
    indptr: Array,
    attributes: Array,
) -> None:
    """Write the known attributes of each token. `attributes` has room for all, and one more."""
    sequence = filled = 0
    for first in range(0, batch.bounds[-1], CHUNK):
        sequence = _read_atoms(program, batch, first, sequence, scratch)
        _look_up(program, table, unknown, scratch)
        for lane in range(min(CHUNK, batch.bounds[-1] - first)):
            for template in range(len(program.seeds)):
                number = at(scratch.numbers, template * CHUNK + lane)
                # Always write, but move on only past a known attribute, so that there is no branch.
                attributes[np.uint64(filled)] = number
                filled += number != unknown
            indptr[first + lane + 1] = filled


@step
def _sum_rows(
    tile: tuple[int, ...],
    numbers: Array,
    rows: Array,
    width: int,
    n_tokens: int,
    n_labels: int,
    scores: Array,
) -> None:
    width = row_width(tile, width)
    for token in range(n_tokens):
        for lane in range(0, width, len(tile)):
            summed = other = full(tile, 0)
            for cell in range(token, len(numbers), CHUNK):
                summed, other = other, summed + load(tile, rows, at(numbers, cell) * width + lane)
            store(scores, token * n_labels + lane, summed + other)


@kernel
def template_scores(
    program: Program,
    batch: Batch,
    table: Table,
    scratch: Scratch,
    rows: Array,
    width: int,
    n_labels: int,
    scores: Array,
) -> None:
    """Like `dense_scores`, with no list of attributes between. The last of the padded `rows` is all zeros.

    It holds the sums for every tile, so that the look-up, which is slow to compile, is compiled once.
    """
    sequence = 0
    for first in range(0, batch.bounds[-1], CHUNK):
        sequence = _read_atoms(program, batch, first, sequence, scratch)
        _look_up(program, table, len(rows) // width - 1, scratch)
        for number in scratch.numbers:
            prefetch(rows, number * width)
            if width > 16:
                prefetch(rows, number * width + 16)
        count, out = min(CHUNK, batch.bounds[-1] - first), scores[first * n_labels :]
        if width == 4:
            _sum_rows(_TILE_4, scratch.numbers, rows, width, count, n_labels, out)
        elif width == 8:
            _sum_rows(_TILE_8, scratch.numbers, rows, width, count, n_labels, out)
        elif width == 16:
            _sum_rows(_TILE_16, scratch.numbers, rows, width, count, n_labels, out)
        elif width == 24:
            _sum_rows(_TILE_24, scratch.numbers, rows, width, count, n_labels, out)
        else:
            _sum_rows(_TILE_32, scratch.numbers, rows, width, count, n_labels, out)
