"""The pool's kernel density, and how far a set of rows is from it."""

from functools import cached_property
from typing import Any

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels.bandwidth import evenly, fit_bandwidth, in_bandwidths
from albench_plugins.kernels.jit import kernel
from albench_plugins.kernels.points import Points
from albench_plugins.kernels.rough import add_rough_column, pack_single, rough_density, rough_sums
from albench_plugins.kernels.simd import LANES, larger, load, mul, splat, store, sub
from albench_plugins.parameters import Bandwidth, DensityMethod

EXACT_ROWS = 100_000
LANDMARKS = 2048
# Below this, the exact density takes less time than the bookkeeping of a rough one.
_ROUGH_ROWS = 2000
_BLOCK = 256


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
        self._sums = self.points._zeros()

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
            self._summed, self._sums = b"", self.points._zeros()
        new = rows[len(self._summed) // rows.itemsize :]
        if len(new) == 1 and self._single is not None:
            add_rough_column(
                self._single, range(len(self.points))[new[0]], self._sums[: len(self.points)]
            )
        elif len(new):
            self.points._add_sums(self.gamma, new, self._sums)
        self._summed = key
        return self._sums[: len(self.points)]

    def herd(self, labeled: Ints, candidates: Ints, n: int) -> Ints:
        """``n`` candidates, each in turn the one that lowers the integrated squared error most."""
        upper, doubt = self._bounds
        open_p = np.full(len(self.points), -np.inf)
        open_p[candidates] = upper[candidates]
        rows = np.concatenate([labeled, np.empty(n, np.intp)])
        for size in range(len(labeled), len(rows)):
            s, share = self.sums(rows[:size]), 1 / (size + 1)
            while len(close := _contenders(open_p, doubt, s, share)) > 1 and doubt[close].any():
                self._settle(close[doubt[close] > 0])
                np.minimum(open_p, upper, out=open_p)
            rows[size], open_p[close[0]] = close[0], -np.inf
        return rows[len(labeled) :]

    @cached_property
    def _single(self) -> Any:
        """Where p is approximate anyway, the pool in single precision, if that keeps 4 digits."""
        if not self.approximate or not isinstance(self.points.X, np.ndarray):
            return None
        packed, norms = pack_single(self.points.X, self.gamma)
        return packed if norms.max() < 300 else None

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """For each row: a value that p does not exceed, and how far below it p may lie."""
        X, known = self.points.X, self.approximate or "p" in vars(self)
        if not known and isinstance(X, np.ndarray) and len(X) >= _ROUGH_ROWS:
            rough, error = rough_density(X, self.gamma, self._jobs)
            if (error < 0.01 * rough).all():
                return rough + error, 2 * error
        return self.p.copy(), np.zeros(len(self.points))

    def _settle(self, rows: Ints) -> None:
        """Work out p at these rows in double precision; everywhere, if ties prove common."""
        upper, doubt = self._bounds
        if len(rows) + np.count_nonzero(doubt == 0) > len(doubt) / 4:
            upper[:], doubt[:] = self.p, 0
            return
        upper[rows], doubt[rows] = [self.column(row).mean() for row in rows], 0

    def error(self, rows: Ints) -> float:
        """∫(q − p)² / ∫p², where q is the density estimate of ``rows``. With no rows it is 1."""
        if len(rows) == 0:
            return 1.0
        own = self.sums(rows)[rows].mean() / len(rows)
        return max(0.0, float(1 + (own - 2 * self.p[rows].mean()) / self.p.mean()))

    def _nystrom(self) -> Floats:
        """The projection of the density on the kernels at m landmarks, in O(N m) time.

        The density is summed over the whole pool at the landmarks, and interpolated between them.
        """
        from scipy.linalg import solve

        positions = evenly(len(self.points), LANDMARKS)
        rows = self.points.X[positions]
        landmarks = Points(rows, self._jobs)
        if self._single is None:
            sums = landmarks.gaussian_sums(self.gamma, self.points.X)
        else:
            sums = rough_sums(self._single, positions, self._jobs)
        gram = landmarks.sq_distances(rows)
        gram *= -self.gamma
        np.exp(gram, out=gram)
        # Equal landmarks, and all of them in few dimensions, make the matrix singular.
        gram[np.diag_indices_from(gram)] += 1e-6
        weights = solve(gram.T, sums, assume_a="pos", overwrite_a=True, check_finite=False)
        weights /= len(self.points)
        # The weights are large and of both signs, so this sum needs double precision.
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
def _contenders(upper: Floats, doubt: Floats, s: Floats, share: float) -> Ints:
    """The rows whose p − share · s may be the largest, give or take rounding."""
    size, shares, floors = len(upper), splat(share), splat(-np.inf)
    blocks = size // _BLOCK
    tops = np.empty((blocks + 1) * LANES)
    for block in range(blocks):
        top = splat(-np.inf)
        for i in range(block * _BLOCK, (block + 1) * _BLOCK, LANES):
            most = sub(load(upper, i), mul(shares, load(s, i)))
            top, floors = larger(most, top), larger(sub(most, load(doubt, i)), floors)
        store(tops, block * LANES, top)
    store(tops, blocks * LANES, floors)
    floor = -np.inf
    for lane in range(blocks * LANES, len(tops)):
        floor, tops[lane] = larger(floor, tops[lane]), np.inf
    for i in range(blocks * _BLOCK, size):
        floor = larger(floor, upper[i] - doubt[i] - share * s[i])
    found, count, searched = np.empty(size, np.intp), 0, -1
    for lane in range(len(tops)):
        if tops[lane] >= floor - 1e-12 and lane // LANES > searched:
            searched = lane // LANES
            for i in range(searched * _BLOCK, min((searched + 1) * _BLOCK, size)):
                if upper[i] - share * s[i] >= floor - 1e-13 * share * (1 + s[i]):
                    found[count], count = i, count + 1
    return found[:count]
