"""A figure of a paper's width, laid out in inches from the top down.

Matplotlib's own layout engines draw a figure once more to measure it, which doubles its cost.
No pyplot is used, so no display is needed and no global setting changes.
"""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from albench.report.figures.fonts import families
from albench.report.wording import printable

#: The widths of a paper's text and of one of its two columns, in inches.
PAGE, COLUMN = 6.5, 3.25
#: The size of all but the axes' labels, in points.
SMALL = 7
#: How much wider bold type is.
BOLD = 1.17
OWN = "own"
_EDGE = 0.05
_LINE = 0.125

_SETTINGS = {
    # Names are users' text, so a $ in one starts no formula.
    "text.parse_math": False,
    # Hinting would make text wider in a PNG than it was measured.
    "text.hinting": "no_hinting",
    "font.size": SMALL,
    "axes.labelsize": 8,
    "axes.titlesize": 8,
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "legend.frameon": False,
    "savefig.dpi": 160,
    # Publishers refuse matplotlib's default, Type 3.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Under albench's settings alone: the margins would not hold a user's larger fonts."""
    with (
        style.context(["default", _SETTINGS, {"font.family": families()}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Canvas(Figure):
    """It keeps its fonts and settings when the user saves it.

    A note at the foot explains its marks. A PDF leaves that out, since a paper has its own caption.
    """

    note = ""
    _footer: Sequence[Text] = ()

    def add_note(self, note: str, lines: list[str]) -> None:
        """``lines`` are the note, wrapped."""
        top = self.get_figheight() - _EDGE - _LINE * len(lines)
        self.note = note
        self._footer = [
            self.write(_EDGE, top + _LINE * (number + 0.5), line, color="#555555")
            for number, line in enumerate(lines)
        ]

    def savefig(self, fname: Any, **options: Any) -> None:
        hidden: Sequence[Text] = ()
        if (options.get("format") or str(fname).rpartition(".")[2]).lower() == "pdf":
            hidden = self._footer
            above = Bbox.from_extents(0, _LINE * len(hidden), *self.get_size_inches())
            options = {"bbox_inches": above, **options}
        for line in hidden:
            line.set_visible(False)
        try:
            with styled():
                super().savefig(fname, **options)
        finally:
            for line in hidden:
                line.set_visible(True)

    def render(self, kind: str) -> bytes:
        """As png or pdf. It carries no date, so equal figures give equal files."""
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, metadata={"CreationDate": None})
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png")

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self.get_size_inches()
        return self.add_axes(
            (left / across, 1 - (top + height) / down, width / across, height / down)
        )

    def write(self, left: float, top: float, text: str, **options: Any) -> Text:
        across, down = self.get_size_inches()
        return self.text(left / across, 1 - top / down, text, **{"va": "center", **options})

    def label(self, left: float, top: float, text: str, rotation: float = 0) -> None:
        """The label of an axis that several panels may share, centred on that point."""
        self.write(
            left,
            top,
            "\n".join(map(printable, text.split("\n"))),
            ha="center",
            size=8,
            rotation=rotation,
        )


def canvas(
    width: float, height: float, note: str, key: Sequence[tuple[Artist, str]] = ()
) -> Canvas:
    """A figure with ``height`` inches free at the top, and a legend and a note below them."""
    note = " ".join(printable(note).split())
    lines = _wrapped(note, 0.99 * width - 2 * _EDGE)
    columns = _legend_columns([text for _, text in key], width - 2 * _EDGE)
    legend_height = -(-len(key) // columns) * 0.15 + 0.06 if key else 0
    whole = height + legend_height + _LINE * len(lines) + 2 * _EDGE
    figure = Canvas((width, whole))
    if key:
        handles, texts = zip(*key, strict=True)
        spacing: dict[str, Any] = {"handlelength": 2.6, "columnspacing": 1.4, "labelspacing": 0.45}
        anchor: dict[str, Any] = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 1 - height / whole),
        }
        legend = figure.legend(handles, texts, ncols=columns, borderaxespad=0, **spacing, **anchor)
        mark_own(legend, handles)
    figure.add_note(note, lines)
    return figure


def mark_own(legend: Legend, handles: Sequence[Artist]) -> None:
    """Makes the names bold whose handles have the ID `OWN`."""
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        if handle.get_gid() == OWN:
            text.set_fontweight("bold")


def _wrapped(text: str, width: float) -> list[str]:
    letters = int(len(text) * width / text_width(text)) if text else 1
    while widest(lines := textwrap.wrap(text, letters)) > width:
        letters -= 2
    return lines


def _legend_columns(texts: list[str], width: float) -> int:
    """As many columns as give the fewest rows that fit."""
    for rows in range(1, len(texts)):
        columns = [texts[first : first + rows] for first in range(0, len(texts), rows)]
        # Matplotlib may break the columns one entry earlier, for which there is some room.
        if sum(BOLD * widest(column) + 0.45 for column in columns) <= width:
            return len(columns)
    return 1


@lru_cache(4096)
def text_width(text: str) -> float:
    """In inches, at the small size."""
    font = FontProperties(size=SMALL)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) / 72


def widest(texts: Sequence[str]) -> float:
    return max(map(text_width, texts), default=0.0)
