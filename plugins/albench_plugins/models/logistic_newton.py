"""Newton's method with conjugate gradients for C · Σ log-loss + ½ ‖W‖².

It takes rows of any number, sparsity and scale, and returns only weights that a duality gap shows
to be optimal. Inside, weights are (d + 1, R) with the intercept last, which suits sparse products.
With R = 1 the problem is binary, and the first class has the logit 0.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from albench import Floats, Ints, Matrix
from albench_plugins.kernels.centring import centred, medians

# The share of the objective that a solution may still be able to gain.
_GAP = 1e-12
# A sum is trusted to this share of the sum of its terms' sizes.
_ROUNDING = 1e-14
_MOST_STEPS = 300
# A column is stiff if its largest cell times √C exceeds this.
_STIFF = 100.0
# The most weights whose Hessian is factorised to precondition.
_EXACT_WEIGHTS = 800
_UNSOLVED = "logistic regression did not converge; scale the features, fix wild cells or lower C"


def solve(X: Matrix, y: Ints, C: float, start: Floats) -> Floats:
    """The optimal weights (R, d + 1), searched from ``start``.

    Raises:
        ArithmeticError: If they cannot be found in double precision.
    """
    # Intercepts are free, so moving a column changes nothing else.
    centre = medians(X)
    with np.errstate(all="ignore"):
        problem = Problem(centred(X, centre), y, C, len(start))
        weights = start.T.copy()
        weights[-1] += centre @ weights[:-1]
        found = _minimise(problem, weights[problem.used])
    weights[:] = 0
    weights[problem.used] = found
    weights[-1] -= centre @ weights[:-1]
    return weights.T.copy()


class Problem:
    """Rows ``Z`` (n, d + 1) that end in a 1, their classes ``y``, C, and the number R of logits.

    Columns of zeros have weights of zero, so ``Z`` holds only the others, which are ``used``.
    """

    def __init__(self, X: Matrix, y: Ints, C: float, R: int) -> None:
        self.y, self.C, self.R, self.rows = y, C, R, np.arange(len(y))
        ones = np.ones((len(y), 1))
        if isinstance(X, np.ndarray):
            Z = np.hstack([X, ones])
            largest = np.abs(Z).max(axis=0)
        else:
            from scipy import sparse

            Z = sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")
            largest = abs(Z).max(axis=0).toarray().ravel()
        self.used = np.flatnonzero(largest)
        self.Z, self.largest = Z if largest.all() else Z[:, self.used], largest[self.used]
        self.penalty = np.ones((len(self.used), R))
        self.penalty[-1] = 0

    def logits(self, weights: Floats) -> Floats:
        """(K, n), for weights or for a step."""
        logits = np.ascontiguousarray((self.Z @ weights).T)
        return np.vstack([np.zeros_like(logits), logits]) if self.R == 1 else logits

    def to_weights(self, per_logit: Floats, Z: Matrix = None) -> Floats:
        """C · Σ_i per_logit[:, i] ⊗ z_i, which turns a slope by logits into one by weights."""
        return np.asarray((self.Z if Z is None else Z).T @ (self.C * per_logit[-self.R :]).T)

    @cached_property
    def squares(self) -> Matrix:
        return self.Z * self.Z

    @cached_property
    def stiff(self) -> tuple[Ints, Floats]:
        """The intercept and the stiffest columns: their positions, and their values (n, m)."""
        size = np.append(self.largest[:-1], np.inf) * np.sqrt(self.C)
        count = min(np.count_nonzero(size > _STIFF), max(1, _EXACT_WEIGHTS // self.R))
        columns = np.argsort(-size)[:count]
        values = self.Z[:, columns]
        return columns, values if isinstance(values, np.ndarray) else values.toarray()


@dataclass
class Point:
    """The objective and its derivatives at some weights.

    A row's likeliest class may have a p that rounds to 1, so 1 − p is the sum of the others.
    """

    problem: Problem
    weights: Floats
    logits: Floats

    def __post_init__(self) -> None:
        problem, rows = self.problem, self.problem.rows
        self.top = self.logits.argmax(axis=0), rows
        below = self.logits - self.logits[self.top]
        self.p = np.exp(below)
        self.p[self.top] = 0
        others = self.p.sum(axis=0)
        self.p[self.top] = 1
        self.p /= 1 + others
        self.complement = 1 - self.p
        self.complement[self.top] = others / (1 + others)
        self.errors = self.p.copy()
        self.errors[problem.y, rows] = -self.complement[problem.y, rows]
        loss = (np.log1p(others) - below[problem.y, rows]).sum()
        self.value = float(problem.C * loss + (self.weights[:-1] ** 2).sum() / 2)

    @cached_property
    def slope(self) -> Floats:
        return self.problem.to_weights(self.errors) + self.problem.penalty * self.weights

    @cached_property
    def diagonal(self) -> Floats:
        """The Hessian's diagonal. An intercept gets a little, in case every p is 0 or 1."""
        problem = self.problem
        diagonal = problem.to_weights(self.p * self.complement, problem.squares) + problem.penalty
        diagonal[-1] += _GAP * self.value
        return diagonal

    def change_of_p(self, moves: Floats) -> Floats:
        """(diag p − ppᵀ) · moves for each row: how p follows a small move of the logits."""
        change: Floats = moves - moves[self.top]
        change -= np.einsum("kn,kn->n", self.p, change)
        change *= self.p
        return change

    def times_hessian(self, step: Floats) -> Floats:
        bent = self.problem.to_weights(self.change_of_p(self.problem.logits(step)))
        bent += self._ridge * step
        return bent

    @cached_property
    def _ridge(self) -> Floats:
        """The penalty, raised by the diagonal's rounding to keep the Hessian positive definite."""
        return self.problem.penalty + _ROUNDING * self.diagonal

    def gap(self, step: Floats, moves: Floats) -> float:
        """Twice the duality gap, which bounds how far the objective can still fall.

        The dual point is the probabilities q that a Newton step predicts. Its gap is
        C · Σ KL(q ‖ p) + ½ ‖W + C Σ (q − Y) ⊗ x‖², and χ² bounds KL. What lies within the rounding
        of that last sum is left out, since no solver can remove it.
        """
        problem = self.problem
        change = np.maximum(self.change_of_p(moves), -self.p)
        change[self.top] = 0
        change[self.top] = -change.sum(axis=0)
        divergence = problem.C * (change * change / self.p)[self.p > 0].sum()
        slope = problem.to_weights(self.errors + change) + problem.penalty * self.weights
        rounding = _ROUNDING * problem.to_weights(np.abs(self.errors), abs(problem.Z))
        left = np.maximum(np.abs(slope) - rounding, 0) ** 2
        return float(divergence + left[:-1].sum() + (left[-1] / self.diagonal[-1]).sum())


def _minimise(problem: Problem, weights: Floats) -> Floats:
    point, origin = (Point(problem, w, problem.logits(w)) for w in (weights, 0 * weights))
    # A warm start is worse than none if a new row has a wild cell.
    if not point.value < origin.value:
        point = origin
    accuracy = 0.1
    for _ in range(_MOST_STEPS):
        if not np.isfinite(point.diagonal).all():
            break
        step = _conjugate_gradients(point, _preconditioner(point), accuracy)
        if problem.R > 1:
            # Moving all classes alike changes no probability, and only adds to the penalty.
            step -= step @ np.full((problem.R, 1), 1 / problem.R)
        moves, gain = problem.logits(step), -float(np.vdot(point.slope, step))
        solved = gain <= _GAP * point.value and point.gap(step, moves) <= _GAP * point.value
        accuracy = min(max((abs(gain) / point.value) ** 0.25, 1e-3), 0.1)
        weights = point.weights + _step_length(point, step, moves, gain) * step
        if solved:
            return weights
        point = Point(problem, weights, problem.logits(weights))
    raise ArithmeticError(_UNSOLVED)


def _preconditioner(point: Point) -> Callable[[Floats], Floats]:
    """Division by the exact Hessian of the stiff columns, and by the diagonal for the others."""
    from scipy.linalg import cho_factor, cho_solve

    problem, R = point.problem, point.problem.R
    columns, values = problem.stiff
    count, p = len(columns), point.p[-R:]
    shared = (p[:, None, :] * values.T).reshape(R * count, -1)
    blocks = (-problem.C * (shared @ shared.T)).reshape(R, count, R, count)
    for r, curvature in enumerate(problem.C * p * point.complement[-R:]):
        blocks[r, :, r] = (values.T * curvature) @ values
    unit = point.diagonal[columns].T.ravel() ** -0.5
    hessian = blocks.reshape(R * count, -1) * unit * unit[:, None]
    for ridge in np.geomspace(_ROUNDING, 1, 15):
        np.fill_diagonal(hessian, 1 + ridge)
        with suppress(np.linalg.LinAlgError):
            factor = cho_factor(hessian, check_finite=False)
            break
    else:
        raise ArithmeticError(_UNSOLVED)

    def divide(slope: Floats) -> Floats:
        step = slope / point.diagonal
        exact = unit * cho_solve(factor, unit * slope[columns].T.ravel(), check_finite=False)
        step[columns] = exact.reshape(R, count).T
        return step

    return divide


def _conjugate_gradients(
    point: Point, precondition: Callable[[Floats], Floats], accuracy: float
) -> Floats:
    """The Newton step, until the slope that it leaves is ``accuracy`` times the present one."""
    step, residual = np.zeros_like(point.slope), -point.slope
    direction = precondition(residual)
    size = first = np.vdot(residual, direction)
    for _ in range(min(10 + 2 * step.size, 500)):
        if not size > accuracy**2 * first:
            break
        bent = point.times_hessian(direction)
        curvature = np.vdot(direction, bent)
        if not curvature > 0:
            break
        step += size / curvature * direction
        residual -= size / curvature * bent
        scaled = precondition(residual)
        size, last = np.vdot(residual, scaled), size
        direction *= size / last
        direction += scaled
    return step


def _step_length(point: Point, step: Floats, moves: Floats, gain: float) -> float:
    """1 if that lowers the objective, else a length that meets Wolfe's conditions, by bisection.

    A wild cell puts a wall in the way, whose curvature shows only from very near. Bisection ends
    there, where backtracking would stop short of it again and again.
    """
    problem, low, high, length = point.problem, 0.0, 1.0, 1.0
    for _ in range(120):
        trial = Point(problem, point.weights + length * step, point.logits + length * moves)
        slope = problem.C * np.vdot(trial.errors, moves)
        slope += np.vdot(trial.weights[:-1], step[:-1])
        if not trial.value <= point.value * (1 + _ROUNDING) - 1e-4 * length * gain:
            high = length
        elif length < 1 and slope < -0.9 * gain:
            low = length
        else:
            return length
        length = (low + high) / 2
    return low
