"""Regression from end to end: the pitfalls, the oracle, stopping, streams and the leaderboard."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

import albench
from albench.contracts.capabilities import serves
from albench.contracts.strategy import own_methods, served_tasks
from albench.report import wording
from albench_plugins.stopping.rules import _weighted_kappa
from tests.samples import built_in, curved, regression_state, run, strategy

STRATEGIES = [
    *(
        name
        for name in built_in("strategy", "regression")
        if serves(served_tasks(made := strategy(name)), "regression")
        and {"query", "score"} & own_methods(type(made))
    ),
    "greedy_sampling(space=y)",
    "cluster_start(then=qbc, labels=4)",
    *(f"{name}(base=max_variance)" for name in ("cost_aware", "density", "diverse", "power")),
]
every_strategy = pytest.mark.parametrize("name", STRATEGIES)


def select(X, n, name, y=(), **options):
    labels = [*y, *[None] * (len(X) - len(y))]
    return albench.select(X, n, name, labels, task="regression", **options).tolist()


def dataset(seed=0, factor=1.0):
    X, y = curved(80, seed=seed)
    return albench.Dataset(X, factor * y, task="regression")


def test_every_strategy_that_needs_no_labels_serves_regression():
    texts = {name: " ".join(strategy(name).__doc__.split()) for name in built_in("strategy")}
    label_free = {name for name, text in texts.items() if "It needs no labels" in text}
    assert {"ise", "coreset", "typiclust"} < label_free < set(STRATEGIES)


@every_strategy
@pytest.mark.parametrize("model", ["ridge", "gaussian_process"])
def test_duplicates_and_too_few_labels_give_distinct_unlabelled_rows(name, model):
    X = [[0, 0], [1, 1], *[[3, 3]] * 5, *[[7, 7]] * 5]
    for y in ([], [2.5], [2.5, 2.5], [0.5, 1.5]):
        assert len(set(select(X, 6, name, y, model=model)) - set(range(len(y)))) == 6
    assert sorted(select(X, 5, name, np.arange(9.0), model=model)) == [9, 10, 11]
    assert len(set(select([[1, 1]] * 9, 6, name, [0.5, 1.5], model=model))) == 6


@every_strategy
def test_the_labels_unit_and_a_frames_index_change_no_pick(name):
    X, y = curved(42)
    expected = select(X, 5, name, y[:9])
    assert select(X, 5, name, 1e30 * y[:9]) == select(X, 5, name, 1e-30 * y[:9]) == expected
    assert select(pd.DataFrame(X, index=[7, 3, 9] * 14), 5, name, 50 - y[:9]) == expected


def test_every_strategy_runs_from_a_cold_start_to_the_end_of_the_pool():
    options = {"seeds": 1, "initial": 0, "budget": "all", "batch_size": 7, "reference": "full"}
    results = run(dataset(), STRATEGIES, "gaussian_process", **options)
    last = results.curves[results.curves.metric == "r2"].groupby("strategy").value.last()
    assert len(last) == len({*STRATEGIES, "random", "full"})
    assert np.allclose(last, last["full"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "margin"}, "margin does not serve regression. These do: auto, "),
        ({"strategies": "density"}, "since it builds on Entropy"),
        ({"strategies": "qbc(committee=boosting)"}, "does not serve regression"),
        ({"strategies": "qbc(committee=[ridge, logistic])"}, "does not serve regression"),
        ({"models": "logistic"}, "These do: auto, committee, gaussian_process"),
        ({"models": "committee(base=parzen)"}, "does not serve regression"),
        ({"strategies": "variance_reduction", "models": "committee"}, "a posterior covariance"),
        ({"metrics": "accuracy"}, "accuracy does not serve regression"),
        ({"oracle": "noisy(relabel=1)"}, "does not serve regression"),
        ({"oracle": "cost(classes=[1, 2])"}, "does not serve regression"),
    ],
)
def test_a_component_for_classes_is_refused_before_any_run(options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare(dataset(), **{"strategies": "ise", **options})


def test_a_plugin_that_declares_nothing_counts_as_classification():
    class First(albench.Strategy):
        def query(self, state, n):
            return state.unlabeled[:n]

    with pytest.raises(albench.InputError, match=r'tasks = \("regression",\)'):
        select(curved()[0], 2, First())


@pytest.mark.parametrize("name", ["max_variance", "greedy_sampling"])
def test_a_strategy_for_numbers_is_refused_for_classes(name):
    with pytest.raises(albench.InputError, match="does not serve classification"):
        albench.compare("iris", name)


def test_a_variance_does_not_stand_in_for_a_logistic_regression():
    with pytest.raises(albench.InputError, match="logistic regression, which the model committee"):
        albench.compare("iris", "egl", "committee")


@pytest.mark.parametrize("votes", [1, 4])
def test_the_noisy_oracle_adds_noise_in_proportion_to_the_labels_spread(votes):
    y = np.random.default_rng(0).normal(50, 8, 20_000)
    truth = albench.Truth(np.zeros((len(y), 1)), y, 0, task="regression")
    oracle = albench.make("oracle", "noisy", rate=0.5, votes=votes)
    answers = oracle.answer(truth, np.random.default_rng(1))
    assert (answers.labels - y).std() == pytest.approx(4 / np.sqrt(votes), rel=0.03)
    assert (answers.labels - y).mean() == pytest.approx(0, abs=0.1)
    assert answers.costs is None if votes == 1 else set(answers.costs) == {4}


@given(st.integers(0, 1000))
def test_the_weighted_kappa_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(8, size=30)
    b = a + rng.integers(3, size=30)
    expected = cohen_kappa_score(a, b, labels=range(10), weights="linear")
    assert _weighted_kappa(0.3 * a, 0.3 * b) == pytest.approx(expected)


def test_the_confidence_rule_compares_the_variance_with_that_of_the_labels():
    state = regression_state()
    share = state.predictions.variance[9:].mean() / state.y.var()
    rules = (albench.make("stopping rule", "confidence", threshold=f * share) for f in (0.99, 1.01))
    assert [rule.should_stop(state) for rule in rules] == [False, True]


def test_stopping_rules_fire_at_the_same_time_in_any_unit():
    rules = ["stable_predictions(kappa=0.93)", "confidence(threshold=0.08)", "divergence"]
    plain, large = (
        run(dataset(factor=factor), "lcmd", "ridge", budget=40, stop=rules).stops
        for factor in (1, 1e6)
    )
    assert plain.groupby("rule").fired.max().gt(0).all()
    assert np.allclose(plain.stopped_at, large.stopped_at, equal_nan=True)


def test_a_stream_buys_the_rows_of_large_variance():
    state = regression_state()
    spread = np.sqrt(state.predictions.variance)
    rule = strategy("uncertainty_threshold", threshold=float(np.median(spread)))
    assert [rule.accept(state, row) for row in range(40)] == list(spread > np.median(spread))
    data = albench.make("dataset", "plane")
    results = run(data, "uncertainty_threshold", "ridge", scenario="stream", budget=40)
    bought = results.queries[results.queries["round"] > 0]
    lengths = pd.Series(np.linalg.norm(data.X[bought.row], axis=1)).groupby(bought.strategy.values)
    assert lengths.size().min() > 55
    assert lengths.mean()["uncertainty_threshold"] > 1.1 * lengths.mean()["random"]


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae", "scorer(neg_median_absolute_error)"])
def test_a_data_sets_unit_changes_no_leaderboard(metric):
    options = {"metrics": metric, "seeds": 3, "stop": "confidence(0.9)"}
    plain, mixed = (
        run({"a": dataset(), "b": dataset(1, factor)}, "lcmd", "ridge", **options)
        for factor in (1, 1e6)
    )
    columns = ["aulc", "gain", "gain_low", "p_value", "saved", "margin"]
    assert np.allclose(plain.leaderboard[columns], mixed.leaderboard[columns], equal_nan=True)
    assert np.allclose(plain.stops.score, mixed.stops.score)
    assert (mixed.curves.value.abs().max() > 1e5) == (metric != "r2")


class Wild(albench.Model):
    """It predicts ``label`` from ten labels, and their mean from any other number."""

    tasks, offers = ("regression",), ()

    def __init__(self, label):
        self.label = label

    def fit(self, sample, previous):
        fitted = albench.Regressor(self, sample)
        said = self.label if len(sample.y) == 10 else sample.y.mean()
        fitted.predict = lambda X: np.full(len(X), said)
        return fitted


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae"])
def test_one_wild_fit_hardly_moves_the_area_under_a_curve(metric):
    data = dataset()
    tame, wild = (
        run(data, (), Wild(label), metrics=metric, budget=40) for label in (data.y.mean(), 1e9)
    )
    moved = abs(wild.leaderboard.aulc[0] - tame.leaderboard.aulc[0])
    assert 0 < moved < 0.03 * (1 if metric == "r2" else data.y.std())
    if metric != "r2":
        assert wild.curves.value.max() > 1e8
        # With one data set, the leaderboard keeps the labels' unit.
        final = tame.curves[tame.curves.n_labeled == 40].value.mean()
        assert tame.leaderboard.final[0] == pytest.approx(final)


@pytest.mark.parametrize("factor", [1e-13, 1e9])
def test_no_finding_depends_on_the_unit_of_the_labels(factor):
    def findings(data):
        metrics = ["rmse", "scorer(neg_mean_squared_error)"]
        options = {"seeds": 3, "budget": 20, "batch_size": 5, "envelope": 3}
        results = run(data, "max_variance", "ridge", metrics=metrics, **options)
        columns = ["strategy", "mean_rank", "p_value", "saved", "finding", "similar_rank"]
        return results.leaderboard[columns].assign(beaten=results.per_dataset.percentile)

    pd.testing.assert_frame_equal(findings(dataset(factor=factor)), findings(dataset()))


def test_errors_in_any_unit_are_shown_with_enough_digits():
    shown = [wording.score(value) for value in (1.312e-18, 0.00013, 0.3841, 45318.6576, 1.0351e10)]
    assert shown == ["1.312e-18", "1.300e-04", "0.3841", "45319", "1.035e+10"]
    assert wording.number(6.4e-14, "+.4f") == "+6.4e-14"


@pytest.mark.parametrize(("factor", "offset"), [(1e-12, 0), (1, 1e9)])
@pytest.mark.parametrize("name", ["random_forest", "gradient_boosting"])
def test_trees_learn_from_labels_that_vary_little(name, factor, offset):
    X, y = curved(60)
    model = albench.make("model", name, n_estimators=5, max_depth=1)

    def fitted(labels):
        return model.fit(albench.Sample(X, np.arange(60), labels, 0, 0), None)

    plain, moved = fitted(y), fitted(y * factor + offset)
    assert (moved.predict(X) - offset) / factor == pytest.approx(plain.predict(X), abs=1e-5)
    if name == "random_forest":
        variance = moved.predict_variance(X) / factor**2
        assert variance == pytest.approx(plain.predict_variance(X), abs=1e-5)
        samples = (moved.predict_samples(X) - offset) / factor
        assert samples == pytest.approx(plain.predict_samples(X), abs=1e-5)


def test_a_squared_error_over_several_data_sets_gets_a_warning(caplog):
    metrics = ["scorer(neg_mean_squared_error)", "scorer(r2)", "scorer(neg_mean_absolute_error)"]
    run(["waves", "plane"], [], "ridge", metrics=metrics, seeds=1, budget=10)
    (warning,) = [message for message in caplog.messages if "unit of the labels" in message]
    assert warning.startswith(metrics[0])


def test_only_classes_can_be_thinned():
    with pytest.raises(albench.InputError, match="thins a class"):
        run("imbalanced(base=waves)", [])


def test_only_strategies_for_numbers_are_advised_for_their_stream():
    with pytest.raises(albench.InputError, match=r"These do: random, uncertainty_threshold\.$"):
        run("waves", "auto", "ridge", scenario="stream")
