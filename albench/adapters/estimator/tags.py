"""Estimators that learn several tags at once, such as forests and classifier chains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.adapters.estimator.fitted import FittedEstimator
from albench.adapters.estimator.inputs import InputForm
from albench.adapters.estimator.outputs import LabelForm
from albench.adapters.estimator.parts import all_parts
from albench.contracts.arrays import Floats, Ints, Matrix, is_sparse
from albench.contracts.errors import ContractError
from albench.contracts.model import Model, Predictions
from albench.contracts.sample import Sample
from albench.contracts.target import Labels


def takes_tags(estimator: Any) -> bool:
    """Whether to give it an indicator matrix. Weights of classes mean more in one fit a tag."""
    from sklearn.utils import get_tags

    if needs_tags(estimator):
        return True
    is_weighted = any(part.get_params().get("class_weight") for part in all_parts(estimator))
    able = get_tags(estimator)
    return not is_weighted and bool(
        able.target_tags.multi_output or able.classifier_tags.multi_label
    )


def needs_tags(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    return not all(get_tags(part).target_tags.single_output for part in all_parts(estimator))


@dataclass
class Indicator(LabelForm):
    """A 0/1 column for each tag on which the rows differ, since most estimators refuse the others.

    A frozen estimator has its columns already: every tag's, in the user's order.
    """

    sample: Sample
    frozen: bool

    def written(self, y: Labels) -> NDArray[Any]:
        return np.asarray(self.sample.target.indicator(y)[:, self._tags()].astype(int).toarray())

    def columns(self, fitted: Any, X: Any) -> Ints:
        return self._tags()

    def _tags(self) -> Ints:
        target = self.sample.target
        if self.frozen:
            return np.array([label[0] for label in target.encode(target.columns)])
        shares = target.shares(self.sample.y)
        tags = np.flatnonzero((shares > 0) & (shares < 1))
        return tags if len(tags) > 1 else tags.repeat(2)  # One column would be taken for classes.


class FittedTagger(FittedEstimator):
    """Its outputs have a column for every tag. One that it did not learn is certain."""

    def __init__(
        self, learner: Model, sample: Sample, estimator: Any, input_form: InputForm, tags: Ints
    ) -> None:
        super().__init__(learner, sample, estimator, input_form)
        self._tags, self._shares = tags, sample.target.shares(sample.y)

    def predict(self, X: Matrix) -> Labels:
        def tags(block: Predictions) -> Labels:
            said = self._aligned(self._estimator.predict(self._rows(block.X)), self._shares)
            return self.sample.target.likeliest(said, 0.5)

        return Predictions(self, X).by_blocks(tags)

    def predict_proba(self, X: Matrix) -> Floats:
        if "probabilities" not in self.offers:
            return super().predict_proba(X)
        return self._aligned(self._estimator.predict_proba(self._rows(X)), self._shares)

    def decision_function(self, X: Matrix) -> Floats:
        if "decision" not in self.offers:
            return super().decision_function(X)
        certain = np.where(self._shares > 0.5, np.inf, -np.inf)
        return self._aligned(self._estimator.decision_function(self._rows(X)), certain)

    def predict_samples(self, X: Matrix) -> Floats:
        if "samples" not in self.offers:
            return super().predict_samples(X)
        outputs = (member.predict_proba(rows) for member, rows in self._members(X))
        return np.array([self._aligned(one, self._shares) for one in outputs])

    def _aligned(self, outputs: Any, others: Floats) -> Floats:
        if isinstance(outputs, list):  # For each tag, the probabilities of no and yes.
            outputs = np.column_stack([one[:, -1] for one in outputs])
        if outputs.shape[1:] != self._tags.shape:
            raise ContractError(
                f"the model must give a column for each of its {len(self._tags)} tags, but its "
                f"outputs have the shape {outputs.shape}"
            )
        aligned = np.tile(others, (outputs.shape[0], 1))
        aligned[:, self._tags] = outputs.toarray() if is_sparse(outputs) else outputs
        return aligned
