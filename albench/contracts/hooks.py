"""The kinds of component, each declared once: by the hook through which plugins offer it.

A hook returns a mapping from name to factory. A factory is a class or a function, and its keyword
parameters are those of the spec. Each run calls it for a fresh component, and planning calls it
too. The first line of its docstring is its summary in ``albench list``.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pluggy

import albench

hookimpl = pluggy.HookimplMarker("albench")
hookspec = pluggy.HookspecMarker("albench")

Factories = Mapping[str, Callable[..., Any]]
_Hook = Callable[[], Factories]


@dataclass(frozen=True)
class Kind:
    """A kind of component.

    Attributes:
        hook: The name of its hook.
        contract: The public class that its factories return, if there is one.
        flag: The option of ``albench compare`` that takes it.
    """

    name: str
    hook: str
    contract: str | None
    flag: str | None

    @property
    def plural(self) -> str:
        return self.hook.removeprefix("albench_")

    @property
    def base(self) -> type:
        """The class of its components. It loads on first use, so that ``--help`` stays quick."""
        found: type = getattr(albench, self.contract) if self.contract else dict
        return found


KINDS: dict[str, Kind] = {}


def _kind(name: str, contract: str | None, flag: str | None) -> Callable[[_Hook], _Hook]:
    def declare(hook: _Hook) -> _Hook:
        KINDS[name] = Kind(name, hook.__name__, contract, flag)
        return hookspec(hook)

    return declare


@_kind("strategy", "Strategy", "-s")
def albench_strategies() -> Factories:
    """Factories that return an `albench.Strategy`."""
    return {}


@_kind("model", "Model", "-m")
def albench_models() -> Factories:
    """Factories that return an `albench.Model`, or a scikit-learn estimator or pipeline."""
    return {}


@_kind("dataset", "Dataset", "-d")
def albench_datasets() -> Factories:
    """Factories that return an `albench.Dataset`, the same one at every call."""
    return {}


@_kind("encoder", "Encoder", "--embed")
def albench_encoders() -> Factories:
    """Factories that return an `albench.Encoder`. They must be quick: load a model on first use."""
    return {}


@_kind("metric", "Metric", "--metric")
def albench_metrics() -> Factories:
    """Factories that return an `albench.Metric` or a scikit-learn scorer."""
    return {}


@_kind("oracle", "Oracle", "--oracle")
def albench_oracles() -> Factories:
    """Factories that return an `albench.Oracle`."""
    return {}


@_kind("aggregator", "Aggregator", "--aggregator")
def albench_aggregators() -> Factories:
    """Factories that return an `albench.Aggregator`."""
    return {}


@_kind("stopping rule", "StoppingRule", "--stop")
def albench_stopping_rules() -> Factories:
    """Factories that return an `albench.StoppingRule`."""
    return {}


@_kind("reference", "Reference", "--reference")
def albench_references() -> Factories:
    """Factories that return an `albench.Reference`."""
    return {}


@_kind("task", "Target", "--task")
def albench_targets() -> Factories:
    """Factories that return an `albench.Target`, each under the name of its ``task``."""
    return {}


@_kind("scenario", "Scenario", "--scenario")
def albench_scenarios() -> Factories:
    """Factories that return an `albench.Scenario`."""
    return {}


@_kind("suite", None, "--suite")
def albench_suites() -> Factories:
    """Factories that return a dictionary of `albench.compare`'s keywords."""
    return {}


@_kind("reproduction", None, None)
def albench_reproductions() -> Factories:
    """Functions of ``(out, data, seeds, jobs)`` that rerun a paper's experiments.

    Each writes under the folder ``out`` and returns its findings as Markdown. The other three
    arguments are None unless the user gave them.
    """
    return {}


#: The kinds that can be checked, and nested in specs.
CONTRACT_KINDS = [
    name for name, kind in KINDS.items() if kind.contract and name not in ("task", "scenario")
]
