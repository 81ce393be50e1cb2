"""The parts of `benchmarks.scale` that run ``albench select``. Times are processor times (Linux).

``ALBENCH_BASELINE`` may name a folder with another version to compare the start-up with, as made
by ``pip install --no-deps --target FOLDER``.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from time import sleep
from typing import NamedTuple

import numpy as np

from albench.labelling.matching.cells import digests
from benchmarks.timing import duration, show

_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Runs the command, and prints its processor time when the batch is written and when it ends.
_TIMED_LINE = """
import sys, time
import albench.labelling.files.selecting as labelling
from albench.cli import main
write = labelling.write_batch
labelling.write_batch = lambda *given, **named: (write(*given, **named), print(time.process_time()))
main(sys.argv[1:], standalone_mode=False)
print(time.process_time())
"""


class Usage(NamedTuple):
    """Of one command. Private memory leaves out the pages of mapped files."""

    seconds: float
    private_bytes: int
    output: str

    @property
    def cells(self):
        return duration(self.seconds), f"{self.private_bytes / 1e9:.2f} GB"


def select(*words, start=("-m", "albench"), **variables):
    command = [sys.executable, *start, "select", *map(str, words), "--out", "next.csv", "--force"]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_CORE | variables,
        text=True,
    )
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        held = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, 1024 * int(held[1]) if held else 0)
        sleep(0.02)
    assert ended[1] == 0, words
    return Usage(ended[2].ru_utime + ended[2].ru_stime, peak, process.stdout.read())


def write_embeddings(rows, features, classes, labelled=0):
    """pool.npy, in single precision: a Gaussian cloud for each class. Its first rows get labels."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((classes, features), np.float32)
    with Path("pool.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, features)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, rows, 10_000):
            block = centres[np.arange(start, min(start + 10_000, rows)) % classes]
            (block + rng.standard_normal(block.shape, np.float32)).tofile(file)
    if labelled:
        checks = digests(np.load("pool.npy", mmap_mode="r")[:labelled], None).to_pylist()
        labels = "".join(f"{row},{check},c{row % classes}\n" for row, check in enumerate(checks))
        Path("labels.csv").write_text(f"albench_row,albench_check,label\n{labels}")


def start_up(shrink):
    cells = np.random.default_rng(0).normal(size=(10, 3))
    np.savetxt("ten.csv", cells, "%.3f", ",", header="a,b,c", comments="")
    versions = {"This version": {}}
    if baseline := os.environ.get("ALBENCH_BASELINE"):
        versions["The baseline"] = {"PYTHONPATH": baseline}
    rounds = [
        [select("ten.csv", "-n", 3, **variables).seconds for variables in versions.values()]
        for _ in range(8 if shrink == 1 else 1)
    ]
    times = np.min(rounds, axis=0)
    rows = [
        (name, duration(time), f"{time / times[-1]:.2f}")
        for name, time in zip(versions, times, strict=True)
    ]
    show("Three picks from ten rows, warm", ["Version", "Time", "Ratio"], rows)


def closing_line(shrink):
    def rows():
        write_embeddings(100_000 // shrink, 768, 20)
        select("pool.npy", "-n", 2)  # Compiles the kernels.
        for picks in 100, 1000:
            told = select("pool.npy", "-n", picks, "--jobs", 1, start=("-c", _TIMED_LINE))
            written, *lines, ended = told.output.splitlines()
            batch, line = float(written), float(ended) - float(written)
            figure = re.search(r"now, (.*) with", lines[1])[1]
            yield f"{picks:,}", duration(batch), duration(line), f"{line / batch:.0%}", figure

    header = ["Picks", "To the batch", "The closing line", "It adds", "Its figure"]
    show("auto on 100,000 × 768", header, rows())


def classes(shrink):
    def rows():
        count = 1000 if shrink == 1 else 10
        for features in 50, 384:
            write_embeddings(1_000_000 // shrink, features, count, labelled=3 * count)
            used = select("pool.npy", "-n", 100, "--labeled", "labels.csv", "--jobs", 1)
            yield features, *used.cells

    title = "100 picks by auto from 1,000,000 rows, with 3,000 labels of 1,000 classes"
    show(title, ["Features", "Time", "Private memory"], rows())


def streaming(shrink):
    def rows():
        for size in 1_000_000 // shrink, 5_000_000 // shrink:
            write_embeddings(size, 384, 20, labelled=200)
            for strategy in "auto", "margin", "ise":
                words = "-n", 50, "-s", strategy, "--labeled", "labels.csv", "--jobs", 1
                yield strategy, f"{size:,}", *select("pool.npy", *words).cells

    title = "50 picks from a .npy file of 384 features, with 200 labels of 20 classes"
    show(title, ["Strategy", "Rows", "Time", "Private memory"], rows())
