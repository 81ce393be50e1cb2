"""Uncertainty sampling for regression."""

from dataclasses import dataclass

import numpy as np

from albench import Floats, Ints, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.strategies.maths.gaussian_design import most_uncertain


@dataclass(eq=False)
class MaxVariance(Strategy):
    """The rows whose prediction has the largest variance.

    With k the model's posterior covariance, each pick maximises k(x, x). That needs no label, so
    within a batch each pick p, whose label has the noise σ², lowers it by

        k(x, p)² / (k(p, p) + σ²)

    and the batch greedily maximises the determinant of k + σ²I (MaxDet). A model with a variance
    but no covariance, such as a forest, gives its n most uncertain rows, which may be alike.

    Source: MacKay (1992); Holzmüller, Zaverkin, Kästner and Steinwart (2023), for batches.

    Departures: a batch comes from the ``candidates`` rows of largest variance, or all for None.

    Cost: one prediction of the pool, and for a batch O(candidates × (d + |L| + n)) a pick.
    """

    candidates: Count | None = 20_000
    needs = ("posterior|variance",)
    tasks = ("regression",)

    def score(self, state: State) -> Floats:
        return state.predictions.variance[state.unlabeled]

    def query(self, state: State, n: int) -> Ints:
        if n == 1 or "posterior" not in state.predictions.offers:
            return super().query(state, n)
        rows = state.unlabeled
        if self.candidates and (most := max(self.candidates, n)) < len(rows):
            rows = rows[np.sort(best(self.score(state), most))]
        return most_uncertain(state, rows, n)
