import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from albench.analysis import significance
from tests.samples import made_up


def noise(seed, datasets=1, strategies=4, seeds=20, length=12, spread=0.01):
    """Learning curves of strategies that are all alike, with a shared effect of the seed."""
    rng, shape = np.random.default_rng(seed), (datasets, strategies, seeds)
    shared = rng.normal(0, 0.03, (datasets, 1, seeds, 1))
    own = rng.normal(0, spread, (*shape, 1)) + rng.normal(0, spread, (*shape, length))
    return 0.6 - 0.3 * np.exp(-np.linspace(0, 3, length)) + shared + own


def board(results):
    return results.leaderboard.set_index("strategy")


@pytest.mark.parametrize(("datasets", "seeds"), [(1, 20), (3, 5), (10, 3)])
def test_alike_strategies_rarely_get_a_verdict_and_intervals_cover(datasets, seeds):
    trials = [made_up(noise(seed, datasets, seeds=seeds)) for seed in range(300)]
    false = np.mean(["No detectable difference" not in one.verdict for one in trials])
    rivals = [board(one).drop("random") for one in trials]
    covered = np.mean([(t.gain_low <= 0) & (t.gain_high >= 0) for t in rivals])
    assert false <= 0.07
    assert covered == pytest.approx(0.95, abs=0.025)


def test_random_saves_no_labels_against_itself():
    rows = [board(made_up(noise(seed, 1, 2, 30, 90))).loc["s1"] for seed in range(200)]
    saved = [row.saved for row in rows]
    assert abs(np.mean(saved)) < 3 * stats.sem(saved)
    assert np.mean([row.saved_low <= 0 <= row.saved_high for row in rows]) > 0.92


@pytest.mark.parametrize("seeds", [2, 5, 30])
def test_the_interval_of_labels_saved_covers_a_real_saving(seeds):
    def saving(trial, seeds):
        return board(made_up(noise(trial, 1, 2, seeds, 90) + np.array([0, 0.02])[:, None, None]))

    truth = saving(0, 3000).saved["s1"]
    rows = [saving(trial, seeds).loc["s1"] for trial in range(1, 151)]
    assert np.mean([row.saved_low <= truth <= row.saved_high for row in rows]) > 0.87


def test_a_learner_twice_as_fast_saves_half_the_labels():
    labels = np.arange(10, 101)
    curves = np.array([labels, 2 * labels])[None, :, None] / 200 + np.zeros((1, 2, 5, 1))
    assert board(made_up(curves)).saved["s1"] == pytest.approx(50, abs=0.5)


@pytest.mark.parametrize("higher", [True, False])
@pytest.mark.parametrize("datasets", [1, 12])
def test_a_planted_gap_is_found_in_the_right_direction(higher, datasets):
    curves = noise(0, datasets)
    curves[:, 1] += 0.3 if higher else -0.3
    curves[:, 2] -= 0.3 if higher else -0.3
    results = made_up(curves, higher=higher)
    table = board(results)
    assert table.index[[0, -1]].tolist() == ["s1", "s2"]
    assert (table.wins["s1"], table.losses["s2"], table.wins["s3"]) == (datasets, datasets, 0)
    assert table.gain_low["s1"] < 0.3 < table.gain_high["s1"]
    assert table.group[["s1", "s3", "random", "s2"]].tolist() == ["a", "b", "b", "c"]
    assert results.verdict.startswith("s1 ranks first and beats random")
    assert "s2 is worse than random" in results.verdict


@given(st.integers(0, 1000), st.integers(1, 12), st.floats(0, 1))
def test_two_strategies_share_a_group_exactly_if_they_cannot_be_told_apart(seed, size, share):
    apart = np.triu(np.random.default_rng(seed).random((size, size)) < share, 1)
    apart |= apart.T
    together = np.zeros_like(apart)
    for members in significance.groups(apart):
        together[np.ix_(members, members)] = True
    assert np.array_equal(together, ~apart)


def test_the_verdict_names_a_leader_that_is_not_significant():
    curves = noise(0, 3, 3, spread=1e-4)
    curves[:, 1] += np.array([0.05, 0.05, -0.1])[:, None, None]
    curves[:, 2] += 0.01
    curves[2, 2] -= 0.015
    assert made_up(curves).verdict.startswith(
        "s1 ranks first, but its gain over random is not significant. s2 is the best ranked to beat"
    )


def test_p_values_on_a_data_set_equal_statsmodels():
    curves = noise(1, strategies=6) + np.linspace(0, 0.01, 6)[:, None, None]
    aulc = np.trapezoid(curves[0]) / 11
    tests = [DescrStatsW(row - aulc[0]) for row in aulc[1:]]
    found = made_up(curves).per_dataset[1:]
    assert np.allclose(
        found.p_value, multipletests([t.ttest_mean()[1] for t in tests], method="holm")[1]
    )
    assert np.allclose(found[["gain_low", "gain_high"]], [t.tconfint_mean() for t in tests])


def test_p_values_across_data_sets_equal_an_enumeration_of_signs():
    curves = noise(2, 10, 4, 5) + np.array([0, 0.002, 0.006, 0.02])[:, None, None]
    means = (np.trapezoid(curves) / 11).mean(axis=2).T
    signs = np.array(list(np.ndindex(*[2] * 10)))

    def exact(differences):
        ranks = np.argsort(np.argsort(np.abs(differences))) + 1
        return np.mean(np.abs(signs @ ranks - 27.5) >= abs(ranks[differences > 0].sum() - 27.5))

    ranks = (np.argsort(np.argsort(-means, axis=0), axis=0) + 1).mean(axis=1)
    friedman = stats.chi2.sf(12 * 10 / (4 * 5) * ((ranks - 2.5) ** 2).sum(), 3)
    results = made_up(curves)
    table, place = (
        board(results).loc[["random", "s1", "s2", "s3"]],
        {"random": 0, "s1": 1, "s2": 2, "s3": 3},
    )
    against = multipletests([exact(row - means[0]) for row in means[1:]], method="holm")[1]
    pairs = [
        exact(means[place[p.strategy]] - means[place[p.other]])
        for p in results.pairwise.itertuples()
    ]
    assert np.allclose(table.mean_rank, ranks)
    assert results._study.boards[0].friedman == pytest.approx(friedman)
    assert np.allclose(table.p_value[1:], np.maximum(against, friedman))
    assert np.allclose(
        results.pairwise.p_value, np.maximum(multipletests(pairs, method="holm")[1], friedman)
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p):
    assert np.allclose(significance.holm(np.array(p)), multipletests(p, method="holm")[1])


def test_the_seeds_needed_equal_a_power_analysis():
    from statsmodels.stats.power import TTestPower

    curves = noise(3, 1, 2, 10)
    gaps = np.diff(np.trapezoid(curves[0]) / 11, axis=0)[0]
    curves[0, 1] += 0.3 * gaps.std(ddof=1) - gaps.mean()
    needed = re.search(r"about (\d+) seeds", made_up(curves).verdict)[1]
    assert int(needed) == pytest.approx(
        TTestPower().solve_power(0.3, power=0.8, alpha=0.05), abs=1.5
    )


@given(st.integers(0, 99), st.integers(1, 12))
def test_failing_on_hard_cases_gains_no_rank(seed, failures):
    curves = noise(seed, 3, 3, 6)
    before = board(made_up(curves)).loc["s1"]
    own = curves[:, 1]
    own[np.unravel_index(np.argsort(own.mean(axis=2), axis=None)[:failures], (3, 6))] = np.nan
    after = board(made_up(curves)).loc["s1"]
    assert after.failed == failures
    assert after.mean_rank >= before.mean_rank
    assert after.losses >= 1


def test_equal_strategies_tie_and_one_seed_claims_nothing():
    same = np.repeat(noise(0, 8, 1), 3, axis=1)
    assert board(made_up(same))[["mean_rank", "ties"]].values.tolist() == [[2, 8]] * 3
    single = noise(0, seeds=1) + np.arange(4)[:, None, None]
    assert "one seed allows no test" in made_up(single).verdict
    assert board(made_up(single)).wins.sum() == 0


def test_the_log_area_weighs_early_labels_more():
    labels = np.arange(10, 41)
    row = board(made_up(np.log2(labels)[None, None, None])).iloc[0]
    assert row.log_area == pytest.approx(np.log2(20))
    assert row.final == np.log2(40)
