"""Time and memory as the work grows: python -m benchmarks.scale [PART…]"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.oversized import FILES
from benchmarks.selecting import classes, closing_line, start_up, streaming
from benchmarks.timing import duration, show


def measured(*words):
    """The wall time of a Python command, and the peak memory of its largest process (Linux)."""
    started = perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, words)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return perf_counter() - started, f"{usage.ru_maxrss / 1e6:.2f} GB"


def workers(shrink):
    words = ["-m", "albench", "compare", "-d", "digits", "-s", "margin", "-s", "qbc", "-s", "auto"]
    measured(*words, "--seeds", 1, "--budget", 12, "--shard", "1/1", "--out", "warm")
    one, two = (
        measured(*words, "--seeds", 100 // shrink, "--jobs", jobs, "--out", jobs)[0]
        for jobs in (1, 2)
    )
    row = duration(one), duration(two), f"{one / two:.2f}×"
    show("400 runs on digits, start-up and report included", ["One worker", "Two", "Ratio"], [row])


def store(shrink):
    def rows():
        for runs in (10_000 // shrink, 100_000 // shrink):
            sets = [f"-dgaussians(rows=200, features=2, seed={seed})" for seed in range(10)]
            strategies = ["-smargin", "-sentropy", "-sleast_confidence", "-sise"]
            words = ["-m", "albench", "compare", *sets, *strategies, "-mparzen", "--out", runs]
            first, again = (measured(*words, "--seeds", runs // 50) for _ in range(2))
            size = os.path.getsize(f"{runs}/runs.sqlite")  # noqa: PTH202
            yield (
                f"{runs:,}",
                duration(first[0]),
                duration(again[0]),
                again[1],
                f"{size / 1e6:.0f} MB",
            )

    header = ["Runs", "Running them", "Resuming and reporting", "Its memory", "Store"]
    show("A large store: 91 points and two metrics a run", header, rows())


def reading(shrink):
    def rows():
        for size in (100, 100_000 // shrink, 1_000_000 // shrink):
            # Written by another process, whose memory a later one must not inherit.
            measured("-c", f"from benchmarks.scale import write_table; write_table({size})")
            seconds, memory = measured("-c", "import albench; albench.read('table.csv')")
            yield f"{size:,}", duration(seconds), memory

    show("Reading a CSV file of 10 numbers, a text and a label", ["Rows", "Time", "Memory"], rows())


def write_table(size):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(size, 10)).round(4)).add_prefix("x")
    frame = frame.assign(town=rng.choice(list("abcdefg"), size), label=rng.choice(["y", "n"], size))
    frame.to_csv("table.csv", index=False)


def pools(shrink):
    def rows():
        for size in (100_000 // shrink, 1_000_000 // shrink):
            X = f"numpy.random.default_rng(0).normal(size=({size}, 16))"
            seconds, memory = measured(
                "-c", f"import albench, numpy; albench.select({X}, 1000, 'ise')"
            )
            yield f"{size:,}", duration(seconds), memory

    show("1,000 picks by ISE from 16 features, on one core", ["Rows", "Time", "Memory"], rows())


_REFUSAL = """
import sys, time, albench
read, started = albench.read, time.process_time()
try:
    read(sys.argv[1])
except albench.InputError as error:
    print(started, time.process_time() - started, error)
"""


def limits(shrink):
    def rows():
        for name in list(FILES)[::shrink]:
            measured("-c", f"from benchmarks.oversized import *; write({name!r})")
            command = ["prlimit", "--as=2000000000", sys.executable, "-c", _REFUSAL, name]
            imports, refusal, message = subprocess.check_output(command, text=True).split(" ", 2)
            assert f"limit of {FILES[name][0]}" in message, message
            size = f"{Path(name).stat().st_size / 1e6:.2f} MB"
            Path(name).unlink()
            yield name, size, FILES[name][0], duration(float(imports)), duration(float(refusal))

    header = ["File", "Its size", "Limit", "Python and imports", "Refusal"]
    show("Processor time to refuse a file, with 2 GB of address space", header, rows())


if __name__ == "__main__":
    of_select = start_up, closing_line, classes, streaming
    parts = {part.__name__: part for part in (workers, store, reading, limits, pools, *of_select)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    arguments = parser.parse_args()
    os.environ["PYTHONPATH"] = os.getcwd()  # noqa: PTH109
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in arguments.parts or parts:
            parts[name](100 if arguments.quick else 1)
