"""Uncertainty sampling."""

import numpy as np

from albench import Floats, Model, State, Strategy


class LeastConfidence(Strategy):
    """The rows whose likeliest class is least likely.

    It maximises 1 − max p(y|x).

    Cost: one prediction of the pool.
    """

    needs = ("probabilities",)

    def score(self, state: State) -> Floats:
        return np.asarray(1 - state.predictions.proba.max(axis=1)[state.unlabeled])


class Margin(Strategy):
    """The rows whose two likeliest classes are closest.

    It minimises p(y₁|x) − p(y₂|x). For a model with only a decision function it minimises |f|, or
    the gap between the two largest scores, and fits no calibration. With tags it minimises the
    smallest margin of any tag, |2 p − 1| (Brinker 2006).

    Cost: one prediction of the pool.
    """

    tasks = ("classification", "multilabel")
    needs = ("margins",)

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        return model.can_stream

    def score(self, state: State) -> Floats:
        return state.predictions.uncertainty[state.unlabeled]


class Entropy(Strategy):
    """The rows whose class probabilities have the most entropy.

    It maximises −Σ p(y|x) ln p(y|x).

    Cost: one prediction of the pool.
    """

    needs = ("probabilities",)

    def score(self, state: State) -> Floats:
        return entropy(state.predictions.proba)[state.unlabeled]


def entropy(p: Floats) -> Floats:
    """−Σ p ln p over the last axis."""
    return np.asarray(-(p * np.log(np.maximum(p, 1e-300))).sum(axis=-1))
