"""A component as something that can be named, sent to a worker, and built afresh for each run."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from albench.contracts.errors import InputError
from albench.registry.binding import Binder, Bound, as_component
from albench.registry.naming import name_of
from albench.registry.plugins import Registry
from albench.registry.specs import Spec, parse
from albench.registry.stamps import library_stamps
from albench.seeds import global_seed


@dataclass(frozen=True)
class Fingerprint:
    """What identifies an object. The module `fingerprints` computes it, and imports slowly.

    Attributes:
        digest: A hash of its values, and of the names of its classes and functions.
        modules: Where those are defined.
        sources: The stamps of the user's code among them. See `stamps`.
        has_version: Whether it has a ``version``, or holds something that has.
        unversioned: The user's classes and functions that no ``version`` covers.
        unhashable: The types of the values that the digest leaves out.
    """

    digest: str = ""
    modules: frozenset[str] = frozenset()
    sources: dict[str, str] = field(default_factory=dict)
    has_version: bool = False
    unversioned: tuple[str, ...] = ()
    unhashable: tuple[str, ...] = ()

    @property
    def caveat(self) -> str:
        """Why equal fingerprints may give different results, or an empty string."""
        if self.unversioned:
            return f"{self.unversioned[0]} has no version"
        return f"a {self.unhashable[0]} cannot be hashed" if self.unhashable else ""

    @property
    def stamps(self) -> dict[str, str]:
        return library_stamps(self.modules) | self.sources


@dataclass(frozen=True)
class Recipe:
    """How to build one component.

    Attributes:
        name: What the tables call it.
        spec: Its canonical spec, from which its random numbers derive.
        source: A parsed spec, or the user's object.
        fingerprint: That of the object, or of the spec's factories and the files that it names.
        bound: The spec with its factories. It is left out when the recipe is pickled.
    """

    kind: str
    name: str
    spec: str
    source: Any
    fingerprint: Fingerprint
    bound: Bound | None = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"bound": None}

    def builder(self, registry: Registry) -> Callable[[], Any]:
        if isinstance(self.source, Spec):
            return (self.bound or Binder(registry).bind(self.kind, self.source)).build
        return lambda: as_component(self.kind, copy.deepcopy(self.source))

    def identified(self, registry: Registry) -> tuple[Any, Fingerprint]:
        """Builds a component, and fingerprints it too, since it may hold more than its spec."""
        asked, (component, built) = self.fingerprint, self._built(registry)
        modules = asked.modules | built.modules
        if not isinstance(self.source, Spec) or not (asked.sources or built.sources):
            return component, replace(asked, modules=modules)
        # Values that differ at each build, such as the time, would make every run a new one.
        values = built.digest if self._built(registry)[1].digest == built.digest else ""
        return component, Fingerprint(
            asked.digest + values,
            modules,
            built.sources | asked.sources,
            asked.has_version or built.has_version,
            # A factory needs no version of its own if what it returns has one.
            built.unversioned or (() if built.has_version else asked.unversioned),
            asked.unhashable,
        )

    def _built(self, registry: Registry) -> tuple[Any, Fingerprint]:
        from albench.registry.fingerprints import fingerprint

        with global_seed(0):
            component = self.builder(registry)()
        # A spec of built-ins alone may name any installed library, as sklearn("a.B") does.
        any_library = isinstance(self.source, Spec) and not self.fingerprint.sources
        return component, fingerprint(component, any_library)


def recipe_for(
    kind: str, given: Any, registry: Registry, name: str | None = None, hashed: bool = True
) -> Recipe:
    """The recipe for a spec, an object, or a class that takes no arguments.

    ``hashed=False`` skips the fingerprint, which only stored runs need.
    """
    if isinstance(given, str | Spec):
        parsed = parse(given) if isinstance(given, str) else given
        bound = Binder(registry).bind(kind, parsed)
        found = _fingerprint(_beyond_the_spec(bound), hashed)
        return Recipe(kind, name or bound.name, bound.name, parsed, found, bound)
    try:
        given = given() if isinstance(given, type) else given
        as_component(kind, given)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{given!r} cannot be used as the {kind}: {error}") from None
    spec = name_of(given, registry)
    return Recipe(kind, name or spec, spec, given, _fingerprint(given, hashed))


def _fingerprint(thing: Any, hashed: bool) -> Fingerprint:
    if not hashed:
        return Fingerprint()
    from albench.registry.fingerprints import fingerprint

    return fingerprint(thing)


def _beyond_the_spec(bound: Bound) -> list[Any]:
    """The factories, and the values that the canonical spec shortens: files and nested calls."""
    shortened = [one for one in bound.values() if isinstance(one, Path | Spec)]
    # Published runs hold a hash of this list, so its layout must stay as it is.
    return [bound.name, list(bound.factories()), [], shortened]
