"""A built-in cannot change what it gives without a new revision, or stored runs would go stale."""

import pytest

from albench.contracts.hooks import CONTRACT_KINDS
from tests.revisions.cases import OPTIONS, cases, outcome, recording, same_result

CASES, RECORDED = cases(), recording()
RECORD = "Record it with: python -m tests.revisions"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_result_changes_only_with_a_revision(name):
    assert name in RECORDED, f"This case has no recording. {RECORD}"
    found, recorded = outcome(*CASES[name]), RECORDED[name]
    assert found["revisions"] == recorded["revisions"], f"A revision was raised. {RECORD}"
    assert same_result(found, recorded), (
        "The result changed. If that is meant, raise REVISION in the built-in's file that you "
        "changed, or PROTOCOL_REVISION in albench/planning/keys.py. The recording had "
        f"{recorded['versions']}, and this run has {found['versions']}. {RECORD}"
    )


def test_every_kind_that_takes_part_in_a_run_has_cases():
    # Aggregators have a test of their own, beside this one.
    assert set(CONTRACT_KINDS) - {"dataset", "aggregator"} == set(OPTIONS)
