"""Largest cluster, maximum distance."""

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.strategies.maths.embeddings import embedding_points, per_embedding


class LCMD(Strategy):
    """The farthest row of the largest cluster around a labelled row. It needs no labels.

    Each unlabelled row belongs to the labelled or picked row whose embedding is nearest. The size
    of such a cluster is

        Σ over its rows of the squared distance to that centre

    and the pick is the row of the largest cluster that is farthest from its centre. With no labels,
    the first pick is the row with the longest embedding.

    Source: Holzmüller, Zaverkin, Kästner and Steinwart (2023), with the labelled rows as centres.

    Departures: distances are between embeddings, where the authors prefer a sketch of all the
    network's gradients.

    Cost: O(N d) a pick.
    """

    tasks = ("any",)

    def query(self, state: State, n: int) -> Ints:
        clusters = per_embedding(state, "lcmd", lambda _: _Clusters(embedding_points(state)))
        rows, free = state.labeled, state.unlabeled
        for _ in range(n):
            pick = best(clusters.worth(rows, free))
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]


class _Clusters:
    """Each point's nearest centre, for a list of centres that grows."""

    def __init__(self, points: Points) -> None:
        self._points = points
        self._centres = np.empty(0, np.intp)
        self._owners, self._distances = np.zeros(len(points), np.intp), np.full(len(points), np.inf)

    def worth(self, centres: Ints, free: Ints) -> Floats:
        """For ``free`` rows: the squared distance to the centre in the largest cluster, else −1."""
        if not len(centres):
            origin = np.zeros((1, self._points.X.shape[1]))
            return np.asarray(self._points.sq_distances(origin)[0, free])
        self._assign(centres)
        owners, distances = self._owners[free], self._distances[free]
        sizes = np.asarray(np.bincount(owners, distances), np.float64)
        return np.where(owners == best(sizes)[0], distances, -1)

    def _assign(self, centres: Ints) -> None:
        known = len(self._centres)
        if not np.array_equal(centres[:known], self._centres):
            known, self._distances[:] = 0, np.inf
        for part, block in self._points.blocks(self._points.X[centres[known:]]):
            for centre, distances in enumerate(block, known + part.start):
                self._owners[distances < self._distances] = centre
                np.minimum(self._distances, distances, out=self._distances)
        self._centres = centres
