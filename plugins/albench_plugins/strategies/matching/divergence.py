"""Distribution matching by any divergence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.kernels import Points, PoolDensity, pool_density
from albench_plugins.parameters import Bandwidth, Count
from albench_plugins.strategies.maths.sampling import some, spread


@dataclass(eq=False)
class Divergence(Strategy):
    """Keep the labelled rows' density q closest to the pool's p by a chosen divergence.

    Both are Gaussian estimates of bandwidth h. With k, p[i] and s[i] as in ``ise``, each pick

        is that of ise                                              ise
        maximises (Σ_L p + p[i]) / √(Σ_L Σ_L k + 2 s[i] + 1)        cauchy_schwarz
        minimises the mean of ln(p/q)                               kl
        minimises the mean of (ln(2p/(p+q)) + q/p ln(2q/(p+q)))/2   jensen_shannon

    The means are over the pool's rows. A function ``measure(p, q)`` gets both densities at those
    rows, and returns a number to minimise. These last three try ``candidates`` random rows for
    each pick, and read the densities at ``sample`` rows. None means all. It needs no labels.

    Source: Mello (2013), Algorithm 3.1.

    Cost: that of ise for the first two; O(candidates × sample × d) a pick for the others.
    """

    measure: (
        Literal["ise", "cauchy_schwarz", "kl", "jensen_shannon"] | Callable[[Floats, Floats], float]
    ) = "ise"
    bandwidth: Bandwidth = "auto"
    candidates: Count | None = 500
    sample: Count | None = 1000
    tasks = ("any",)

    def score(self, state: State) -> Floats:
        return self._worth(state, state.labeled, state.unlabeled)

    def query(self, state: State, n: int) -> Ints:
        if self.measure == "ise":
            return pool_density(state, self.bandwidth).herd(state.labeled, state.unlabeled, n)
        rows, free = state.labeled, state.unlabeled
        for _ in range(n):
            pick = best(self._worth(state, rows, free))
            rows, free = np.append(rows, free[pick]), np.delete(free, pick)
        return rows[-n:]

    def _worth(self, state: State, rows: Ints, free: Ints) -> Floats:
        pool = pool_density(state, self.bandwidth)
        if self.measure not in ("ise", "cauchy_schwarz"):
            return self._estimated(state, pool, rows, free)
        p, s = pool.p, pool.sums(rows)
        if self.measure == "ise":
            return (p - s / (len(rows) + 1))[free]
        return np.asarray((p[rows].sum() + p[free]) / np.sqrt(s[rows].sum() + 2 * s[free] + 1))

    def _estimated(self, state: State, pool: PoolDensity, rows: Ints, free: Ints) -> Floats:
        # A density's own Gaussian has half the variance of the overlap k.
        X, gamma = pool.points.X, 2 * pool.gamma

        def density() -> tuple[Points, Floats]:
            at = Points(X[: self.sample], state.jobs)
            return at, at.gaussian_sums(gamma, X) / X.shape[0]

        at, p = state.once(("albench.divergence", str(self.bandwidth), self.sample), density)
        sums = at.gaussian_sums(gamma, X[rows]) if len(rows) else 0.0
        tried = some(state, len(free), self.candidates)
        found = np.empty(len(tried))
        for part, distances in at.blocks(X[free[tried]]):
            q = np.maximum((sums + np.exp(-gamma * distances)) / (len(rows) + 1), 1e-300)
            if callable(self.measure):
                found[part] = [self.measure(p.copy(), one) for one in q]
            elif self.measure == "kl":
                found[part] = np.log(p / q).mean(axis=1)
            else:
                r = q / p
                found[part] = (r * np.log(r) - (1 + r) * np.log((1 + r) / 2)).mean(axis=1) / 2
        return spread(tried, -found, len(free))
