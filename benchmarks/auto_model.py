"""The model auto beside its rivals, on the data sets of the open suites.

    python -m benchmarks.auto_model classes numbers texts [--part development] [--seeds 3]

It prints the tables of docs/models.md. Each model picks its own rows, with the strategy auto.
"""

import argparse
import logging

import pandas as pd

import albench
from albench_plugins.suites import data

RIVALS = ["auto", "random_forest", "gradient_boosting"]
TEXTS = {"development": ["sms_spam", "trec6"], "confirmation": ["snips", "sst2"]}


def comparisons(part: str) -> dict[str, dict]:
    """The options of each comparison. Its first model is the one that gains are measured from."""
    tables = {"initial": 0, "budget": 100, "batch_size": [10, 10, 20]}
    metrics = ["balanced_accuracy", "accuracy", "log_loss"]
    texts = {name: f"subsample(distinct({name}(embed=tfidf)), rows=3000)" for name in TEXTS[part]}
    return {
        "classes": tables
        | {"datasets": data.TABLES[part], "models": ["logistic", *RIVALS], "metrics": metrics},
        "numbers": tables
        | {"datasets": data.REGRESSION[part], "models": ["ridge", *RIVALS], "metrics": ["r2"]}
        | {"task": "regression", "initial": 10, "batch_size": [10, 20]},
        "texts": {"datasets": texts, "models": ["logistic", "auto"], "metrics": metrics}
        | {"initial": 0, "budget": 500, "batch_size": [20, 30, 50, 100, 150]},
    }


def areas(options: dict, seeds: int) -> pd.DataFrame:
    """Each model's AULC in points, as a mean over seeds, with a row for each metric and set."""
    results = albench.compare(strategies="auto", seeds=seeds, jobs=1, **options)
    if results.failed:
        raise SystemExit(results.runs.error.dropna().iloc[0])
    table = results.per_dataset.query("strategy == 'auto'")
    table = table.pivot(index=["metric", "dataset"], columns="model", values="aulc")
    return 100 * table[options["models"]]


def show(name: str, table: pd.DataFrame) -> None:
    for metric, scores in table.groupby("metric"):
        gains = scores.sub(scores.iloc[:, 0], axis=0).droplevel("metric")
        summary = gains.agg(["mean", "median", "min", "max"])
        summary.loc["sets above 0"], summary.loc["AULC"] = (gains > 0).sum(), scores.mean()
        print(f"\n{name}: {metric}, less that of {scores.columns[0]}")
        print(pd.concat([gains, summary]).round(2).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=["classes", "numbers", "texts"])
    parser.add_argument("--part", choices=list(TEXTS), default="confirmation")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.names:
        show(name, areas(comparisons(arguments.part)[name], arguments.seeds))


if __name__ == "__main__":
    main()
