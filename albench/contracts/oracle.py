"""An oracle sells labels."""

from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Floats, Ints, Matrix


@dataclass(frozen=True)
class Truth:
    """What an oracle knows: the rows, their true classes, and the data set's costs if any."""

    X: Matrix
    y: Ints
    n_classes: int
    costs: Floats | None = None


@dataclass(frozen=True)
class Answers:
    """What an oracle would say and charge for each row.

    Attributes:
        labels: The class that it gives for each row.
        costs: What each row costs. If set, the budget and the curves' axis are cost, not labels.
        quoted: Prices that strategies see as ``state.costs``. They must not betray a label.
        quoted_classes: Factors per class that strategies see as ``state.class_costs``.
    """

    labels: Ints
    costs: Floats | None = None
    quoted: Floats | None = None
    quoted_classes: Floats | None = None


class Oracle:
    """Implement ``answer``.

    All answers are fixed before a run starts, from the seed alone, so every strategy meets the
    same mistakes and prices.
    """

    #: True if the learner asks it for a row of a given class, and not for a row's class.
    by_class: bool = False

    def answer(self, truth: Truth, rng: np.random.Generator) -> Answers:
        """The answers for all rows of ``truth``."""
        raise NotImplementedError
