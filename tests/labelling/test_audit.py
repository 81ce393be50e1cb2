"""The bound behind --max-error, against enumeration and in simulated campaigns."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from albench.labelling.campaign.certifying.audit import design, failure_chance, risk_of_audit
from tests.certifying import machine, simulate


def share_of_samples_that_fail(is_wrong, limits, drawn):
    """Walks through the rows for every possible sample."""
    failures = []
    for sample in combinations(range(len(is_wrong)), drawn):
        found = missed = failed = 0
        for row in np.flatnonzero(is_wrong):
            found, missed = found + (row in sample), missed + (row not in sample)
            failed |= found < len(limits) and missed > limits[found]
        failures.append(failed)
    return np.mean(failures)


@pytest.mark.parametrize("limits", [[0], [3], [1, 1], [0, 2, 5], [2, 3, 3, 4], [9, 11]])
@pytest.mark.parametrize("drawn", [0, 1, 4, 9, 11])
def test_the_chance_of_failure_is_that_of_enumeration(limits, drawn):
    expected = share_of_samples_that_fail(np.ones(11, bool), limits, drawn)
    assert failure_chance(np.array(limits), 11, drawn) == pytest.approx(expected)


@pytest.mark.parametrize(("found", "missed"), [(0, 0), (0, 2), (1, 2), (2, 3), (4, 1)])
def test_no_pattern_of_errors_fails_more_often_than_the_risk(found, missed):
    drawn, limits = design(8, found, missed, 0.2)
    patterns = (np.arange(256)[:, None] >> np.arange(8)) & 1
    assert max(share_of_samples_that_fail(one, limits, drawn) for one in patterns) <= 0.2
    assert share_of_samples_that_fail(np.ones(8), limits, drawn - 1) > 0.2


def test_one_limit_is_a_hypergeometric_test():
    expected = hypergeom.cdf(40, 50_000, 541, 5000)
    assert failure_chance(np.full(41, 500), 50_000, 5000) == pytest.approx(expected)


def test_all_audits_together_spend_no_more_than_the_risk():
    assert sum(risk_of_audit(number, 0.05) for number in range(1, 10_000)) <= 0.05


@pytest.mark.parametrize("mishaps", [{}, {"late": 0.4, "skips": 0.01}])
def test_a_machine_that_is_sure_and_wrong_fails_no_more_often_than_allowed(mishaps):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    labels = np.where(rng.random(300) < 0.3, (truth + 1) % 3, truth)
    predict = machine(labels, np.where(labels == truth, 0.97, 0.98) + rng.normal(0, 0.01, 300) ** 3)
    scrambled = machine(labels, rng.uniform(0.95, 1, 300))
    runs = [
        simulate(truth, one, max_error=0.1, confidence=0.7, seed=seed, **mishaps)
        for one in (predict, scrambled)
        for seed in range(20)
    ]
    assert all(run.done for run in runs)
    assert 0 < sum(run.wrong > run.budget for run in runs) <= binom.ppf(0.99, 40, 0.3)


@pytest.mark.parametrize("batch", [1, 40])
def test_a_good_machine_spares_most_rows_with_batches_of_any_size(batch):
    rng = np.random.default_rng(1)
    truth, confidence = rng.integers(2, size=500), 1 - 0.5 * rng.random(500) ** 6
    labels = np.where(rng.random(500) < confidence, truth, 1 - truth)
    run = simulate(truth, machine(labels, confidence), batch=batch, late=0.3)
    assert run.done
    assert run.wrong <= run.claimed <= 25
    assert run.spared > 0.55
