"""Labels saved, areas and stopping rules."""

import dataclasses

import numpy as np
import pytest
from scipy import stats

import albench
from albench.analysis.scores import saving
from albench.report import tables
from tests.analysis.curves import board, noise
from tests.samples import made_up


def saved(curves):
    """The second strategy's saving, and the two ends of its interval."""
    return [one[1] for one in saving(made_up(curves)._study.boards[0].datasets).values()]


def test_random_saves_no_labels_against_itself():
    found, low, high = np.transpose([saved(noise(seed, 1, 2, 30, 90)) for seed in range(150)])
    assert abs(found.mean()) < 3 * stats.sem(found)
    assert np.mean((low <= 0) & (high >= 0)) > 0.92


@pytest.mark.parametrize(("datasets", "seeds"), [(1, 2), (1, 30), (4, 5)])
@pytest.mark.slow
def test_the_interval_of_labels_saved_covers_a_real_saving(datasets, seeds):
    lead = np.array([0, 0.02])[:, None, None]
    truth = saved(noise(0, 1, 2, 3000, 90) + lead)[0]
    trials = [saved(noise(trial, datasets, 2, seeds, 90) + lead) for trial in range(1, 101)]
    assert np.mean([low <= truth <= high for _, low, high in trials]) > 0.87


def test_no_saving_exceeds_what_can_be_spent():
    ends = [saved(noise(seed, 1, 2, 2, 21, spread=0.1))[1:] for seed in range(10)]
    assert (np.min(ends), np.max(ends)) == (-20, 20)


def test_a_learner_twice_as_fast_saves_half_the_labels():
    labels = np.arange(10, 101)
    curves = np.array([labels, 2 * labels])[None, :, None] / 200 + np.zeros((1, 2, 5, 1))
    assert board(made_up(curves)).saved["s1"] == pytest.approx(50, abs=0.5)


def test_the_log_area_weighs_early_labels_more():
    labels = np.arange(10, 41)
    row = board(made_up(np.log2(labels)[None, None, None])).iloc[0]
    assert row.log_area == pytest.approx(np.log2(20))
    assert row.final == np.log2(40)


def test_a_stopping_rule_is_judged_by_the_runs_in_which_it_fired():
    comparison = made_up(np.arange(10, 31) / 100 + np.zeros((3, 1, 4, 1)))._comparison
    manifest = comparison.manifest
    manifest.options = dataclasses.replace(manifest.options, stop=["rule"])
    for dataset, seed, at in [("d0", 0, 12), ("d0", 1, 14), ("d1", 0, 22)]:
        comparison.records[dataset, "m", "random", seed, 0].stops["rule"] = at
    results = albench.Results(comparison)
    expected = [[0.5, 13, 0.17], [0.25, 22, 0.08], [0, np.nan, np.nan]]
    assert np.allclose(results.stops[["fired", "stopped_at", "given_up"]], expected, equal_nan=True)
    assert tables.stopping(results._study).rows[0][3:] == ["25%", "16.0", "0.1600", "0.1400"]


def test_a_saving_is_not_rounded_to_whole_rounds():
    """The faster curve passes the slower one's end, 0.2, at 4/3 of the two rounds."""
    curves = np.array([[0, 0.1, 0.2], [0, 0.15, 0.3]])[None, :, None] + np.zeros((1, 2, 3, 1))
    assert board(made_up(curves)).saved["s1"] == pytest.approx(2 / 3)


def test_references_are_not_judged_by_stopping_rules():
    comparison = made_up(noise(0, 1, 2, 2), ["random", "full"], references=["full"])._comparison
    manifest = comparison.manifest
    manifest.options = dataclasses.replace(manifest.options, stop=["rule"])
    assert albench.Results(comparison).stops.strategy.tolist() == ["random"]
