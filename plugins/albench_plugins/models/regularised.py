"""The model of a search."""

from dataclasses import dataclass

import numpy as np

from albench import Classifier, Floats, Matrix, Model, Sample
from albench_plugins.models import logistic_newton
from albench_plugins.models.logistic import Logistic, _Fitted
from albench_plugins.models.logistic_solver import Solution
from albench_plugins.parameters import Positive

#: Rows of so many features are fitted as sparse ones, if most of their cells are at the minimum.
_WIDE = 500


@dataclass(eq=False)
class RegularisedLogistic(Model):
    """Logistic regression with a penalty that grows with the spread of the rows, for searching.

    It is ``logistic`` with ``C`` divided by the total variance of the labelled rows, and so fits as
    if rows had the length 1. On thousands of words ``logistic`` separates the labels almost freely.
    This model does not, so its probabilities are cautious.
    """

    C: Positive = 1.0
    offers = Logistic.offers
    can_stream = True

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        fitted = self._fit_plain(sample, previous)
        fitted.learner = self  # A refit to other rows must work out its own penalty.
        return fitted

    def _fit_plain(self, sample: Sample, previous: Classifier | None) -> Classifier:
        rows, origin = _shifted_rows(sample, previous)
        if isinstance(rows, np.ndarray):
            return self._scaled(rows.var(axis=0).sum()).fit(sample, previous)
        means = np.ravel(rows.mean(axis=0))
        plain = self._scaled(rows.data @ rows.data / rows.shape[0] - means @ means)
        classes = sample.classes
        warm = previous.start_for(classes) if isinstance(previous, _Fitted) else None
        start = np.zeros((1 if len(classes) == 2 else len(classes), len(origin) + 1))
        if warm is not None:
            start[:] = warm.weights
            start[:, -1] += start[:, :-1] @ origin
        weights = logistic_newton.solve(rows, classes.searchsorted(sample.y), plain.C, start)
        weights[:, -1] -= weights[:, :-1] @ origin
        fitted = _OfSparseRows(plain, sample, Solution(weights))
        fitted.rows, fitted.origin = rows, origin
        return fitted

    def _scaled(self, variance: float) -> Logistic:
        return Logistic(float(self.C / variance if variance > 1e-12 else self.C))


class _OfSparseRows(_Fitted):
    """It keeps what `_shifted_rows` gave, so that the next fit converts only the new rows."""

    rows: Matrix
    origin: Floats


def _shifted_rows(sample: Sample, previous: Classifier | None) -> tuple[Matrix, Floats]:
    """The labelled rows less an origin, which only moves the intercept, and that origin.

    A small pool of texts arrives dense and centred. This makes it sparse again, and ten times as
    quick to fit.
    """
    from scipy import sparse

    if isinstance(previous, _OfSparseRows) and sample.extends(previous.sample):
        new, origin = sample.X[sample.rows[previous.rows.shape[0] :]], previous.origin
        new = sparse.csr_array(new - origin if origin.any() else new)
        return sparse.vstack([previous.rows, new], format="csr"), origin
    X, zeros = sample.X[sample.rows], np.zeros(sample.X.shape[1])
    if not isinstance(X, np.ndarray):
        return sparse.csr_array(X), zeros
    if X.shape[1] >= _WIDE and np.mean((origin := X.min(axis=0)) == X) > 0.8:
        return sparse.csr_array(X - origin), origin
    return X, zeros
