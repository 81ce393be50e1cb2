"""The leaderboard for a terminal, a pipe or ``print``."""

import io
import shutil
import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from albench.analysis.study import Study
from albench.report import tables
from albench.report.advice import advice
from albench.report.verdict import on_newcomers, paragraphs, verdict
from albench.report.wording import printable


def as_text(study: Study) -> str:
    """Tables fold their names to fit a terminal. In a pipe every row stays on one line."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    console = Console(file=io.StringIO(), width=max(width, 100), color_system=None)

    def say(text: str) -> None:
        console.print(Text(printable(text)), width=min(width, 100), soft_wrap=width == 1000)

    def show(table: tables.TextTable) -> None:
        grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
        for position, name in enumerate(table.header):
            if position < table.names:
                grid.add_column(Text(name), overflow="fold")
            else:
                grid.add_column(Text(name), justify="right", no_wrap=True)
        for row in table.rows:
            grid.add_row(*map(Text, row))
        say(table.title)
        console.print(grid)
        if table.note:
            say(table.note)
        console.print()

    for board in study.boards:
        if board.metric == study.metrics[0]:
            for paragraph in paragraphs(board):
                say(paragraph)
                console.print()
        for table in tables.answers(board, brief=True):
            show(table)
        if board.metric == study.metrics[0] and (next_step := advice(study, board)):
            say(next_step[0])
            console.print(Text(f"  {printable(next_step[1])}\n"), soft_wrap=True)
    for name, part in study.parts.items():
        for board in part.ranking_boards:
            say(f"The {name} sets alone: {verdict(board)}")
            console.print()
    for table in tables.extras(study):
        show(table)
    for note in study.notes:
        say(note)
    # The tables of a suite fill several screens, so what the user came for is said again.
    for board in study.ranking_boards:
        for paragraph in on_newcomers(board):
            console.print()
            say(f"With {board.condition}: " * (len(study.ranking_boards) > 1) + paragraph)
    assert isinstance(console.file, io.StringIO)
    return "\n".join(line.rstrip() for line in console.file.getvalue().rstrip().splitlines())
