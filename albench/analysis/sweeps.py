"""What varies in a sweep, and how its variants compare with the full method."""

import re
from dataclasses import dataclass

import numpy as np

from albench.analysis.findings import FAILED, Findings, decide
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.scores import mean_gain
from albench.store.manifest import Manifest


@dataclass(frozen=True)
class Sweep:
    """Components that differ in some parameters.

    Attributes:
        parameters: The parameters in which they differ. It is empty if none tells them all apart.
        values: By each one's name, its values of those parameters, or else its name.
    """

    parameters: list[str]
    values: dict[str, list[str]]

    @classmethod
    def of(cls, manifest: Manifest, kind: str, names: list[str]) -> "Sweep":
        own = [manifest.parameters.get(f"{kind} {name}", {}) for name in names]
        shared = [key for key in own[0] if all(key in one for one in own)]
        varied = [key for key in shared if len({one[key] for one in own}) > 1]
        values = [[one[key] for key in varied] for one in own]
        if "" in varied or len(set(map(tuple, values))) < len(names):
            return cls([], {name: [name] for name in names})
        return cls(varied, dict(zip(names, values, strict=True)))

    def label(self, name: str) -> str:
        """Such as ``rate=0.1``."""
        return ", ".join(map("{}={}".format, self.parameters, self.values[name])) or name


@dataclass(frozen=True)
class Ablation:
    """A strategy's sweep on one leaderboard.

    Attributes:
        name: The sweep as the user wrote it, or the name that they gave it.
        entrants: The positions of the variants, the full method first.
        against_full: For each of the others, its gain over the full method on these data sets.
    """

    name: str
    sweep: Sweep
    entrants: list[int]
    against_full: Findings


def ablations(manifest: Manifest, board: Leaderboard) -> list[Ablation]:
    """One for each sweep. Its tests are corrected for the number of its other variants."""
    found = []
    for name, listed in manifest.sweeps.items():
        if not (variants := [one for one in listed if one in manifest.strategies]):
            continue
        full = _with_defaults(manifest, listed) or variants[0]
        if len(names := list(dict.fromkeys([*variants, full]))) < 2:
            continue
        position = board.strategies.index(full)
        others = np.array([board.strategies.index(one) for one in names if one != full])
        gain = mean_gain(board.datasets, others, np.full_like(others, position))
        tests = decide(gain, board.margin)
        tests.outcome[board.failed[others] | board.failed[position]] = FAILED
        sweep = Sweep.of(manifest, "strategy", names)
        found.append(Ablation(name, sweep, [position, *others.tolist()], tests))
    return found


def _with_defaults(manifest: Manifest, variants: list[str]) -> str | None:
    """The entrant, in the sweep or beside it, in which each swept parameter has its default."""
    swept = Sweep.of(manifest, "strategy", variants).parameters
    settings = [manifest.parameters.get(f"strategy {name}", {}) for name in variants]
    fixed = set.intersection(*(set(one.items()) for one in settings))
    for name in manifest.strategies if swept else []:
        # A canonical spec leaves out the parameters that have their defaults.
        spec = manifest.specs.get(f"strategy {name}", name)
        is_set = any(re.search(rf"\b{key.rpartition('.')[2]}=", spec) for key in swept)
        if not is_set and fixed <= manifest.parameters.get(f"strategy {name}", {}).items():
            return name
    return None


def oracle_boards(boards: list[Leaderboard]) -> list[list[Leaderboard]]:
    """For each model and metric that has several oracles, their leaderboards."""
    found: dict[tuple[str, str], list[Leaderboard]] = {}
    for board in boards:
        found.setdefault((board.model, board.metric), []).append(board)
    return [some for some in found.values() if len(some) > 1]
