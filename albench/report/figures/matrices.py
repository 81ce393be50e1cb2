"""Every entrant against every other."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, Rectangle
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from albench.analysis.findings import BETTER, EQUAL, FAILED, INCONCLUSIVE, WORSE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.penalties import METHOD, column_means, penalty_matrix
from albench.report import captions
from albench.report.figures.canvas import (
    BOLD,
    COLUMN,
    PAGE,
    SMALL,
    Canvas,
    canvas,
    styled,
    widest,
)
from albench.report.style import Lineup
from albench.report.wording import shortened

_OUTCOMES = {
    BETTER: ("#92C5E8", "row is better"),
    WORSE: ("#F5B58A", "row is worse"),
    EQUAL: ("#CFE8CF", "equal within {margin:.2g}"),
    INCONCLUSIVE: ("#EEEEEE", "inconclusive"),
    FAILED: ("#BBBBBB", "failed runs: no test"),
}
_SMALLEST_TEXT = 4


@styled()
def wins(board: Leaderboard, lineup: Lineup) -> Canvas:
    """The outcome of each pair, and on how many data sets the row ranks above the column."""
    pairs = np.ix_(lineup.ranked, lineup.ranked)
    outcomes, similar = board.these.outcome[pairs], board.similar.outcome[pairs]
    arrows = np.select([similar == BETTER, similar == WORSE], ["↑", "↓"], "")
    texts = np.where(outcomes == "", "", np.char.add(board.wins[pairs].astype(str), arrows))
    colours = np.ones((*outcomes.shape, 4))
    key: list[tuple[Artist, str]] = []
    for outcome, (colour, meaning) in _OUTCOMES.items():
        if (outcomes == outcome).any():
            colours[outcomes == outcome] = to_rgba(colour)
            key.append((Patch(color=colour), meaning.format(margin=board.margin)))
    note = (
        f"Every pair by {board.measure}, with {captions.evidence(board)}. Colours are the tests on "
        "these data sets. Numbers count the data sets on which the row ranks above the column."
    )
    if (arrows != "").any():
        note += " ↑ and ↓ mark a row that is better or worse on data like these."
    return _matrix(board, lineup, colours, texts, note, key)


@styled()
def penalties(board: Leaderboard, lineup: Lineup) -> Canvas:
    """In how much of the rounds the row leads the column, with the columns' means below."""
    square = penalty_matrix(board)[np.ix_(lineup.ranked, lineup.ranked)]
    values = np.vstack([square, column_means(square)])
    digits = 2 if len(board.datasets) < 10 and len(square) <= 16 else 1
    texts = np.where(np.isnan(values), "", np.char.mod(f"%.{digits}f", values))
    colours = colormaps["Blues"](0.05 + 0.55 * values / (np.nanmax(values) or 1))
    note = f"Penalty matrix of {board.measure} with {captions.evidence(board)}. {METHOD}"
    return _matrix(board, lineup, colours, texts, note, [])


def _matrix(
    board: Leaderboard,
    lineup: Lineup,
    colours: Any,
    texts: Any,
    note: str,
    key: list[tuple[Artist, str]],
) -> Canvas:
    """A last row beyond the square holds the columns' means."""
    rows, size = texts.shape
    short = shortened(captions.entrant_names(board), 30)
    names = [short[i] for i in lineup.ranked] + ["column mean"] * (rows - size)
    fonts = [lineup.font(i) for i in lineup.ranked] + [{}] * (rows - size)
    widths = [widest([name]) * (BOLD if fonts[at] else 1) for at, name in enumerate(names)]
    left, longest = max(widths) + 0.12, max(widths[:size])
    width = COLUMN if left + 0.25 * size <= COLUMN else PAGE
    across = min(0.55, (width - left - 0.05) / size)
    down = min(0.2, across, 6.6 / rows)
    is_upright = longest > across - 0.04
    top = 0.1 + (longest if is_upright else 0.1)
    left += (width - 0.05 - left - across * size) / 2
    figure = canvas(width, top + down * rows + 0.08, note, key)
    axes = figure.panel(left, top, across * size, down * rows)
    axes.pcolormesh(colours, edgecolors="white", linewidth=0.4)
    axes.axhline(size, color="white", linewidth=2.5)
    axes.set(ylim=(rows, 0), xticks=[], yticks=[], frame_on=False)
    points = min(SMALL, 60 * down)
    turned: dict[str, Any] = {"ha": "center", "va": "bottom", "rotation": 90 * is_upright}
    for at, (name, font) in enumerate(zip(names, fonts, strict=True)):
        figure.write(left - 0.05, top + down * (at + 0.5), name, ha="right", size=points, **font)
        if at < size:
            figure.write(
                left + across * (at + 0.5), top - 0.04, name, size=points, **turned, **font
            )
        if font and len(lineup.own) < size - 1:
            frame = {"fill": False, "color": font["color"], "lw": 0.8, "clip_on": False}
            axes.add_artist(Rectangle((0, at), size, 1, **frame))
    # As outlines in one collection, since hundreds of separate texts take seconds to draw.
    distinct = sorted(set(texts.flat) - {""})
    points = SMALL * min(1, 0.88 * across / (widest(distinct) or 1))
    if distinct and points >= _SMALLEST_TEXT:
        outlines = {
            text: TextPath((-36 * widest([text]) * points / SMALL, -0.36 * points), text, points)
            for text in distinct
        }
        filled = np.argwhere(texts != "")
        numbers = PathCollection(
            [outlines[texts[row, column]] for row, column in filled],
            offsets=filled[:, ::-1] + 0.5,
            offset_transform=axes.transData,
            transform=Affine2D().scale(1 / 72) + figure.dpi_scale_trans,
            facecolors="black",
            linewidths=0,
        )
        axes.add_collection(numbers, autolim=False)
    return figure
