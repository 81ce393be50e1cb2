"""Shows how far a comparison has come, on stderr."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich import progress
from rich.console import Console

_LINE_SECONDS = 30


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Elsewhere, such as in a job's log, a line now and then."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("runs"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, done, told = bar.add_task("", total=total), 0, monotonic()

    def advance(runs: int) -> None:
        nonlocal done, told
        done += runs
        if console.is_terminal:
            bar.advance(task, runs)
        elif monotonic() - told > _LINE_SECONDS:
            told = monotonic()
            logging.getLogger("albench").info("%d of %d runs done", done, total)

    if console.is_terminal and total:
        with bar:
            yield advance
    else:
        yield advance
