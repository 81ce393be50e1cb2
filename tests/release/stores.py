"""The comparisons whose stores are kept, and what must be read back from them."""

import albench


class Failing(albench.Strategy):
    def query(self, state, n):
        raise RuntimeError("it fails on purpose")


PLUGIN = """
import albench

class Last(albench.Strategy):
    def query(self, state, n):
        return state.unlabeled[-n:]

@albench.hookimpl
def albench_strategies():
    return {"last": Last}
"""
SUITE = """
datasets = ["moons(rows=60)"]
strategies = ["margin", "eer(candidates=4)"]
seeds = 2
initial = 4
budget = 8
published = { name = "lab", version = 1, folder = "published" }
"""
SHARED = {
    "datasets": "moons(rows=60)",
    "strategies": "margin",
    "seeds": 2,
    "initial": 4,
    "budget": 8,
    "jobs": 1,
}
COMPARISONS = {
    "pool": {"datasets": ["iris", "moons(rows=60)"], "models": ["logistic", "parzen"]},
    "stream": {"scenario": "stream", "strategies": "uncertainty_threshold"},
    "synthesis": {
        "scenario": "synthesis",
        "strategies": "bisection",
        "datasets": "threshold(rows=60)",
    },
    "classes": {"oracle": "by_class", "strategies": "balanced_classes"},
    "costs": {"oracle": "cost(classes=[1, 2])", "budget": 12},
    "oracles": {"oracle": "noisy(rate=sweep(0.1, 0.3))"},
    "annotators": {"scenario": "annotators", "oracle": "crowd", "strategies": "auto"},
    "tags": {"datasets": "topics(rows=60)", "task": "multilabel"},
    "open_set": {"datasets": "open_set(iris)"},
    "envelope": {"envelope": 3, "batch_size": 2},
    "stops": {"stop": ["confidence(0.35)", "confidence(0.0001)"]},
    "failures": {"strategies": ["margin", Failing()]},
    "plugin": {"strategies": ["margin", "last"], "plugins": "last.py"},
    "suite": {"suite": "lab.toml", "datasets": None, "strategies": "entropy"},
    "first_shard": {"shard": "1/2"},
    "second_shard": {"shard": "2/2"},
}
STOPS = ["strategy", "rule", "fired"]
SHARDS = ["first_shard", "second_shard"]


def write_files(folder):
    (folder / "last.py").write_text(PLUGIN, encoding="utf-8")
    (folder / "lab.toml").write_text(SUITE, encoding="utf-8")


def contents(results):
    """What was stored, and nothing that a later statistical method may compute in another way."""
    frames = ("runs", "curves", "queries", "envelope")
    found = {name: getattr(results, name).to_dict("list") for name in frames}
    found["stops"] = results.stops[STOPS].to_dict("list")
    return {**found, "manifest": results.manifest}
