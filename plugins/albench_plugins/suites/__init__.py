"""The built-in suites."""

from collections.abc import Callable
from typing import Any

import albench


def quick() -> dict[str, Any]:
    """One strategy of each family on three small real data sets, offline."""
    return {
        "datasets": ["iris", "wine", "breast_cancer"],
        "strategies": ["auto", "ise", "margin", "qbc", "eer", "density", "asymmetric"],
    }


@albench.hookimpl
def albench_suites() -> dict[str, Callable[..., dict[str, Any]]]:
    return {"quick": quick}
