"""What planning must know about a component, as plain data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from albench.contracts.capabilities import ANY_TASK, names, serves
from albench.contracts.errors import InputError
from albench.contracts.model import Model
from albench.contracts.oracle import Oracle, has_annotators
from albench.contracts.reference import Reference
from albench.contracts.strategy import Strategy, all_needs, held, own_methods, served_tasks
from albench.registry.plugins import Registry
from albench.registry.recipes import Fingerprint, Recipe
from albench.targets import BUILT_IN


@dataclass(frozen=True)
class Traits:
    """What a component declares. An attribute that its kind lacks has its default.

    Attributes:
        favours_errors: Whether a scorer gives wrong predictions the higher score.
        depends_on_unit: Whether a scorer's values follow the unit of the labels.
        parts: For each strategy that a strategy holds, by the name of its class, the tasks served.
        adapted: The further tasks that a model serves, since their targets adapt it.
        fingerprint: That of the recipe and the built component together.
    """

    tasks: set[str]
    needs: set[str] = field(default_factory=set)
    offers: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)
    higher_is_better: bool = True
    judges_model: bool = True
    in_label_units: bool = False
    favours_errors: bool = False
    depends_on_unit: bool = False
    by_class: bool = False
    has_annotators: bool = False
    device: str = "cpu"
    whole_pool: bool = False
    promised_recall: float | None = None
    parts: dict[str, set[str]] = field(default_factory=dict)
    adapted: set[str] = field(default_factory=set)
    fingerprint: Fingerprint = field(default_factory=Fingerprint)

    def serves(self, task: str) -> bool:
        return serves(self.tasks | self.adapted, task)


#: The traits of a comparison's components, by kind and name.
TraitsByName = dict[tuple[str, str], Traits]
#: Builds a component, given the plugins. None means that it crashed or hung.
Inspect = Callable[[Recipe, list[Any]], Traits | None]


def inspect_recipes(
    recipes: Sequence[Recipe], registry: Registry, in_worker: Inspect | None = None
) -> TraitsByName:
    """Builds each component once, to read its traits. Third-party ones are built ``in_worker``.

    An entrant that crashes or hangs there is left out of the result, and its runs will fail.
    """
    known = {}
    for recipe in recipes:
        if in_worker is None or not _has_foreign_factory(recipe, registry):
            known[recipe.kind, recipe.name] = inspect_recipe(recipe, registry)
        elif (traits := in_worker(recipe, registry.extra)) is not None:
            known[recipe.kind, recipe.name] = traits
    return known


def inspect_recipe(recipe: Recipe, registry: Registry) -> Traits:
    component, found = recipe.identified(registry)
    return replace(traits_of(component), fingerprint=found)


def _has_foreign_factory(recipe: Recipe, registry: Registry) -> bool:
    if recipe.bound is None:
        return False
    entries = [entry for kind in registry.entries.values() for entry in kind.values()]
    built_in = [entry.factory for entry in entries if entry.origin == "albench"]
    factories = recipe.bound.factories()
    return any(factory not in built_in for factory in factories)


def traits_of(component: Any) -> Traits:
    if isinstance(component, Strategy) and isinstance(component, Reference):
        raise InputError(
            f"{type(component).__name__} is both a strategy and a reference, but what reads hidden "
            "labels cannot compete. Derive it from only one of them."
        )
    if isinstance(component, Strategy):
        methods = own_methods(type(component))
        parts = {type(part).__name__: served_tasks(part) for part in held(component)}
        return Traits(served_tasks(component), all_needs(component), methods=methods, parts=parts)
    tasks = names(getattr(component, "tasks", ANY_TASK))
    adapted = {task for task, target in BUILT_IN.items() if target().base_task in tasks}
    return Traits(
        tasks,
        names(getattr(component, "needs", ())),
        names(getattr(component, "offers", ())),
        higher_is_better=bool(getattr(component, "higher_is_better", True)),
        judges_model=bool(getattr(component, "judges_model", True)),
        in_label_units=bool(getattr(component, "in_label_units", False)),
        favours_errors=bool(getattr(component, "favours_errors", False)),
        depends_on_unit=bool(getattr(component, "depends_on_unit", False)),
        by_class=bool(getattr(component, "by_class", False)),
        has_annotators=isinstance(component, Oracle) and has_annotators(component),
        device=str(getattr(component, "device", "cpu")),
        whole_pool=bool(getattr(component, "whole_pool", False)),
        promised_recall=getattr(component, "promised_recall", None),
        adapted=adapted if isinstance(component, Model) else set(),
    )
