"""The hooks through which plugins offer components.

Each returns a mapping from name to factory. A factory is a class or a function, and its keyword
parameters are those of the spec. It is called once for each run, and the first line of its
docstring is its summary in ``albench list``.
"""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("albench")
hookspec = pluggy.HookspecMarker("albench")

Factories = Mapping[str, Callable[..., Any]]

#: Each kind of component, and the plural that names its hook.
KINDS = {
    "strategy": "strategies",
    "model": "models",
    "dataset": "datasets",
    "metric": "metrics",
    "oracle": "oracles",
    "stopping rule": "stopping_rules",
    "suite": "suites",
    "reproduction": "reproductions",
}


@hookspec
def albench_strategies() -> Factories:
    """Factories that return an `albench.Strategy`."""
    return {}


@hookspec
def albench_models() -> Factories:
    """Factories that return an `albench.Model` or a scikit-learn classifier or pipeline."""
    return {}


@hookspec
def albench_datasets() -> Factories:
    """Factories that return an `albench.Dataset`, the same one at every call."""
    return {}


@hookspec
def albench_metrics() -> Factories:
    """Factories that return an `albench.Metric` or a scikit-learn scorer."""
    return {}


@hookspec
def albench_oracles() -> Factories:
    """Factories that return an `albench.Oracle`."""
    return {}


@hookspec
def albench_stopping_rules() -> Factories:
    """Factories that return an `albench.StoppingRule`."""
    return {}


@hookspec
def albench_suites() -> Factories:
    """Factories that return a dictionary of `albench.compare`'s keywords."""
    return {}


@hookspec
def albench_reproductions() -> Factories:
    """Functions of ``(out, data, seeds, jobs)`` that rerun a paper's experiments.

    Each writes under the folder ``out`` and returns its findings as Markdown. The other three
    arguments are None unless the user gave them.
    """
    return {}
