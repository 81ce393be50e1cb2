"""Rows far from the labelled ones, in their features, their predicted label or both."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import Points, pool_points
from albench_plugins.kernels.jit import kernel
from albench_plugins.parameters import ANY_TASK
from albench_plugins.strategies.maths.nearest import Nearest

_CENTRAL_ROWS = 5000
_BLOCK_CELLS = 1 << 20
_MOST_KEPT_CELLS = 20_000_000


@dataclass(eq=False)
class GreedySampling(Strategy):
    """The row farthest from every labelled row, in its features, its predicted label or both.

    With f the model's prediction, each pick maximises the least, over the labelled rows j, of

        ‖x − x_j‖                     x, or GSx, which needs no labels and serves any task
        |f(x) − y_j|                  y, or GSy
        ‖x − x_j‖ · |f(x) − y_j|      both, or iGS

    Within a batch, predictions stand in for labels. Until there is a model, every form is GSx.

    Source: Wu, Lin and Huang (2019).

    Departures: with no labels, the first pick has the least sum of distances to the others, as in
    scikit-activeml, and is sought among 5,000 rows. The authors take the row nearest to the mean,
    and keep to GSx for as many labels as there are features.

    Cost: O(N d) a pick, and with y one prediction of the pool and O(N |L|) a round.
    """

    space: Literal["x", "y", "both"] = "both"
    tasks = ANY_TASK

    def __post_init__(self) -> None:
        if self.space != "x":
            self.tasks = ("regression",)

    def score(self, state: State) -> Floats:
        if self._reads_labels(state):
            return self._least(state, state.labeled, state.y)[state.unlabeled]
        return _remoteness(state, state.labeled, state.unlabeled)

    def query(self, state: State, n: int) -> Ints:
        rows, free = state.labeled, state.unlabeled
        least = self._least(state, rows, state.y) if self._reads_labels(state) else None
        for left in reversed(range(n)):
            pick = best(_remoteness(state, rows, free) if least is None else least[free])
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
            if least is not None and left:
                predicted = state.predictions.labels
                gaps = np.abs(predicted - predicted[rows[-1]])
                if self.space == "both":
                    gaps *= _distances(pool_points(state), rows[-1:])[0]
                np.minimum(least, gaps, out=least)
        return rows[-n:]

    def _reads_labels(self, state: State) -> bool:
        return self.space != "x" and state.has_model

    def _least(self, state: State, rows: Ints, y: Floats) -> Floats:
        """For each row of the pool, the least gap or product over ``rows``, labelled ``y``."""
        predicted = np.array(state.predictions.labels, np.float64)
        if self.space == "y":
            levels = np.concatenate([[-np.inf], np.sort(y), [np.inf]])
            above = levels.searchsorted(predicted).clip(1, len(y) + 1)
            return np.asarray(np.minimum(levels[above] - predicted, predicted - levels[above - 1]))
        points, y = pool_points(state), np.array(y, np.float64)
        kept = state.once("albench.greedy_sampling", lambda: _KeptDistances(points)).of(rows)
        least = np.full(len(points), np.inf)
        _lower_to_products(least, kept, y[: len(kept)], predicted)
        step = max(1, _BLOCK_CELLS // len(points))
        for start in range(len(kept), len(rows), step):
            part = slice(start, start + step)
            _lower_to_products(least, _distances(points, rows[part]), y[part], predicted)
        return least


class _KeptDistances:
    """Distances from the first labelled rows to the pool: as many as a bounded memory holds."""

    def __init__(self, points: Points) -> None:
        self._points, self._rows = points, np.empty(0, np.intp)
        # Pages that are never written take no memory.
        room = min(len(points), _MOST_KEPT_CELLS // len(points))
        self._distances = np.empty((room, len(points)))

    def of(self, rows: Ints) -> Floats:
        rows, known = rows[: len(self._distances)], len(self._rows)
        if not np.array_equal(rows[:known], self._rows):
            known = 0
        if known < len(rows):
            self._distances[known : len(rows)] = _distances(self._points, rows[known:])
        self._rows = rows.copy()
        return self._distances[: len(rows)]


def _distances(points: Points, rows: Ints) -> Floats:
    return np.ascontiguousarray(np.sqrt(points.sq_distances(points.X[rows])))


def _remoteness(state: State, rows: Ints, free: Ints) -> Floats:
    """GSx's worth of the ``free`` rows. With no ``rows`` to keep away from, central is best."""
    if len(rows):
        nearest = state.once("albench.nearest", lambda: Nearest(pool_points(state), state.X))
        return np.asarray(np.sqrt(nearest.to(rows)[free]))
    worth, others = np.full(len(free), -np.inf), Points(state.X[:_CENTRAL_ROWS])
    tried = worth[:_CENTRAL_ROWS]
    for part, block in others.blocks(state.X[free[:_CENTRAL_ROWS]]):
        tried[part] = -np.sqrt(block).sum(axis=1)
    return worth


@kernel(
    lambda least, distances, y, predicted: (
        distances.shape == (len(y), len(least)) and len(predicted) == len(least)
    )
)
def _lower_to_products(least: Floats, distances: Floats, y: Floats, predicted: Floats) -> None:
    """least[i] = min(least[i], min over j of distances[j, i] · |predicted[i] − y[j]|)."""
    for j in range(len(y)):
        label, row = y[j], distances[j]
        for i in range(len(least)):
            product = row[i] * abs(predicted[i] - label)
            least[i] = product if product < least[i] else least[i]
