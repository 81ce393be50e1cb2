"""Kills a step of a campaign midway."""

import multiprocessing
import os
import sqlite3
import warnings
from pathlib import Path

import pytest

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="it copies its own process")


def killed(step, call):
    """Runs a step in a copy of this process, which dies at its n-th act on the log or a file."""
    child = multiprocessing.get_context("fork").Process(target=_run, args=(step, call))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join()
    assert child.exitcode in (0, 9)


def _run(step, call):
    calls = iter(range(10**6))
    connect, replace = sqlite3.connect, Path.replace

    def maybe_die(*_):
        if next(calls) == call:
            os._exit(9)

    def traced(*args, **options):
        (connection := connect(*args, **options)).set_trace_callback(maybe_die)
        return connection

    sqlite3.connect, Path.replace = traced, lambda *args: (maybe_die(), replace(*args))
    step()
    os._exit(0)
