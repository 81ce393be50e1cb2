"""A tiny comparison for each built-in component, in each task and scenario that it serves.

The cases come from the registry, so a built-in needs a line here only if it needs an argument.
A data set needs no case, since a run's key holds its content.
"""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import albench
from albench.contracts.capabilities import unmet
from albench.planning.compatibility import scenarios_for
from albench.planning.traits import traits_of
from albench.registry.plugins import load_plugins
from tests.samples import blobs, curved

FILE = Path(__file__).with_name("recorded.json")

#: The option that takes each kind.
OPTIONS = {
    "strategy": "strategies",
    "model": "models",
    "metric": "metrics",
    "oracle": "oracle",
    "stopping rule": "stop",
    "reference": "reference",
    "encoder": "embed",
}
#: Arguments that are required, that save time, or without which a tiny run shows nothing.
SPECS = {
    "strategy skactiveml": "skactiveml('CoreSet')",
    "strategy cluster_start": "cluster_start(labels=8)",
    "strategy eer": "eer(candidates=6)",
    "strategy hybrid": "hybrid(warmup=8)",
    "strategy refine": "refine(batches=7, rounds=2)",
    "model sklearn": "sklearn('discriminant_analysis.LinearDiscriminantAnalysis')",
    "model gradient_boosting": "gradient_boosting(n_estimators=8, learning_rate=0.5)",
    "model mlp": "mlp(max_iter=5)",
    "model fast_forest": "fast_forest(n_estimators=3)",
    "model random_forest": "random_forest(n_estimators=3)",
    "metric scorer": "scorer(f1_macro)",
    "oracle cost": "cost(spread=2)",
    "oracle crowd": "crowd(abstain=0.1, available=0.8, best_price=1.2)",
    "oracle recorded": "recorded(otherwise=crowd)",
    "stopping rule confidence": "confidence(0.4)",
    "stopping rule divergence": "divergence(0.3)",
    "stopping rule recall": "recall(0.3, 0.5)",
    "stopping rule stable_predictions": "stable_predictions(0.8, 2)",
    "reference boss": "boss(batches=7)",
    "reference greedy": "greedy(candidates=3)",
}
SETTINGS = {
    "strategy cost_aware": {"oracle": "cost(spread=2)"},
    # Boosted trees tie to the last digit on three classes, so the processor would decide.
    "model gradient_boosting": {"classes": 2},
}
EXTRAS = {"strategy skactiveml": "skactiveml", "model network": "torch", "encoder hmm": "hmmlearn"}
#: These would download a model, whose own revision is in the key.
PRETRAINED = ("encoder sentence", "encoder image")
#: A strategy is run with the first model that offers what it needs.
MODELS = {
    "classification": ["logistic", "committee", "parzen"],
    "regression": ["ridge", "committee", "gaussian_process"],
    "multilabel": ["logistic"],
}
#: Besides those that serve nothing else, these have code of their own for tags.
FOR_TAGS = ("strategy auto", "strategy margin", "model auto", "model logistic", "model parzen")


def _traits(kind, spec):
    return traits_of(albench.make(kind, spec))


def cases():
    """The arguments of `outcome`, by the name of the case."""
    found = {}
    for kind in OPTIONS:
        for name, entry in load_plugins(()).entries[kind].items():
            title = f"{kind} {name}"
            if entry.origin != "albench" or not find_spec(EXTRAS.get(title, "albench")):
                continue
            if title in PRETRAINED:
                continue
            spec = SPECS.get(title, name)
            if kind == "encoder":
                options = {"embed": spec}
                found[title] = "classification", "pool", _traits("strategy", "random"), options
                continue
            traits = _traits(kind, spec)
            if title in FOR_TAGS or traits.tasks == {"multilabel"}:
                options = {OPTIONS[kind]: spec}
                found[f"{title}, multilabel, pool"] = "multilabel", "pool", traits, options
            for task in filter(traits.serves, ["classification", "regression"]):
                usual = "search" if traits.promised_recall else "pool"
                for scenario in scenarios_for(traits.methods, load_plugins(())) or [usual]:
                    if scenario == "annotators" and "query_votes" not in traits.methods:
                        continue
                    if task == "classification" or scenario in ("pool", "stream", "annotators"):
                        options = {OPTIONS[kind]: spec, **SETTINGS.get(title, {})}
                        found[f"{title}, {task}, {scenario}"] = task, scenario, traits, options
    return found


def _items(kind, X):
    """Texts, images or sequences that follow the rows."""
    if kind == "text":
        words = np.array(["cold", "cool", "mild", "warm", "hot"])
        return [" ".join(row) for row in words[np.digitize(X, [-1.5, -0.5, 0.5, 1.5])]]
    noisy = X[:, None] + np.random.default_rng(0).normal(size=(len(X), 8, X.shape[1]))
    if kind == "image":
        return (128 + 20 * np.tile(noisy, 3)).clip(0, 255).astype(np.uint8)
    return [steps[: 5 + row % 4] for row, steps in enumerate(noisy)]


def outcome(task, scenario, traits, given):
    """The revisions that the last run counts, its packages' versions, and what it gave."""
    options = {"strategies": "random", "seeds": 1, "initial": 6, "budget": 14, "batch_size": 2}
    options |= given
    classes = options.pop("classes", 3)
    X, y = curved(60) if task == "regression" else blobs(60, classes=classes, gap=1.0)
    y = np.column_stack([y == 0, y < 2, X[:, 1] > 0]) * 1 if task == "multilabel" else y
    data = albench.Dataset(X.round(6), y.round(6), task=task)
    if encoder := options.pop("embed", None):
        data = albench.Dataset(_items(albench.make("encoder", encoder).reads, X), y, embed=encoder)
        options["metrics"] = "log_loss"
    if scenario == "synthesis":
        data = "threshold(rows=100)"
    if scenario in ("stream", "synthesis", "search"):
        options |= {"scenario": scenario, "batch_size": 1}
    elif scenario == "annotators":
        options |= {"scenario": scenario, "budget": 42, "batch_size": 6}
    elif scenario != "pool":
        options["oracle"] = "by_class"
    if "models" not in options:
        fitting = (m for m in MODELS[task] if not unmet(traits.needs, _traits("model", m).offers))
        options["models"] = next(fitting)
    *_, record = albench.compare(data, jobs=1, **options)._comparison.records.values()
    assert record.status == "ok", record.traceback
    values = np.hstack([record.scores, record.cost, record.points, *record.stops.values()])
    parts, code = record.inputs.parts, record.inputs.code
    return {
        "revisions": {
            name.removeprefix("the revision of "): int(number)
            for name, number in sorted(parts.items())
            if name.startswith("the revision of ")
        },
        "versions": " ".join(f"{k[8:]}={v}" for k, v in sorted(code.items()) if "package " in k),
        "rows": record.rows.tolist(),
        "values": [float(f"{value:.7g}") for value in values],
    }


def same_result(found, recorded):
    values = pytest.approx(recorded["values"], rel=1e-4, abs=1e-6, nan_ok=True)
    return found["rows"] == recorded["rows"] and found["values"] == values


def recording():
    return json.loads(FILE.read_text(encoding="utf-8")) if FILE.exists() else {}
