"""A scenario is a way of offering rows to a strategy."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from albench.contracts.component import Component


class Scenario(Component):
    """Drives a run from its first label to its last. Implement ``run``.

    Attributes:
        methods: A strategy can take part if it implements one of these. They may be new ones, but
            ``random`` runs in every comparison, so one must be ``query`` or another that it has.
        tasks: The tasks that it serves, or ``any``.
        has_test_set: If False, all rows are the pool, and no metric may judge the model.
        in_time_order: True if the pool follows the data set's times, where it has any.
        repeats_rows: True if a row may be bought again, so that the budget may exceed the pool.
        allows_references: True if strategies can fairly be compared with references and
            envelopes, which draw from a pool.
        default_budget: The scenario's own default budget, if it has one.
        default_suite: Its own suite of default data sets, strategies and metrics, if it has one.

    Example:
        >>> class InOrder(albench.Scenario):
        ...     def run(self, simulation):
        ...         simulation.start()
        ...         while simulation.room:
        ...             simulation.buy(simulation.state.unlabeled[:1].tolist())
        ...             simulation.end_round()
        >>> options = {"seeds": 2, "budget": 12, "jobs": 1}
        >>> results = albench.compare("iris", "margin", scenario=InOrder(), **options)
        >>> set(results.leaderboard.gain)
        {0.0}
    """

    methods: Collection[str] = ("query", "score")
    tasks: Collection[str] = ("any",)
    has_test_set: bool = True
    in_time_order: bool = False
    repeats_rows: bool = False
    allows_references: bool = False
    default_budget: int | Literal["all"] | None = None
    default_suite: str | None = None
    #: True if it buys votes, as ``annotators`` and its subclasses do.
    #:
    #: :meta private:
    has_annotators: bool = False

    def check(self, dataset: Any) -> None:
        """Raise `InputError` if a data set does not suit. It is called before the first run.

        Args:
            dataset: A `Dataset` of the comparison.
        """

    def run(self, simulation: Any) -> None:
        """Start the simulation, and buy labels in rounds until it has no room or you are done.

        Args:
            simulation: The run, as a `Simulation`.
        """
        raise NotImplementedError

    def further_curves(self, metrics: Mapping[str, Any]) -> dict[str, bool]:
        """Whether higher is better, for each curve that it adds to those of the metrics.

        :meta private:
        """
        return {}
