"""A campaign's status, in words and as a page."""

import math
import re
from typing import Any

import jinja2

from albench.labelling.campaign.by_class import FEWEST_OF_A_CLASS
from albench.labelling.campaign.settings import RECALL
from albench.labelling.campaign.status import Status
from albench.plurals import counted

_WIDTH, _HEIGHT, _LEFT, _BELOW, _EDGE = 640, 260, 56, 42, 14
_MOST_CLASSES = 12
_MEANINGS = {
    "stable_predictions": "the last models agree with one another",
    "confidence": "the model is sure of the unlabelled rows",
    "divergence": "the labelled rows are spread like the pool",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("albench.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def _figure(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if 0.01 <= abs(value) < 10 or not value else f"{value:,.4g}"


def _noun(status: Status) -> str:
    return "tag" if status["task"] == "multilabel" else "class"


def progress(status: Status) -> str:
    return (
        f"{status['labeled']:,} labelled, {status['pending']:,} pending and "
        f"{status['skipped']:,} skipped. The pool has {status['rows']:,} rows."
    )


def score(status: Status) -> list[str]:
    """Nothing if there is no estimate, and a goal says how far the campaign is."""
    if status["estimate"] is None:
        return [] if status["goal"] else [f"There is no estimate of {status['metric']} yet."]
    if status["metric"] == RECALL:
        bound = math.floor(100 * (status["low"] or 0))
        return [
            f"With 95% confidence, at least {bound}% of the {status['relevant']} rows have been "
            "found."
        ]
    return [
        f"On the {status['unlabeled']:,} unlabelled rows, the model {status['model']} has "
        f"{status['metric']} {_figure(status['estimate'])} (95% interval {_figure(status['low'])} "
        f"to {_figure(status['high'])}). Giving every row the same answer scores "
        f"{_figure(status['no_model'])}."
    ]


def meaning(status: Status) -> list[str]:
    """What the score measures, if there is one."""
    if status["estimate"] is None or status["metric"] == RECALL:
        return []
    return [
        "That is agreement with the annotators, whose own mistakes count against the model. It "
        "holds for the rows that are left, which are easier than new ones once a strategy has "
        "taken the hard rows out."
    ]


def cost(status: Status) -> list[str]:
    if not status["holdout"]:
        return [f"It rests on {status['scored_on']:,} held-out rows."] * (status["scored_on"] > 0)
    share = status["held_out"] / max(status["labeled"], 1)
    return [
        f"The estimate costs {status['holdout']:.0%} of each batch, which is drawn at random and "
        f"kept from the model: {status['held_out']:,} labels so far, or {share:.0%} of all. It "
        f"rests on {status['scored_on']:,} of them."
    ]


def verdict(rule: dict[str, Any]) -> str:
    answer = f"stop, since {rule['since']:,} labels" if rule["stop"] else "go on"
    meaning = _MEANINGS.get(rule["rule"].partition("(")[0])
    return f"{rule['rule']}: {answer}" + (f" (it stops when {meaning})" if meaning else "")


def waiting(status: Status) -> list[str]:
    return [
        f"Batch {batch['batch']} has {batch['pending']:,} of {batch['size']:,} rows pending"
        + (f" with {batch['annotator']}" if batch["annotator"] else "")
        + (f": {batch['file']}" if batch["file"] else "")
        for batch in status["batches"]
        if batch["pending"]
    ]


def annotator_table(status: Status) -> list[list[str]]:
    """The heading and a line for each annotator, or nothing if none has a name."""
    rows = [
        [
            one["name"] or "(unnamed)",
            f"{one['labels']:,}",
            f"{one['shared']:,}",
            _figure(one["skill"]),
        ]
        for one in status["annotators"]
    ]
    return [["Annotator", "Labels", "Shared rows", "Skill"], *rows] if rows else []


def about_annotators(status: Status) -> list[str]:
    if status["agreement"] is None:
        several = len(status["annotators"]) > 1
        return ["To measure skill and agreement, hand out batches with --overlap."] * several
    skill = "share of right answers" if status["classes"] else "error (root mean square)"
    if _noun(status) == "tag":
        skill = "share of rows with every tag right"
    lines = [
        f"Their agreement is {status['agreement']:.2f} (Krippendorff's alpha: 1 is perfect, and 0 "
        f"is chance). Skill is the estimated {skill}, judged on rows shared with others."
    ]
    if status["disputed"]:
        lines.append(
            f"They disagree on {counted(status['disputed'], 'row')}. For another opinion, hand out "
            "a batch with --overlap 1. To decide yourself, write those rows with export --doubts, "
            "and add that file with --correct."
        )
    return lines


def about_machines(status: Status) -> list[str]:
    lines = []
    for one in status["machines"]:
        rows = f"{one['held_out']:,} held-out rows"
        if one["agreement"] is None:
            judged = "Too few of them are held out and labelled by people to judge it"
        elif status["classes"]:
            judged = f"It agrees with people on {one['agreement']:.0%} of {rows}"
        else:
            judged = f"It differs from people by {_figure(one['agreement'])} on average, on {rows}"
        lines.append(f"The machine {one['name']} has labelled {one['labels']:,} rows. {judged}.")
    return lines


def about_goal(status: Status) -> list[str]:
    if not status["goal"]:
        return []
    counts = "; ".join(f"{name} {count:,}" for name, count in (status["counts"] or {}).items())
    return [f"The goal is that {status['goal']}. {status['progress']}"] + [
        f"Records: {counts}."
    ] * bool(counts)


def class_table(status: Status) -> list[list[str]]:
    """The heading and a line for each class, largest first. Scores need held-out rows."""

    def share(found: dict[str, Any], name: str) -> str:
        if found[name] is None:
            return "too few rows"
        low, high = found[f"{name}_interval"]
        return f"{found[name]:.2f} ({low:.2f}–{high:.2f})"

    labels, width = status["classes"], 4 if status["scored_on"] else 2
    rows = [
        [one["class"], f"{labels[one['class']]:,}", share(one, "precision"), share(one, "recall")]
        for one in sorted(status["by_class"], key=lambda one: -labels[one["class"]])
    ]
    table = [[_noun(status).capitalize(), "Labels", "Precision", "Recall"], *rows] if rows else []
    return [row[:width] for row in table]


def about_classes(status: Status) -> list[str]:
    if not status["scored_on"]:
        line = (
            f"No held-out row has a label yet, so every {_noun(status)} has too few rows to judge."
        )
        return [line] if status["holdout"] else []
    return [
        "Precision and recall are measured on the held-out rows, with 95% intervals. With fewer "
        f"than {FEWEST_OF_A_CLASS} such rows, a {_noun(status)} has too few to judge."
    ]


def _aligned(table: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return [
        name.ljust(first) + "".join(cell.rjust(n + 3) for cell, n in zip(rest, widths, strict=True))
        for name, *rest in table
    ]


def status_text(status: Status) -> str:
    lines = [progress(status), *waiting(status), ""]
    lines += [*score(status), *meaning(status), *cost(status), *status["notes"]]
    if table := annotator_table(status):
        lines += ["", *_aligned(table), *about_annotators(status)]
    if status["machines"]:
        lines += ["", *about_machines(status)]
    if table := class_table(status):
        shown = _aligned(table)
        if len(shown) > _MOST_CLASSES + 2:
            shown[_MOST_CLASSES - 2 : -3] = [f"… {len(shown) - _MOST_CLASSES - 1} more …"]
        lines += ["", *shown, *about_classes(status)]
    if status["relevant"] is not None and status["curve"]:
        lines += ["", f"{'labels':>8}  found"]
        lines += [f"{one['labeled']:>8,}  {one['found']:>5,}" for one in status["curve"]]
    if status["metric"] != RECALL and status["estimate"] is not None:
        lines += ["", f"{'labels':>8}  {status['metric']}"]
        lines += [f"{one['labeled']:>8,}  {_figure(one['estimate'])}" for one in status["curve"]]
    if status["rules"]:
        lines += ["", "Stopping rules", *(f"  {verdict(rule)}" for rule in status["rules"])]
    if status["goal"]:
        lines += ["", *about_goal(status)]
    return re.sub("\n{3,}", "\n\n", "\n".join([*lines, "", status["advice"]]))


def status_page(name: str, status: Status) -> str:
    """One page that needs no other file."""
    return _templates.get_template("campaign.html").render(
        name=name,
        status=status,
        progress=progress(status),
        score=score(status),
        cost=" ".join([*meaning(status), *cost(status)]),
        waiting=waiting(status),
        verdicts=[verdict(rule) for rule in status["rules"]],
        goal=about_goal(status),
        advice=status["advice"].partition(": albench campaign "),
        classes=class_table(status),
        about_classes=about_classes(status),
        annotators=annotator_table(status),
        about_annotators=about_annotators(status),
        about_machines=about_machines(status),
        chart=_chart(status),
    )


def _chart(status: Status) -> dict[str, Any] | None:
    """The curve in the coordinates of its picture. A search shows what it has found."""
    from matplotlib.ticker import MaxNLocator

    search = status["metric"] == RECALL
    key = "found" if search else "estimate"
    points = [(one["labeled"], one[key]) for one in status["curve"] if one[key] is not None]
    if not points:
        return None
    interval = [] if search else [status["low"], status["high"]]
    values = [value for _, value in points] + (interval or [0, 1])
    across = MaxNLocator(6, integer=True).tick_values(0, points[-1][0])
    up = MaxNLocator(5, integer=search, steps=[1, 2, 5, 10]).tick_values(min(values), max(values))

    def x(labels: float) -> float:
        return round(float(_LEFT + labels / across[-1] * (_WIDTH - _LEFT - _EDGE)), 1)

    def y(value: Any) -> float:
        share = (value - up[0]) / (up[-1] - up[0])
        return round(float(_HEIGHT - _BELOW - share * (_HEIGHT - _BELOW - _EDGE)), 1)

    return {
        "size": (_WIDTH, _HEIGHT),
        "title": f"{status['relevant']} rows found" if search else status["metric"],
        "points": [(x(n), y(v), f"{n:,} labels: {v if search else _figure(v)}") for n, v in points],
        "interval": list(map(y, interval)),
        "across": [(x(tick), f"{tick:,.0f}") for tick in across],
        "up": [(y(tick), f"{round(tick, 10):,g}") for tick in up],
    }
