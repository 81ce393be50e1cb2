"""scikit-activeml's strategies, under albench's protocol."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import albench


def skactiveml(name: str, /, **parameters: Any) -> albench.Strategy:
    """A pool strategy of scikit-activeml's: skactiveml("UncertaintySampling", method=entropy)."""
    if find_spec("skactiveml") is None:
        raise ValueError('it needs scikit-activeml; install the extra: pip install ".[skactiveml]"')
    from albench_plugins.bridge.annotators import FOR_ANNOTATORS
    from albench_plugins.bridge.strategy import Bridged

    if name in FOR_ANNOTATORS:
        return FOR_ANNOTATORS[name](parameters)
    return Bridged(name, parameters)


@albench.hookimpl
def albench_strategies() -> dict[str, Callable[..., albench.Strategy]]:
    return {"skactiveml": skactiveml}
