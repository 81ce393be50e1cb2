"""An oracle sells labels."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Floats, Matrix
from albench.contracts.component import Component
from albench.contracts.target import Labels


@dataclass(frozen=True)
class Truth:
    """What an oracle knows. albench makes it, and passes it to `Oracle.answer`.

    Attributes:
        X: The prepared pool, (N, d).
        y: The true labels, (N,): classes from 0 to K − 1 or, in regression, numbers.
        n_classes: The number of classes, K. It is 0 in regression.
        costs: The data set's own price for each row, (N,), if it has any.
        task: The name of the task, such as ``classification`` or ``regression``.
    """

    X: Matrix
    y: Labels
    n_classes: int
    costs: Floats | None = None
    task: str = "classification"


@dataclass(frozen=True)
class Answers:
    """What an oracle would say and charge for each of the pool's N rows.

    Attributes:
        labels: The label that it gives for each row, (N,).
        costs: What each row costs, (N,). If set, the budget and the curves' axis are cost.
        quoted: Prices that strategies see as ``state.costs``, (N,). They must not betray a label.
        quoted_classes: Factors that strategies see as ``state.class_costs``, (K,).
    """

    labels: Labels
    costs: Floats | None = None
    quoted: Floats | None = None
    quoted_classes: Floats | None = None


class Oracle(Component):
    """The source of labels, with its mistakes and prices. Implement ``answer``.

    All answers are fixed before a run starts, from the seed alone, so every strategy meets the
    same mistakes and prices.

    Example:
        >>> class Double(albench.Oracle):
        ...     def answer(self, truth, rng):
        ...         return albench.Answers(truth.y, costs=np.full(len(truth.y), 2.0))
        >>> results = albench.compare("iris", "margin", oracle=Double(), seeds=2, budget=24, jobs=1)
        >>> int(results.curves.n_labeled.max())
        12
    """

    #: True if the learner asks it for a row of a given class, and not for a row's class.
    by_class: bool = False
    #: The tasks that it serves, such as ``regression``, or ``any``.
    tasks: Collection[str] = ("classification",)

    def answer(self, truth: Truth, rng: np.random.Generator) -> Answers:
        """Decide the answers for one run. It is called once, before the first round.

        Args:
            truth: The pool and its true labels.
            rng: The only source of randomness that it may use.

        Returns:
            The answers for all rows of the pool.
        """
        raise NotImplementedError
