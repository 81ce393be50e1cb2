"""Learning curves, and their lead over the baseline."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.scores import Band, DatasetScores
from albench.analysis.study import Study
from albench.contracts.arrays import Floats
from albench.report import captions
from albench.report.figures.canvas import COLUMN, OWN, PAGE, Canvas, canvas, styled, widest
from albench.report.style import FAINT, Lineup, Style
from albench.report.wording import shortened

_MOST_PANELS = 54
_ENVELOPE, _ENVELOPE_MEAN = Style("#E9E9E9", width=6), Style("#777777", (1, 1), 0.8)
# In inches: the room for the label of the y axis, for its numbers, and for those of the x axis.
_LABEL, _NUMBERS, _BELOW = 0.3, 0.4, 0.2
# The last number of the x axis may stand half outside the last panel.
_RIGHT = 0.18


def _line(style: Style) -> dict[str, Any]:
    dashes = (0, style.dashes) if style.dashes else "-"
    return {"color": style.colour, "linestyle": dashes, "linewidth": style.width}


def legend_names(board: Leaderboard, most: int = 36) -> list[str]:
    names = shortened(captions.entrant_names(board), most)
    for reference in board.references:
        names[reference] += " (reference)"
    return names


def line_key(board: Leaderboard, lineup: Lineup, drawn: Any) -> list[tuple[Artist, str]]:
    """A legend's entries for those entrants that are ``drawn``, a mask."""
    names = legend_names(board)
    key: list[tuple[Artist, str]] = [
        (Line2D([], [], gid=OWN if i in lineup.own else None, **_line(lineup.style(i))), names[i])
        for i in lineup.highlighted
        if drawn[i]
    ]
    if faint := sum(drawn[lineup.faint]):
        key.append((Line2D([], [], **_line(FAINT)), f"{faint} more"))
    return key


def draw_curves(axes: Axes, axis: Floats, curves: Band, lineup: Lineup, drawn: Any) -> None:
    """The mean curves of those entrants that are ``drawn``, with bands if there is room."""
    (mean, low, high), marker = curves, "o" if len(axis) == 1 else ""
    faint = [np.column_stack([axis, mean[i]]) for i in lineup.faint if drawn[i]]
    if faint and marker:
        axes.plot(*np.vstack(faint).T, marker, color=FAINT.colour)
    elif faint:
        axes.add_collection(LineCollection(faint, zorder=1, **_line(FAINT)))
    for i in (i for i in lineup.highlighted[::-1] if drawn[i]):
        style = lineup.style(i)
        axes.plot(axis, mean[i], marker=marker, **_line(style))
        if i in lineup.banded and (low[i] < high[i]).any():
            axes.fill_between(axis, low[i], high[i], color=style.colour, alpha=0.14, linewidth=0)
    axes.margins(x=0.01)
    points = 72 * axes.bbox.width / axes.figure.dpi
    room = min(int(points / (6 + 5 * len(f"{axis[-1]:.0f}"))), 10)
    # Where there is little room, a second tick could force so small a step that the numbers touch.
    fewest = 1 if room < 4 else 2
    ticks = MaxNLocator(max(room, 2), steps=[1, 2, 5, 10], integer=True, min_n_ticks=fewest)
    axes.xaxis.set_major_locator(ticks)
    room = min(max(int(axes.bbox.height / axes.figure.dpi / 0.12), 2), 6)
    axes.yaxis.set_major_locator(MaxNLocator(room, steps=[1, 2, 5, 10], min_n_ticks=2 + room // 6))


def band_note(lineup: Lineup, datasets: list[DatasetScores]) -> str:
    if not lineup.banded or all(len(one.seeds) == 1 for one in datasets):
        return ""
    all_have_one = len({*lineup.banded, *lineup.references}) == len(lineup.highlighted)
    return captions.bands(datasets) + " For clarity, not every line has one." * (not all_have_one)


def fit_to_ranked(axes: Axes, curves: Band, lineup: Lineup) -> None:
    """A reference's early lead would flatten the other curves, so only its end must show."""
    gains, low, high = curves
    ranked = np.vstack([gains[lineup.ranked], low[lineup.banded], high[lineup.banded]])
    ends = gains[lineup.references, -1]
    if len(ends) and (span := np.ptp(ranked)):
        top = max(ranked.max() + 0.3 * span, ends.max() + 0.1 * span)
        bottom = min(ranked.min() - 0.05 * span, ends.min() - 0.1 * span)
        axes.set_ylim(max(bottom, axes.get_ylim()[0]), min(top, axes.get_ylim()[1]))


def gain_label(board: Leaderboard) -> str:
    metric, baseline = shortened([board.measure, board.baseline_name], 26)
    return f"gain in {metric}\nover {baseline}"


def _title(name: str, room: float) -> str:
    """A data set's name, broken into lines of at most ``room`` inches."""
    lines = [""]
    for word in re.findall(r"[^ _(-]{1,12}[ _(-]?|.", name):
        if lines[-1] and widest([lines[-1] + word]) > room:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)


@styled()
def curves(
    study: Study,
    board: Leaderboard,
    lineup: Lineup,
    datasets: list[DatasetScores],
    gain: bool = False,
) -> Canvas:
    """A panel for each data set: the mean learning curves, or their lead over the baseline."""
    shown = datasets[:_MOST_PANELS]
    columns = min(len(shown), 3 if len(shown) in (3, 5, 6, 9) else 4 if len(shown) <= 20 else 6)
    rows, width = math.ceil(len(shown) / columns), PAGE if len(shown) > 1 else COLUMN
    across = (width - _LABEL - _RIGHT) / columns
    titles = [_title(name, across - 0.08) for name in shortened([one.name for one in shown], 36)]
    down = min(2.15, 1.05 * across, 7.6 / rows)
    key = line_key(board, lineup, np.any([one.finished for one in shown], axis=0))
    if not gain and any(one.envelope for one in shown):
        key.append((Line2D([], [], **_line(_ENVELOPE)), "random training sets, worst to best"))
        key.append((Line2D([], [], **_line(_ENVELOPE_MEAN)), "their mean"))
    subject = (
        f"Gain in {board.measure} over {board.baseline_name}"
        if gain
        else captions.curves(study, board)
    )
    note = (
        f"{subject}, with {captions.evidence(board, shown)}. Lines are means over seeds. "
        f"{band_note(lineup, shown)}"
    )
    if any(one.failed[lineup.ranked].any() for one in shown):
        note += " A failed run counts as the worst that finished."
    if len(shown) < len(datasets):
        note += f" These are the first {len(shown)} of {len(datasets)} data sets."
    figure = canvas(width, rows * down + 0.2, note, key)
    for number, (one, title) in enumerate(zip(shown, titles, strict=True)):
        row, column = divmod(number, columns)
        breaks = max(text.count("\n") for text in titles[row * columns : (row + 1) * columns])
        above = 0.2 + 0.1 * breaks
        left, top = _LABEL + column * across + _NUMBERS, row * down + above
        axes = figure.panel(left, top, across - _NUMBERS, down - above - _BELOW)
        if one.envelope and not gain:
            bounds = one.envelope.worst, one.envelope.best
            axes.fill_between(one.axis, *bounds, color=_ENVELOPE.colour, linewidth=0, zorder=0)
            axes.plot(one.axis, one.envelope.mean, **_line(_ENVELOPE_MEAN))
        draw_curves(axes, one.axis, one.gain_curve if gain else one.curve, lineup, one.finished)
        if gain:
            fit_to_ranked(axes, one.gain_curve, lineup)
        # A title that is wider than its panel extends to the left, above the numbers.
        overhang = max(widest(title.split("\n")) - (across - _NUMBERS), 0)
        centre = 0.5 - overhang / 2 / (across - _NUMBERS)
        axes.set_title(title, x=centre, size=7, linespacing=1)
    label = gain_label(board) if gain else captions.score(board).replace(" (lower", "\n(lower")
    figure.label(0.17, rows * down / 2, label, rotation=90)
    figure.label(
        (_LABEL + _NUMBERS + width - _RIGHT) / 2, rows * down + 0.08, captions.spent(study)
    )
    return figure
