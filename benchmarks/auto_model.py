"""The model auto beside its rivals, on the data sets of the open suites.

    python -m benchmarks.auto_model tables rivals numbers texts [--part development] [--seeds N]

It prints the figures of docs/models.md. Each model picks its own rows with the strategy auto, and
all of them get the same rows from random.
"""

import argparse
import logging

import pandas as pd

import albench
from albench_plugins.suites import benchmark, data

RIVALS = ["auto", "random_forest", "gradient_boosting"]
TEXTS = {"development": ["sms_spam", "trec6"], "confirmation": ["snips", "sst2"]}


def comparisons(part: str) -> dict[str, dict]:
    """The options of each comparison. Gains are measured from its first model."""
    metrics = ["balanced_accuracy", "accuracy", "log_loss"]
    tables = {"datasets": data.TABLES[part], "metrics": metrics, "initial": 0, "budget": 100}
    texts = {name: f"subsample(distinct({name}(embed=tfidf)), rows=3000)" for name in TEXTS[part]}
    rounds = {name: benchmark.tables()[name] for name in ("batch_size", "eval_every")}
    return {
        "tables": tables | rounds | {"models": ["logistic", "auto"], "seeds": 3},
        "rivals": tables
        | {"models": ["logistic", *RIVALS], "batch_size": [10, 10, 20, 30], "seeds": 1},
        "numbers": {"datasets": data.REGRESSION[part], "task": "regression", "metrics": ["r2"]}
        | {"models": ["ridge", *RIVALS], "seeds": 3}
        | {"initial": 10, "budget": 100, "batch_size": [10, 20, 30]},
        "texts": {"datasets": texts, "models": ["logistic", "auto"], "metrics": metrics, "seeds": 3}
        | {"initial": 0, "budget": 500, "batch_size": [20, 30, 50, 100, 150]},
    }


def areas(options: dict) -> pd.DataFrame:
    """Each model's mean AULC in points, with a row for each metric, strategy and data set."""
    results = albench.compare(strategies="auto", jobs=1, **options)
    if results.failed:
        print(results.runs.dropna(subset="error")[["dataset", "model", "error"]].to_string())
    table = results.per_dataset.pivot(
        index=["metric", "strategy", "dataset"], columns="model", values="aulc"
    )
    return 100 * table[options["models"]]


def show(name: str, table: pd.DataFrame) -> None:
    for (metric, strategy), scores in table.groupby(["metric", "strategy"]):
        gains = scores.sub(scores.iloc[:, 0], axis=0).droplevel(["metric", "strategy"])
        summary = gains.agg(["mean", "median", "min", "max"])
        summary.loc["sets above 0"], summary.loc["AULC"] = (gains > 0).sum(), scores.mean()
        print(f"\n{name}: {metric} with {strategy}'s picks, less that of {scores.columns[0]}")
        print(pd.concat([gains, summary]).round(2).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=list(comparisons("development")))
    parser.add_argument("--part", choices=list(TEXTS), default="confirmation")
    parser.add_argument("--seeds", type=int, help="instead of those of the manual")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.names:
        options = comparisons(arguments.part)[name]
        show(name, areas(options | {"seeds": arguments.seeds or options["seeds"]}))


if __name__ == "__main__":
    main()
