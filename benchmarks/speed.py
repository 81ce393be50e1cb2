"""Times albench beside its peers, and checks that they agree: python -m benchmarks.speed [PART…]"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from sklearn.linear_model import LogisticRegression

import albench
from albench_plugins.kernels import PoolDensity, fit_bandwidth
from benchmarks import peers
from benchmarks.embeddings import look_aheads, more_picks, shortcuts, wide_logistic, wide_loops
from benchmarks.timing import duration, fastest, run_parts, show, times
from benchmarks.tracked.work import data, numbers

FULL_EER = "eer(candidates=None, sample=None)"
# Work, strategy, model, pool, steps, and the target against scikit-activeml.
LOOPS = [
    ("Margin with Parzen", "margin", "parzen", 2000, 90, 300),
    ("Margin with logistic", "margin", "logistic", 2000, 90, 20),
    ("Full EER with Parzen", "eer", "parzen", 500, 8, 10_000),
    ("Full EER with logistic", "eer", "logistic", 500, 8, 200),
    ("QBC with logistic", "qbc", "logistic", 2000, 90, 20),
]


def ise(quick):
    def rows():
        for features in (2, 16, 92):
            X = data(1024 if quick else 10_240, features)[0]
            h = fit_bandwidth(X)
            ours = partial(albench.select, X, len(X) // 16, f"ise(bandwidth={h!r})", scale="none")
            jobs = ours, partial(ours, jobs=2), partial(peers.goodpoints_herding, X, h, 4)
            (one, two, theirs), picks = fastest(*jobs, rounds=2 if quick else 9)
            assert np.array_equal(picks[0], picks[1])
            assert np.array_equal(picks[0], picks[2])
            yield (
                features,
                duration(one),
                duration(theirs),
                times(theirs / one),
                times(theirs / two),
            )

    header = ["Features", "albench", "goodpoints", "One core (target 6×)", "Two (target 10×)"]
    show("ISE: 10,240 rows, 640 equal picks", header, rows())


def bandwidths(quick):
    """In processor time. The picks must be equal at each bandwidth."""
    factors = (0.25, 0.5, 1, 2, 4)

    def ratio(X, h):
        ours = partial(albench.select, X, len(X) // 16, f"ise(bandwidth={h!r})", scale="none")
        theirs = partial(peers.goodpoints_herding, X, h, 4)
        # Ours is the shorter, and gets more turns to meet a quiet moment.
        seconds, picks = fastest(ours, ours, theirs, ours, rounds=2, clock=process_time)
        assert np.array_equal(picks[0], picks[2])
        return times(seconds[2] / seconds[[0, 1, 3]].min())

    def rows():
        for features in (2, 16, 92):
            X = data(256 if quick else 10_240, features)[0]
            yield features, *(ratio(X, factor * fit_bandwidth(X)) for factor in factors)

    header = ["Features", *(f"{factor:g} h" for factor in factors)]
    show("ISE: goodpoints' time over ours, around the default bandwidth h", header, rows())


def _loop(strategy, model, size, steps):
    """albench's time for a run, its picks, and what a peer needs to follow them."""
    X, y = data(2 * size)
    split = {"pool": range(size), "test": range(size, 2 * size), "initial": range(peers.INITIAL)}
    name = FULL_EER if strategy == "eer" else strategy
    learner = f"parzen(bandwidth={peers.BANDWIDTH})" if model == "parzen" else model
    options = {"splits": [split], "budget": peers.INITIAL + steps, "scale": "none", "jobs": 1}

    def ours():
        results = albench.compare(
            albench.Dataset(X, y), name, learner, metrics="accuracy", **options
        )
        return results.runs.seconds[1], results.queries.row.tolist()[-steps:]

    return ours, (strategy, model, X[:size], y[:size], X[size:], y[size:], ours()[1])


def loops(quick):
    def rows():
        for work, strategy, model, size, steps, target in LOOPS:
            size, steps = (60, 1) if quick else (size, steps)
            ours, problem = _loop(strategy, model, size, steps)
            own = min(ours()[0] for _ in range(9))
            jobs = partial(peers.activeml_loop, *problem), partial(peers.plain_loop, *problem)
            (theirs, plain), shortfalls = fastest(*jobs, rounds=1 if strategy == "eer" else 3)
            own = min(own, *(ours()[0] for _ in range(9)))
            # scikit-learn's default tolerance leaves its logistic scores a little off.
            assert np.max(shortfalls) < (1e-9 if model == "parzen" else 0.01), shortfalls
            ratios = times(theirs / own), f"{target:,}×", times(plain / own)
            yield f"{work}, pool {size:,}", duration(own / steps), duration(theirs / steps), *ratios

    header = ["Work", "albench", "scikit-activeml", "Ratio", "Target", "Ratio to a plain loop"]
    show("One step: query, fit and score", header, rows())


def regression(quick):
    """In processor time. Ours is what the strategy's run adds to a comparison with random alone."""
    size, steps = (60, 2) if quick else (2000, 90)
    X, y = numbers(2 * size)
    split = {"pool": range(size), "test": range(size, 2 * size), "initial": range(peers.INITIAL)}
    options = {"splits": [split], "budget": peers.INITIAL + steps, "scale": "none", "jobs": 1}
    dataset = albench.Dataset(X, y, task="regression")

    ours, without = (
        partial(albench.compare, dataset, name, metrics="rmse", **options)
        for name in ("greedy_sampling", "random")
    )
    theirs = partial(peers.greedy_sampling_loop, X[:size], y[:size], X[size:], y[size:], steps)
    (peer,), (picks,) = fastest(theirs, rounds=1 if quick else 3, clock=process_time)
    (both, rest), (results, _) = fastest(ours, without, rounds=15, clock=process_time)
    own = max(both - rest, 1e-5)
    assert picks == results.queries.row.tolist()[-steps:]
    row = f"iGS with ridge, pool {size:,}", duration(own / steps), duration(peer / steps)
    header = ["Work", "albench", "scikit-activeml", "Ratio", "Target"]
    show("One step of regression, with equal picks", header, [(*row, times(peer / own), "50×")])


def overhead(quick):
    ours, problem = _loop("margin", "svm", *((60, 2) if quick else (2000, 90)))
    own, plain = np.inf, np.inf
    for _ in range(1 if quick else 9):
        (seconds,), (shortfalls,) = fastest(partial(peers.plain_loop, *problem), rounds=1)
        own, plain = min(own, ours()[0]), min(plain, seconds)
    assert max(shortfalls) == 0
    row = "Margin with SVC, pool 2,000", duration(own), duration(plain), f"{own / plain - 1:+.1%}"
    show("The harness around a scikit-learn model", ["Run", "albench", "Plain", "Overhead"], [row])


def logistic(quick):
    from sklearn.preprocessing import scale

    sets = {"digits": albench.make("dataset", "digits")}
    for file in ("letter.arff", "tr23.wc.arff") if os.environ.get("ALBENCH_DATA") else ():
        sets[file.split(".")[0]] = albench.read(Path(os.environ["ALBENCH_DATA"], "tables", file))
    for shape in [(2000, 10, 2), (2000, 768, 10)]:
        sets["Gaussians, {1} features, {2} classes".format(*shape)] = albench.Dataset(*data(*shape))

    def rows():
        for name, one in sets.items():
            X = scale(one.X) if isinstance(one.X, np.ndarray) else one.X
            order = np.random.default_rng(0).permutation(len(one.y))
            for size in (20,) if quick else (100, 1000):
                rows = order[:size]
                first, sample = (
                    albench.Sample(X, r, one.y[r], len(one.classes), 0) for r in (rows[:-1], rows)
                )
                model = albench.make("model", "logistic")
                (cold, warm, loose, tight), fits = fastest(
                    partial(model.train, sample),
                    partial(model.train, sample, model.train(first)),
                    partial(LogisticRegression().fit, X[rows], one.y[rows]),
                    partial(LogisticRegression(tol=1e-10, max_iter=5000).fit, X[rows], one.y[rows]),
                    rounds=1 if quick else 3,
                )
                ours = fits[0].predict_proba(X)[:, sample.classes]
                assert np.abs(ours - fits[3].predict_proba(X)).max() < 1e-3, name
                gap = np.abs(ours - fits[2].predict_proba(X)).max()
                ratios = map(times, [tight / cold, loose / cold, loose / warm])
                yield name, len(rows), *ratios, f"{gap:.3f}"

    header = ["Data", "Labels", "Converged", "Default", "Default, ours warm", "Default's error"]
    show("A logistic fit: scikit-learn's time over ours", header, rows())


def limits(quick):
    """Operations are counted from the formulas; an exponential counts as 28."""
    size = 512 if quick else 8192
    matrix = np.random.default_rng(0).normal(size=(size // 8, size // 8))
    source, target = np.ones(2000 * size), np.empty(2000 * size)
    (product, copy), _ = fastest(
        lambda: matrix @ matrix, lambda: np.copyto(target, source), rounds=9
    )
    peak = 2 * len(matrix) ** 3 / product

    def rows():
        from benchmarks.tracked.work import KERNELS

        pairs, small = size * size / 2, size // 4
        operations = {
            **{f"ise_density_{d}": pairs * (3 * d + 33) for d in (2, 16, 92)},
            "ise_picks": 500 * size * (3 * 16 + 34),
            "distances": 1600 * size * 3 * 16,
            "parzen_updates": 196 * size * (3 * 10 + 2 * 30 + 30),
            "eer_parzen": small * small * (3 * 10 + 41),
            "coverage": min(small, 2000) ** 2 * (3 * 10 + 20 * 34),
        }
        for name, count in operations.items():
            (seconds,), _ = fastest(KERNELS[name](size), rounds=5)
            yield name, f"{count / seconds / 1e9:.0f}", f"{count / seconds / peak:.0%}"

    title = (
        f"Matrix product {peak / 1e9:.0f} GFLOP/s, copy {2 * source.nbytes / copy / 1e9:.0f} GB/s"
    )
    show(title, ["Kernel", "GFLOP/s", "Of the product's rate"], rows())


def large(quick):
    shrink = 100 if quick else 1
    X = data(1_000_000 // shrink, 16, 8)[0]
    jobs = (partial(albench.select, part, 1000, f"ise(density={method})")
            for part, method in [(X, "nystrom"), (X[: len(X) // 5], "exact")])  # fmt: skip
    (rough, exact), _ = fastest(*jobs, rounds=1 if quick else 2)
    X, errors = X[: max(2000, len(X) // 10)], []
    judge, fourier = (PoolDensity(X, method="exact") for _ in range(2))
    fourier.p = peers.random_features_density(fourier.points.X, fourier.gamma)
    for pool in (judge, PoolDensity(X, method="nystrom"), fourier):
        errors.append(judge.error(pool.herd(np.empty(0, np.intp), np.arange(len(X)), 1000)))
    rows = [
        ("Time: 1,000,000 rows approximately, over 200,000 exactly",
         f"{duration(rough)} / {duration(exact)} = {rough / exact:.2f}", 1),
        ("Error at 100,000 rows, over exact", f"{errors[1] / errors[0]:.3f}", 1.25),
        ("The same, from random Fourier features", f"{errors[2] / errors[0]:.3f}", 1.25),
    ]  # fmt: skip
    show("Large pools: 1,000 picks, 16 features", ["Measure", "Ratio", "At most"], rows)


def first_compare(quick):
    """The whole command on two workers, with an empty cache of machine code and then a full one."""
    command = [sys.executable, "-m", "albench", "compare", "--jobs", "2"]
    command += ["-d", "iris", "-s", "margin", "--seeds", "2"] if quick else []

    def rows():
        with TemporaryDirectory() as folder:
            variables = os.environ | ({} if quick else {"NUMBA_CACHE_DIR": folder})
            for name in ("first", "second"):
                before = os.times()
                arguments = [*command, "--out", Path(folder, name)]
                subprocess.run(arguments, env=variables, check=True, capture_output=True)
                *_, user, system, wall = np.subtract(os.times(), before)
                yield name, duration(wall), duration(user + system)

    show("albench compare", ["Call", "Time", "Processor time"], rows())


if __name__ == "__main__":
    parts = [ise, bandwidths, loops, regression, overhead, logistic, limits, large, first_compare]
    parts += [wide_logistic, wide_loops, look_aheads, shortcuts, more_picks]
    run_parts(parts, __doc__)
