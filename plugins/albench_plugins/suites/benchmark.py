"""The open suites, whose runs can be published. docs/open-benchmark.md describes them.

A change to a suite's data sets or protocol raises its version.
"""

from pathlib import Path
from typing import Any, Literal

from albench_plugins.suites import data, entrants

Part = Literal["all", "development", "confirmation"]
Suite = dict[str, Any]

_COLD_START: Suite = {
    "models": ["logistic"],
    "metrics": ["balanced_accuracy"],
    "strategies": entrants.LOGISTIC,
    "reference": entrants.references("candidates=5"),
    "seeds": 20,
    "initial": 0,
    "budget": 100,
    # Late rounds cost the most, and there a small batch picks about as well as single rows do.
    "batch_size": [*[1] * 20, *[2] * 10, *[4] * 5, 8],
    "eval_every": 2,
}
#: The rounds of embeddings and words, which can be compared on their common texts.
_TO_500: Suite = _COLD_START | {
    "budget": 500,
    "batch_size": [10, 10, 10, 20, 25, 25, 50, 50, 100],
    "eval_every": 1,
}


def _suite(options: Suite, parts: data.Parts, part: Part, **published: Any) -> Suite:
    chosen = [sets for name, sets in parts.items() if part in ("all", name)]
    folder = Path(__file__).parent / "published" / published["name"]
    return options | {
        "datasets": {name: spec for sets in chosen for name, spec in sets.items()},
        "published": published
        | {"folder": folder, "parts": {name: list(sets) for name, sets in parts.items()}},
    }


def tables(part: Part = "all") -> Suite:
    """50 tables, from no labels to 100, with a logistic model."""
    options = _COLD_START | {"seeds": 30}
    return _suite(options, data.TABLES, part, name="tables", version=1, cpu_hours=1.1)


def tables_auto(part: Part = "all") -> Suite:
    """As tables, with the model auto."""
    options = _COLD_START | {
        "models": ["auto"],
        "strategies": entrants.SHORT_LIST,
        "reference": ["full"],
    }
    return _suite(options, data.TABLES, part, name="tables_auto", version=1, cpu_hours=1.0)


def tables_parzen(part: Part = "all") -> Suite:
    """As tables, with the Parzen classifier."""
    options = _COLD_START | {"models": ["parzen"], "strategies": entrants.PARZEN}
    return _suite(options, data.TABLES, part, name="tables_parzen", version=2, cpu_hours=0.4)


def tables_forest(part: Part = "all") -> Suite:
    """As tables, with a forest of 25 trees."""
    options = _COLD_START | {
        "models": ["fast_forest(n_estimators=25)"],
        "strategies": entrants.FOREST,
        "reference": entrants.references("candidates=3"),
        "seeds": 10,
    }
    return _suite(options, data.TABLES, part, name="tables_forest", version=1, cpu_hours=0.7)


def tables_batches(part: Part = "all") -> Suite:
    """As tables, from 20 random labels to 200 in batches of 20."""
    options = _COLD_START | {
        "strategies": [*entrants.LOGISTIC, entrants.REFINE],
        "reference": [*entrants.references("candidates=2"), entrants.BOSS],
        "initial": 20,
        "budget": 200,
        "batch_size": 20,
        "eval_every": 1,
    }
    return _suite(options, data.TABLES, part, name="tables_batches", version=2, cpu_hours=1.0)


def tables_imbalanced(part: Part = "all") -> Suite:
    """13 tables in which 3% to 6% of the rows are of the rare class, from 20 labels to 200."""
    options = _COLD_START | {
        "metrics": ["balanced_accuracy", "f1"],
        "initial": 20,
        "budget": 200,
        "batch_size": 2,
    }
    return _suite(
        options, data.IMBALANCED, part, name="tables_imbalanced", version=2, cpu_hours=0.3
    )


def tables_noisy(part: Part = "all") -> Suite:
    """As tables, with one label in five wrong. The test labels are right."""
    options = _COLD_START | {"oracle": "noisy"}
    return _suite(options, data.TABLES, part, name="tables_noisy", version=2, cpu_hours=0.6)


def embeddings(part: Part = "all") -> Suite:
    """Six sets of texts and two of images through pretrained encoders, from no labels to 500."""
    options = _TO_500 | {
        "strategies": entrants.EMBEDDINGS,
        "reference": entrants.references("candidates=3, whole_batches=True"),
    }
    return _suite(options, data.EMBEDDINGS, part, name="embeddings", version=2, cpu_hours=0.8)


def words(part: Part = "all") -> Suite:
    """Six sets of texts as the weights of their words, from no labels to 500."""
    options = _TO_500 | {
        "strategies": entrants.SHORT_LIST,
        "reference": ["full"],
    }
    return _suite(options, data.WORDS, part, name="words", version=1, cpu_hours=0.3)


def networks(part: Part = "all") -> Suite:
    """Two sets of images and two tables with a small network, from 100 random labels to 2,000."""
    options = _COLD_START | {
        "models": ["network(batch_size=128, epochs=30, hidden=64, learning_rate=0.01)"],
        "strategies": entrants.NETWORKS,
        "reference": ["full"],
        "test_size": 0.25,
        "initial": 100,
        "budget": 2000,
        "batch_size": [150, 250, 500],
        "eval_every": 1,
    }
    return _suite(options, data.NETWORKS, part, name="networks", version=1, cpu_hours=0.4)


def regression(part: Part = "all") -> Suite:
    """13 tables with a number to predict, from 10 random labels to 100, with a ridge model."""
    options = _COLD_START | {
        "task": "regression",
        "models": ["ridge"],
        "metrics": ["r2"],
        "strategies": entrants.REGRESSION,
        "reference": entrants.references("candidates=10"),
        "seeds": 30,
        "initial": 10,
        "batch_size": 1,
        "eval_every": 5,
    }
    return _suite(options, data.REGRESSION, part, name="regression", version=1, cpu_hours=0.1)


def multilabel(part: Part = "all") -> Suite:
    """Eight sets with 6 to 174 tags, from 10 random labels to 200, with a logistic model."""
    options = {
        "task": "multilabel",
        "models": ["logistic"],
        "metrics": ["micro_f1", "macro_f1"],
        "strategies": entrants.MULTILABEL,
        "reference": ["full"],
        "seeds": 20,
        "initial": 10,
        "budget": 200,
        "batch_size": [10, 10, 20, 20, 30, 50],
    }
    return _suite(options, data.MULTILABEL, part, name="multilabel", version=1, cpu_hours=0.2)


def search(part: Part = "all") -> Suite:
    """11 systematic reviews, read in batches of 25 until all is found and the rule recall fires."""
    options = {
        "scenario": "search",
        "models": ["regularised_logistic"],
        "metrics": ["recall"],
        "stop": ["recall"],
        "strategies": entrants.SEARCH,
        "seeds": 5,
        "batch_size": 25,
    }
    # random reads the pool in its order, which tells nothing of the encoder or the model.
    return _suite(
        options,
        data.SEARCH,
        part,
        name="search",
        version=2,
        cpu_hours=0.1,
        rechecked=["relevance"],
    )


def annotators(part: Part = "all") -> Suite:
    """Three sets with recorded votes and ten tables with simulated crowds, from 50 votes to 700."""
    options = {
        "scenario": "annotators",
        "oracle": "recorded(otherwise=crowd)",
        "models": ["logistic"],
        "metrics": ["balanced_accuracy"],
        "strategies": entrants.ANNOTATORS,
        "seeds": 5,
        "initial": 50,
        "budget": 700,
        "batch_size": 50,
    }
    return _suite(options, data.ANNOTATORS, part, name="annotators", version=1, cpu_hours=0.1)
