"""Public data sets by name."""

from collections.abc import Callable

import albench
from albench import Dataset
from albench_plugins.datasets.catalogue import PublicSet, catalogue
from albench_plugins.datasets.crowds import CROWD_READERS
from albench_plugins.datasets.downloads import local_files
from albench_plugins.datasets.layouts import READERS


def public_sets() -> dict[str, Callable[..., Dataset]]:
    return {name: factory_for(public) for name, public in catalogue().items()}


def factory_for(public: PublicSet) -> Callable[..., Dataset]:
    """Texts, images and sequences take the spec of an encoder as ``embed``."""
    origin = f"{public.source}. {public.terms}"

    def table() -> Dataset:
        dataset = albench.read(local_files(public)[0], **public.options)
        # The notes advise on reading options, which the catalogue has settled.
        dataset.name, dataset.origin, dataset.notes = public.name, origin, []
        dataset.reading = {}
        return dataset

    def items(embed: str | None = None) -> Dataset:
        if public.reader in CROWD_READERS:
            keywords = CROWD_READERS[public.reader](local_files(public))
            return Dataset(name=public.name, origin=origin, embed=embed, **keywords)
        X, y = READERS[public.reader](local_files(public))
        return Dataset(X, y, public.name, origin=origin, embed=embed, **public.options)

    factory: Callable[..., Dataset] = table if public.reader == "table" else items
    factory.__doc__ = f"{public.about}: {public.size}. {public.download_size} from {origin}"
    vars(factory)["tasks"] = (public.options.get("task", "classification"),)
    return factory
