"""Information density."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from albench import Floats, State, Strategy
from albench_plugins.parameters import Bandwidth, DensityMethod, NonNegative
from albench_plugins.strategies.informative.uncertainty import Entropy
from albench_plugins.strategies.maths.similarity import Similarity, similarity_to
from albench_plugins.strategies.maths.worth import require_scores, worth


@dataclass(eq=False)
class Density(Strategy):
    """Another strategy's scores, weighted towards rows in dense regions.

    With φ the base's score, U the unlabelled rows and L the labelled ones, it maximises

        φ(x) · (mean_U sim(x, ·))^beta / (mean_L sim(x, ·))^novelty

    ``gaussian`` is ISE's kernel, ``cosine`` is (1 + cos) / 2 and ``euclidean`` 1 / (1 + ‖a − b‖).
    If some score is negative, all are shifted so that the lowest is 0.

    Source: Settles and Craven (2008).

    Cost: the base's, plus O(N² d) once (O(N d) for cosine, or above 100,000 rows) and O(N d) a
    pick; O(N) memory.
    """

    base: Strategy = field(default_factory=Entropy)
    beta: NonNegative = 1.0
    similarity: Literal["gaussian", "cosine", "euclidean"] = "gaussian"
    novelty: NonNegative = 0.0
    bandwidth: Bandwidth = "auto"
    density: DensityMethod = "auto"
    tasks = ("any",)
    _pool: Similarity | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        require_scores(self.base)

    def score(self, state: State) -> Floats:
        phi, rows, size = worth(self.base, state), state.unlabeled, state.X.shape[0]
        if self._pool is None:
            self._pool = similarity_to(state, self.similarity, self.bandwidth, self.density)
        to_labeled = self._pool.sums(state.labeled)[rows]
        to_rest = (size * self._pool.p[rows] - to_labeled) / (size - len(state.labeled))
        # Each row is like itself, which an approximate density may miss.
        log_weight = self.beta * np.log(np.maximum(to_rest, 0.5 / size))
        if self.novelty and len(state.labeled):
            log_weight -= self.novelty * np.log(np.maximum(to_labeled / len(state.labeled), 1e-300))
            log_weight -= max(0, log_weight.max() - 600)
        return np.asarray(phi * np.exp(log_weight))
