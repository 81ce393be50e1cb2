"""The run's model, in the form that scikit-activeml's strategies take."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse, stats
from skactiveml.base import ProbabilisticRegressor, SkactivemlClassifier

from albench import Classifier, Floats, Ints, Matrix, Sample


class Shared:
    """Keeps a classifier, and the pool that it refers to, from being copied by ``clone``.

    Attributes:
        pool: The dense copy of the pool that scikit-activeml gets.
    """

    def __init__(self, classifier: Classifier, pool: Floats, on_pool: bool = True) -> None:
        self.classifier = classifier
        self.pool = pool
        self._on_pool = on_pool

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def trained(self, X: Floats, rows: Ints, y: Any, n_classes: int, bag: int | None) -> "Shared":
        """The same model on the labelled ``rows`` of ``X``, or a bootstrap resample of them."""
        known = self.classifier.sample
        if bag is not None:
            rows = np.random.default_rng(bag).choice(rows, len(rows))
        seed, labels = known.seed if bag is None else bag, y[rows].astype(known.target.dtype)
        target = known.target if n_classes == known.n_classes else None
        # Only the run's own pool is linked to the rows as the user gave them.
        if (positions := self._in_pool(X, rows)) is not None:
            X, rows = known.X, positions
        sample = Sample(X, rows, labels, n_classes, seed, target)
        return Shared(self.classifier.learner.train(sample), self.pool, positions is not None)

    def rows(self, X: Any) -> Matrix:
        """Rows in the form of those that the classifier was fitted to."""
        X, fitted_to = np.asarray(X, np.float64), self.classifier.sample.X
        if self._on_pool and self._is_pool(X):
            return fitted_to
        return X if isinstance(fitted_to, np.ndarray) else sparse.csr_array(X)

    def _is_pool(self, X: Floats) -> bool:
        return np.array_equal(X, self.pool)

    def _in_pool(self, X: Floats, rows: Ints) -> Ints | None:
        if self._is_pool(X):
            return rows
        found = [self._positions.get(row.tobytes(), -1) for row in X[rows]]
        return None if -1 in found else np.array(found, np.intp)

    @cached_property
    def _positions(self) -> dict[bytes, int]:
        return {row.tobytes(): position for position, row in enumerate(self.pool)}


class RunModel(SkactivemlClassifier):  # type: ignore[misc]
    """With a ``bag``, it is fitted to the bootstrap resample that has this seed."""

    def __init__(
        self,
        shared: Shared,
        bag: int | None = None,
        classes: Any = None,
        missing_label: Any = np.nan,
        cost_matrix: Any = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(classes, missing_label, cost_matrix, random_state)
        self.shared, self.bag = shared, bag

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, sample_weight = self._validate_data(X, y, sample_weight)
        rows = np.flatnonzero(y >= 0)
        _refuse_weights(sample_weight, rows)
        self.fitted_ = self.shared.trained(X, rows, y, len(self.classes_), self.bag)
        return self

    def predict_proba(self, X: Any, **kwargs: Any) -> Floats:
        return self.fitted_.classifier.predict_proba(self.fitted_.rows(X))


class RunRegressor(ProbabilisticRegressor):  # type: ignore[misc]
    """The same in regression. Its distribution is a Gaussian with the model's variance."""

    def __init__(
        self,
        shared: Shared,
        bag: int | None = None,
        missing_label: Any = np.nan,
        random_state: Any = None,
    ) -> None:
        super().__init__(missing_label, random_state)
        self.shared, self.bag = shared, bag

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, sample_weight = self._validate_data(X, y, sample_weight)
        rows = np.flatnonzero(~np.isnan(y))
        _refuse_weights(sample_weight, rows)
        self.fitted_ = self.shared.trained(X, rows, y, 0, self.bag)
        return self

    def predict(self, X: Any, return_std: bool = False, return_entropy: bool = False) -> Any:
        if return_std or return_entropy:
            return super().predict(X, return_std, return_entropy)
        return self.fitted_.classifier.predict(self.fitted_.rows(X))

    def predict_target_distribution(self, X: Any) -> Any:
        model, rows = self.fitted_.classifier, self.fitted_.rows(X)
        spread = np.sqrt(np.maximum(model.predict_variance(rows), 1e-300))
        return stats.norm(loc=model.predict(rows), scale=spread)


def _refuse_weights(sample_weight: Any, rows: Ints) -> None:
    if sample_weight is not None and np.ptp(sample_weight[rows]):
        raise ValueError("albench's models take no sample weights")
