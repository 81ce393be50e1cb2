"""Models that scikit-learn supplies. Each imports it only when it is built."""

from collections.abc import Collection
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from albench import Classifier, EstimatorModel, Model, Regressor, Sample
from albench_plugins.models.far_columns import FarColumns
from albench_plugins.parameters import Count, NonNegative, Positive

REVISION = 2


class _EitherTask(EstimatorModel):
    """A classifier, and the regressor that takes its place in regression."""

    _wrap = EstimatorModel

    def __init__(self, classifier: Any, regressor: Any) -> None:
        super().__init__(classifier)
        self.regressor = regressor
        self.tasks = (*self.tasks, "regression")

    @property
    def name(self) -> str:
        return " ".join(repr(self.estimator).split()).removesuffix("()")

    @property
    def offers(self) -> Collection[str]:
        offers = super().offers
        return [*offers, "variance"] if "samples" in offers else offers

    @cached_property
    def _for_numbers(self) -> Model:
        return self._wrap(self.regressor)

    @cached_property
    def _far_columns(self) -> FarColumns:
        return FarColumns()

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        fit = self._for_numbers.fit if sample.target.is_numeric else super().fit
        return self._far_columns.fit(self, sample, lambda moved: fit(moved, previous))


def _on_standardised_labels(regressor: Any) -> Any:
    """For a regressor whose defaults assume labels of a spread near 1."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    return TransformedTargetRegressor(regressor, transformer=StandardScaler())


class _Trees(EstimatorModel):
    """Regression trees that learn from labels in any unit.

    scikit-learn splits no node whose variance is below 2e-16, and finds that variance as a
    difference of squares. So labels that vary little, or lie far from 0, are standardised.
    """

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        labels = np.sort(sample.y)  # So that rounding does not depend on their order.
        mean, spread = float(labels.mean()), float(labels.std())
        if not 0 < spread < 1e-3 * max(1, abs(mean)):
            return super().fit(sample, previous)
        fitted = super().fit(sample.replace(sample.rows, (sample.y - mean) / spread), None)
        return _InLabelUnits(self, sample, fitted, mean, spread)


class _InLabelUnits(Regressor):
    def __init__(
        self, learner: Model, sample: Sample, fitted: Classifier, mean: float, spread: float
    ) -> None:
        super().__init__(learner, sample)
        self._fitted, self._mean, self._spread = fitted, mean, spread

    def predict(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self._mean + self._spread * self._fitted.predict(X), np.float64)

    def predict_samples(self, X: Any) -> NDArray[np.float64]:
        return self._mean + self._spread * self._fitted.predict_samples(X)

    def predict_variance(self, X: Any) -> NDArray[np.float64]:
        return self._spread**2 * self._fitted.predict_variance(X)


class _EitherTrees(_EitherTask):
    _wrap = _Trees


def svm(
    C: Positive = 1.0,
    gamma: Positive | Literal["scale", "auto"] = "scale",
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf",
) -> Model:
    """A support vector machine. It has a decision function, and no probabilities."""
    from sklearn.svm import SVC, SVR

    given = {"C": C, "gamma": gamma, "kernel": kernel}
    return _EitherTask(SVC(**given), _on_standardised_labels(SVR(**given)))


def random_forest(
    n_estimators: Count = 100, max_depth: Count | None = None, min_samples_leaf: Count = 1
) -> Model:
    """A random forest. Its trees' predictions are its samples, and give its variance."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    given = {"max_depth": max_depth, "min_samples_leaf": min_samples_leaf}
    return _EitherTrees(
        RandomForestClassifier(n_estimators, **given),
        RandomForestRegressor(n_estimators, **given),
    )


def knn(n_neighbors: Count = 5, weights: Literal["uniform", "distance"] = "uniform") -> Model:
    """The vote or mean of the nearest labelled rows: all of them while there are too few."""
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    return _EitherNeighbours(
        KNeighborsClassifier(n_neighbors, weights=weights),
        KNeighborsRegressor(n_neighbors, weights=weights),
    )


class _Neighbours(EstimatorModel):
    def adapt(self, estimator: Any, sample: Sample) -> None:
        estimator.n_neighbors = min(estimator.n_neighbors, len(sample.rows))


class _EitherNeighbours(_EitherTask, _Neighbours):
    _wrap = _Neighbours


def naive_bayes(var_smoothing: Positive = 1e-9) -> Model:
    """Gaussian naive Bayes. While the labelled rows are all equal, it gives the class shares."""
    from sklearn.naive_bayes import GaussianNB

    return _NaiveBayes(GaussianNB(var_smoothing=var_smoothing))


class _NaiveBayes(EstimatorModel):
    def fit(self, sample: Sample, previous: Any) -> Any:
        from sklearn.dummy import DummyClassifier

        # The smoothing is a share of the largest variance, so equal rows would divide by zero.
        X = sample.X[sample.rows]
        if not (X.max(axis=0) - X.min(axis=0)).sum():
            shares = EstimatorModel(DummyClassifier()).fit(sample, None)
            shares.learner = self
            return shares
        return super().fit(sample, previous)


def gradient_boosting(
    n_estimators: Count = 100, learning_rate: Positive = 0.1, max_depth: Count = 3
) -> Model:
    """Gradient-boosted trees."""
    # The histogram version needs 20 rows in a leaf, and so learns nothing from the first labels.
    from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

    given = {"n_estimators": n_estimators, "learning_rate": learning_rate, "max_depth": max_depth}
    return _EitherTrees(
        GradientBoostingClassifier(**given),
        GradientBoostingRegressor(**given),
    )


def mlp(
    hidden_layer_sizes: Count | list[Count] = 100, alpha: NonNegative = 1e-4, max_iter: Count = 200
) -> Model:
    """A multi-layer perceptron, trained by L-BFGS, which suits few labels."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    given = {
        "hidden_layer_sizes": hidden_layer_sizes,
        "solver": "lbfgs",
        "alpha": alpha,
        "max_iter": max_iter,
    }
    return _EitherTask(MLPClassifier(**given), _on_standardised_labels(MLPRegressor(**given)))


def any_estimator(path: str, /, **parameters: Any) -> Model:
    """Any scikit-learn classifier or regressor: sklearn("tree.DecisionTreeRegressor", max_depth=3).

    The path's leading "sklearn." may be left out. ``inputs`` is that of `albench.EstimatorModel`.
    """
    from importlib.util import find_spec

    module, _, name = path.rpartition(".")
    if module and find_spec(f"sklearn.{module.partition('.')[0]}"):
        module = f"sklearn.{module}"
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f'cannot import {path!r} ({error}); give "module.Class"') from None
    if not (isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "get_params")):
        raise ValueError(f"{path} is not a scikit-learn estimator's class")
    inputs = parameters.pop("inputs", "auto")
    return EstimatorModel(found(**parameters), inputs)
