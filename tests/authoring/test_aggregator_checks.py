"""`albench check` and `albench new` for aggregators."""

from dataclasses import replace

import numpy as np
import pytest

import albench
from albench.testing import check


@pytest.mark.parametrize("name", ["majority", "dawid_skene", "auto"])
def test_the_built_ins_keep_the_contract(name):
    assert check(name, "aggregator") is None


@pytest.mark.parametrize(
    ("change", "failure"),
    [
        (lambda votes, found: {"labels": found.labels.clip(0)}, "a gap for the rest"),
        (lambda votes, found: {"labels": found.labels.clip(None, 0)}, "must keep that label"),
        (lambda votes, found: {"confidence": 2 * found.confidence}, "from 0 to 1"),
        (lambda votes, found: {"probabilities": 2 * found.probabilities}, "sum to 1"),
        (lambda votes, found: {"skill": found.skill[: max(votes.annotators) + 1]}, "odd_votes"),
        (
            lambda votes, found: {"skill": np.random.default_rng().random(votes.n_annotators)},
            "same_seed_same_result",
        ),
        (lambda votes, found: votes.rows.sort(), "inputs_unchanged"),
    ],
)
def test_a_broken_rule_is_named(change, failure):
    class Broken(albench.Aggregator):
        def aggregate(self, votes, prior=None):
            found = albench.make("aggregator", "majority").aggregate(votes)
            return replace(found, **change(votes, found))

    with pytest.raises(AssertionError, match=failure):
        check(Broken)


@pytest.mark.parametrize("task", ["classification", "regression", "multilabel"])
def test_a_new_aggregator_keeps_the_contract(cli, task):
    assert cli("new", "my-idea", "--kind", "aggregator", "--task", task).exit_code == 0
    plugin = "my-idea/src/albench_my_idea/__init__.py"
    assert cli("check", "my_idea", "--plugin", plugin).exit_code == 0
