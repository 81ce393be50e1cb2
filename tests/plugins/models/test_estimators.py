"""An estimator gives inside albench what it gives when fitted by hand to the same rows."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import ensemble, linear_model, multiclass, naive_bayes, preprocessing, svm
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

import albench
from albench.targets.classes import Classes
from albench.testing import make_state
from tests.samples import blobs, run

pytestmark = pytest.mark.filterwarnings("ignore")

Logistic = linear_model.LogisticRegression
TRAIN, POOL, TEST = np.arange(40), np.arange(60), np.arange(60, 90)
SPLIT = [{"pool": POOL, "test": TEST, "initial": TRAIN}]


def seeded(estimator, seed):
    estimator = clone(estimator)
    unset = [name for name, value in estimator.get_params().items() if value is None]
    names = [name for name in unset if name.endswith("random_state")]
    return estimator.set_params(**dict.fromkeys(names, seed))


def assert_as_outside(estimator, labels, unseen=None, outside=None):
    """``outside`` is what a user would fit by hand while the class ``unseen`` has no label."""
    X, y = blobs(90, 3, len(labels))
    X, labels = X - X.min(), np.array(labels)
    rows = np.flatnonzero(y[:60] != unseen)
    sample = albench.Sample(X, rows, y[rows], len(labels), 7, Classes(labels.tolist()))
    model = albench.EstimatorModel(estimator)
    ours = model.train(sample).predictions(X)
    theirs = seeded(estimator if outside is None else outside, 7).fit(X[rows], labels[y[rows]])
    assert labels[ours.labels].tolist() == theirs.predict(X).tolist()
    seen = np.isin(labels, theirs.classes_)
    assert ("probabilities" in model.offers) == hasattr(theirs, "predict_proba")
    assert ("decision" in model.offers) == hasattr(theirs, "decision_function")
    if "probabilities" in model.offers:
        assert np.allclose(ours.proba[:, seen], theirs.predict_proba(X))
        assert not ours.proba[:, ~seen].any()
    if "decision" in model.offers:
        scores = ours.decision if len(labels) == 2 else ours.decision[:, seen]
        if seen.sum() == 2 < len(labels):
            scores = scores[:, 1] - scores[:, 0]
        assert np.allclose(scores, theirs.decision_function(X))
    if "samples" in model.offers:
        assert np.allclose(ours.samples.mean(axis=0), ours.proba)


def every(kind):
    """scikit-learn's estimators that need no argument, made small."""
    small = {"n_estimators": 3, "max_iter": 8, "Cs": 2, "cv": 2, "hidden_layer_sizes": 3}
    small["max_subpopulation"] = 20
    for name, made_by in all_estimators(kind):
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator = made_by()
        except TypeError:
            continue
        own = estimator.get_params(deep=False)
        # These take only several targets, one feature, or an estimator that is None by default.
        if not name.startswith(("MultiTask", "Isotonic", "SelfTraining", "CCA", "PLSCanonical")):
            sizes = {key: value for key, value in small.items() if key in own}
            yield pytest.param(estimator.set_params(**sizes), id=name)


@pytest.mark.parametrize("estimator", list(every("classifier")))
def test_every_classifier_with_odd_labels_and_a_class_unseen(estimator):
    if isinstance(estimator, DummyClassifier | naive_bayes.CategoricalNB):
        estimator = clone(estimator).set_params(
            **{"min_categories": 20} if hasattr(estimator, "alpha") else {"strategy": "stratified"}
        )
    if "Radius" in type(estimator).__name__:
        estimator = clone(estimator).set_params(radius=5)
    assert_as_outside(estimator, [2, 4, 9, 11], unseen=1)
    assert_as_outside(estimator, ["no", "yes"])


@pytest.mark.slow
@pytest.mark.parametrize("estimator", list(every("regressor")))
def test_every_regressor(estimator):
    if "Radius" in type(estimator).__name__:
        estimator = clone(estimator).set_params(radius=9)
    X = blobs(50, 8)[0]
    y = 100 + X[:, :3] @ [1.0, 2.0, 3.0] + np.sin(np.arange(50))
    ours = make_state(X, TRAIN, y[TRAIN], model=estimator, task="regression", seed=7).predictions
    theirs = seeded(estimator, 7).fit(X[TRAIN], y[TRAIN])
    assert np.allclose(ours.labels, theirs.predict(X))
    if "samples" in ours.offers:
        assert np.allclose(ours.samples.mean(axis=0), ours.labels)
        assert np.allclose(ours.samples.var(axis=0), ours.variance)
    elif "variance" in ours.offers:
        assert np.allclose(ours.variance, theirs.predict(X, return_std=True)[1] ** 2)


def two():
    return [("a", Logistic()), ("b", naive_bayes.GaussianNB())]


OPTIONS = [
    multiclass.OneVsOneClassifier(svm.LinearSVC()),
    multiclass.OneVsRestClassifier(svm.SVC(decision_function_shape="ovo")),
    multiclass.OutputCodeClassifier(svm.LinearSVC()),
    ensemble.VotingClassifier(two()),
    ensemble.VotingClassifier(two(), voting="soft"),
    ensemble.StackingClassifier(two(), cv=2),
    ensemble.BaggingClassifier(naive_bayes.GaussianNB(), 4, max_features=2, max_samples=20),
    ensemble.BaggingClassifier(KNeighborsClassifier(1), 4, max_samples=3),
    ensemble.BaggingClassifier(linear_model.RidgeClassifier(), 3),
    make_pipeline(StandardScaler(), ensemble.ExtraTreesClassifier(3, class_weight={4: 9})),
    GridSearchCV(ensemble.RandomForestClassifier(2), {"max_depth": [1, 3]}, cv=2),
    CalibratedClassifierCV(svm.SVC(), cv=2),
    GaussianProcessClassifier(multi_class="one_vs_rest", optimizer=None),
    svm.LinearSVC(multi_class="crammer_singer"),
    svm.SVC(break_ties=True),
    linear_model.SGDClassifier("modified_huber"),
    linear_model.RidgeClassifier(class_weight={4: 20}),
    DummyClassifier(strategy="constant", constant=9),
]


@pytest.mark.parametrize("estimator", OPTIONS, ids=lambda one: type(one).__name__)
def test_options_that_change_the_outputs(estimator):
    assert_as_outside(estimator, [2, 4, 9], unseen=0)
    assert_as_outside(estimator, [2, 4, 9, 11], unseen=3)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda one: one,
        lambda one: make_pipeline(StandardScaler(), one),
        lambda one: GridSearchCV(one, {"C": [1, 2]}, cv=2),
        lambda one: RFE(one.set_params(kernel="linear"), n_features_to_select=2),
    ],
)
@pytest.mark.parametrize(("labels", "unseen"), [("abc", None), ("abcd", 1), ("abcd", None)])
def test_scores_for_pairs_become_scores_for_classes(wrap, labels, unseen):
    pairs = wrap(svm.SVC(decision_function_shape="ovo"))
    assert_as_outside(pairs, list(labels), unseen, wrap(svm.SVC()))


@pytest.mark.parametrize(
    ("made_by", "name"),
    [
        (naive_bayes.GaussianNB, "priors"),
        (naive_bayes.MultinomialNB, "class_prior"),
        (LinearDiscriminantAnalysis, "priors"),
        (QuadraticDiscriminantAnalysis, "priors"),
        (NearestCentroid, "priors"),
    ],
)
def test_priors_are_shared_among_the_classes_seen(made_by, name):
    whole, seen = made_by(**{name: [0.1, 0.5, 0.4]}), made_by(**{name: [0.2, 0.8]})
    assert_as_outside(whole, [5, 6, 7], 1, seen)
    assert_as_outside(whole, [5, 6, 7])


@given(
    st.lists(st.integers(-3, 6), min_size=3, max_size=3, unique=True).map(sorted)
    | st.just(["maybe", "no", "yes"]),
    st.integers(0, 2),
    st.sampled_from([None, 0, 1, 2]),
)
def test_a_weight_goes_to_the_label_that_it_names(labels, heavy, unseen):
    weighted = linear_model.RidgeClassifier(class_weight={labels[heavy]: 20})
    outside = linear_model.RidgeClassifier() if heavy == unseen else weighted
    assert_as_outside(weighted, labels, unseen, outside)


def test_labels_are_named_inside_a_search_and_a_threshold():
    grid = {"class_weight": [{1: 20}, {2: 20}]}
    scoring = make_scorer(f1_score, pos_label=1)
    assert_as_outside(GridSearchCV(Logistic(), grid, scoring=scoring, cv=2), [1, 2])
    assert_as_outside(FixedThresholdClassifier(Logistic(), threshold=0.1, pos_label=1), [1, 2])
    weights = [{"a": 9, "c": 2}], [{"a": 9}]
    inside, outside = (GridSearchCV(Logistic(), {"class_weight": one}, cv=2) for one in weights)
    assert_as_outside(inside, list("abc"), 2, outside)


class Counting(ClassifierMixin, BaseEstimator):
    """Like XGBoost, it takes only the classes 0, 1, … without gaps."""

    def fit(self, X, y):
        self.classes_ = np.arange(len(np.unique(y)))
        self.means_ = np.array([X[y == k].mean(axis=0) for k in self.classes_])
        return self

    def predict(self, X):
        return np.linalg.norm(X[:, None] - self.means_, axis=2).argmin(axis=1)


class Spy(albench.Metric):
    found = None

    def score(self, evaluation):
        predictions = evaluation.predictions
        Spy.found = predictions.classifier.sample.target.decode(predictions.labels)
        if "probabilities" in predictions.offers:
            Spy.found = predictions.proba
        return 0.0


def inside(estimator, X, y):
    """Its outputs on the test rows of a comparison that starts and ends with the training rows."""
    run(albench.Dataset(X, y), [], estimator, splits=SPLIT, seeds=1, budget=40, metrics=Spy())
    return Spy.found


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (Counting(), [3, 7]),
        (LabelSpreading(), [-1, 1]),
        (Logistic(), [0.5, 1.5]),
        (GridSearchCV(Logistic(), {"C": [1e-6, 1]}, scoring="f1", cv=2), ["no", "yes"]),
        (Logistic(class_weight={1: 20}), ["no", "yes"]),
    ],
)
def test_what_needs_numbered_classes_gets_them(estimator, labels):
    X, y = blobs(90)
    found, numbered = inside(estimator, X, np.array(labels)[y]), inside(estimator, X, y)
    assert np.allclose(found, np.array(labels)[numbered] if found.ndim == 1 else numbered)


def test_a_weight_for_no_label_fails_the_run():
    X, y = blobs(90)
    weighted = Logistic(class_weight={0: 20})
    runs = albench.compare(albench.Dataset(X, y + 1), [], weighted, seeds=1, budget=12, jobs=1).runs
    assert "class_weight" in runs.error[0]


def table():
    """Its index is odd, and its columns are counts, a category, a text and a number with gaps."""
    rng, y = np.random.default_rng(0), np.arange(90) % 2
    words = np.array([["refund", "broken", "late"], ["thanks", "great", "late"]])
    frame = pd.DataFrame(
        {
            "clicks": rng.poisson(1 + 2 * y),
            "visits": rng.poisson(3 - 2 * y),
            "town": rng.choice(["Oslo", "Lima", "Pune"], 90),
            "text": [f"order {i} was {' '.join(rng.choice(words[k], 3))}" for i, k in enumerate(y)],
            "age": np.where(np.arange(90) % 7, rng.normal(40 + 5 * y, 9), np.nan),
        },
        index=rng.integers(9, size=90),
    )
    return frame, np.array(["no", "yes"])[y]


FRAME, LABELS = table()
COUNTS = FRAME[["clicks", "visits"]]
BY_NAME = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(), ["town"]), (TfidfVectorizer(), "text"), (StandardScaler(), ["clicks"])
    ),
    Logistic(),
)
WORDS = make_pipeline(TfidfVectorizer(), naive_bayes.MultinomialNB())
OWN_INPUT = {
    "by name": (BY_NAME, FRAME),
    "a search by name": (GridSearchCV(BY_NAME, {"logisticregression__C": [1, 9]}, cv=2), FRAME),
    "a function": (make_pipeline(FunctionTransformer(np.log1p), Logistic()), COUNTS),
    "an imputer": (make_pipeline(SimpleImputer(add_indicator=True), Logistic()), FRAME[["age"]]),
    "an encoder": (make_pipeline(OneHotEncoder(), Logistic()), FRAME[["town"]]),
    "counts": (naive_bayes.MultinomialNB(), COUNTS),
    "sparse counts": (naive_bayes.ComplementNB(), sparse.csr_array(COUNTS.to_numpy())),
    "presence": (naive_bayes.BernoulliNB(), COUNTS.to_numpy()),
    "categories": (naive_bayes.CategoricalNB(min_categories=12), COUNTS.to_numpy()),
    "chi2": (make_pipeline(SelectKBest(chi2, k=1), Logistic()), COUNTS),
    "a search on counts": (GridSearchCV(naive_bayes.MultinomialNB(), {"alpha": [1, 2]}), COUNTS),
    "native categories": (
        ensemble.HistGradientBoostingClassifier(
            categorical_features=["town"], max_iter=3, min_samples_leaf=2
        ),
        FRAME[["town", "clicks"]],
    ),
    "frozen": (FrozenEstimator(Logistic().fit(COUNTS, LABELS)), COUNTS),
    "frozen by name": (FrozenEstimator(clone(BY_NAME).fit(FRAME, LABELS)), FRAME),
    "frozen, then calibrated": (
        CalibratedClassifierCV(FrozenEstimator(svm.SVC().fit(COUNTS, LABELS))),
        COUNTS,
    ),
}

for step in (
    preprocessing.Normalizer(),
    preprocessing.PolynomialFeatures(),
    preprocessing.PowerTransformer(),
    preprocessing.MaxAbsScaler(),
    StandardScaler(with_std=False),
    VarianceThreshold(2.0),
):
    OWN_INPUT[repr(step)] = make_pipeline(step, Logistic()), COUNTS * [5, 0.2]


def rows_of(X, rows):
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


@pytest.mark.parametrize("case", OWN_INPUT)
def test_a_model_that_prepares_its_own_input_gets_the_users_rows(case):
    estimator, X = OWN_INPUT[case]
    outside = clone(estimator).fit(rows_of(X, TRAIN), LABELS[TRAIN])
    assert np.allclose(inside(estimator, X, LABELS), outside.predict_proba(rows_of(X, TEST)))


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame])
def test_a_vectoriser_reads_texts_in_any_form(form):
    texts = FRAME.text
    outside = clone(WORDS).fit(texts.iloc[TRAIN], LABELS[TRAIN])
    assert np.allclose(inside(WORDS, form(texts), LABELS), outside.predict_proba(texts.iloc[TEST]))
    margins = np.ptp(outside.predict_proba(texts), axis=1).round(12)
    picked = albench.select(form(texts), 3, "margin", [*LABELS[:40], *[None] * 50], WORDS)
    # Rows with the same words enter a batch once, and copies of labelled rows come last. An order's
    # number occurs once, so it is no word.
    words = [tuple(sorted(text.split()[2:])) for text in texts]
    expected = {(words[row] in words[:40], margins[row]) for row in range(40, 90)}
    assert np.allclose(margins[picked], [margin for _, margin in sorted(expected)[:3]])


@pytest.mark.parametrize(
    "estimator", [naive_bayes.GaussianNB(), make_pipeline(StandardScaler(), Logistic())]
)
def test_an_estimator_for_dense_rows_takes_sparse_ones(estimator):
    X, y = blobs(90)
    sample = albench.Sample(sparse.csr_array(X), TRAIN, y[TRAIN], 2, 7, Classes([0, 1]))
    ours = albench.EstimatorModel(estimator).train(sample).predictions(sample.X)
    assert np.allclose(ours.proba, clone(estimator).fit(X[TRAIN], y[TRAIN]).predict_proba(X))


def test_a_vectoriser_before_several_columns_is_told_what_to_do():
    with pytest.raises(albench.InputError, match=r"reads one column.*ColumnTransformer"):
        albench.select(FRAME, 1, "margin", [*LABELS[:40], *[None] * 50], WORDS)


def test_a_step_written_for_an_array_gets_the_prepared_one_and_a_note():
    first = make_pipeline(FunctionTransformer(lambda X: X[:, :1]), Logistic())
    with warnings.catch_warnings(action="default"):
        notes = run(albench.Dataset(COUNTS, LABELS), "margin", first).runs.notes
    assert notes.astype(str).str.contains("got the prepared features").all()


def test_counts_beside_text_are_told_how_to_stay_positive():
    data, model = albench.Dataset(FRAME[["clicks", "town"]], LABELS), naive_bayes.MultinomialNB()
    assert (
        "--scale none" in albench.compare(data, [], model, seeds=1, budget=12, jobs=1).runs.error[0]
    )
    run(data, [], model, scale="none")


def test_categories_without_a_label_do_not_stop_a_categorical_model():
    X = np.array([[0], [1]] * 5 + [[7]])
    assert (
        len(albench.select(X, 9, "margin", [0, 1, *[None] * 9], naive_bayes.CategoricalNB())) == 9
    )


def test_inputs_overrules_the_choice():
    outside = KNeighborsClassifier().fit(COUNTS.iloc[TRAIN] * [1, 50], LABELS[TRAIN])
    found = inside(
        'sklearn("neighbors.KNeighborsClassifier", inputs=given)', COUNTS * [1, 50], LABELS
    )
    assert np.allclose(found, outside.predict_proba(COUNTS.iloc[TEST] * [1, 50]))


def test_a_frozen_model_of_other_labels_is_refused():
    frozen = FrozenEstimator(Logistic().fit(COUNTS, np.arange(90) % 2))
    with pytest.raises(albench.InputError, match=r"knows the label 0.*'no', 'yes'"):
        albench.select(COUNTS, 1, "margin", [*LABELS[:40], *[None] * 50], frozen)


def test_the_users_rows_reach_a_model_inside_another_and_in_a_stream():
    data = albench.Dataset(FRAME, LABELS)
    for spec in ("self_training(rounds=1)", "committee(size=2)"):
        run(data, [], albench.make("model", spec, base=BY_NAME), seeds=1, budget=11)
    run(data, "qbc(size=2)", BY_NAME, seeds=1, budget=11)
    run(data, [], BY_NAME, seeds=1, budget=11, scenario="stream")


def test_synthesised_points_reach_a_model_in_the_users_units():
    X = np.linspace(100, 200, 80)[:, None]
    data = albench.Dataset(X, X[:, 0] > 130, labeler=lambda points: points[:, 0] > 130)
    model = albench.EstimatorModel(DecisionTreeClassifier(), inputs="given")
    curves = run(data, "bisection", model, scenario="synthesis", budget=20).curves
    assert curves[(curves.strategy == "bisection") & (curves.n_labeled == 20)].value.min() > 0.9


def test_lightgbm_takes_weights_by_label_and_its_ties_are_counted():
    boosted = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    small = clone(boosted).set_params(min_child_samples=2)
    weighted = [clone(small).set_params(class_weight=w) for w in ({1: 9, 2: 3}, {1: 9})]
    assert_as_outside(weighted[0], [1, 2, 3], 1, weighted[1])
    runs = run(albench.Dataset(*blobs()), "margin", boosted, initial=6, budget=9).runs
    runs = runs[runs.strategy == "margin"]
    assert runs.fallback_rounds.eq(3).all()
    assert runs.notes.astype(str).str.contains("same score").all()


@pytest.mark.parametrize("name", ["random_forest", "knn", "svm", "gradient_boosting", "mlp"])
def test_the_built_in_estimators_learn_numbers_of_any_scale(name):
    X = blobs(80, 1)[0]
    y = 5e6 + 1e5 * np.sin(X[:, 0])
    spec = "random_forest(10)" if name == "random_forest" else name
    found = make_state(X, range(60), y[:60], model=spec, task="regression").predictions.labels
    assert np.mean((found - y)[60:] ** 2) < 0.2 * y.var()


def test_an_estimator_for_the_other_task_is_refused():
    with pytest.raises(albench.InputError, match="does not serve classification"):
        albench.compare("iris", [], linear_model.Lasso(), jobs=1)
