"""One logistic regression for each tag, all fitted at once.

The tags share the rows, so each step of a truncated Newton method is a few matrix products for all
of them. Each tag has its own step sizes, and drops out once it has converged.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Predictions, Sample

#: A tag is done once a Newton step moves no logit by more than this. Far less is then left to go.
_TOLERANCE = 2e-4
#: A step that moves none by more than this is taken whole.
_SAFE_MOVE = 0.3
#: A Newton step is good enough once its squared residual has shrunk to this share.
_RESIDUAL = 0.03
_MOST_STEPS, _MOST_INNER_STEPS, _MOST_SIZES = 200, 200, 40
_DENSE_SHARE = 0.1
#: The largest matrix that is factorised, and the most numbers in a group of tags.
_MOST_AXES, _GROUP_CELLS = 2000, 1 << 21


class TagLogistic(Classifier):
    """The fit of ``logistic`` to rows with several tags.

    A tag that no labelled row has, or every one, gets the probability 0 or 1.
    """

    def __init__(self, learner: Model, sample: Sample, C: float) -> None:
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

    Fewer rows than columns are taken in the space that they span, and others on their principal
    axes. If neither is affordable they stay as they are.

    Attributes:
        rows: The n rows in those coordinates times √C, and then a column of ones, (n, r + 1).
    """

    def __init__(self, X: Matrix, C: float) -> None:
        from scipy import sparse

        self._scale, self._mean = np.sqrt(C), np.zeros(X.shape[1])
        if sparse.issparse(X) and X.nnz > _DENSE_SHARE * X.shape[0] * X.shape[1]:
            X = X.toarray()
        if not sparse.issparse(X):
            self._mean = X.mean(axis=0)
            X = X - self._mean
        self._to_weights: Callable[[Floats], Floats] = lambda w: w
        if X.shape[0] <= min(X.shape[1], _MOST_AXES):
            X, self._to_weights = _in_own_span(X)
        elif X.shape[1] <= _MOST_AXES and not sparse.issparse(X):
            axes = np.linalg.eigh(X.T @ X)[1]
            X, self._to_weights = X @ axes, axes.dot
        parts = [self._scale * X, np.ones((X.shape[0], 1))]
        self.rows = sparse.hstack(parts, "csr") if sparse.issparse(X) else np.hstack(parts)

    def solve(self, y: Floats) -> tuple[Floats, Floats]:
        """The weights (d, T) and intercepts (T,) for labels of 0 and 1, (n, T)."""
        found = _newton(self.rows, 1 - 2 * y)
        weights = self._to_weights(self._scale * found[:-1])
        return weights, found[-1] - self._mean @ weights


def _in_own_span(X: Matrix) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The rows in an orthonormal basis of their span, (n, r), and the way back for weights."""
    from scipy.linalg import lapack, solve_triangular

    products = X @ X.T if isinstance(X, np.ndarray) else (X @ X.T).toarray()
    factor, order, rank, _ = lapack.dpstrf(products, lower=True)
    factor, spanning = np.tril(factor)[:, :rank], X[order[:rank] - 1]

    def to_weights(w: Floats) -> Floats:
        return np.asarray(spanning.T @ solve_triangular(factor[:rank].T, w))

    return factor[np.argsort(order)], to_weights


def _newton(rows: Matrix, signs: Floats) -> Floats:
    """For each tag, the w that minimises Σ ln(1 + exp(sign · row · w)) + ½ ‖w‖².

    Args:
        rows: (n, r + 1). The weight of the last column is not penalised.
        signs: −1 where a row has a tag, and else 1, (n, T).
    """
    found, tags = np.zeros((rows.shape[1], signs.shape[1])), np.arange(signs.shape[1])
    found[-1] = np.log((signs < 0).sum(axis=0) / (signs > 0).sum(axis=0))
    penalty = np.append(np.ones(rows.shape[1] - 1), 0)[:, None]
    hessian = _Hessian(rows, penalty)
    # The log-odds of the wrong answer, for each row and tag.
    w, against = found.copy(), signs * found[-1]
    for _ in range(_MOST_STEPS):
        errors = _sigmoid(against)
        slope = rows.T @ (signs * errors) + penalty * w
        step = -hessian.solve(errors * (1 - errors), slope)
        change = signs * (rows @ step)
        moves, size = np.abs(change).max(axis=0), np.ones(len(tags))
        if (moves > _SAFE_MOVE).any():
            ridge = _dots(penalty * w, step), _dots(penalty * step, step)
            size = np.where(
                moves > _SAFE_MOVE, _sizes(against, change, *ridge, _dots(slope, step)), 1
            )
        w += size * step
        against += size * change
        found[:, tags] = w
        if not (left := moves > _TOLERANCE).all():
            tags, signs, w, against = _only(left, tags, signs, w, against)
        if not len(tags):
            break
    return found


class _Hessian:
    """Each tag's rowsᵀ · curvature · rows + penalty, in single precision and never written out."""

    def __init__(self, rows: Matrix, penalty: Floats) -> None:
        # In these units no column overflows.
        self._units = np.sqrt(1 + (rows * rows).sum(axis=0))[:, None]
        rows = rows * (1 / self._units.T)
        self._rows = (rows if isinstance(rows, np.ndarray) else rows.tocsr()).astype(np.float32)
        self._penalty = (penalty / self._units**2).astype(np.float32)
        self._squares = self._rows * self._rows

    def solve(self, curvature: Floats, slope: Floats) -> Floats:
        """Roughly Hessian⁻¹ · slope for each tag, by conjugate gradients scaled by its diagonal."""
        rows, slope = self._rows, slope / self._units
        unit, tags = np.abs(slope).max(axis=0) + 1e-300, np.arange(slope.shape[1])
        rest, bends = (slope / unit).astype(np.float32), curvature.astype(np.float32) + 1e-20
        inverse = 1 / (self._squares.T @ bends + self._penalty + 1e-25)
        found, direction = np.zeros_like(rest), inverse * rest
        norm = _dots(rest, direction)
        enough = _RESIDUAL * norm
        for _ in range(_MOST_INNER_STEPS):
            product = rows.T @ (bends * (rows @ direction)) + self._penalty * direction
            size = norm / (_dots(direction, product) + 1e-37)
            found[:, tags] += size * direction
            rest -= size * product
            scaled, before = inverse * rest, norm
            norm = _dots(rest, scaled)
            direction = scaled + norm / (before + 1e-37) * direction
            if not (left := norm > enough).all():
                held = tags, norm, enough, rest, direction, bends, inverse
                tags, norm, enough, rest, direction, bends, inverse = _only(left, *held)
            if not len(tags):
                break
        return np.asarray(found * unit / self._units)


def _only(tags: Any, *arrays: Any) -> list[Any]:
    """Each array with only some of the tags, which are its last axis."""
    return [array.compress(tags, axis=-1) for array in arrays]


def _sizes(against: Floats, change: Floats, start: Floats, bend: Floats, first: Floats) -> Floats:
    """For each tag a step size at which the objective's slope has shrunk from ``first`` to near 0.

    At the size s, the penalty's part of that slope is start + s · bend.
    """
    size, low, high = np.ones(len(first)), np.zeros(len(first)), np.full(len(first), np.inf)
    against, change = against.astype(np.float32), change.astype(np.float32)
    for _ in range(_MOST_SIZES):
        errors = _sigmoid(against + size.astype(np.float32) * change)
        slope = start + size * bend + _dots(errors, change)
        far = np.abs(slope) > 0.2 * np.abs(first) + 1e-5 * np.abs(start)
        if not far.any():
            break
        low, high = np.where(slope < 0, size, low), np.where(slope < 0, high, size)
        guess = size - slope / (bend + _dots(errors * (1 - errors), change * change) + 1e-300)
        inside = (low < guess) & (guess < np.minimum(high, 4 * size))
        size = np.where(far, np.where(inside, guess, np.minimum((low + high) / 2, 4 * size)), size)
    return size


def _dots(a: Any, b: Any) -> Any:
    """The dot product of each column of a with the same of b."""
    return np.einsum("ij,ij->j", a, b)
