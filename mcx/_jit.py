"""Compile Numba kernels.

Kernels allocate nothing: their wrappers hand them every array. So they need no reference counts, which
would cost compile time and an atomic operation on each call.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk where some folder is writable.

    Numba notices edits to the kernel's own file only. After editing a `step` or an intrinsic that another
    file calls, delete the ``*.nbi`` files.
    """
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return njit(**_OPTIONS)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which Python never calls."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """Compile a `step` whose sums may be regrouped into vectors, in the same way on every call."""
    return njit(no_cpython_wrapper=True, fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function)
