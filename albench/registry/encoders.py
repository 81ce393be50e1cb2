"""Builds the encoders that a data set asks for."""

from typing import Any

from albench.data.encoding.blocks import NamedEncoder
from albench.data.encoding.columns import Builder
from albench.registry.plugins import Registry
from albench.registry.recipes import recipe_for
from albench.registry.stamps import is_albench


def encoder_builder(registry: Registry) -> Builder:
    def build(given: Any) -> NamedEncoder:
        recipe = recipe_for("encoder", given, registry)
        encoder, found = recipe.identified(registry)
        stamps = dict(sorted(found.stamps.items()))
        if not found.sources:
            # Embeddings can take hours, so a library's upgrade must not empty a built-in's cache.
            stamps = {name: one for name, one in stamps.items() if name.startswith("built-in ")}
        # The cache accepts the user's own model_revision() in place of a version.
        has_own_revision = not is_albench(type(encoder).model_revision.__module__)
        is_known = not found.unhashable and (has_own_revision or not found.unversioned)
        sources = stamps if is_known else None
        return NamedEncoder(encoder, recipe.spec, found.digest, sources, found)

    return build
