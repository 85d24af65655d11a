"""Let a process fork while another of its threads is in mcx.

A child inherits each lock as it stands, but not the thread that would release it. So mcx either takes no lock,
or makes a fork wait for it.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):
    """That of functools holds one lock for a whole class on Python 3.11. Here two threads may both compute."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._function.__name__, self._function(instance))


def awaited_by_forks(lock: Any) -> Any:
    """Make every fork wait for a reentrant lock. Locks that are registered later are taken first."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


# Python locks each module while it is imported, and a child would wait for that module for ever.
importing = awaited_by_forks(threading.RLock())
