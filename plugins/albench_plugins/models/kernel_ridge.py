"""Kernel ridge regression that tunes itself, a member of the model ``auto``."""

from functools import cache
from typing import NamedTuple

import numpy as np

from albench import Floats, Matrix
from albench_plugins.kernels import Points
from albench_plugins.kernels.exponential import exp
from albench_plugins.kernels.jit import kernel

#: Multiples of the median squared distance between rows, and of the kernel's variance.
_WIDTHS, _PENALTIES = (0.125, 0.5, 2.0, 8.0), (0.001, 0.01, 0.1, 0.5)
_MOST_ROWS, _TUNING_ROWS = 1500, 300


class KernelRidge:
    """Ridge regression with the kernel 1 + exp(−‖a − b‖² / width), on up to 1,500 random rows.

    The width and the penalty are a local minimum of the leave-one-out error, which has a closed
    form.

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
        fit = _tuned(squares[few, few], targets[rows[few]], unit * np.array(_WIDTHS))
        if len(rows) > _TUNING_ROWS:
            fit = _tuned(squares, targets[rows], np.array([fit.width]))
        self._width, self._weights = fit.width, fit.weights
        self.held_out = np.empty(targets.shape)
        self.held_out[rows], self.held_out[others] = fit.held_out, self.predict(X[others])

    def predict(self, X: Matrix) -> Floats:
        """The targets that it expects for m rows, (m, K) or (m, 1)."""
        found = np.tile(self._weights.sum(axis=0), (X.shape[0], 1))
        for part, squares in self._points.blocks(X):
            found[part] += _gaussians(squares, self._width) @ self._weights
        return found


def _gaussians(squares: Floats, width: float) -> Floats:
    exponents = np.divide(squares, -width, order="C")
    _exponentiate(exponents.reshape(-1))
    return exponents


@kernel(lambda values: values.ndim == 1)
def _exponentiate(values: Floats) -> None:
    """In place, for values of at most 0. NumPy's exp is vectorised only for AVX-512."""
    for i in range(len(values)):
        values[i] = exp(values[i])


class _Fit(NamedTuple):
    error: float
    width: float
    weights: Floats
    held_out: Floats


def _tuned(squares: Floats, targets: Floats, widths: Floats) -> _Fit:
    """From the middle of the grid, it moves to a better neighbour while there is one."""

    @cache
    def fit(place: tuple[int, int]) -> _Fit:
        return _fit(squares, targets, float(widths[place[0]]), _PENALTIES[place[1]])

    grid = list(np.ndindex(len(widths), len(_PENALTIES)))
    place = len(widths) // 2, 1
    while True:
        near = [(i, j) for i, j in grid if abs(i - place[0]) + abs(j - place[1]) <= 1]
        if (best := min(near, key=lambda one: fit(one).error)) == place:
            return fit(place)
        place = best


def _fit(squares: Floats, targets: Floats, width: float, penalty: float) -> _Fit:
    """With A = (kernel + penalty · I)⁻¹, leaving out row i misses it by (A targets)_i / A_ii."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    matrix = _gaussians(squares, width)
    np.fill_diagonal(matrix, 1 + penalty * max(1 - matrix.mean(), 1e-3))
    matrix += 1
    # A = rootᵀ root, for the inverse of the Cholesky factor.
    factor = dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]
    weights = root.T @ (root @ targets)
    misses = weights / np.vecdot(root.T, root.T)[:, None]
    # Errors that differ only by rounding are equal, so that the first of them is taken.
    return _Fit(round(float(np.mean(misses**2)), 9), width, weights, targets - misses)
