"""L-BFGS for C · Σ log-loss + ½ ‖W‖² with many weights, as on embeddings with many classes.

A step is two matrix products, so the aim is few steps, and most of them in single precision. A
class's curvature comes mostly from a few rows: its own, and those that are mistaken for it. The
preconditioner is exact for these, which saves three steps in four.

The last digits come from iterative refinement: the slope is worked out in double precision, and
single precision then follows only its small changes.

Rows ``Z`` (n, D) are centred and end in a 1, weights are (K, D), and logits are (K, n).
"""

import math
from collections import deque
from typing import Any

import numpy as np

from albench import Floats, Ints

# The share of the objective that a solution may still be able to gain, in single precision and
# in the end.
_ROUGH_GAP, _GAP = 1e-7, 1e-12
_MOST_REFINEMENTS = 5
_MOST_STEPS = 200
_MEMORY = 10
# The steps before which the preconditioner is made anew. The curvature changes ever more slowly.
_RENEWALS = (0, 4, 16, 64)
# Single precision needs C times each row's squared length to be below this.
_REACH = 1e7
# Exponentials below this count for nothing, and would lead to slow subnormal numbers.
_LOWEST_LOGIT = -50


def solve(X: Floats, y: Ints, C: float, start: Floats, tol: float | None) -> Floats | None:
    """The weights (R, d + 1), searched from ``start``. None if they cannot be confirmed.

    They are optimal, unless no slope of the objective over C · n exceeds ``tol`` before that.
    """
    if len(start) == 1:
        # One weight vector w is the softmax of −w/2 and w/2, whose penalty is half as large.
        both = solve(X, y, C / 2, np.vstack([-start, start]) / 2, tol)
        return None if both is None else both[1:] - both[:1]
    with np.errstate(all="ignore"):
        centre, Z = np.ones(len(X)) @ X / len(X), np.empty((len(X), X.shape[1] + 1))
        Z[:, -1] = 1
        np.subtract(X, centre, out=Z[:, :-1])
        lengths = np.vecdot(Z, Z)
        if not C * lengths.max() < _REACH:
            return None
        weights = start.copy()
        weights[:, -1] += weights[:, :-1] @ centre
        search = _Search(Z.astype(np.float32), y, C, centre, float(lengths.mean()), tol)
        if tol is None and not start.any():
            weights = search.first_guess(len(start))
        search.start(weights, search.Z)
        search.run(_ROUGH_GAP)
        for _ in range(_MOST_REFINEMENTS):
            if search.meets_tol():
                break
            search.start(search.weights, Z)
            if search.gap() <= _GAP:
                break
            search.run(_GAP / 2)
        else:
            return None
    found: Floats = search.weights.astype(np.float64)
    found[:, -1] -= found[:, :-1] @ centre
    return found


class _Search:
    """Weights on their way to the optimum, with their logits, errors p − Y and slope.

    Args:
        Z: The rows in single precision.
        reach: Their mean squared length.
    """

    def __init__(
        self, Z: Any, y: Ints, C: float, centre: Floats, reach: float, tol: float | None
    ) -> None:
        self.Z, self.C, self.centre, self.reach, self.tol = Z, C, centre.astype(Z.dtype), reach, tol
        self.own = y, np.arange(len(y))
        self.penalty = np.append(np.ones(len(centre)), 0).astype(Z.dtype)
        self.history: deque[tuple[Any, Any, float]] = deque(maxlen=_MEMORY)
        self.steps = 0

    def first_guess(self, classes: int) -> Any:
        """The best of some multiples of the classes' means. Distinct classes need little more."""
        members = (self.own[0] == np.arange(classes)[:, None]).astype(self.Z.dtype)
        means = members @ self.Z / members.sum(axis=1, keepdims=True) * self.penalty
        means -= means.mean(axis=0)
        logits, size = (self.Z @ means.T).T.copy(), float(np.vdot(means, means))
        factor, least = 0.0, math.log(classes) * len(self.Z) * self.C
        for trial in (np.geomspace(1, 64, 13) * classes / (size or 1)).tolist():
            loss = -np.log(_softmax(trial * logits)[self.own]).sum()
            if not (value := self.C * loss + trial**2 * size / 2) < least:
                break
            factor, least = trial, value
        return factor * means

    def start(self, weights: Any, Z: Any) -> None:
        """Work out the logits and the slope anew, in the precision of these rows."""
        # Moving all classes alike changes no probability, and the optimal weights sum to zero.
        self.weights = (weights - weights.mean(axis=0)).astype(Z.dtype)
        self.logits = (Z @ self.weights.T).T.copy()
        self._take(_softmax(self.logits.copy()))
        self.slope = self.C * (self.errors @ Z) + self.penalty * self.weights

    def _take(self, p: Any) -> None:
        self.p, self.errors = p, p.copy()
        self.errors[self.own] -= 1

    def meets_tol(self) -> bool:
        """By scikit-learn's rule, for the rows as they were given."""
        if self.tol is None:
            return False
        intercepts = self.slope[:, -1:]
        others = self.slope[:, :-1] + intercepts * self.centre
        largest = np.maximum(abs(others).max(), abs(intercepts).max())
        return float(largest) / (self.C * len(self.Z)) <= self.tol

    def gap(self) -> float:
        """About twice the share of the objective that can still be gained.

        The penalty alone gives the weights a curvature of 1, which bounds the gain by ½ ‖slope‖².
        An intercept has only the curvature of the rows, and trades off against weights by as much
        as the rows are long. What lies within the rounding of the errors is left out, since no step
        in this precision can remove it.
        """
        curvature, reach = self.C * np.vecdot(self.p, 1 - self.p), self.reach
        gain = np.vdot(self.slope, self.slope) + self.slope[:, -1] ** 2 @ (reach + 1 / curvature)
        rounding = (10 * self.C * float(np.finfo(self.p.dtype).eps)) ** 2 * len(self.Z) * reach
        loss = -np.log(self.p[self.own]).sum()
        value = self.C * loss + np.vdot(self.weights, self.penalty * self.weights) / 2
        return float((gain - rounding) / value)

    def run(self, gap: float) -> None:
        """Take steps until they reach ``gap`` or ``tol``, or fail."""
        for _ in range(_MOST_STEPS):
            if self.meets_tol() or self.gap() <= gap:
                return
            if self.steps in _RENEWALS:
                curvatures = (self.C * np.abs(self.errors)).astype(self.Z.dtype)
                self.precondition = _Preconditioner(self.Z, curvatures)
            self.steps, before = self.steps + 1, self.slope
            step = _direction(self.slope.astype(self.Z.dtype), self.history, self.precondition)
            step *= self._move(step)
            change = (self.slope - before).astype(self.Z.dtype)
            if not (curvature := float(np.vdot(step, change))) > 0:
                self.history.clear()
                return
            self.history.append((step, change, curvature))

    def _move(self, step: Any) -> float:
        """Go along ``step`` until its slope has mostly gone, and return how far: 0 if that fails.

        Logits are linear in the length, so a trial needs no matrix product. The trials are Newton
        steps, or bisections where those would leave the known bounds.
        """
        moves = (self.Z @ step.T).T.astype(self.p.dtype, order="C")
        first = float(np.vdot(self.slope, step))
        penalised = float(np.vdot(self.penalty * step, step))
        length, low, high = 1.0, 0.0, math.inf
        for _ in range(30 if first < 0 else 0):
            p = _softmax(self.logits + length * moves)
            slope = first + self.C * np.vdot(p - self.p, moves) + length * penalised
            if abs(slope) < -0.3 * first:
                self.weights += length * step
                self.logits += length * moves
                before = self.p
                self._take(p)
                if p.dtype == self.Z.dtype:
                    self.slope = self.C * (self.errors @ self.Z) + self.penalty * self.weights
                else:
                    change = self.C * ((p - before).astype(self.Z.dtype) @ self.Z)
                    self.slope = self.slope + (change + length * self.penalty * step)
                return length
            low, high = (length, high) if slope < 0 else (low, length)
            weighted = p * moves
            means = weighted.sum(axis=0)
            curvature = self.C * (np.vdot(weighted, moves) - means @ means) + penalised
            length -= float(slope / curvature)
            if not low < length < high:
                length = (low + high) / 2 if high < math.inf else 2 * low
        return 0.0


class _Preconditioner:
    """Division by each class's own Hessian, Λ + Σ_i c_i z_i z_iᵀ, for curvatures c (K, n).

    The rows with the largest c count in full, by Woodbury's identity, and the others by their
    diagonal. With about √n of them, making it costs as much as a few steps.
    """

    def __init__(self, Z: Any, curvatures: Any) -> None:
        count = min(len(Z), math.isqrt(2 * len(Z)))
        rows = np.argpartition(curvatures, -count, axis=1)[:, -count:]
        largest = np.take_along_axis(curvatures, rows, axis=1)
        np.put_along_axis(curvatures, rows, 0, axis=1)
        diagonal = curvatures @ (Z * Z)
        diagonal[:, :-1] += 1
        diagonal[:, -1] += largest.sum(axis=1) / 100
        self._unit = diagonal**-0.5
        self._rows = Z[rows]
        self._rows *= self._unit[:, None, :]
        inner = (self._rows @ self._rows.mT).astype(np.float64)
        inner[:, range(count), range(count)] += 1 / np.maximum(largest, 1e-30)
        # The small extra term keeps equal rows from making it singular.
        inner[:, range(count), range(count)] *= 1 + 10 * np.finfo(Z.dtype).eps
        self._inverse = np.linalg.inv(inner).astype(Z.dtype)

    def __call__(self, slope: Any) -> Any:
        step = self._unit * slope
        step -= ((self._inverse @ (self._rows @ step[:, :, None])).mT @ self._rows)[:, 0]
        step *= self._unit
        step -= step.sum(axis=0) / len(step)
        return step


def _direction(slope: Any, history: deque[tuple[Any, Any, float]], precondition: Any) -> Any:
    """L-BFGS's two loops over earlier steps, their changes of slope and their curvatures."""
    left, shares = -slope, []
    for step, change, curvature in reversed(history):
        shares.append(np.vdot(step, left) / curvature)
        left -= shares[-1] * change
    direction = precondition(left)
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / np.vdot(change, precondition(change))
    for step, change, curvature in history:
        direction += (shares.pop() - np.vdot(change, direction) / curvature) * step
    return direction


def _softmax(logits: Any) -> Any:
    """Turn logits into probabilities in place."""
    logits -= logits.max(axis=0)
    np.exp(np.maximum(logits, _LOWEST_LOGIT, out=logits), out=logits)
    logits /= logits.sum(axis=0)
    return logits
