"""What a comparison was asked to do. It is stored with the runs, and written as manifest.json."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from albench import defaults
from albench.options import Protocol

Role = Literal["baseline", "competitor", "reference"]


class Condition(NamedTuple):
    """A model with an oracle. Strategies are compared within each condition, never across two."""

    model: str
    oracle: str

    def __str__(self) -> str:
        return f"{self.model} and the oracle {self.oracle}"


def named_conditions(models: Collection[str], oracles: Collection[str]) -> dict[str, Condition]:
    """Each model with each oracle. If there is one oracle, a condition has its model's name."""
    conditions = (Condition(model, oracle) for model in models for oracle in oracles)
    return {str(one) if len(oracles) > 1 else one.model: one for one in conditions}


@dataclass(frozen=True)
class Settings(Protocol):
    """The protocol, and the names of the components that all runs share.

    ``oracle`` is a list if there are several.
    ``aggregator`` is None unless the user named one, which then holds for every strategy.
    """

    oracle: str | list[str] = defaults.ORACLE
    query_model: str | None = None
    stop: list[str] = field(default_factory=list)
    explicit_splits: bool = False
    aggregator: str | None = None


@dataclass(frozen=True)
class DatasetFacts:
    """A data set, as far as a report must know it.

    Attributes:
        classes: How many rows each label has. It is empty in regression.
        file: Its path as the user gave it, if it is a plain file.
        target: The column of its labels, if it was read from a file.
        split: How its test set is chosen. With ``random`` and ``groups``, each seed has another.
            With ``own`` and ``time`` all seeds share one, and only the pool's order differs.
            ``explicit`` splits are the user's, and with ``none`` there is no test set.
        distinct_splits: How many of the seeds' splits differ at all, where they can repeat.
        spread: In regression, the standard deviation of its labels.
        notes: The IDs that were left out, and how many test rows equal a row of the pool.
        reading: The options with which it was read and encoded. Up to 0.2.0 they were not stored.
    """

    rows: int
    features: int
    classes: dict[str, int]
    checksum: str
    origin: str = ""
    file: str | None = None
    target: str | None = None
    task: str = defaults.TASK
    split: Literal["random", "groups", "own", "time", "explicit", "none"] = "random"
    distinct_splits: int | None = None
    spread: float | None = None
    notes: list[str] = field(default_factory=list)
    reading: dict[str, Any] | None = None


@dataclass
class Manifest:
    """The options, entrants, data and versions of a comparison.

    Attributes:
        axis: What the curves are drawn against.
        strategies: The names of all entrants, whatever their role. ``random`` is the first.
        metrics: Whether higher is better, for each curve of a record in turn. The first ranks.
        reading: The options with which files were read.
        code: For each component, a fingerprint of what decides its behaviour.
        commands: The commands that repeat the comparison.
        baseline: The entrant that gains and tests are measured against.
        references: The entrants that see hidden labels. They are never ranked or tested.
        in_label_units: The metrics that are errors in the labels' own unit.
        sweeps: For each spec that held a sweep, the entrants that it stands for. A subset of a
            comparison may lack some of them.
        parameters: For each oracle and, if there is a sweep, each entrant, as "KIND NAME":
            the values of its parameters, and under "" its factory's name.
        specs: For each component that was given another name, as "KIND NAME", its spec.
        own_strategies: The entrants that hold code which is not albench's. Figures highlight them.
        devices: For each model that does not compute on the processor, its device.
        suite: The name and version of its suite, if that is one whose runs are published.
        parts: Groups of the suite's data sets that are also reported apart.
        published: The entrants whose runs were copied, each with its contributor, if any.
        newcomers: The strategies that were added to the entrants of a suite with published runs.
        notes: What a reader should know about the suite and its published runs.
    """

    options: Settings
    axis: Literal["labels", "votes", "cost"]
    seeds: int
    strategies: list[str]
    models: list[str]
    metrics: dict[str, bool]
    datasets: dict[str, DatasetFacts]
    reading: dict[str, Any] = field(default_factory=dict)
    plugin_files: list[str] = field(default_factory=list)
    code: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    baseline: str = defaults.RANDOM
    references: list[str] = field(default_factory=list)
    sweeps: dict[str, list[str]] = field(default_factory=dict)
    parameters: dict[str, dict[str, str]] = field(default_factory=dict)
    specs: dict[str, str] = field(default_factory=dict)
    own_strategies: list[str] = field(default_factory=list)
    in_label_units: list[str] = field(default_factory=list)
    devices: dict[str, str] = field(default_factory=dict)
    suite: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)
    published: dict[str, str] = field(default_factory=dict)
    newcomers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def oracles(self) -> list[str]:
        oracle = self.options.oracle
        return [oracle] if isinstance(oracle, str) else oracle

    @property
    def conditions(self) -> dict[str, Condition]:
        """The conditions, by the name that runs, notes and files use."""
        return named_conditions(self.models, self.oracles)

    def role(self, entrant: str) -> Role:
        if entrant in self.references:
            return "reference"
        return "baseline" if entrant == self.baseline else "competitor"

    def as_dict(self) -> dict[str, Any]:
        """A deep copy in the form of manifest.json."""
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Manifest":
        """The inverse of `as_dict`. What an earlier release did not write gets its default."""
        typed: dict[str, Any] = {
            "options": Settings(**saved["options"]),
            "datasets": {name: DatasetFacts(**one) for name, one in saved["datasets"].items()},
        }
        return cls(**(saved | typed))
