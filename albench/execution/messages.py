"""What a worker process is told, and what it reports.

Plugins and data travel as bytes, so that a failure to load them is a failed run like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from albench.store.record import Record, RunId


@dataclass(frozen=True)
class RunOrder:
    """Runs of one data set. ``setup`` and ``dataset`` are None if the worker holds them already."""

    runs: Sequence[RunId]
    setup: bytes | None
    dataset: bytes | None
    timed: bool


@dataclass(frozen=True)
class CallOrder:
    """A pickled function of no arguments."""

    function: bytes


class Phase(Enum):
    """What a worker has just started to do. Each phase has its own time limit."""

    UNTIMED = auto()
    BUILDING = auto()
    RUNNING = auto()


@dataclass(frozen=True)
class RunReport:
    """``leaked`` says that the worker holds so much memory that it should be replaced."""

    record: Record
    leaked: bool


@dataclass(frozen=True)
class CallReport:
    """The pickled result of a call, or the message of the `InputError` that it raised."""

    result: bytes = b""
    error: str | None = None
