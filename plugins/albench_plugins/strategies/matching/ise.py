"""Distribution matching by integrated squared error."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from albench import Floats, InputError, Ints, Matrix, Model, State, Strategy
from albench_plugins.kernels import PoolDensity, density, pool_density
from albench_plugins.kernels.checks import is_streamed
from albench_plugins.kernels.density import APPROXIMATE, density_key
from albench_plugins.kernels.streamed import StreamedDensity
from albench_plugins.parameters import Bandwidth, DensityMethod

_MOST_FEATURES = 2000
# A streamed pool's density is rounded differently, so a pool of up to so many cells is copied.
_MOST_CELLS_HELD = 100_000_000


@dataclass(eq=False)
class ISE(Strategy):
    """Keep the density of the labelled rows closest to the pool's. It needs no labels.

    With k(a, b) = exp(−‖a − b‖² / 4h²), p[i] the mean of k(x_i, ·) over the pool and s[i] its sum
    over the labelled rows L, each pick maximises

        p[i] − s[i] / (|L| + 1)

    which minimises the integrated squared error between the two Gaussian density estimates of
    bandwidth h. The error does not fall at every step, and a better model is not guaranteed.

    A list of lists as ``bandwidth`` is the Gaussian's covariance matrix H, in place of h² I, and
    ``covariance`` is the pool's own times N^(−2/(d+4)). Then ‖a − b‖² / h² is (a − b)ᵀ H⁻¹ (a − b).

    Source: Mello (2013), chapter 3. It is also kernel herding (Chen, Welling and Smola 2010).

    Cost: O(N² d) once, or O(N d) above 100,000 rows, then O(N d) a pick; O(N) memory.
    """

    bandwidth: Bandwidth | list[list[float]] | Literal["covariance"] = "auto"
    density: DensityMethod = "auto"
    tasks = ("any",)

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        usual = isinstance(self.bandwidth, str) and self.bandwidth == self.density == "auto"
        return usual and shape[0] > density.EXACT_ROWS and shape[0] * shape[1] > _MOST_CELLS_HELD

    def score(self, state: State) -> Floats:
        pool = self._pool(state)
        return (pool.p - pool.sums(state.labeled) / (len(state.labeled) + 1))[state.unlabeled]

    def query(self, state: State, n: int) -> Ints:
        if is_streamed(state.X):
            state.note(APPROXIMATE)
            streamed = state.once(density_key(), lambda: StreamedDensity(state.X))
            return streamed.herd(state.labeled, state.unlabeled, n)
        return self._pool(state).herd(state.labeled, state.unlabeled, n)

    def _pool(self, state: State) -> PoolDensity:
        given: Any = self.bandwidth
        if not (given == "covariance" if isinstance(given, str) else _is_matrix(given)):
            return pool_density(state, given, self.density)

        def build() -> PoolDensity:
            pool = PoolDensity(_whitened(state.X, given), 1.0, self.density, state.jobs)
            if pool.approximate:
                state.note("The pool's density is approximate: Nyström's method.")
            return pool

        return state.once(
            ("albench.ise", str(np.asarray(given, object).tolist()), self.density), build
        )


def _is_matrix(bandwidth: Any) -> bool:
    return np.iterable(bandwidth) and any(map(np.iterable, bandwidth))


def _whitened(X: Matrix, covariance: Any) -> Floats:
    """The rows in units in which the Gaussian's covariance is the identity."""
    rows, features = X.shape
    if features > _MOST_FEATURES:
        raise InputError(
            f"a full bandwidth takes up to {_MOST_FEATURES:,} features, not {features:,}; "
            "use bandwidth=scott"
        )
    X = X if isinstance(X, np.ndarray) else X.toarray()
    X = X - X.mean(axis=0)
    if isinstance(covariance, str):
        # Directions in which the pool does not vary are left out, and do not count in d.
        spread = X.std(axis=0)
        axes, lengths, _ = np.linalg.svd(X / np.where(spread > 0, spread, 1), full_matrices=False)
        if not (kept := lengths > 1e-7 * lengths[0]).any():
            return np.zeros((rows, 1))
        return np.ascontiguousarray(axes[:, kept] * rows ** (1 / 2 + 1 / (kept.sum() + 4)))
    square = [len(row) for row in covariance] == [features] * features
    H = np.asarray(covariance if square else [], np.float64)
    if not square or not np.allclose(H, H.T) or np.linalg.eigvalsh(H)[0] <= 0:
        raise InputError(
            f"a matrix as the bandwidth must be symmetric, positive definite and of the shape "
            f"({features}, {features}), since the prepared data has {features} features"
        )
    return np.ascontiguousarray(np.linalg.solve(np.linalg.cholesky(H), X.T).T)
