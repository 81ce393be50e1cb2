"""Strategies built on k-means."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.parameters import Count
from albench_plugins.strategies.sampling import some
from albench_plugins.strategies.uncertainty import Margin

_FITTED_ROWS = 10_000


@dataclass(eq=False)
class ClusterStart(Strategy):
    """Begin with the rows nearest to cluster centres, then hand over to another strategy.

    Until there are ``labels`` labels, the initial ones included, it runs k-means with one cluster
    for each label still lacking, and takes the row nearest each centre, largest cluster first.

    Source: Kang, Ryu and Kwon (2004).

    Cost: one k-means of at most 10,000 rows, then that of ``then``.
    """

    then: Strategy = field(default_factory=Margin)
    labels: Count = 20
    _queue: list[int] = field(default_factory=list, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        lacking = self.labels - len(state.labeled)
        if lacking <= 0:
            return self.then.query(state, n)
        own = min(n, lacking) if state.has_model else n
        if len(self._queue) < own or not np.isin(self._queue, state.unlabeled).all():
            self._queue = _centres(state, min(max(lacking, own), len(state.unlabeled)))
        batch, self._queue = np.array(self._queue[:own]), self._queue[own:]
        return (
            batch if own == n else np.append(batch, self.then.query(state.without(batch), n - own))
        )


@dataclass(eq=False)
class TypiClust(Strategy):
    """The most typical row of the largest cluster that has no label yet.

    Each round runs k-means with |L| + n clusters. Within a cluster it maximises

        1 / mean distance to the ``neighbours`` nearest rows of the cluster

    It clusters the labelled rows with ``sample`` random others; None means all. It needs no labels.

    Source: Hacohen, Dekel and Weinshall (2022).

    Cost: one k-means a round, and O(size² d) for each cluster used.
    """

    neighbours: Count = 20
    sample: Count | None = 2000

    def query(self, state: State, n: int) -> Ints:
        tried = some(state, len(state.unlabeled), self.sample and max(self.sample, 2 * n))
        rows, known = np.append(state.labeled, state.unlabeled[tried]), len(state.labeled)
        cluster = _k_means(state, state.X[rows], known + n).labels_
        free, sizes = np.arange(len(rows)) >= known, np.bincount(cluster)
        labels, batch = np.bincount(cluster[:known], minlength=len(sizes)), []
        for _ in range(n):
            # Equal rows can leave too few clusters, so one may be used again.
            chosen = np.lexsort((-sizes, np.where(labels < sizes, labels, np.inf)))[0]
            members = np.flatnonzero(cluster == chosen)
            remoteness = self._remoteness(state.X[rows[members]])
            pick = members[best(np.where(free[members], -remoteness, -np.inf))[0]]
            free[pick] = False
            labels[chosen] += 1
            batch.append(rows[pick])
        return np.array(batch)

    def _remoteness(self, X: Matrix) -> Floats:
        count, sums = min(self.neighbours, X.shape[0] - 1), np.empty(X.shape[0])
        for part, distances in Points(X).blocks(X):
            sums[part] = np.sqrt(np.partition(distances, count)[:, : count + 1]).sum(axis=1)
        return sums


def _centres(state: State, count: int) -> list[int]:
    rows = state.unlabeled[: max(_FITTED_ROWS, count)]
    points = Points(state.X[rows])
    fitted = _k_means(state, points.X, count)
    picks: list[int] = []
    for cluster in np.argsort(-np.bincount(fitted.labels_, minlength=count), kind="stable"):
        closeness = -points.sq_distances(fitted.cluster_centers_[[cluster]])[0]
        closeness[picks] = -np.inf
        picks.append(int(best(closeness)[0]))
    return [int(row) for row in rows[picks]]


def _k_means(state: State, X: Matrix, count: int) -> Any:
    from sklearn.cluster import KMeans

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        return KMeans(count, n_init=1, random_state=state.rng.integers(2**31)).fit(X)
