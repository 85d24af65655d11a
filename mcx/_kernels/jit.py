"""Compile Numba kernels.

Kernels allocate nothing: their wrappers hand them every array. So they need no reference counts, which
would cost compile time and an atomic operation on each call.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import config, njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, SciPy's linear algebra included. That costs
        # half a second and 50 MB, and machine code that is ready needs none of it.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process a compile, and this one nothing
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), bool(config.BOUNDSCHECK)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk where some folder is writable.

    Numba notices edits to the kernel's own file only. After editing a `step` or an intrinsic that another
    file calls, delete the ``*.nbi`` files.
    """
    dispatcher = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which Python never calls."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """Compile a `step` whose sums may be regrouped into vectors, in the same way on every call."""
    return njit(no_cpython_wrapper=True, fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function)
