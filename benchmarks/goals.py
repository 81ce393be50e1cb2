"""How often --max-error fails, what it spares, and what strata would do for the status.

python -m benchmarks.goals validity DATA [--seeds 100]
python -m benchmarks.goals stance DATA [--seeds 10] [--model logistic]
python -m benchmarks.goals imagenet DATA [--seeds 10]
python -m benchmarks.goals whole DATA [--seeds 1]      (through the public interface)
python -m benchmarks.goals strata DATA
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import beta
from threadpoolctl import threadpool_limits

import albench
from benchmarks.timing import show
from tests.certifying import machine, simulate

SETS = (
    "classification/optdigits.tsv.gz",
    "classification/coil2000.tsv.gz",
    "classification/tokyo1.tsv.gz",
    "libsvm/australian.libsvm",
    "libsvm/heart.libsvm",
)
HEADER = ["Pool", "Rows", "Campaigns", "Failed", "Spared", "Its standard deviation", "Audits"]
MISHAPS = {"late": 0.3, "skips": 0.005}


def learning_on(pool, truth, machine_labels=None, **options):
    """Encoded labels, and the predictor of a real campaign that may learn from any of them."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = albench.Campaign.new(folder, pool, classes=sorted(set(truth)), **options)
        if machine_labels is not None:
            campaign.add(machine_labels, machine="gpt")
        learning = campaign._learning()
    learning.y = learning.target.encode(truth)
    return learning.y, lambda learnt, rows: learning.predict(learning.fit(learnt), rows)


def table(path, most=1500):
    found = albench.read(path)
    rows = np.random.default_rng(0).permutation(len(found.y))[:most]
    X = found.X[rows]
    return X.toarray() if hasattr(X, "toarray") else X, [f"c{label}" for label in found.y[rows]]


def line(name, truth, predict, seeds, **options):
    runs = [simulate(truth, predict, seed=seed, **options) for seed in range(seeds)]
    assert all(run.done for run in runs)
    spared, failed = [run.spared for run in runs], sum(run.wrong > run.budget for run in runs)
    audits = np.mean([run.audits for run in runs])
    shares = f"{np.mean(spared):.1%}", f"{np.std(spared):.1%}"
    return [name, f"{len(truth):,}", seeds, failed, *shares, f"{audits:.1f}"]


def validity(data, seeds, _):
    rng = np.random.default_rng(0)
    for path in SETS:
        job = learning_on(*table(data / path), model="logistic")
        yield line(Path(path).name.split(".")[0], *job, seeds, batch=100)
    yield line("heart, with late batches and skips", *job, seeds, batch=25, **MISHAPS)
    noise = rng.normal(size=(1000, 5)), rng.choice(["a", "b"], 1000)
    yield line("A useless model", *learning_on(*noise, model="logistic"), seeds, batch=100)
    truth, sure = rng.integers(2, size=1000), rng.uniform(0.95, 1, 1000)
    for name, is_wrong in {
        "A sure machine that is wrong on 20%": rng.random(1000) < 0.2,
        "A machine that is wrong on its surest 15%": sure > np.quantile(sure, 0.85),
    }.items():
        yield line(name, truth, machine(truth ^ is_wrong, sure), 2 * seeds, batch=100)
    predict = machine(truth ^ (rng.random(1000) < 0.2), sure)
    yield line("The first, with late batches and skips", truth, predict, seeds, **MISHAPS)


def read_stance(data):
    rows = pd.read_csv(data / "machine_labels/stance.csv").rename_axis("id").reset_index()
    theirs = rows[["id", "confidence"]].assign(label=rows["Yhat (GPT4o)"])
    return rows[["id", "text"]], rows.Y.to_numpy(), theirs


def stance(data, seeds, model):
    job = learning_on(*read_stance(data), id="id", embed={"text": "sentence"}, model=model)
    yield line("stance", *job, seeds, batch=100)


def imagenet(data, seeds, _):
    """The file has no features, so the network's own confidence orders the rows."""
    rows = pd.read_csv(data / "machine_labels/imagenet.csv")
    predict = machine(rows.Yhat.to_numpy(), rows.confidence.to_numpy())
    yield line("imagenet", rows.Y.to_numpy(), predict, seeds, batch=1000)


def whole(data, seeds, model):
    pool, truth, theirs = read_stance(data)
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            options = {"embed": {"text": "sentence"}, "model": model, "seed": seed}
            campaign = albench.Campaign.new(folder, pool, id="id", max_error=0.05, **options)
            campaign.add(theirs, machine="gpt")
            while len(batch := campaign.next(100)):
                campaign.add(batch.assign(label=truth[batch.albench_row]))
            export = campaign.export()
        wrong = np.mean(export.label.fillna(export.predicted) != truth)
        yield [seed, f"{wrong:.1%}", f"{np.mean(export.source == 'model'):.1%}"]


def strata(data, *_):
    """40 held-out rows, in 1 or 4 strata of confidence, with Korn and Graubard's interval."""
    rng = np.random.default_rng(0)
    for path in SETS:
        truth, predict = learning_on(*table(data / path), model="logistic")
        labels, confidence = predict(np.arange(100), rest := np.arange(100, len(truth)))
        right, cells = (labels == truth[rest])[np.argsort(confidence)], []
        for count in (1, 4):
            parts = np.array_split(right, count)
            shares = np.array([rng.choice(one, (4000, 40 // count)).mean(axis=1) for one in parts])
            mean, within = shares.mean(axis=0), (shares * (1 - shares)).mean(axis=0)
            size = (40 - count) / 39 * 40 * (mean * (1 - mean) + 1e-9) / (within + 1e-9)
            low = beta.ppf(0.025, size * mean + 1e-9, size * (1 - mean) + 1)
            high = beta.ppf(0.975, size * mean + 1, size * (1 - mean) + 1e-9)
            covered = np.mean((low <= right.mean()) & (right.mean() <= high))
            cells += [f"{np.mean(high - low):.3f}", f"{covered:.1%}"]
        yield [Path(path).name.split(".")[0], *cells]


def main():
    parts = {one.__name__: one for one in (validity, stance, imagenet, whole, strata)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--model")
    given = parser.parse_args()
    seeds = given.seeds or {"validity": 100, "whole": 1}.get(given.part, 10)
    header = {
        "whole": ["Seed", "Wrong", "Spared"],
        "strata": ["Pool", "Width", "Coverage", "Width by strata", "Coverage by strata"],
    }.get(given.part, HEADER)
    with threadpool_limits(1):
        show(given.part, header, parts[given.part](given.data, seeds, given.model))


if __name__ == "__main__":
    main()
