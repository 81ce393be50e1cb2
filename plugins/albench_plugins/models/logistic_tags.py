"""One logistic regression for each tag, all fitted at once.

The tags share the rows, so each step of a truncated Newton method is a few matrix products for all
of them. Each tag has its own step sizes, and drops out once it has converged.
"""

from functools import cached_property
from typing import Any

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Predictions, Sample

#: A tag has converged once a Newton step moves none of its logits by more than this.
_TOLERANCE = 1e-5
_MOST_STEPS, _MOST_INNER_STEPS = 100, 200
#: The largest matrix whose eigenvectors are found, and the most numbers in a group of tags.
_MOST_AXES, _GROUP_CELLS = 2000, 1 << 21


class TagLogistic(Classifier):
    """The fit of ``logistic`` to rows with several tags.

    A tag that no labelled row has, or every one, gets the probability 0 or 1.
    """

    def __init__(self, learner: Model, sample: Sample, C: float, previous: Any) -> None:
        super().__init__(learner, sample)
        X, y = sample.in_pool_order()
        by_tag, shares = sample.target.indicator(y).tocsc(), sample.target.shares(y)
        self._tags = np.flatnonzero((shares > 0) & (shares < 1))
        self._others = np.where(shares > 0, np.inf, -np.inf)
        # A column that is 0 in every labelled row keeps the weight 0.
        self._columns = slice(None) if isinstance(X, np.ndarray) else np.unique(X.indices)
        basis = _Basis(X[:, self._columns], C)
        groups = -(-len(self._tags) * max(basis.rows.shape) // _GROUP_CELLS)
        found = [
            basis.solve(by_tag[:, tags].toarray())
            for tags in np.array_split(self._tags, min(groups, len(self._tags)))
        ]
        self._weights, self._intercepts = map(np.hstack, zip(*found, strict=True))

    def logits(self, X: Matrix) -> Floats:
        """Of the tags that were fitted."""
        return np.asarray(X[:, self._columns] @ self._weights + self._intercepts)

    def decision_function(self, X: Matrix) -> Floats:
        if len(self._tags) == len(self._others):
            return self.logits(X)
        logits = np.tile(self._others, (X.shape[0], 1))
        logits[:, self._tags] = self.logits(X)
        return logits

    def predict_proba(self, X: Matrix) -> Floats:
        return _sigmoid(self.decision_function(X))

    def predict(self, X: Matrix) -> Any:
        return self.predictions(X).labels.copy()

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _Logits(self, X)


class _Logits(Predictions):
    """Labels and margins come straight from the logits."""

    @cached_property
    def proba(self) -> Floats:
        proba = _sigmoid(self.decision)
        proba.setflags(write=False)
        return proba

    @cached_property
    def labels(self) -> Any:
        target = self.classifier.sample.target
        labels = self.by_blocks(lambda block: target.likeliest(block.decision, 0))
        labels.setflags(write=False)
        return labels

    @cached_property
    def margin(self) -> Floats:
        margin: Floats = np.tanh(np.abs(self.decision).min(axis=1) / 2)
        margin.setflags(write=False)
        return margin


def _sigmoid(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)))


class _Basis:
    """The labelled rows in coordinates that suit the solver, and keep the penalty as it is.

    They are the rows' principal axes if those are few enough to find: at most one for each row.

    Attributes:
        rows: The n rows in those coordinates times √C, and then a column of ones, (n, r + 1).
    """

    def __init__(self, X: Matrix, C: float) -> None:
        from scipy import sparse

        self._X, self._scale, self._mean = X, np.sqrt(C), np.zeros(X.shape[1])
        self._axes: Any = None
        self._is_wide = X.shape[0] <= min(X.shape[1], _MOST_AXES)
        if isinstance(X, np.ndarray) or X.shape[1] < X.shape[0] <= _MOST_AXES:
            self._mean = X.mean(axis=0)
            self._X = X = X - self._mean
        if self._is_wide or (isinstance(X, np.ndarray) and X.shape[1] <= _MOST_AXES):
            square = X @ X.T if self._is_wide else X.T @ X
            values, vectors = np.linalg.eigh(square.toarray() if sparse.issparse(X) else square)
            kept = values > 1e-14 * values.max(initial=0)
            lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
            self._axes = vectors / lengths if self._is_wide else vectors
            X = vectors * lengths if self._is_wide else X @ vectors
        parts = [self._scale * X, np.ones((X.shape[0], 1))]
        self.rows = sparse.hstack(parts, "csr") if sparse.issparse(X) else np.hstack(parts)

    def solve(self, y: Floats) -> tuple[Floats, Floats]:
        """The weights (d, T) and intercepts (T,) for labels of 0 and 1, (n, T)."""
        found = _newton(self.rows, y)
        weights = self._scale * (found[:-1] if self._axes is None else self._axes @ found[:-1])
        weights = self._X.T @ weights if self._is_wide else weights
        return weights, found[-1] - self._mean @ weights


def _newton(rows: Matrix, y: Floats) -> Floats:
    """For each column of y, the w that minimises Σ log-loss + ½ ‖w‖², its last entry left free."""
    found, tags = np.zeros((rows.shape[1], y.shape[1])), np.arange(y.shape[1])
    found[-1] = np.log(y.sum(axis=0) / (1 - y).sum(axis=0))
    penalty = np.append(np.ones(rows.shape[1] - 1), 0)[:, None]
    rough = rows.astype(np.float32)
    squares = rough * rough
    w, logits = found.copy(), np.tile(found[-1], (len(y), 1))
    p = _sigmoid(logits)
    for _ in range(_MOST_STEPS):
        slope, curvature = rows.T @ (p - y) + penalty * w, p * (1 - p)
        step = _conjugate_gradients(rough, squares, curvature, penalty, slope)
        change = rows @ step
        size, p = _line_search(logits, change, y, penalty * w, penalty * step, _dots(slope, step))
        w += size * step
        logits += size * change
        found[:, tags] = w
        if not (left := np.abs(change).max(axis=0) > _TOLERANCE).all():
            tags, (y, w, logits, p) = tags[left], (one[:, left] for one in (y, w, logits, p))
        if not len(tags):
            break
    return found


def _conjugate_gradients(
    rows: Matrix, squares: Matrix, curvature: Floats, penalty: Floats, slope: Floats
) -> Floats:
    """A rough solution of Hessian · step = −slope for each tag, in single precision."""
    unit = np.abs(slope).max(axis=0) + 1e-300
    rest, bends, ridge = (one.astype(np.float32) for one in (-slope / unit, curvature, penalty))
    bends += 1e-12
    inverse = 1 / (squares.T @ bends + ridge)
    step, direction = np.zeros_like(rest), inverse * rest
    norm = _dots(rest, direction)
    enough = 0.01 * norm
    for _ in range(_MOST_INNER_STEPS):
        product = rows.T @ (bends * (rows @ direction)) + ridge * direction
        size = norm / (_dots(direction, product) + 1e-37)
        step += size * direction
        rest -= size * product
        scaled, before = inverse * rest, norm
        norm = _dots(rest, scaled)
        if (norm <= enough).all():
            break
        direction = scaled + norm / (before + 1e-37) * direction
    return np.asarray(step * unit)


def _line_search(
    logits: Floats, change: Floats, y: Floats, w: Floats, step: Floats, first: Floats
) -> tuple[Floats, Floats]:
    """For each tag a size at which the slope is near 0, and the probabilities there."""
    size, low, high = np.ones(len(first)), np.zeros(len(first)), np.full(len(first), np.inf)
    start, length = _dots(w, step) - _dots(y, change), _dots(step, step)
    for tries in range(50, -1, -1):
        p = _sigmoid(logits + size * change)
        slope = start + size * length + _dots(p, change)
        far = (np.abs(slope) > 0.1 * -first) & (np.abs(change).max(axis=0) > 0.01)
        if not (far.any() and tries):
            break
        low, high = np.where(slope < 0, size, low), np.where(slope < 0, high, size)
        guess = size - slope / (length + _dots(p * (1 - p), change * change) + 1e-300)
        inside = (low < guess) & (guess < np.minimum(high, 4 * size))
        size = np.where(far, np.where(inside, guess, np.minimum((low + high) / 2, 4 * size)), size)
    return size, p


def _dots(a: Any, b: Any) -> Any:
    return np.einsum("ij,ij->j", a, b)
