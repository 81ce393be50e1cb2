"""Three signs that more labels would add little."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench import Floats, Ints, State, StoppingRule
from albench_plugins.kernels import pool_density
from albench_plugins.parameters import Bandwidth, Count, Fraction, Positive


@dataclass(eq=False)
class Divergence(StoppingRule):
    """Stop when the labelled rows' density q is near the pool's p: ∫(q − p)² ≤ delta · ∫p²."""

    delta: Positive = 0.05
    bandwidth: Bandwidth = "auto"
    tasks = ("classification", "regression", "multilabel")

    def should_stop(self, state: State) -> bool:
        return pool_density(state, self.bandwidth).error(state.labeled) <= self.delta


@dataclass(eq=False)
class StablePredictions(StoppingRule):
    """Stop when consecutive models agree: the mean Cohen's κ of the last pairs exceeds ``kappa``.

    They are compared on a fixed sample of rows that were unlabelled at first. An undefined κ never
    stops. In regression κ is the weighted one, in which a disagreement counts as its size. With
    tags it is over all pairs of a row and a tag. After Bloodgood and Vijay-Shanker (2009).
    """

    kappa: Fraction = 0.99
    window: Count = 3
    sample: Count = 2000
    tasks = ("classification", "regression", "multilabel")
    _rows: Ints | None = field(default=None, init=False, repr=False)
    _last: NDArray[Any] | None = field(default=None, init=False, repr=False)
    _kappas: list[float] = field(default_factory=list, init=False, repr=False)

    def should_stop(self, state: State) -> bool:
        if self._rows is None:
            self._rows = state.rng.permutation(state.unlabeled)[: self.sample]
        labels = state.predictions.labels[self._rows]
        if self._last is not None and len(labels):
            if state.task == "regression":
                self._kappas.append(_weighted_kappa(self._last, labels))
            elif (target := state.sample.target).is_multiple:
                self._kappas.append(_kappa(target.confusion(self._last, labels).sum(axis=0)))
            else:
                self._kappas.append(_kappa(target.confusion(self._last, labels)))
        self._last = labels
        recent = self._kappas[-self.window :]
        return len(recent) == self.window and sum(recent) / self.window > self.kappa


def _kappa(confusion: Ints) -> float:
    size = int(confusion.sum())
    chance = confusion.sum(axis=0) @ confusion.sum(axis=1) / size**2
    return float((confusion.trace() / size - chance) / (1 - chance)) if chance < 1 else np.nan


def _weighted_kappa(a: Floats, b: Floats) -> float:
    """1 − the mean of |a_i − b_i| over the mean of |a_i − b_j| for all pairs."""
    both = np.sort(np.append(a, b))
    in_a, in_b = (np.sort(one).searchsorted(both[:-1], "right") / len(a) for one in (a, b))
    # A step between neighbouring values counts for each pair that lies on both sides of it.
    chance = np.diff(both) @ (in_a * (1 - in_b) + in_b * (1 - in_a))
    return float(1 - np.abs(a - b).mean() / chance) if chance > 0 else np.nan


@dataclass(eq=False)
class Confidence(StoppingRule):
    """Stop when the mean of 1 − max p over the unlabelled rows is below ``threshold``.

    In regression it is the mean predictive variance, as a share of the variance of the labels. With
    tags, p is that of the whole set.
    """

    threshold: Fraction = 0.05
    needs = ("probabilities|variance",)
    tasks = ("classification", "regression", "multilabel")

    def should_stop(self, state: State) -> bool:
        if state.task == "regression":
            uncertainty = state.predictions.variance[state.unlabeled] / state.y.var()
        else:
            uncertainty = 1 - state.sample.target.confidence(state.predictions)[state.unlabeled]
        return bool(len(uncertainty) == 0 or uncertainty.mean() < self.threshold)
