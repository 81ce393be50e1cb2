"""Kernel ridge regression that tunes itself, a member of the model ``auto``."""

from typing import NamedTuple

import numpy as np

from albench import Floats, Matrix
from albench_plugins.kernels import Points

#: Multiples of the median squared distance between rows, and of the kernel's variance.
_WIDTHS, _PENALTIES = (0.125, 0.5, 2.0, 8.0), (0.001, 0.01, 0.1, 0.5)
_MOST_ROWS, _TUNING_ROWS = 1500, 400
#: Every column has at least this share of the mean relevance.
_LEAST_RELEVANCE = 0.1


class KernelRidge:
    """The kernel is 1 + exp(−‖a − b‖² / width). The width and the penalty minimise the
    leave-one-out error, which has a closed form. It learns from at most 1,500 random rows.

    Args:
        X: The labelled rows, (n, d).
        targets: Their one-hot classes (n, K), or their standardised numbers (n, 1).
        relevance: Each column's weight in the squared distance, (d,), or None for equal weights.
        rng: The source of all random choices.

    Attributes:
        held_out: Each row's prediction by a fit that did not learn from it, like targets.
    """

    def __init__(
        self, X: Matrix, targets: Floats, relevance: Floats | None, rng: np.random.Generator
    ) -> None:
        self._scales = np.ones(X.shape[1])
        if relevance is not None:
            self._scales = np.sqrt(relevance + _LEAST_RELEVANCE / np.count_nonzero(relevance))
        rows, others = np.split(rng.permutation(len(targets)), [_MOST_ROWS])
        self._points = Points(X[rows] * self._scales)
        squares, few = self._points.sq_distances(self._points.X), slice(_TUNING_ROWS)
        distinct = squares[few, few][squares[few, few] > 0]
        unit = float(np.median(distinct)) if distinct.size else 1.0
        fits = [_best_fit(squares[few, few], targets[rows[few]], unit * one) for one in _WIDTHS]
        fit = min(fits, key=lambda one: one.error)
        if len(rows) > _TUNING_ROWS:
            fit = _best_fit(squares, targets[rows], fit.width)
        self._width, self._weights = fit.width, fit.weights
        self.held_out = np.empty(targets.shape)
        self.held_out[rows], self.held_out[others] = fit.held_out, self.predict(X[others])

    def predict(self, X: Matrix) -> Floats:
        """The targets that it expects for m rows, (m, K) or (m, 1)."""
        found = np.tile(self._weights.sum(axis=0), (X.shape[0], 1))
        for part, squares in self._points.blocks(X * self._scales):
            found[part] += np.exp(squares / -self._width) @ self._weights
        return found


class _Fit(NamedTuple):
    error: float
    width: float
    weights: Floats
    held_out: Floats


def _best_fit(squares: Floats, targets: Floats, width: float) -> _Fit:
    """With A = (kernel + penalty · I)⁻¹, leaving out row i misses it by (A targets)_i / A_ii."""
    gaussian = np.exp(squares / -width)
    values, vectors = np.linalg.eigh(gaussian + 1)
    projected, squared, fits = vectors.T @ targets, vectors * vectors, []
    for penalty in _PENALTIES:
        inverse = 1 / (values + penalty * max(1 - gaussian.mean(), 1e-3))[:, None]
        weights = vectors @ (inverse * projected)
        misses = weights / (squared @ inverse)
        # Errors that differ only by rounding are equal, so that the first of them is taken.
        fits.append(_Fit(round(float(np.mean(misses**2)), 9), width, weights, targets - misses))
    return min(fits, key=lambda one: one.error)
