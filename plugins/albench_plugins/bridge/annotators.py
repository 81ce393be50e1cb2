"""scikit-activeml's two strategies for several annotators."""

from collections.abc import Callable
from typing import Any

import numpy as np
from skactiveml.pool import multiannotator

from albench import Floats, Ints, State, Strategy
from albench_plugins.bridge.classifier import RunModel, Shared
from albench_plugins.bridge.strategy import Bridged, dense
from albench_plugins.strategies.annotators.pairs import in_turn


def _matrix(state: State) -> Floats:
    """The votes as scikit-activeml takes them: (N, A), with NaN where there is none."""
    y = np.full(state.available.shape, np.nan)
    y[state.votes.rows, state.votes.annotators] = state.votes.labels
    return y


def _generator(state: State) -> np.random.RandomState:
    return np.random.RandomState(state.rng.integers(2**31))


class IntervalEstimationThreshold(Strategy):
    """It passes over every row for which any annotator is missing, which may be all of them.

    So it is told that all are available. Each row in its order then goes to as many annotators as
    its adaptive batch holds, in its order of those who really are available.
    """

    needs = ("probabilities",)

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        multiannotator.IntervalEstimationThreshold(**parameters)

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        X, y = dense(state), np.full(state.X.shape[0], np.nan)
        y[state.labeled] = state.y
        model = RunModel(Shared(state.model, X), classes=list(range(state.n_classes))).fit(X, y)
        parameters = {"random_state": _generator(state), **self._parameters}
        batch, utilities = multiannotator.IntervalEstimationThreshold(**parameters).query(
            X,
            _matrix(state),
            model,
            fit_clf=False,
            candidates=np.arange(len(X)),
            annotators=np.ones(state.available.shape, bool),
            return_utilities=True,
        )
        worth, merit = utilities[0].max(axis=1), utilities[0, 0]
        worth[state.labeled] -= worth.max()
        return in_turn(state, worth, n, lambda some: some[np.argsort(-merit[some])][: len(batch)])


class SingleAnnotatorWrapper(Strategy):
    """``strategy`` names the one that chooses the rows, and gets the keywords that are its own."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        parameters = dict(parameters)
        if "strategy" not in parameters:
            raise ValueError('name the strategy to wrap, as in strategy="UncertaintySampling"')
        self._per_row = parameters.pop("n_annotators_per_sample", 1)
        self._rows = Bridged(str(parameters.pop("strategy")), parameters)

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        rows = state.unlabeled
        if state.available[rows].sum() < n:
            # Many of the strategies that it wraps refuse a candidate that has a label.
            state.count_fallback("The rows with no vote ran out, so some picks were random.")
            worth = -np.bincount(state.votes.rows, minlength=state.X.shape[0]).astype(np.float64)
            return in_turn(state, worth, n, lambda some: state.rng.choice(some, 1))
        X = dense(state)
        strategy, arguments = self._rows.prepared(state, X)
        wrapper = multiannotator.SingleAnnotatorWrapper(strategy, random_state=_generator(state))
        pairs = wrapper.query(
            X,
            _matrix(state),
            candidates=np.array(rows),
            annotators=state.available[rows],
            batch_size=n,
            n_annotators_per_sample=self._per_row,
            **arguments,
        )
        return pairs[:, 0], pairs[:, 1]


FOR_ANNOTATORS: dict[str, Callable[[dict[str, Any]], Strategy]] = {
    one.__name__: one for one in (IntervalEstimationThreshold, SingleAnnotatorWrapper)
}
