"""Batches that do not ask the same question twice."""

from dataclasses import dataclass, field

import numpy as np

from albench import Ints, State, Strategy, best
from albench_plugins.kernels import Points
from albench_plugins.parameters import Count
from albench_plugins.strategies.informative.uncertainty import Margin
from albench_plugins.strategies.maths.worth import require_scores, worth


@dataclass(eq=False)
class Diverse(Strategy):
    """A batch of another strategy's best rows that lie far from each other.

    Of the ``shortlist`` × n rows with the best score φ, it takes the best, and then each time the
    one that maximises

        φ(x) · distance from x to the nearest row in the batch

    A batch of one is the base's own pick.

    Source: after Brinker (2003).

    Cost: the base's, plus O(shortlist · n² d) a batch.
    """

    base: Strategy = field(default_factory=Margin)
    shortlist: Count = 10
    tasks = ("any",)

    def __post_init__(self) -> None:
        require_scores(self.base)

    def query(self, state: State, n: int) -> Ints:
        phi = worth(self.base, state)
        top = best(phi, min(len(phi), self.shortlist * n))
        rows, picks = state.unlabeled[top], [0]
        points, nearest = Points(state.X[rows]), np.full(len(rows), np.inf)
        while len(picks) < n:
            nearest = np.minimum(nearest, points.sq_distances(points.X[picks[-1:]])[0])
            scores = phi[top] * np.sqrt(nearest)
            scores[picks] = -np.inf
            picks.append(int(best(scores)[0]))
        return rows[picks]
