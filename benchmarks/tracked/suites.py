"""What asv tracks."""

import functools
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from time import perf_counter, process_time

import numpy as np

import albench
from albench_plugins.kernels import PoolDensity

from .work import KERNELS, LOOPS, STEPS, data

_JOBS = {**KERNELS, **LOOPS, **STEPS}


def _skipped_if_lacking(track):
    """An earlier commit lacks some of what is tracked. Only there is that no failure."""

    @functools.wraps(track)
    def tried(*arguments):
        try:
            return track(*arguments)
        except Exception as error:
            if "ALBENCH_SKIP_LACKING" not in os.environ:
                raise
            print(f"skipped: {error!r}", file=sys.stderr)
            return np.nan

    return tried


def _over_reference(job, clock=process_time, least_rounds=4):
    matrix = np.random.default_rng(0).normal(size=(300, 300)) / 300
    jobs = (job, clock), (lambda: [np.exp(matrix @ matrix) for _ in range(10)], process_time)
    best, deadline, rounds = [np.inf, np.inf], np.inf, 0
    while rounds < least_rounds or perf_counter() < deadline:
        for which, (work, now) in enumerate(jobs):
            started = now()
            work()
            best[which] = min(best[which], now() - started)
        deadline, rounds = min(deadline, perf_counter() + 0.5), rounds + 1
    return best[0] / best[1]


class Costs:
    params = (list(_JOBS), [2000, 8000])
    param_names = ("job", "rows")
    number, repeat, rounds, warmup_time = 1, 3, 1, 0

    def setup(self, job, rows):
        self.job = _JOBS[job](rows)
        self.job()

    def time_job(self, job, rows):
        self.job()

    def peakmem_job(self, job, rows):
        self.job()


class Ratios:
    """Each job's time over that of fixed NumPy work, taken in turns so that noise hits both.

    It is processor time: on a busy machine a long job is interrupted more than a short one.
    """

    params = list(_JOBS)  # noqa: RUF012
    param_names = ("job",)
    unit = "times the reference"
    # asv drops the history of a benchmark whose source changes, unless its version stays.
    version = "691a01b6b3133f4173f301020f03d4ff14da573255af9bd8ce289e091d84a483"

    @_skipped_if_lacking
    def track_ratio(self, job):
        return _over_reference(_JOBS[job](4000))


class Command:
    """A small comparison on one worker, from the start of Python to the last report."""

    unit = "times the reference"

    def track_compare(self):
        words = shlex.split("-m albench compare -d wine -s margin --seeds 3 --budget 30 --jobs 1")
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

        def job():
            with tempfile.TemporaryDirectory() as out:
                subprocess.check_output(
                    [sys.executable, *words], cwd=out, env=variables, stderr=subprocess.STDOUT
                )

        return _over_reference(
            job, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 2
        )


class Quality:
    """The integrated squared error of 200 picks by ISE, over that of 200 random rows."""

    params = ([2, 16, 92], ["exact", "nystrom"])
    param_names = ("features", "density")
    unit = "times random's error"

    def track_ise_error(self, features, density):
        X = data(10_000, features, 4)[0]
        picks = albench.select(X, 200, f"ise(bandwidth=median, density={density})", scale="none")
        judge = PoolDensity(X, "median", "exact")
        random = [
            judge.error(np.random.default_rng(s).permutation(len(X))[:200]) for s in range(20)
        ]
        return judge.error(picks) / np.mean(random)
