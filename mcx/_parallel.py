"""Run serial ``nogil`` kernels on threads.

Work is cut by the data and merged in order, so no result depends on the number of threads.
Each call starts its own threads, since a pool inherited through fork would hang.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from threading import Lock, Semaphore, Thread
from typing import TypeVar

import numpy as np

from mcx._machine import cores
from mcx._types import Array

Block = TypeVar("Block")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: -1 is every core, -2 all but one, None is 1."""
    asked = checked_jobs(n_jobs)
    return asked if asked > 0 else max(1, cores() + 1 + asked)


def checked_jobs(n_jobs: int | None) -> int:
    """Refuse a bad `n_jobs` without counting the cores, which takes longer than a small job."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores; got {n_jobs!r}")
    return int(n_jobs)


def stream_blocks(
    function: Callable[[Block], Result], blocks: Iterable[Block], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function` of each block, in order, reading only a few blocks ahead."""
    threads = _threads_for(len(blocks) if isinstance(blocks, Sequence) else math.inf, n_jobs)
    if threads == 1:
        yield from map(function, blocks)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for block in blocks:
            pending.append(pool.submit(function, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def fold_blocks(
    function: Callable[[Block], Result],
    blocks: Sequence[Block],
    absorb: Callable[[Result], object],
    n_jobs: int | None,
) -> None:
    """Give `absorb` the `function` of each block, in order and one at a time.

    The caller is one of the threads. Each absorbs whatever is due when it ends a block, so a result is
    mostly absorbed while it is still in the cache. A thread waits only when it is several blocks ahead.
    """
    if (threads := _threads_for(len(blocks), n_jobs)) == 1:
        for block in blocks:
            absorb(function(block))
        return
    waiting, absorbing, room = deque(enumerate(blocks)), Lock(), Semaphore(2 * threads + 1)
    finished: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}
    due = 0

    def stop() -> None:
        """The others end with their block."""
        waiting.clear()
        room.release(threads)

    def work() -> None:
        nonlocal due
        index = -1
        try:
            while room.acquire() and (task := _next_task(waiting)) is not None:
                index, block = task
                finished[index] = function(block)
                while due in finished and absorbing.acquire(blocking=False):
                    if due in finished:
                        absorb(finished.pop(due))
                        due += 1
                        room.release()
                    absorbing.release()
        except BaseException as error:
            failures[index] = error
            stop()

    helpers = [Thread(target=work) for _ in range(threads - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
    finally:
        stop()
        for helper in filter(Thread.is_alive, helpers):
            helper.join()
    if failures:
        raise failures[min(failures)]


def _threads_for(n_blocks: float, n_jobs: int | None) -> int:
    asked = checked_jobs(n_jobs)
    return 1 if n_blocks <= 1 else int(min(thread_count(asked), n_blocks))


def _next_task(waiting: deque[Block]) -> Block | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def map_blocks(
    function: Callable[[Block], Result], blocks: Sequence[Block], n_jobs: int | None
) -> list[Result]:
    """Return `function` of each block, in order."""
    results: list[Result] = []
    fold_blocks(function, blocks, results.append, n_jobs)
    return results


def balanced_ranges(bounds: Array, size: float) -> list[tuple[int, int]]:
    """Cut items into consecutive ranges that cost about `size` each.

    `bounds` is the cumulative cost from 0, such as a CSR ``indptr``. No items give one empty range.
    """
    count = len(bounds) - 1
    if bounds[-1] <= size:
        return [(0, count)]
    cuts = np.searchsorted(bounds, np.arange(size, bounds[-1], size))
    return list(pairwise([0, *np.unique(cuts[cuts < count]).tolist(), count]))
