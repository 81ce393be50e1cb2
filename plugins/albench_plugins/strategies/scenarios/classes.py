"""Active class selection: which class to ask the oracle for."""

from collections.abc import Sequence

import numpy as np

from albench import Floats, Ints, State, Strategy
from albench_plugins.strategies.maths.held_out import cross_validated

_FOLDS = 3


class BalancedClasses(Strategy):
    """Ask for a row of the class that has the fewest labels.

    Cost: none.
    """

    def request(self, state: State) -> Sequence[int]:
        return _in_order(state, -np.bincount(state.y, minlength=state.n_classes))


class HardestClass(Strategy):
    """Ask for a class in inverse proportion to its accuracy.

    The accuracy is cross-validated on the labels in three folds, as (right + 1) / (rows + 2). A
    class with no label comes first.

    Source: Lomasky, Brodley, Aernecke, Walt and Friedl (2007).

    Cost: three fits a pick.
    """

    def request(self, state: State) -> Sequence[int]:
        counts, right = np.bincount(state.y, minlength=state.n_classes), np.zeros(state.n_classes)
        folds = np.argsort(np.argsort(state.y, kind="stable")) % _FOLDS
        if state.has_model:
            np.add.at(right, state.y, cross_validated(state, folds) == state.y)
        return _drawn(state, (counts + 2) / (right + 1))


class Redistricting(Strategy):
    """Ask for the classes whose boundaries still move.

    A class is drawn in proportion to (moved + 1) / (rows + 2), where ``moved`` counts its labelled
    rows whose cross-validated prediction changed with the last label. A row stays in its fold, of
    three, so that only a new label can move it. A class with no label comes first.

    Source: Lomasky, Brodley, Aernecke, Walt and Friedl (2007).

    Departures: the authors fill a batch in proportion to the shares that moved. Here one row is
    drawn at a time, and the shares are smoothed.

    Cost: three fits a pick.
    """

    _before: Ints = np.empty(0, np.intp)

    def request(self, state: State) -> Sequence[int]:
        before = self._before
        if state.has_model:
            self._before = cross_validated(state, _place_in_class(state.y) % _FOLDS)
        changed = state.y[: len(before)][before != self._before[: len(before)]]
        moved, counts = (np.bincount(y, minlength=state.n_classes) for y in (changed, state.y))
        return _drawn(state, (moved + 1) / (counts + 2))


def _place_in_class(y: Ints) -> Ints:
    """For each label, how many of its class came before it."""
    counts = np.bincount(y)
    return np.asarray(np.argsort(np.argsort(y, kind="stable")) - (counts.cumsum() - counts)[y])


def _drawn(state: State, weights: Floats) -> list[int]:
    keys = weights / state.rng.exponential(size=len(weights))
    return _in_order(state, np.where(np.isin(range(len(keys)), state.y), keys, np.inf))


def _in_order(state: State, scores: Floats | Ints) -> list[int]:
    """Highest first. Ties are broken at random, so that the classes' names play no part."""
    return [int(label) for label in np.lexsort((state.rng.random(len(scores)), -scores))]
