"""The verdict and the leaderboard for a terminal, a pipe or ``print``. The files hold the rest."""

import io
import shutil
import sys
import textwrap
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.analysis.sweeps import oracle_boards
from albench.report import captions, tables
from albench.report.advice import advice
from albench.report.notes import notes
from albench.report.style import families
from albench.report.sweeps import sweep_tables
from albench.report.tables import TextTable
from albench.report.verdict import headline, paragraphs, place_of, precision, problems
from albench.report.wording import OWN_MARK, listing, ordinal, printable, shortened

# A screen, and the number of entrants above which a table shows only the rows that matter most.
_COLUMNS, _LINES = 100, 24
_MOST_ROWS, _BEST = 12, 3
_IN_FILES_ONLY = "Mean rank", "W/T/L", "Group", "Seeds needed"


def as_text(study: Study) -> str:
    """Tables fold their names to fit a terminal. In a pipe every row stays on one line."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    console = Console(file=io.StringIO(), width=max(width, _COLUMNS), color_system=None)
    own = captions.own_names(study)

    def say(text: str) -> None:
        console.print(Text(printable(text)), width=min(width, _COLUMNS), soft_wrap=width == 1000)

    def show(table: TextTable) -> None:
        console.print()
        say(table.title)
        console.print(_grid(table, own))
        if table.note:
            say(table.note)

    for paragraph in _verdict(study):
        say(paragraph)
    hidden: set[str] = set()
    # One table of gains by oracle stands for their leaderboards.
    by_oracle = [board for boards in oracle_boards(study.ranking_boards) for board in boards]
    for board in study.ranking_boards:
        shown = _rows_shown(board)
        names = captions.entrant_names(board)
        if len(shown) < len(board.order):
            kept = {*shown, *board.own}.union(*board.sweeps.values())
            hidden.update(printable(name) for i, name in enumerate(names) if i not in kept)
        if board in by_oracle:
            continue
        show(_leaderboard(board, shown))
        if next_step := advice(study, board):
            console.print()
            say(next_step[0])
            console.print(Text(f"  {printable(next_step[1])}"), soft_wrap=True)
    for table in sweep_tables(study) + tables.extras(study):
        is_about_failures = "Error" in table.header
        rows = [r for r in table.rows if is_about_failures or r[table.entrant_column] not in hidden]
        if rows:
            show(replace(table, rows=rows))
    remarks = [] if hidden or by_oracle else _other_metrics(study)
    if remarks := remarks + [note.text for note in notes(study) if not note.background]:
        console.print()
    for remark in remarks:
        say(remark)
    assert isinstance(console.file, io.StringIO)
    return "\n".join(line.rstrip() for line in console.file.getvalue().strip("\n").splitlines())


def _verdict(study: Study) -> list[str]:
    """In as much detail as fits: a screen, or in full only if half is left for a single table."""
    boards = study.ranking_boards
    for version, room in (
        (paragraphs, _LINES // 2 - 1 if len(boards) == 1 else _LINES),
        (lambda board: paragraphs(board, brief=True), _LINES),
        (lambda board: [f"{headline(board)} {problems(board)}".strip(), precision(board)], _LINES),
    ):
        found = []
        for board in boards:
            first, *rest = version(board) or [""]
            found += [f"With {board.condition}: " * (len(boards) > 1) + first, *rest]
        # What holds for every condition is said once, at the end.
        found = [one for at, one in enumerate(found, 1) if one and one not in found[at:]]
        if sum(len(textwrap.wrap(one, _COLUMNS)) for one in found) <= room:
            break
    return found + _on_parts(study)


def _on_parts(study: Study) -> list[str]:
    """The place of the user's strategy, or else of the best one, in each part of a suite."""
    if not study.parts or len(study.ranking_boards) != 1:
        return []
    (whole,) = study.ranking_boards
    entrant = [*whole.own, *whole.order][0]
    places = [
        f"{ordinal(place_of(board, entrant))} on the {name} sets"
        for name, part in study.parts.items()
        for board in part.ranking_boards
    ]
    return [f"{captions.entrant_names(whole)[entrant]} is {listing(places)}."]


def _other_metrics(study: Study) -> list[str]:
    return [
        f"By {board.measure} with {board.condition}: {text}"
        for board in study.boards
        if board.metric != study.metrics[0] and (text := headline(board))
    ]


def _rows_shown(board: Leaderboard) -> list[int]:
    """All entrants or, of many, the best few, the user's own and the baseline."""
    own = [best for best, *_ in families(board, board.own)]
    wanted = {*board.order[:_BEST], *own[:_MOST_ROWS], board.baseline}
    return [i for i in board.order if len(board.order) <= _MOST_ROWS or i in wanted]


def _leaderboard(board: Leaderboard, shown: list[int]) -> TextTable:
    table = tables.answer(board, board.these).without(*_IN_FILES_ONLY)
    if len(shown) == len(board.order):
        return table
    table, names = table.without("Fallback"), shortened(captions.entrant_names(board))
    rows = [
        [str(place_of(board, i)), row[0] if i in board.own else names[i], *row[1:]]
        for i, row in zip(board.order, table.rows, strict=True)
        if i in shown
    ]
    title = f"{table.title} ({len(rows)} of {len(board.order)} rows; the report has all)"
    return TextTable(title, ["Place", *table.header], rows, names=2)


def _grid(table: TextTable, own: set[str]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for position, name in enumerate(table.header):
        if position < table.names:
            grid.add_column(Text(name), overflow="fold")
        else:
            grid.add_column(Text(name), justify="right", no_wrap=True)
    for row in table.rows:
        cells = list(map(Text, row))
        if (name := row[table.entrant_column]) in own:
            cells[table.entrant_column] = Text(f"{OWN_MARK} {name}")
        grid.add_row(*cells)
    return grid
