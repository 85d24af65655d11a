"""The n best paths through a lattice."""

import numpy as np

from mcx._kernels.jit import kernel, step
from mcx._types import Array


@step
def _merge(ranked: Array, costs: Array, heads: Array, merged: Array, origins: Array) -> None:
    """Take the best of ``ranked[i] + costs[i]``, whose rows fall. An origin is ``i * n + rank``."""
    n = len(merged)
    for i in range(len(heads)):
        heads[i] = 0
    for rank in range(n):
        chosen, top = 0, -np.inf
        for i in range(len(heads)):
            if ranked[i, heads[i]] + costs[i] > top:
                chosen, top = i, ranked[i, heads[i]] + costs[i]
        merged[rank], origins[rank] = top, chosen * n + heads[chosen]
        heads[chosen] += 1


@kernel
def best_few(
    scores: Array,
    transitions: Array,
    best: Array,
    origins: Array,
    heads: Array,
    zeros: Array,
    paths: Array,
    totals: Array,
) -> int:
    """Viterbi that keeps the n best ways into each label. Returns how many paths are allowed."""
    (length, n_labels), n = scores.shape, len(totals)
    for j in range(n_labels):
        for rank in range(n):
            best[0, j, rank] = scores[0, j] if rank == 0 else -np.inf
    for t in range(1, length):
        for j in range(n_labels):
            _merge(best[(t - 1) % 2], transitions[:, j], heads, best[t % 2, j], origins[t, j])
            for rank in range(n):
                best[t % 2, j, rank] += scores[t, j]
    _merge(best[(length - 1) % 2], zeros, heads, totals, origins[length, 0])
    for path in range(n):
        if totals[path] == -np.inf:
            return path
        label, rank = 0, path
        for t in range(length, 0, -1):
            label, rank = divmod(origins[t, label, rank], n)
            paths[path, t - 1] = label
    return n
