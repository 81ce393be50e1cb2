"""The words and the advice, above all where the evidence is poor."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import albench
from albench.report import markdown, tables
from albench.report.sweeps import sweep_tables
from tests.analysis.curves import board, noise, with_gains
from tests.samples import made_up, run


def test_a_large_but_unsure_gain_asks_for_seeds_and_not_for_random_labels():
    curves = noise(0, 1, 2, 4)
    curves[0, 1] += np.array([0.2, -0.02, 0.16, 0.03])[:, None]
    results = made_up(curves)
    needed, told = board(results).seeds_needed["s1"], repr(results)
    assert "whether anything beats random is inconclusive" in told
    assert f"--seeds {needed:.0f} to decide" in told
    assert "-s random" not in told


def test_the_verdict_says_what_would_decide_between_the_two_best():
    results = with_gains([[0.2], [0.19]], seeds=5, spread=0.02)
    pair = results.pairwise.iloc[0]
    told = f"About {pair.seeds_needed:,.0f} seeds would decide between it and {pair.other}."
    assert told in results.verdict


def test_the_best_guess_is_the_best_ranked_even_if_it_is_equal_to_the_baseline():
    curves = np.repeat(noise(0, 1, 1, 4), 3, axis=1)
    curves[0, 1:] += np.array([[0.05, -0.05, 0.03, -0.026], [0.001, 0.003, 0.0, 0.004]])[..., None]
    results = made_up(curves)
    assert board(results).finding[["s1", "s2"]].tolist() == ["inconclusive", "equal"]
    assert "s2 is the best guess" in repr(results)


def test_an_unsure_loss_advises_nothing():
    curves = noise(0, 1, 2, 4)
    curves[0, 1] -= np.array([0.2, -0.02, 0.16, 0.03])[:, None]
    assert "albench select" not in repr(made_up(curves))


def test_the_baseline_is_advised_once_all_others_are_equal_or_worse():
    assert "so label a random sample" in repr(with_gains([[0], [-0.1]]))
    assert "Nothing beats s1 here, so keep to it" in repr(with_gains([0.1], baseline="s1"))


@pytest.mark.parametrize("datasets", [1, 9])
def test_with_another_baseline_random_is_a_rival_like_any_other(datasets):
    curves = noise(0, datasets, 4, 6) + np.array([0, 0.1, 0.2, 0.1])[:, None, None]
    results = made_up(curves, ["random", "margin", "mine", "other"], baseline="margin")
    renamed = made_up(curves, ["rival", "margin", "mine", "other"], baseline="margin")
    text = markdown.as_markdown(results._study)
    assert "mine ranks first and beats margin" in text
    assert "random is worse than margin" in text
    assert "random" not in markdown.as_markdown(renamed._study).replace("at random", "")


def test_too_few_data_sets_are_named_as_the_cause():
    verdict = with_gains(np.full((3, 4), 0.1)).verdict
    assert "On data like these, the result is inconclusive" in verdict
    assert "at least 7 data sets, and there are 4" in verdict


def test_a_model_at_chance_is_named_and_gets_no_advice():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 2, 200)
    told = repr(run(albench.Dataset(X, y), "margin", seeds=10, budget=30))
    assert "The model logistic learns nothing" in told
    assert "albench select" not in told
    X[:, 0] += 1.5 * y
    assert "learns nothing" not in run(albench.Dataset(X, y), "margin", seeds=10, budget=30).verdict


@pytest.mark.parametrize(
    ("metric", "higher", "guessing", "learning"),
    [("accuracy", True, 0.5, 0.7), ("log_loss", False, 0.69, 0.4), ("mcc", True, 0, 0.3)],
)
def test_each_metric_has_its_own_level_of_chance(metric, higher, guessing, learning):
    flat = np.random.default_rng(0).normal(0, 0.02, (1, 2, 10, 3))
    at_chance, above = (
        made_up(flat + level, higher=higher, metric=metric) for level in (guessing, learning)
    )
    assert "learns nothing" in at_chance.verdict
    assert "learns nothing" not in above.verdict


def test_one_seed_claims_nothing():
    results = made_up(noise(0, seeds=1) + np.arange(4)[:, None, None])
    assert "one seed allows no test" in results.verdict
    assert board(results).wins.sum() == 0


def with_splits(curves, orders, distinct=None):
    """Results for given splits, where seeds with the same order gave random the same rows."""
    comparison = made_up(curves)._comparison
    manifest = comparison.manifest
    manifest.options = dataclasses.replace(manifest.options, explicit_splits=True)
    manifest.datasets["d0"] = dataclasses.replace(manifest.datasets["d0"], distinct_splits=distinct)
    for one, record in comparison.records.items():
        record.rows, record.rounds = np.array([orders[one.seed]]), np.ones(1, int)
    return albench.Results(comparison)


@pytest.mark.parametrize(("orders", "distinct"), [([0] * 8, None), (range(8), 1)])
def test_a_repeated_split_gives_no_certainty_even_to_a_random_strategy(orders, distinct):
    curves = noise(0, 1, 3, 8) + np.array([0, 0.3, 0.1])[:, None, None]
    whole = with_splits(curves, orders, distinct)
    for results in (whole, whole.reanalyse(only="s1", baseline="s2")):
        row = board(results).loc["s1"]
        assert row[["p_value", "gain_low", "saved_low"]].isna().all()
        assert (row.finding, row.wins) == ("inconclusive", 0)
        assert "repeat one split" in results.verdict


def test_one_split_given_five_times_is_warned_of_and_proves_nothing(caplog):
    split = {"pool": np.arange(75) * 52 % 150, "test": range(1, 150, 2)}
    results = run("iris", "coreset", splits=[split] * 5, seeds=5, initial=4)
    assert "only 1 of the 5 splits differ" in caplog.text
    assert (results.queries["round"] == 0).sum() == 2 * 5 * 4
    assert board(results).loc["coreset", ["p_value", "gain_low"]].isna().all(axis=None)
    run("iris", splits=[{**split, "initial": [0, 100]}], seeds=1, initial=4)
    assert "override initial=4" in caplog.text


def test_giving_each_split_three_times_adds_no_evidence():
    curves, columns = noise(0, 1, 2, 4), ["gain_low", "gain_high", "p_value"]
    repeated = with_splits(np.tile(curves, (1, 1, 3, 1)), [0, 1, 2, 3] * 3)
    assert np.allclose(
        board(repeated).loc["s1", columns].tolist(),
        board(made_up(curves)).loc["s1", columns].tolist(),
    )
    assert "The 12 seeds of d0 repeat a split, so they count as 4." in repr(repeated)


def test_seeds_that_change_nothing_prove_no_difference():
    results = made_up(np.repeat(noise(0, 1, 2, 1), 30, axis=2))
    assert board(results).finding["s1"] == "inconclusive"
    assert "no seed changes its score" in results.verdict


def test_the_verdict_tells_what_failed_and_what_finished():
    curves = np.repeat(noise(0, 1, 1, 10), 2, axis=1) + np.array([0, 0.05])[:, None, None]
    curves[0, 1, :4] = np.nan
    results = made_up(curves)
    assert "4 runs of s1 failed" in results.verdict
    assert "In the 6 that finished, its gain over random was +0.0500" in results.verdict
    assert "nothing to compare" not in results.verdict
    assert "albench select" not in repr(results)
    assert (board(results).finding["s1"], results.failed) == ("failed", 4)


def test_a_failing_baseline_flatters_nobody():
    curves = noise(0, 1, 2, 10)
    expected = board(made_up(curves[:, :, 3:])).loc["s1", ["gain", "p_value"]]
    curves[0, 0, :3] = np.nan
    assert board(made_up(curves)).loc["s1", ["gain", "p_value"]].equals(expected)
    assert "failed on 3 of 10 seeds" in repr(made_up(curves))
    curves[0, 0] = np.nan
    assert board(made_up(curves)).loc["s1", ["gain", "p_value"]].isna().all()
    assert "Every run of the baseline random failed" in made_up(curves).verdict


@settings(max_examples=15, deadline=None)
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


def test_a_sweeps_variants_stand_together_with_a_reminder():
    results = with_gains([[0.1], [0.05], [0.2]], sweeps={"s(k=sweep(1, 3))": ["s1", "s3"]})
    (table,) = sweep_tables(results._study)
    assert [row[0] for row in table.rows] == ["s1", "s3"]
    assert table.note in repr(results)
    assert "s3 was chosen from a sweep on the same data" in results.verdict


def test_every_column_has_a_key():
    options = {"envelope": 4, "stop": "confidence"}
    study = run("iris", "margin", **options)._study
    first, many = study.boards[0], with_gains(np.full((2, 9), 0.1))._study.boards[0]
    shown = [*tables.answers(many), tables.summaries(first), *tables.extras(study)]
    shown.append(tables.one_dataset(first, first.datasets[0]))
    assert len(shown) == 6
    for table in shown:
        assert [column for column, meaning in table.key if meaning.endswith(".")] == table.header


def test_a_baseline_that_sometimes_fails_is_named_in_the_verdict_and_not_advised():
    curves = noise(0, 1, 2, 10)
    curves[0, 1] += 0.1
    assert "keep to it" in repr(made_up(curves, baseline="s1"))
    curves[0, 1, :4] = np.nan
    results = made_up(curves, baseline="s1")
    assert "4 runs of the baseline s1 failed" in results.verdict
    assert "albench select" not in repr(results)


def test_a_noisy_score_far_above_guessing_is_not_called_learning_nothing():
    curves = np.zeros((1, 2, 2, 3)) + np.array([0.5, 0.9])[:, None]
    verdict = made_up(curves, metric="balanced_accuracy").verdict
    assert "is not clearly better than guessing" in verdict
