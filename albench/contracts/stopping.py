"""A stopping rule says when enough labels have been bought."""

from collections.abc import Collection

from albench.contracts.component import Component
from albench.contracts.state import State


class StoppingRule(Component):
    """Says when enough labels have been bought. Implement ``should_stop``.

    An object serves one run, so it may keep a history.

    Attributes:
        tasks: The tasks that it serves, such as ``regression``, or ``any``.
        promised_recall: If it is made to end a search, the share of the relevant rows that it
            promises. A simulated search then goes on until it fires, and the report says how often
            it fell short.

    Example:
        >>> class Twelve(albench.StoppingRule):
        ...     def should_stop(self, state):
        ...         return len(state.labeled) >= 12
        >>> results = albench.compare("iris", "margin", stop=Twelve(), seeds=2, budget=15, jobs=1)
        >>> set(results.stops.stopped_at)
        {12.0}
    """

    tasks: Collection[str] = ("classification",)
    promised_recall: float | None = None

    @property
    def needs(self) -> Collection[str]:
        """What it reads of the model, as for a strategy."""
        return ()

    def should_stop(self, state: State) -> bool:
        """Whether enough labels have been bought. It is asked after each round, until it says yes.

        Args:
            state: The run so far. Reading its model before there is one counts as a no.

        Returns:
            True to stop. A comparison only records that, and runs on to its budget.
        """
        raise NotImplementedError
