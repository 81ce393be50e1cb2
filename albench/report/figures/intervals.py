"""The figures of the tests: a row for each entrant, with its interval and its groups."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from albench.analysis.budgets import mean_gain_curve
from albench.analysis.findings import BETTER, EQUAL, FAILED, INCONCLUSIVE, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.analysis.study import Study
from albench.contracts.arrays import Floats
from albench.report import captions, tables
from albench.report.figures.canvas import COLUMN, PAGE, Canvas, canvas, shortened, styled, widest
from albench.report.figures.curves import (
    band_note,
    draw_curves,
    fit_to_ranked,
    gain_label,
    legend_names,
    line_key,
)
from albench.report.style import BASELINE, Lineup

_ROW = 0.13
_MOST_IN_A_COLUMN = 12
_GREY, _RULE = "#858585", "#ECECEC"
_REFERENCE = "reference"
#: For each outcome against the baseline: the marker, whether it is filled, and what it means.
_MARKS = {
    BETTER: (">", True, "better"),
    WORSE: ("<", True, "worse"),
    EQUAL: ("s", True, "equal within {margin:.2g}"),
    INCONCLUSIVE: ("o", False, "inconclusive"),
    FAILED: ("x", True, "failed runs: no test"),
    _REFERENCE: ("D", False, "reference"),
    "": ("o", True, "baseline"),
}


@styled()
def overview(study: Study, board: Leaderboard, lineup: Lineup) -> Canvas:
    """All data sets in one picture: the mean lead over the baseline, and the tests of it."""
    rows, answers = lineup.ranked + lineup.references, tables.questions(board)
    outcomes = [
        [_REFERENCE if i in board.references else one.outcome[i, board.baseline] for i in rows]
        for one in answers
    ]
    key: list[tuple[Artist, str]] = [
        (_mark([], [], outcome, BASELINE.colour), meaning.format(margin=board.margin))
        for outcome, (_, _, meaning) in _MARKS.items()
        if outcome not in ("", _REFERENCE) and any(outcome in found for found in outcomes)
    ]
    note = (
        f"Gain in {board.measure} over {board.baseline_name}, with {captions.evidence(board)}. "
        f"Above, its mean over seeds and data sets. {band_note(lineup)} Below, the gain in the "
        "area under the learning curve (AULC), with 95% intervals that are corrected for the "
        f"number of strategies. {captions.reminders(board, rows)}"
    )
    top, height = 2.6, _ROW * (len(rows) + 0.5)
    figure = canvas(PAGE, top + height + 0.42, note, key)
    _draw_mean_curves(figure, study, board, lineup)
    left = _write_names(figure, board, rows, top)
    width, table = (PAGE - left) / len(answers), board.table.loc[rows]
    for number, (answer, found) in enumerate(zip(answers, outcomes, strict=True)):
        axes = _panel(figure, answer, len(rows), (left + number * width, top, width - 0.2))
        gains = (table.gain if answer is board.these else table.similar_gain).to_numpy()
        ends = answer.low[rows, board.baseline], answer.high[rows, board.baseline]
        axes.axvline(0, color=BASELINE.colour, linewidth=0.6)
        near = _note_far_references(axes, gains, ends, len(lineup.ranked))
        _draw_rows(axes, near, ends, found, _colours(lineup, rows))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.set_xlabel(captions.gain(board, answer))
    return figure


def _note_far_references(
    axes: Axes, gains: Floats, ends: tuple[Floats, Floats], ranked: int
) -> Floats:
    """Writes out the gains of references that would squash the intervals, and returns the rest."""
    reach = np.ma.masked_invalid(np.concatenate([gains[:ranked], *ends, [0]]))
    far = gains > reach.max() + 0.5 * (reach.ptp() or np.inf)
    for row in np.flatnonzero(far).tolist():
        place: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "ha": "right",
            "va": "center",
        }
        ground = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        axes.text(1, row, f"{gains[row]:+.3g} →", bbox=ground, **place)
    return np.where(far, np.nan, gains)


def _draw_mean_curves(figure: Canvas, study: Study, board: Leaderboard, lineup: Lineup) -> None:
    curve = mean_gain_curve(board.datasets)
    drawn = np.any([one.finished for one in board.datasets], axis=0)
    handles, names = zip(*line_key(board, lineup, drawn), strict=True)
    axes = figure.panel(0.75, 0.2, PAGE - 1.3 - widest(names), 1.75)
    draw_curves(axes, curve.axis, (curve.mean, curve.half), lineup, drawn)
    fit_to_ranked(axes, (curve.mean, curve.half), lineup)
    title = f"Mean over {len(board.datasets)} data sets"
    axes.set_title(title if len(board.datasets) > 1 else shortened([board.datasets[0].name])[0])
    axes.set_xlabel(captions.spent(study, curve.relative))
    figure.label(0.17, 1.08, gain_label(board), rotation=90)
    spacing = min(0.5, 18 / len(names) - 1)
    beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handlelength": 2.6}
    axes.legend(handles, names, labelspacing=max(spacing, 0), **beside)


@styled()
def ranks(board: Leaderboard, lineup: Lineup) -> Canvas:
    """For each question: every entrant's rank with its interval, and the groups."""
    answers, size = tables.questions(board), len(board.order)
    note = (
        f"Ranks by {board.measure}, with {captions.evidence(board)}. {captions.RANKS} "
        f"{captions.GROUPS} {captions.reminders(board, lineup.ranked)}"
    )
    rows, top = lineup.ranked, 0.22
    whole = COLUMN if len(answers) == 1 and len(rows) <= _MOST_IN_A_COLUMN else PAGE
    figure = canvas(whole, top + _ROW * (len(rows) + 0.5) + 0.36, note)
    left = _write_names(figure, board, rows, top, 26 if whole == COLUMN else 36)
    width = (whole - left) / len(answers)
    for number, answer in enumerate(answers):
        groups = shown_groups(answer, rows)
        gap = min(0.09, 0.35 * width / len(groups))
        inner = width - gap * len(groups) - 0.25
        axes = _panel(figure, answer, len(rows), (left + number * width, top, inner))
        _draw_groups(axes, groups, 1 + (0.1 + gap * np.arange(len(groups))) / inner, 50 * gap)
        marks = [FAILED if board.failed[i] else "" for i in rows]
        ends = answer.rank_low[rows], answer.rank_high[rows]
        _draw_rows(axes, answer.rank[rows], ends, marks, _colours(lineup, rows))
        room = inner / 0.18
        step = next((step for step in (1, 2, 5, 10, 20, 50) if size <= room * step), size)
        axes.set_xticks(sorted({1, *range(3 if step == 2 else step, size + 1, step)}))
        axes.set(xlim=(1 - 0.06 * size, 1.06 * size), xlabel=f"rank of {size}")
    return figure


def _colours(lineup: Lineup, rows: list[int]) -> list[str]:
    return [lineup.style(i).colour if i in lineup.highlighted else _GREY for i in rows]


def _write_names(
    figure: Canvas, board: Leaderboard, rows: list[int], top: float, most: int = 36
) -> float:
    """Returns where the names end."""
    names = legend_names(board, most)
    right = widest([names[i] for i in rows]) + 0.12
    for row, i in enumerate(rows):
        figure.write(right - 0.05, top + _ROW * (row + 0.75), names[i], ha="right")
    return right


def _panel(figure: Canvas, answer: Answer, rows: int, place: tuple[float, float, float]) -> Axes:
    """Axes with a faint line for each row. ``place`` is their left, top and width."""
    axes = figure.panel(*place, _ROW * (rows + 0.5))
    axes.set(ylim=(rows - 0.25, -0.75), yticks=[], title=answer.title)
    axes.spines["left"].set_visible(False)
    axes.hlines(range(rows), 0, 1, _RULE, lw=0.5, zorder=0, transform=axes.get_yaxis_transform())
    return axes


def _draw_groups(axes: Axes, groups: list[list[int]], columns: Floats, size: float) -> None:
    """A column of dots for each group. ``columns`` are in shares of the axes' width, beyond it."""
    outside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "clip_on": False}
    axes.hlines(sorted(set().union(*groups)), 1, columns[-1], _RULE, lw=0.5, zorder=0, **outside)
    firsts, lasts = np.transpose([(members[0], members[-1]) for members in groups])
    axes.vlines(columns, firsts, lasts, "#BBB", lw=0.6, **outside)
    dots = [(x, row) for x, members in zip(columns, groups, strict=True) for row in members]
    look: dict[str, Any] = {"color": "#222", "ms": min(3, size), "mew": 0}
    axes.plot(*np.transpose(dots), "o", gid="groups", **look, **outside)


def shown_groups(answer: Answer, rows: list[int]) -> list[list[int]]:
    """The groups as row numbers, without those that the missing entrants make redundant."""
    found = {frozenset(rows.index(i) for i in group if i in rows) for group in answer.groups}
    return sorted(sorted(one) for one in found if not any(one < other for other in found))


def _mark(x: list[float], y: list[float], outcome: str, colour: str) -> Line2D:
    marker, filled, _ = _MARKS[outcome]
    size, face = 4 if marker in "<>" else 3.3, colour if filled else "white"
    return Line2D(x, y, ls="", marker=marker, ms=size, mew=0.7, color=colour, mfc=face, zorder=3)


def _draw_rows(
    axes: Axes, values: Floats, ends: tuple[Floats, Floats], outcomes: list[str], colours: list[str]
) -> None:
    lows, highs = np.where(np.isfinite(ends), ends, np.nan)
    axes.hlines(range(len(values)), lows, highs, colours, lw=1.1)
    for row, (value, outcome, colour) in enumerate(zip(values, outcomes, colours, strict=True)):
        axes.add_line(_mark([value], [row], outcome, colour))
    axes.margins(x=0.06)
