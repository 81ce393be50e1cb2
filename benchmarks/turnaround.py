"""Reading a file, a small comparison, and the costliest strategies of the suite ``tables``.

    python -m benchmarks.turnaround [--quick] [--release COMMIT] [reading] [command] [candidates]

Times are processor times on one core (Linux), taken in turns. The rival of ``reading`` is pandas.
That of the others is a release, which is built from git unless its interpreter is given in place
of the commit. ``--quick`` uses tiny sizes, and this version as the release. ``candidates`` needs
the suite's data. Each part stops if the results differ.
"""

import argparse
import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import albench
from albench_plugins.suites.benchmark import tables
from benchmarks.record import installed
from benchmarks.timing import duration, fastest, show

_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_COMMAND = "compare -d wine -s margin --seeds 3 --budget 30"
_STRATEGIES = [
    "eer(candidates=10, look_ahead=laplace, sample=200)",
    "eer(candidates=100, look_ahead=laplace, sample=200)",
    "bait(candidates=100, form=binary, sample=200)",
    "variance_reduction(candidates=100, form=per_class, sample=200)",
]
# For each line that it reads, it makes one run, and prints its queries' time and their picks.
_RUNNER = """
import functools, json, logging, sys, time
import albench
logging.disable(logging.WARNING)
load = functools.lru_cache(1)(lambda spec: albench.make("dataset", spec))

class Timed(albench.Strategy):
    def query(self, state, n):
        state.predictions.proba  # The model's time is not the strategy's.
        started = time.process_time()
        rows = strategy.query(state, n)
        queries.append((time.process_time() - started, rows.tolist()))
        return rows

for line in sys.stdin:
    dataset, spec, options = json.loads(line)
    strategy, queries = albench.make("strategy", spec), []
    results = albench.compare(load(dataset), Timed(), "logistic", seeds=1, jobs=1, **options)
    assert not results.failed
    print(json.dumps(list(zip(*queries))), flush=True)
"""


def _frames(rows):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(rows, 12)).round(6)).add_prefix("x")
    mixed = numbers.assign(
        **{name: numbers[name].where(rng.random(rows) > 0.05) for name in ("x0", "x1", "x2")},
        x7=rng.integers(18, 90, rows),
        x8=rng.lognormal(3, 1, rows).round(2),
        x9=rng.choice(["north", "south", "east", "west"], rows),
        x10=rng.choice(["new york", "paris", "rio de janeiro", "oslo", None], rows),
        x11=rng.choice([f"c{code}" for code in range(40)], rows),
    )
    yield "numbers", numbers.assign(y=rng.integers(3, size=rows))
    yield "categories and gaps too", mixed.assign(y=rng.choice(["low", "medium", "high"], rows))


def reading(quick, versions):
    def measured(name, frame):
        frame.to_csv("table.csv", index=False)
        jobs = (lambda read=read: read("table.csv") for read in (pd.read_csv, albench.read))
        seconds, (expected, found) = fastest(*jobs, rounds=1 if quick else 5, clock=process_time)
        columns = [cells for _, cells in pd.DataFrame(found.X).items()]
        columns.append(pd.Series(found.label_kind.decode(found.y)))
        for ours, (_, theirs) in zip(columns, expected.items(), strict=True):
            pd.testing.assert_series_equal(
                ours.astype(theirs.dtype), theirs, check_names=False, rtol=1e-14, atol=0
            )
        return name, *_cells(seconds)

    rows = 12_000 if quick else 500_000
    header = ["Columns", "pandas.read_csv", "albench.read", "Speed"]
    show(f"A CSV file of {rows:,} × 13", header, (measured(*one) for one in _frames(rows)))


def command(quick, versions):
    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def job(python, variables):
        out = Path(tempfile.mkdtemp(dir="."))
        words = [python, "-m", "albench", *_COMMAND.split(), "--out", out, *["--no-report"] * quick]
        subprocess.run(words, env=variables, check=True, capture_output=True)
        return out

    jobs = (lambda version=version: job(*version) for version in versions)
    seconds, folders = fastest(*jobs, rounds=1 if quick else 3, clock=children)
    theirs, ours = ({path.relative_to(out) for path in out.rglob("*")} for out in folders)
    assert theirs <= ours, f"not written: {theirs - ours}"
    theirs, ours = (albench.load(out) for out in folders)
    pd.testing.assert_frame_equal(ours.curves, theirs.curves)
    show(f"albench {_COMMAND}", ["The release", "This", "Speed"], [_cells(seconds)])


def candidates(quick, versions):
    suite, pipes = tables(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options = {name: suite[name] for name in ("initial", "budget", "batch_size")}
    options |= {"eval_every": 100} | ({"budget": 12} if quick else {})
    runners = [
        subprocess.Popen([python, "-c", _RUNNER], env=variables, **pipes)
        for python, variables in versions
    ]

    def measured(dataset, spec):
        seconds, picks = [], []
        for runner in runners:
            print(json.dumps([dataset, spec, options]), file=runner.stdin, flush=True)
            times, rows = json.loads(runner.stdout.readline())
            seconds.append(sum(times))
            picks.append(rows)
        return *seconds, picks[0] != picks[1]

    for dataset in [] if quick else ["wine", "checkerboard", "digits"]:  # These load the kernels.
        for spec in _STRATEGIES:
            measured(dataset, spec)
    datasets = ["wine"] if quick else list(suite["datasets"].values())
    totals = np.sum([[measured(one, spec) for spec in _STRATEGIES] for one in datasets], axis=0)
    for runner in runners:
        runner.communicate()
    show(
        f"The queries of one run on each of {len(datasets)} sets of the suite tables",
        ["Strategy", "The release", "This", "Speed", "Runs with other picks"],
        [
            (spec, *_cells(one[:2]), int(one[2]))
            for spec, one in zip(_STRATEGIES, totals, strict=True)
        ],
    )
    # Where two rows tie but for rounding, either may be picked.
    assert totals[:, 2].max() <= len(datasets) // 25, "the picks differ"


def _cells(seconds):
    return *map(duration, seconds), f"{seconds[0] / seconds[1]:.2f}×"


def main():
    parts = {part.__name__: part for part in (reading, command, candidates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--release", default="f8444a9", help="a commit, or its interpreter")
    options = parser.parse_args()
    chosen = [parts[name] for name in options.parts or parts]
    release = this = sys.executable, os.environ | _ONE_CORE
    if Path(options.release).is_file():
        release = Path(options.release).absolute(), this[1]
    elif not options.quick and chosen != [reading]:
        release = sys.executable, this[1] | {"PYTHONPATH": str(installed(options.release))}
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in chosen:
            part(options.quick, [release, this])


if __name__ == "__main__":
    main()
