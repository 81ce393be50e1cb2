"""k-means from the squared distances D between rows, so that its cost ignores their width.

A row's squared distance to the centre of a cluster c is

    mean over j in c of D[i, j]  −  ½ · mean over j, l in c of D[j, l]

so a row that changes cluster changes only two clusters' sums.
"""

import math

import numpy as np
from numpy.typing import NDArray

from albench import Floats, Ints
from albench_plugins.kernels.jit import all_below, kernel

_Distances = NDArray[np.float32]
_MOST_ITERATIONS = 100


def k_means(distances: _Distances, count: int, rng: np.random.Generator) -> Ints:
    """Each row's cluster, below ``count``. Equal rows can leave some clusters empty."""
    draws = rng.random((count, 2 + int(math.log(count))))
    return lloyd(distances, _seeded(distances, draws), count)


@kernel(lambda distances, draws: distances.shape[0] == distances.shape[1] > 0 and draws.size)
def _seeded(distances: _Distances, draws: Floats) -> Ints:
    """Each row's nearest seed, by greedy k-means++.

    Each seed is the best of several rows, drawn in proportion to their distance from the seeds so
    far by the uniform numbers in one row of ``draws``.
    """
    size = len(distances)
    clusters, nearest, totals = np.zeros(size, np.intp), np.empty(size, np.float32), np.empty(size)
    first = min(int(draws[0, 0] * size), size - 1)
    for j in range(size):
        nearest[j] = distances[first, j]
    for cluster in range(1, len(draws)):
        total = 0.0
        for j in range(size):
            total += nearest[j]
            totals[j] = total
        seed, least = 0, np.inf
        for draw in draws[cluster]:
            trial, left = min(np.searchsorted(totals, draw * total), size - 1), 0.0
            for j in range(size):
                left += min(nearest[j], distances[trial, j])
            # Two rows that are nearest to each other tie, up to the order of the sum.
            if left < least * (1 - 1e-12):
                seed, least = trial, left
        for j in range(size):
            if distances[seed, j] < nearest[j]:
                nearest[j], clusters[j] = distances[seed, j], cluster
    return clusters


@kernel(
    lambda distances, clusters, count: (
        distances.shape == (len(clusters), len(clusters)) and all_below(clusters, count)
    )
)
def lloyd(distances: _Distances, clusters: Ints, count: int) -> Ints:
    """Move rows to their nearest centres until none moves. It overwrites ``clusters``."""
    size = len(clusters)
    sums, sizes = np.zeros((count, size)), np.zeros(count)
    before = np.full(size, -1)
    for _ in range(_MOST_ITERATIONS):
        moved = 0
        for i in range(size):
            old, new = before[i], clusters[i]
            if old == new:
                continue
            before[i], moved = new, moved + 1
            sizes[new] += 1
            for j in range(size):
                sums[new, j] += distances[i, j]
            if old >= 0:
                sizes[old] -= 1
                for j in range(size):
                    sums[old, j] -= distances[i, j]
        if moved == 0:
            break
        within, nearest = np.zeros(count), np.full(size, np.inf)
        for i in range(size):
            within[clusters[i]] += sums[clusters[i], i]
        for cluster in range(count):
            if sizes[cluster] == 0:
                continue
            share = 1 / sizes[cluster]
            spread = within[cluster] * share * share / 2
            for j in range(size):
                to_centre = sums[cluster, j] * share - spread
                if to_centre < nearest[j]:
                    nearest[j], clusters[j] = to_centre, cluster
    return clusters
