"""Puts one component through a real run, among plain stand-ins for all the others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from albench import defaults
from albench.authoring.audit import OutputCheck
from albench.authoring.cases import Case
from albench.contracts.capabilities import serves, unmet
from albench.contracts.errors import ContractError
from albench.contracts.scenario import Scenario
from albench.loop.scenarios import SeveralAnnotators, simulate, simulation_class
from albench.loop.simulation import RunComponents
from albench.options import Protocol
from albench.planning.compatibility import check_needs, check_task, scenarios_for, those_that
from albench.planning.traits import Traits, traits_of
from albench.registry.binding import Binder
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe, recipe_for
from albench.targets import target_for

# They are quick, and give what the default models lack.
_SMALL_MODELS = ("committee(size=3)", "random_forest(n_estimators=5)")
# Some rows have nobody to ask, some votes are abstentions, and the small pools run out of votes.
_CROWD = "crowd(size=3, abstain=0.1, available=0.7, best_price=1.2)"


@dataclass
class Trials:
    """The runs of one component.

    Attributes:
        model: The model to run it with, if the user named one.
    """

    recipe: Recipe
    registry: Registry
    model: Recipe | None = None

    @cached_property
    def build(self) -> Callable[[], Any]:
        return self.recipe.builder(self.registry)

    @cached_property
    def _traits(self) -> Traits:
        return traits_of(self.build())

    def tasks(self, wanted: str | None) -> list[str]:
        """The task wanted, or else all that it declares and serves together with the model."""
        served = [(self.recipe, self._traits)]
        if self.model is not None:
            served.append((self.model, traits_of(self.model.builder(self.registry)())))
        own = [task for task in self.registry.entries["task"] if serves(self._traits.tasks, task)]
        shared = [task for task in own if all(traits.serves(task) for _, traits in served)]
        names = [wanted] if wanted else shared or own or [defaults.TASK]
        tasks: list[str] = [self.registry.task(name) for name in names]
        for task in tasks:
            for recipe, traits in served:
                check_task(recipe, traits, task, self.registry)
            for model, offered in served[1:]:
                check_needs(
                    self.recipe.name, self._traits, model.name, offered, task, self.registry
                )
        return tasks

    def run(self, case: Case) -> list[Any]:
        """All that the component's runs on this case give, as arrays. A broken rule raises."""
        if self._traits.has_annotators:
            return self._run(case, SeveralAnnotators())
        methods = self._traits.methods if self.recipe.kind == "strategy" else {"query"}
        # Of the scenarios that ask a strategy alike, such as pool and search, the first will do.
        scenarios: dict[frozenset[str], Scenario] = {}
        for scenario in scenarios_for(methods, self.registry).values():
            if serves(scenario.tasks, case.task):
                scenarios.setdefault(frozenset(methods.intersection(scenario.methods)), scenario)
        if not scenarios:
            raise ContractError(
                "a strategy must implement score() or query(), or a scenario's method"
            )
        return [outcome for scenario in scenarios.values() for outcome in self._run(case, scenario)]

    def _run(self, case: Case, scenario: Scenario) -> list[Any]:
        kind, component, bind = self.recipe.kind, self.build(), Binder(self.registry).bind
        oracle = _CROWD if scenario.has_annotators else defaults.ORACLE
        if is_replayed := not serves(bind("oracle", oracle).build().tasks, case.task):
            oracle = "recorded"
        parts = RunComponents(
            scenario,
            component
            if kind in ("strategy", "reference")
            else bind("strategy", defaults.RANDOM).build(),
            "check",
            component if kind == "model" else self._model_for(case.task).builder(self.registry)(),
            component if kind == "oracle" else bind("oracle", oracle).build(),
            {"under test": component} if kind == "metric" else {},
            {"under test": component} if kind == "stopping rule" else {},
            aggregator=bind("aggregator", "majority").build(),
        )
        audit = OutputCheck(self.build if kind == "model" else None)
        if not parts.metrics:
            parts.metrics["audit"] = audit
        budget = case.initial + case.rounds * case.batch
        protocol = Protocol(budget=budget, initial=case.initial, batch_size=case.batch)
        data = case.prepared(with_votes=is_replayed or self._traits.has_annotators)
        before = data.truth.X.copy(), data.test_X.copy()
        with warnings.catch_warnings(action="ignore"):
            record = simulate(simulation_class(scenario)(data, parts, protocol, 0))
        if not all(map(np.array_equal, before, (data.truth.X, data.test_X))):
            raise ContractError("it changed the features that it was given")
        stops = np.array(list(record.stops.values()))
        picks = record.rows, record.annotators, record.points
        return [*picks, record.scores, record.cost, stops, *audit.seen]

    @cached_property
    def _chosen(self) -> dict[str, Recipe]:
        return {}

    def _model_for(self, task: str) -> Recipe:
        if self.model is not None:
            return self.model
        if task not in self._chosen:
            self._chosen[task] = self._suitable_model(task)
        return self._chosen[task]

    def _suitable_model(self, task: str) -> Recipe:
        """The task's default model if that gives what is needed, or else another that does."""

        def suits(model: Traits) -> bool:
            return model.serves(task) and not unmet(self._traits.needs, model.offers)

        for spec in (target_for(task).default_model, *_SMALL_MODELS):
            recipe = recipe_for("model", spec, self.registry)
            if suits(traits_of(recipe.builder(self.registry)())):
                return recipe
        if found := those_that("model", suits, self.registry):
            return recipe_for("model", found[0], self.registry)
        raise ContractError(
            f"needs holds {' and '.join(unmet(self._traits.needs, ()))}, which no installed model "
            f"for {task} gives by default. Name one that does, with -m"
        )
