"""A scikit-learn scorer as a metric."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from albench.contracts.arrays import Floats, Ints, Matrix
from albench.contracts.metric import Evaluation, Metric
from albench.contracts.model import Predictions

_NEEDS = {"predict_proba": "probabilities", "decision_function": "decision"}


class ScorerMetric(Metric):
    """Calls ``scorer(estimator, X, y)``, with classes 0 to K − 1. Higher is better."""

    def __init__(self, scorer: Any) -> None:
        self.scorer = scorer

    @property
    def needs(self) -> Collection[str]:
        methods = getattr(self.scorer, "_response_method", "predict")
        methods = [methods] if isinstance(methods, str) else list(methods)
        if "predict" in methods:
            return ()
        return ("margins",) if len(methods) > 1 else (_NEEDS[methods[0]],)

    def score(self, evaluation: Evaluation) -> float:
        predictions = evaluation.predictions
        return float(self.scorer(_Answers(predictions), predictions.X, evaluation.y))


class _Answers(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Looks like a fitted estimator, and answers from predictions already made."""

    def __init__(self, predictions: Predictions) -> None:
        self.predictions = predictions
        self.classes_ = np.arange(predictions.classifier.sample.n_classes)
        self.offers_ = predictions.classifier.learner.offers

    def predict(self, X: Matrix) -> Ints:
        return self.predictions.labels

    @available_if(lambda self: "probabilities" in self.offers_)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Matrix) -> Floats:
        return self.predictions.proba

    @available_if(lambda self: "decision" in self.offers_)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Matrix) -> Floats:
        return self.predictions.decision
