"""Worth for money."""

from dataclasses import dataclass, field

import numpy as np

from albench import Floats, State, Strategy
from albench_plugins.parameters import NonNegative
from albench_plugins.strategies.informative.uncertainty import Margin
from albench_plugins.strategies.maths.worth import require_scores, worth


@dataclass(eq=False)
class CostAware(Strategy):
    """Another strategy's scores, divided by what each label is expected to cost.

    With φ the base's score, it maximises

        φ(x) / (price(x) · Σ_y p(y|x) · factor_y)^power

    The prices and the classes' factors are those that the oracle quotes. With none it is the base.

    Cost: the base's.
    """

    base: Strategy = field(default_factory=Margin)
    power: NonNegative = 1.0
    tasks = ("any",)

    def __post_init__(self) -> None:
        require_scores(self.base)

    def score(self, state: State) -> Floats:
        phi, rows = worth(self.base, state), state.unlabeled
        price = np.ones(len(rows)) if state.costs is None else state.costs[rows]
        if state.class_costs is not None and state.has_model:
            if "probabilities" in state.model.learner.offers:
                price = price * (state.predictions.proba[rows] @ state.class_costs)
            else:
                price = price * state.class_costs[state.predictions.labels[rows]]
        return np.asarray(phi / price**self.power)
