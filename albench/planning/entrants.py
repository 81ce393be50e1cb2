"""Turns what a user lists as components into named recipes, and gives the entrants their roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from albench.contracts.errors import InputError
from albench.defaults import RANDOM
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe, recipe_for
from albench.registry.specs import Spec, parse
from albench.registry.sweeps import variants


@dataclass
class NamedRecipes:
    """Components by the name that is shown, and for each spec with a sweep its variants' names."""

    recipes: dict[str, Recipe] = field(default_factory=dict)
    sweeps: dict[str, list[str]] = field(default_factory=dict)

    def add(self, recipe: Recipe) -> None:
        earlier = self.recipes.setdefault(recipe.name, recipe)
        if not _same(earlier, recipe):
            raise InputError(
                f"two {recipe.kind} objects are named {recipe.name}. "
                "Pass a dict from name to object."
            )


def named_recipes(kind: str, given: Any, registry: Registry) -> NamedRecipes:
    """``given`` lists specs and objects, or maps names to them."""
    found = NamedRecipes()
    for title, one in given.items() if isinstance(given, Mapping) else [(None, g) for g in given]:
        sources = variants(parse(one)) if isinstance(one, str) else [one]
        recipes = [recipe_for(kind, source, registry) for source in sources]
        if title is not None:
            several = len(recipes) > 1
            recipes = [
                replace(r, name=f"{title}: {r.spec}" if several else str(title)) for r in recipes
            ]
        for recipe in recipes:
            found.add(recipe)
        if len(recipes) > 1:
            found.sweeps[str(title or one).strip()] = list(dict.fromkeys(r.name for r in recipes))
    return found


def spelt_out(recipes: dict[str, Recipe]) -> dict[str, Recipe]:
    """Among several, each is named with the values that the user wrote, defaults included."""
    renamed = (
        replace(one, name=one.bound.spelt_out) if one.bound and one.name == one.spec else one
        for one in recipes.values()
    )
    return {one.name: one for one in renamed} if len(recipes) > 1 else recipes


def with_roles(
    strategies: NamedRecipes, baseline: Any, references: NamedRecipes, registry: Registry
) -> tuple[dict[str, Recipe], str]:
    """All entrants, with ``random`` first and the references last, and the baseline's name."""
    random = recipe_for("strategy", RANDOM, registry)
    own = strategies.recipes.get(RANDOM, random)
    if isinstance(own.source, Spec) and not _same(own, random):
        raise InputError(f"the name {RANDOM} belongs to random sampling. Choose another.")
    entrants = NamedRecipes({RANDOM: random, **strategies.recipes})
    if not (isinstance(baseline, str) and baseline in entrants.recipes):
        recipe = recipe_for("strategy", baseline, registry)
        twins = [name for name, other in entrants.recipes.items() if _same(other, recipe)]
        if not twins:
            entrants.add(recipe)
        baseline = twins[0] if twins else recipe.name
    for name in references.recipes.keys() & entrants.recipes.keys():
        raise InputError(f"{name} names both a strategy and a reference. Rename the strategy.")
    return entrants.recipes | references.recipes, baseline


def not_built_in(strategies: NamedRecipes, registry: Registry) -> list[str]:
    """The names of the strategies that come from a plugin or are the user's own objects."""

    def is_built_in(source: Any) -> bool:
        if isinstance(source, Spec):
            return registry.entries["strategy"][source.name].origin == "albench"
        return type(source).__module__.startswith("albench_plugins.")

    return [name for name, one in strategies.recipes.items() if not is_built_in(one.source)]


def _same(first: Recipe, second: Recipe) -> bool:
    if first.fingerprint.unhashable and not isinstance(first.source, Spec):
        return first.source is second.source
    return (first.spec, first.fingerprint.digest) == (second.spec, second.fingerprint.digest)
