"""The rows nearest to cluster centres."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from albench import Ints, Matrix, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.parameters import Count
from albench_plugins.strategies.informative.uncertainty import Margin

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
    tasks = ("any",)
    _queue: list[int] = field(default_factory=list, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        lacking = self.labels - len(state.labeled)
        if lacking <= 0:
            return self.then.query(state, n)
        own = min(n, lacking) if state.has_model else n
        if len(self._queue) < own or not np.isin(self._queue, state.unlabeled).all():
            count = min(max(lacking, own), len(state.unlabeled))
            rows = state.unlabeled[: max(_FITTED_ROWS, count)]
            self._queue = rows[near_centres(state.X[rows], count, state.rng)].tolist()
        batch, self._queue = np.array(self._queue[:own]), self._queue[own:]
        return (
            batch if own == n else np.append(batch, self.then.query(state.without(batch), n - own))
        )


def near_centres(X: Matrix, count: int, rng: np.random.Generator) -> list[int]:
    """The distinct rows of ``X`` nearest to ``count`` k-means centres, largest cluster first."""
    points, fitted = Points(X), fit_k_means(X, count, rng)
    picks: list[int] = []
    for cluster in np.argsort(-np.bincount(fitted.labels_, minlength=count), kind="stable"):
        closeness = -points.sq_distances(fitted.cluster_centers_[[cluster]])[0]
        closeness[picks] = -np.inf
        picks.append(int(best(closeness)[0]))
    return picks


def fit_k_means(X: Matrix, count: int, rng: np.random.Generator) -> Any:
    """scikit-learn's KMeans, fitted once."""
    from sklearn.cluster import KMeans

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        return KMeans(count, n_init=1, random_state=rng.integers(2**31)).fit(X)
