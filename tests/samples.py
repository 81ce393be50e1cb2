"""Data and shortcuts that several test files use."""

import numpy as np

import albench
from albench.contracts.capabilities import serves
from albench.registry.plugins import load_plugins
from albench.store.database import Comparison
from albench.store.manifest import DatasetFacts, Manifest, Settings
from albench.store.record import Record, RunId
from albench.testing import make_state
from albench_plugins.datasets.catalogue import catalogue


def blobs(rows=60, features=3, classes=2, seed=0, gap=1.5):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return rng.normal(size=(rows, features)) + gap * rng.normal(size=(classes, features))[y], y


def state_of(rows=40, features=3, classes=3, labeled=9, model="logistic", seed=0):
    X, y = blobs(rows, features, classes, seed, gap=1.0)
    return make_state(X, range(labeled), y[:labeled], model=model, n_classes=classes)


def curved(rows=40, features=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, 10 + 3 * np.sin(X[:, 0]) + 2 * X[:, 1] + rng.normal(size=rows) / 2


def regression_state(rows=40, model="ridge", seed=0):
    X, y = curved(rows, seed=seed)
    return make_state(X, range(9), y[:9], model=model, task="regression")


def strategy(spec, **parameters):
    return albench.make("strategy", spec, **parameters)


def run(dataset, strategies=(), models="logistic", **options):
    """A small comparison in this process, in which no run may fail."""
    options = {"seeds": 2, "budget": 16, "jobs": 1, **options}
    results = albench.compare(dataset, strategies or [], models, **options)
    assert set(results.runs.error) == {""}, set(results.runs.error)
    return results


def built_in(kind, task="classification"):
    """The names of albench's own components that serve a task and need no argument or extra."""
    entries = load_plugins(()).entries[kind].values()
    needy = {"skactiveml", "sklearn", "scorer", "file", "openml", "subsample", "network"}
    needy |= {"distinct", *catalogue()} if kind == "dataset" else set()
    own = [e for e in entries if e.origin == "albench" and e.name not in needy]
    # A factory that is a function declares nothing until it is called.
    built = {e.name: e.factory() if isinstance(e.factory, type) else e.factory for e in own}
    names = sorted(name for name, one in built.items() if serves(getattr(one, "tasks", task), task))
    # By default it asks other strategies 500 times a round.
    return ["refine(batches=7, rounds=1)" if name == "refine" else name for name in names]


def pool_strategies():
    from albench.contracts.strategy import own_methods

    return [
        name
        for name in built_in("strategy")
        if {"query", "score"} & own_methods(type(strategy(name)))
    ]


def sq_distances(A, B):
    return ((A[:, None] - B[None]) ** 2).sum(axis=2)


def made_up(curves, names=None, higher=True, datasets=None, metric="score", **manifest):
    """Results for curves (data sets, strategies, seeds, T). A curve with a NaN is a failed run.

    Further keywords, such as ``baseline``, ``references`` and ``sweeps``, go to the manifest.
    """
    count, strategies, seeds, length = curves.shape
    names = names or ["random", *(f"s{i}" for i in range(1, strategies))]
    datasets = datasets or [f"d{i}" for i in range(count)]
    axis, records = np.arange(10, 10 + length), {}
    for d, s, seed in np.ndindex(curves.shape[:3]):
        record = Record(horizon=axis[-1], n_labeled=axis, scores=curves[d, s, seed])
        failed = np.isnan(record.scores).any()
        records[RunId(datasets[d], "m", names[s], seed)] = (
            Record("failed", "no") if failed else record
        )
    facts = {
        name: DatasetFacts(18 + i, 2, {"a": 9 + i, "b": 9}, checksum=name)
        for i, name in enumerate(datasets)
    }
    manifest = Manifest(
        Settings(), "labels", seeds, names, ["m"], {metric: higher}, facts, **manifest
    )
    return albench.Results(Comparison(manifest, dict.fromkeys(records, ""), {}, records))
