"""A fitted estimator's outputs, with a column for each of the K classes."""

import inspect
from itertools import combinations
from typing import Any

import numpy as np

from albench.adapters.estimator.inputs import InputForm
from albench.adapters.estimator.outputs import Columns
from albench.adapters.estimator.parts import is_a, last_step
from albench.contracts.arrays import Floats, Ints, Matrix
from albench.contracts.errors import ContractError
from albench.contracts.model import Classifier, Model, Regressor
from albench.contracts.originals import is_frame
from albench.contracts.sample import Sample

_ENSEMBLES = [
    f"{kind}{task}"
    for kind in ("RandomForest", "ExtraTrees", "Bagging")
    for task in ("Classifier", "Regressor")
]
_METHODS = {"probabilities": "predict_proba", "decision": "decision_function"}


def offers_of(estimator: Any) -> list[str]:
    """What an estimator will give once it is fitted."""
    from sklearn.base import is_classifier

    last = last_step(estimator)[1]
    samples = ["samples"] if is_a(last, *_ENSEMBLES) else []
    if not is_classifier(estimator):
        return [*samples, "variance"] if samples or _gives_spread(last) else []
    if is_a(last, "StackingClassifier") and last.final_estimator is None:
        return list(_METHODS)  # Its default, a logistic regression, shows only after a fit.
    return [offer for offer, method in _METHODS.items() if hasattr(estimator, method)] + samples


def _gives_spread(regressor: Any) -> bool:
    takes = "return_std" in inspect.signature(regressor.predict).parameters
    return takes and not is_a(regressor, "DummyRegressor")


class FittedEstimator(Classifier):
    def __init__(
        self, learner: Model, sample: Sample, estimator: Any, input_form: InputForm
    ) -> None:
        super().__init__(learner, sample)
        self._estimator = estimator
        self._input_form = input_form

    def _rows(self, X: Matrix) -> Any:
        return self._input_form.of(X, self.sample)

    def _at_last_step(self, X: Matrix) -> tuple[Any, Any]:
        """The last step, and the rows as it gets them."""
        rows, (transformers, last) = self._rows(X), last_step(self._estimator)
        for transformer in transformers:
            rows = transformer.transform(rows)
        return last, rows

    def _members(self, X: Matrix) -> list[tuple[Any, Any]]:
        """Each member of a forest or a bagging ensemble, with the columns that it reads."""
        ensemble, rows = self._at_last_step(X)
        rows = rows.to_numpy() if is_frame(rows) else rows
        if not hasattr(ensemble, "estimators_features_"):
            rows = rows.astype(np.float32)  # Or else each tree would convert them anew.
            return [(tree, rows) for tree in ensemble.estimators_]
        pairs = zip(ensemble.estimators_, ensemble.estimators_features_, strict=True)
        return [(member, rows[:, features]) for member, features in pairs]


class FittedRegressor(FittedEstimator, Regressor):
    def predict(self, X: Matrix) -> Floats:
        return np.asarray(self._estimator.predict(self._rows(X)), np.float64).reshape(X.shape[0])

    def predict_samples(self, X: Matrix) -> Floats:
        if "samples" not in self.offers:
            return super().predict_samples(X)
        return np.array([member.predict(rows) for member, rows in self._members(X)], np.float64)

    def predict_variance(self, X: Matrix) -> Floats:
        if "variance" not in self.offers:
            return super().predict_variance(X)
        if "samples" in self.offers:
            return np.asarray(self.predict_samples(X).var(axis=0))
        last, rows = self._at_last_step(X)
        return np.asarray(last.predict(rows, return_std=True)[1], np.float64) ** 2


class FittedClassifier(FittedEstimator):
    def __init__(
        self,
        learner: Model,
        sample: Sample,
        estimator: Any,
        input_form: InputForm,
        columns: Columns,
    ) -> None:
        super().__init__(learner, sample, estimator, input_form)
        self._columns = columns

    def predict(self, X: Matrix) -> Ints:
        columns = self._columns
        if columns.places is not None and not hasattr(last_step(self._estimator)[1], "threshold"):
            return np.asarray(self.predict_proba(X).argmax(axis=1))
        predicted = np.asarray(self._estimator.predict(self._rows(X))).reshape(X.shape[0])
        names, positions = np.unique(predicted, return_inverse=True)
        classes = dict(zip(columns.names.tolist(), columns.classes.tolist(), strict=True))
        if unknown := [name for name in names.tolist() if name not in classes]:
            raise ContractError(f"the model predicted {unknown[0]!r}, not one of its classes")
        return np.array([classes[name] for name in names.tolist()], np.intp)[positions]

    def predict_proba(self, X: Matrix) -> Floats:
        if "probabilities" not in self.offers:
            return super().predict_proba(X)
        proba = np.asarray(self._estimator.predict_proba(self._rows(X)), np.float64)
        if self._columns.places is None:
            return self._aligned(proba, 0.0)
        if proba.min() < 0 or not np.allclose(proba.sum(axis=1), 1, atol=1e-3):
            raise ContractError(
                "the network's outputs are not probabilities. End it with a softmax, or pass "
                "criterion=torch.nn.CrossEntropyLoss"
            )
        proba = proba[:, self._columns.places] + 1e-300
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))

    def decision_function(self, X: Matrix) -> Floats:
        if "decision" not in self.offers:
            return super().decision_function(X)
        scores = np.asarray(self._estimator.decision_function(self._rows(X)), np.float64)
        count = len(self._columns.classes)
        if scores.size == X.shape[0]:
            scores = np.column_stack([-scores.ravel() / 2, scores.ravel() / 2])
        elif _scores_pairs(self._estimator):
            scores = _by_class(scores, count)
        scores = self._aligned(scores, -np.inf)
        return scores[:, 1] - scores[:, 0] if self.sample.n_classes == 2 else scores

    def predict_samples(self, X: Matrix) -> Floats:
        if "samples" not in self.offers:
            return super().predict_samples(X)
        members = self._members(X)
        samples = np.zeros((len(members), X.shape[0], self.sample.n_classes))
        for one, (member, rows) in zip(samples, members, strict=True):
            # A member's classes are positions among the ensemble's.
            if hasattr(member, "predict_proba"):
                known = self._columns.classes[member.classes_.astype(np.intp)]
                one[:, known] = member.predict_proba(rows)
            else:
                one[np.arange(len(one)), self._columns.classes[member.predict(rows)]] = 1
        return samples

    def _aligned(self, outputs: Floats, unseen: float) -> Floats:
        classes = self._columns.classes
        if outputs.shape[1:] != classes.shape:
            raise ContractError(
                f"the model must give a column for each of its {len(classes)} classes, but its "
                f"outputs have the shape {outputs.shape}"
            )
        aligned = np.full((len(outputs), self.sample.n_classes), unseen)
        aligned[:, classes] = outputs
        return aligned


def _scores_pairs(estimator: Any) -> bool:
    """Whether its decision function has a column for each pair of classes."""
    last = last_step(estimator)[1]
    if is_a(last, "StackingClassifier"):
        return _scores_pairs(last.final_estimator_)
    if is_a(last, "RFE", "BaggingClassifier", "SelfTrainingClassifier"):
        return _scores_pairs(last.estimator_)
    return getattr(last, "decision_function_shape", None) == "ovo"


def _by_class(pairs: Floats, count: int) -> Floats:
    """Each class's wins, plus less than a third for its summed scores, as SVC's "ovr" has it."""
    wins, sums = np.zeros((2, len(pairs), count))
    for score, (first, second) in zip(pairs.T, combinations(range(count), 2), strict=True):
        wins[:, first] += score >= 0
        wins[:, second] += score < 0
        sums[:, first] += score
        sums[:, second] -= score
    return np.asarray(wins + sums / (3 * (np.abs(sums) + 1)))
