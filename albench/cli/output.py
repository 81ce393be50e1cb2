"""Where a command's text leaves the program. No control character in it reaches the terminal.

Names, labels and paths come from users' files, and an escape code in one could command a terminal.
So all of stdout passes through `visible`, and so does the log, by which albench writes to stderr.
The rest of stderr is left alone, since progress bars draw there with such codes.
"""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

import click

# All controls but the tab and the newline, and the marks that reverse the direction of text.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    r"""The text with each control character spelt out, as in ``\x1b``."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _VisibleStream(io.TextIOBase):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        self._stream.write(visible(text).encode(encoding, "replace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " * (record.levelno >= logging.WARNING)
        click.echo(visible(prefix + record.getMessage()), err=True)


@contextmanager
def terminal_output() -> Iterator[None]:
    """Within it, albench's log is shown on stderr, and stdout is made `visible`."""
    log, messages = logging.getLogger("albench"), _Messages()
    level = log.level
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    try:
        with redirect_stdout(sys.stdout and _VisibleStream(sys.stdout)):
            yield
    finally:
        log.removeHandler(messages)
        log.setLevel(level)
