"""Hybrids of distribution matching and uncertainty."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy, best
from albench_plugins.kernels import Points, fit_bandwidth
from albench_plugins.kernels.bandwidth import in_bandwidths
from albench_plugins.kernels.checks import is_streamed
from albench_plugins.kernels.coverage import coverage_gains
from albench_plugins.parameters import Bandwidth, Count, Natural, NonNegative
from albench_plugins.strategies.combined.diverse import Diverse
from albench_plugins.strategies.matching.ise import ISE
from albench_plugins.strategies.maths.focus import by_rank, is_guided, priority_sample, unsureness
from albench_plugins.strategies.maths.nearest import Nearest

_FOCUS = 0.3


@dataclass(eq=False)
class Hybrid(Strategy):
    """Represent the pool, and above all the part of it where the model is unsure.

    Each unlabelled row has a weight w: by ``rank``, exp(−r / 0.3) for the share r of rows with a
    smaller margin; or its ``uncertainty``. All weigh alike until there are ``warmup`` labels and
    two classes. With ISE's kernel k, and c(u) the largest k(u, ·) over the labelled rows L, a pick
    maximises

        Σ_u w(u) · max(k(x, u) − c(u), 0)                 coverage
        w(x) · Σ_u w(u) k(x, u) · (1 − c(x))              product
        Σ_u w(u) k(x, u) / Σ w − Σ_L k(x, ·) / (|L| + 1)  matching

    ``switch`` is ise during the warm-up, and then diverse. After ten labels, h² shrinks as
    |L|^−shrink. The sums and the candidates are ``sample`` rows drawn by weight.

    Source: Bae, Oliveira and Sutherland (2025) weigh coverage by uncertainty; the draw is the
    priority sampling of Duffield, Lund and Thorup (2007).

    Cost: one prediction of the pool, and O(N d + sample² d) a pick.
    """

    rule: Literal["coverage", "product", "matching", "switch"] = "coverage"
    warmup: Natural = 10
    weights: Literal["rank", "uncertainty"] = "rank"
    shrink: NonNegative = 0.0
    bandwidth: Bandwidth = "auto"
    sample: Count = 512

    def query(self, state: State, n: int) -> Ints:
        guided = is_guided(state, self.warmup)
        if self.rule == "switch":
            return (Diverse() if guided else ISE(self.bandwidth)).query(state, n)
        key = "albench.hybrid", str(np.asarray(self.bandwidth).tolist())
        pool = state.once(key, lambda: _Pool(state.X, self.bandwidth))
        free, rows = state.unlabeled, state.labeled
        weights = self._by_margin(state) if guided else np.ones(len(free))
        # A large batch is made in parts, each from a fresh draw with rows to spare.
        while (left := len(state.labeled) + n - len(rows)) > 0:
            drawn, stands_for = priority_sample(weights, self.sample, state.rng)
            draw = _Draw(free[drawn], weights[drawn], stands_for, pool.nearest(free[drawn], rows))
            picks = drawn[self._pick(pool, draw, rows, min(left, max(1, self.sample // 5)))]
            rows = np.append(rows, free[picks])
            free, weights = np.delete(free, picks), np.delete(weights, picks)
        return rows[-n:]

    def _by_margin(self, state: State) -> Floats:
        unsure = unsureness(state)
        return unsure if self.weights == "uncertainty" else by_rank(unsure, _FOCUS)

    def _pick(self, pool: "_Pool", draw: "_Draw", labeled: Ints, n: int) -> list[int]:
        gamma = pool.gamma * max(1, len(labeled) / 10) ** self.shrink
        points = Points(pool.X[draw.rows])
        distances = np.ascontiguousarray(points.sq_distances(points.X))
        cover, sums = np.exp(-gamma * draw.nearest), np.zeros(len(points))
        if self.rule != "coverage":
            density = (
                coverage_gains(distances, gamma, sums, draw.stands_for) / draw.stands_for.sum()
            )
        if self.rule == "matching" and len(labeled):
            sums = points.gaussian_sums(gamma, pool.X[labeled])
        picks: list[int] = []
        for size in range(len(labeled), len(labeled) + n):
            if self.rule == "coverage":
                scores = coverage_gains(distances, gamma, cover, draw.stands_for)
            elif self.rule == "product":
                scores = draw.weights * density * (1 - cover)
            else:
                scores = density - sums / (size + 1)
            scores[picks] = -np.inf
            picks.append(int(best(scores)[0]))
            column = np.exp(-gamma * distances[picks[-1]])
            cover, sums = np.maximum(cover, column), sums + column
        return picks


class _Pool:
    """The rows ``X`` in units that make the bandwidth one number, and ``gamma`` = 1 / 4h² there."""

    def __init__(self, X: Matrix, bandwidth: Bandwidth) -> None:
        self.X, h = in_bandwidths(X, fit_bandwidth(X, bandwidth))
        self.gamma = 1 / (4 * h * h)
        self._all = Nearest(Points(self.X), self.X) if hasattr(X, "tocsr") else None
        self._pairs = 0

    def nearest(self, rows: Ints, labeled: Ints) -> Floats:
        """The squared distance from each of ``rows`` to the nearest of ``labeled``.

        Most rows of a large pool are never drawn. So the distances of all are kept up only once
        those of the drawn rows have cost as much. Both ways give the same digits.
        """
        if self._all is None:
            self._pairs += len(rows) * len(labeled)
            if is_streamed(self.X) or self._pairs <= self.X.shape[0] * len(labeled):
                return Nearest(Points(self.X[rows]), self.X).to(labeled)
            self._all = Nearest(Points(self.X), self.X)
        return self._all.to(labeled)[rows]


@dataclass
class _Draw:
    """Rows of the pool, their own weights, the weight of the rows that each stands for, and their
    squared distances to the nearest label."""

    rows: Ints
    weights: Floats
    stands_for: Floats
    nearest: Floats
