"""Let a process fork while another of its threads is in mcx.

A child inherits each lock as it stands, but not the thread that would release it. So mcx either takes no lock,
or makes a fork wait for it.
"""

# A fork runs the latest hook first. This module's hooks, and those of the logging that it imports, take locks that
# the threads which we await may need. So they must be registered before ours.
import concurrent.futures.thread  # noqa: F401
import os
import threading
from collections.abc import Callable
from itertools import takewhile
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


# Python locks each module while it is imported, and a child would wait for that module for ever.
importing = threading.RLock()
_awaited: list[Any] = [importing]


def awaited_by_forks(lock: Any) -> Any:
    """Make every fork wait for a reentrant lock, and return it."""
    with importing:  # so that the list cannot grow while a fork holds its locks
        _awaited.append(lock)
    return lock


def _take_all() -> None:
    """Hold none while waiting for one, so that other threads may take them in any order."""
    while len(taken := list(takewhile(lambda lock: lock.acquire(blocking=False), _awaited))) < len(_awaited):
        for lock in taken:
            lock.release()
        with _awaited[len(taken)]:
            pass


def _release_all() -> None:
    for lock in reversed(_awaited):
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)
