"""A campaign's options, as its log keeps them."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from albench import defaults
from albench.contracts.errors import InputError
from albench.data.formats.options import Column, ReadOptions

#: The metric of a search. It judges what has been found, and not the model.
RECALL = "recall"


@dataclass
class Settings:
    """What `albench campaign new` was told.

    Attributes:
        pool: The places at which the pool may be: see `places_of`.
        plugins: The same for each single-file plugin.
        reading: The reading options that were given.
        model: Its spec. None, which earlier releases stored, means ``logistic`` or ``ridge``.
        holdout: The share of each batch that is drawn at random, to score the model.
        id_columns: The columns that looked like IDs at the start, and so stay no features.
        max_error, recall: The goal, of which there is one at most. It holds with ``confidence``.
    """

    pool: list[str]
    reading: dict[str, Any]
    strategy: str
    metric: str
    id: Column | None = None
    classes: list[str] | None = None
    relevant: str | None = None
    model: str | None = None
    aggregator: str | None = None
    stop: list[str] = field(default_factory=list)
    holdout: float = defaults.HOLDOUT
    scale: str = defaults.SCALE
    seed: int = 0
    plugins: list[list[str]] = field(default_factory=list)
    id_columns: list[Column] = field(default_factory=list)
    max_error: float | None = None
    recall: float | None = None
    confidence: float = defaults.CONFIDENCE

    def __post_init__(self) -> None:
        if isinstance(self.holdout, bool) or not 0 <= self.holdout <= 1:
            raise InputError(f"holdout is a share from 0 to 1, such as 0.2, not {self.holdout!r}.")
        self._check_goal()
        try:
            json.dumps(self.as_dict(), default=np.generic.item)
        except TypeError:
            raise InputError(
                "a campaign keeps its options in its folder, so give each component as a spec, "
                'such as "margin" or \'sklearn("module.Class")\', and not as an object.'
            ) from None

    def _check_goal(self) -> None:
        for name, usual in {"max_error": 0.05, "recall": 0.95, "confidence": 0.95}.items():
            value = getattr(self, name)
            if value is None and name != "confidence":
                continue
            if not isinstance(value, Real) or not 0 < float(value) < 1:
                raise InputError(
                    f"--{name.replace('_', '-')} is a share above 0 and below 1, such as {usual}, "
                    f"not {value!r}."
                )
        if self.recall is not None and self.relevant is None:
            raise InputError("--recall is the goal of a search, which new --relevant CLASS starts.")
        if self.recall is not None and self.strategy not in (defaults.SEARCHER, defaults.RANDOM):
            raise InputError(
                f"the test of --recall needs the likeliest rows first, which {self.strategy} does "
                f"not promise. Use --strategy {defaults.SEARCHER}, with any --model."
            )
        if self.max_error is not None and self.relevant is not None:
            raise InputError("the goal of a search is --recall, and not --max-error.")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.reading)

    @property
    def task(self) -> str:
        return str(self.reading.get("task") or defaults.TASK)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def places_of(path: Path, folder: Path) -> list[str]:
    """A file's path from the campaign's folder, and its full path.

    The first holds if both are moved together, and the second if the folder is moved alone.
    """
    places = [str(path.resolve())]
    with suppress(ValueError):  # On Windows, no path leads from one drive to another.
        places.insert(0, Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix())
    return places


def found_at(places: list[str], folder: Path) -> list[Path]:
    """The different files that stand at those places today."""
    paths = (Path(os.path.normpath((folder / place).resolve())) for place in places)
    return [path for path in dict.fromkeys(paths) if path.exists()]
