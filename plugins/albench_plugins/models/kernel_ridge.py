"""Kernel ridge regression that tunes itself, a member of the model ``auto``."""

from typing import NamedTuple

import numpy as np

from albench import Floats, Matrix
from albench_plugins.kernels import Points

#: Multiples of the median squared distance between rows, and of the kernel's variance.
_WIDTHS, _PENALTIES = (0.125, 0.5, 2.0, 8.0), (0.001, 0.01, 0.1, 0.5)
_MOST_ROWS, _TUNING_ROWS = 1500, 300


class KernelRidge:
    """Ridge regression with the kernel 1 + exp(−‖a − b‖² / width), on up to 1,500 random rows.

    The width and the penalty minimise the leave-one-out error, which has a closed form.

    Args:
        X: The labelled rows, (n, d).
        targets: Their one-hot classes (n, K), or their standardised numbers (n, 1).
        rng: The source of all random choices.

    Attributes:
        held_out: Each row's prediction by a fit that did not learn from it, like targets.
    """

    def __init__(self, X: Matrix, targets: Floats, rng: np.random.Generator) -> None:
        rows, others = np.split(rng.permutation(len(targets)), [_MOST_ROWS])
        self._points = Points(X[rows])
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
        for part, squares in self._points.blocks(X):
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
