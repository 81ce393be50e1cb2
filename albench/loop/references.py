"""Runs of references: the only place where an entrant is handed hidden labels."""

import numpy as np

from albench.contracts.arrays import Ints, frozen
from albench.contracts.errors import TooFewLabels
from albench.contracts.model import Constant
from albench.contracts.reference import Hidden, Reference
from albench.contracts.sample import Sample
from albench.contracts.state import State
from albench.contracts.strategy import Strategy
from albench.loop.simulation import Simulation
from albench.store.record import Record


def with_hidden_labels(reference: Reference, simulation: Simulation) -> Strategy:
    """A reference in the form of a strategy, which a scenario can ask."""
    return _Informed(reference, _hidden(simulation), np.flatnonzero(simulation.is_outlier))


class _Informed(Strategy):
    def __init__(self, reference: Reference, hidden: Hidden, outliers: Ints) -> None:
        self._reference, self._hidden, self._outliers = reference, hidden, outliers

    def query(self, state: State, n: int) -> Ints:
        """It knows the outliers of an open set, and takes them only when no other row is left."""
        offered = state.without(self._outliers) if len(self._outliers) else state
        if len(offered.unlabeled) < n:
            return np.append(offered.unlabeled, np.intersect1d(state.unlabeled, self._outliers))[:n]
        return self._reference.query(offered, n, self._hidden)


def _hidden(simulation: Simulation) -> Hidden:
    name, metric = next(iter(simulation.components.metrics.items()))

    def score(sample: Sample) -> float:
        try:
            model = simulation.scored_model().refit(sample)
        except TooFewLabels:
            model = Constant(simulation.components.model, sample)
        (value,) = simulation.scoring.on_test(model, [name])
        return value if metric.higher_is_better else -value

    return Hidden(frozen(simulation.answers.copy()), score)


def level_line(simulation: Simulation) -> Record:
    """The whole pool's score, at the two ends of the axis that the other entrants have."""
    size, first = simulation.answers.shape[0], simulation.data.split.initial
    if not len(first):
        first = np.arange(min(size, simulation.protocol.batch_in(1)))
    prices = np.ones(size) if simulation.costs is None else simulation.costs
    last = max(len(first), int(prices.cumsum().searchsorted(simulation.horizon, "right")))
    # The labels bought at each end, by what has been spent there.
    start = min(float(prices[first].sum()), simulation.horizon)
    ends = {start: min(len(first), last), simulation.horizon: last}
    simulation.start(np.arange(size))
    record = simulation.finish()
    record.n_labeled = np.array(list(ends.values()), np.int32)
    record.scores = record.scores.repeat(len(ends))
    if simulation.costs is not None:
        record.cost = np.array(list(ends), np.float64)
    record.rows, record.rounds, record.stops = record.rows[:0], record.rounds[:0], {}
    return record
