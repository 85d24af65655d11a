"""CQDB, the table of strings inside CRFsuite's model files.

A header, the places of 256 hash tables, a record for each string, those tables, and then the place of each record.
Places count from the header. A record is the string's number, its length with a final NUL, and those bytes.
"""

import struct

import numpy as np

from mcx._archive import require
from mcx._ext.attributes import pack, unpack
from mcx._ext.cqdb import hashes, probed
from mcx._ext.tables import StringTable
from mcx._types import Array, bounds_of, items_in, owners_of

_HEADER = struct.Struct("<4sIIIII")  # name, size, flags, byte order; count and place of the records' places
_BYTE_ORDER = 0x62445371
_N_TABLES, _PAIR = 256, 8  # all but the strings are pairs of 32-bit numbers
_FIRST_RECORD = _HEADER.size + _N_TABLES * _PAIR


def read_strings(content: bytes, start: int, count: int) -> StringTable:
    """Read the table at `start`, checking every place before it is used."""
    name, size, _, _, listed, index_at = _HEADER.unpack_from(content, start)
    require(name == b"CQDB" and start + size <= len(content), "a string table is missing")
    require(listed == count and index_at + 4 * count <= size, "a string table has the wrong length")
    table = np.frombuffer(content, np.uint8, size, start)
    places = np.frombuffer(content, "<u4", count, start + index_at).astype(np.int64)
    require((places + _PAIR <= size).all(), "a name is cut short")
    numbers, lengths = table[places[:, None] + np.arange(_PAIR)].view("<u4").astype(np.int64).T
    ends = places + _PAIR + lengths
    # Records that overlap could unpack to the square of the file's size, so their total is checked too.
    whole = (numbers == np.arange(count)) & (lengths > 0) & (ends <= size)
    require(whole.all() and lengths.sum() <= size and not table[ends - 1].any(), "a name is cut short")
    return unpack(table[items_in(places + _PAIR, lengths - 1)[0]], lengths - 1)


def strings_as_bytes(strings: StringTable) -> bytes:
    """Lay the strings out as CRFsuite does, byte for byte."""
    text, lengths = pack(strings)
    if not text.all():
        name = strings[int(owners_of(bounds_of(lengths))[text.argmin()])]
        raise ValueError(f"CRFsuite's format cannot hold {name!r:.60}, since a NUL ends a name there")
    bounds = bounds_of(_PAIR + lengths + 1)
    starts, records = bounds[:-1], np.zeros(bounds[-1], np.uint8)
    records[starts[:, None] + np.arange(_PAIR)] = _pairs(np.arange(len(starts)), lengths + 1).view(np.uint8)
    records[items_in(starts + _PAIR, lengths)[0]] = text

    # A hash's lowest byte chooses the table, which is half full, and the rest of it the slot.
    codes = hashes(records, starts + _PAIR, lengths + 1).astype(np.int64)
    tables = codes % _N_TABLES
    sizes = 2 * np.bincount(tables, minlength=_N_TABLES)
    table_bounds = bounds_of(sizes)
    slots = np.zeros((table_bounds[-1], 2), "<u4")
    homes = table_bounds[tables] + codes // _N_TABLES % sizes[tables]
    slots[probed(homes, tables, table_bounds)] = _pairs(codes, _FIRST_RECORD + starts)

    table_places = _FIRST_RECORD + len(records) + _PAIR * table_bounds
    index = (_FIRST_RECORD + starts).astype("<u4")
    size, index_at = table_places[-1] + index.nbytes, table_places[-1] if len(index) else 0
    header = _HEADER.pack(b"CQDB", size, 0, _BYTE_ORDER, len(index), index_at)
    parts = (_pairs(table_places[:-1] * (sizes > 0), sizes), records, slots, index)
    return header + b"".join(part.tobytes() for part in parts)


def _pairs(first: Array, second: Array) -> Array:
    return np.stack([first, second], axis=1).astype("<u4")
