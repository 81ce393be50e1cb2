"""The pool's kernel density, and how far a set of rows is from it."""

from functools import cached_property
from typing import Any

import numpy as np

from albench import Floats, InputError, Ints, Matrix, State
from albench_plugins.kernels.bandwidth import evenly, fit_bandwidth, in_bandwidths
from albench_plugins.kernels.checks import as_pool, as_positions
from albench_plugins.kernels.grid import grid_density
from albench_plugins.kernels.herding import Herding, clear_picks
from albench_plugins.kernels.panels import TILE
from albench_plugins.kernels.points import Points
from albench_plugins.kernels.rough import (
    UNIT_GAMMA,
    add_rough_column,
    pack_single,
    rough_density,
    rough_sums,
    sums_at,
    term_error,
)
from albench_plugins.parameters import Bandwidth, DensityMethod

_METHODS = ("auto", "exact", "nystrom")
EXACT_ROWS = 100_000
LANDMARKS = 2048
APPROXIMATE = f"The pool's density is approximate: Nyström's method, {LANDMARKS:,} landmarks."
# Below this, the exact density takes less time than the bookkeeping of a rough one.
_ROUGH_ROWS = 2000
# From here on, a pick's time goes to reading the pool, and single precision halves that.
_ROUGH_FEATURES = 8


class _RunningSums:
    """The kernel summed over a growing list of the points, at each of them.

    Given the points in ``single`` precision too, it uses those when one row is added.
    """

    def __init__(self, points: Points, gamma: float, single: Any = None) -> None:
        self._points, self._gamma, self._single = points, gamma, single
        self._summed = b""
        # Kernels also write to the rows that pad the last panel.
        self._sums = np.zeros(len(points) + TILE)

    def over(self, rows: Ints) -> Floats:
        key = rows.tobytes()
        if not key.startswith(self._summed):
            self._summed, self._sums = b"", np.zeros_like(self._sums)
        new = rows[len(self._summed) // rows.itemsize :]
        if len(new) == 1 and self._single is not None:
            add_rough_column(self._single, new[0], self._sums)
        elif len(new):
            self._points._add_sums(self._gamma, new, self._sums)
        self._summed = key
        return self._sums[:-TILE]

    def herd(self, slack: float, upper: Floats, doubt: Floats, rows: Ints, size: int) -> int:
        """`clear_picks` with these sums, for dense points."""
        self.over(rows[:size])
        exact = self._single is None
        B, gamma = (self._points._panels, self._gamma) if exact else (self._single, UNIT_GAMMA)
        size = clear_picks(B, gamma, self._sums, slack, upper, doubt, rows, size)
        self._summed = rows[:size].tobytes()
        return size


class PoolDensity(Herding):
    """Sums of k(a, b) = exp(−‖a − b‖² / 4h²) over a pool.

    That is the overlap of two Gaussians of standard deviation h, whose variances add. The
    normaliser is left out, since it overflows in high dimension and cancels in every use.

    Rows are named by their positions in the pool. Negative ones count from the end.

    Args:
        X: The pool (N, d), as an array or a SciPy sparse matrix. It must not change afterwards.
        bandwidth: h, in any form that `fit_bandwidth` takes.
        method: ``exact`` takes O(N² d) time, and ``nystrom`` approximates ``p`` in O(N d).
            ``auto`` is exact up to 100,000 rows.
        jobs: The number of threads. It changes no digit of any result.

    Attributes:
        points: The pool, in units that make the bandwidth one number.
        gamma: 1 / 4h² in those units.
        approximate: Whether ``p`` comes from Nyström's method.

    Raises:
        InputError: If ``X`` is not a matrix of finite numbers with rows, or an option is wrong.

    Example:
        >>> pool = PoolDensity(np.array([[0.0], [1], [2], [9]]), bandwidth=1)
        >>> pool.herd(labeled=[], candidates=[0, 1, 2, 3], n=2)
        array([1, 3])
    """

    def __init__(
        self,
        X: Matrix,
        bandwidth: Bandwidth = "auto",
        method: DensityMethod = "auto",
        jobs: int = 1,
    ) -> None:
        if method not in _METHODS:
            raise InputError(f"there is no method {method!r}; give one of {', '.join(_METHODS)}")
        X = as_pool(X)
        super().__init__(X.shape[0])
        scaled, h = in_bandwidths(X, fit_bandwidth(X, bandwidth))
        self.points = Points(scaled, jobs)
        self.gamma = 1 / (4 * h * h)
        self.approximate = method == "nystrom" or (method == "auto" and X.shape[0] > EXACT_ROWS)
        self._jobs = jobs
        self._settled = 0

    @cached_property
    def p(self) -> Floats:
        """p[i] = mean over the pool of k(x_i, ·), (N,)."""
        if self.approximate:
            return self._nystrom()
        return self.points.gaussian_sums(self.gamma) / len(self.points)

    def column(self, row: int) -> Floats:
        """The kernel between one row and every row of the pool.

        Args:
            row: Its position.

        Returns:
            k(x_row, ·), (N,).

        Raises:
            InputError: If the pool has no such row.
        """
        return _RunningSums(self.points, self.gamma).over(as_positions([row], "row", self._size))

    def sums(self, rows: Ints) -> Floats:
        """The kernel summed over some rows, at every row of the pool.

        If ``rows`` begins with the rows of the last call, only the rest are added.

        Args:
            rows: Positions, (m,). One that repeats counts each time.

        Returns:
            s[i] = Σ over ``rows`` of k(x_i, ·), (N,). The array is reused by the next call.

        Raises:
            InputError: If ``rows`` is not a list of the pool's positions.
        """
        return self._sums_over(as_positions(rows, "rows", len(self.points)))

    def _sums_over(self, rows: Ints) -> Floats:
        return self._running.over(rows)

    def _rough_sums_over(self, rows: Ints) -> tuple[Floats, float]:
        running, slack = self._rough_running
        return running.over(rows), slack

    def _pick_while_clear(self, open_p: Floats, rows: Ints, size: int) -> int:
        if not self._may_be_rough:
            return size
        running, slack = self._rough_running
        return running.herd(slack, open_p, self._bounds[1], rows, size)

    def _sums_at(self, some: Ints, rows: Ints) -> Floats:
        if len(some) * len(rows) > 2 * self._size:
            return self._sums_over(rows)[some]
        return sums_at(self.points.X, some, rows, self.gamma)

    @cached_property
    def _running(self) -> _RunningSums:
        return _RunningSums(self.points, self.gamma, self._single)

    @cached_property
    def _rough_running(self) -> tuple[_RunningSums, float]:
        X = self.points.X
        if self._may_be_rough and X.shape[1] >= _ROUGH_FEATURES and X.dtype == np.float64:
            packed, norms = self._packed
            if (slack := term_error(norms, X.shape[1])) < 1e-3:
                return _RunningSums(self.points, self.gamma, packed), slack
        return self._running, 0.0

    @cached_property
    def _packed(self) -> tuple[Any, Floats]:
        return pack_single(self.points.X, self.gamma)

    @property
    def _may_be_rough(self) -> bool:
        dense = isinstance(self.points.X, np.ndarray)
        return dense and not self.approximate and self._size >= _ROUGH_ROWS

    @cached_property
    def _single(self) -> Any:
        """Where p is approximate anyway, the pool in single precision, if that keeps 4 digits."""
        if not self.approximate or not isinstance(self.points.X, np.ndarray):
            return None
        packed, norms = pack_single(self.points.X, self.gamma)
        return packed if norms.max() < 300 else None

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        if self._may_be_rough and "p" not in vars(self):
            pool = self.points.X, self.gamma
            rough, error = grid_density(*pool) or rough_density(*pool, self._jobs, self._packed)
            if (error < 0.01 * rough).all():
                return rough + error, 2 * error
        return self.p.copy(), np.zeros(len(self.points))

    def _settle(self, rows: Ints, made: int, left: int) -> None:
        """Work out p at these rows in double precision; everywhere, if ties prove common."""
        upper, doubt = self._bounds
        self._settled += len(rows)
        # A quarter of the rows, one by one, take as long as all together. The first picks have
        # more ties than the rest, so the forecast counts them for less.
        if self._settled * max(1, left / (made + 64)) > self._size / 4:
            upper[:], doubt[:] = self.p, 0
            return
        for place, row in enumerate(rows):
            column = _RunningSums(self.points, self.gamma).over(rows[place : place + 1])
            upper[row], doubt[row] = column.sum() / self._size, 0

    def error(self, rows: Ints) -> float:
        """How far the density estimate q of some rows is from the pool's.

        Args:
            rows: Positions, (m,).

        Returns:
            ∫(q − p)² / ∫p². It is 0 for the whole pool, and 1 for no rows.

        Raises:
            InputError: If ``rows`` is not a list of the pool's positions.
        """
        rows = as_positions(rows, "rows", len(self.points))
        if len(rows) == 0:
            return 1.0
        own = self._sums_over(rows)[rows].mean() / len(rows)
        return max(0.0, float(1 + (own - 2 * self.p[rows].mean()) / self.p.mean()))

    def _nystrom(self) -> Floats:
        """The projection of the density on the kernels at m landmarks, in O(N m) time.

        The density is summed over the whole pool at the landmarks, and interpolated between them.
        """
        positions = evenly(len(self.points), LANDMARKS)
        rows = self.points.X[positions]
        landmarks = Points(rows, self._jobs)
        if self._single is None:
            sums = landmarks.gaussian_sums(self.gamma, self.points.X)
        else:
            sums = rough_sums(self._single, len(self.points), positions, self._jobs)
        weights = nystrom_weights(landmarks, self.gamma, sums) / len(self.points)
        # The weights are large and of both signs, so this sum needs double precision.
        return np.maximum(self.points.gaussian_sums(self.gamma, rows, weights), 0)


def nystrom_weights(landmarks: Points, gamma: float, values: Floats) -> Floats:
    """The weights (m,) of the kernels at m landmarks whose sum takes the given values there."""
    from scipy.linalg import solve

    gram = landmarks.sq_distances(landmarks.X)
    gram *= -gamma
    np.exp(gram, out=gram)
    # Equal landmarks, and all of them in few dimensions, make the matrix singular.
    gram[np.diag_indices_from(gram)] += 1e-6
    return np.asarray(solve(gram.T, values, assume_a="pos", overwrite_a=True, check_finite=False))


def pool_density(
    state: State, bandwidth: Bandwidth = "auto", method: DensityMethod = "auto"
) -> PoolDensity:
    """The density of the run's pool, built on the first call and shared by all later ones.

    If it is approximate, the run gets a note that says so.

    Args:
        state: The state that a strategy, metric or stopping rule was given.
        bandwidth: As for `PoolDensity`.
        method: As for `PoolDensity`.

    Returns:
        The density of ``state.X``, with rows in its order.

    Raises:
        InputError: If ``bandwidth`` or ``method`` is wrong.

    Example:
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0], y=[0])
        >>> int(pool_density(state, bandwidth=1).p.argmax())
        1
    """

    def build() -> PoolDensity:
        density = PoolDensity(state.X, bandwidth, method, state.jobs)
        if density.approximate:
            state.note(APPROXIMATE)
        return density

    return state.once(density_key(bandwidth, method), build)


def density_key(bandwidth: Bandwidth = "auto", method: DensityMethod = "auto") -> tuple[str, ...]:
    """The key under which a run keeps its pool's density."""
    # An array's own text drops digits, and the middle of a long one.
    name = bandwidth if isinstance(bandwidth, str) else str(np.asarray(bandwidth).tolist())
    return "albench.density", name, method
