"""Logistic regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from albench import Classifier, Floats, Ints, Matrix, Model, Predictions, Sample
from albench_plugins.kernels.checks import is_streamed
from albench_plugins.kernels.columns import margins
from albench_plugins.kernels.products import relative_odds
from albench_plugins.models import logistic_solver
from albench_plugins.models.logistic_solver import Solution
from albench_plugins.models.logistic_tags import TagLogistic
from albench_plugins.models.weighted import WeightedPredictions
from albench_plugins.parameters import Positive

_BLOCK_CELLS = 1 << 20
# A column that lies this many of its units from zero loses digits unless it is centred first.
_FAR = 1e6


@dataclass(eq=False)
class Logistic(Model):
    """Logistic regression with an L2 penalty, warm-started.

    It minimises C · Σ log-loss + ½ ‖W‖² as scikit-learn does: one weight vector if the labels hold
    two classes, else one for each class seen, and unpenalised intercepts. For tags it fits one
    such model of two classes for each, all at once.

    By default it converges. ``tol`` lets a fit to dense rows with many features or classes stop by
    scikit-learn's rule, whose default is 1e-4: when no slope of that objective exceeds tol · C · n.
    That is several times as fast, but a probability may be off by 0.2, and depends on earlier fits.
    """

    C: Positive = 1.0
    tol: Positive | None = None
    tasks = ("classification", "multilabel")
    offers = ("probabilities", "decision", "logistic")
    can_stream = True

    def __post_init__(self) -> None:
        self.path_dependent = self.tol is not None

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        if sample.target.is_multiple:
            return TagLogistic(self, sample, float(self.C))
        start = previous.start_for(sample.classes) if isinstance(previous, _Fitted) else None
        y = sample.classes.searchsorted(sample.y)
        solution = logistic_solver.solve(
            sample.X[sample.rows], y, len(sample.classes), float(self.C), start, self.tol
        )
        return _Fitted(self, sample, solution)


def refit_fold(whole: Classifier, rest: Sample) -> Classifier:
    """A quick refit to some of a fit's own rows, whose probabilities may be off by about 0.01."""
    if not isinstance(whole, _Fitted) or whole.seen != rest.classes.tolist():
        return whole.refit(rest)
    X, y = rest.X[rest.rows], rest.classes.searchsorted(rest.y)
    solution = logistic_solver.solve_fold(X, y, len(whole.seen), whole.C, whole.solution)
    return _Fitted(whole.learner, rest, solution)


class _Fitted(Classifier):
    """As a ``logistic`` model must, it has ``C`` and ``weights`` (R, d + 1), intercept last."""

    learner: Logistic

    def __init__(self, learner: Logistic, sample: Sample, solution: Solution) -> None:
        super().__init__(learner, sample)
        self.solution = solution
        self.seen = sample.classes.tolist()
        self.C = float(learner.C)
        self.weights = solution.weights
        self.weights.setflags(write=False)

    def start_for(self, classes: Ints) -> Solution | None:
        """Where a fit to these classes can start. One not seen yet gets the lowest intercept."""
        if self.seen == classes.tolist():
            return self.solution
        if len(self.seen) == 2 or not set(self.seen) <= set(classes.tolist()):
            return None
        weights = np.zeros((len(classes), self.weights.shape[1]))
        weights[:, -1] = self.weights[:, -1].min()
        weights[classes.searchsorted(self.seen)] = self.weights
        return Solution(weights - weights.mean(axis=0))

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _Logits(self, X)

    def predict_proba(self, X: Matrix) -> Floats:
        return self.predictions(X).proba.copy()

    def decision_function(self, X: Matrix) -> Floats:
        logits = _Logits(self, X).logits
        return logits[1] - logits[0] if len(logits) == 2 else logits.T


class _Logits(WeightedPredictions):
    classifier: _Fitted

    @cached_property
    def logits(self) -> Floats:
        """(K, n), with −∞ for a class not seen."""
        weights, seen = self.classifier.weights, self.classifier.seen
        found: Floats = weights[:, :-1] @ self.X.T + weights[:, -1:]
        if len(weights) == self.classifier.sample.n_classes:
            return np.ascontiguousarray(found)
        logits = np.full((self.classifier.sample.n_classes, found.shape[1]), -np.inf)
        if len(weights) == 1:
            logits[seen[0]], logits[seen[1]] = 0, found[0]
        else:
            logits[seen] = found
        return logits

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = self.logits - self.logits.max(axis=0)
        np.exp(weights, out=weights)
        return weights

    @cached_property
    def uncertainty(self) -> Floats:
        """On a streamed pool the scaling goes into the weights, so that no row is copied."""
        X, weights = self.X, self.classifier.weights
        if not is_streamed(X) or np.abs(X.offsets / X.scale).max() > _FAR:
            return super().uncertainty
        weights = weights[:-1] - weights[-1] if len(weights) > 1 else weights.copy()
        weights[:, :-1] /= X.scale
        weights[:, -1] -= weights[:, :-1] @ X.offsets
        found = np.empty(X.shape[0])
        for positions, rows in X.stored_blocks(max(4, _BLOCK_CELLS // max(weights.shape))):
            rows.setflags(write=False)  # A kernel is compiled anew for a writable array.
            found[positions] = 1 - margins(relative_odds(rows, weights))
        found.setflags(write=False)
        return found

    def risks(
        self, rows: Ints, labels: Ints, over: Ints, loss: Literal["zero_one", "log"]
    ) -> Floats:
        fitted, sample = self.classifier, self.classifier.sample
        risks = np.full(len(rows), np.nan)
        if logistic_solver.suits_kernel(sample.X):
            # A label not seen before changes the shape of the problem, and is refitted below.
            known = np.isin(labels, sample.classes)
            risks[known] = logistic_solver.risks(
                sample.X[sample.rows],
                sample.classes.searchsorted(sample.y),
                fitted.C,
                fitted.weights,
                (sample.X[rows[known]], sample.classes.searchsorted(labels[known])),
                self.X[over],
                loss == "log",
            )
        rest = np.isnan(risks)
        risks[rest] = super().risks(rows[rest], labels[rest], over, loss)
        return risks
