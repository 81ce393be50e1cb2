"""The reading that the rule recall saves with three rankings, on the reviews of the suite search.

python -m benchmarks.screening [--seeds 3] [--jobs 1]

Each ranking reads each review from the same initial rows, in batches of 25.
"""

import argparse

import pandas as pd

import albench
from albench_plugins.datasets.catalogue import catalogue
from albench_plugins.datasets.downloads import local_files
from albench_plugins.datasets.layouts import READERS
from albench_plugins.reproductions.asreview import vectoriser_and_model
from albench_plugins.suites.data import SEARCH


def stops(name: str, spec: str, seeds: int, jobs: int) -> pd.DataFrame:
    papers, labels = READERS["review"](local_files(catalogue()[name]))
    words, theirs = vectoriser_and_model("elas_u4")
    as_asreview = albench.Dataset(words.fit_transform(papers.title + " " + papers.abstract), labels)
    options = {"scenario": "search", "stop": "recall", "batch_size": 25, "seeds": seeds}
    options |= {"strategies": "relevance", "jobs": jobs, "report": False}
    comparisons = [
        albench.compare(spec, models=["logistic", "regularised_logistic"], **options),
        albench.compare(as_asreview, models={"elas_u4": theirs}, scale="none", **options),
    ]
    found = [
        one.stops.merge(one.per_dataset[["model", "strategy", "wss95"]]) for one in comparisons
    ]
    return pd.concat(found).query("strategy == 'relevance'").assign(dataset=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    table = pd.concat(
        stops(name, spec, given.seeds, given.jobs).assign(part=part)
        for part, reviews in SEARCH.items()
        for name, spec in reviews.items()
    )
    saved = table.pivot(index=["part", "dataset"], columns="model", values="saved")
    print(saved.round(3).to_string())
    groups = dict(iter(table.groupby("part")))
    groups |= {"Cohen's": table[table.dataset.str.startswith("cohen")], "all": table}
    for title, some in groups.items():
        means = some.groupby("model")[["saved", "recall", "short", "wss95"]].mean()
        print(f"\n{title}\n{means.round(3)}")


if __name__ == "__main__":
    main()
