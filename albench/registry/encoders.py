"""Builds the encoders that a data set asks for."""

from typing import Any

from albench.data.encoding.blocks import NamedEncoder
from albench.data.encoding.columns import Builder
from albench.registry.plugins import Registry
from albench.registry.recipes import recipe_for


def encoder_builder(registry: Registry) -> Builder:
    def build(given: Any) -> NamedEncoder:
        recipe = recipe_for("encoder", given, registry)
        encoder, found = recipe.identified(registry)
        stamps = dict(sorted(found.stamps.items()))
        if not found.sources:
            # A built-in's rows are its model's, and hours of them must outlast a library's upgrade.
            stamps = {name: one for name, one in stamps.items() if name.startswith("built-in ")}
        sources = None if found.unknown else stamps
        return NamedEncoder(encoder, recipe.spec, found.digest, sources, found)

    return build
