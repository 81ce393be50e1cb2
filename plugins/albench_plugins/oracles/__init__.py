"""The built-in oracles."""

from collections.abc import Callable

import albench
from albench_plugins.oracles.crowd import Crowd, Recorded
from albench_plugins.oracles.exact import ByClass, Exact
from albench_plugins.oracles.noisy import Noisy
from albench_plugins.oracles.priced import Priced


@albench.hookimpl
def albench_oracles() -> dict[str, Callable[..., albench.Oracle]]:
    return {
        "by_class": ByClass,
        "cost": Priced,
        "crowd": Crowd,
        "exact": Exact,
        "noisy": Noisy,
        "recorded": Recorded,
    }
