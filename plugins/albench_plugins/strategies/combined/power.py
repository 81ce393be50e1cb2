"""Batches drawn at random, in proportion to a power of the score."""

from dataclasses import dataclass, field

import numpy as np

from albench import Ints, State, Strategy, best
from albench_plugins.parameters import NonNegative
from albench_plugins.strategies.informative.uncertainty import Margin
from albench_plugins.strategies.maths.worth import require_scores, worth


@dataclass(eq=False)
class Power(Strategy):
    """Draw a batch in proportion to a power of another strategy's scores.

    With φ the base's score, it takes the n rows with the largest

        beta · ln φ(x) + Gumbel noise

    which is a draw without replacement with the weights φ^beta. A ``beta`` of 0 is random sampling,
    and a large one is the base.

    Source: Kirsch, Farquhar, Atighehchian, Jesson, Branchaud-Charron and Gal (2023).

    Departures: if some score is negative, all are shifted so that the lowest is 0. Rows that score
    0 come last, in random order.

    Cost: the base's.
    """

    base: Strategy = field(default_factory=Margin)
    beta: NonNegative = 1.0
    tasks = ("any",)

    def __post_init__(self) -> None:
        require_scores(self.base)

    def query(self, state: State, n: int) -> Ints:
        phi = np.maximum(worth(self.base, state), 1e-300)
        return state.unlabeled[best(self.beta * np.log(phi) + state.rng.gumbel(size=len(phi)), n)]
