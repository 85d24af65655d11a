"""Keep compiled kernels on disk, in place of Numba's own cache.

Numba stamps a kernel by its own file alone, so it keeps stale code when a callee elsewhere changes. Its index
and its data can also disagree, after a full disk or when two processes compile at once. Here each compiled
signature is one file with a checksum, named by all that it depends on and written whole or not at all.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from mcx._files import replacing

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (mcx[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """One kernel's compiled signatures. Any failure to load is a miss, and a failure to save is ignored."""

    def __init__(self, function: Callable[..., Any]) -> None:
        source = Path(function.__code__.co_filename)
        self._kernel = f"{source.stem}.{function.__name__}"
        self._prefix = f"{self._kernel}-{_sources_stamp(source)}"
        self._storage = object.__new__(CompileResultCacheImpl)  # it packs machine code
        self.folder: Path | None = None  # the first that can be written
        with suppress(RuntimeError):
            self._storage.__init__(function)
            self.folder = Path(self._storage.locator.get_cache_path())
        # The preferred folder is read even where it cannot be written, as in an image that `mcx compile` filled.
        naming = CompileResultCacheImpl._locator_classes[0]
        given, part = numba.config.CACHE_DIR, naming.get_suitable_cache_subpath(str(source))
        preferred = Path(given, part) if given else source.with_name("__pycache__")
        self._readable = list(dict.fromkeys([preferred, self.folder or preferred]))

    def is_empty(self) -> bool:
        return not any(path for folder in self._readable for path in folder.glob(f"{self._prefix}-*"))

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._readable:
            with suppress(Exception):
                stored = (folder / self._name(signature, context.codegen())).read_bytes()
                checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if hashlib.sha256(content).digest() == checksum:
                    # Numba's cache would refresh the context, which imports all that it can compile. That costs
                    # half a second and 50 MB, and machine code that is ready needs only the runtime.
                    rtsys.initialize(context)
                    stored_signature, code = pickle.loads(content)
                    if stored_signature == signature:
                        return self._storage.rebuild(context, code)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk costs the next process a compile, and this one nothing
            if self.folder and self._storage.check_cachable(compiled):
                self._remove_stale(self.folder)
                content = dumps((signature, self._storage.reduce(compiled)))
                with replacing(self.folder / self._name(signature, compiled.codegen)) as file:
                    file.write(hashlib.sha256(content).digest() + content)

    def _name(self, signature: Any, codegen: Any) -> str:
        versions = sys.version, numba.__version__, llvmlite.__version__
        key = repr((signature, codegen.magic_tuple(), versions, bool(numba.config.BOUNDSCHECK)))
        return f"{self._prefix}-{_digest(key.encode())}.nbc"

    def _remove_stale(self, folder: Path) -> None:
        """Delete what was compiled from other sources, since uninstalling a release leaves it behind."""
        for path in folder.glob(f"{self._kernel}-*.nb[ci]"):
            if not path.name.startswith(self._prefix):
                path.unlink(missing_ok=True)


@cache
def _sources_stamp(source: Path) -> str:
    """Hash a kernel's file with all of mcx that it imports, however indirectly: its callees and constants."""
    files, waiting = {source}, [source]
    while waiting:
        imported = _imported_files(waiting.pop()) - files
        files |= imported
        waiting += imported
    return _digest("".join(sorted(map(_file_digest, files))).encode())


@cache
def _imported_files(source: Path) -> frozenset[Path]:
    """The modules and extensions that a file names in ``from mcx... import``, the only form that mcx uses."""
    found: set[Path] = set()
    for module, names in _IMPORT.findall(source.read_text("utf-8")) if source.suffix == ".py" else ():
        path = _PACKAGE.joinpath(*module.split(".")[1:])
        for each in [path / name for name in re.findall(r"\w+", names)] if path.is_dir() else [path]:
            found.update(file for file in each.parent.glob(f"{each.name}.*") if file.suffix != ".pyi")
    return frozenset(found)


@cache
def _file_digest(path: Path) -> str:
    return _digest(path.read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
