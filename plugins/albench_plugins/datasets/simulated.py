"""Simulated data sets. Those of classes can label any point, and so serve query synthesis.

The ten 2-D sets are reconstructions from the text of Mello (2013), section 4.1, which gives no
parameters. They lie within about ±1, a scale that suits its bandwidth of 0.1.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from albench import Dataset, Floats, Ints
from albench_plugins.parameters import Count, Fraction, Natural, Positive


class _Blob(NamedTuple):
    x: float
    y: float
    spread: float
    label: int
    weight: float = 1


def _moons(labels: Callable[[int, float], int]) -> list[_Blob]:
    """Two half circles, each a chain of small Gaussians. ``labels`` gets the moon and an angle."""
    return [
        _Blob(
            side * (0.6 * np.cos(t) - 0.3), side * (0.6 * np.sin(t) - 0.15), 0.06, labels(moon, t)
        )
        for moon, side in enumerate([1, -1])
        for t in np.linspace(0, np.pi, 50)
    ]


_CORNERS = [(-1, -1), (1, 1), (-1, 1), (1, -1)]
_THESIS: dict[str, tuple[str, list[_Blob]]] = {
    "simple_pair": ("two separate Gaussians", [_Blob(-0.5, 0, 0.15, 0), _Blob(0.5, 0, 0.15, 1)]),
    "simple_core": ("one Gaussian, whose core is one class", [_Blob(0, 0, 0.25, -1)]),
    "simple_overlap": (
        "two overlapping Gaussians",
        [_Blob(-0.22, 0, 0.2, 0), _Blob(0.22, 0, 0.2, 1)],
    ),
    "simple_xor": (
        "four Gaussians that no line separates",
        [_Blob(0.4 * x, 0.4 * y, 0.13, int(x != y)) for x, y in _CORNERS],
    ),
    "clusters_sizes": (
        "two large Gaussians far apart, and two small ones close together",
        [
            _Blob(-0.8, 0, 0.1, 0, 4),
            _Blob(0.8, 0, 0.1, 1, 4),
            _Blob(-0.2, 0, 0.1, 1),
            _Blob(0.2, 0, 0.1, 0),
        ],
    ),
    "clusters_spreads": (
        "two wide Gaussians, and two narrow ones with a quarter of the rows",
        [
            _Blob(-0.45, -0.4, 0.18, 0, 4),
            _Blob(0.45, -0.4, 0.18, 1, 4),
            _Blob(-0.2, 0.5, 0.07, 1),
            _Blob(0.2, 0.5, 0.07, 0),
        ],
    ),
    "clusters_pairs": (
        "three distant pairs of close Gaussians",
        [
            _Blob(x + 0.28 * label - 0.14, y, 0.08, label)
            for x, y in [(-0.6, -0.5), (0.6, -0.5), (0, 0.6)]
            for label in (0, 1)
        ],
    ),
    "clusters_satellites": (
        "a wide Gaussian with four narrow satellites",
        [_Blob(0, 0, 0.2, 0, 4), *(_Blob(0.6 * x, 0.6 * y, 0.08, 1) for x, y in _CORNERS)],
    ),
    "moons": ("two half moons, a class each", _moons(lambda moon, angle: moon)),
    "moons_split": (
        "two half moons, each split between the classes",
        _moons(lambda moon, angle: (moon + int(angle > np.pi / 2)) % 2),
    ),
}


def _likeliest(blobs: list[_Blob], points: Floats) -> Ints:
    if blobs[0].label < 0:
        # This circle holds half of a 2-D Gaussian.
        inside = (points**2).sum(axis=1) < 2 * np.log(2) * blobs[0].spread ** 2
        return np.asarray(inside, np.intp)
    density = np.full((2, len(points)), -np.inf)
    for x, y, spread, label, weight in blobs:
        own = np.log(weight / spread**2) - ((points - (x, y)) ** 2).sum(axis=1) / (2 * spread**2)
        density[label] = np.logaddexp(density[label], own)
    return np.asarray(density.argmax(axis=0))


def _thesis_set(summary: str, blobs: list[_Blob]) -> Callable[..., Dataset]:
    def build(rows: Count = 10_000, seed: Natural = 0) -> Dataset:
        table = np.array(blobs)
        ends = np.cumsum(table[:, 4]) / table[:, 4].sum()
        drawn = table[np.searchsorted(ends, (np.arange(rows) + 0.5) / rows)]
        X = drawn[:, :2] + drawn[:, 2:3] * np.random.default_rng(seed).normal(size=(rows, 2))
        y = _likeliest(blobs, X) if blobs[0].label < 0 else drawn[:, 3]
        origin = "simulated: a reconstruction from Mello (2013), section 4.1"
        return Dataset(X, y, origin=origin, labeler=partial(_likeliest, blobs))

    build.__doc__ = f"In 2-D, {summary}: a reconstruction from Mello (2013)."
    return build


def thesis_sets() -> dict[str, Callable[..., Dataset]]:
    return {name: _thesis_set(*described) for name, described in _THESIS.items()}


def threshold(theta: Fraction = 0.37, rows: Count = 10_000, seed: Natural = 0) -> Dataset:
    """Uniform points on a line, of class 1 beyond ``theta``."""
    X = np.random.default_rng(seed).random((rows, 1))
    return Dataset(X, X[:, 0] > theta, origin="simulated", labeler=lambda new: new[:, 0] > theta)


def topics(rows: Count = 600, features: Count = 30, tags: Count = 6, seed: Natural = 0) -> Dataset:
    """Several tags a row, from common to rare. Each moves a Gaussian row in its own direction."""
    rng = np.random.default_rng(seed)
    y = rng.random((rows, tags)) < 0.5 / np.arange(1, tags + 1) ** 0.7
    X = rng.normal(size=(rows, features)) + y @ rng.normal(0, 3.5 / features**0.5, (tags, features))
    return Dataset(X, y, origin="simulated", task="multilabel")


def gaussians(
    rows: Count = 4000, features: Count = 10, distance: Positive = 3.0, seed: Natural = 0
) -> Dataset:
    """Two unit Gaussians of equal size, whose means are ``distance`` apart."""
    y = np.arange(rows) % 2
    X = np.random.default_rng(seed).normal(size=(rows, features))
    X += (y[:, None] - 0.5) * distance / np.sqrt(features)
    return Dataset(X, y, origin="simulated", labeler=lambda new: 1 * (new.sum(axis=1) > 0))
