import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import albench
from albench_plugins.classifiers import ParzenClassifier
from tests.samples import blobs, sq_distances, state_of


def fitted(spec, X, y, rows, previous=None):
    sample = albench.Sample(X, np.array(rows), y[rows], y.max() + 1, 0)
    return previous.refit(sample) if previous else albench.make("model", spec).train(sample)


def tight(X, y, C):
    return LogisticRegression(C=C, solver="newton-cg", tol=1e-12, max_iter=10_000).fit(X, y)


@given(
    st.integers(8, 120),
    st.sampled_from([1, 3, 20, 70, 200]),
    st.sampled_from([2, 3, 7]),
    st.sampled_from([0.01, 1, 100]),
)
@pytest.mark.filterwarnings("ignore")
def test_logistic_agrees_with_scikit_learn_cold_and_warm(rows, features, classes, C):
    X, y = blobs(rows + 20, features, classes, seed=rows, gap=0.7)
    expected = tight(X[:rows], y[:rows], C).predict_proba(X)
    cold = fitted(f"logistic(C={C})", X, y, list(range(rows)))
    warm = fitted(
        "", X, y, list(range(rows)), fitted(f"logistic(C={C})", X, y, list(range(rows - 1)))
    )
    assert np.abs(cold.predict_proba(X) - expected).max() < 1e-5
    assert np.abs(warm.predict_proba(X) - expected).max() < 1e-5


@pytest.mark.parametrize("rows", [40, 1100])
@pytest.mark.parametrize("C", [0.05, 1, 20])
def test_logistic_takes_sparse_rows(rows, C):
    X, y = blobs(rows, 30, 3, gap=0.3)
    X = sparse.csr_array(X * (X > 0.5))
    ours = fitted(f"logistic(C={C})", X, y, list(range(rows))).predict_proba(X)
    assert np.abs(ours - tight(X, y, C).predict_proba(X)).max() < 1e-5


@pytest.mark.filterwarnings("ignore")
def test_logistic_takes_unscaled_features():
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    exact = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X[::3], y[::3])
    ours = fitted("logistic", X, y, list(range(0, len(y), 3)))
    assert np.abs(ours.predict_proba(X) - exact.predict_proba(X)).max() < 1e-5


@pytest.mark.parametrize(("features", "h"), [(2, 0.5), (500, 0.1)])
def test_parzen_equals_its_formula_even_where_every_term_underflows(features, h):
    X, y = blobs(50, features, 3, gap=0.2)
    logs = -sq_distances(X, X[:15]) / (2 * h * h)
    expected = softmax([logsumexp(logs[:, y[:15] == k], axis=1) for k in range(3)], axis=0).T
    model, predictions = fitted(f"parzen(bandwidth={h})", X, y, [0, 1]), None
    for size in range(3, 16):
        model = fitted("", X, y, list(range(size)), model)
        predictions = model.predictions(X, predictions)
    assert np.allclose(predictions.proba, expected, atol=1e-9)
    assert np.array_equal(predictions.labels, expected.argmax(axis=1))
    assert np.allclose(predictions.margin, np.diff(np.sort(expected))[:, -1], atol=1e-9)


@pytest.mark.parametrize("model", ["parzen", "parzen(bandwidth=0.05)", "logistic"])
@pytest.mark.parametrize("loss", ["zero_one", "log"])
@pytest.mark.parametrize(("classes", "labeled"), [(2, 7), (3, 8), (4, 3)])
def test_a_fast_look_ahead_equals_refitting(model, loss, classes, labeled):
    state = state_of(30, 4, classes, labeled, model)
    rows, labels = np.divmod(np.arange(10 * classes, 20 * classes), classes)
    expected = []
    for row, label in zip(rows, labels, strict=True):
        refit = albench.make("model", model).train(state.sample.plus(row, label))
        p = refit.predict_proba(state.X[state.unlabeled])
        expected.append(-np.log(p**p).sum() if loss == "log" else (1 - p.max(axis=1)).sum())
    found = state.predictions.risks(rows, labels, state.unlabeled, loss)
    assert np.allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("bandwidth", [2, 0.3, 0.15, 0.02])
def test_parzens_risks_are_the_same_for_a_few_rows_as_for_all(bandwidth):
    state = state_of(70, 4, 3, 9, f"parzen(bandwidth={bandwidth})")
    rows, labels = np.repeat(state.unlabeled, 3), np.tile(range(3), len(state.unlabeled))
    over, risks = state.unlabeled[[0, 0, *range(2, 61)]], state.predictions.risks
    alone = [risks(rows[[i]], labels[[i]], over, "zero_one")[0] for i in range(len(rows))]
    assert np.allclose(risks(rows, labels, over, "zero_one"), alone, rtol=0, atol=1e-11)


@pytest.mark.filterwarnings("ignore")
def test_the_parzen_classifier_is_a_scikit_learn_estimator():
    outcomes = check_estimator(ParzenClassifier())
    assert {one["status"] for one in outcomes} <= {"passed", "skipped"}
    assert ParzenClassifier(0.5).fit([[0], [3]], ["a", "b"]).predict([[1], [2]]).tolist() == [
        "a",
        "b",
    ]


@pytest.mark.parametrize("spec", ["perceptron", "passive_aggressive(C=0.3)"])
def test_online_learners_follow_the_textbook_rule_in_the_order_bought(spec):
    X, y = blobs(40, gap=0.5)
    order, w = list(np.random.default_rng(0).permutation(40)), np.zeros(4)
    for row in order:
        x, sign = np.append(X[row], 1), 2 * y[row] - 1
        hinge = max(0, 1 - sign * w @ x)
        w += sign * x * (sign * w @ x <= 0 if spec == "perceptron" else min(0.3, hinge / (x @ x)))
    model = fitted("", X, y, order, fitted(spec, X, y, order[:20]))
    assert np.allclose(model.decision_function(X), X @ w[:3] + w[3])


def test_self_training_equals_scikit_learns():
    from sklearn.semi_supervised import SelfTrainingClassifier

    X, y = blobs(80, gap=1.0)
    base = LogisticRegression(solver="newton-cg", tol=1e-12)
    theirs = SelfTrainingClassifier(base, threshold=0.8, max_iter=3)
    theirs.fit(X, np.where(np.arange(80) < 10, y, -1))
    ours = fitted("self_training(threshold=0.8, rounds=3, per_round=80)", X, y, list(range(10)))
    assert (theirs.labeled_iter_ > 0).any()
    assert np.allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_co_training_averages_two_views_that_label_for_each_other():
    X, y = blobs(60, 4, gap=1.0)
    rows, labels = list(range(8)), list(y[:8])
    views = [tight(X[rows, v::2], labels, 1).predict_proba(X[:, v::2]) for v in (0, 1)]
    for p in views:
        sure = [i for i in np.argsort(-p.max(axis=1)) if i not in rows and p[i].max() > 0.7][:5]
        rows, labels = rows + sure, labels + list(p[sure].argmax(axis=1))
    views = [tight(X[rows, v::2], labels, 1).predict_proba(X[:, v::2]) for v in (0, 1)]
    ours = fitted("co_training(threshold=0.7, rounds=1, per_round=5)", X, y, list(range(8)))
    assert len(rows) > 8
    assert np.allclose(ours.predict_proba(X), np.mean(views, axis=0), atol=1e-5)
