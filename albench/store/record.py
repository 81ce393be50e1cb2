"""A run's ID, its inputs and its result."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class RunId(NamedTuple):
    """``draw`` is 0, except for the random training sets of an envelope, which count from 1.

    ``condition`` names a model with an oracle, as in `Manifest.conditions`.
    """

    dataset: str
    condition: str
    strategy: str
    seed: int
    draw: int = 0


@dataclass(frozen=True)
class Inputs:
    """All that a run's result depends on, besides its seed. They are empty in format 1.

    Attributes:
        parts: What was asked, by name: the options, the data and the components. They give the key.
        code: A stamp for each module and package that was used. See `registry.stamps`.
        paths: Where the user's modules lay. Only release 0.2.0 wrote them.
        caveats: Why these may not be all the inputs. With any, only ``resume`` reuses the run.
            The store calls them ``doubts``.
    """

    parts: dict[str, str] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, text: str) -> "Inputs":
        saved = json.loads(text)
        return cls(saved["parts"], saved["code"], saved["paths"], tuple(saved["doubts"]))

    @property
    def json(self) -> str:
        saved = {"parts": self.parts, "code": self.code, "paths": self.paths}
        return json.dumps(saved | {"doubts": self.caveats}, sort_keys=True)

    @cached_property
    def digest(self) -> str:
        return _hash(self.json)

    def key(self, seed: int, draw: int) -> str:
        return _hash(f"{self._parts_digest} {seed} {draw}")

    @property
    def code_to_resume(self) -> dict[str, str]:
        """The stamps that must agree even where the user says that runs belong together.

        A script is left out, since it is edited to pass ``resume=True`` or another shard. The code
        of its classes is in the key.
        """
        return {k: v for k, v in self.code.items() if not k.startswith(("import ", "script "))}

    def difference(self, earlier: "Inputs") -> str:
        """In words, the most telling part in which the key differs from an earlier one."""
        if not (earlier.parts and self.parts):
            return "an earlier release stored them, which did not list the code behind a run"
        names = [*self.parts, *earlier.parts]
        differing = [name for name in names if self.parts.get(name) != earlier.parts.get(name)]
        name = min(differing, key=lambda name: name.startswith("the content of"))
        if name.startswith(("the option", "the revision")):
            return f"{name} went from {earlier.parts.get(name, 1)} to {self.parts.get(name, 1)}"
        return f"{name} has changed"

    @cached_property
    def _parts_digest(self) -> str:
        return _hash(json.dumps(self.parts, sort_keys=True))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _nothing() -> NDArray[Any]:
    return np.empty(0)


@dataclass(slots=True)
class Record:
    """The outcome of a run. One that is not ``ok`` has no curve and no queries.

    Attributes:
        horizon: The budget, or what the whole pool costs if that is less.
        n_labeled: The labels bought at each of T evaluations.
        cost: What they cost, (T,); empty if every label costs 1.
        scores: T values for each metric in turn.
        rows: The data set's rows in the order bought, or −1 for a synthesised point.
        rounds: The round in which each was bought; 0 for the initial rows.
        annotators: With several annotators, who was asked about each. A published run has none.
        points: The first two coordinates of each synthesised point.
        stops: For each stopping rule that fired, what had been spent by then.
        summaries: Figures that no curve gives: in a search, ``wss95`` if it was reached, and the
            outcome of each rule that promises a recall.
        inputs: What it was made from.
    """

    status: str = "ok"
    error: str = ""
    traceback: str = ""
    seconds: float = 0.0
    query_seconds: float = 0.0
    fallback_rounds: int = 0
    horizon: float = 0.0
    n_labeled: NDArray[Any] = field(default_factory=_nothing)
    cost: NDArray[Any] = field(default_factory=_nothing)
    scores: NDArray[Any] = field(default_factory=_nothing)
    rows: NDArray[Any] = field(default_factory=_nothing)
    rounds: NDArray[Any] = field(default_factory=_nothing)
    points: NDArray[Any] = field(default_factory=_nothing)
    stops: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    summaries: dict[str, float] = field(default_factory=dict)
    annotators: list[str] = field(default_factory=list)
    inputs: Inputs = field(default=Inputs(), repr=False, compare=False)

    @property
    def spent(self) -> NDArray[Any]:
        """The curve's axis."""
        return self.cost if len(self.cost) else self.n_labeled

    @property
    def chosen(self) -> int:
        """How many rows the entrant chose. A published run may hold that number and no picks."""
        return int(self.summaries.get("chosen", (self.rounds > 0).sum()))

    def contradicts(self, other: "Record") -> bool:
        """Whether both runs finished, with different results."""
        same = (
            np.array_equal(self.scores, other.scores, equal_nan=True)
            and np.array_equal(self.rows, other.rows)
            and self.stops == other.stops
        )
        return self.status == other.status == "ok" and not same

    def curve(self, metric: int) -> NDArray[Any]:
        size = len(self.n_labeled)
        return self.scores[metric * size : (metric + 1) * size]


#: Runs that have just ended.
Finished = list[tuple[RunId, Record]]


@dataclass(frozen=True)
class PoolMap:
    """The first seed's pool in pool order: each row's number, stratum and two coordinates."""

    rows: NDArray[Any]
    classes: NDArray[Any]
    xy: NDArray[Any]
