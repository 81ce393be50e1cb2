"""Figures of points: quality against time, and the picked rows."""

import math
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.contracts.errors import InputError
from albench.report import captions
from albench.report.figures.canvas import (
    BOLD,
    COLUMN,
    OWN,
    PAGE,
    SMALL,
    Canvas,
    canvas,
    styled,
    widest,
)
from albench.report.picks import background, colouring, picks
from albench.report.style import Lineup
from albench.report.wording import shortened

_MARKERS = "os^Dv"
_LEAST_MILLISECONDS = 1e-4


@styled()
def time(study: Study, board: Leaderboard, lineup: Lineup) -> Canvas:
    """Quality against the time that a query takes."""
    table = board.table.loc[lineup.ranked].dropna(subset=["aulc", "query_seconds"])
    milliseconds = (1000 * table.query_seconds).clip(lower=_LEAST_MILLISECONDS)
    names = shortened(captions.entrant_names(board))
    sets = [([i], names[i]) for i in lineup.highlighted if i in table.index]
    if faint := [i for i in table.index if i in lineup.faint]:
        sets.append((faint, f"{len(faint)} more"))
    key: list[tuple[Line2D, str]] = []
    for number, (members, name) in enumerate(sets):
        marker = "." if members is faint else _MARKERS[number % len(_MARKERS)]
        look: dict[str, Any] = {
            "marker": marker,
            "ms": 6.5 if members[0] in lineup.own else 4,
            "gid": OWN if members[0] in lineup.own else None,
            "color": lineup.style(members[0]).colour,
            "ls": "",
        }
        points = milliseconds[members].to_numpy(), table.aulc[members].to_numpy()
        key.append((Line2D(*points, zorder=3 - number / len(sets), **look), name))
    note = f"The area under the learning curve against time, with {captions.evidence(board)}."
    if study.manifest.published:
        note += " The suite's entrants were timed on the machine that published their runs."
    figure = canvas(COLUMN, 2.3, note, key)
    axes = figure.panel(0.72, 0.1, COLUMN - 0.9, 1.8)
    for mark, _ in key:
        axes.add_line(mark)
    powers = np.log10(milliseconds.to_numpy() if len(table) else [1])
    limits = 10.0 ** math.floor(powers.min() - 0.05), 10.0 ** math.ceil(powers.max() + 0.05)
    axes.set(xscale="log", xlim=limits, xlabel="milliseconds a query")
    axes.margins(y=0.08)
    axes.xaxis.set(major_locator=LogLocator(numticks=6), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    better = " (lower is better)" if board.sign < 0 else ""
    figure.label(0.17, 1.0, f"{shortened([board.measure], 30)[0]}\nAULC{better}", rotation=90)
    return figure


@styled()
def picked(study: Study, board: Leaderboard, lineup: Lineup, dataset: str) -> Canvas:
    """Each entrant's first picks for the first seed, over the pool."""
    if dataset not in study.comparison.maps:
        raise InputError(f"these results hold no map of {dataset}. Run the comparison to get one.")
    (pool, classes), chosen = background(study, dataset), picks(study, dataset, board.condition)
    colours, meaning = colouring(study, dataset)
    shown = list(dict.fromkeys(lineup.own + lineup.ranked))
    shown += [i for i in lineup.references if len(chosen[i])]
    rows = math.ceil(len(shown) / (5 if len(shown) <= 20 else 6))
    columns = math.ceil(len(shown) / rows)
    width = PAGE if columns > 2 else COLUMN
    across = width / columns
    down = min(across, 1.9, 7.6 / rows)
    note = f"Picks on {dataset}, with {captions.conditions(board)}. {meaning}"
    figure = canvas(width, rows * down, note)
    # All panels lie in one pair of axes, in inches, which is far quicker than one for each.
    axes = figure.panel(0, 0, width, rows * down)
    axes.set(xlim=(0, width), ylim=(-rows * down, 0), xticks=[], yticks=[], frame_on=False)
    everything = np.vstack([pool, *(chosen[i] for i in shown)])
    low, span = everything.min(axis=0), np.ptp(everything, axis=0)
    inner = np.array([across - 0.18, down - 0.28])
    scale = inner / np.where(span > 0, span, 1)
    names, dots, rings = shortened(captions.entrant_names(board), int(21 * across)), [], []
    for number, i in enumerate(shown):
        row, column = divmod(number, columns)
        centre = np.array([(column + 0.5) * across, -(row + 0.5) * down - 0.08])
        dots.append(centre + (pool - low - span / 2) * scale)
        rings.append(centre + (chosen[i] - low - span / 2) * scale)
        corner, sides = centre - inner / 2 - 0.04, inner + 0.08
        font = lineup.font(i)
        edge = {"color": font["color"], "lw": 1.2} if font else {"color": "#CCCCCC", "lw": 0.5}
        axes.add_artist(Rectangle(tuple(corner), *sides, fill=False, **edge))
        size = SMALL * min(1, 0.95 * across / (widest([names[i]]) * (BOLD if font else 1)))
        figure.write(centre[0], row * down + 0.1, names[i], ha="center", size=size, **font)
    size, shades = 1.6 * across**0.5, np.array(colours)[classes]
    for colour in dict.fromkeys(shades):
        points = np.array(dots)[:, shades == colour].reshape(-1, 2).T
        axes.plot(*points, "o", color=colour, ms=1.2 * size, mew=0, alpha=0.5, rasterized=True)
    axes.plot(*np.vstack(rings).T, "o", color="black", mfc="none", ms=1.7 * size, mew=0.45)
    return figure
