"""How often a campaign's interval holds the true score, and what its commands cost.

python -m benchmarks.campaigns coverage DATA [--seeds 100]
python -m benchmarks.campaigns scale [--rows 1000000]
python -m benchmarks.campaigns step [--rows 100000]
"""

import argparse
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import albench
from albench.data.encoding.columns import encode
from albench.labelling.campaign import estimate
from albench.labelling.campaign.drawing import draw
from albench.labelling.learner import learner_on, preview
from albench.labelling.method import Method
from albench.labelling.prepared import PreparedPool
from benchmarks.timing import duration, show

ROUNDS, BATCH, HOLDOUT, FOLDS = 5, 40, 0.2, 5
CLASSIFICATION = [
    *(f"libsvm/{name}.libsvm" for name in ("australian", "german", "phoneme", "spambase", "wdbc")),
    "tables/bank.csv",
]
REGRESSION = [
    "regression/concrete.txt",
    "regression/power_plant.txt",
    "regression/california.tsv.gz",
]


def simulate(dataset, strategy, metrics, seed):
    """One campaign, drawn and judged by the code of `next` and `status`, with no files between."""
    y, target, rng = dataset.y, dataset.label_kind, np.random.default_rng(seed)
    method = Method(strategy=strategy, model=target.default_model, seed=seed, task=target.task)
    pool = PreparedPool(encode(dataset.X, None, None), method.scale, seed)
    learner = learner_on(pool, method, target.gaps(len(y)), target)

    def fit(rows):
        return pool.fit(method.new_model(), pool.sample(rows, y[rows], target))

    training = held = none = np.empty(0, np.intp)
    for _ in range(ROUNDS):
        free = np.setdiff1d(np.arange(len(y)), np.append(training, held))
        batch = draw(learner.ask, BATCH, HOLDOUT, free, rng)
        learnt = np.append(np.setdiff1d(batch.rows, batch.held_out), batch.promoted).astype(int)
        learner.tell(learnt, target.decode(y[learnt]))
        training, held = np.append(training, learnt), np.setdiff1d([*held, *batch.held_out], learnt)
    left = np.setdiff1d(np.arange(len(y)), np.append(training, held))
    model, state = fit(training), preview(learner, none)
    folds = np.array_split(rng.permutation(training), FOLDS)
    models = [fit(np.setdiff1d(training, fold)) for fold in folds]
    for name in metrics:
        metric = albench.make("metric", name)

        def score(model, rows, metric=metric):
            scorer = estimate.Scorer(metric, state, y[rows], target.rare(y))
            return scorer.score(pool.predictions(model, rows))

        on_rows = pool.predictions(model, np.append(held, left))
        if name == "accuracy":
            found = estimate.accuracy(on_rows.labels[: len(held)] == y[held], len(left))
        else:
            scorer = estimate.Scorer(metric, state, y[held], target.rare(y))
            found = scorer.estimate(on_rows, len(left), rng)
        truth = score(model, left)
        yield {
            "metric": name,
            "set": dataset.name,
            "strategy": strategy,
            "true score": truth,
            "coverage": found.low <= truth <= found.high,
            "width": found.high - found.low,
            "bias": found.value - truth,
            "bias of cross-validation": np.mean(list(map(score, models, folds))) - truth,
        }


def coverage(data, seeds):
    plans = [(name, "classification", ["auto", "margin"]) for name in CLASSIFICATION]
    plans += [(name, "regression", ["auto"]) for name in REGRESSION]
    metrics = {"classification": ["accuracy", "balanced_accuracy"], "regression": ["mae", "rmse"]}
    found = []
    for name, task, strategies in plans:
        dataset = albench.read(data / name, task=task)
        for strategy in strategies:
            for seed in range(seeds):
                found += simulate(dataset, strategy, metrics[task], seed)
    means = pd.DataFrame(found).groupby(["metric", "set", "strategy"]).mean()
    print(means.round(3).to_string())


def usage(*words):
    """The processor seconds and the peak gigabytes of a command."""
    command = [sys.executable, "-m", "albench", "campaign", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = process.stderr.read()
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, said
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6


def write_pool(kind, rows):
    """A pool in which the sign of ``x0``, or the first word, is the label."""
    rng = np.random.default_rng(0)
    if kind == "numbers":
        frame = pd.DataFrame(rng.normal(size=(rows, 16)).round(4)).add_prefix("x")
    else:
        words = np.array([f"w{number}x" for number in range(30_000)], object)
        texts = words[(rng.zipf(1.3, (rows, 12)) - 1) % len(words)]
        texts[:, 0] = rng.choice(["bad", "good"], rows)
        frame = pd.DataFrame({"x0": [" ".join(text) for text in texts.tolist()]})
    frame.rename(index="r{}".format).to_csv("pool.csv", index_label="id")


def commands(kind, rows):
    """Each command of a short campaign, with its usage."""
    # Written by another process, whose memory a later one must not inherit.
    (writer := multiprocessing.Process(target=write_pool, args=(kind, rows))).start()
    writer.join()
    yield "new", usage("new", "run", "--pool", "pool.csv", "--id", "id", "--jobs", 1)
    usage("next", "run", "-n", 100, "--out", "batch.csv", "--jobs", 1)
    batch = pd.read_csv("batch.csv", dtype=str)
    labels = np.where(batch.x0.str.match("-|bad"), "no", "yes")
    batch.assign(label=labels).to_csv("batch.csv", index=False)
    yield "add", usage("add", "run", "batch.csv")
    yield "next", usage("next", "run", "-n", 100, "--jobs", 1)
    yield "status", usage("status", "run", "--jobs", 1)
    yield "export", usage("export", "run", "--out", "all.csv", "--jobs", 1)
    yield "release", usage("release", "run")
    yield "change", usage("change", "run", "--holdout", 0.3)
    yield "undo", usage("undo", "run")


def scale(largest):
    sizes = [largest // 100, largest // 10, largest]
    for kind in ("numbers", "texts"):
        found = []
        for rows in sizes:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                found.append(dict(commands(kind, rows)))
        lines = [
            [name, *(f"{one[name][0]:.1f} s, {one[name][1]:.2f} GB" for one in found)]
            for name in found[0]
        ]
        show(f"A campaign on {kind}", ["Command", *(f"{rows:,} rows" for rows in sizes)], lines)


def step(rows):
    """One pick and its label, through `Learner` and through a campaign."""
    X = np.random.default_rng(0).normal(size=(rows, 16))
    y = np.where(np.arange(rows) < 200, X[:, 0] > 0, np.nan)
    pool = pd.DataFrame(X).add_prefix("x")
    learner = albench.Learner(X, "margin", y, "logistic")

    def in_memory():
        picked = learner.ask(1)
        learner.tell(picked, 1 * (X[picked, 0] > 0))

    def on_disk():
        batch = campaign.next(1)
        campaign.add(batch.assign(label=1 * (batch.x0 > 0)))

    with tempfile.TemporaryDirectory() as run:
        options = {"strategy": "margin", "model": "logistic"}
        campaign = albench.Campaign.new(run, pool.assign(label=y), **options)
        times = [min(timeit.repeat(way, number=1, repeat=5)) for way in (in_memory, on_disk)]
    show(f"A step on {rows:,} rows", ["Learner", "Campaign"], [list(map(duration, times))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["coverage", "scale", "step"])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with threadpool_limits(1):
        if given.what == "coverage":
            coverage(given.data, given.seeds)
        else:
            {"scale": scale, "step": step}[given.what](given.rows)
