"""A small version of benchmarks/calibration.py, whose procedures are those of a report."""

import numpy as np
import pytest

from benchmarks import calibration
from tests.analysis.curves import areas, noise
from tests.samples import made_up

SIZES = [(2, 2), (3, 6), (8, 13), (4, 60)]


def test_the_simulations_judge_as_a_report_does():
    curves = noise(0, 9, 4, 6) + np.array([0, 0, 0.01, 0.05])[:, None, None]
    (board,), scores = made_up(curves)._study.boards, areas(curves).swapaxes(0, 1)
    simulated = calibration.on_these(scores), calibration.on_similar(scores.mean(axis=2))
    for real, copy in zip(board.answers, simulated, strict=True):
        assert np.array_equal(real.outcome, copy.outcome)
        assert np.allclose([real.low, real.p], [copy.low, copy.p], equal_nan=True)


@pytest.mark.parametrize("shape", calibration.SHAPES)
@pytest.mark.parametrize("question", ["these", "similar"])
@pytest.mark.slow
def test_few_claims_are_false_and_intervals_cover(question, shape):
    rng, seeds = np.random.default_rng(0), {"seeds": 6} if question == "these" else {}
    trial = getattr(calibration, f"{question}_trial")
    rates = calibration.rates(
        [
            trial(rng, shape, entrants, datasets, alike=alike, **seeds)
            for entrants, datasets in SIZES
            for alike in [True, False] * 30
        ]
    )
    # 5% and two standard errors of 240 trials.
    assert rates["false anywhere"] < 0.078
    assert rates["coverage"] > 0.93
    assert rates["rank coverage"] > 0.93


def test_one_noisy_data_set_and_few_seeds_make_few_false_claims():
    rng = np.random.default_rng(0)
    trials = [calibration.these_trial(rng, "outlier", 8, 6, 3, True) for _ in range(300)]
    assert calibration.rates(trials)["false against the baseline"] < 0.07


def test_an_interval_is_no_wider_than_it_must_be():
    rng = np.random.default_rng(0)
    trials = [calibration.these_trial(rng, "normal", 2, 6, 30, True) for _ in range(500)]
    assert calibration.rates(trials)["coverage"] == pytest.approx(0.95, abs=0.025)


def test_forty_alike_entrants_are_rarely_told_apart():
    rng = np.random.default_rng(0)
    trials = [calibration.these_trial(rng, "skewed", 40, 6, 10, True) for _ in range(60)]
    assert calibration.rates(trials)["false anywhere"] < 0.11


def test_strategies_five_points_apart_are_separated_on_any_number_of_data_sets():
    rng = np.random.default_rng(0)
    assert [sets for sets in range(2, 61) if not calibration.separates(rng, sets, 5)] == []
