"""Where the first seed's picks lie on a pool's map."""

import numpy as np
from matplotlib import colormaps, colors

from albench import defaults
from albench.analysis.study import Study
from albench.contracts.arrays import Floats, Ints
from albench.report.style import COLOURS

_BACKGROUND = 800
_GREY = "#AAAAAA"
_MOST = 100
_TARGET_BINS = 10


def background(study: Study, dataset: str) -> tuple[Floats, Ints]:
    """Some of the pool's rows as points (n, 2), with their classes or their targets' bins."""
    pool = study.comparison.maps[dataset]
    rows = np.arange(len(pool.classes))
    if study.manifest.options.scenario == "search":
        # A plain sample would hold hardly any of the rows that are sought.
        sought = pool.classes == _rarest(pool.classes)
        rows = np.append(rows[sought][: _BACKGROUND // 4], rows[~sought])[:_BACKGROUND][::-1]
    return pool.xy.reshape(-1, 2)[rows[:_BACKGROUND]], pool.classes[rows[:_BACKGROUND]]


def colouring(study: Study, dataset: str) -> tuple[list[str], str]:
    """A colour for each of `background`'s classes, and the sentences that explain the picture."""
    facts, classes = study.manifest.datasets[dataset], study.comparison.maps[dataset].classes
    count = int(classes.max(initial=0)) + 1
    if facts.spread is not None:
        colours = list(map(colors.to_hex, colormaps["viridis"](np.linspace(0, 1, _TARGET_BINS))))
        meaning = "from low targets in purple to high ones in yellow"
    elif study.manifest.options.scenario == "search":
        colours = [_GREY] * count
        colours[_rarest(classes)] = COLOURS[1]
        meaning = "with the rare class in orange"
    else:
        colours, meaning = [COLOURS[i % len(COLOURS)] for i in range(count)], "coloured by class"
        if facts.task == defaults.TASK and 0 < sum(facts.classes.values()) < facts.rows:
            colours[-1], meaning = _GREY, f"{meaning}, with the outliers in grey"
    meaning = f", {meaning}" if count > 1 else ""
    plane = ", on their two principal axes" if facts.features > 2 else ""
    return colours, (
        f"Rings are the first seed's first picks, up to {_MOST} or a quarter of the pool. "
        f"Dots are rows of the pool{plane}{meaning}."
    )


def _rarest(classes: Ints) -> int:
    present, counts = np.unique(classes, return_counts=True)
    return int(present[counts.argmin()])


def picks(study: Study, dataset: str, condition: str) -> list[Floats]:
    """For each strategy, the points (n, 2) of its first picks after the initial rows."""
    pool, paired = study.comparison.maps[dataset], study.paired[dataset, condition]
    order, found = np.argsort(pool.rows), []
    for first, *_ in paired.records:
        # The map is of seed 0. Picks that cover a small pool would look alike for every strategy.
        most = min(_MOST, len(pool.rows) // 4) if paired.seeds[0] == 0 else 0
        rows = first.rows[(first.rounds > 0) & (first.rows >= 0)][:most]
        points = pool.xy.reshape(-1, 2)[order[np.searchsorted(pool.rows, rows, sorter=order)]]
        # Synthesised points can be drawn only where the map is the features themselves.
        if len(first.points) and study.manifest.datasets[dataset].features <= 2:
            points = first.points.reshape(-1, 2)[:_MOST]
        found.append(points)
    return found
