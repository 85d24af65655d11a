"""Find prototypes: the directions around which items gather."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from mcx._types import Array, bounds_of
from mcx.themes.geometry import Rows, cosines, groups, sums, unit

CORE = 0.55  # the least cosine of the items that shape a prototype
NEAR = 0.5  # and of those that it then takes
SHIFTS = 3
MOST_SEEDS = 1200
MOST_PROTOTYPES = 160
LEAST_GAIN = 0.0004  # of a prototype, for each item
REFINEMENTS = 4
SAME = 0.7  # the cosine at which prototypes are one theme
NEIGHBOURS = 12
MOST_SMOOTHED = 4000  # items, since every pair of them is compared


def natural_prototypes(vectors: Array) -> Array:
    """As many prototypes as the data ask for. Items that lie in no dense place pull none their way."""
    rows = Rows(vectors)
    seeds = vectors[:: len(vectors) // MOST_SEEDS + 1]
    for _ in range(SHIFTS):  # mean shift: each seed climbs to the nearest dense place
        seeds = unit(sums(_within(rows.cosines(seeds), CORE).T.tocsr(), vectors))
    prototypes = seeds[_covering(rows.cosines(seeds))]
    for _ in range(REFINEMENTS):  # k-means, over the cores alone
        totals = sums(groups(nearest(rows.cosines(prototypes), CORE), len(prototypes)), vectors)
        totals = totals[totals.any(axis=1)]
        prototypes = unit(totals)
    labels = linked(prototypes, SAME, "complete")
    return unit(sums(groups(labels, labels.max(initial=-1) + 1), totals))


def counted_prototypes(vectors: Array, count: int) -> Array:
    """Make `count` prototypes, or one for each distinct item if those are fewer, by Ward's method.

    Each item first becomes the mean of its nearest neighbours, twice over, which blurs what is peculiar to it.
    """
    from scipy.cluster.hierarchy import cut_tree, linkage  # slow to import

    vectors = vectors[:: len(vectors) // MOST_SMOOTHED + 1]
    count = min(count, len(np.unique(vectors, axis=0)))
    if count <= 1:
        return unit(vectors.sum(axis=0, keepdims=True))[:count]
    reach = int(np.clip(len(vectors) // (2 * count), 1, NEIGHBOURS))
    closest = np.sort(np.argpartition(-cosines(vectors, vectors), reach - 1, axis=1)[:, :reach])
    links = csr_array((np.ones(closest.size, bool), closest.ravel(), reach * np.arange(len(vectors) + 1)))
    smoothed = unit(vectors / reach + sums(links, unit(sums(links, vectors))))
    labels = cut_tree(linkage(smoothed, "ward"), count)[:, 0]
    return unit(sums(groups(labels, count), vectors))


def linked(vectors: Array, floor: float, method: Literal["average", "complete"]) -> Array:
    """Agglomerative clustering, down to a cosine of `floor`. Returns each vector's group, numbered from 0.

    SciPy has this, but takes longer to import than all of discovery takes to run.
    """
    alike, sizes = cosines(vectors, vectors).astype(np.float64), np.ones(len(vectors))
    labels = np.arange(len(vectors))
    np.fill_diagonal(alike, -np.inf)
    while alike.size and alike.max() >= floor:
        kept, gone = pair = list(np.unravel_index(alike.argmax(), alike.shape))
        joined = alike[pair].min(axis=0) if method == "complete" else np.average(alike[pair], 0, sizes[pair])
        alike[kept] = alike[:, kept] = joined
        alike[gone] = alike[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        labels[labels == gone] = kept
    return np.unique(labels, return_inverse=True)[1]


def nearest(alike: Array, floor: float | Array) -> Array:
    """Each row's highest column, or -1 if that is below the floor, which may differ by column."""
    if not alike.size:
        return np.full(len(alike), -1)
    rows, best = np.arange(len(alike)), alike.argmax(axis=1)
    floors, top = np.broadcast_to(floor, alike.shape), alike[rows, best]
    if np.ndim(floor):  # where the highest is below its own floor, a lower one may be above another
        again = np.flatnonzero((top < floors[rows, best]) & (top >= np.min(floor)))
        best[again] = np.where(alike[again] >= floors[again], alike[again], -np.inf).argmax(axis=1)
        return np.where(alike[rows, best] >= floors[rows, best], best, -1)
    return np.where(top >= floor, best, -1)


def _within(alike: Array, floor: float) -> csr_array:
    """The cells above the floor, by how far they are above it."""
    near = alike > floor
    columns = np.flatnonzero(near) % alike.shape[1]
    return csr_array(
        (alike[near] - floor, columns, bounds_of(np.count_nonzero(near, axis=1))), shape=alike.shape
    )


def _covering(alike: Array) -> list[int]:
    """Greedy facility location: take the seed that brings the items nearest to a chosen one, again and again.

    A seed's gain only falls as others are chosen, so it is counted afresh only when it seems the best.
    """
    reach = _within(alike, CORE).T.tocsr()
    gains, served = reach.sum(axis=1), np.zeros(len(alike), np.float32)
    chosen: list[int] = []
    while len(chosen) < MOST_PROTOTYPES and gains.max() >= max(1, LEAST_GAIN * len(alike)):
        seed = int(gains.argmax())
        cells = slice(*reach.indptr[seed : seed + 2])
        items, closeness = reach.indices[cells], reach.data[cells]
        gains[seed] = (closeness - served[items]).clip(0).sum()
        if gains.argmax() == seed:
            chosen.append(seed)
            served[items], gains[seed] = np.maximum(served[items], closeness), 0
    return chosen
