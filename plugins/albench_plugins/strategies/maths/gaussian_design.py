"""Batches for a model with a Gaussian posterior, whose covariance k needs no label to be updated.

A label at the row p, with the noise σ², turns k(a, b) into

    k(a, b) − k(a, p) k(p, b) / (k(p, p) + σ²)
"""

from typing import Any

import numpy as np

from albench import Floats, Ints, State, best

# The covariances with this many rows cost little more than those with one.
_FORESEEN = 32


class Conditioned:
    """The posterior of some of the pool's rows, as more and more of them get a label.

    Args:
        rows: Positions in the pool, (m,).
        most: How many of them may get a label.

    Attributes:
        variance: k(x, x) for each row, as a share of the largest at the start, (m,).
        noise: σ² on the same scale.
    """

    def __init__(self, state: State, rows: Ints, most: int) -> None:
        model: Any = state.model
        self._covariance = model.covariance
        self._X = state.X[rows]
        variance = state.predictions.variance[rows]
        # Squares of covariances would overflow for labels in a very large unit.
        self._unit = float(variance.max()) or 1.0
        self.variance: Floats = variance / self._unit
        self.noise: float = max(model.noise / self._unit, 1e-12)
        self._factors, self._count = np.empty((most, len(rows))), 0
        self._columns: dict[int, Floats] = {}

    def first_covariance(self, X: Any) -> Floats:
        """k between the rows ``X`` and its own, before any label, (len(X), m)."""
        return np.asarray(self._covariance(X, self._X) / self._unit)

    def label(self, place: int, worth: Floats) -> Floats:
        """Condition on a label for one row, and return k(·, p) / √(k(p, p) + σ²), (m,).

        ``worth`` tells which rows are likely to come next.
        """
        if place not in self._columns:
            likely = np.append(place, best(worth, min(_FORESEEN, len(worth))))
            columns = self.first_covariance(self._X[likely])
            self._columns = dict(zip(likely.tolist(), columns, strict=True))
        earlier = self._factors[: self._count]
        column = self._columns[place] - earlier[:, place] @ earlier
        factor: Floats = column / np.sqrt(self.variance[place] + self.noise)
        self._factors[self._count], self._count = factor, self._count + 1
        self.variance = np.maximum(self.variance - factor**2, 0)
        return factor


def most_uncertain(state: State, rows: Ints, n: int) -> Ints:
    """``n`` of ``rows``, each with the largest variance given labels for those before it."""
    posterior, picks = Conditioned(state, rows, n), list[int]()
    while True:
        worth = posterior.variance.copy()
        worth[picks] = -np.inf
        picks.append(int(best(worth)[0]))
        if len(picks) == n:
            return rows[picks]
        posterior.label(picks[-1], worth)


class VarianceDesign:
    """Greedy picks among ``rows`` that lower the variance summed over the rows ``over``."""

    def __init__(self, state: State, rows: Ints, over: Ints, most: int) -> None:
        self._posterior = Conditioned(state, rows, most)
        self._between = self._posterior.first_covariance(state.X[over])
        self.picks: list[int] = []

    def falls(self) -> Floats:
        """What each row would take off that sum, up to one factor for all, (m,)."""
        squares = np.einsum("ij,ij->j", self._between, self._between)
        return np.asarray(squares / (self._posterior.variance + self._posterior.noise))

    def add(self, count: int) -> None:
        """Pick ``count`` rows, each the one that lowers the sum most."""
        for left in reversed(range(count)):
            worth = self.falls()
            worth[self.picks] = -np.inf
            self.picks.append(pick := int(best(worth)[0]))
            if left:
                spread = np.sqrt(self._posterior.variance[pick] + self._posterior.noise)
                factor = self._posterior.label(pick, worth)
                self._between -= np.outer(self._between[:, pick] / spread, factor)
