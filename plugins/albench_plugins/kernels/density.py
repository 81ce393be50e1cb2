"""The pool's kernel density, and how far a set of rows is from it."""

from functools import cached_property

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels.bandwidth import evenly, fit_bandwidth, in_bandwidths
from albench_plugins.kernels.jit import kernel
from albench_plugins.kernels.points import Points
from albench_plugins.kernels.simd import larger
from albench_plugins.parameters import Bandwidth, DensityMethod

EXACT_ROWS = 100_000
LANDMARKS = 4096


class PoolDensity:
    """Sums of k(a, b) = exp(−‖a − b‖² / 4h²) over a pool.

    That is the overlap of two Gaussians of standard deviation h, whose variances add. The
    normaliser is left out, since it overflows in high dimension and cancels in every use.

    Attributes:
        points: The pool, in units that make the bandwidth one number.
        gamma: 1 / 4h² in those units.
        approximate: Whether ``p`` comes from Nyström's method.
    """

    def __init__(
        self,
        X: Matrix,
        bandwidth: Bandwidth = "auto",
        method: DensityMethod = "auto",
        jobs: int = 1,
    ) -> None:
        scaled, h = in_bandwidths(X, fit_bandwidth(X, bandwidth))
        self.points = Points(scaled, jobs)
        self.gamma = 1 / (4 * h * h)
        self.approximate = method == "nystrom" or (method == "auto" and X.shape[0] > EXACT_ROWS)
        self._jobs = jobs
        self._summed = b""
        self._sums = np.zeros(X.shape[0])

    @cached_property
    def p(self) -> Floats:
        """p[i] = mean over the pool of k(x_i, ·), (N,)."""
        if self.approximate:
            return self._nystrom()
        return self.points.gaussian_sums(self.gamma) / len(self.points)

    def column(self, row: int) -> Floats:
        """k(x_row, ·), (N,)."""
        return self.points.gaussian_sums(self.gamma, self.points.X[row : row + 1])

    def sums(self, rows: Ints) -> Floats:
        """s[i] = Σ over ``rows`` of k(x_i, ·), (N,).

        If ``rows`` begins with the rows of the last call, only the rest are added. The array is
        reused by the next call.
        """
        rows = np.asarray(rows, np.intp)
        key = rows.tobytes()
        if not key.startswith(self._summed):
            self._summed, self._sums = b"", np.zeros(len(self.points))
        new = rows[len(self._summed) // rows.itemsize :]
        if len(new):
            self._sums += self.points.gaussian_sums(self.gamma, self.points.X[new])
        self._summed = key
        return self._sums

    def herd(self, labeled: Ints, candidates: Ints, n: int) -> Ints:
        """``n`` candidates, each in turn the one that lowers the integrated squared error most."""
        open_p = np.full(len(self.points), -np.inf)
        open_p[candidates] = self.p[candidates]
        rows = np.concatenate([labeled, np.empty(n, np.intp)])
        for size in range(len(labeled), len(rows)):
            rows[size] = _most_lacking(open_p, self.sums(rows[:size]), 1 / (size + 1))
            open_p[rows[size]] = -np.inf
        return rows[len(labeled) :]

    def error(self, rows: Ints) -> float:
        """∫(q − p)² / ∫p², where q is the density estimate of ``rows``. With no rows it is 1."""
        if len(rows) == 0:
            return 1.0
        own = self.sums(rows)[rows].mean() / len(rows)
        return max(0.0, float(1 + (own - 2 * self.p[rows].mean()) / self.p.mean()))

    def _nystrom(self) -> Floats:
        """The projection of the density on the kernels at m landmarks, in O(N m) time.

        The density is computed exactly at the landmarks, and interpolated between them.
        """
        from scipy.linalg import solve

        rows = self.points.X[evenly(len(self.points), LANDMARKS)]
        landmarks = Points(rows, self._jobs)
        exact = landmarks.gaussian_sums(self.gamma, self.points.X) / len(self.points)
        gram = landmarks.sq_distances(rows)
        gram *= -self.gamma
        np.exp(gram, out=gram)
        # Equal landmarks, and all of them in few dimensions, make the matrix singular.
        gram[np.diag_indices_from(gram)] += 1e-6
        weights = solve(gram.T, exact, assume_a="pos", overwrite_a=True, check_finite=False)
        return np.maximum(self.points.gaussian_sums(self.gamma, rows, weights), 0)


def pool_density(
    state: State, bandwidth: Bandwidth = "auto", method: DensityMethod = "auto"
) -> PoolDensity:
    """The density of the run's pool, computed once."""

    def build() -> PoolDensity:
        density = PoolDensity(state.X, bandwidth, method, state.jobs)
        if density.approximate:
            state.note(
                f"The pool's density is approximate: Nyström's method, {LANDMARKS:,} landmarks."
            )
        return density

    return state.once(("albench.density", str(bandwidth), method), build)


@kernel
def _most_lacking(p: Floats, s: Floats, share: float) -> int:
    """The first i whose p[i] − share · s[i] is the largest, give or take rounding."""
    # Four running maxima, since one would wait for itself at every row.
    a = b = c = d = -np.inf
    for i in range(0, len(p) - 3, 4):
        a, b = larger(a, p[i] - share * s[i]), larger(b, p[i + 1] - share * s[i + 1])
        c, d = larger(c, p[i + 2] - share * s[i + 2]), larger(d, p[i + 3] - share * s[i + 3])
    for i in range(len(p) // 4 * 4, len(p)):
        a = larger(a, p[i] - share * s[i])
    top = larger(larger(a, b), larger(c, d))
    for i in range(len(p)):
        if p[i] - share * s[i] >= top - 1e-13 * share * (1 + s[i]):
            return i
    return 0
