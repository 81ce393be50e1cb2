"""Distances and Gaussian sums to a fixed set of rows, dense or sparse."""

from collections.abc import Iterator

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import panels
from albench_plugins.kernels.checks import as_count, as_gamma, as_rows, as_weights, check_finite
from albench_plugins.kernels.sparse_rows import SparseRows

# A dense block stays in the cache.
_BLOCK_CELLS = 1 << 16
_SPARSE_BLOCK_CELLS = 1 << 20
_STRIP = 128


class Points:
    """Rows, laid out once so that distances to them are fast.

    Distances keep about 12 digits whatever the columns' offsets and scales, and equal rows are at
    exactly 0. ``len(points)`` is the number of rows, N.

    Args:
        X: The rows (N, d), as an array or a SciPy sparse matrix. It must not change afterwards.
        jobs: The number of threads for `gaussian_sums`. It changes no digit of the result.

    Attributes:
        X: The rows, as an array or a CSR array.

    Raises:
        InputError: If ``X`` is not a matrix of finite numbers, or ``jobs`` is below 1.

    Example:
        >>> Points(np.array([[0.0, 0], [3, 4]])).sq_distances(np.array([[0.0, 4]]))
        array([[16.,  9.]])
    """

    def __init__(self, X: Matrix, jobs: int = 1) -> None:
        self.X = as_rows(X, "X")
        self._jobs = as_count(jobs, "jobs", 1)
        self._size: int = self.X.shape[0]
        self._dense = isinstance(self.X, np.ndarray)
        if self._dense:
            self._panels = panels.pack(self.X)
            check_finite(self._panels, "X")
        else:
            self._sparse = SparseRows(self.X)

    def __len__(self) -> int:
        return self._size

    def sq_distances(self, Q: Matrix) -> Floats:
        """Squared Euclidean distances from other rows to the points.

        Args:
            Q: The other rows (m, d), dense or sparse.

        Returns:
            An array (m, N), whose cell [i, j] is ‖q_i − x_j‖².

        Raises:
            InputError: If ``Q`` is not a matrix of finite numbers with d columns.
        """
        if not self._dense:
            return self._sparse.sq_distances(Q)
        if Q is not self.X:
            return panels.sq_distances(self._panels, self._own(Q))[:, : self._size]
        # Between the points themselves, each pair is worked out once.
        found = np.empty((self._size, self._size))
        for start in range(0, self._size, _STRIP):
            rows, later = slice(start, start + _STRIP), self._panels[start // panels.WIDTH :]
            strip = panels.sq_distances(later, self._own(Q[rows]))[:, : self._size - start]
            found[rows, start:], found[start:, rows] = strip, strip.T
        return found

    def blocks(self, Q: Matrix) -> Iterator[tuple[slice, Floats]]:
        """`sq_distances` for many rows, in blocks of bounded size.

        Args:
            Q: The other rows (m, d), dense or sparse.

        Yields:
            A slice of ``Q``'s rows, and their squared distances to the points, (rows, N).

        Raises:
            InputError: If ``Q`` is not a matrix of finite numbers with d columns.
        """
        Q = Q if type(Q) is np.ndarray and Q.ndim == 2 else as_rows(Q, "Q", self.X.shape[1])
        cells = _BLOCK_CELLS if self._dense else _SPARSE_BLOCK_CELLS
        step = max(8, cells // max(1, self._size))
        for start in range(0, Q.shape[0], step):
            part = slice(start, start + step)
            yield part, self.sq_distances(Q[part])

    def gaussian_sums(
        self, gamma: float, Q: Matrix | None = None, weights: Floats | None = None
    ) -> Floats:
        """For each point x, the sum over sources q_j of weights[j] · exp(−γ ‖x − q_j‖²).

        Args:
            gamma: γ, at least 0.
            Q: The sources (m, d), dense or sparse. By default they are the points themselves.
            weights: One for each source, (m,). By default all are 1.

        Returns:
            The sums, (N,).

        Raises:
            InputError: If ``gamma`` is negative, a shape is wrong, or a number is not finite.
        """
        gamma, sources = as_gamma(gamma), self.X if Q is None else as_rows(Q, "Q", self.X.shape[1])
        count = sources.shape[0]
        weights = np.ones(count) if weights is None else as_weights(weights, count)
        if not self._dense:
            sums = np.zeros(self._size)
            for part, distances in self.blocks(sources):
                sums += weights[part] @ np.exp(-gamma * distances)
            return sums
        if Q is None:
            return panels.sums_within(self._panels, weights, gamma, self._jobs)
        if count == 1:
            sums = np.zeros(panels.padded_size(self._panels))
            panels.add_column(self._panels, self._own(sources)[0], gamma, sums)
            sums *= weights[0]
        else:
            packed = panels.pack(self._own(sources))
            sums = panels.sums_from(packed, weights, self._panels, gamma, self._jobs)
        return sums[: self._size]

    def _add_sums(self, gamma: float, rows: Ints, sums: Floats) -> None:
        """Add the Gaussians at some of the points to sums that have room for a panel's padding.

        One point at a time is the hot path of herding.
        """
        if self._dense and len(rows) == 1:
            panels.add_column(self._panels, np.array(self.X[rows[0]], np.float64), gamma, sums)
        else:
            sums[: self._size] += self.gaussian_sums(gamma, self.X[rows])

    def _own(self, Q: Matrix) -> Floats:
        """A fresh, contiguous copy, since kernels are compiled once for each type of array."""
        Q = as_rows(Q, "Q", self.X.shape[1])
        rows = np.array(Q if isinstance(Q, np.ndarray) else Q.toarray(), np.float64, order="C")
        check_finite(rows, "Q")
        return rows


def pool_points(state: State) -> Points:
    """The run's pool as `Points`, laid out on the first call and shared by all later ones.

    Args:
        state: The state that a strategy, metric or stopping rule was given.

    Returns:
        The points of ``state.X``, in its order.

    Example:
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0], y=[0])
        >>> pool_points(state).sq_distances(state.X[state.labeled]).tolist()
        [[0.0, 1.0, 4.0, 81.0]]
    """
    return state.once("albench.points", lambda: Points(state.X, state.jobs))
