import numpy as np
import pytest
from scipy.stats import binomtest

import albench
from albench.labelling.campaign import estimate
from albench.labelling.campaign.drawing import draw
from albench.testing import make_state


@pytest.mark.parametrize(("right", "drawn"), [(0, 8), (7, 10), (30, 30), (91, 100)])
def test_in_a_vast_pool_the_interval_is_clopper_and_pearsons(right, drawn):
    found = estimate.accuracy(np.arange(drawn) < right, 10**6)
    expected = binomtest(right, drawn).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=2e-3)


@pytest.mark.parametrize(("hits", "pool"), [(2, 60), (30, 60), (57, 60), (40, 2000)])
def test_a_count_is_covered_whatever_the_pool(hits, pool):
    drawn = np.random.default_rng(0).hypergeometric(hits, pool - hits, 25, 2000)
    covered = {}
    for k in np.unique(drawn):
        found = estimate.count_in(k, 25, pool - 25)
        covered[k] = round(found.low) <= hits - k <= round(found.high)
    assert np.mean([covered[k] for k in drawn]) >= 0.94


def test_the_bootstrap_of_any_metric_is_near_the_exact_interval_for_accuracy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = (X[:, 0] + rng.normal(size=300) > 0).astype(int)
    state = make_state(X, range(40), y[:40])
    predictions = state.model.predictions(state.X[40:])
    for labels in (y[40:80], predictions.labels[:12]):
        scorer = estimate.Scorer(albench.make("metric", "accuracy"), state, labels, 1)
        found = scorer.estimate(predictions, 10**4, rng)
        exact = estimate.accuracy(predictions.labels[: len(labels)] == labels, 10**4)
        assert found.value == exact.value
        assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.06)


class LowestFirst:
    """Stands for a strategy that wants the hard rows, which are the first."""

    def __init__(self, labelled):
        self.offered = np.setdiff1d(np.arange(100), labelled)

    def ask(self, n):
        rows, self.offered = self.offered[:n], self.offered[n:]
        return rows


def test_held_out_rows_are_a_uniform_sample_of_what_the_model_has_not_learnt_from():
    rng, times_held = np.random.default_rng(0), np.zeros(100)
    times_left = np.zeros(100)
    for _ in range(400):
        training, held = [], set()
        for _ in range(4):
            free = np.setdiff1d(np.arange(100), [*training, *held])
            batch = draw(LowestFirst(training).ask, 10, 0.3, free, rng)
            held = (held | set(batch.held_out)) - set(batch.promoted)
            training += [*np.setdiff1d(batch.rows, batch.held_out), *batch.promoted]
        assert sorted(training) == list(range(len(training)))
        times_held[[*held]] += 1
        times_left[len(training) :] += 1
    assert times_held[:28].sum() == 0
    near, far = (
        times_held[part].sum() / times_left[part].sum() for part in (np.s_[34:60], np.s_[60:])
    )
    assert near == pytest.approx(far, rel=0.1)
