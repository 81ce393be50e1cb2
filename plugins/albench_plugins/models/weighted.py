"""Predictions whose probabilities are proportional to one row of weights per class."""

from functools import cached_property

from albench import Floats, Ints, Predictions
from albench_plugins.kernels.columns import margins, winners


class WeightedPredictions(Predictions):
    """Labels and margins come straight from the weights, with no probabilities in between."""

    @property
    def weights(self) -> Floats:
        """Non-negative, (K, n)."""
        raise NotImplementedError

    @cached_property
    def proba(self) -> Floats:
        weights = self.weights
        proba: Floats = (weights / weights.sum(axis=0)).T
        proba.setflags(write=False)
        return proba

    @cached_property
    def labels(self) -> Ints:
        labels = winners(self.weights)
        labels.setflags(write=False)
        return labels

    @cached_property
    def margin(self) -> Floats:
        margin = margins(self.weights)
        margin.setflags(write=False)
        return margin
