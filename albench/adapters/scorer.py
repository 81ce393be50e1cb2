"""A scikit-learn scorer as a metric."""

import contextlib
import inspect
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.utils.metaestimators import available_if

from albench.contracts.arrays import Floats
from albench.contracts.errors import ContractError, one_line
from albench.contracts.metric import Evaluation, Metric
from albench.contracts.model import Predictions
from albench.contracts.originals import is_frame
from albench.contracts.target import Labels, Target

_NEEDS = {"predict_proba": "probabilities", "decision_function": "decision"}
_MEAN_ERRORS = ("mean_absolute_error", "median_absolute_error", "root_mean_squared_error")


class ScorerMetric(Metric):
    """Calls ``scorer(estimator, X, y)`` with the user's own rows and labels. Higher is better.

    A scorer that refuses those, as ``f1`` refuses words, gets prepared rows and classes from 0.
    """

    def __init__(self, scorer: Any) -> None:
        _check_arguments(scorer)
        self.scorer = scorer
        # scikit-learn's own scorers only hand the rows on to the estimator.
        self._reads_rows = type(scorer).__module__.partition(".")[0] != "sklearn"
        self._needs = _needs_of(scorer)
        numbers = not self._needs and (self._reads_rows or _takes_numbers(scorer))
        self.tasks: tuple[str, ...] = (
            ("classification", "regression") if numbers else ("classification",)
        )
        if _takes_tags(scorer):
            self.tasks += ("multilabel",)
        self.in_label_units = any(f"({name}," in repr(scorer) for name in _MEAN_ERRORS)
        self._as_given: bool | None = None

    @property
    def favours_errors(self) -> bool:
        """Whether wrong predictions score above right ones, as with a loss that is not negated."""
        y = np.array([1, 2, 1, 2])
        return self._trial(y, y[::-1]) > self._trial(y, y)

    @property
    def depends_on_unit(self) -> bool:
        """Whether the score changes by orders of magnitude with the unit of the labels."""
        y = np.array([1, 2, 4, 8])
        return abs(self._trial(1000 * y, 1000 * y[::-1])) > 100 * abs(self._trial(y, y[::-1]))

    def _trial(self, y: NDArray[Any], predicted: NDArray[Any]) -> float:
        """The score of these predictions, or NaN if the scorer needs other data."""
        from sklearn.neighbors import KNeighborsClassifier

        if self._reads_rows:
            return np.nan
        X = np.eye(len(y))
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            return float(self.scorer(KNeighborsClassifier(1).fit(X, predicted), X, y))
        return np.nan

    @property
    def needs(self) -> Collection[str]:
        return self._needs

    def score(self, evaluation: Evaluation) -> float:
        if self._as_given is not None:
            return self._score(evaluation, self._as_given)
        try:
            value, self._as_given = self._score(evaluation, True), True
        except ContractError:
            raise
        except Exception as refusal:
            # If the scorer lists labels, numbering the classes would change what they mean.
            if "labels=" in repr(self.scorer):
                raise
            try:
                value, self._as_given = self._score(evaluation, False), False
            except Exception:
                raise refusal from None
            warnings.warn(
                f"The scorer got classes numbered from 0, as it refused the data as given "
                f"({one_line(refusal)}).",
                stacklevel=1,
            )
        return value

    def _score(self, evaluation: Evaluation, as_given: bool) -> float:
        predictions = evaluation.predictions
        sample, X = predictions.classifier.sample, predictions.X
        target = sample.target if as_given else sample.target.numbered(sample.n_classes)
        X = sample.as_given(X) if as_given and self._reads_rows else X
        if sample.target.is_multiple:
            tagger = _AsTagger(predictions, sample.target, X)
            return float(self.scorer(tagger, X, tagger.columns(evaluation.y)))
        estimator = (_AsRegressor if target.is_numeric else _AsClassifier)(predictions, target, X)
        return float(self.scorer(estimator, X, target.decode(evaluation.y)))


def _check_arguments(scorer: Any) -> None:
    try:
        signature = inspect.signature(scorer)
    except (TypeError, ValueError):
        return
    try:
        signature.bind("estimator", "X", "y")
    except TypeError:
        raise ValueError(
            "a scorer takes (estimator, X, y). Wrap a function of (y_true, y_pred) in "
            "sklearn.metrics.make_scorer, with greater_is_better=False if it is an error"
        ) from None


class _MethodRecorder(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier without methods, which notes those that it is asked for."""

    def __init__(self) -> None:
        self.asked: set[str] = set()
        self.classes_ = np.arange(2)

    def __getattr__(self, name: str) -> Any:
        self.asked.add(name)
        raise AttributeError(name)


def _needs_of(scorer: Any) -> tuple[str, ...]:
    recorder = _MethodRecorder()
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        scorer(recorder, np.eye(2), np.arange(2))
    needs = tuple(need for method, need in _NEEDS.items() if method in recorder.asked)
    if "predict" in recorder.asked:
        return ()
    return ("margins",) if len(needs) > 1 else needs


def _takes_numbers(scorer: Any) -> bool:
    X, y = np.eye(3), np.array([0.25, 0.5, 1.25])
    try:
        with warnings.catch_warnings(action="ignore"):
            scorer(DummyRegressor().fit(X, y), X, y)
    except ValueError:
        return False
    return True


def _takes_tags(scorer: Any) -> bool:
    """Of a scorer that reads the rows, nothing can be known before it has them."""
    from sklearn.neighbors import KNeighborsClassifier

    if type(scorer).__module__.partition(".")[0] != "sklearn":
        return True
    y = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 0]])
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        return bool(np.isfinite(scorer(KNeighborsClassifier(1).fit(y, y), y, y)))
    return False


class _Predicted(BaseEstimator):  # type: ignore[misc]
    """Looks like a fitted estimator, and answers from the predictions made for ``rows``."""

    def __init__(self, predictions: Predictions, target: Target, rows: Any) -> None:
        self.predictions, self.target, self.rows = predictions, target, rows
        self.offers_ = predictions.classifier.learner.offers

    def predict(self, X: Any) -> NDArray[Any]:
        return self.target.decode(self.predictions.labels[self._positions(X)])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"a scorer gets the model's predictions and not the fitted estimator, and they have "
            f"no {name!r}. Score the model by its predictions."
        )

    def _positions(self, X: Any) -> Any:
        """Where the rows that the scorer asks about are among those predicted."""
        if X is self.rows:
            return slice(None)
        places = {key: position for position, key in enumerate(_keys(self.rows))}
        try:
            return np.array([places[key] for key in _keys(X)], np.intp)
        except KeyError:
            raise ContractError("a scorer can ask only about rows of the X that it got") from None


def _keys(X: Any) -> list[Any]:
    if hasattr(X, "tocsr"):
        rows = X.tolil()
        return list(map(repr, zip(rows.rows, rows.data, strict=True)))
    return list(map(repr, (X.to_numpy() if is_frame(X) else np.asarray(X)).tolist()))


class _AsRegressor(RegressorMixin, _Predicted):  # type: ignore[misc]
    pass


class _AsClassifier(ClassifierMixin, _Predicted):  # type: ignore[misc]
    @property
    def classes_(self) -> NDArray[Any]:
        return self.target.decode(np.arange(self.target.n_classes))

    @available_if(lambda self: "probabilities" in self.offers_)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._scores(self.predictions.proba[self._positions(X)])

    @available_if(lambda self: "decision" in self.offers_)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return self._scores(self.predictions.decision[self._positions(X)])

    def _scores(self, scores: Floats) -> Floats:
        return np.array(scores)


class _AsTagger(_AsClassifier):
    """Its labels are indicator matrices, whose columns are the tags in the user's order."""

    @property
    def classes_(self) -> NDArray[Any]:
        return np.tile([0, 1], (self.target.n_outputs, 1))

    def predict(self, X: Any) -> NDArray[Any]:
        return self.columns(self.predictions.labels[self._positions(X)])

    def columns(self, y: Labels) -> NDArray[Any]:
        return self._scores(self.target.indicator(y).astype(np.int8).toarray())

    def _scores(self, scores: Floats) -> Floats:
        order = [label[0] for label in self.target.encode(self.target.columns)]
        return np.asarray(np.nan_to_num(scores[:, order], posinf=1e300, neginf=-1e300))
