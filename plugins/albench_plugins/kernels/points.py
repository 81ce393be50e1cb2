"""Distances and Gaussian sums to a fixed set of rows, dense or sparse."""

from collections.abc import Iterator

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import panels
from albench_plugins.kernels.panels import TILE, WIDTH
from albench_plugins.kernels.threads import STRIPES, in_order

# A dense block stays in the cache.
_BLOCK_CELLS = 1 << 16
_SPARSE_BLOCK_CELLS = 1 << 20


class Points:
    """Rows (N, d), laid out once so that distances to them are fast."""

    def __init__(self, X: Matrix, jobs: int = 1) -> None:
        self.X = X
        self._jobs = jobs
        self._size: int = X.shape[0]
        self._dense = isinstance(X, np.ndarray)
        if self._dense:
            self._panels = panels.pack(X)
        else:
            self._norms = _sq_norms(X)
            self._columns = X.T.tocsr()

    def __len__(self) -> int:
        return self._size

    def sq_distances(self, Q: Matrix) -> Floats:
        """Squared distances from each of the rows ``Q`` (m, d) to each point: (m, N)."""
        if self._dense:
            return panels.sq_distances(self._panels, self._own(Q))[:, : self._size]
        products = Q @ self._columns
        products = products if isinstance(products, np.ndarray) else products.toarray()
        total = _sq_norms(Q)[:, None] + self._norms
        distances: Floats = total - 2 * products
        distances[distances < 1e-14 * total] = 0
        return distances

    def blocks(self, Q: Matrix) -> Iterator[tuple[slice, Floats]]:
        """``sq_distances`` for many rows, as slices of ``Q`` with blocks of bounded size."""
        step = max(8, (_BLOCK_CELLS if self._dense else _SPARSE_BLOCK_CELLS) // self._size)
        for start in range(0, Q.shape[0], step):
            part = slice(start, start + step)
            yield part, self.sq_distances(Q[part])

    def gaussian_sums(
        self, gamma: float, Q: Matrix | None = None, weights: Floats | None = None
    ) -> Floats:
        """For each point x: Σ_j weights[j] · exp(−γ ‖x − q_j‖²), (N,).

        The sources ``Q`` default to the points themselves, and the weights to 1.
        """
        sources = self.X if Q is None else Q
        weights = np.ones(sources.shape[0]) if weights is None else weights
        if not self._dense:
            sums = np.zeros(self._size)
            for part, distances in self.blocks(sources):
                sums += weights[part] @ np.exp(-gamma * distances)
            return sums
        if Q is None:
            return self._sums_within(float(gamma), _padded(weights))
        Q = self._own(Q)
        if len(Q) == 1:
            sums = np.zeros(len(self._panels) * WIDTH)
            panels.add_column(self._panels, Q, float(gamma), sums)
            sums *= weights[0]
            return sums[: self._size]
        return self._sums_from(float(gamma), panels.pack(Q), _padded(weights))

    def _zeros(self) -> Floats:
        """Sums for `_add_sums`, with room for the last panel's padding."""
        return _padded(np.zeros(self._size))

    def _add_sums(self, gamma: float, rows: Ints, sums: Floats) -> None:
        """Add the Gaussians at some of the points. One at a time is the hot path of herding."""
        if self._dense and len(rows) == 1:
            panels.add_column(
                self._panels, np.array(self.X[rows[0]], np.float64, ndmin=2), gamma, sums
            )
        else:
            sums[: self._size] += self.gaussian_sums(gamma, self.X[rows])

    def _own(self, Q: Matrix) -> Floats:
        """A fresh, contiguous copy: kernels check no bounds, and compile once per array type."""
        rows = np.array(Q if isinstance(Q, np.ndarray) else Q.toarray(), np.float64, order="C")
        if rows.shape[1:] != self.X.shape[1:]:
            raise ValueError(f"expected rows of {self.X.shape[1]} features, not {rows.shape}")
        return rows

    def _sums_within(self, gamma: float, weights: Floats) -> Floats:
        """Each pair of different tiles is visited once, and serves both."""
        packed = self._panels
        if len(weights) != len(packed) * WIDTH:
            raise ValueError("expected one weight for each point")

        def stripe(first: int) -> Floats:
            sums, unused = np.zeros(len(weights)), np.zeros(TILE * WIDTH)
            for start in range(first, len(packed), TILE * STRIPES):
                here, later = start * WIDTH, (start + TILE) * WIDTH
                tile = packed[start : start + TILE], weights[here:later], sums[here:later]
                panels.add_sums(*tile, *tile[:2], unused, gamma)
                panels.add_sums(*tile, packed[start + TILE :], weights[later:], sums[later:], gamma)
            return sums

        total = np.zeros(len(weights))
        for sums in in_order(self._jobs, stripe, range(0, min(len(packed), TILE * STRIPES), TILE)):
            total += sums
        return total[: self._size]

    def _sums_from(self, gamma: float, sources: Floats, weights: Floats) -> Floats:
        packed = self._panels
        if len(weights) != len(sources) * WIDTH:
            raise ValueError("expected one weight for each source")
        sums, step = np.zeros(len(packed) * WIDTH), 16 * TILE

        def part(start: int) -> None:
            own, unused = sums[start * WIDTH : (start + step) * WIDTH], np.zeros(len(weights))
            targets = packed[start : start + step], np.zeros(len(own)), own
            panels.add_sums(sources, weights, unused, *targets, gamma)

        list(in_order(self._jobs, part, range(0, len(packed), step)))
        return sums[: self._size]


def pool_points(state: State) -> Points:
    """The run's pool as `Points`, laid out once."""
    return state.once("albench.points", lambda: Points(state.X, state.jobs))


def _padded(weights: Floats) -> Floats:
    """Weights of zero make the rows that pad a panel count for nothing."""
    return np.concatenate([weights, np.zeros(-len(weights) % WIDTH)])


def _sq_norms(X: Matrix) -> Floats:
    return np.asarray((X * X).sum(axis=1), np.float64)
