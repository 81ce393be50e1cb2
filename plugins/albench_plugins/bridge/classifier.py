"""The run's model, in the form that scikit-activeml's strategies take."""

from typing import Any, Self

import numpy as np
from skactiveml.base import SkactivemlClassifier

from albench import Classifier, Floats, Sample


class Shared:
    """Keeps a classifier, and the pool that it refers to, from being copied by ``clone``."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def __deepcopy__(self, _: Any) -> Self:
        return self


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
        rows, model = np.flatnonzero(y >= 0), self.shared.classifier
        if sample_weight is not None and np.ptp(sample_weight[rows]):
            raise ValueError("albench's models take no sample weights")
        if self.bag is not None:
            rows = np.random.default_rng(self.bag).choice(rows, len(rows))
        seed = model.sample.seed if self.bag is None else self.bag
        sample = Sample(X, rows, y[rows].astype(np.intp), len(self.classes_), seed)
        self.fitted_ = Shared(model.learner.train(sample))
        return self

    def predict_proba(self, X: Any, **kwargs: Any) -> Floats:
        return self.fitted_.classifier.predict_proba(np.asarray(X, np.float64))
