"""The built-in aggregators."""

from collections.abc import Callable

import albench
from albench_plugins.aggregators.auto import Auto
from albench_plugins.aggregators.dawid_skene import DawidSkene
from albench_plugins.aggregators.majority import Majority


@albench.hookimpl
def albench_aggregators() -> dict[str, Callable[..., albench.Aggregator]]:
    return {"auto": Auto, "dawid_skene": DawidSkene, "majority": Majority}
