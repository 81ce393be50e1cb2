"""Pools that are not like their test set: rows of no class, and other class shares."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import albench
from albench_plugins.datasets.derived import imbalanced, open_set, shifted, subsample

RNG = np.random.default_rng(0)
LABELS = RNG.permutation(np.repeat(["ant", "bee", "cat", "dog"], 40))
#: The first column is the row's number, by which a test can tell what a component was given.
X = np.column_stack([np.arange(160.0), RNG.normal(size=160) + 100 * (LABELS == "cat")])
BASE = albench.Dataset(X, LABELS, keep=True)
OPTIONS = {"seeds": 2, "budget": 30, "batch_size": 5, "scale": "none", "jobs": 1}


def sides(dataset, **options):
    """For each seed, the rows of its pool in order, and of its test set."""
    seen = []

    class Sides(albench.Metric):
        def score(self, evaluation):
            found = evaluation.state.X[:, 0], evaluation.predictions.X[:, 0]
            seen.append([rows.astype(int) for rows in found])
            return 0.0

    albench.compare(dataset, "random", metric=Sides(), **OPTIONS | {"budget": 10} | options)
    return seen


def test_an_outlier_costs_a_label_and_is_never_learnt_or_tested():
    data, is_known = open_set(BASE, unknown="bee"), LABELS != "bee"
    assert data.classes == ["ant", "cat", "dog"]
    metrics = ["accuracy", "useful_share"]
    results = albench.compare(data, "coreset", KNeighborsClassifier(1), metric=metrics, **OPTIONS)
    curves = results.curves.set_index(["strategy", "seed", "n_labeled", "metric"]).value
    splits = sides(data)
    for (strategy, seed), picks in results.queries.groupby(["strategy", "seed"]):
        (pool, test), bought = splits[seed], picks.row.to_numpy()
        assert (len(pool), (~is_known[pool]).sum(), len(test)) == (80, 20, 60)
        assert is_known[test].all()
        assert len(set(bought)) == len(bought) == 30
        assert not is_known[bought].all()
        for n in range(10, 31, 5):
            useful = bought[:n][is_known[bought[:n]]]
            literal = KNeighborsClassifier(1).fit(X[useful], LABELS[useful])
            wanted = literal.score(X[test], LABELS[test]), len(useful) / n
            assert [curves[strategy, seed, n, one] for one in metrics] == pytest.approx(wanted)
    assert "25% of the pool's rows belong to no class" in repr(results)


@pytest.mark.parametrize("oracle", ["exact", "noisy(rate=0.5)", "cost(classes=[1, 2])"])
def test_a_strategy_sees_the_outliers_that_it_bought_and_no_others(oracle):
    seen = []

    class Watching(albench.Strategy):
        def query(self, state, n):
            seen.append([state.X[rows, 0].astype(int) for rows in (state.labeled, state.outliers)])
            assert len(state.labeled) + len(state.outliers) + len(state.unlabeled) == len(state.X)
            return state.unlabeled[-n:]

    options = OPTIONS | {"seeds": 1, "budget": "all", "oracle": oracle}
    results = albench.compare(open_set(BASE), Watching(), **options)
    bought = results.queries.query("strategy == 'Watching'").row.to_numpy()
    assert (results.failed, len(bought), len(seen)) == (0, 80, 14)
    for n, (labeled, outliers) in zip(range(10, 80, 5), seen, strict=True):
        is_outlier = np.isin(LABELS[bought[:n]], ["cat", "dog"])
        assert outliers.tolist() == bought[:n][is_outlier].tolist()
        assert labeled.tolist() == bought[:n][~is_outlier].tolist()


def test_runs_that_start_with_outliers_alone_count_and_references_buy_none():
    data = open_set(BASE, share=0.8)
    assert (len(data.y), (data.y < 0).sum()) == (100, 80)
    options = OPTIONS | {"seeds": 4, "initial": 1, "batch_size": 3, "budget": 16, "envelope": 4}
    results = albench.compare(data, "margin", reference=["full", "greedy(2)"], **options)
    picks = results.queries.assign(known=data.y[results.queries.row] >= 0)
    assert (results.failed, len(results.envelope) > 0) == (0, True)
    assert not picks.query("round == 0").known.all()
    assert picks.query("strategy.str.startswith('greedy') and 0 < round <= 3").known.all()


def test_data_sets_made_from_an_open_set_keep_its_outliers():
    for data in (subsample(open_set(BASE), 90), imbalanced(open_set(BASE), 0.2, "bee")):
        labels = LABELS[data.X[:, 0].astype(int)]
        assert data.y.tolist() == [{"ant": 0, "bee": 1}.get(label, -1) for label in labels]
    assert np.bincount(data.y + 1).tolist() == [80, 40, 10]


@pytest.mark.parametrize(
    ("options", "counts"),
    [({"ratio": 8}, [20, 10, 5, 2]), ({"shares": [1, 1, 2, 4]}, [5, 5, 10, 20])],
)
def test_a_shifted_pool_has_its_shares_and_the_usual_test_set(options, counts):
    splits = sides(shifted(BASE, **options))
    for (pool, test), (whole, usual) in zip(splits, sides(BASE), strict=True):
        assert np.unique(LABELS[pool], return_counts=True)[1].tolist() == counts
        assert test.tolist() == usual.tolist()
        assert pool.tolist() == [row for row in whole if row in pool]
    assert set(splits[0][0]) != set(splits[1][0])


def test_the_rare_rows_of_a_shifted_pool_lie_anywhere_in_its_order():
    splits = sides(shifted(BASE, shares=[4, 4, 4, 1]), seeds=30)
    places = [np.flatnonzero(LABELS[pool] == "dog") / (len(pool) - 1) for pool, _ in splits]
    assert np.mean(places) == pytest.approx(0.5, abs=0.08)


def test_a_pool_can_be_both_and_its_groups_stay_on_one_side():
    grouped = albench.Dataset(X, LABELS, groups=np.arange(160) // 4, keep=True)
    for pool, test in sides(shifted(open_set(grouped), ratio=4)):
        assert not set(pool // 4) & set(test // 4)
        assert set(LABELS[test]) == {"ant", "bee"}
        assert (LABELS[pool] == "bee").sum() == round((LABELS[pool] == "ant").sum() / 4)


def test_other_shares_are_other_data():
    sets = BASE, shifted(BASE, 2), shifted(BASE, 3), open_set(BASE), open_set(BASE, ["ant"])
    assert len({one.checksum for one in sets}) == 5


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ("open_set(breast_cancer)", {}, "one unknown class and two known ones"),
        ("open_set(plane)", {}, "plane has no classes"),
        ("open_set(iris, unknown=7)", {}, "there is no label 7"),
        ("open_set(iris, share=0.001)", {}, "too few rows"),
        ("open_set(iris)", {"scenario": "stream"}, "only the scenario pool"),
        ("open_set(iris)", {"oracle": "crowd"}, "only the scenario pool"),
        ("shifted(iris, shares=[1, 2])", {}, "one positive share for each of 3 classes"),
        ("shifted(iris, 2, [1, 2, 3])", {}, "either ratio or shares"),
        ("shifted(plane)", {}, "this pool needs classes"),
        ("shifted(iris)", {"scenario": "search"}, "needs a test set"),
        ("shifted(iris)", {"splits": [{"pool": [0, 50, 100], "test": [1]}]}, "Leave out --splits"),
    ],
)
def test_what_cannot_work_is_refused(dataset, options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare(dataset, "random", jobs=1, **options)
