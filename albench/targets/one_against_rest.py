"""Lets any classifier serve rows with several tags."""

from collections.abc import Callable
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Matrix
from albench.contracts.errors import TooFewLabels
from albench.contracts.model import Classifier, Model, Predictions
from albench.contracts.sample import Sample


class OneAgainstRest(Classifier):
    """One fit of a model of two classes for each tag.

    A tag that no row has, or every row, or too few for the model, is given its share of the rows.
    """

    def __init__(self, learner: Model, sample: Sample, previous: Classifier | None) -> None:
        super().__init__(learner, sample)
        earlier = previous._fits if isinstance(previous, OneAgainstRest) else {}
        by_tag, refusal = sample.target.indicator(sample.y).tocsc(), None
        self._shares = sample.target.shares(sample.y)
        self._fits: dict[int, Classifier] = {}
        for tag in np.flatnonzero((self._shares > 0) & (self._shares < 1)).tolist():
            y = by_tag[:, [tag]].toarray().ravel().astype(np.intp)
            try:
                binary = Sample(sample.X, sample.rows, y, 2, sample.seed)
                self._fits[tag] = learner.train(binary, earlier.get(tag))
            except TooFewLabels as error:
                refusal = error
        if refusal is not None and not self._fits:
            raise refusal

    def predict(self, X: Matrix) -> Any:
        """Each fit's own verdict, which need not follow from its scores."""
        target = self.sample.target

        def tags(block: Predictions) -> Any:
            return target.likeliest(
                self._by_tag(block.X, lambda one: one.labels, self._shares), 0.5
            )

        return Predictions(self, X).by_blocks(tags)

    def predict_proba(self, X: Matrix) -> Floats:
        return self._by_tag(X, lambda one: one.proba[:, 1], self._shares)

    def decision_function(self, X: Matrix) -> Floats:
        from scipy.special import logit

        return self._by_tag(X, lambda one: one.decision, logit(self._shares))

    def predict_samples(self, X: Matrix) -> Floats:
        return self._by_tag(X, lambda one: one.samples[:, :, 1], self._shares)

    def _by_tag(self, X: Matrix, output: Callable[[Predictions], Any], others: Floats) -> Floats:
        """Each fit's output along a last axis, on which the tags with no fit have ``others``."""
        found = None
        for tag, fitted in self._fits.items():
            column = output(fitted.predictions(X))
            found = np.tile(others, (*column.shape, 1)) if found is None else found
            found[..., tag] = column
        return np.asarray(found)
