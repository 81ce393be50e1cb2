"""The default strategy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, Matrix, Model, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.kernels.coverage import distance_falls
from albench_plugins.strategies.maths.focus import by_rank, is_guided, priority_sample, unsureness
from albench_plugins.strategies.maths.smooth_design import smooth_design

REVISION = 2

_WARMUP = 10
_FOCUS, _TIGHTEST = 0.75, 0.02
#: So many labels of one class alone are a reason to look far away.
_MONOTONOUS = 5
#: A row's own distance counts this little. Counted in full, it would favour outliers.
_OWN_SHARE = 1e-3
#: Up to this size, all of a pool's distances are kept. From a larger pool, rows are drawn.
_WHOLE_POOL, _DRAWN = 2048, 1024


class Auto(Strategy):
    """The strategy for those who would rather not choose, with nothing to tune.

    It takes the row that brings the other unlabelled rows u closest to a label, and above all
    those that the model is least sure of. With d(u, L) the distance to the nearest label, a pick
    maximises

        w(x) · Σ_u w(u) · max(d(u, L) − d(x, u), 0)

    All rows weigh alike until there are ten labels and two classes. Then w = exp(−r / f), for the
    share r of rows with a smaller margin. The focus f is 0.75 times the share of rows whose two
    nearest labels disagree, and at least 0.02. So it stays wide while the labels leave much of the
    pool in doubt, as with many classes or noise, and tightens as they settle it. While five or
    more labels are all of one class, distances are squared, which sends it to look farther away.

    It works from no labels, in batches, with any number of classes and with any model. Beyond
    2,048 rows, the sums and the candidates are 1,024 rows drawn by weight.

    In regression it is ``variance_reduction`` under the default ``gaussian_process``, whatever the
    run's model, on 1,000 rows at a time. That needs no labels. Beyond 2,000 labels it is ``lcmd``.

    Source: the greedy start of k-medoids (Kaufman and Rousseeuw 1990), with ``hybrid``'s weights.

    Cost: one prediction of the pool a round, and O(1,000²) a pick.
    """

    tasks = ("classification", "regression")

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        return model.can_stream and "regression" not in model.tasks

    def query(self, state: State, n: int) -> Ints:
        if state.task == "regression":
            return smooth_design(state, n)
        pool = state.once("albench.auto", lambda: _Distances(state.X))
        free, rows = state.unlabeled, state.labeled
        weights = np.ones(len(free))
        if is_guided(state, _WARMUP):
            weights = by_rank(unsureness(state), max(_TIGHTEST, _FOCUS * _doubt(state, pool)))
        explores = len(rows) >= _MONOTONOUS and len(state.sample.classes) == 1
        # A large batch is made in parts, each from a fresh draw with rows to spare.
        while (left := len(state.labeled) + n - len(rows)) > 0:
            draw = pool.draw(free, weights, state.rng)
            nearest = pool.nearest(draw, rows)
            picks = _medoids(draw, nearest, min(left, draw.most_picks), explores)
            rows, taken = np.append(rows, picks), free.searchsorted(picks)
            free, weights = np.delete(free, taken), np.delete(weights, taken)
        return rows[-n:]


@dataclass
class _Draw:
    """Some rows of the pool (m,), and the distances between them (m, m).

    Attributes:
        weights: Each one's own weight. It is 0 for one that cannot be picked, and else above 0.
        stands_for: The weight of all the rows that each stands for.
    """

    rows: Ints
    distances: Floats
    weights: Floats
    stands_for: Floats
    most_picks: int


class _Distances:
    """Euclidean distances between rows of the pool."""

    def __init__(self, X: Matrix) -> None:
        self._X, self._all = X, None
        if X.shape[0] <= _WHOLE_POOL:
            self._all = self._among(np.arange(X.shape[0]))

    def draw(self, free: Ints, weights: Floats, rng: np.random.Generator) -> _Draw:
        if self._all is not None:
            spread = np.zeros(len(self._all))
            spread[free] = weights
            return _Draw(np.arange(len(spread)), self._all, spread, spread, len(free))
        drawn, stands_for = priority_sample(weights, _DRAWN, rng)
        rows = free[drawn]
        return _Draw(rows, self._among(rows), weights[drawn], stands_for, _DRAWN // 5)

    def nearest(self, draw: _Draw, labeled: Ints) -> Floats:
        """From each drawn row to the nearest label, (m,). With none, all are as far as can be."""
        if not len(labeled):
            return np.full(len(draw.rows), draw.distances.max())
        return np.asarray(np.min([b.min(axis=0) for b in self.blocks(labeled, draw.rows)], axis=0))

    def blocks(self, labeled: Ints, rows: Ints) -> Iterator[Floats]:
        """The distances from the labelled rows to some others (n, m), in blocks of the former."""
        if self._all is not None:
            yield self._all[labeled][:, rows]
            return
        points = Points(self._X[rows])
        for start in range(0, len(labeled), _DRAWN):
            yield np.sqrt(points.sq_distances(self._X[labeled[start : start + _DRAWN]]))

    def _among(self, rows: Ints) -> Floats:
        points = Points(self._X[rows])
        return np.sqrt(points.sq_distances(points.X), order="C")


def _doubt(state: State, pool: _Distances) -> float:
    """The share of the first unlabelled rows whose two nearest labels disagree."""
    rows, start = state.unlabeled[:_DRAWN], 0
    distances: Floats = np.empty((0, len(rows)))
    classes: Ints = np.empty((0, len(rows)), np.intp)
    for block in pool.blocks(state.labeled, rows):
        labels = np.broadcast_to(state.y[start : start + len(block), None], block.shape)
        start += len(block)
        # Of labels that are equally near, the earlier count, whatever rounding says.
        distances = np.vstack([distances, block.astype(np.float32)])
        classes, two = np.vstack([classes, labels]), _two_least(distances)
        distances = np.take_along_axis(distances, two, axis=0)
        classes = np.take_along_axis(classes, two, axis=0)
    return float(np.mean(classes[0] != classes[1]))


def _two_least(values: Floats) -> Ints:
    """The places of each column's least value and of its next, (2, m)."""
    first, others = values.argmin(axis=0), values.copy()
    others[first, np.arange(len(first))] = np.inf
    return np.stack([first, others.argmin(axis=0)])


def _medoids(draw: _Draw, nearest: Floats, n: int, explores: bool) -> Ints:
    distances, own_share = draw.distances, _OWN_SHARE
    if explores:
        distances, nearest, own_share = distances**2, nearest**2, 1.0
    is_open, picks = draw.weights > 0, []
    for _ in range(n):
        falls = distance_falls(distances, nearest, draw.stands_for)
        falls -= (1 - own_share) * draw.stands_for * nearest
        picks.append(int(best(np.where(is_open, draw.weights * falls, -np.inf))[0]))
        is_open[picks[-1]] = False
        nearest = np.minimum(nearest, distances[picks[-1]])
    return draw.rows[picks]
