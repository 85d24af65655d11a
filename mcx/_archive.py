"""The model file: a ZIP of one versioned JSON manifest and plain NumPy arrays. Nothing is pickled."""

import copyreg
import io
import json
import math
import os
import pkgutil
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np

from mcx._errors import ModelFileError
from mcx._files import replacing
from mcx._types import Array, StrPath

# Version 2 adds fields and classes that release 1.0 would pass over. Whatever version 1 lacks has a default.
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
MAX_NESTING = 32
# A file may unpack to the larger of these two. `save` stops compressing before it would exceed them.
FREE_UNPACKED_BYTES = 128 << 20
MAX_EXPANSION = 50
# Several parts of an analyser hold the same vectors. So an array this large is stored once, for this many uses.
SHARED_BYTES, MAX_USES = 1 << 16, 8

# The only classes that a file can name, and their modules. A stored name never changes.
REGISTRY = {
    "Analyzer": "mcx.analysis.analyzer",
    "CRF": "mcx.crf.estimator",
    "ConlluParser": "mcx.syntax.backends",
    "MarkovChainClassifier": "mcx.markov",
    "Parser": "mcx.syntax.parser",
    "SentimentClassifier": "mcx.sentiment.classifier",
    "SpacyParser": "mcx.syntax.backends",
    "StanzaParser": "mcx.syntax.backends",
    "TargetExtractor": "mcx.targets.extractor",
    "TermSelector": "mcx.selection",
    "ThemeModel": "mcx.themes.model",
    "Vectorizer": "mcx.text.vectorizer",
}

# Values are JSON scalars, lists, tuples, dicts with string keys, arrays and registered models.
State: TypeAlias = dict[str, Any]
Model = TypeVar("Model", bound="Saveable")


class Saveable:
    """A model that `save` writes and `mcx.load` reads.

    Its pickle holds its public name, its public attributes and the state that `save` would write. So the
    private classes inside a model are free to change.
    """

    # The private attributes that `_from_state` rebuilds. A model is fitted once it has the first.
    _fitted_parts: ClassVar[tuple[str, ...]] = ()

    def _state(self) -> State:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: State) -> Self:
        """Rebuild a model from an untrusted state, checking all that a kernel will rely on."""
        raise NotImplementedError

    def save(self, path: StrPath) -> None:
        """Write the fitted model to `path`, whole or not at all. `mcx.load` reads it back.

        Parameters
        ----------
        path : path
            A file that is already there is replaced.
        """
        members: dict[str, bytes] = {}
        manifest = {"format": "mcx", "version": FORMAT_VERSION, "model": _encode(self, members)}
        members = {MANIFEST: json.dumps(manifest).encode(), **members}
        packed = _pack(members, zipfile.ZIP_DEFLATED)
        if sum(map(len, members.values())) > _unpacked_limit(len(packed)):
            packed = _pack(members, zipfile.ZIP_STORED)
        with replacing(path) as file:
            file.write(packed)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        kind = type(self)
        # A user's subclass is named as pickle would name it.
        named = _PublicClass(kind.__name__) if kind is _registered_class(self) else kind
        return copyreg._reconstructor, (named, object, None), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> Any:
        if not self._fitted_parts or vars(self).get(self._fitted_parts[0]) is None:
            return FORMAT_VERSION, dict(vars(self)), None
        attributes = {name: value for name, value in vars(self).items() if name not in self._fitted_parts}
        return FORMAT_VERSION, attributes, self._state()

    def __setstate__(self, pickled: Any) -> None:
        if isinstance(pickled, dict):  # release 1.0 pickled the attributes as they were
            pickled = 1, {name: value for name, value in pickled.items() if name != "_sklearn_version"}, None
        version, attributes, state = pickled
        if version > FORMAT_VERSION:
            raise ModelFileError(
                f"the pickle has format version {version}, newer than {FORMAT_VERSION}; upgrade mcx"
            )
        if state is not None:
            vars(self).update(vars(_registered_class(self)._from_state(state)))
        vars(self).update(attributes)

    def __copy__(self) -> Self:
        """Share the fitted parts, which never change, and skip the round trip that pickling makes."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


class _PublicClass:
    """Unpickles as the class ``mcx.<name>``, whichever module holds it by then."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"mcx:{self.name}",)


def _registered_class(value: Any) -> Any:
    """The class in REGISTRY that `value` belongs to, or None."""
    return next(
        (kind for kind in type(value).__mro__ if REGISTRY.get(kind.__name__) == kind.__module__), None
    )


def load(path: StrPath) -> Any:
    """Read a model that its `save` method wrote.

    Parameters
    ----------
    path : path

    Returns
    -------
    model
        Of the class that was saved, such as `CRF` or `SentimentClassifier`, and ready to use.

    Raises
    ------
    ModelFileError
        If the file is damaged, is not a model, or comes from a newer mcx.

    Examples
    --------
    >>> mcx.Vectorizer().fit(["quiet fan"]).save("terms.mcx")
    >>> mcx.load("terms.mcx").get_feature_names_out().tolist()
    ['fan', 'quiet', 'quiet fan']
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive, os.fstat(file.fileno()).st_size)
        except ModelFileError as error:
            raise ModelFileError(f"cannot load {path}: {error}") from None
        except _SIGNS_OF_DAMAGE as error:
            raise ModelFileError(
                f"cannot load {path}: it is damaged or not an mcx model ({error})"
            ) from error


def load_as(kind: type[Model], path: StrPath) -> Model:
    """Read a model that must be a `kind`."""
    model = load(path)
    if not isinstance(model, kind):
        raise ModelFileError(f"{path} holds a model of the class {type(model).__name__}, not {kind.__name__}")
    return model


def bundled(name: str) -> Path:
    """The file of a model that comes with the package."""
    return Path(__file__).parent / "models" / f"{name}.mcx"


def bundled_arrays(name: str) -> State:
    """The weights of a bundled part that is no model of its own."""
    with np.load(bundled(name).with_suffix(".npz"), allow_pickle=False) as arrays:
        return dict(arrays)


def require(condition: object, problem: str) -> None:
    """Refuse the file being loaded unless `condition` holds."""
    if not condition:
        raise ModelFileError(f"it is damaged ({problem})")


def stored_array(
    state: State, name: str, dtype: Any, shape: tuple[int | None, ...], within: tuple[int, int] | None = None
) -> Array:
    """Take an array from a loaded state, checking it before any kernel sees it.

    None in `shape` admits any length. Integers must lie in ``range(*within)``; floats must be finite.
    """
    array = state[name]
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"{name} has the wrong type")
    fits = array.ndim == len(shape) and all(w in (None, n) for w, n in zip(shape, array.shape, strict=True))
    require(fits, f"{name} has the wrong shape")
    if array.dtype.kind == "f":
        require(np.isfinite(array).all(), f"{name} is not finite")
    if within is not None and array.size:
        require(within[0] <= array.min() and array.max() < within[1], f"{name} is out of range")
    return array


def stored_strings(state: State, name: str) -> list[str]:
    """Take a list of strings from a loaded state."""
    strings = state[name]
    require(isinstance(strings, list) and all(isinstance(s, str) for s in strings), f"{name} is not text")
    return strings


_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError,
)  # fmt: skip


def _unpacked_limit(file_size: int) -> int:
    return max(FREE_UNPACKED_BYTES, MAX_EXPANSION * file_size)


def _pack(members: dict[str, bytes], method: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # With no date, equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def _encode(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encode(item, members) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), members)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(item, members) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU" and value.ndim == 1:
        return {"objects" if value.dtype.kind == "O" else "strings": _encode(value.tolist(), members)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        content = buffer.getvalue()
        for name, earlier in members.items() if len(content) >= SHARED_BYTES else ():
            if earlier == content:
                return {"array": name}
        name = f"{len(members)}.npy"
        members[name] = content
        return {"array": name}
    if kind := _registered_class(value):
        return {"model": [kind.__name__, _encode(value._state(), members)]}
    raise TypeError(f"a model file cannot hold {value!r}: it keeps only text, numbers and arrays")


def _read_model(archive: zipfile.ZipFile, file_size: int) -> Saveable:
    entries = archive.infolist()
    known = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(all(entry.compress_type in known for entry in entries), "unknown compression")
    unpacked, limit = sum(entry.file_size for entry in entries), _unpacked_limit(file_size)
    if unpacked > limit:
        raise ModelFileError(f"it would unpack to {unpacked:,} bytes; the limit for its size is {limit:,}")

    def read(name: str) -> bytes:
        with archive.open(name) as member:  # a bounded read, whatever the stream really holds
            return member.read(archive.getinfo(name).file_size + 1)

    manifest = json.loads(read(MANIFEST))
    require(manifest["format"] == "mcx", "unknown format")
    version = manifest["version"]
    require(type(version) is int and version >= 1, "no format version")
    if version > FORMAT_VERSION:
        raise ModelFileError(f"it has format version {version}, newer than {FORMAT_VERSION}; upgrade mcx")
    contents = {name: read(name) for name in archive.namelist() if name != MANIFEST}
    members = {
        name: [each] * (MAX_USES if len(each) >= SHARED_BYTES else 1) for name, each in contents.items()
    }
    model = _decode(manifest["model"], members, 0)
    require(isinstance(model, Saveable), "it holds no model")
    return model


def _decode(value: Any, members: dict[str, list[bytes]], depth: int) -> Any:
    require(depth <= MAX_NESTING, f"nested more than {MAX_NESTING} deep")
    if isinstance(value, list):
        return [
            _decode(item, members, depth + 1) if isinstance(item, list | dict) else item for item in value
        ]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "tuple":
        return tuple(_decode(content, members, depth + 1))
    if tag == "dict":
        return {key: _decode(item, members, depth + 1) for key, item in content.items()}
    if tag == "objects":
        return np.fromiter(_decode(content, members, depth + 1), dtype=object)
    if tag == "strings":
        require(len(content) * max(map(len, content), default=0) <= FREE_UNPACKED_BYTES, "oversized labels")
        return np.array(content, dtype=str)
    if tag == "array":
        # Its uses run out, so a manifest cannot multiply it at will.
        return _read_array(members[content].pop())
    require(tag == "model", f"unknown entry {tag!r}")
    name, state = content
    require(name in REGISTRY, f"unknown model class {name!r}")
    return getattr(import_module(REGISTRY[name]), name)._from_state(_decode(state, members, depth + 1))


def _read_array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "unknown array format")
    try:
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # NumPy lets its header parser's errors through
        raise ValueError("unreadable array header") from error
    # NumPy allocates what the header claims before it reads, so the claim is checked first.
    size = math.prod(shape) * dtype.itemsize
    require(dtype.kind in "biuf" and size == len(content) - stream.tell(), "an array is not as it claims")
    return np.asarray(np.load(io.BytesIO(content), allow_pickle=False), order="C")
