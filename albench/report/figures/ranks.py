"""The critical-difference diagram of Demšar (2006), with bars from the leaderboard's own tests.

His bars span a fixed difference in mean rank, which depends on who else was entered. These join
the groups of the tests of all pairs, so the diagram cannot contradict the verdict.
"""

import math
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from albench.analysis.gains import fewest_signs
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.contracts.arrays import Floats
from albench.report import captions, tables
from albench.report.figures.canvas import BOLD, COLUMN, PAGE, Canvas, canvas, styled, widest
from albench.report.figures.curves import legend_names
from albench.report.style import GREY, Lineup

# In inches: the height of a name and of a bar, the least distance between two entrants' lines,
# and how far below the axis those lines have spread out.
_ROW, _BAR, _GAP, _SPREAD = 0.125, 0.06, 0.075, 0.14
_TOP = 0.52
_MOST_IN_A_COLUMN = 12


@styled()
def ranks(board: Leaderboard, lineup: Lineup) -> Canvas:
    """Mean ranks on an axis. The tests are those over data sets, if there are enough sets."""
    enough = len(board.datasets) >= fewest_signs(board.similar.pair_factor)
    answer = board.similar if enough else board.these
    rows = sorted(lineup.ranked, key=lambda i: board.mean_rank[i])
    names, half, means = legend_names(board), math.ceil(len(rows) / 2), board.mean_rank[rows]
    labels = [names[i] + " (failed runs)" * bool(board.failed[i]) for i in rows]
    labels = [
        f"{label}  {mean:.2f}" if place < half else f"{mean:.2f}  {label}"
        for place, (label, mean) in enumerate(zip(labels, means, strict=True))
    ]
    widths = [widest([labels[at]]) * (BOLD if i in lineup.own else 1) for at, i in enumerate(rows)]
    # A long name may extend beneath the lines of the names above it, which leaves the axis longer.
    gap = min(_GAP, 2.5 / len(rows))
    left, right = (
        0.2 + max([0, *(max(width - gap * at, min(width, 1.1)) for at, width in enumerate(side))])
        for side in (widths[:half], widths[half:][::-1])
    )
    whole = COLUMN if len(rows) <= _MOST_IN_A_COLUMN and left + right < COLUMN - 1 else PAGE
    span = whole - left - right
    low, high = 1, max(len(board.order), 2)
    if high > _MOST_IN_A_COLUMN:
        low, high = math.floor(means.min()), math.floor(means.max()) + 1
    true = (means - low) / (high - low) * span
    spread = _spread_out(true, min(gap, span / len(rows)), span)
    bars = _on_levels(groups_of(board, answer, rows))
    first = _SPREAD + _BAR * (1 + max((level for level, _ in bars), default=0)) + _ROW
    height = first + _ROW * (half - 0.4)
    note = (
        f"Critical-difference diagram of {board.measure}, with {captions.evidence(board)}. "
        f"{captions.BARS} Each pair gets {answer.test}. {captions.reminders(board, rows)}"
    )
    figure = canvas(whole, _TOP + height + 0.04, note)
    # Within the axes, positions are in inches too.
    axes = figure.panel(left, _TOP, span, height)
    axes.set(xlim=(0, span), ylim=(height, 0), yticks=[])
    _draw_axis(axes, low, high, span)
    figure.label(whole / 2, 0.1, tables.question(board, answer))
    figure.write(left + span / 2, 0.26, "mean rank by AULC", ha="center")
    for place, i in enumerate(rows):
        is_left = place < half
        level = first + _ROW * (place if is_left else len(rows) - 1 - place)
        inward = max(widths[place] + 0.2 - (left if is_left else right), 0) - 0.08
        end = inward if is_left else span - inward
        x, y = [true[place], spread[place], spread[place], end], [0, _SPREAD, level, level]
        colour = lineup.style(i).colour if i in lineup.highlighted else GREY
        axes.plot(x, y, color=colour, lw=1.4 if i in lineup.own else 0.6, clip_on=False)
        at, side = (left + end - 0.03, "right") if is_left else (left + end + 0.03, "left")
        figure.write(at, _TOP + level, labels[place], ha=side, **lineup.font(i))
    _draw_bars(axes, bars, spread)
    return figure


def groups_of(board: Leaderboard, answer: Answer, rows: list[int]) -> list[list[int]]:
    """The largest groups among ``rows``, as positions in it. Failed entrants are in none."""
    tested = [(place, i) for place, i in enumerate(rows) if not board.failed[i]]
    found = {frozenset(place for place, i in tested if i in group) for group in answer.groups}
    largest = (one for one in found if len(one) > 1 and not any(one < other for other in found))
    return sorted(map(sorted, largest))


def _on_levels(groups: list[list[int]]) -> list[tuple[int, list[int]]]:
    """Each group with the highest level on which its bar touches no earlier one."""
    bars: list[tuple[int, list[int]]] = []
    for members in groups:
        taken = {level for level, earlier in bars if earlier[-1] >= members[0]}
        bars.append((min(set(range(len(bars) + 1)) - taken), members))
    return bars


def _spread_out(positions: Floats, gap: float, span: float) -> Floats:
    """Rising positions within the span, moved at least ``gap`` apart, so that ties show as two."""
    steps = gap * np.arange(len(positions))
    slack = positions - steps
    pushed = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
    return np.asarray(np.clip(pushed / 2, 0, span - steps[-1]) + steps)


def _draw_axis(axes: Axes, low: int, high: int, span: float) -> None:
    marks = MaxNLocator(int(span / 0.16), steps=[1, 2, 5, 10], integer=True).tick_values(low, high)
    kept = [int(mark) for mark in marks if low <= mark <= high]
    axes.set_xticks([(mark - low) / (high - low) * span for mark in kept], list(map(str, kept)))
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)


def _draw_bars(axes: Axes, bars: list[tuple[int, list[int]]], x: Floats) -> None:
    pieces, widths, dots = [], [], []
    for level, members in bars:
        y = _SPREAD + _BAR * (level + 0.7)
        pieces += [[(x[one], y), (x[other], y)] for one, other in pairwise(members)]
        widths += [1.8 if other == one + 1 else 0.4 for one, other in pairwise(members)]
        dots += [(x[one], y) for one in members]
    lines = LineCollection(pieces, linewidths=widths, colors="black", zorder=3, gid="bars")
    axes.add_collection(lines, autolim=False)
    axes.plot(*np.reshape(dots, (-1, 2)).T, "ko", ms=2.6, mew=0, zorder=4, clip_on=False)
