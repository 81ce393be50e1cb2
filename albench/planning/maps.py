"""A pool in two dimensions, on which a report can draw the picked rows."""

import numpy as np

from albench.contracts.arrays import Floats, Matrix
from albench.data.prepared import PreparedSplit
from albench.data.splits import strata_of
from albench.store.record import PoolMap


def pool_map(data: PreparedSplit) -> PoolMap:
    """The pool's first two principal components, or its features if it has at most two."""
    X = data.truth.X
    sample = X[:2000]
    if min(sample.shape) > 2 and (sample.max(axis=0) - sample.min(axis=0)).sum() > 0:
        mean = np.asarray(sample.mean(axis=0))
        axes = _principal_axes(sample, mean)
        xy = X @ axes - mean @ axes
    else:
        first = X[:, :2] if isinstance(X, np.ndarray) else X[:, :2].toarray()
        xy = np.pad(first, ((0, 0), (0, 2 - first.shape[1])))
    return PoolMap(data.split.pool, strata_of(data.target, data.truth.y), xy.ravel())


def _principal_axes(X: Matrix, mean: Floats) -> Floats:
    """The first two, (d, 2), by subspace iteration. scikit-learn's PCA takes a second to import."""
    scores = np.random.default_rng(0).normal(size=(X.shape[0], min(12, *X.shape)))
    for _ in range(7):
        scores = np.linalg.qr(scores)[0]
        loadings = X.T @ scores - np.outer(mean, scores.sum(axis=0))
        scores = X @ loadings - mean @ loadings
    axes = np.linalg.svd(loadings, full_matrices=False)[0][:, :2]
    return np.asarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))
