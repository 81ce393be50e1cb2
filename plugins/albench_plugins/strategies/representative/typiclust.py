"""Typical rows of clusters that lack labels."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.parameters import Count
from albench_plugins.strategies.maths.k_means import k_means
from albench_plugins.strategies.maths.subpool import Subpool, subpools

_FITTED_ROWS = 5000
_MOST_CLUSTERS = 500
_SMALL_CLUSTER = 5
_ROWS_PER_CLUSTER = 10


@dataclass(eq=False)
class TypiClust(Strategy):
    """The most typical row of each of the largest clusters that have the fewest labels.

    Each round runs k-means on the embeddings with |L| + n clusters, or at most 500, and skips
    clusters of five rows or fewer. It takes the others in turn: those with the fewest labels first,
    and of those the largest. Among a cluster's m unlabelled rows it minimises

        the mean squared distance to the min(neighbours, m // 2) nearest of them

    It needs no labels.

    Source: Hacohen, Dekel and Weinshall (2022), as their code does it.

    Departures: rows keep their length. k-means is never the mini-batch kind. It is fitted to at
    most 5,000 rows, and others join the nearest centre. Of a larger pool, the labelled rows and
    ``sample`` others take part, or all for None. That number doubles while it leaves fewer than ten
    rows for each cluster. When only small clusters are left, they are used.

    Cost: O(sample² d) for each embedding, and then O(sample²) a round.
    """

    neighbours: Count = 20
    sample: Count | None = 2000
    tasks = ("any",)

    def query(self, state: State, n: int) -> Ints:
        sample = self.sample or len(state.unlabeled) + len(state.labeled)
        count = min(len(state.labeled) + n, _MOST_CLUSTERS)
        while sample < min(_ROWS_PER_CLUSTER * count, state.X.shape[0]):
            sample *= 2
        subpool = subpools(state, min(sample, _FITTED_ROWS)).current(state.unlabeled)
        wanted = state.unlabeled[: max(2 * n, sample if sample > _FITTED_ROWS else 0)]
        others = np.setdiff1d(np.append(state.labeled, wanted), subpool.rows)
        clusters = k_means(subpool.distances, min(count, len(subpool.rows)), state.rng)
        clusters = np.append(clusters, _nearest_centres(subpool, clusters, others))
        return self.pick(subpool, np.append(subpool.rows, others), clusters, state.unlabeled, n)

    def pick(self, subpool: Subpool, rows: Ints, clusters: Ints, unlabeled: Ints, n: int) -> Ints:
        """``n`` of ``rows``, which begin with the subpool's and lie in the given ``clusters``."""
        free, sizes = np.isin(rows, unlabeled), np.bincount(clusters)
        labels = np.bincount(clusters[~free], minlength=len(sizes))
        order = np.lexsort((-sizes, labels))
        order = order[labels[order] < sizes[order]]
        small = sizes[order] <= _SMALL_CLUSTER
        turns, reserve = deque(order[~small]), deque(order[small])
        picks = np.empty(n, np.intp)
        for place in range(n):
            turns = turns or reserve
            cluster = turns.popleft()
            members = np.flatnonzero(free & (clusters == cluster))
            picks[place] = members[best(-self._remoteness(subpool, rows, members))[0]]
            free[picks[place]] = False
            if len(members) > 1:
                turns.append(cluster)
        return rows[picks]

    def _remoteness(self, subpool: Subpool, rows: Ints, members: Ints) -> Floats:
        """Each member's summed squared distances to its neighbours among the members."""
        count = min(self.neighbours, len(members) // 2)
        if members[-1] < len(subpool.rows):
            return _sum_of_nearest(subpool.distances[np.ix_(members, members)], count)
        points = Points(subpool.Z[rows[members]])
        return np.concatenate([_sum_of_nearest(part, count) for _, part in points.blocks(points.X)])


def _sum_of_nearest(distances: NDArray[Any], count: int) -> Floats:
    # The least distance is a row's own, which is 0.
    return np.asarray(np.partition(distances, count)[:, : count + 1].sum(axis=1, dtype=np.float64))


def _nearest_centres(subpool: Subpool, clusters: Ints, rows: Ints) -> Ints:
    """The cluster whose centre is nearest to each of ``rows``, which are outside the subpool."""
    from scipy.sparse import csr_array

    if not len(rows):
        return rows
    names, places, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    shares = csr_array((1 / sizes[places], (places, np.arange(len(places)))))
    centres = Points(shares @ subpool.Z[subpool.rows])
    nearest = [block.argmin(axis=1) for _, block in centres.blocks(subpool.Z[rows])]
    return np.asarray(names[np.concatenate(nearest)])
