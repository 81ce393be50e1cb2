"""Uncertainty sampling in a stream."""

from dataclasses import dataclass

import numpy as np

from albench import State, Strategy
from albench_plugins.parameters import Positive

_WINDOW = 1000


@dataclass(eq=False)
class UncertaintyThreshold(Strategy):
    """In a stream, buy a row if its margin is below a threshold.

    The margin is that of ``margin``. Without a ``threshold``, it is the quantile of the last 1,000
    rows' margins at the rate that the budget allows, so the budget lasts to the end.

    Source: Lewis and Gale (1994), for uncertainty sampling.

    Cost: one prediction of the rows for each label bought.
    """

    threshold: Positive | None = None
    needs = ("margins",)

    def accept(self, state: State, row: int) -> bool:
        margin = state.predictions.margin
        if self.threshold is not None:
            return bool(margin[row] < self.threshold)
        recent = margin[max(0, row + 1 - _WINDOW) : row + 1]
        below, tied = (
            np.count_nonzero(recent < margin[row]),
            np.count_nonzero(recent == margin[row]),
        )
        return bool(below + state.rng.random() * tied < state.rate * len(recent))
