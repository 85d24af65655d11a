import threading
import time

import pytest

from mcx._parallel import fold_blocks, map_blocks


@pytest.mark.parametrize("n_jobs", [1, 2, 7])
def test_results_are_absorbed_in_order_and_one_at_a_time(n_jobs):
    absorbed, inside = [], threading.Lock()

    def slow(block):
        time.sleep(block * 7 % 3 / 2000)
        return block

    def absorb(result):
        assert inside.acquire(blocking=False)
        absorbed.append(slow(result))
        inside.release()

    fold_blocks(slow, range(200), absorb, n_jobs)
    assert absorbed == list(range(200))


@pytest.mark.parametrize("n_jobs", [1, 4])
def test_the_earliest_failure_is_raised_and_ends_the_work(n_jobs):
    started, threads = [], threading.active_count()

    def fail_from_five(block):
        started.append(block)
        time.sleep(0.05 if block == 5 else 0.001)
        if block >= 5:
            raise ValueError(f"block {block}")

    with pytest.raises(ValueError, match=r"block 5$"):
        map_blocks(fail_from_five, range(1000), n_jobs)
    assert len(started) < 20
    assert threading.active_count() == threads


def test_few_results_wait_for_a_slow_block():
    started, backlog = [], []

    def first_is_slow(block):
        started.append(block)
        time.sleep(0.1 if block == 0 else 0)

    fold_blocks(first_is_slow, range(64), lambda _: backlog.append(len(started) - len(backlog)), 2)
    assert max(backlog) <= 5
