"""Uncertainty sampling in a stream."""

from dataclasses import dataclass

import numpy as np

from albench import State, Strategy
from albench_plugins.parameters import Positive

_WINDOW = 1000


@dataclass(eq=False)
class UncertaintyThreshold(Strategy):
    """In a stream, buy a row if its margin is below a threshold, or its spread above one.

    The margin is that of ``margin``. In regression the spread is the prediction's standard
    deviation, in the labels' unit. Without a ``threshold``, it is the quantile of the last 1,000
    rows' margins or spreads at the rate that the budget allows, so the budget lasts to the end.

    Source: Lewis and Gale (1994), for uncertainty sampling.

    Cost: one prediction of the rows for each label bought.
    """

    threshold: Positive | None = None
    needs = ("margins|variance",)
    tasks = ("classification", "regression", "multilabel")

    def accept(self, state: State, row: int) -> bool:
        recent = slice(max(0, row + 1 - _WINDOW), row + 1)
        if state.task == "regression":
            sign, sureness = -1, -np.sqrt(state.predictions.variance[recent])
        else:
            sign, sureness = 1, state.predictions.margin[recent]
        if self.threshold is not None:
            return bool(sureness[-1] < sign * self.threshold)
        below = np.count_nonzero(sureness < sureness[-1])
        tied = np.count_nonzero(sureness == sureness[-1])
        return bool(below + state.rng.random() * tied < state.rate * len(sureness))
