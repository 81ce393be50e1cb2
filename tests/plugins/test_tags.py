"""Models, strategies and metrics for rows with several tags."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import albench
from albench.testing import make_state

pytestmark = pytest.mark.usefixtures("no_figures")


def tagged(rows=90, features=6, tags=4):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, features))
    scores = X[:, :4] @ rng.normal(size=(4, tags)) + rng.normal(size=(rows, tags))
    return X, (scores > np.linspace(0, 1.5, tags)).astype(int)


def state_of(X, Y, labelled=30, model=None):
    y = [tuple(np.flatnonzero(row).tolist()) for row in Y[:labelled]]
    return make_state(X, range(labelled), y, model=model, n_classes=Y.shape[1], task="multilabel")


def indicator(state):
    return state.sample.target.indicator(state.predictions.labels).toarray()


def exact():
    return LogisticRegression(tol=1e-10, max_iter=5000)


def peer_proba(X, Y, labelled=30):
    return OneVsRestClassifier(exact()).fit(X[:labelled], Y[:labelled]).predict_proba(X)


@pytest.mark.parametrize("features", [6, 80])
@pytest.mark.parametrize("form", ["dense", "sparse", "far from zero"])
def test_logistic_gives_the_probabilities_of_one_against_the_rest(features, form):
    X, Y = tagged(features=features)
    if form == "sparse":
        X = sparse.csr_array(X * (abs(X) > 1.8))
    y, target = albench.make("task", "multilabel").read(Y[:30], 30)
    given = X + 1e6 if form == "far from zero" else X
    fitted = albench.make("model", "logistic").train(
        albench.Sample(given, np.arange(30), y, 0, 0, target)
    )
    assert fitted.predict_proba(given) == pytest.approx(peer_proba(X, Y), abs=2e-5)


@pytest.mark.parametrize("model", ["logistic", "auto", "parzen", "knn", "naive_bayes"])
def test_a_tag_that_no_labelled_row_has_or_every_one_is_certain(model):
    X, Y = tagged()
    Y[:30, 0], Y[:30, 1], Y[:30, 3] = 0, 1, 0
    state = state_of(X, Y, model=model)
    assert state.predictions.proba[:, [0, 1, 3]] == pytest.approx(
        np.tile([0, 1, 0], (90, 1)), abs=0.1
    )
    assert set(state.predictions.labels) == {(1,), (1, 2)}


@pytest.mark.parametrize(
    ("estimator", "is_by_tag"),
    [
        (exact(), True),
        (SVC(), True),
        (make_pipeline(SelectKBest(k=3), KNeighborsClassifier()), True),
        (RidgeClassifier(class_weight="balanced"), True),
        (RidgeClassifier(), False),
        (RandomForestClassifier(3, random_state=0), False),
        (OneVsRestClassifier(exact()), False),
        (MultiOutputClassifier(exact()), False),
        (ClassifierChain(exact()), False),
    ],
    ids=lambda one: type(one).__name__,
)
def test_an_estimator_predicts_what_it_does_in_scikit_learn(estimator, is_by_tag):
    X, Y = tagged()
    state = state_of(X, np.column_stack([np.zeros(90, int), Y]), model=estimator)
    peer = (OneVsRestClassifier(estimator) if is_by_tag else estimator).fit(X[:30], Y[:30])
    assert np.array_equal(indicator(state), np.column_stack([np.zeros(90), peer.predict(X)]))
    albench.make("task", "multilabel").numbered(5).checked_outputs(state.predictions)


def test_a_tag_too_rare_for_the_estimator_gets_its_share():
    X, Y = tagged()
    Y[:30, 3] = np.arange(30) == 7
    state = state_of(X, Y, model=CalibratedClassifierCV(exact(), cv=2))
    assert state.predictions.proba[:, 3] == pytest.approx(1 / 30)
    assert state.predictions.proba[:, 0].std() > 0.1


def test_a_frozen_estimator_keeps_all_its_tags():
    X, Y = tagged()
    fitted = KNeighborsClassifier().fit(X, Y)
    state = state_of(X, Y * [1, 0, 1, 1], model=FrozenEstimator(fitted))
    assert np.array_equal(indicator(state), fitted.predict(X))


def test_the_model_auto_learns_tags_that_no_line_can_part():
    X = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    Y = np.column_stack([np.hypot(*X.T) < 1.5, X.prod(axis=1) > 0, X[:, 0] > 0]).astype(int)
    scores = {
        model: metrics.f1_score(
            Y[150:], indicator(state_of(X, Y, 150, model))[150:], average="micro"
        )
        for model in ("auto", "logistic")
    }
    assert scores["auto"] > 0.9 > 0.75 > scores["logistic"]


def literal_mmc(p, Y):
    profiles = np.array([sorted(row, reverse=True) / row.sum() for row in p])
    counts = exact().fit(profiles[:30], Y[:30].sum(axis=1)).predict(profiles)
    supposed = -np.ones(p.shape)
    for row, count in enumerate(counts):
        supposed[row, np.argsort(-p[row])[:count]] = 1
    return ((1 - supposed * (2 * p - 1)) / 2).sum(axis=1)


LITERAL = {
    "margin": lambda p, Y: 1 - abs(2 * p - 1).min(axis=1),
    "mean_margin": lambda p, Y: -abs(2 * p - 1).mean(axis=1),
    "mmc": literal_mmc,
    "tag_count": lambda p, Y: abs((p > 0.5).sum(axis=1) - Y[:30].sum(axis=1).mean()),
}


@pytest.mark.parametrize("name", LITERAL)
def test_a_strategy_scores_by_its_formula(name):
    X, Y = tagged()
    scores = albench.make("strategy", name).score(state_of(X, Y))
    assert scores == pytest.approx(LITERAL[name](peer_proba(X, Y), Y)[30:], abs=1e-4)


def test_the_margins_of_a_decision_function_leave_out_a_tag_with_no_example():
    X, Y = tagged()
    sizes = abs(OneVsRestClassifier(SVC()).fit(X[:30], Y[:30]).decision_function(X[30:]))
    state = state_of(X, np.column_stack([Y, np.zeros(90)]), model=SVC())
    assert albench.make("strategy", "mean_margin").score(state) == pytest.approx(
        -sizes.mean(axis=1)
    )
    assert albench.make("strategy", "margin").score(state) == pytest.approx(1 / (1 + sizes.min(1)))


def test_auto_picks_by_its_formula():
    X, Y = tagged()
    p = peer_proba(X, Y)[30:]
    unsure = np.minimum(p, 1 - p).sum(axis=1) / np.sqrt(p.sum(axis=1) + (p > 0.5).sum(axis=1))
    w = {30 + u: np.exp(-(unsure > own).mean() / 0.4) for u, own in enumerate(unsure)}
    distance, taken = np.linalg.norm(X[:, None] - X, axis=2), list(range(30))

    def gain(x):
        falls = {u: w[u] * max(distance[u, taken].min() - distance[x, u], 0) for u in w}
        return w[x] * (sum(falls.values()) - 0.999 * falls[x])

    for _ in range(4):
        taken.append(max((x for x in w if x not in taken), key=gain))
    assert albench.make("strategy", "auto").query(state_of(X, Y), 4).tolist() == taken[30:]


@pytest.mark.parametrize(
    "spec",
    [
        *["coreset", "divergence", "greedy_sampling(space=x)", "ise", "lcmd", "max_herding"],
        *["parametric", "prob_cover", "random", "typiclust"],
    ],
)
def test_a_strategy_that_needs_no_labels_picks_as_it_does_for_classes(spec):
    X, Y = tagged()
    tags, classes = state_of(X, Y), make_state(X, range(30), Y[:30, 0])
    picks = [albench.make("strategy", spec).query(one, 3).tolist() for one in (tags, classes)]
    assert picks[0] == picks[1]


def test_the_metrics_are_those_of_scikit_learn():
    X, Y = tagged()
    Y[:30, 3], Y[40], Y[41] = 0, 0, 1
    Y = np.column_stack([Y, np.zeros(90, int)])
    # Neighbours give many equal probabilities.
    peer = KNeighborsClassifier().fit(X[:30], Y[:30])
    said, p = (
        peer.predict(X[30:]),
        np.column_stack([1 - q[:, 0] for q in peer.predict_proba(X[30:])]),
    )
    expected = {
        "micro_f1": metrics.f1_score(Y[30:], said, average="micro"),
        "macro_f1": metrics.f1_score(Y[30:], said, average="macro", zero_division=0),
        "hamming_loss": metrics.hamming_loss(Y[30:], said),
        "ranking_loss": metrics.label_ranking_loss(Y[30:], p),
        "scorer(accuracy)": metrics.accuracy_score(Y[30:], said),
        "scorer(jaccard_micro)": metrics.jaccard_score(Y[30:], said, average="micro"),
    }
    data = albench.Dataset(X, Y, task="multilabel", test=np.arange(90) >= 30)
    options = {"seeds": 1, "initial": 30, "budget": 30, "scale": "none", "jobs": 1}
    curves = albench.compare(data, "random", "knn", metrics=list(expected), **options).curves
    assert dict(zip(curves.metric, curves.value, strict=True)) == pytest.approx(expected)


def test_many_rows_and_tags_are_predicted_in_blocks():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(17_000, 2)), [(row % 7, 7 + row % 3) for row in range(20)]
    state = make_state(X, range(20), y, n_classes=1000, task="multilabel")
    few = state.model.predictions(X[-5:])
    tracemalloc.start()
    labels, unsure = state.predictions.labels, state.predictions.uncertainty
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 17_000 * 1000
    assert labels[-5:].tolist() == few.labels.tolist()
    assert unsure[-5:] == pytest.approx(few.uncertainty)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "entropy"}, "entropy does not serve multilabel.*mean_margin, mmc"),
        ({"models": "ridge"}, "ridge does not serve multilabel.*logistic"),
        ({"metrics": "accuracy"}, "accuracy does not serve multilabel.*micro_f1"),
        ({"metrics": "scorer(f1)"}, "does not serve multilabel"),
        ({"strategies": "mmc", "models": "svm"}, "mmc needs class probabilities"),
        ({"scenario": "search"}, "search does not serve multilabel"),
    ],
)
def test_a_component_that_cannot_serve_tags_is_refused(options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare("topics", **{"strategies": "random", "jobs": 1} | options)


@pytest.mark.parametrize("scenario", ["pool", "stream"])
def test_names_and_order_of_tags_change_no_result(scenario):
    X, Y = tagged()
    lists = [["dcba"[3 - tag] for tag in np.flatnonzero(row)[::-1]] for row in Y]
    options = {"seeds": 1, "budget": 16, "initial": 0, "jobs": 1, "scenario": scenario}
    if scenario == "pool":
        options |= {
            "stop": ["stable_predictions", "confidence"],
            "reference": "greedy(candidates=2)",
        }
    strategy = "auto" if scenario == "pool" else "uncertainty_threshold"
    results = [
        albench.compare(albench.Dataset(X, y, task="multilabel"), strategy, **options)
        for y in (Y, lists)
    ]
    assert {strategy, "random"} <= set(results[0].curves.strategy)
    assert results[0].curves.equals(results[1].curves)
