"""Keeps scikit-learn's estimators from columns that lie far from zero.

Its trees round features to 32 bits, its distances come from squared norms, which cancel there, and
its kernels and networks assume values near 0. Standardised columns pass through untouched.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Regressor, Sample
from albench_plugins.kernels.centring import centred, medians

REVISION = 2

# A column is far from zero if its median is beyond this, and beyond so many times its spread.
_FAR = 10


class FarColumns:
    """Centres those columns of a pool that are far from zero. It looks for them once a pool."""

    def __init__(self) -> None:
        self._pool: Matrix | None = None

    def fit(
        self, learner: Model, sample: Sample, fit: Callable[[Sample], Classifier]
    ) -> Classifier:
        """What ``fit`` gives for the centred sample, as a model that takes uncentred rows."""
        if sample.X is not self._pool:
            self._pool, self._centre = sample.X, far_columns(sample.X, _FAR)[0]
            self._moved = centred(sample.X, self._centre)
        if self._moved is sample.X:
            return fit(sample)
        moved = Sample(
            self._moved, sample.rows, sample.y, sample.n_classes, sample.seed, sample.target
        )
        kind = _CentringRegressor if sample.target.is_numeric else _Centring
        return kind(learner, sample, fit(moved), self._centre)


def far_columns(X: Matrix, far: float) -> tuple[Floats, Floats]:
    """The median and the spread of each column that is ``far`` from zero, or else 0, each (d,)."""
    centres, spreads = np.zeros((2, X.shape[1]))
    if X.max() > far or X.min() < -far:
        middle = medians(X)
        large = np.flatnonzero(np.abs(middle) > far)
        columns = X[:, large] if isinstance(X, np.ndarray) else X[:, large].toarray()
        spread = np.median(np.abs(columns - middle[large]), axis=0)
        found = np.abs(middle[large]) > far * spread
        centres[large[found]], spreads[large[found]] = middle[large[found]], spread[found]
    return centres, spreads


class _Centring(Classifier):
    def __init__(self, learner: Model, sample: Sample, inner: Classifier, centre: Floats) -> None:
        super().__init__(learner, sample)
        self._inner, self._centre = inner, centre

    def predict(self, X: Matrix) -> Any:
        return self._inner.predict(centred(X, self._centre))

    def predict_proba(self, X: Matrix) -> Floats:
        return self._inner.predict_proba(centred(X, self._centre))

    def decision_function(self, X: Matrix) -> Floats:
        return self._inner.decision_function(centred(X, self._centre))

    def predict_samples(self, X: Matrix) -> Floats:
        return self._inner.predict_samples(centred(X, self._centre))


class _CentringRegressor(_Centring, Regressor):
    def predict_variance(self, X: Matrix) -> Floats:
        return self._inner.predict_variance(centred(X, self._centre))
