"""The aggregators' accuracy on real and simulated crowds, their speed, and their memory.

python -m benchmarks.aggregation real DATA
python -m benchmarks.aggregation simulated [--seeds 20]
python -m benchmarks.aggregation speed DATA        (needs the bench extra)
python -m benchmarks.aggregation memory [--votes 1000000]
"""

import argparse
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import albench
from benchmarks.timing import duration, fastest, show, times
from tests.crowds import class_votes, number_votes

METHODS = ("majority", "dawid_skene", "auto")
COLUMNS = ["row", "annotator", "label"]
#: The sets on which the design of `auto` was chosen, and those that only report on it.
DESIGN = ("bluebird", "cf", "product", "web")
HELD_OUT = ("dog", "relevance", "sentiment", "music", "rte")
CLASSES = {
    "3 equal annotators, 100 rows": {"rows": 100, "annotators": 3, "skills": (0.8, 0.8)},
    "3 unequal annotators, 100 rows": {"rows": 100, "annotators": 3, "skills": (0.5, 0.95)},
    "2 annotators, who share a fifth of 300 rows": {"annotators": 2, "each": 2, "overlap": 0.2},
    "10 annotators with their own confusions": {"classes": 4, "likeness": 4},
    "300 annotators with 3 votes each": {"annotators": 300, "classes": 5},
    "Hard rows, on which errors coincide": {"each": 5, "hard": 0.5},
    "A class of 8%": {"classes": 2, "skew": 2.5, "skills": (0.7, 0.9)},
    "30 classes": {"classes": 30},
}
NUMBERS = {
    "Equal annotators": {},
    "Unequal noise": {"noises": (0.1, 1.0)},
    "Biases": {"bias": 0.5},
    "One vote in 30 is wild": {"wild": 1 / 30},
    "300 annotators with 3 votes each": {"annotators": 300, "noises": (0.1, 1.0)},
}


def recorded(data, name):
    """A set's votes, and the truth of the rows that have one."""
    folder = data / "annotators"
    if name == "music":
        columns = ["Input.song", "WorkerID", "Answer.pred_label", "Input.true_label"]
        table = pd.read_csv(folder / "music/mturk_answers.csv")[columns]
    elif name == "rte":
        table = pd.read_csv(folder / "rte/rte.csv")[
            ["orig_id", "!amt_worker_ids", "response", "gold"]
        ]
    else:
        votes, truth = (
            pd.read_csv(folder / f"votes/{name}/{one}.csv") for one in ("label", "truth")
        )
        return votes.set_axis(COLUMNS, axis=1), truth.set_index("item").truth
    table.columns = [*COLUMNS, "truth"]
    return table[COLUMNS], table.groupby("row").truth.first()


def accuracies(votes, truth):
    found = (albench.aggregate(votes, method).label for method in METHODS)
    return [(labels.reindex(truth.index) == truth).mean() for labels in found]


def errors(votes, truth):
    found = (albench.aggregate(votes, method, task="regression").label for method in METHODS)
    return [((labels - truth) ** 2).mean() ** 0.5 for labels in found]


def table(title, scores):
    rows = ([name, *(f"{score:.3f}" for score in line)] for name, line in scores.items())
    show(title, ["Votes", *METHODS], rows)


def real(options):
    for title, names in {"Design sets": DESIGN, "Held-out sets": HELD_OUT}.items():
        scores = {name: accuracies(*recorded(options.data, name)) for name in names}
        table(f"{title}: accuracy", scores | {"Mean": np.mean(list(scores.values()), axis=0)})


def simulated(options):
    seeds = range(1000, 1000 + options.seeds)
    for title, crowds, draw, score in [
        ("Classes: accuracy", CLASSES, class_votes, accuracies),
        ("Numbers: root mean squared error", NUMBERS, number_votes, errors),
    ]:
        means = {
            name: np.mean([score(*draw(seed=seed, **crowd)) for seed in seeds], axis=0)
            for name, crowd in crowds.items()
        }
        table(title, means)


def speed(options):
    from crowdkit.aggregation import DawidSkene

    def line(name):
        votes, _ = recorded(options.data, name)
        renamed = votes.rename(columns={"row": "task", "annotator": "worker"})
        (theirs, ours, auto), _ = fastest(
            lambda: DawidSkene(n_iter=100).fit_predict(renamed),
            partial(albench.aggregate, votes, "dawid_skene"),
            partial(albench.aggregate, votes),
            clock=process_time,
        )
        return (
            name,
            len(votes),
            *map(duration, (theirs, ours)),
            times(theirs / ours),
            duration(auto),
        )

    header = ["Set", "Votes", "crowd-kit", "dawid_skene", "Ratio", "auto"]
    show("Processor time", header, map(line, ("product", "sentiment", "relevance")))


def peak(count, each, annotators, classes, method):
    rng, rows = np.random.default_rng(0), np.arange(count) // each
    right, wrong = rng.integers(classes, size=(2, count))
    labels = np.where(rng.random(count) < 0.7, right[rows], wrong)
    votes = pd.DataFrame(
        {"row": rows, "annotator": rng.integers(annotators, size=count), "label": labels}
    )
    started = process_time()
    albench.aggregate(votes, method)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{megabytes:.0f} MB, {duration(process_time() - started)}"


def memory(options):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = (
            [*shape, *(pool.submit(peak, options.votes, *shape, one).result() for one in METHODS)]
            for shape in [(5, 1_000, 2), (5, 100_000, 1_000), (1, 100_000, 10), (2, 100_000, 4)]
        )
        header = ["Votes a row", "Annotators", "Classes", *METHODS]
        show("The whole process's peak, and the time", header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, simulated, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--votes", type=int, default=1_000_000)
    options = parser.parse_args()
    with threadpool_limits(1):
        parts[options.part](options)
