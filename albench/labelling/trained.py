"""The model that a labelling job hands over: a scikit-learn estimator that needs no pool."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from albench.contracts.arrays import Floats, Matrix
from albench.contracts.errors import InputError
from albench.contracts.model import Classifier, Constant, Model, Predictions
from albench.contracts.originals import is_frame, link
from albench.contracts.sample import Sample
from albench.contracts.target import Target
from albench.data.encoding.columns import Encoded
from albench.labelling.prepared import PreparedPool

#: Two fits are taken for equal if they agree on this many rows of the pool.
_COMPARED_ROWS = 200


class TrainedModel(BaseEstimator):  # type: ignore[misc]
    """A fitted model with its preparation. It takes rows in the form of the pool's, and pickles.

    Get one from `Learner.model` or `Campaign.model`. It holds the labelled rows, and the pool's
    other rows only if it learns from them, as ``self_training`` does.

    Attributes:
        classes_: The label for each column of `predict_proba`, (K,). It is empty in regression.
    """

    #: For each of ``classes_``, its column in the model's own outputs.
    _order: list[int] | slice = slice(None)

    def __init__(
        self, encode: Callable[[Any], Encoded], preparation: Any, model: Model, target: Target
    ) -> None:
        self.encode, self.preparation, self.model, self.target = encode, preparation, model, target

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"TrainedModel({self.model!r})"

    def fit(self, X: Any, y: Any) -> "TrainedModel":
        """Learn from other labelled rows instead. The preparation stays that of the pool.

        Args:
            X: n rows, as for `predict`.
            y: Their labels, (n,).

        Returns:
            This estimator.
        """
        prepared = self._prepared(X)
        rows = np.arange(prepared.shape[0])
        codes, target = self.target.read(y, len(rows))
        known = target.known(codes)
        sample = Sample(
            prepared, rows[known], target.take(codes, known), target.n_classes, 0, target
        )
        return self._holding(copy.deepcopy(self.model).train(sample))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the labels of rows.

        Args:
            X: n rows with the pool's columns: a data frame, an array or a list of texts. A
                campaign's model takes a file too.

        Returns:
            The class or number for each, (n,); or a 0 or 1 for each of the tags, (n, T).

        Raises:
            InputError: If the rows cannot be read as the pool's are.
        """
        return self.fitted_.sample.target.decode(self.predictions(X).labels)

    @available_if(lambda self: _has_probabilities(self.model, self.target))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Predict the probabilities of the classes, if the model gives any.

        Args:
            X: n rows, as for `predict`.

        Returns:
            An array (n, K), with columns in the order of ``classes_``.
        """
        return np.array(self.predictions(X).proba[:, self._order])

    def predictions(self, X: Any) -> Predictions:
        """All that the model gives for some rows, with classes numbered from 0.

        Args:
            X: n rows, as for `predict`.

        Returns:
            Their `Predictions`.
        """
        return self.fitted_.predictions(self._prepared(X))

    def _prepared(self, X: Any) -> Matrix:
        rows = self.encode(X)
        prepared = self.preparation.apply(rows.features)
        return link(prepared, rows.given, np.arange(prepared.shape[0]))

    def _holding(self, fitted: Classifier) -> "TrainedModel":
        self.fitted_, target = fitted, fitted.sample.target
        self.classes_ = target.decode(np.arange(len(target.classes)))
        return self


class TrainedClassifier(ClassifierMixin, TrainedModel):  # type: ignore[misc]
    pass


class TrainedTagger(TrainedClassifier):
    """As scikit-learn's multi-label classifiers do, it gives a column for each of ``classes_``."""

    def predict(self, X: Any) -> NDArray[Any]:
        tags = self.fitted_.sample.target.indicator(self.predictions(X).labels)
        return np.asarray(tags[:, self._order].astype(np.intp).toarray())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows with every tag right. ``y`` has any form that `Learner.tell` takes."""
        own = self.fitted_.sample.target
        predicted = own.decode(self.predictions(X).labels)
        if is_frame(y) and y.shape[1] > 1 and own.columns == list(range(y.shape[1])):
            y = y.to_numpy()  # The model learnt from columns that had no names.
        codes, target = own.read(y, len(predicted))
        if not target.known(codes).all():
            raise InputError("some rows are not labelled. Leave them out, or give [] for no tags.")
        return float(np.average(predicted == target.decode(codes), weights=sample_weight))

    def _holding(self, fitted: Classifier) -> "TrainedModel":
        self.fitted_, target = fitted, fitted.sample.target
        numbers = {tag: number for number, tag in enumerate(target.classes)}
        self.classes_ = np.array(target.columns, object)
        self._order = [numbers[tag] for tag in target.columns]
        return self


class TrainedRegressor(RegressorMixin, TrainedModel):  # type: ignore[misc]
    pass


def trained_model(
    pool: PreparedPool, model: Model, sample: Sample, encode: Callable[[Any], Encoded]
) -> TrainedModel:
    """Fit ``model`` to a sample of the pool. ``encode`` reads new rows as the pool was read."""
    fitted = pool.fit(model, sample)
    if isinstance(fitted, Constant):
        raise InputError(f"there is no model yet: it needs {sample.target.enough}, or more labels.")
    fitted = _without_pool(pool, fitted)
    classifier = TrainedTagger if sample.target.is_multiple else TrainedClassifier
    estimator = classifier if sample.target.classes else TrainedRegressor
    return estimator(encode, pool.preparation, fitted.learner, sample.target)._holding(fitted)


def _has_probabilities(model: Model, target: Target) -> bool:
    """A model that serves several tasks offers them, though they mean nothing in some."""
    return "probabilities" in model.offers and "probabilities" not in target.inapplicable


def _without_pool(pool: PreparedPool, fitted: Classifier) -> Classifier:
    """A fit holds its whole pool. If one to the labelled rows alone is the same, that is taken."""
    rows = pool.order[:_COMPARED_ROWS]

    def outputs(classifier: Classifier) -> Any:
        predictions = pool.predictions(classifier, rows)
        soft = _has_probabilities(classifier.learner, classifier.sample.target)
        return predictions.proba if soft else predictions.labels

    expected = outputs(fitted)
    # A model that cannot do without the unlabelled rows may fail in any way.
    with suppress(Exception):
        alone = pool.fit(copy.copy(fitted.learner), pool.without_unlabelled(fitted.sample))
        if np.allclose(outputs(alone), expected, rtol=1e-9, atol=1e-12):
            return alone
    return fitted
