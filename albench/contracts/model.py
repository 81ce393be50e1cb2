"""A model learns a classifier from a sample, and a classifier makes predictions.

Classifiers and predictions never change once made. Each is built from its predecessor, which is
where warm starts and incremental updates come from, and holds no reference to its successors,
which is why no path leads from a strategy to the test set.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Literal, final

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix, frozen
from albench.contracts.errors import ContractError

#: What a model can offer and a strategy, metric or stopping rule can need.
CAPABILITIES = {
    "probabilities": "class probabilities",
    "decision": "a decision function",
    "margins": "class probabilities or a decision function",
    "logistic": "the weights of a logistic regression",
}


class Sample:
    """Labelled rows of a pool.

    Attributes:
        X: The whole pool, (N, d).
        rows: Positions in ``X``, in the order in which they were labelled. They may repeat.
        y: Their classes, 0 to ``n_classes`` − 1.
        seed: For a model that needs random numbers.
    """

    def __init__(self, X: Matrix, rows: Ints, y: Ints, n_classes: int, seed: int) -> None:
        self.X = X
        self.rows = rows
        self.y = y
        self.n_classes = n_classes
        self.seed = seed
        #: The classes that occur in ``y``, ascending.
        self.classes: Ints = np.bincount(y, minlength=1).nonzero()[0]

    def in_pool_order(self) -> tuple[Matrix, Ints]:
        """Features and classes, ordered so that a fit depends on the set of rows alone."""
        order = np.argsort(self.rows, kind="stable")
        return self.X[self.rows[order]], self.y[order]

    def extends(self, earlier: "Sample") -> bool:
        """Whether this is ``earlier`` followed by zero or more further rows."""
        return (
            self.X is earlier.X
            and self.rows.tobytes().startswith(earlier.rows.tobytes())
            and self.y.tobytes().startswith(earlier.y.tobytes())
        )

    def replace(self, rows: Ints, y: Ints, seed: int | None = None) -> "Sample":
        """Other labelled rows of the same pool."""
        rows, y = np.asarray(rows, np.intp), np.asarray(y, np.intp)
        return Sample(self.X, rows, y, self.n_classes, self.seed if seed is None else seed)

    def plus(self, row: int, label: int) -> "Sample":
        """This sample with one more row."""
        return self.replace(np.append(self.rows, row), np.append(self.y, label))


class Model:
    """A way to learn. An object serves one run, so it may keep caches."""

    @property
    def offers(self) -> Collection[str]:
        """Any of ``probabilities``, ``decision`` and ``logistic``."""
        return ("probabilities",)

    def fit(self, sample: Sample, previous: "Classifier | None") -> "Classifier":
        """Learn from a sample of at least two classes.

        ``previous`` is an earlier classifier of this model, if there is one. It may speed up the
        fit, and must be left as it is.
        """
        raise NotImplementedError

    @final
    def train(self, sample: Sample, previous: "Classifier | None" = None) -> "Classifier":
        """Learn from any sample. With fewer than two classes, predict the class seen."""
        if len(sample.classes) < 2:
            return _Constant(self, sample)
        return self.fit(sample, None if isinstance(previous, _Constant) else previous)


class Classifier:
    """What a model has learnt. Columns stand for all K classes, seen or not."""

    def __init__(self, learner: Model, sample: Sample) -> None:
        self.learner = learner
        self.sample = sample

    def predict_proba(self, X: Matrix) -> Floats:
        """Class probabilities, (n, K)."""
        raise ContractError('this model gives no probabilities; declare needs = ("probabilities",)')

    def decision_function(self, X: Matrix) -> Floats:
        """Scores: (n,) in favour of class 1 if K = 2, else (n, K) with −∞ for unseen classes."""
        raise ContractError('this model has no decision function; declare needs = ("decision",)')

    def predict(self, X: Matrix) -> Ints:
        """The likeliest class of each row, (n,)."""
        if "probabilities" in self.learner.offers:
            scores = self.predict_proba(X)
        else:
            scores = self.decision_function(X)
        labels: Ints = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        return labels

    def predictions(self, X: Matrix, previous: "Predictions | None" = None) -> "Predictions":
        """Lazy predictions for ``X``. ``previous`` holds an earlier classifier's, for speed."""
        return Predictions(self, X)

    def refit(self, sample: Sample) -> "Classifier":
        """A new classifier of the same model, warm-started from this one."""
        return self.learner.train(sample, self)


class Predictions:
    """One classifier's outputs on fixed rows, each computed when it is first read."""

    def __init__(self, classifier: Classifier, X: Matrix) -> None:
        self.classifier = classifier
        self.X = X

    @cached_property
    def proba(self) -> Floats:
        """Class probabilities, (n, K)."""
        return _checked(self.classifier.predict_proba(self.X))

    @cached_property
    def decision(self) -> Floats:
        """The decision function, (n,) or (n, K)."""
        return _checked(self.classifier.decision_function(self.X))

    @cached_property
    def labels(self) -> Ints:
        """Predicted classes, (n,)."""
        return frozen(self.classifier.predict(self.X))

    @cached_property
    def margin(self) -> Floats:
        """The gap between the two best probabilities or, without those, decision scores, (n,)."""
        return _gap(self.proba if self._probabilistic else self.decision)

    @cached_property
    def log_margin(self) -> Floats:
        """The same gap between log-probabilities, which is |f| for a linear model, (n,)."""
        return _gap(np.log(np.maximum(self.proba, 1e-300))) if self._probabilistic else self.margin

    @cached_property
    def uncertainty(self) -> Floats:
        """The margin turned into a worth from 0 to 1: 1 − margin, or 1 / (1 + |f|), (n,)."""
        return frozen(1 - self.margin if self._probabilistic else 1 / (1 + self.margin))

    @property
    def _probabilistic(self) -> bool:
        return "probabilities" in self.classifier.learner.offers

    def confusion(self, y: Ints) -> Ints:
        """Counts of rows, (K, K), by their true class ``y`` and then their predicted class."""
        k = self.classifier.sample.n_classes
        return np.bincount(y * k + self.labels, minlength=k * k).reshape(k, k)

    def look_ahead(self, row: int, label: int) -> "Predictions":
        """What these predictions would be if pool row ``row`` had the class ``label``."""
        refitted = self.classifier.refit(self.classifier.sample.plus(row, label))
        return refitted.predictions(self.X, self)

    def risks(
        self, rows: Ints, labels: Ints, over: Ints, loss: Literal["zero_one", "log"]
    ) -> Floats:
        """For each pair of a row and a label, the look-ahead's loss summed over the rows ``over``.

        The loss of a row is 1 − max p, or the entropy of p.
        """
        risks = np.empty(len(rows))
        for pair, (row, label) in enumerate(zip(rows, labels, strict=True)):
            p = self.look_ahead(row, label).proba[over]
            if loss == "log":
                risks[pair] = -(p * np.log(np.maximum(p, 1e-300))).sum()
            else:
                risks[pair] = (1 - p.max(axis=1)).sum()
        return risks


class _Constant(Classifier):
    """Predicts the one class seen or, with no labels, all classes equally."""

    def predict_proba(self, X: Matrix) -> Floats:
        seen = np.bincount(self.sample.classes, minlength=self.sample.n_classes)
        weights = seen if seen.any() else np.ones(len(seen))
        return np.tile(weights / weights.sum(), (X.shape[0], 1))

    def decision_function(self, X: Matrix) -> Floats:
        p = self.predict_proba(X)
        return p[:, 1] - p[:, 0] if p.shape[1] == 2 else p

    def predict(self, X: Matrix) -> Ints:
        return np.full(X.shape[0], self.sample.classes.sum(), np.intp)


def _checked(outputs: Floats) -> Floats:
    if np.isnan(outputs).any():
        raise ContractError("the model predicted NaN")
    return frozen(outputs)


def _gap(scores: Floats) -> Floats:
    if scores.ndim == 1:
        return frozen(np.abs(scores))
    if scores.shape[1] == 2:
        return frozen(np.abs(scores[:, 1] - scores[:, 0]))
    top = np.partition(scores, -2, axis=1)
    return frozen(top[:, -1] - top[:, -2])


def unmet(needs: Collection[str], model: Model) -> list[str]:
    """In words, each of ``needs`` that the model does not offer."""
    offers = set(model.offers)
    if offers & {"probabilities", "decision"}:
        offers.add("margins")
    return [CAPABILITIES.get(need, repr(need)) for need in sorted(needs) if need not in offers]
