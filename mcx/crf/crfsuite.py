"""Read and write CRFsuite's model files. Every count and offset is checked against the file before it is used.

A header, the weights, the labels, the attributes, and then for each label and attribute the numbers of its weights.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcx._archive import require
from mcx._errors import ModelFileError
from mcx._ext.tables import StringTable
from mcx._types import Array, StrPath, bounds_of, owners_of
from mcx.crf.cqdb import read_strings, strings_as_bytes
from mcx.crf.labels import MAX_LABELS
from mcx.crf.weights import MAX_MAGNITUDE, Weights

MAGIC = b"lCRF"
VERSION = 100
STATE, TRANSITION = 0, 1


class Header(NamedTuple):
    """Its fields have the names that CRFsuite prints."""

    magic: bytes
    size: int
    type: bytes
    version: int
    num_features: int  # always 0
    num_labels: int
    num_attrs: int
    off_features: int
    off_labels: int
    off_attrs: int
    off_labelrefs: int
    off_attrrefs: int


class Stored(NamedTuple):
    header: Header
    labels: list[str]
    attributes: StringTable
    weights: Weights


_HEADER = struct.Struct("<4sI4sI8I")
_CHUNK = struct.Struct("<4sII")  # name, size, count
_FEATURE = np.dtype([("type", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])


def is_crfsuite_model(path: StrPath) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_crfsuite_model(path: StrPath) -> Stored:
    # Another kind of file may be large, so it is refused by its start.
    return parse_crfsuite_model(Path(path).read_bytes() if is_crfsuite_model(path) else b"", path)


def parse_crfsuite_model(content: bytes, name: StrPath = "the model") -> Stored:
    try:
        return _parse(content)
    except ModelFileError as error:
        problem = str(error)
    except struct.error:
        problem = "it is damaged (a part lies beyond its end)"
    except UnicodeDecodeError as error:
        problem = f"the name around {error.object[max(0, error.start - 20) : error.end + 20]!r} is not UTF-8"
    except ValueError as error:
        problem = f"it is damaged ({error})"
    raise ModelFileError(f"cannot load {name}: {problem}")


def _parse(content: bytes) -> Stored:
    if not content.startswith(MAGIC):
        raise ModelFileError("it is not a CRFsuite model")
    header = Header(*_HEADER.unpack_from(content))
    if (header.type, header.version) != (b"FOMC", VERSION):
        raise ModelFileError(
            f"it has type {header.type!r} and version {header.version}; only FOMC version {VERSION} is known"
        )
    require(
        header.size == len(content), f"it has {len(content):,} bytes, but its header says {header.size:,}"
    )
    if not 1 <= header.num_labels <= MAX_LABELS:
        raise ModelFileError(f"it has {header.num_labels:,} labels, and a CRF takes 1 to {MAX_LABELS}")
    labels = read_strings(content, header.off_labels, header.num_labels).tolist()
    attributes = read_strings(content, header.off_attrs, header.num_attrs)
    return Stored(
        header, labels, attributes, _weights(content, header.off_features, len(labels), len(attributes))
    )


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


def crfsuite_bytes(labels: Sequence[Any], attributes: StringTable, weights: Weights) -> bytes:
    """The file that CRFsuite would write of this model: without its zeros, or attributes that have no other."""
    if others := [label for label in labels if not isinstance(label, str)]:
        raise ValueError(f"CRFsuite's format holds only strings as labels, not {others[0]!r:.60}")
    weights, kept = weights.pruned()
    sources, targets = np.nonzero(weights.transitions)
    n_states = len(weights.values)
    features = np.zeros(n_states + len(sources), _FEATURE)
    features["type"][n_states:] = TRANSITION
    features["source"] = np.concatenate([owners_of(weights.offsets), sources])
    features["label"] = np.concatenate([weights.labels, targets])
    features["weight"] = np.concatenate([weights.values, weights.transitions[sources, targets]])
    parts = [
        _CHUNK.pack(b"FEAT", _CHUNK.size + features.nbytes, len(features)) + features.tobytes(),
        strings_as_bytes(StringTable(labels)),
        strings_as_bytes(attributes.take(kept.astype(np.int32))),
    ]
    parts[-1] += bytes(-sum(map(len, parts)) % 4)  # what follows starts on a word
    leaving = n_states + bounds_of(np.bincount(sources, minlength=len(labels)))
    # CRFsuite leaves two more places among the labels, once meant for a sequence's start and end.
    for name, bounds, spare in ((b"LFRF", leaving, 2), (b"AFRF", weights.offsets, 0)):
        parts.append(_references(name, _HEADER.size + sum(map(len, parts)), bounds, spare))
    *places, size = (_HEADER.size + bounds_of([len(part) for part in parts])).tolist()
    if size >= 2**32:
        raise ValueError(f"CRFsuite's format holds up to 4 GB, and this model needs {size / 2**30:.1f} GB")
    return b"".join([_HEADER.pack(MAGIC, size, b"FOMC", VERSION, 0, len(labels), len(kept), *places), *parts])


def _references(name: bytes, start: int, bounds: Array, spare: int) -> bytes:
    """The place in the file of a list for each run of weights, then the lists: a count, and the weights' numbers."""
    counts, firsts = np.diff(bounds), bounds[:-1] - bounds[0]
    lists = np.insert(np.arange(bounds[0], bounds[-1]), firsts, counts)
    places = start + _CHUNK.size + 4 * (len(counts) + spare + firsts + np.arange(len(counts)))
    words = np.concatenate([places, np.zeros(spare, np.int64), lists]).astype("<u4")
    return _CHUNK.pack(name, _CHUNK.size + words.nbytes, len(counts) + spare) + words.tobytes()
