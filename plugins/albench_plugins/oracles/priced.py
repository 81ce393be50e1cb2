"""An oracle whose labels differ in price."""

from dataclasses import dataclass

import numpy as np

from albench import Answers, Oracle, Truth
from albench_plugins.parameters import ANY_TASK, NonNegative, Positive


@dataclass(eq=False)
class Priced(Oracle):
    """Gives the true label, at a price per row, per class or both. The budget is a cost.

    A row's price is the data set's own cost. Without those it is log-normal with mean 1 and shape
    ``spread``: by default 1, or 0 if ``classes`` is given. ``classes`` multiplies the price by a
    factor for each class, in the order of the sorted labels.
    """

    classes: list[Positive] | None = None
    spread: NonNegative | None = None
    tasks = ANY_TASK

    def __post_init__(self) -> None:
        if self.classes is not None:
            self.tasks = ("classification",)

    def answer(self, truth: Truth, rng: np.random.Generator) -> Answers:
        spread = float(self.classes is None) if self.spread is None else self.spread
        prices = truth.costs
        if prices is None:
            prices = rng.lognormal(-(spread**2) / 2, spread, len(truth.y))
        if self.classes is None:
            return Answers(truth.y, prices, prices)
        if len(self.classes) != truth.n_classes:
            raise ValueError(f"classes must hold {truth.n_classes} prices, one for each class")
        factors = np.array(self.classes, np.float64)
        return Answers(truth.y, prices * factors[truth.y], prices, factors)
