"""All that a worker needs besides the data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from albench.contracts.scenario import Scenario
from albench.data.dataset import Dataset
from albench.data.prepared import PreparedSplit
from albench.data.splits import Split, draw_split
from albench.loop.answer_cache import AnswerCache
from albench.options import Protocol
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe
from albench.store.manifest import Condition, named_conditions
from albench.store.record import RunId


@dataclass(frozen=True)
class Setup:
    """The protocol and the components of a comparison, each by the name that is shown.

    Attributes:
        entrants: The strategies, then the references.
        splits: The user's own splits, one for each seed.
        extensions: The target and the scenario, where they are not part of albench's core.
        aggregator, own_labels: In a scenario that has annotators, as in `RunComponents`.
        caches: In such a scenario, the cached answers of each oracle.
    """

    protocol: Protocol
    scenario: Scenario
    plugins: list[Any]
    entrants: dict[str, Recipe]
    models: dict[str, Recipe]
    metrics: dict[str, Recipe]
    stops: dict[str, Recipe]
    oracles: dict[str, Recipe]
    query_model: Recipe | None
    splits: list[Split] | None
    extensions: list[Recipe]
    aggregator: Recipe | None = None
    caches: dict[str, AnswerCache] = field(default_factory=dict)
    own_labels: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _after_loading, (self.plugins,), vars(self)

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return named_conditions(self.models, self.oracles)

    @property
    def recipes(self) -> list[Recipe]:
        named = self.entrants, self.models, self.metrics, self.stops, self.oracles
        others = *self.extensions, self.query_model, self.aggregator
        return [one for some in named for one in some.values()] + [one for one in others if one]

    def roles(self, run: RunId) -> dict[str, tuple[str, str]]:
        """The kind and name of each component of a run, by its role."""
        entrant, (model, oracle) = self.entrants[run.strategy], self.conditions[run.condition]
        recipes = {entrant.kind: entrant, "model": self.models[model]}
        recipes["oracle"] = self.oracles[oracle]
        recipes |= {f"metric {i}": one for i, one in enumerate(self.metrics.values(), 1)}
        recipes |= {f"stopping rule {i}": one for i, one in enumerate(self.stops.values(), 1)}
        recipes |= {one.kind: one for one in self.extensions}
        if self.query_model:
            recipes["query model"] = self.query_model
        if self.aggregator:
            recipes["aggregator"] = self.aggregator
        named = {role: (recipe.kind, recipe.name) for role, recipe in recipes.items()}
        return {"data set": ("dataset", run.dataset), **named}

    def split(self, dataset: Dataset, seed: int) -> Split:
        protocol = self.protocol
        if self.splits is not None:
            return self.splits[seed]
        return draw_split(
            dataset,
            seed,
            protocol.test_size if self.scenario.has_test_set else 0,
            protocol.initial,
            in_time_order=self.scenario.in_time_order,
        )

    def prepare(self, dataset: Dataset, seed: int) -> PreparedSplit:
        return PreparedSplit(dataset, self.split(dataset, seed), self.protocol.scale)


def _after_loading(plugins: list[Any]) -> Setup:
    """An empty setup for pickle to fill, once the classes of plugin files can be found."""
    Registry(plugins)
    return object.__new__(Setup)
