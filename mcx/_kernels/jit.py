"""Compile Numba kernels.

Kernels allocate nothing: their wrappers hand them every array. So they need no reference counts, which
would cost compile time and an atomic operation on each call.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

from mcx._forks import awaited_by_forks

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba holds these private locks while it compiles a kernel or loads one.
with suppress(ImportError, AttributeError):
    from llvmlite.binding.ffi import lib
    from numba.core.compiler_lock import global_compiler_lock

    awaited_by_forks(lib._lock._lock)
    awaited_by_forks(global_compiler_lock._lock)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk where some folder is writable."""
    dispatcher = njit(**_OPTIONS)(function)
    # The cache stands on Numba's private parts. If they have changed, go without.
    with suppress(Exception):
        from mcx._kernels.cache import KernelCache

        dispatcher._cache = KernelCache(function)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which Python never calls."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """Compile a `step` whose sums may be regrouped into vectors.

    It must be inlined. Otherwise the process that compiles it calls its own copy and later ones call the
    kernel's, and the two may group their sums differently.
    """
    regrouping = {"reassoc", "contract", "nsz"}
    return njit(no_cpython_wrapper=True, forceinline=True, fastmath=regrouping, **_OPTIONS)(function)
