"""Gain against a swept value: of an oracle's parameter, or of a strategy's."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.analysis.sweeps import Ablation
from albench.contracts.arrays import Floats
from albench.report import captions
from albench.report.figures.canvas import COLUMN, Canvas, canvas, styled, widest
from albench.report.figures.curves import gain_label, line_key
from albench.report.style import BASELINE, COLOURS, OWN_COLOUR, Lineup, Style
from albench.report.sweeps import oracle_sweep
from albench.report.wording import shortened

_LEFT, _TOP, _HEIGHT = 0.75, 0.08, 1.7
_WIDTH = COLUMN - _LEFT - 0.12
_BARS = "Bars are 95% intervals, corrected for the number of strategies"
_TURNED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_CUT = " With so few seeds they may run past the axes."
_MARKERS = "osD^v"
#: More lines than this would hide each other, so each variant then gets its own place.
_MOST_LINES = len(_MARKERS)


class _Axis(NamedTuple):
    """Where each distinct value lies, from 0 to 1. Only numbers are joined by lines."""

    places: dict[str, float]
    is_numeric: bool
    scale: str = ""

    @classmethod
    def of(cls, values: list[str]) -> "_Axis":
        """A linear or a logarithmic scale if that keeps the values apart, and else equal steps."""
        texts = list(dict.fromkeys(values))
        even = np.linspace(0, 1, len(texts)).tolist()
        try:
            texts = sorted(texts, key=float)
        except ValueError:
            return cls(dict(zip(texts, even, strict=True)), False)
        numbers = np.array(texts, np.float64)
        with np.errstate(all="ignore"):
            for scale, scaled in (("", numbers), (" (log scale)", np.log(numbers))):
                places = (scaled - scaled[0]) / np.ptp(scaled)
                if (np.diff(places) >= 0.3 / len(texts)).all():
                    return cls(dict(zip(texts, places.tolist(), strict=True)), True, scale)
        return cls(dict(zip(texts, even, strict=True)), True, " (not to scale)")

    def dodged(self, values: list[str], line: int, lines: int) -> Floats:
        """Each line lies a little aside, so that bars do not cover each other."""
        step = min(0.018, 0.5 * min(np.diff([*self.places.values()]), default=1) / lines)
        return np.array([self.places[one] + step * (line - (lines - 1) / 2) for one in values])


@styled()
def oracles(study: Study, boards: list[Leaderboard], lineup: Lineup) -> Canvas:
    """A line for each strategy, across the oracles of one model."""
    first, (sweep, varied) = boards[0], oracle_sweep(study, boards)
    values = [", ".join(sweep.values[board.oracle]) for board in boards]
    gains = np.stack([_gains(board) for board in boards], axis=-1)
    drawn = np.isfinite(gains[0]).any(axis=1)
    drawn[first.references] = False
    evidence = captions.evidence(first).removeprefix(captions.conditions(first))
    note = (
        f"Gain in the area under the learning curve (AULC) of {first.measure} over "
        f"{first.baseline_name}, by {varied}, with {first.model}{evidence}. {_BARS} with each "
        f"oracle.{_CUT * first.has_few_seeds} {captions.reminders(first, lineup.ranked)}"
    )
    axis = _Axis.of(values)
    figure, axes = _panel(first, axis, varied, note, line_key(first, lineup, drawn))
    for i in lineup.faint:
        _draw(axes, axis.dodged(values, 0, 1), gains[:1, i], lineup.style(i), True, "")
    rivals = [i for i in lineup.highlighted if drawn[i] and i != first.baseline]
    for line, i in reversed([*enumerate(rivals)]):
        x = axis.dodged(values, line, len(rivals))
        _draw(axes, x, gains[:, i], lineup.style(i), True, "o")
    _cut(axes, first, gains[0, lineup.ranked])
    return figure


@styled()
def sensitivity(board: Leaderboard, ablation: Ablation) -> Canvas:
    """Gain against the parameter with the most values, with a line for each setting of the rest."""
    sweep, names = ablation.sweep, captions.entrant_names(board)
    entrants = [board.strategies.index(name) for name in sweep.values]
    table = np.array([*sweep.values.values()], object)
    across = int(np.argmax([len(set(column)) for column in table.T]))
    rest = [at for at in range(len(sweep.parameters)) if at != across]
    settings = [", ".join(f"{sweep.parameters[at]}={row[at]}" for at in rest) for row in table]
    if not sweep.parameters:
        values, label = shortened([names[i] for i in entrants]), "variant"
    elif len(set(settings)) > _MOST_LINES:
        values, label = [", ".join(row) for row in table], ", ".join(sweep.parameters)
        settings = [""] * len(table)
    else:
        values, label = table[:, across].tolist(), sweep.parameters[across]
    full, lines = ablation.entrants[0], list(dict.fromkeys(settings))
    colours = [OWN_COLOUR] * (full in board.own) + COLOURS
    key: list[tuple[Artist, str]] = [
        (Line2D([], [], color=colours[line], marker=_MARKERS[line], ms=3, lw=1.2), text)
        for line, text in enumerate(shortened(lines))
        if text
    ]
    note = (
        f"Sensitivity of {names[full]}: its variants' gain in the area under the learning curve "
        f"(AULC) of {board.measure} over {board.baseline_name}, with {captions.evidence(board)}. "
        f"{_BARS}.{_CUT * board.has_few_seeds} {captions.SWEEPS}"
    )
    axis, gains = _Axis.of(values), _gains(board)
    figure, axes = _panel(board, axis, label, note, [*key, (_ring([], []), "full method")])
    for line, setting in enumerate(lines):
        members = [at for at, one in enumerate(settings) if one == setting]
        x = axis.dodged([values[at] for at in members], line, len(lines))
        own = [entrants[at] for at in members]
        _draw(axes, x, gains[:, own], Style(colours[line]), axis.is_numeric, _MARKERS[line])
        if full in own:
            axes.add_line(_ring([x[own.index(full)]], [gains[0, full]]))
    _cut(axes, board, gains[0, entrants])
    return figure


def _gains(board: Leaderboard) -> Floats:
    """Each entrant's gain over the baseline and the ends of its interval, (3, S)."""
    ends = board.these.low[:, board.baseline], board.these.high[:, board.baseline]
    return np.array([board.table.gain.sort_index(), *ends])


def _cut(axes: Axes, board: Leaderboard, gains: Floats) -> None:
    """The bars of very few seeds would flatten the lines."""
    shown = np.append(gains[np.isfinite(gains)], 0)
    if board.has_few_seeds and (span := np.ptp(shown)):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, shown.min() - span), min(high, shown.max() + span))


def _ring(x: list[float], y: list[float]) -> Line2D:
    return Line2D(x, y, ls="", marker="o", ms=8, mew=0.8, color="black", mfc="none", zorder=4)


def _panel(
    board: Leaderboard, axis: _Axis, label: str, note: str, key: list[tuple[Artist, str]]
) -> tuple[Canvas, Axes]:
    """Values that have no room side by side are turned or, if they are numbers, thinned."""
    places, texts = np.array([*axis.places.values()]), shortened(list(axis.places), 24)
    margin = 0.08 if axis.is_numeric else 0.5 / max(len(places) - 1, 1)
    inches = places * _WIDTH / (1 + 2 * margin)
    halves = np.array([widest([text]) / 2 + 0.03 for text in texts])
    is_turned = not axis.is_numeric and bool((halves[1:] + halves[:-1] > np.diff(inches)).any())
    shown = [0]
    for at in range(1, len(places)):
        room = 0.15 if is_turned else halves[at] + halves[shown[-1]]
        shown += [at] * bool(inches[at] - inches[shown[-1]] >= room)
    below = 0.42 + is_turned * (0.71 * widest(texts) - 0.03)
    figure = canvas(COLUMN, _TOP + _HEIGHT + below, note, key)
    axes = figure.panel(_LEFT, _TOP, _WIDTH, _HEIGHT)
    labels = [text if at in shown else "" for at, text in enumerate(texts)]
    axes.set_xticks(places, labels, **(_TURNED if is_turned else {}))
    axes.set_xlim(-margin, 1 + margin)
    axes.set_xlabel(shortened([label], 40)[0] + axis.scale)
    axes.axhline(0, color=BASELINE.colour, linewidth=0.8, zorder=1)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.label(_LEFT - 0.58, _TOP + _HEIGHT / 2, gain_label(board), rotation=90)
    return figure, axes


def _draw(axes: Axes, x: Floats, gains: Floats, style: Style, joined: bool, marker: str) -> None:
    """``gains`` has the points in its first row, and any ends of their bars in two more."""
    order = np.argsort(x)
    x, (gain, *ends) = x[order], np.where(np.isfinite(gains), gains, np.nan)[:, order]
    dashes = (0, style.dashes) if style.dashes else "-"
    width = style.width if joined else 0
    axes.plot(x, gain, color=style.colour, ls=dashes, lw=width, marker=marker, ms=3)
    if ends:
        axes.vlines(x, *ends, color=style.colour, linewidth=0.8)
