"""How often a campaign's interval holds the true score, and what a step costs beside `select`.

python -m benchmarks.campaigns coverage DATA [--seeds 100]
python -m benchmarks.campaigns speed [--rows 1000000]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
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
    method = Method(strategy=strategy, seed=seed, task=target.task)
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


def processor_seconds(*words):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run(
        [sys.executable, "-m", "albench", *map(str, words)], check=True, capture_output=True
    )
    return used() - before


def speed(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 16)).round(4)).add_prefix("x")
    labelled = frame.sample(rows // 100, random_state=0)
    labelled["label"] = np.where(labelled.x0 + rng.normal(size=len(labelled)) > 0, "yes", "no")
    with tempfile.TemporaryDirectory() as scratch:
        pool, labels, run = (Path(scratch, name) for name in ("pool.parquet", "labels.csv", "run"))
        frame.to_parquet(pool)
        labelled.to_csv(labels, index_label="albench_row")
        processor_seconds("campaign", "new", run, "--pool", pool, "--labeled", labels)
        common = "-n", 100, "--jobs", 1
        for turn in ("warm-up", "first", "second"):
            alone = processor_seconds("select", pool, "--labeled", labels, *common)
            step = processor_seconds("campaign", "next", run, *common)
            processor_seconds("campaign", "release", run)
            print(f"{turn}: select {alone:.1f} s, next {step:.1f} s, ratio {step / alone:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["coverage", "speed"])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with threadpool_limits(1):
        coverage(given.data, given.seeds) if given.what == "coverage" else speed(given.rows)
