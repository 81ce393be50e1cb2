"""Label-free strategies that leave no part of the pool far from a label."""

from dataclasses import dataclass, field

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import Points, pool_density, pool_points
from albench_plugins.kernels.coverage import coverage_gains
from albench_plugins.parameters import Bandwidth, Count


class Nearest:
    """Each point's squared distance to the nearest of a growing list of rows of ``X``."""

    def __init__(self, points: Points, pool: Points) -> None:
        self._points, self._X = points, pool.X
        self._rows, self._distances = b"", np.full(len(points), np.inf)

    def to(self, rows: Ints) -> Floats:
        if not rows.tobytes().startswith(self._rows):
            self._rows, self._distances = b"", np.full(len(self._points), np.inf)
        for _, block in self._points.blocks(self._X[rows[len(self._rows) // rows.itemsize :]]):
            self._distances = np.minimum(self._distances, block.min(axis=0))
        self._rows = rows.tobytes()
        return self._distances


class CoreSet(Strategy):
    """Greedy k-centre: the row farthest from every labelled row. It needs no labels.

    Each pick maximises

        min over L of ‖x − x_j‖

    Source: Sener and Savarese (2018).

    Cost: O(N d) a pick.
    """

    def score(self, state: State) -> Floats:
        return np.sqrt(np.minimum(self._nearest(state).to(state.labeled)[state.unlabeled], 1e300))

    def query(self, state: State, n: int) -> Ints:
        rows, free = state.labeled, state.unlabeled
        for _ in range(n):
            pick = best(self._nearest(state).to(rows)[free])
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]

    def _nearest(self, state: State) -> Nearest:
        return state.once(
            "albench.nearest", lambda: Nearest(pool_points(state), pool_points(state))
        )


@dataclass(eq=False)
class MaxHerding(Strategy):
    """The row that adds most to the labelled rows' kernel coverage of the pool. It needs no labels.

    With ISE's kernel k, each pick maximises

        Σ over the pool's rows u of max(k(x, u) − max_L k(·, u), 0)

    The sum runs over ``sample`` rows, and ``candidates`` rows are tried: the first in pool order,
    or all for None.

    Source: Bae, Noh and Sutherland (2024).

    Cost: O(candidates × sample × d) once. Gains only fall, so later picks renew few of them.
    """

    bandwidth: Bandwidth = "auto"
    candidates: Count | None = 5000
    sample: Count | None = 5000
    _parts: tuple[Points, Nearest, Floats] | None = field(default=None, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        pool = pool_density(state, self.bandwidth)
        if self._parts is None:
            targets = Points(pool.points.X[: self.sample])
            self._parts = targets, Nearest(targets, pool.points), np.full(len(pool.points), np.inf)
        targets, nearest, bounds = self._parts
        rows, free = state.labeled, state.unlabeled[: self.candidates and self.candidates + n]
        ones = np.ones(len(targets))
        for _ in range(n):
            cover, top = np.exp(-pool.gamma * nearest.to(rows)), -np.inf
            order, done, step = free[np.argsort(-bounds[free], kind="stable")], 0, 16
            while done < len(order) and bounds[order[done]] > top * (1 - 1e-9):
                renewed = order[done : done + step]
                for part, block in targets.blocks(pool.points.X[renewed]):
                    bounds[renewed[part]] = coverage_gains(block.copy(), pool.gamma, cover, ones)
                top, done, step = max(top, bounds[renewed].max()), done + step, min(2 * step, 256)
            pick = best(bounds[free])
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]
