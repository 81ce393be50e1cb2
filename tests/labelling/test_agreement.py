"""Krippendorff's alpha."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from albench.labelling.agreement import agreement
from tests.crowds import as_votes, class_votes

TASKS = {"classification": "nominal", "regression": "interval"}


def literal_alpha(said, task):
    def difference(one, other):
        if task == "multilabel":
            return len({*one} ^ {*other})
        return (one - other) ** 2 if task == "regression" else one != other

    units = [[label for row, _, label in said if row == unit] for unit in range(6)]
    units = [unit for unit in units if len(unit) > 1]
    values = [label for unit in units for label in unit]
    if len(set(values)) < 2:
        return None
    observed = sum(difference(*pair) / (len(u) - 1) for u in units for pair in permutations(u, 2))
    expected = np.mean([difference(*pair) for pair in permutations(values, 2)])
    return 1 - observed / len(values) / expected


@pytest.mark.parametrize("task", [*TASKS, "multilabel"])
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 3)), st.integers(0, 3)))
def test_it_equals_the_definition(task, answers):
    labels = [(), ("a",), ("a", "b"), ("b", "c")] if task == "multilabel" else range(4)
    said = [(*asked, labels[label]) for asked, label in answers.items()]
    assert agreement(as_votes(said, task)) == pytest.approx(literal_alpha(said, task))


@pytest.mark.parametrize("task", TASKS)
def test_it_equals_the_krippendorff_package(task):
    krippendorff = pytest.importorskip("krippendorff")
    said, _ = class_votes(classes=5, overlap=0.6)
    table = said.pivot(index="annotator", columns="row", values="label").to_numpy(float)
    expected = krippendorff.alpha(table, level_of_measurement=TASKS[task])
    assert agreement(as_votes(said, task)) == pytest.approx(expected)
