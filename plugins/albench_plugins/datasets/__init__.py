"""The built-in data sets."""

from collections.abc import Callable

import albench
from albench_plugins.datasets import derived, functions, public, real, simulated

_Factories = dict[str, Callable[..., albench.Dataset]]


def _serving(task: str, factories: _Factories) -> _Factories:
    """Marks the factories, so that ``albench list`` knows their task without calling them."""
    for factory in factories.values():
        vars(factory)["tasks"] = (task,)
    return factories


@albench.hookimpl
def albench_datasets() -> _Factories:
    classes: _Factories = {
        "breast_cancer": real.breast_cancer,
        "digits": real.digits,
        "gaussians": simulated.gaussians,
        "imbalanced": derived.imbalanced,
        "iris": real.iris,
        "open_set": derived.open_set,
        "shifted": derived.shifted,
        "threshold": simulated.threshold,
        "wine": real.wine,
        **simulated.thesis_sets(),
    }
    numbers: _Factories = {
        "friedman": functions.friedman,
        "plane": functions.plane,
        "waves": functions.waves,
    }
    return {
        "distinct": derived.distinct,
        "file": real.file,
        "openml": real.openml,
        "subsample": derived.subsample,
        **_serving("classification", classes),
        **_serving("regression", numbers),
        **_serving("multilabel", {"topics": simulated.topics}),
        **public.public_sets(),
    }
