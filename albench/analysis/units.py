"""Scales and bounds errors that are in the labels' own unit, such as rmse.

A set of prices in dollars would outweigh every other set in a mean gain, and one wild fit to a few
labels would outweigh the rest of its curve. The stored scores stay as they are.
"""

import math
from dataclasses import dataclass

import numpy as np

from albench.contracts.arrays import Floats
from albench.store.manifest import Manifest

#: The largest error that counts, in standard deviations of the labels. Guessing has about one.
WORST_ERROR = 2


@dataclass(frozen=True)
class Unit:
    """A data set's scores are cut to ±``bound``, and then divided by ``size``.

    ``typical`` is their order of magnitude then, if the model is poor. It cannot be taken from the
    scores, since those of a perfect fit are only rounding errors.
    """

    size: float = 1.0
    bound: float = math.inf
    typical: float = 1.0

    @classmethod
    def of(cls, manifest: Manifest, metric: str, dataset: str) -> "Unit":
        spread = manifest.datasets[dataset].spread
        if not spread:
            return cls()
        if not _in_label_units(manifest, metric):
            # The metric may have no unit, or that of the labels, or its square.
            return cls(typical=min(1.0, spread**2))
        size = spread if _is_relative(manifest, metric) else 1.0
        return cls(size, WORST_ERROR * spread, spread / size)

    def express(self, scores: Floats) -> Floats:
        return np.asarray(np.clip(scores, -self.bound, self.bound) / self.size)


def _is_relative(manifest: Manifest, metric: str) -> bool:
    """Whether a metric is shown in standard deviations of each data set's labels."""
    return len(manifest.datasets) > 1 and _in_label_units(manifest, metric)


def measure(manifest: Manifest, metric: str) -> str:
    """The metric's name, with its unit if that is not the stored one."""
    return f"{metric}/sd" if _is_relative(manifest, metric) else metric


def notes_on_units(manifest: Manifest) -> list[str]:
    if not (names := " and ".join(manifest.in_label_units)):
        return []
    bound = f"an error above {WORST_ERROR} standard deviations of the labels counts as that much"
    if len(manifest.datasets) == 1:
        return [f"In {names}, {bound}."]
    return [f"For {names}, /sd means in units of each data set's standard deviation; {bound}."]


def _in_label_units(manifest: Manifest, metric: str) -> bool:
    return any(metric in (name, f"prequential({name})") for name in manifest.in_label_units)
