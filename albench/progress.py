"""Shows how far long work has come, on stderr."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic

_LINE_SECONDS = 30
_FIRST_LINE_SECONDS = 2.0


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


@contextmanager
def progress_bar(total: int, unit: str = "runs") -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Elsewhere, such as in a job's log, a line now and then."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, done, told = bar.add_task("", total=total), 0, monotonic()

    def advance(count: int) -> None:
        nonlocal done, told
        done += count
        if console.is_terminal:
            bar.advance(task, count)
        elif monotonic() - told > _LINE_SECONDS:
            told = monotonic()
            logging.getLogger("albench").info("%d of %d %s done", done, total, unit)

    if console.is_terminal and total:
        with bar:
            yield advance
    else:
        yield advance


@dataclass
class _Passes:
    """How many passes over a pool's rows have begun, and how far the latest has come."""

    begun: int = 0
    rows: int = 0
    done: int = 0

    def advance(self, rows: int) -> None:
        self.done += rows

    def __str__(self) -> str:
        if self.done == self.rows:
            return ""
        return f", {self.done / self.rows:.0%} of pass {self.begun} over the rows"


_passes: ContextVar[_Passes] = ContextVar("passes")


@contextmanager
def working(task: str) -> Iterator[None]:
    """Logs the progress of work of unknown length, first after two seconds, then less often."""
    passes, started, over = _Passes(), monotonic(), threading.Event()

    def tell() -> None:
        wait = _FIRST_LINE_SECONDS
        while not over.wait(wait):
            logging.getLogger("albench").info("%s: %.0f s%s", task, monotonic() - started, passes)
            wait = min(2 * wait, _LINE_SECONDS)

    reporter, token = threading.Thread(target=tell, daemon=True), _passes.set(passes)
    reporter.start()
    try:
        yield
    finally:
        over.set()
        reporter.join()
        _passes.reset(token)


def new_pass(rows: int) -> Callable[[int], None]:
    """Lets `working` show a pass over so many rows. Call the result with each number done."""
    passes = _passes.get(_Passes())
    passes.begun, passes.rows, passes.done = passes.begun + 1, rows, 0
    return passes.advance
