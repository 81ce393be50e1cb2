"""A reference sees hidden labels, to show how much better a strategy could do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from albench.contracts.arrays import Ints
from albench.contracts.component import Component
from albench.contracts.sample import Sample
from albench.contracts.state import State
from albench.contracts.target import Labels


@dataclass(frozen=True)
class Hidden:
    """What only a reference may read. albench makes it, and passes it to `Reference.query`.

    Attributes:
        y: The label that the oracle would give for each row of ``state.X``, (N,). An outlier's
            is −1, and a reference is offered no outlier.
        score: A function from a `Sample` to the test score of the model trained on it. The score
            is the first metric's, negated if need be, so that higher is better.
    """

    y: Labels
    score: Callable[[Sample], float]


class Reference(Component):
    """A method that sees hidden labels. Implement ``query``, or set ``whole_pool``.

    Reports show it beside the strategies, but never rank it.

    Attributes:
        whole_pool: True if it is a horizontal line: the score with every label of the pool.
        tasks: The tasks that it serves, such as ``regression``, or ``any``.

    Example:
        >>> class Mistakes(albench.Reference):
        ...     def query(self, state, n, hidden):
        ...         wrong = (state.predictions.labels != hidden.y)[state.unlabeled]
        ...         return state.unlabeled[albench.best(wrong.astype(float), n)]
        >>> results = albench.compare(
        ...     "iris", "margin", reference=Mistakes(), seeds=2, budget=12, jobs=1
        ... )
        >>> results.leaderboard.strategy.iloc[-1]
        'Mistakes'
    """

    whole_pool: bool = False
    tasks: Collection[str] = ("classification",)

    @property
    def needs(self) -> Collection[str]:
        """What it reads of the model, as for a strategy."""
        return ()

    def query(self, state: State, n: int, hidden: Hidden) -> Ints:
        """Choose a batch.

        Args:
            state: The run so far, as a strategy sees it.
            n: How many rows to choose.
            hidden: The pool's labels and the test score.

        Returns:
            ``n`` distinct members of ``state.unlabeled``, (n,).
        """
        raise NotImplementedError
