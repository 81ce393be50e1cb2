"""The target of classification."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import ContractError, InputError, suggest
from albench.contracts.model import Predictions
from albench.contracts.target import Labels, Target
from albench.targets.reading import encode_classes, regression_hint


class Classes(Target):
    """Each label is one of K classes, and is held as 0 to K − 1."""

    task = "classification"
    default_model = "logistic"
    default_metrics = ("balanced_accuracy", "accuracy")
    campaign_metric = "accuracy"
    default_suite = "quick"
    inapplicable = ("variance", "posterior")
    dtype = np.intp
    gap = -1
    enough = "labels of two classes"
    valid = "a class from 0 to K − 1"

    def __init__(self, classes: Sequence[Any] = ()) -> None:
        self.classes = list(classes)
        # While a real pool shows one class or none, a second is still to be found.
        self.n_classes = max(2, len(classes))

    def read(self, y: Any, rows: int) -> tuple[Labels, Target]:
        codes, classes = encode_classes(y, rows)
        return codes, type(self)(classes)

    def including(self, labels: Iterable[Any]) -> Target:
        classes = {*self.classes, *labels}
        if len(classes) == len(self.classes):
            return self
        words = any(isinstance(one, str) for one in classes)
        return type(self)(sorted(classes, key=str if words else None))

    def seeking(self, label: Any) -> tuple[Target, int]:
        """The class may be one that no row has yet, but only while there is no second class."""
        if label not in self.classes and len(self.classes) > 1:
            hint = suggest(str(label), map(str, self.classes))
            for alike in (one for one in self.classes if str(one) == str(label)):
                hint = f"Give it as the labels have it: {alike!r}."
            raise InputError(f"the relevant class {label!r} is not one of the classes. {hint}")
        target = self.including([label])
        return target, target.classes.index(label)

    def numbered(self, n_classes: int) -> Target:
        return type(self)(range(n_classes))

    def decode(self, y: Labels) -> NDArray[Any]:
        plain = {type(label) for label in self.classes} in ({int}, {bool}, {float}, {str})
        return np.array(self.classes, None if plain else object)[y]

    def encode(self, labels: Any) -> Labels:
        codes = {label: code for code, label in enumerate(self.classes)}
        return np.array([codes[label] for label in np.asarray(labels).tolist()], np.intp)

    def known(self, y: Labels) -> NDArray[np.bool_]:
        return y >= 0

    def is_valid(self, y: Labels) -> bool:
        return y.dtype.kind in "iu" and bool(0 <= y.min() <= y.max() < self.n_classes)

    def strata(self, y: Labels) -> Ints:
        return y

    def classes_in(self, y: Labels) -> Ints:
        return np.bincount(y, minlength=1).nonzero()[0]

    def enough_to_fit(self, y: Labels) -> bool:
        return len(y) > 1 and bool((y != y[0]).any())

    def constant(self, y: Labels) -> Any:
        return np.bincount(y, minlength=1).argmax()

    def rare(self, y: Labels) -> int:
        counts = np.bincount(y, minlength=max(1, len(self.classes)))
        return len(counts) - 1 - int(counts[::-1].argmin())

    def counts(self, y: Labels) -> dict[str, int]:
        counts = np.bincount(y, minlength=len(self.classes)).tolist()
        return dict(zip(map(str, self.classes), counts, strict=True))

    def warnings(self, y: Labels) -> list[str]:
        counts = np.bincount(y, minlength=len(self.classes))
        return list(filter(None, [regression_hint(list(self.classes), counts)]))

    def describe(self, y: Labels) -> str:
        largest_first = sorted(self.counts(y).items(), key=lambda pair: -pair[1])
        shown = ", ".join(f"{label}: {count:,}" for label, count in largest_first[:10])
        more = ", …" if len(self.classes) > 10 else ""
        return f"{len(self.classes)} classes ({shown}{more})"

    def confidence(self, predictions: Predictions) -> Floats:
        """The predicted class's probability or, failing that, m / (1 + m) for the margin m."""
        if "probabilities" in predictions.offers:
            return np.asarray(predictions.proba.max(axis=1))
        if "decision" in predictions.offers:
            return 1 - predictions.uncertainty
        return super().confidence(predictions)

    def suspicion(
        self, y: Labels, predicted: Labels, folds: Sequence[tuple[Ints, Predictions]]
    ) -> Floats:
        """The lead of the predicted class over the label, in probability or else in score."""
        for_label, for_predicted = np.full((2, len(y)), np.nan)
        for judged, predictions in folds:
            scores = self._scores(predictions)
            for_label[judged] = scores[np.arange(len(scores)), y[judged]]
            for_predicted[judged] = scores.max(axis=1)
        disputed = predicted != y
        # A model may predict the common class for every row. So it must be as sure of a class as
        # it is on average for that class's own rows (Northcutt, Jiang and Chuang 2021).
        for rival in np.unique(predicted[disputed]):
            if len(own := for_label[(y == rival) & ~np.isnan(for_label)]):
                disputed &= (predicted != rival) | (for_predicted >= own.mean())
        return np.where(disputed, np.maximum(for_predicted - for_label, 1e-4), 0)

    def extreme_rows(
        self, y: Labels, predictions: Predictions, worst: bool
    ) -> tuple[Ints, Labels, Floats]:
        scores, count = self._scores(predictions), self.n_classes
        rows = scores.argmin(axis=0) if worst else scores.argmax(axis=0)
        # The classes' errors are independent, so they add up as the root of their number.
        return rows, np.arange(count), np.full(count, count**-0.5)

    def _scores(self, predictions: Predictions) -> Floats:
        """How much the model favours each class, (n, K), by the best measure that it offers."""
        if "probabilities" in predictions.offers:
            return predictions.proba
        if "decision" in predictions.offers:
            scores = predictions.decision
            return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return np.asarray(np.eye(self.n_classes)[predictions.labels])

    def checked_outputs(self, predictions: Predictions) -> list[Floats]:
        labels, shape = np.asarray(predictions.labels), (predictions.X.shape[0], self.n_classes)
        outputs, possible = labels.astype(np.float64), predictions.classifier.sample.classes
        if "probabilities" in predictions.offers:
            outputs = _probabilities(predictions.proba, shape)
            # A network or a frozen model may know of a class that has no label yet.
            possible = np.union1d(possible, outputs.argmax(axis=1))
        elif "decision" in predictions.offers:
            outputs, wanted = predictions.decision, shape[:1] if self.n_classes == 2 else shape
            if outputs.shape != wanted:
                raise ContractError(f"decision_function() must have the shape {wanted}")
        if labels.shape != shape[:1] or not np.isin(labels, possible).all():
            raise ContractError("predict() must give one of the classes seen for each row")
        if "samples" not in predictions.offers:
            return [outputs]
        if predictions.samples.shape[1:] != shape:
            raise ContractError("predict_samples() must have the shape (M, n, K)")
        return [outputs, *(_probabilities(one, shape) for one in predictions.samples)]


def _probabilities(p: Floats, shape: tuple[int, int]) -> Floats:
    if p.shape != shape:
        raise ContractError(f"probabilities must have a column for each of the {shape[1]} classes")
    if p.min() < 0 or not np.allclose(p.sum(axis=1), 1):
        raise ContractError("probabilities must be at least 0 and sum to 1")
    return p
