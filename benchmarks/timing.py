"""What the benchmark scripts share."""

import argparse
import warnings
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits


def run_parts(functions, description):
    """Calls those that the command line names, or else all, on one core."""
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments.quick)


def fastest(*jobs, rounds=3, clock=perf_counter):
    """Each job's least time and its result. They run in turns, so that noise hits all alike."""
    times, results = np.full(len(jobs), np.inf), [None] * len(jobs)
    for _ in range(rounds):
        for position, job in enumerate(jobs):
            started = clock()
            results[position] = job()
            times[position] = min(times[position], clock() - started)
    return times, results


def show(title, header, rows):
    """A Markdown table, printed row by row as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def duration(seconds):
    size, unit = next(pair for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= pair[0])
    return f"{seconds / size:.3g} {unit}"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×"
