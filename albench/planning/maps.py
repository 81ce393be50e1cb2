"""A pool in two dimensions, on which a report can draw the picked rows."""

import numpy as np

from albench.data.prepared import PreparedSplit
from albench.data.splits import strata_of
from albench.store.record import PoolMap


def pool_map(data: PreparedSplit) -> PoolMap:
    """Up to two prepared features stand as they are; more are projected on two principal axes."""
    from sklearn.decomposition import PCA

    X = data.truth.X
    sample = X[:2000]
    if min(sample.shape) > 2 and (sample.max(axis=0) - sample.min(axis=0)).sum() > 0:
        solver = "randomized" if isinstance(X, np.ndarray) else "arpack"
        xy = PCA(2, svd_solver=solver, random_state=0).fit(sample).transform(X)
    else:
        first = X[:, :2] if isinstance(X, np.ndarray) else X[:, :2].toarray()
        xy = np.pad(first, ((0, 0), (0, 2 - first.shape[1])))
    return PoolMap(data.split.pool, strata_of(data.target, data.truth.y), xy.ravel())
