"""The built-in references: lines that see what no strategy may."""

from collections.abc import Callable

import albench
from albench_plugins.references.boss import BoSS
from albench_plugins.references.full import Full
from albench_plugins.references.greedy import Greedy


@albench.hookimpl
def albench_references() -> dict[str, Callable[..., albench.Reference]]:
    return {"boss": BoSS, "full": Full, "greedy": Greedy}
