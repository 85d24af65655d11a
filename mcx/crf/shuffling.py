"""The order in which the online algorithms visit the sequences: seeded, so that each fit is the same."""

from collections.abc import Iterator

import numpy as np

from mcx._kernels.jit import kernel
from mcx._types import Array
from mcx.crf.problem import Examples

PAIRS_PER_CALL = 1 << 26  # tokens times labels squared between chances for Ctrl-C
# The GNU C library's rand(): each number is the sum of those 3 and 31 before it, less its lowest bit.
_SHORT_LAG, _LONG_LAG, _WARM_UP = 3, 31, 310


def crfsuite_orders(examples: Examples) -> Iterator[Array]:
    """The sequences that have tokens, for each epoch, as a fresh CRFsuite process on Linux shuffles them."""
    order = _with_tokens(examples)
    seeds = [pow(16807, power, 2**31 - 1) for power in range(_LONG_LAG)]
    recent = np.roll(np.array(seeds, np.uint32), -_SHORT_LAG)
    drawn = _shuffle(np.zeros(_WARM_UP, np.int64), recent, 0)
    while True:
        drawn = _shuffle(order, recent, drawn)
        yield order


def numpy_orders(examples: Examples) -> Iterator[Array]:
    """Likewise, from NumPy's generator."""
    rng, order = np.random.default_rng(0), _with_tokens(examples)
    while True:
        yield rng.permutation(order)


def in_calls(order: Array, examples: Examples) -> list[Array]:
    """Cut an epoch into calls of a kernel."""
    pairs = examples.sequences.n_tokens * max(examples.n_labels, 32) ** 2
    return np.array_split(order, 1 + pairs // PAIRS_PER_CALL)


def _with_tokens(examples: Examples) -> Array:
    return np.flatnonzero(np.diff(examples.sequences.bounds))


@kernel
def _shuffle(order: Array, recent: Array, drawn: int) -> int:
    """Swap each place with a random one. `recent` is a ring of the last numbers; returns how many were `drawn`."""
    for place in range(len(order)):
        oldest = (drawn + place) % _LONG_LAG
        recent[oldest] += recent[(oldest + _LONG_LAG - _SHORT_LAG) % _LONG_LAG]
        other = np.int64(recent[oldest] >> 1) % len(order)
        order[place], order[other] = order[other], order[place]
    return drawn + len(order)
