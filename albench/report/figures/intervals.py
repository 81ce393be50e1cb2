"""The overview: the mean gain curve, and a row for each entrant with its interval."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from albench.analysis.budgets import mean_gain_curve
from albench.analysis.findings import BETTER, EQUAL, FAILED, INCONCLUSIVE, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.contracts.arrays import Floats
from albench.report import captions, tables
from albench.report.figures.canvas import (
    BOLD,
    COLUMN,
    PAGE,
    Canvas,
    canvas,
    mark_own,
    styled,
    widest,
)
from albench.report.figures.curves import (
    band_note,
    draw_curves,
    fit_to_ranked,
    gain_label,
    legend_names,
    line_key,
)
from albench.report.style import BASELINE, GREY, Lineup
from albench.report.wording import shortened

_ROW = 0.13
_CURVES_LEFT = 0.75
_RULE = "#ECECEC"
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
    cut_off = "A reference's curve may run off the top. " if lineup.references else ""
    note = (
        f"Gain in {board.measure} over {board.baseline_name}, with {captions.evidence(board)}. "
        f"Above, its mean over seeds and data sets. {band_note(lineup, board.datasets)} "
        f"{cut_off}Below, the gain in the area under the learning curve (AULC), with 95% intervals "
        f"that are corrected for the number of strategies. {captions.reminders(board, rows)}"
    )
    names = legend_names(board)
    left = 0.12 + max(widest([names[i]]) * (BOLD if i in lineup.own else 1) for i in rows)
    # A few rows with short names fit a column, where their colours serve as the curves' legend.
    fits = left < 1.3 and widest(gain_label(board).split("\n")) < 1.5
    is_narrow = fits and len(answers) == 1 and not lineup.faint and not lineup.references
    whole, top = (COLUMN, 2.3) if is_narrow else (PAGE, 2.6)
    figure = canvas(whole, top + _ROW * (len(rows) + 0.5) + 0.42, note, key)
    left = max(left, _CURVES_LEFT)
    _draw_mean_curves(figure, study, board, lineup, top - 0.85, left if is_narrow else None)
    for row, i in enumerate(rows):
        figure.write(left - 0.05, top + _ROW * (row + 0.75), names[i], ha="right", **lineup.font(i))
    width, table = (whole - left) / len(answers), board.table.loc[rows]
    colours = [lineup.style(i).colour if i in lineup.highlighted else GREY for i in rows]
    for number, (answer, found) in enumerate(zip(answers, outcomes, strict=True)):
        axes = _panel(
            figure,
            tables.question(board, answer),
            len(rows),
            (left + number * width, top, width - 0.2),
        )
        gains = (table.gain if answer is board.these else table.similar_gain).to_numpy()
        ends = answer.low[rows, board.baseline], answer.high[rows, board.baseline]
        axes.axvline(0, color=BASELINE.colour, linewidth=0.6)
        near = _note_far_references(axes, gains, ends, len(lineup.ranked))
        _draw_rows(axes, near, ends, found, colours)
        for row in (rows.index(i) for i in lineup.own):
            axes.axhspan(row - 0.5, row + 0.5, color=colours[row], alpha=0.1, lw=0, zorder=0)
        axes.xaxis.set_major_locator(MaxNLocator(min(6, int(2 * width)), steps=[1, 2, 5, 10]))
        axes.set_xlabel(captions.gain(board, answer))
    return figure


def _note_far_references(
    axes: Axes, gains: Floats, ends: tuple[Floats, Floats], ranked: int
) -> Floats:
    """Writes out the gains of references that would squash the intervals, and returns the rest."""
    shown = np.ma.masked_invalid(np.concatenate([gains[:ranked], *ends, [0]]))
    far = gains > shown.max() + 0.5 * (shown.ptp() or np.inf)
    for row in np.flatnonzero(far).tolist():
        place: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "ha": "right",
            "va": "center",
        }
        ground = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        axes.text(1, row, f"{gains[row]:+.3g} →", bbox=ground, **place)
    return np.where(far, np.nan, gains)


def _draw_mean_curves(
    figure: Canvas,
    study: Study,
    board: Leaderboard,
    lineup: Lineup,
    height: float,
    left: float | None,
) -> None:
    """Given ``left``, the panel lines up with the rows below it. Otherwise it has a legend."""
    curve = mean_gain_curve(board.datasets)
    drawn = np.any([one.finished for one in board.datasets], axis=0)
    handles, names = zip(*line_key(board, lineup, drawn), strict=True)
    width = COLUMN - left - 0.2 if left else PAGE - 1.3 - BOLD * widest(names)
    axes = figure.panel(left or _CURVES_LEFT, 0.2, width, height)
    draw_curves(axes, curve.axis, curve.band, lineup, drawn)
    fit_to_ranked(axes, curve.band, lineup)
    title = f"Mean over {len(board.datasets)} data sets"
    axes.set_title(title if len(board.datasets) > 1 else shortened([board.datasets[0].name])[0])
    axes.set_xlabel(captions.spent(study, curve.relative))
    figure.label((left or _CURVES_LEFT) - 0.58, 0.2 + height / 2, gain_label(board), rotation=90)
    if not left:
        spacing = max(min(0.5, 18 / len(names) - 1), 0)
        beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        legend = axes.legend(handles, names, labelspacing=spacing, handlelength=2.6, **beside)
        mark_own(legend, handles)


def _panel(figure: Canvas, title: str, rows: int, place: tuple[float, float, float]) -> Axes:
    """Axes with a faint line for each row. ``place`` is their left, top and width."""
    axes = figure.panel(*place, _ROW * (rows + 0.5))
    axes.set(ylim=(rows - 0.25, -0.75), yticks=[], title=title)
    axes.spines["left"].set_visible(False)
    axes.hlines(range(rows), 0, 1, _RULE, lw=0.5, zorder=0, transform=axes.get_yaxis_transform())
    return axes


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
