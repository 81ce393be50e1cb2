"""A bounded part of the pool, with all the distances between its rows.

Strategies that read every pair again and again work on such a part, so that a round costs no
more on many features than on few, and memory does not grow with the pool.
"""

from collections.abc import Callable

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import Points
from albench_plugins.strategies.maths.embeddings import UnitRows, per_embedding
from albench_plugins.strategies.maths.nearest import Nearest

_BLOCK_ROWS = 256


class Subpool:
    """Some rows of ``Z``.

    Attributes:
        Z: The whole pool's embedding.
        rows: Positions in the pool, ascending, (m,).
        distances: Squared distances between those rows, in single precision, (m, m).
        unit: What a distance of 1 in ``distances`` stands for. It keeps them within that range.
    """

    def __init__(self, Z: Matrix, rows: Ints) -> None:
        self.Z, self.rows = Z, rows
        points = Points(Z[rows])
        self._nearest = Nearest(points, Z)
        # A power of two changes no digit.
        self.unit = 2.0 ** int(np.frexp(points.sq_distances(points.X[:1]).max())[1])
        self.distances = np.empty((len(rows), len(rows)), np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            end = start + _BLOCK_ROWS
            block = Points(points.X[start:end]).sq_distances(points.X[start:]) / self.unit
            self.distances[start:, start:end] = block
            self.distances[start:end, start:] = block.T

    def nearest(self, labeled: Ints) -> Floats:
        """Each row's squared distance to the nearest of ``labeled``, in ``unit``, (m,)."""
        return self._nearest.to(labeled) / self.unit


class Subpools:
    """The whole pool if it has at most ``size`` rows, else ``size`` unlabelled rows at a time."""

    def __init__(self, Z: Matrix, size: int) -> None:
        self.Z = Z
        self._size = size
        self._current: Subpool | None = None

    def current(self, free: Ints) -> Subpool:
        """The subpool to pick from, which is replaced when half of its rows have been taken."""
        if self._current is None or _room(self._current, free) <= 0:
            self._current = None  # Free the old distances before making new ones.
            whole = self.Z.shape[0] <= self._size
            rows = np.arange(self.Z.shape[0]) if whole else free[: self._size]
            self._current = Subpool(self.Z, rows)
        return self._current

    def batch(
        self, state: State, n: int, choose: Callable[[Subpool, Ints, Ints, int], list[int]]
    ) -> Ints:
        """``n`` picks, from as many subpools as that takes.

        ``choose(subpool, labeled, open, count)`` gets the pool's labelled rows, with the picks so
        far, and the positions in the subpool that are open. It returns ``count`` of those.
        """
        labeled, free = state.labeled, state.unlabeled
        while (left := len(state.labeled) + n - len(labeled)) > 0:
            subpool = self.current(free)
            open_places = np.flatnonzero(_among(subpool.rows, free))
            picks = subpool.rows[
                choose(subpool, labeled, open_places, min(left, _room(subpool, free)))
            ]
            labeled, free = np.append(labeled, picks), np.delete(free, free.searchsorted(picks))
        return labeled[-n:]


def subpools(state: State, size: int, unit_length: bool = False) -> Subpools:
    """The subpools of the present embedding, whose rows may be scaled to unit length."""
    return per_embedding(
        state,
        ("subpools", size, unit_length),
        lambda Z: Subpools(UnitRows(Z) if unit_length else Z, size),
    )


def _among(rows: Ints, ascending: Ints) -> Ints:
    """Which of ``rows`` are in ``ascending``, without a pass over that."""
    places = np.minimum(ascending.searchsorted(rows), len(ascending) - 1)
    return np.asarray(ascending[places] == rows)


def _room(subpool: Subpool, free: Ints) -> int:
    """How many more rows may be taken from the subpool before it is replaced."""
    still_open = int(np.count_nonzero(_among(subpool.rows, free)))
    return still_open if still_open == len(free) else still_open - len(subpool.rows) // 2
