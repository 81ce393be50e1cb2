"""A component as something that can be named, sent to a worker, and built afresh for each run."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from albench.contracts.errors import InputError
from albench.registry.binding import Binder, as_component
from albench.registry.fingerprints import fingerprint
from albench.registry.naming import name_of
from albench.registry.plugins import Registry


@dataclass(frozen=True)
class Recipe:
    """``source`` is a spec or a user's object, and ``code`` changes whenever its code does."""

    kind: str
    name: str
    source: Any
    code: str

    def builder(self, registry: Registry) -> Callable[[], Any]:
        if isinstance(self.source, str):
            return Binder(registry).bind(self.kind, self.source).build
        return lambda: as_component(self.kind, copy.deepcopy(self.source))


def recipe_for(kind: str, given: Any, registry: Registry, name: str | None = None) -> Recipe:
    """The recipe for a spec, an object, or a class that takes no arguments."""
    if isinstance(given, str):
        bound = Binder(registry).bind(kind, given)
        code = fingerprint([bound.name, *bound.factories(), type(bound.build())])
        return Recipe(kind, name or bound.name, given, code)
    try:
        given = given() if isinstance(given, type) else given
        as_component(kind, given)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{given!r} is no {kind}: {error}") from None
    return Recipe(kind, name or name_of(given, registry), given, fingerprint(given))
