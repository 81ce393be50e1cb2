"""Mean similarities to a pool, without a matrix of all pairs."""

from typing import Protocol

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import Points, pool_density, pool_points
from albench_plugins.kernels.bandwidth import evenly
from albench_plugins.kernels.density import EXACT_ROWS, LANDMARKS
from albench_plugins.parameters import Bandwidth, DensityMethod


class Similarity(Protocol):
    @property
    def p(self) -> Floats:
        """Each row's mean similarity to the pool, (N,)."""

    def sums(self, rows: Ints) -> Floats:
        """Each row's summed similarity to ``rows``, a list that only grows, (N,)."""


def similarity_to(
    state: State, kind: str, bandwidth: Bandwidth, method: DensityMethod
) -> Similarity:
    if kind == "gaussian":
        return pool_density(state, bandwidth, method)
    if kind == "cosine":
        return _Cosine(state.X)
    size = state.X.shape[0]
    if method == "exact" or (method == "auto" and size <= EXACT_ROWS):
        return _Euclidean(pool_points(state), np.arange(size))
    state.note(f"The pool's density is approximate: a mean over {LANDMARKS:,} rows.")
    return _Euclidean(pool_points(state), evenly(size, LANDMARKS))


class _Cosine:
    """Cosines are linear in the unit vectors, so a sum of them is one product."""

    def __init__(self, X: Matrix) -> None:
        from sklearn.preprocessing import normalize

        self._unit = normalize(X)
        self.p = self._with(self._unit) / X.shape[0]

    def sums(self, rows: Ints) -> Floats:
        return self._with(self._unit[rows])

    def _with(self, others: Matrix) -> Floats:
        return np.asarray((others.shape[0] + self._unit @ np.ravel(others.sum(axis=0))) / 2)


class _Euclidean:
    def __init__(self, points: Points, references: Ints) -> None:
        self._points = points
        self._known, self._sums = 0, np.zeros(len(points))
        self.p = self._with(references) / len(references)

    def sums(self, rows: Ints) -> Floats:
        self._sums += self._with(rows[self._known :])
        self._known = len(rows)
        return self._sums

    def _with(self, rows: Ints) -> Floats:
        sums = np.zeros(len(self._points))
        for _, distances in self._points.blocks(self._points.X[rows]):
            sums += (1 / (1 + np.sqrt(distances))).sum(axis=0)
        return sums
