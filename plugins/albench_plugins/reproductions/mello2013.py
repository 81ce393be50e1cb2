"""Chapter 4 of the thesis that defines ISE."""

from pathlib import Path
from typing import Any

import numpy as np

import albench
from albench_plugins.datasets.simulated import thesis_sets
from albench_plugins.reproductions.findings import command, completed, find_file, table

_BANDWIDTH = 0.1
_ENVELOPE = 1000
_SNAPSHOTS = 10, 20, 100
_REAL_BUDGETS = {"alex": 1000, "ibn_sina": 500}
# The thesis does not define "near the best". Here it is this share of the way from the mean.
_NEAR = 0.5

_TEXT = """# Mello (2013), chapter 4

The thesis claims that ISE's accuracy is above the mean of random training sets, and near their
best. **The first claim holds on {above} of {sets} data sets, and both hold on {near}.**

{table}

The first four figures are accuracies averaged over all sizes. The percentile is the share of random
sets of the same size that ISE beats, with ties counting half, averaged likewise. Reach is how far
ISE gets from the mean to the best; "near the best" is taken to mean at least {threshold:.0%}.

![Accuracy of ISE among random training sets](curves.png)

![ISE's first picks on each simulated set](snapshots.png)

## Method

{command}

Half of each set is the pool and half the test set, with a cold start, the `parzen` model, {splits}
and {envelope:,} random training sets of each size. The ten simulated sets are reconstructions: the
thesis speaks of eleven, describes ten, and gives no parameters. They have 10,000 rows, and use its
bandwidth of {bandwidth}. Its bandwidths for ALEX and IBN_SINA were tuned and not given, so
those sets use albench's defaults. {real}
"""


def mello2013(out: Path, data: Path | None, seeds: int | None, jobs: int | None) -> str:
    """ISE against the best, mean and worst of 1,000 random training sets."""
    real = {} if data is None else _real_sets(data)
    shared = {"metrics": "accuracy", "initial": 0, "envelope": _ENVELOPE, "seeds": seeds or 1}
    ise, model = f"ise(bandwidth={_BANDWIDTH})", f"parzen(bandwidth={_BANDWIDTH})"
    simulated = {
        "datasets": list(thesis_sets()),
        "strategies": ise,
        "models": model,
        "scale": "none",
    }
    studies = [completed(**simulated, **shared, jobs=jobs, out=out / "simulated")]
    for name, dataset in real.items():
        own = {"datasets": {name: dataset}, "strategies": "ise", "models": "parzen"}
        studies.append(
            completed(**own, **shared, budget=_REAL_BUDGETS[name], jobs=jobs, out=out / name)
        )
    sets = [_Finding(one, name) for one in studies for name in one.manifest["datasets"]]
    _draw_curves(sets, out / "curves.png")
    _draw_snapshots(ise, out / "snapshots.png")
    header = ["Data set", "ISE", "Worst", "Mean", "Best", "Percentile", "Reach", "Claim"]
    missing = " and ".join(name.upper() for name in _REAL_BUDGETS if name not in real)
    origins = [f"{name.upper()} is {dataset.origin}." for name, dataset in real.items()]
    return _TEXT.format(
        above=sum(one.reach > 0 for one in sets),
        near=sum(one.reach >= _NEAR for one in sets),
        sets=len(sets),
        table=table(header, [one.row() for one in sets]),
        threshold=_NEAR,
        command=command("mello2013", data, seeds),
        splits=f"{seeds} splits" if (seeds or 1) > 1 else "one split",
        envelope=_ENVELOPE,
        bandwidth=_BANDWIDTH,
        real=" ".join([*origins, *[f"Not run, for lack of data: {missing}."] * bool(missing)]),
    )


def _real_sets(data: Path) -> dict[str, albench.Dataset]:
    files = {name: find_file(data, f"{name}.data") for name in _REAL_BUDGETS}
    if not any(files.values()):
        raise albench.InputError(
            f"{data} holds neither alex.data nor ibn_sina.data. Name the folder with the Active "
            "Learning Challenge's .data and .label files, or leave out --data."
        )
    for file in filter(None, files.values()):
        if not file.with_suffix(".label").is_file():
            raise albench.InputError(f"{file} has no .label file beside it. Put it there.")
    return {name: albench.read(file) for name, file in files.items() if file}


class _Finding:
    def __init__(self, results: albench.Results, name: str) -> None:
        self.name = name
        self.envelope = results.envelope[results.envelope.dataset == name]
        curves, summary = results.curves, results.per_dataset
        own = curves[(curves.dataset == name) & (curves.strategy != "random")]
        self.curve = own.groupby("n_labeled").value.mean()
        self.ise = summary[(summary.dataset == name) & (summary.strategy != "random")].iloc[0]
        x = self.envelope.n_labeled.to_numpy()
        self.areas = [
            np.trapezoid(self.envelope[k], x) / np.ptp(x) for k in ("worst", "mean", "best")
        ]
        self.reach = (self.ise.aulc - self.areas[1]) / (self.areas[2] - self.areas[1])

    def row(self) -> list[str]:
        claim = (
            "holds" if self.reach >= _NEAR else "above the mean only" if self.reach > 0 else "fails"
        )
        scores = [f"{score:.3f}" for score in [self.ise.aulc, *self.areas]]
        return [self.name, *scores, f"{self.ise.percentile:.0f}", f"{self.reach:.0%}", claim]


def _grid(rows: int, columns: int, width: float, height: float) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def _draw_curves(sets: list[_Finding], path: Path) -> None:
    figure, panels = _grid(-(-len(sets) // 4), 4, 3.0, 2.5)
    for axes, one in zip(panels.flat, sets, strict=False):
        x, worst, mean, best = (one.envelope[k] for k in ("n_labeled", "worst", "mean", "best"))
        axes.fill_between(x, worst, best, color="#dddddd", label="random sets, worst to best")
        axes.plot(x, mean, color="#444444", linewidth=1, label="their mean")
        axes.plot(one.curve, color="#0072B2", label="ISE")
        axes.set(title=one.name, xlabel="labels", ylabel="accuracy")
    for unused in panels.flat[len(sets) :]:
        unused.set_axis_off()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=90)


def _draw_snapshots(ise: str, path: Path) -> None:
    figure, panels = _grid(5, 2 * len(_SNAPSHOTS), 2.1, 1.9)
    for row, (name, build) in zip(panels.reshape(10, -1), thesis_sets().items(), strict=True):
        dataset = build()
        picks = albench.select(dataset.X, max(_SNAPSHOTS), ise, scale="none")
        for axes, count in zip(row, _SNAPSHOTS, strict=True):
            for label, colour in enumerate(["#9fcfee", "#f3cf86"]):
                axes.plot(*dataset.X[dataset.y == label][::3].T, ".", color=colour, markersize=2)
            axes.plot(*dataset.X[picks[:count]].T, "o", color="black", markersize=2.5)
            axes.set(xticks=[], yticks=[])
            axes.set_aspect("equal", "datalim")
            axes.set_title(f"{name}: {count}", fontsize=9)
    figure.savefig(path, dpi=90)
