"""Checks a model's outputs against the contract, at every evaluation of a run."""

from collections.abc import Callable

import numpy as np

from albench.contracts.arrays import Floats
from albench.contracts.errors import ContractError
from albench.contracts.metric import Evaluation, Metric
from albench.contracts.model import Constant, Model, Predictions
from albench.contracts.target import Labels

_AS_FRESH = "what a fresh fit to the same sample does, or else set path_dependent = True"
_AS_BEFORE = "the same after a later fit has started from it"


class OutputCheck(Metric):
    """Checks the model's outputs, given a way to ``build`` it afresh. Otherwise it only scores.

    Attributes:
        seen: The outputs so far.
    """

    def __init__(self, build: Callable[[], Model] | None) -> None:
        self._build = build
        self.seen: list[Floats] = []

    def score(self, evaluation: Evaluation) -> float:
        predictions = evaluation.predictions
        if self._build is not None and not isinstance(predictions.classifier, Constant):
            outputs, classifier = _outputs(predictions), predictions.classifier
            sample, X = classifier.sample, predictions.X
            self.seen += outputs
            model = self._build()
            as_fresh = not model.path_dependent
            if as_fresh:
                fresh = model.train(sample).predictions(X)
                _same(outputs, fresh, "a warm start or an update", _AS_FRESH)
            if len(evaluation.state.unlabeled):
                pair = int(evaluation.state.unlabeled[0]), sample.target.unpack(sample.y)[0]
                ahead = _outputs(predictions.look_ahead(*pair))
                if as_fresh:
                    fresh = self._build().train(sample.plus(*pair)).predictions(X)
                    _same(ahead, fresh, "a look-ahead", _AS_FRESH)
                _same(outputs, classifier.predictions(X), "a model", _AS_BEFORE)
        return _error(predictions, evaluation.y)


def _error(predictions: Predictions, y: Labels) -> float:
    target = predictions.classifier.sample.target
    errors = (
        abs(predictions.labels - y) if target.is_numeric else ~target.same(predictions.labels, y)
    )
    return float(errors.mean())


def _same(outputs: list[Floats], other: Predictions, subject: str, rule: str) -> None:
    if not np.allclose(outputs[0], _outputs(other)[0], atol=1e-4):
        raise ContractError(f"{subject} must predict {rule}")


def _outputs(predictions: Predictions) -> list[Floats]:
    """All that the model offers, the richest of its basic outputs first."""
    found = predictions.classifier.sample.target.checked_outputs(predictions)
    if "embeddings" in predictions.offers:
        found.append(predictions.embeddings)
        if found[-1].ndim != 2 or found[-1].shape[0] != predictions.X.shape[0]:
            raise ContractError("embed() must give one vector for each row")
    return found
