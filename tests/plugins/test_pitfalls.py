"""Small inputs on which active-learning code tends to go wrong, for every component they fit."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench
from albench.testing import check, make_state
from tests.samples import blobs, built_in, pool_strategies, run

# bald and epig read samples, which the default model does not give.
WITH_SAMPLES = dict.fromkeys(["bald", "epig"], "committee(size=3)")
WITH_LOGISTIC = [name for name in pool_strategies() if name not in WITH_SAMPLES]
every_strategy = pytest.mark.parametrize(
    ("name", "model"),
    [pytest.param(name, WITH_SAMPLES.get(name, "logistic"), id=name) for name in pool_strategies()],
)
LIGHT = {
    "committee": "committee(size=3)",
    "random_forest": "random_forest(n_estimators=2)",
    "gradient_boosting": "gradient_boosting(n_estimators=2)",
    "mlp": "mlp(hidden_layer_sizes=4, max_iter=10)",
}
MODELS = [LIGHT.get(name, name) for name in built_in("model")]
SLOW_REGRESSORS = ["knn", "svm", *(LIGHT[m] for m in ("random_forest", "gradient_boosting", "mlp"))]
BY_DISTANCE = [
    "ise",
    "divergence",
    "coreset",
    "max_herding",
    "density",
    "diverse",
    "auto",
    "typiclust",
    "lcmd",
    "prob_cover",
]


def labelled(y, count):
    return [*y[:count], *[None] * (len(y) - count)]


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        *(("model", spec) for spec in [*MODELS, 'sklearn("tree.DecisionTreeClassifier")']),
        *(
            (k, name)
            for k in ("strategy", "metric", "oracle", "stopping rule")
            for name in built_in(k)
        ),
        *(("dataset", name) for name in [*built_in("dataset"), "subsample(iris, rows=50)"]),
        ("metric", "scorer(f1_weighted)"),
        *(("strategy", f"hybrid(rule={rule})") for rule in ("switch", "product", "matching")),
        *(
            ("strategy", f"divergence(measure={m})")
            for m in ("cauchy_schwarz", "kl", "jensen_shannon")
        ),
        ("strategy", "disagreement(hypotheses=general_specific)"),
        ("strategy", "hierarchical(imputed=True)"),
        ("strategy", "bait(form=binary)"),
        ("model", "committee(base=svm, size=2)"),
        ("strategy", "qbc(committee=boosting, disagreement=jensen_shannon)"),
        ("strategy", "eer(labels=optimistic, loss=log)"),
        ("strategy", "density(novelty=1, similarity=cosine)"),
        ("oracle", "noisy(votes=2, relabel=2)"),
    ],
)
def test_every_built_in_keeps_the_contract(kind, spec):
    check(spec, kind, task="classification" if spec in SLOW_REGRESSORS else None)


@pytest.mark.slow
@pytest.mark.parametrize("spec", SLOW_REGRESSORS)
def test_the_estimators_keep_the_contract_in_regression(spec):
    check(spec, "model", task="regression")


@pytest.mark.parametrize("model", MODELS)
def test_every_strategy_runs_with_every_model_that_can_support_it(model):
    from albench.contracts.capabilities import needs_in, unmet
    from albench.contracts.strategy import all_needs

    learner = albench.make("model", model)
    names = [
        n
        for n in pool_strategies()
        if not unmet(
            needs_in(
                albench.make("task", "classification"), all_needs(albench.make("strategy", n))
            ),
            learner.offers,
        )
    ]
    results = run(
        albench.Dataset(*blobs(24, 3, 3)), names, model, seeds=1, budget=7, initial=3, batch_size=2
    )
    assert set(results.runs.strategy) >= {"margin", "ise", "qbc", "auto", "asymmetric"}


@every_strategy
def test_duplicates_give_distinct_unlabelled_rows(name, model):
    X = [[0, 0], [1, 1], *[[3, 3]] * 5, *[[7, 7]] * 5]
    rows = albench.select(X, 6, name, labelled([0, 1] * 6, 2), model)
    assert len(set(rows) - {0, 1}) == 6
    assert len(set(albench.select([*[[1, 1]] * 8, [2, 3]], 6, name, None, model))) == 6


@every_strategy
def test_a_cold_start_on_heavily_duplicated_rows(name, model):
    X = np.random.default_rng(0).choice([-1, 1], size=(300, 2))
    queries = run(
        albench.Dataset(X, X[:, 0]), name, model, initial=0, budget=20, batch_size=4
    ).queries
    assert queries.groupby(["strategy", "seed"]).row.nunique().eq(20).all()


def test_positions_do_not_shift():
    class Fixed(albench.Strategy):
        def score(self, state):
            return 6.0 - state.X[state.unlabeled, 0]

    dataset = albench.Dataset(np.arange(8.0)[:, None], [0, 1] * 4)
    split = {"pool": [3, 5, 0, 2, 4, 1], "test": [6, 7], "initial": []}
    queries = run(dataset, Fixed(), seeds=1, budget=3, splits=[split], scale="none").queries
    assert queries[queries.strategy == "Fixed"].row.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "model", [m for m in MODELS if "probabilities" in albench.make("model", m).offers]
)
def test_columns_stay_aligned_while_a_class_is_unseen(model):
    X = np.array([[0.0, 0], [9, 9]] * 6) + np.random.default_rng(0).normal(size=(12, 2)) / 10
    p = make_state(X, range(10), [0, 2] * 5, model=model).predictions.proba
    assert p.argmax(axis=1).tolist() == [0, 2] * 6
    assert not p[:, 1].any()


def test_every_seed_counts_when_many_start_with_one_class():
    X, y = blobs(400)[0], np.arange(400) < 12
    results = run(
        albench.Dataset(X, y), WITH_LOGISTIC, seeds=8, initial=20, budget=26, batch_size=3
    )
    fallbacks = results.runs.groupby("strategy").fallback_rounds
    assert fallbacks.size().eq(8).all()
    assert fallbacks.max()["margin"] == 2
    assert fallbacks.max()[["ise", "random", "auto"]].eq(0).all()
    assert results.per_dataset.seeds.eq(8).all()


@pytest.mark.parametrize(
    "name",
    [
        *("ise", "max_herding", "coreset", "typiclust", "auto", "hybrid", "lcmd"),
        "prob_cover(clusters=4)",
        *(f"divergence(measure={m})" for m in ("cauchy_schwarz", "kl", "jensen_shannon")),
    ],
)
def test_four_distant_blobs_get_one_pick_each(name):
    corners = np.repeat([[0, 0], [0, 20], [20, 0], [20, 20]], 100, axis=0)
    X = corners + np.random.default_rng(0).normal(size=(400, 2)) / 10
    assert sorted(albench.select(X, 4, name) // 100) == [0, 1, 2, 3]


@pytest.mark.slow
def test_two_processes_with_different_global_seeds_pick_the_same_rows():
    script = """
import sys, numpy as np, albench
from sklearn.ensemble import RandomForestClassifier
np.random.seed(int(sys.argv[1]))
strategies = ["margin", "qbc", "typiclust", "cluster_start", "auto"]
results = albench.compare("iris", strategies, RandomForestClassifier(3), seeds=1, budget=14, jobs=1)
print(results.queries.row.tolist())
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script, seed]) for seed in "12")
    assert first == second
    assert first.count(b",") == 6 * 14 - 1


@every_strategy
def test_the_form_of_the_input_changes_no_pick(name, model):
    X, y = blobs(42, 4, 3)
    X[X < -0.5] = 0
    expected = albench.select(X, 5, name, labelled(y, 9), model).tolist()
    frame = pd.DataFrame(X, index=[7, 7, 3, 3, 9, 9] * 7)
    assert (
        albench.select(frame, 5, name, pd.Series(labelled(y, 9), frame.index), model).tolist()
        == expected
    )
    assert albench.select(sparse.csr_matrix(X), 5, name, labelled(y, 9), model).tolist() == expected


@every_strategy
def test_a_pool_that_stays_sparse_gives_the_same_rows(name, model):
    X, y = blobs(42, 6, 3)
    X[X < -0.5] = 0
    picks = [
        albench.make("strategy", name)
        .query(make_state(form(X), range(9), y[:9], model=model), 4)
        .tolist()
        for form in (np.array, sparse.csr_array)
    ]
    assert picks[0] == picks[1]


@every_strategy
def test_gaps_and_text_columns_run(name, model):
    X, y = blobs(40, 2)
    frame = pd.DataFrame(
        {"a": np.where(X[:, 0] > 1, np.nan, X[:, 1]), "b": ["x", None, "y", "z"] * 10}
    )
    assert len(set(albench.select(frame, 5, name, labelled(y, 8), model)) - set(range(8))) == 5


def test_the_spelling_of_labels_changes_nothing():
    X, y = blobs(60, 3, 3)
    first, *others = (
        run(albench.Dataset(X, np.array(names)[y]), WITH_LOGISTIC, seeds=1, budget=13)
        for names in (["a", "b", "c"], [2, 4, 9], [-1, 0, 1])
    )
    for other in others:
        assert other.queries.equals(first.queries)
        assert other.curves.equals(first.curves)


@every_strategy
def test_a_batch_larger_than_the_rest_takes_the_rest(name, model):
    X, y = blobs(12)
    assert sorted(albench.select(X, 5, name, labelled(y, 9), model)) == [9, 10, 11]


@pytest.mark.parametrize(
    "name", [*BY_DISTANCE, "ise(bandwidth=scott)", "hierarchical", "cluster_start"]
)
def test_a_constant_column_changes_no_distance(name):
    X, y = blobs(80)
    padded = np.column_stack([X, np.full(80, 0.1)])
    picks = [albench.select(one, 8, name, labelled(y, 6), "parzen").tolist() for one in (X, padded)]
    assert picks[0] == picks[1]


def test_a_constant_column_is_kept():
    class Width(albench.Metric):
        def score(self, evaluation):
            return evaluation.state.X.shape[1]

    X, y = blobs()
    dataset = albench.Dataset(np.column_stack([X, np.ones(60), np.full(60, np.nan)]), y)
    assert set(run(dataset, metrics=Width()).curves.value) == {5}


@pytest.mark.parametrize("name", ["ise", "auto", "max_herding", "divergence(measure=kl)"])
def test_500_features_do_not_reduce_a_kernel_to_pool_order(name):
    X, y = blobs(90, 500, 3)
    picks = albench.make("strategy", name).query(make_state(X), 3)
    assert picks.tolist() != [0, 1, 2]
    assert sorted(y[picks]) == [0, 1, 2]


@pytest.mark.parametrize(
    "model", ["logistic(C=-1)", 'sklearn("svm.SVC", C=-1)', "knn(n_neighbors=0)"]
)
def test_a_model_that_cannot_fit_is_an_error(model):
    with pytest.raises(albench.InputError, match=r"C|n_neighbors"):
        albench.compare("iris", "margin", model)


def test_disagreement_asks_a_pipeline_about_rows_that_were_prepared_alike():
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    words = ["win a big prize", "see you at lunch", "WIN a big prize", "See you at lunch"]
    texts = pd.DataFrame({"text": [f"{words[i % 4]} on day {i // 4 + 10}" for i in range(40)]})
    model = make_pipeline(make_column_transformer((CountVectorizer(), "text")), MultinomialNB())
    assert (
        len(albench.select(texts, 1, "disagreement(patience=2)", labelled([0, 1] * 20, 6), model))
        == 1
    )
