"""Precision and recall for each class, on the held-out rows."""

from typing import Any

from scipy.stats import binomtest

from albench.contracts.target import Labels, Target

#: A share of fewer rows than this is not shown.
FEWEST_OF_A_CLASS = 10


def by_class(target: Target, y: Labels, predicted: Labels) -> list[dict[str, Any]]:
    """For each class or tag, its rows, its predicted rows, its precision and its recall.

    A share is None if it has too few rows, and otherwise comes with its exact 95% interval.
    """
    having, given = target.counts(y), target.counts(predicted)
    right = target.matches(y, predicted)
    return [
        {"class": name, "held_out": having[name], "predicted": given[name]}
        | _share("precision", right[name], given[name])
        | _share("recall", right[name], having[name])
        for name in having
    ]


def _share(name: str, right: int, rows: int) -> dict[str, Any]:
    if rows < FEWEST_OF_A_CLASS:
        return {name: None, f"{name}_interval": None}
    interval = binomtest(right, rows).proportion_ci()
    return {name: right / rows, f"{name}_interval": [float(end) for end in interval]}
