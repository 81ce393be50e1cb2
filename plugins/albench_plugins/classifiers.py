"""The Parzen classifier as a scikit-learn estimator, for use outside albench."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import albench
from albench import Floats, Matrix, Sample
from albench_plugins.parameters import Bandwidth

__all__ = ["ParzenClassifier"]


class ParzenClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """p(y|x) ∝ Σ over the training rows of class y of exp(−‖x − x_j‖² / 2h²).

    Args:
        bandwidth: h, as a number, a list with one for each feature, or the rule ``auto``,
            ``scott`` or ``median``.
    """

    def __init__(self, bandwidth: Bandwidth = "auto") -> None:
        self.bandwidth = bandwidth

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, copy=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        model = albench.make("model", "parzen", bandwidth=np.asarray(self.bandwidth).tolist())
        self.classifier_ = model.train(Sample(X, np.arange(len(y)), codes, len(self.classes_), 0))
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self.classifier_.predict_proba(X))

    def predict(self, X: Matrix) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
