"""Describes the built-in strategies from their docstrings: python -m docs.catalogue [NAME…]

That writes the table in strategies.md, and draws the pictures of all strategies or of those named.
conf.py gives the site the long form of the page, with each strategy's formula and picture.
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
# Built-in query strategies

`albench list NAME` gives a strategy's formula, parameters, source and cost, and so does this page in the built site.
[Choosing a strategy](which-strategy.md) tells how they fare. The table holds for the default parameters: a strategy
that builds on another serves the tasks of that one. Any strategy for a pool also runs in a search and with annotators.
"""

NOTATION = """## Formulas

P is the pool of N rows, L its labelled rows and U the rest. There are d features and K classes, and p(y|x) is the
model's posterior. z is a row's embedding: the model's last hidden layer or, if it has none or is not fitted yet, the
row itself. A batch has n rows. A source names where the idea comes from, and albench computes the formula given here.

Each picture shows 30 picks, in batches of 5, after 10 random labels. The model is `logistic` on two overlapping
Gaussians, or `committee` if the strategy needs samples. Strategies for [regression](regression.md) alone are shown with
`gaussian_process` on `waves`, and those for tags alone have no picture.
"""

CLOSING = """## Approximations

The exact density is quadratic in the pool's size. So above 100,000 rows, `ise` and `density` use Nyström's method with
2,048 landmarks, and say so. `ise(density=exact)` and `ise(density=nystrom)` force either. On 100,000 rows of 16 features,
the error of 1,000 picks is 1.17 times that of the exact method (`python -m benchmarks.speed large`).

Beyond ten classes and some thousand weights, `eer` uses `look_ahead=laplace` and `variance_reduction` uses
`form=per_class`, and they say so. On embeddings of banking77, `eer` has an AULC of 0.808 against 0.817 with
`look_ahead=exact` (12 classes, 10 seeds), and `variance_reduction` has 0.632 against 0.611 with `form=full` (77
classes, 3 seeds), which is an approximation too. `python -m benchmarks.speed shortcuts` measures these.

## Bandwidths

`bandwidth` is the standard deviation h of the density estimate's Gaussian: a number, a list with one for each feature,
or a rule. Rules are estimated on a sample, and ignore distances between equal rows. The defaults were chosen by
[this comparison](../leaderboards/bandwidths/leaderboard.md).

| Rule | h |
|---|---|
| `auto` | 4h² is the median squared distance from a row to its (N/25)-th neighbour. `parzen` takes half this h |
| `median` | 2h² is the median squared distance between rows |
| `scott` | σ · N^(−1/(d+4)) for each feature |

## Differences from printed formulas

| Topic | What albench computes, and why |
|---|---|
| ISE's kernel | exp(−‖a − b‖² / 4h²), because the variances of two convolved Gaussians add. Algorithm 3.2 of Mello's thesis (2013), read literally, equals this at h/√2, and does not minimise the integral |
| ISE's loop | Algorithm 3.2 can pick a row twice and returns n + 1 rows, and Algorithm 3.1's stopping test is reversed. The Gaussian's normaliser is left out, since it cancels and overflows in high dimension |
| ISE's guarantee | The thesis argues its Theorem 1, and does not prove it |
| Entropy | It has a minus sign, which is often left out in print |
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


def _row(entry, name):
    strategy, scenarios = entry.factory(), _scenarios(entry)
    summary = inspect.getdoc(entry.factory).split("\n\n")[0].replace("\n", " ").replace("``", "`")
    tasks = [task for task in BUILT_IN if serves(served_tasks(strategy), task)]
    if "pool" in scenarios:
        scenarios = [one for one in scenarios if one not in ("search", "annotators")]
    needs = [in_words(need) for need in sorted(all_needs(strategy))]
    lists = [", ".join(one) or "–" for one in (tasks, scenarios, needs)]
    cells = [name, summary.rstrip(".").replace("|", r"\|"), *lists]
    return f"| {' | '.join(cells)} |"


def _section(entry, signature):
    text = inspect.getdoc(entry.factory).replace("``", "`")
    text = re.sub(r"^(Source|Departures|Cost):", r"**\1:**", text, flags=re.M)
    picture = f'<img src="pictures/{entry.name}.png" align="right" alt="Picks of {entry.name}">'
    shown = f"{picture}\n\n" if (HOME / f"pictures/{entry.name}.png").exists() else ""
    return f"### {entry.name}\n\n{shown}`{signature}`\n\n{text}\n"


def page(long=False):
    """The table of strategies. The long form adds a section for each, to which the table links."""
    found, name = strategies(), "[{0}](#{0})" if long else "`{0}`"
    heading = "| Strategy | Idea | Tasks | Scenarios | Needs of the model |\n|---|---|---|---|---|"
    rows = [_row(entry, name.format(entry.name)) for entry, _ in found]
    sections = [NOTATION, *(_section(*one) for one in found)] if long else []
    return "\n".join([OPENING, heading, *rows, "", *sections, CLOSING])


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
        tasks = served_tasks(entry.factory())
        can_be_drawn = serves(tasks, "classification") or serves(tasks, "regression")
        if can_be_drawn and entry.name in (sys.argv[1:] or [entry.name]):
            draw(entry)
