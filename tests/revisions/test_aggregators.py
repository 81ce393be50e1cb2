"""A built-in aggregator cannot change what it gives without a new revision."""

import numpy as np
import pytest

import albench
from albench.registry.plugins import load_plugins
from albench.registry.recipes import recipe_for
from albench.registry.stamps import raised_revisions
from tests.crowds import as_votes, class_votes, number_votes

REGISTRY = load_plugins(())
#: The raised revisions of each aggregator, and its `summaries`.
RECORDED = {
    "auto": ({}, [-2.438697, 0.1340418, 1.798646]),
    "dawid_skene": ({}, [-2.848957, -0.3460565, 2.398509]),
    "majority": ({}, [-3.05317, -2.489205, 0.901172]),
}


def summaries(name):
    """A weighted sum of all its outputs: for classes, for classes with a prior, and for numbers."""
    classes = as_votes(class_votes(rows=60, annotators=4, overlap=0.7)[0])
    numbers = as_votes(number_votes(rows=60, annotators=4, bias=0.3)[0], "regression")
    prior = np.random.default_rng(0).dirichlet(np.ones(3), 60)
    for given in [(classes, None), (classes, prior), (numbers, None)]:
        found = albench.make("aggregator", name).aggregate(*given)
        outputs = np.hstack([found.labels, found.confidence, found.skill])
        yield float(f"{outputs @ np.cos(np.arange(len(outputs))):.7g}")


@pytest.mark.parametrize(
    "name",
    [name for name, one in REGISTRY.entries["aggregator"].items() if one.origin == "albench"],
)
def test_a_result_changes_only_with_a_revision(name):
    revisions = raised_revisions(recipe_for("aggregator", name, REGISTRY).fingerprint.stamps)
    found = list(summaries(name))
    assert (revisions, pytest.approx(found, abs=1e-4)) == RECORDED.get(name), (
        f"If the change is meant, raise REVISION in its file, and record {revisions, found} here."
    )
