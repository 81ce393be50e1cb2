"""Label-free strategies that leave no part of the pool far from a label."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy, best
from albench_plugins.kernels import Points, fit_bandwidth
from albench_plugins.kernels.bandwidth import in_bandwidths
from albench_plugins.kernels.coverage import coverage_gains
from albench_plugins.parameters import Bandwidth, Count
from albench_plugins.strategies.maths.embeddings import embedding_points, per_embedding
from albench_plugins.strategies.maths.greedy import lazy_best
from albench_plugins.strategies.maths.nearest import Nearest


class CoreSet(Strategy):
    """Greedy k-centre: the row farthest from every labelled row. It needs no labels.

    Each pick maximises

        min over L of ‖z − z_j‖

    Source: Sener and Savarese (2018).

    Departures: this is their greedy algorithm, without the integer program that refines it.

    Cost: O(N d) a pick.
    """

    tasks = ("any",)

    def score(self, state: State) -> Floats:
        return np.sqrt(np.minimum(self._nearest(state).to(state.labeled)[state.unlabeled], 1e300))

    def query(self, state: State, n: int) -> Ints:
        nearest, rows, free = self._nearest(state), state.labeled, state.unlabeled
        for _ in range(n):
            pick = best(nearest.to(rows)[free])
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]

    def _nearest(self, state: State) -> Nearest:
        return per_embedding(state, "nearest", lambda Z: Nearest(embedding_points(state), Z))


@dataclass(eq=False)
class MaxHerding(Strategy):
    """The row that adds most to the labelled rows' kernel coverage of the pool. It needs no labels.

    With ISE's kernel k between embeddings, each pick maximises

        Σ over the pool's rows u of max(k(z, u) − max_L k(·, u), 0)

    The sum runs over ``sample`` rows, and ``candidates`` rows are tried: the first in pool order,
    or all for None.

    Source: Bae, Noh and Sutherland (2024).

    Departures: the authors scale rows to unit length and fix the kernel's width. Here rows keep
    their length, and the width is fitted to the pool.

    Cost: O(candidates × sample × d) for each embedding. Gains only fall, so later picks renew few.
    """

    bandwidth: Bandwidth = "auto"
    candidates: Count | None = 5000
    sample: Count | None = 5000
    tasks = ("any",)
    _coverage: "_Coverage | None" = field(default=None, init=False, repr=False)

    def query(self, state: State, n: int) -> Ints:
        if self._coverage is None or self._coverage.embeddings is not state.embeddings:
            self._coverage = _Coverage(state.embeddings, self.bandwidth, self.sample)
        rows, free = state.labeled, state.unlabeled[: self.candidates and self.candidates + n]
        for _ in range(n):
            pick = self._coverage.best_of(free, rows)
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]


class _Coverage:
    """The kernel coverage of the first ``sample`` rows, as the labelled rows grow."""

    def __init__(self, embeddings: Matrix, bandwidth: Bandwidth, sample: int | None) -> None:
        self.embeddings = embeddings
        self._Z, h = in_bandwidths(embeddings, fit_bandwidth(embeddings, bandwidth))
        self._gamma = 1 / (4 * h * h)
        self._targets = Points(self._Z[:sample])
        self._nearest = Nearest(self._targets, self._Z)
        self._bounds = np.full(embeddings.shape[0], np.inf)

    def best_of(self, candidates: Ints, labeled: Ints) -> int:
        cover = np.exp(-self._gamma * self._nearest.to(labeled))
        return lazy_best(self._bounds, candidates, partial(self._gains, cover))

    def _gains(self, cover: Floats, rows: Ints) -> Floats:
        gains, ones = np.empty(len(rows)), np.ones(len(cover))
        for part, block in self._targets.blocks(self._Z[rows]):
            gains[part] = coverage_gains(block.copy(), self._gamma, cover, ones)
        return gains
