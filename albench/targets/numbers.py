"""The target of regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import ContractError
from albench.contracts.model import Predictions
from albench.contracts.originals import linked_rows
from albench.contracts.target import Labels, Target
from albench.targets.reading import encode_numbers

_NUMBER_STRATA = 10
#: A label is suspected if it is this many typical errors from its prediction.
_OUTLYING = 3.0
#: The worst error that an estimate allows for, as a multiple of the worst that was seen.
_UNSEEN_ERROR = 2.0


class Numbers(Target):
    """Each label is a real number."""

    task = "regression"
    default_model = "ridge"
    default_metrics = ("r2", "rmse")
    campaign_metric = "mae"
    default_suite = "quick_regression"
    is_numeric = True
    inapplicable = ("probabilities", "decision", "margins", "logistic")
    valid = "a finite number"

    def read(self, y: Any, rows: int) -> tuple[Labels, Target]:
        return encode_numbers(y, rows), self

    def decode(self, y: Labels) -> Floats:
        return np.asarray(y, np.float64)

    def encode(self, labels: Any) -> Labels:
        return np.asarray(labels, np.float64)

    def parse(self, cell: Any) -> float:
        return float(cell)

    def is_valid(self, y: Labels) -> bool:
        return y.dtype.kind in "iuf" and bool(np.isfinite(y).all())

    def strata(self, y: Labels) -> Ints:
        """Tenths of the labels by size, or fewer parts if there are few rows."""
        parts = max(1, min(_NUMBER_STRATA, len(y) // 4))
        smaller = np.searchsorted(np.sort(y), y)
        return np.unique(smaller * parts // len(y), return_inverse=True)[1]

    def enough_to_fit(self, y: Labels) -> bool:
        return len(y) > 1 and bool(y[0] != y[-1] or (y != y[0]).any())

    def constant(self, y: Labels) -> Any:
        return y.mean() if len(y) else 0.0

    def spread(self, y: Labels) -> float | None:
        return float(y.std())

    def describe(self, y: Labels) -> str:
        return f"numbers from {y.min():.4g} to {y.max():.4g}"

    def confidence(self, predictions: Predictions) -> Floats:
        """1 less the expected squared error, as a share of the labels' variance.

        That error is the prediction's variance, plus what the model misses of its own labels
        beyond their variance. Some models count the labels' noise in it, and others do not.
        """
        offers, sample = predictions.offers, predictions.classifier.sample
        if not {"variance", "samples"} & set(offers):
            return super().confidence(predictions)

        def variance_of(outputs: Predictions) -> Floats:
            return outputs.variance if "variance" in offers else outputs.samples.var(axis=0)

        learnt = predictions.classifier.predictions(linked_rows(sample.X, sample.rows))
        missed = max(0, np.mean((learnt.labels - sample.y) ** 2 - variance_of(learnt)))
        variance = variance_of(predictions)
        return np.asarray(np.clip(1 - (variance + missed) / sample.y.var(), 0, 1))

    def suspicion(
        self, y: Labels, predicted: Labels, folds: Sequence[tuple[Ints, Predictions]]
    ) -> Floats:
        """An outlying error, in the labels' own unit."""
        errors = np.abs(predicted - y)
        # For normal errors, the median size is 0.6745 standard deviations.
        typical = np.median(errors) / 0.6745 if len(y) else 0
        return np.where(errors > _OUTLYING * typical, errors, 0)

    def extreme_rows(
        self, y: Labels, predictions: Predictions, worst: bool
    ) -> tuple[Ints, Labels, Floats]:
        errors = y - predictions.labels[: len(y)]
        row = int(np.abs(errors).argmax())
        label = predictions.labels[row] + (_UNSEEN_ERROR * errors[row] if worst else 0)
        return np.array([row]), np.array([label]), np.ones(1)

    def examples(self, classes: Ints, X: Floats) -> Floats:
        """Class 0 becomes one number, and the other rows get numbers above it."""
        return np.round(100.5 + classes * (5.5 + X[:, 0]), 2)

    def checked_outputs(self, predictions: Predictions) -> list[Floats]:
        found, shape = [np.asarray(predictions.labels)], (predictions.X.shape[0],)
        if found[0].shape != shape or not np.isfinite(found[0]).all():
            raise ContractError("predict() must give one finite number for each row")
        if "samples" in predictions.offers:
            found.append(predictions.samples)
            if found[-1].shape[1:] != shape:
                raise ContractError("predict_samples() must have the shape (M, n)")
        if "variance" in predictions.offers:
            found.append(predictions.variance)
            if found[-1].shape != shape or found[-1].min() < 0:
                raise ContractError(
                    "predict_variance() must give a number of at least 0 for each row"
                )
        return found
