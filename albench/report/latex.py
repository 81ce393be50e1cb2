"""Sets tables in LaTeX with booktabs, cut into parts that fit a page; and figures' captions."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from albench.report.wording import MISSING, OWN_MARK, printable

_SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*-`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "±": r"$\pm$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    MISSING: "--",
    OWN_MARK: r"$\triangleright$",
}
# The accents that pdfLaTeX knows without a package.
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")

_OPENING = r"""% Compile this file alone, or \input it in a document that loads PACKAGE.
\ifdefined\section \def\albenchend{}\else
\documentclass{article}\usepackage[margin=2.5cm]{geometry}\usepackage{booktabs,graphicx}
\begin{document}\def\albenchend{\end{document}}\fi
"""
_FITTING = r"""% Centres a table. One that is wider than the text shrinks, if graphicx is loaded.
\providecommand{\albenchfit}[1]{\par\medskip\sbox0{#1}\noindent\makebox[\linewidth]{%
\ifdim\wd0>\linewidth\ifdefined\resizebox\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\else\usebox0\fi}\par}
"""

# In points, for 8-point type: the widths of a page's text and of a column, the space between
# two cells, and the widths at which names wrap in the first column and in the head.
_PAGE, _COLUMN, _GAP, _NAME, _HEADING = 470, 225, 7, 100, 56
_LINES_ON_A_PAGE = 46
_ONE_COLUMN = r"\ifdim\linewidth<3.25in \linewidth\else 3.25in\fi"
# LaTeX holds back only so many floats that have found no place yet.
_MOST_FLOATS = 12


class Cell(NamedTuple):
    """``spread`` follows the text after a ±, in smaller type."""

    text: str
    spread: str = ""
    bold: bool = False


class Picture(NamedTuple):
    """``name`` is that of its PDF, without the suffix. A ``wide`` one spans both columns."""

    name: str
    caption: str
    wide: bool


@dataclass
class Table:
    """All text is plain. The first cell of each row names it.

    Attributes:
        groups: For each column, a heading that it shares with its neighbours; or nothing at all.
        footer: How many of the last rows stand below a rule.
    """

    caption: str
    header: list[str]
    rows: list[list[Cell]]
    groups: list[str] = field(default_factory=list)
    footer: int = 0

    @property
    def fits(self) -> bool:
        """Whether all its columns fit side by side."""
        return sum(_widths(self)) <= _PAGE


def escaped(text: str) -> str:
    return "".join(_SPECIAL.get(character, character) for character in _for_pdflatex(text))


def _for_pdflatex(text: str) -> str:
    """With its code point in place of each character that pdfLaTeX cannot set."""

    def known(character: str) -> bool:
        base, *accents = list(unicodedata.normalize("NFD", character))
        latin = base.isascii() and ord(character) < 0x180 and _ACCENTS.issuperset(accents)
        return latin or character in _SPECIAL or character in "ßæøłœÆØŁŒ"

    if text.isascii():
        return printable(text)
    characters = unicodedata.normalize("NFC", printable(text))
    return "".join(one if known(one) else f"[U+{ord(one):04X}]" for one in characters)


def as_latex(tables: list[Table], label: str = "") -> str:
    """A file that compiles alone or by \\input. The first table gets the ``label``."""
    floats: list[str] = []
    for table in tables:
        kind = "table" if sum(_widths(table)) <= _COLUMN else "table*"
        for number, tabulars in enumerate(_pages(table)):
            caption = f"{table.caption.partition('. ')[0]}, continued." if number else table.caption
            lines = [
                rf"\begin{{{kind}}}[tp]",
                rf"\caption{{{escaped(caption)}}}",
                *([rf"\label{{{label}}}"] if label and not floats else []),
                r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3.5pt}",
                *tabulars,
                rf"\end{{{kind}}}",
            ]
            floats.append("\n".join(lines) + "\n")
    return _file("booktabs", _FITTING, floats)


def figures_as_latex(pictures: list[Picture]) -> str:
    """A float for each. It needs no definition, so that it can be copied into a paper alone."""
    floats = []
    for name, caption, wide in pictures:
        kind, width = ("figure*", r"\linewidth") if wide else ("figure", _ONE_COLUMN)
        size = rf"width={{{width}}},height=0.8\textheight,keepaspectratio"
        lines = [
            rf"\begin{{{kind}}}[tp]\centering",
            rf"\includegraphics[{size}]{{{name}.pdf}}",
            rf"\caption{{{escaped(caption)}}}",
            rf"\label{{fig:{name}}}",
            rf"\end{{{kind}}}",
        ]
        floats.append("\n".join(lines) + "\n")
    return _file("graphicx", "", floats)


def _file(package: str, definitions: str, floats: list[str]) -> str:
    parts = (floats[at : at + _MOST_FLOATS] for at in range(0, len(floats), _MOST_FLOATS))
    body = "\\clearpage\n".join(map("\n".join, parts)) or "No run finished.\n"
    return f"{_OPENING.replace('PACKAGE', package)}{definitions}\n{body}\n\\albenchend\n"


def _pages(table: Table) -> list[list[str]]:
    """The tabulars of each page. A table may be cut between rows and between columns."""
    heights = [len(_wrapped(row[0].text, _NAME)) for row in table.rows]
    pages: list[list[str]] = []
    used = _LINES_ON_A_PAGE
    for rows in _split_evenly(heights, _LINES_ON_A_PAGE - 5):
        for columns in _column_parts(table):
            height = 5 + sum(heights[row] for row in rows)
            if used + height > _LINES_ON_A_PAGE:
                pages.append([])
                used = 0
            pages[-1].append(_tabular(table, rows, [0, *columns]))
            used += height
    return pages


def _column_parts(table: Table) -> list[list[int]]:
    """Columns that share a heading stay together, unless they alone are too wide."""
    widths, columns = _widths(table), range(1, len(table.header))
    room = _PAGE - widths[0]
    units: list[list[int]] = []
    for _, found in itertools.groupby(columns, table.groups.__getitem__ if table.groups else None):
        group = list(found)
        units += [group] if sum(widths[c] for c in group) <= room else [[c] for c in group]
    runs = _split_evenly([sum(widths[c] for c in unit) for unit in units], room)
    return [[column for unit in run for column in units[unit]] for run in runs]


def _split_evenly(sizes: list[float] | list[int], room: float) -> list[list[int]]:
    """Consecutive positions in as few parts as fit the room, each about equally full."""

    def cut(limit: float) -> list[list[int]]:
        runs: list[list[int]] = [[]]
        for position, size in enumerate(sizes):
            if runs[-1] and sum(sizes[i] for i in runs[-1]) + size > limit:
                runs.append([])
            runs[-1].append(position)
        return runs

    fewest = len(cut(room))
    tighter = (cut(room * share / 20) for share in range(10, 21))
    return next(runs for runs in tighter if len(runs) == fewest)


def _tabular(table: Table, rows: list[int], columns: list[int]) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [rf"\albenchfit{{\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}", r"\toprule"]
    if table.groups:
        spans, rules, first = [""], "", 2
        for name, members in itertools.groupby(table.groups[c] for c in columns[1:]):
            count = len(list(members))
            spans.append(rf"\multicolumn{{{count}}}{{c}}{{{_stacked(name, 44 * count, 'b', 'c')}}}")
            rules += rf"\cmidrule(lr){{{first}-{first + count - 1}}}"
            first += count
        lines += [line(spans), rules]
    heads = [_stacked(table.header[c], _HEADING, "b", "r") for c in columns[1:]]
    lines += [line([escaped(table.header[0]), *heads]), r"\midrule"]
    for row in rows:
        if row == len(table.rows) - table.footer:
            lines.append(r"\midrule")
        label, *cells = (table.rows[row][column] for column in columns)
        lines.append(line([_stacked(label.text, _NAME, "t", "l"), *map(_number, cells)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}"])


def _number(cell: Cell) -> str:
    text = escaped(cell.text).replace("{-}", "$-$")
    spread = rf"{{\fontsize{{6}}{{7}}\selectfont$\pm${escaped(cell.spread)}}}"
    return (rf"\textbf{{{text}}}" if cell.bold else text) + (spread if cell.spread else "")


def _stacked(text: str, room: float, anchor: str, side: str) -> str:
    """A name or a heading, on several lines if need be. The user's own strategy is bold."""
    lines = list(map(escaped, _wrapped(text, room)))
    if text.startswith(OWN_MARK):
        lines = [rf"\textbf{{{line}}}" for line in lines]
    if len(lines) == 1:
        return lines[0]
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _wrapped(text: str, room: float) -> list[str]:
    """Specs hold few spaces, so a line may also end after their punctuation."""
    lines = [""]
    for piece in re.findall(r"\(?[^ _/,(-]{1,14}[ _/,(-]?|.", _for_pdflatex(text)):
        if lines[-1] and _width(lines[-1] + piece) > room:
            lines.append("")
        lines[-1] += piece
    return lines


def _widths(table: Table) -> list[float]:
    def widest(texts: list[str], room: float) -> float:
        return max(_width(line) for text in texts for line in _wrapped(text, room))

    def of_number(cell: Cell) -> float:
        spread = 0.85 * _width(f"±{cell.spread}") if cell.spread else 0
        return _width(cell.text) * (1.15 if cell.bold else 1) + spread

    names = widest([table.header[0], *(row[0].text for row in table.rows)], _NAME)
    numbers = [
        max([widest([heading], _HEADING), *(of_number(row[column]) for row in table.rows)])
        for column, heading in enumerate(table.header[1:], 1)
    ]
    return [width + _GAP for width in (names, *numbers)]


def _width(text: str) -> float:
    """Roughly, in Computer Modern, which is wider than the fonts that most publishers use."""
    return sum(
        2.9 if one in " .,:;()[]_-fijlrst" else 6.7 if one in "mw+±=<>%" or one.isupper() else 4.3
        for one in text
    )
