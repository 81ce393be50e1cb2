"""What ``auto`` does in regression: the best rows for any smooth function, found with no labels.

It is variance reduction under the default Gaussian process, whose covariance depends on where the
labels are and not on what they say. Keeping that covariance for a subpool makes a pick O(m²).
"""

from functools import partial

import numpy as np

from albench import Floats, Ints, State, best
from albench_plugins.kernels import Points
from albench_plugins.strategies.maths.embeddings import per_embedding
from albench_plugins.strategies.maths.subpool import Subpool, subpools
from albench_plugins.strategies.representative.lcmd import LCMD

_SUBPOOL = 1000
_NOISE = 0.1
_MOST_LABELS = 2000


def smooth_design(state: State, n: int) -> Ints:
    """``n`` unlabelled rows, each the one that lowers the variance over the subpool most."""
    if len(state.labeled) + n > _MOST_LABELS:
        return LCMD().query(state, n)  # The covariance costs the cube of the labels.
    kept = per_embedding(state, "smooth design", lambda _: list[_Covariance]())
    return subpools(state, _SUBPOOL).batch(state, n, partial(_choose, kept))


def _choose(
    kept: list["_Covariance"], subpool: Subpool, labeled: Ints, open_places: Ints, n: int
) -> list[int]:
    if not kept or kept[0].subpool is not subpool or kept[0].labeled != labeled.tolist():
        kept[:] = [_Covariance(subpool, labeled)]
    covariance, picks = kept[0], []
    for _ in range(n):
        place = best(covariance.falls()[open_places])[0]
        picks.append(int(open_places[place]))
        open_places = np.delete(open_places, place)
        covariance.label(picks[-1])
    return picks


class _Covariance:
    """The posterior covariance between a subpool's rows, given labels for the rows ``labeled``."""

    def __init__(self, subpool: Subpool, labeled: Ints) -> None:
        from scipy.linalg import solve_triangular

        self.subpool, self.labeled = subpool, labeled.tolist()
        squares = subpool.distances.astype(np.float64) * subpool.unit
        distinct = squares[squares > 1e-12 * squares.max()]
        gamma = 0.5 / np.median(distinct) if distinct.size else 1 / subpool.unit
        self._k: Floats = np.exp(-gamma * squares)
        if len(labeled):
            known = Points(subpool.Z[labeled])
            among = np.exp(-gamma * known.sq_distances(known.X)) + _NOISE * np.eye(len(known))
            between = np.exp(-gamma * known.sq_distances(subpool.Z[subpool.rows]))
            whitened = solve_triangular(np.linalg.cholesky(among), between.T, lower=True)
            self._k -= whitened.T @ whitened

    def falls(self) -> Floats:
        """What a label for each row would take off the summed variance, (m,)."""
        return np.asarray(np.vecdot(self._k, self._k) / (self._k.diagonal() + _NOISE))

    def label(self, place: int) -> None:
        from scipy.linalg.blas import dger

        factor = self._k[place] / np.sqrt(self._k[place, place] + _NOISE)
        self._k = dger(-1.0, factor, factor, a=self._k.T, overwrite_a=True).T
        self.labeled.append(int(self.subpool.rows[place]))
