"""Chooses a solver for logistic regression, and sets up the compiled one's problem.

The compiled L-BFGS kernel is the fastest for ordinary dense rows, and for few rows in the space
that they span. With many weights and rows, `logistic_wide` is. Either gives up where it cannot
confirm its solution, and Newton's method takes over.
"""

from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, Matrix
from albench_plugins.kernels import logistic
from albench_plugins.kernels.target import LANES
from albench_plugins.models import logistic_newton, logistic_wide

# What a step may still gain at the end, and the share of the objective that all steps may.
_TOLERANCE, _GAP = 1e-15, 1e-8
_FOLD_TOLERANCE, _FOLD_GAP = 1e-3, 1e-2
# The largest matrix that is inverted to precondition.
_BLOCK = 160
_ROW_SPACE_ROWS = 1000
_MANY_WEIGHTS = 4000
# With several classes, this few rows and this many weights, inverting a block does not pay.
_AXES_ROWS, _AXES_WEIGHTS = 256, 400
_BLOCK_REFITS = 256
_NO_OUTPUTS = np.empty(0, np.intp)
# Beyond these, rounding hides the penalty: C times the rows' mean squared length in the kernel,
# and C times the largest eigenvalue in their Gram matrix.
_KERNEL_REACH = 1e10
_ROW_SPACE_REACH = 1e8


@dataclass(frozen=True)
class Solution:
    """Weights (R, d + 1), intercept last; and a preconditioner or axes, if worth reusing."""

    weights: Floats
    blocks: Floats | None = None
    axes: Floats | None = None


def solve(
    X: Matrix, y: Ints, classes: int, C: float, start: Solution | None, tol: float | None = None
) -> Solution:
    """Solve scikit-learn's problem for ``y`` in 0 to ``classes`` − 1, all of which occur.

    Only a dense problem with many weights stops at ``tol``. Any other converges.

    Raises:
        ArithmeticError: If no solver converges.
    """
    rows, d = X.shape
    start = start or Solution(np.zeros((1 if classes == 2 else classes, d + 1)))
    sparse, solution = not isinstance(X, np.ndarray), None
    if not sparse and tol is None and classes > 2 and rows <= _AXES_ROWS:
        many = start.weights.size >= _AXES_WEIGHTS
        if many and (solution := _solve_on_principal_axes(X, y, C, start.weights)):
            return solution
    few_rows = rows <= _ROW_SPACE_ROWS and (sparse or d > max(_BLOCK, 1.5 * rows))
    many_weights = start.weights.size >= _MANY_WEIGHTS or d >= _BLOCK
    if not sparse and many_weights and (tol is not None or (classes > 2 and not few_rows)):
        weights = logistic_wide.solve(X, y, C, start.weights, tol)
        solution = None if weights is None else Solution(weights)
    elif few_rows:
        solution = _solve_in_row_space(X, y, classes, C, start)
    elif not sparse:
        solution = _solve_by_kernel(X, y, C, start)
    return solution or Solution(logistic_newton.solve(X, y, C, start.weights))


def solve_fold(X: Matrix, y: Ints, classes: int, C: float, whole: Solution) -> Solution:
    """As `solve`, for some of the rows that ``whole`` was fitted to, which hold all its classes.

    If that has axes, it stops where the probabilities are right to about 0.01.
    """
    if whole.axes is not None:
        limits = _FOLD_TOLERANCE, _FOLD_GAP
        if solution := _solve_on_axes(X, y, C, whole.weights, whole.axes, *limits):
            return solution
    return solve(X, y, classes, C, whole)


def _solve_by_kernel(X: Floats, y: Ints, C: float, start: Solution) -> Solution | None:
    Z, Y = _design(X), _targets(y, len(start.weights))
    reach = float(np.vdot(Z, Z)) / len(X)
    if not C * reach < _KERNEL_REACH:
        return None
    weights, blocks = start.weights.copy(), start.blocks
    tolerance = _TOLERANCE * min(1.0, C)
    for attempt in range(8):
        if blocks is None and (blocks := _preconditioner(Z, C, weights)) is None:
            break
        # A preconditioner made far from the solution is soon replaced.
        most = min(12 << attempt, 100) if start.blocks is None else 40
        search = weights.reshape(1, -1), blocks, tolerance, _GAP, reach, most
        steps = logistic.descend(Z, Y, C, *search, np.empty((0, len(Z))), _NO_OUTPUTS)[0]
        if steps >= 0:
            return Solution(weights, blocks if steps <= 14 + 8 * (len(blocks) > 1) else None)
        blocks = None
    return None


def risks(
    X: Floats,
    y: Ints,
    C: float,
    weights: Floats,
    pairs: tuple[Floats, Ints],
    over: Floats,
    entropy: bool,
) -> Floats:
    """The loss on ``over`` after adding each pair of features and class. NaN where unsolved."""
    candidates, labels = pairs
    Z, Y = _design(X, spare=1), _targets(y, len(weights), spare=1)
    reach = float(np.vdot(Z, Z)) / len(X)
    if not C * reach < _KERNEL_REACH or (blocks := _preconditioner(Z, C, weights)) is None:
        return np.full(len(labels), np.nan)
    rows, outputs = (
        np.column_stack([candidates, np.ones(len(labels))]),
        labels - (len(weights) == 1),
    )
    summed, tolerance = _design(over), 1000 * _TOLERANCE * min(1.0, C)
    found, no_labels = np.empty(len(labels)), np.zeros((len(weights), summed.shape[1]))
    for start in range(0, len(labels), _BLOCK_REFITS):
        part = slice(start, start + _BLOCK_REFITS)
        W = np.tile(weights.ravel(), (len(rows[part]), 1))
        steps = logistic.descend(
            Z, Y, C, W, blocks, tolerance, _GAP, reach, 200, rows[part], outputs[part]
        )
        found[part] = np.where(steps >= 0, logistic.risks(summed, no_labels, W, entropy), np.nan)
    return found


def suits_kernel(X: Matrix) -> bool:
    """Whether `risks` beats refitting for rows of this kind."""
    return isinstance(X, np.ndarray) and X.shape[1] < _BLOCK


def _design(X: Floats, spare: int = 0) -> Floats:
    Z = np.zeros((X.shape[1] + 1, -(-(len(X) + spare) // LANES) * LANES))
    Z[:-1, : len(X)] = X.T
    Z[-1, : len(X)] = 1
    return Z


def _targets(y: Ints, outputs: int, spare: int = 0) -> Floats:
    Y = np.zeros((outputs, -(-(len(y) + spare) // LANES) * LANES))
    Y[:, : len(y)] = y if outputs == 1 else y == np.arange(outputs)[:, None]
    return Y


def _probabilities(Z: Floats, weights: Floats) -> Floats:
    logits = weights @ Z
    if len(weights) == 1:
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
    p = np.exp(logits - logits.max(axis=0))
    return np.asarray(p / p.sum(axis=0))


def _penalty(D: int, C: float) -> Floats:
    """Each weight's penalty. The intercept gets a tiny one, so that no matrix is singular."""
    return np.append(np.ones(D - 1), 1e-6 * min(1.0, C))


def _diagonal_preconditioner(Z: Floats, C: float, weights: Floats) -> Floats:
    p = _probabilities(Z, weights)
    diagonal: Floats = C * (p * (1 - p)) @ (Z * Z).T + _penalty(len(Z), C)
    return 1 / diagonal.reshape(-1, 1, 1)


def _preconditioner(Z: Floats, C: float, weights: Floats) -> Floats | None:
    """The inverse of the Hessian if it is small, else of its block per class, or its diagonal.

    It is None if that matrix is singular in double precision.
    """
    R, D = weights.shape
    if D > _BLOCK:
        return _diagonal_preconditioner(Z, C, weights)
    p, penalty = _probabilities(Z, weights), _penalty(D, C)
    whole = R > 1 and R * D <= _BLOCK / 2
    roots = np.sqrt(C * (p if whole else p * (1 - p)))
    hessian = np.empty((R, D, D))
    for r in range(R):
        scaled = Z * roots[r]
        hessian[r] = scaled @ scaled.T
    hessian += np.diag(penalty)
    if whole:
        shared = (p[:, None, :] * Z).reshape(R * D, -1)
        full = (-C * (shared @ shared.T)).reshape(R, D, R, D)
        full[np.arange(R), :, np.arange(R), :] += hessian
        # Moving all intercepts alike changes nothing, so that direction has no curvature.
        full[:, -1, :, -1] += C
        hessian = full.reshape(1, R * D, R * D)
    try:
        return np.asarray(np.linalg.inv(hessian), np.float64)
    except np.linalg.LinAlgError:
        return None


def _solve_in_row_space(
    X: Matrix, y: Ints, classes: int, C: float, start: Solution
) -> Solution | None:
    """The weights lie in the span of the rows, so n coordinates do for any number of features."""
    X = X.astype(np.float64, copy=False)
    gram = X @ X.T
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    if not C * gram.diagonal().max() < _ROW_SPACE_REACH:
        return None
    values, vectors = np.linalg.eigh(gram)
    if not C * values[-1] < _ROW_SPACE_REACH:
        return None
    kept = values > 1e-13 * values[-1]
    roots = np.sqrt(values[kept])
    to_basis = vectors[:, kept] / roots
    guess = np.column_stack([(X @ start.weights[:, :-1].T).T @ to_basis, start.weights[:, -1]])
    reduced = solve(vectors[:, kept] * roots, y, classes, C, Solution(guess)).weights
    return Solution(np.column_stack([(reduced[:, :-1] @ to_basis.T) @ X, reduced[:, -1]]))


def _solve_on_principal_axes(X: Floats, y: Ints, C: float, start: Floats) -> Solution | None:
    """Along the centred rows' principal axes, the Hessian's diagonal preconditions well enough."""
    X = X.astype(np.float64, copy=False)
    if not C * np.vdot(X, X) < _ROW_SPACE_REACH:
        return None
    # Unequal weights keep apart equal eigenvalues, whose axes would be left to rounding.
    rows = (X - X.mean(axis=0)) * np.linspace(1, 1.1, len(X))[:, None]
    if X.shape[1] <= len(X):
        axes = np.linalg.eigh(rows.T @ rows)[1]
    else:
        values, vectors = np.linalg.eigh(rows @ rows.T)
        kept = values > 1e-13 * values[-1]
        axes = rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
    return _solve_on_axes(X, y, C, start, axes, _TOLERANCE, _GAP)


def _solve_on_axes(
    X: Floats, y: Ints, C: float, start: Floats, axes: Floats, tolerance: float, gap: float
) -> Solution | None:
    """Any orthonormal basis has the same penalty, and the free intercepts absorb the centre."""
    centre = X.mean(axis=0, dtype=np.float64)
    Z, Y = _design((X - centre) @ axes), _targets(y, len(start))
    weights = np.column_stack([start[:, :-1] @ axes, start[:, -1] + start[:, :-1] @ centre])
    limits = tolerance * min(1.0, C), gap, float(np.vdot(Z, Z)) / len(X)
    # The first preconditioner is made far from the solution, and is soon replaced.
    for most in (15, 300):
        search = weights.reshape(1, -1), _diagonal_preconditioner(Z, C, weights), *limits, most
        if logistic.descend(Z, Y, C, *search, np.empty((0, len(Z))), _NO_OUTPUTS)[0] >= 0:
            slopes = weights[:, :-1] @ axes.T
            return Solution(np.column_stack([slopes, weights[:, -1] - slopes @ centre]), axes=axes)
    return None
