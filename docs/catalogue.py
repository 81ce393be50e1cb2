"""Writes strategies.md and its pictures from the plugins themselves: python -m docs.catalogue [NAME…]

Given names, it draws only those strategies' pictures.
"""

import inspect
import re
import sys
from pathlib import Path

import numpy as np

import albench
from albench.contracts.capabilities import in_words, serves
from albench.contracts.strategy import all_needs, own_methods, served_tasks
from albench.planning.compatibility import scenarios_for
from albench.registry.naming import signature_text
from albench.registry.plugins import load_plugins
from albench.report.picks import background, picks
from albench.targets import BUILT_IN

HOME = Path(__file__).parent

OPENING = """<!-- Written by `python -m docs.catalogue`. Edit the strategies' docstrings instead. -->
# Strategies

P is the pool of N rows, L its labelled rows and U the rest. There are d features and K classes, and
p(y|x) is the model's posterior. z is a row's embedding: the model's last hidden layer or, if it has none
or is not fitted yet, the row itself. A batch has n rows. [Which strategy when](which-strategy.md) tells how they fare.

Each picture shows 30 picks, in batches of 5, after 10 random labels, with `logistic` on two overlapping
Gaussians, or with `committee` where a strategy needs samples. Strategies for [regression](regression.md)
alone are shown with `gaussian_process` on `waves`. The signatures show the defaults, and the table holds
for those: a strategy that builds on another serves the tasks of that one. A source names where the idea
comes from; what albench computes is the formula given here.
"""

CLOSING = """## Bandwidths

`bandwidth` is the standard deviation h of the density estimate's Gaussian: a number, a list with one
for each feature, or a rule. Rules are estimated on a sample, and ignore distances between equal rows.

| Rule | h |
|---|---|
| `auto` | 4h² is the median squared distance from a row to its (N/25)-th neighbour. `parzen` takes half this h |
| `median` | 2h² is the median squared distance between rows |
| `scott` | σ · N^(−1/(d+4)) for each feature |

[The bandwidths' leaderboard](../leaderboards/bandwidths/leaderboard.md) compares them.

## Where the sources mislead

| Topic | The right form, and why |
|---|---|
| ISE's kernel | exp(−‖a − b‖² / 4h²), because the variances of two convolved Gaussians add. The thesis's Algorithm 3.2, read literally, equals this at h/√2, and does not minimise the integral |
| ISE's loop | Algorithm 3.2 can pick a row twice and returns n + 1 rows, and Algorithm 3.1's stopping test is reversed. The Gaussian's normaliser is left out, since it cancels and overflows in high dimension |
| ISE's guarantee | The thesis argues its Theorem 1, and does not prove it |
| Entropy | It is often printed without its minus |
| Disagreement | A row is queried if *some* two good hypotheses disagree. Strict consistency with L queries nothing or everything on noisy data, hence the slack |
| Expected error | The 0/1 risk sums 1 − max p, not 1 − p(y) of the label tried |
| Variance reduction | It *minimises* the variance that is left |
| Asymmetric querying | The rare class seems to deserve the larger c, but in a stream the source gives it to the common class, and so does the default; [the stream's leaderboard](../leaderboards/stream/leaderboard.md) tries both |
"""


def strategies():
    registry = load_plugins(())
    entries = registry.entries["strategy"].values()
    own = [one for one in entries if one.origin == "albench" and isinstance(one.factory, type)]
    return [(one, signature_text(one, registry)) for one in sorted(own, key=lambda one: one.name)]


def _scenarios(entry):
    return list(scenarios_for(own_methods(entry.factory), load_plugins(())))


def page():
    overview, sections = (
        ["| Strategy | Tasks | Scenarios | Needs of the model |", "|---|---|---|---|"],
        [],
    )
    for entry, signature in strategies():
        needs = [in_words(need) for need in sorted(all_needs(entry.factory()))]
        places = ", ".join(_scenarios(entry))
        tasks = [task for task in BUILT_IN if serves(served_tasks(entry.factory()), task)]
        cells = [
            f"[{entry.name}](#{entry.name})",
            "both" if tasks[1:] else tasks[0],
            places,
            ", ".join(needs) or "–",
        ]
        overview.append(f"| {' | '.join(cells)} |")
        text = re.sub(
            r"^(Source|Departures|Cost):", r"**\1:**", inspect.getdoc(entry.factory), flags=re.M
        )
        picture = f'<img src="pictures/{entry.name}.png" align="right" alt="Picks of {entry.name}">'
        sections.append(
            f"## {entry.name}\n\n{picture}\n\n`{signature}`\n\n{text.replace('``', '`')}\n"
        )
    return "\n".join([OPENING, *overview, "", *sections, CLOSING])


def draw(entry):
    from matplotlib.colors import to_rgb
    from matplotlib.figure import Figure

    scenario = _scenarios(entry)[0]
    options = {"oracle": "by_class"} if scenario == "classes" else {"scenario": scenario}
    if entry.name == "cost_aware":
        options["oracle"] = "cost"
    if "samples" in all_needs(entry.factory()):
        options["models"] = "committee"
    data, colours = "simple_overlap(rows=1000)", np.array(["#9fcfee", "#f3cf86"])
    if not serves(served_tasks(entry.factory()), "classification"):
        data, options["models"] = "waves(rows=1000)", "gaussian_process"
        colours = np.linspace(to_rgb(colours[0]), to_rgb(colours[1]), 10)
    options |= {"seeds": 1, "budget": 40, "batch_size": 5, "jobs": 1}
    study = albench.compare({"data": data}, entry.name, **options)._study
    assert not study.failures
    (points, classes), chosen = (
        background(study, "data"),
        picks(study, "data", options.get("models", "logistic"))[-1],
    )
    figure = Figure((2.2, 1.6))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.scatter(*points.T, c=colours[classes], s=9, linewidths=0)
    axes.scatter(*chosen[:30].T, c="black", s=11, linewidths=0)
    axes.set_axis_off()
    figure.savefig(HOME / f"pictures/{entry.name}.png", dpi=90)


if __name__ == "__main__":
    (HOME / "strategies.md").write_text(page(), encoding="utf-8")
    (HOME / "pictures").mkdir(exist_ok=True)
    for entry, _ in strategies():
        if entry.name in (sys.argv[1:] or [entry.name]):
            draw(entry)
