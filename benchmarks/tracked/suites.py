"""What asv tracks."""

from time import perf_counter, process_time

import numpy as np

import albench
from albench_plugins.kernels import PoolDensity

from .work import KERNELS, LOOPS, data

_JOBS = {**KERNELS, **LOOPS}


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

    def track_ratio(self, job):
        matrix = np.random.default_rng(0).normal(size=(300, 300)) / 300
        jobs = _JOBS[job](4000), lambda: [np.exp(matrix @ matrix) for _ in range(10)]
        best, deadline, rounds = [np.inf, np.inf], np.inf, 0
        while rounds < 4 or perf_counter() < deadline:
            for which, work in enumerate(jobs):
                started = process_time()
                work()
                best[which] = min(best[which], process_time() - started)
            deadline, rounds = min(deadline, perf_counter() + 1.5), rounds + 1
        return best[0] / best[1]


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
