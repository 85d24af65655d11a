"""Read CRFsuite's model files. Every count and offset is checked against the file before it is used."""

import struct
from pathlib import Path

import numpy as np

from mcx._archive import require
from mcx._errors import ModelFileError
from mcx._ext.tables import StringTable
from mcx._types import StrPath, bounds_of
from mcx.crf.labels import MAX_LABELS
from mcx.crf.weights import MAX_MAGNITUDE, Weights

MAGIC = b"lCRF"
VERSION = 100
STATE, TRANSITION = 0, 1

# magic, size, type, version; counts of features (always 0), labels and attributes; five offsets
_HEADER = struct.Struct("<4sI4sI8I")
_CHUNK = struct.Struct("<4sII")  # name, size, count
# name, size, flags, byte order, count and offset of the id-to-offset array
_TABLE = struct.Struct("<4sIIIII")
_RECORD = struct.Struct("<II")  # id, length with the final NUL
_FEATURE = np.dtype([("type", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])


def is_crfsuite_model(path: StrPath) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_crfsuite_model(path: StrPath) -> tuple[list[str], StringTable, Weights]:
    """Return the labels, the attributes and the weights."""
    try:
        if not is_crfsuite_model(path):
            raise ModelFileError("it is not a CRFsuite model")
        return _parse(Path(path).read_bytes())
    except ModelFileError as error:
        raise ModelFileError(f"cannot load {path}: {error}") from None
    except struct.error:
        raise ModelFileError(f"cannot load {path}: it is damaged (a part lies beyond its end)") from None
    except UnicodeDecodeError as error:
        raise ModelFileError(f"cannot load {path}: the name {error.object!r:.60} is not UTF-8") from None


def _parse(content: bytes) -> tuple[list[str], StringTable, Weights]:
    _, size, kind, version, _, n_labels, n_attributes, features_at, labels_at, names_at, _, _ = (
        _HEADER.unpack_from(content)
    )
    if (kind, version) != (b"FOMC", VERSION):
        raise ModelFileError(
            f"it has type {kind!r} and version {version}; only FOMC version {VERSION} is known"
        )
    require(size == len(content), f"it has {len(content):,} bytes, but its header says {size:,}")
    if not 1 <= n_labels <= MAX_LABELS:
        raise ModelFileError(f"it has {n_labels:,} labels, and a CRF takes 1 to {MAX_LABELS}")
    labels = _strings(content, labels_at, n_labels)
    table = StringTable(_strings(content, names_at, n_attributes))
    require(len(set(labels)) == n_labels and len(table) == n_attributes, "a name is listed twice")
    return labels, table, _weights(content, features_at, n_labels, n_attributes)


def _strings(content: bytes, start: int, count: int) -> list[str]:
    name, size, _, _, listed, index_at = _TABLE.unpack_from(content, start)
    require(name == b"CQDB" and start + size <= len(content), "a string table is missing")
    require(listed == count and index_at + 4 * count <= size, "a string table has the wrong length")
    table = content[start : start + size]
    strings, room = [], size
    for number, offset in enumerate(struct.unpack_from(f"<{count}I", table, index_at)):
        stored, length = _RECORD.unpack_from(table, offset)
        end = offset + _RECORD.size + length
        room -= length  # records that overlap could otherwise unpack to the square of the file's size
        require(
            stored == number and length and room >= 0 and table[end - 1 : end] == b"\0", "a name is cut short"
        )
        strings.append(table[end - length : end - 1].decode())
    return strings


def _weights(content: bytes, start: int, n_labels: int, n_attributes: int) -> Weights:
    name, size, count = _CHUNK.unpack_from(content, start)
    fits = size == _CHUNK.size + count * _FEATURE.itemsize and start + size <= len(content)
    require(name == b"FEAT" and fits, "its list of weights has the wrong length")
    features = np.frombuffer(content, _FEATURE, count, start + _CHUNK.size)
    kinds, sources, labels = (features[field].astype(np.int64) for field in ("type", "source", "label"))
    known = (
        (kinds <= TRANSITION)
        & (sources < np.where(kinds == STATE, n_attributes, n_labels))
        & (labels < n_labels)
    )
    require(known.all(), "a weight belongs to no attribute or label")
    values = features["weight"].astype(np.float64)
    require((np.abs(values) <= MAX_MAGNITUDE).all(), "a weight is not finite, or too large")
    cells, order = np.unique((kinds * n_attributes + sources) * n_labels + labels, return_index=True)
    require(len(cells) == count, "a weight is listed twice")
    states, steps = order[kinds[order] == STATE], order[kinds[order] == TRANSITION]
    transitions = np.zeros((n_labels, n_labels))
    transitions[sources[steps], labels[steps]] = values[steps]
    offsets = bounds_of(np.bincount(sources[states], minlength=n_attributes))
    return Weights(offsets, labels[states].astype(np.int32), values[states], transitions)
