"""The difference that a report says it can detect is found about four times in five."""

import numpy as np
import pytest

from albench.analysis.gains import MeanGain, MedianGain
from albench.analysis.questions import SIMILAR, THESE, Answer

ENTRANTS, TRIALS = 6, 150


def on_these(scores):
    """For scores (entrants, data sets, seeds)."""
    sets, seeds = scores.shape[1:]

    def gain_of(first, second):
        gains = scores[first] - scores[second]
        variances = gains.var(axis=2, ddof=1) / seeds
        return MeanGain(gains.mean(axis=2), variances, np.full(sets, float(seeds)))

    return Answer(THESE, gain_of, np.arange(ENTRANTS), 0, np.zeros(ENTRANTS, bool), 0)


def on_similar(scores):
    def gain_of(first, second):
        return MedianGain((scores[first] - scores[second])[..., 0], np.ones(len(first), bool))

    return Answer(SIMILAR, gain_of, np.arange(ENTRANTS), 0, np.zeros(ENTRANTS, bool), 0)


@pytest.mark.parametrize("against", [0, 1], ids=["the baseline", "another"])
@pytest.mark.parametrize(
    ("analyse", "sets", "seeds"), [(on_these, 1, 30), (on_these, 13, 20), (on_similar, 50, 1)]
)
def test_a_difference_of_that_size_is_found_and_half_of_it_seldom(analyse, sets, seeds, against):
    rng = np.random.default_rng(0)
    spreads = rng.uniform(0.005, 0.03, (sets, 1))
    trials = spreads * rng.standard_t(8, (TRIALS, ENTRANTS, sets, seeds))
    size = np.median([analyse(scores).detectable[against] for scores in trials[:15]])
    lead = size * (np.arange(ENTRANTS) == 2)[:, None, None]
    whole, half = (
        np.mean([analyse(one + share * lead).outcome[2, against] == "better" for one in trials])
        for share in (1, 0.5)
    )
    assert whole == pytest.approx(0.8, abs=0.1)
    assert half < 0.35


def test_too_few_data_sets_can_detect_nothing():
    scores = np.random.default_rng(0).normal(size=(ENTRANTS, 7, 1))
    assert np.isnan(on_similar(scores).detectable).all()
