"""The model auto: its members against literal versions, and the whole against its linear member."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn import kernel_ridge
from sklearn.datasets import make_friedman1, make_moons
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import albench
from albench_plugins.models.discriminant import Discriminant
from albench_plugins.models.extra_trees import ExtraTrees
from albench_plugins.models.kernel_ridge import KernelRidge
from albench_plugins.models.logistic import refit_fold
from tests.samples import blobs


def fit(X, y, labelled, model="auto", seed=0, previous=None):
    rows = np.arange(labelled) if np.ndim(labelled) == 0 else labelled
    classes = y.max() + 1 if y.dtype.kind == "i" else 0
    sample = albench.Sample(X, rows, y[rows], classes, seed)
    return albench.make("model", model).train(sample, previous)


def test_the_kernel_member_is_the_kernel_ridge_of_least_leave_one_out_error():
    X, y = make_friedman1(15, 5, random_state=0)
    y, new, found = (y - y.mean()) / y.std(), X[:4] + 0.1, []
    for width in np.median(pdist(X, "sqeuclidean")) * np.array([0.125, 0.5, 2, 8]):
        K, to_new = (1 + np.exp(-cdist(rows, X, "sqeuclidean") / width) for rows in (X, new))
        for penalty in (2 - K.mean()) * np.array([0.001, 0.01, 0.1, 0.5]):
            others = ~np.eye(15, dtype=bool)
            left_out = [
                K[i, rest] @ np.linalg.solve(K[rest][:, rest] + penalty * np.eye(14), y[rest])
                for i, rest in enumerate(others)
            ]
            found.append((np.mean((left_out - y) ** 2), left_out, K, to_new, penalty))
    _, left_out, K, to_new, penalty = min(found, key=lambda one: one[0])
    peer = kernel_ridge.KernelRidge(penalty, kernel="precomputed").fit(K, y)
    member = KernelRidge(X, y[:, None], np.random.default_rng(0))
    assert np.allclose(member.held_out[:, 0], left_out)
    assert np.allclose(member.predict(new)[:, 0], peer.predict(to_new))


def test_the_discriminant_leaves_a_row_out_as_a_refit_does():
    X, y = blobs(18, 4, 3)

    def means_and_residuals(rows):
        means = np.array([X[rows][y[rows] == k].mean(axis=0) for k in range(3)])
        return means, X[rows] - means[y[rows]]

    every, extra = np.arange(18), 3 + 0.3 * 4
    scatter = (means_and_residuals(every)[1] ** 2).sum() + 1e-3 * 18 * X.var(axis=0).sum()

    def posterior(rows, row):
        means, residuals = means_and_residuals(rows)
        covariance = (residuals.T @ residuals + extra * scatter / 60 * np.eye(4)) / (15 + extra)
        return softmax(
            -(cdist(X[[row]], means, "mahalanobis", VI=np.linalg.inv(covariance)) ** 2) / 2
        )

    member = Discriminant(X, np.eye(3)[y])
    for row in every:
        assert np.allclose(softmax(member.held_out[row]), posterior(np.delete(every, row), row))
        assert np.allclose(softmax(member.predict(X[[row]])), posterior(every, row))


def test_the_trees_predict_as_scikit_learns_extra_trees():
    X, y = make_friedman1(400, 6, random_state=0)
    y, rng = (y - y.mean()) / y.std(), np.random.default_rng(0)
    peer = ExtraTreesRegressor(50, random_state=0).fit(X[:100], y[:100])
    member = ExtraTrees(X[:100], y[:100, None], rng)
    assert np.abs(member.predict(X[100:])[:, 0] - peer.predict(X[100:])).mean() < 0.1
    assert np.allclose(member.gains / member.gains.sum(), peer.feature_importances_, atol=0.06)
    classes = np.digitize(y, [-0.5, 0.5])
    peer = ExtraTreesClassifier(50, random_state=0).fit(X[:100], classes[:100])
    member = ExtraTrees(X[:100], np.eye(3)[classes[:100]], rng)
    assert np.abs(member.predict(X[100:]) - peer.predict_proba(X[100:])).mean() < 0.07


def test_no_tree_judges_a_row_that_it_learnt_from():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(2, size=200)
    member = ExtraTrees(X, np.eye(2)[y], rng)
    assert (member.predict(X).argmax(axis=1) == y).all()
    assert np.mean(member.held_out.argmax(axis=1) == y) < 0.6


def test_it_learns_a_curved_boundary_and_loses_nothing_on_a_straight_one():
    X, moons = make_moons(1500, noise=0.15, random_state=0)
    wide = np.random.default_rng(0).normal(size=(1500, 10))
    for rows, y, gain in [(X, moons, 0.07), (wide, (wide.sum(axis=1) > 0).astype(int), -0.02)]:
        auto, linear = (fit(rows, y, 150, name).predict(rows) == y for name in ("auto", "logistic"))
        assert auto[150:].mean() > linear[150:].mean() + gain


def test_it_is_ridge_on_a_plane_and_far_better_on_a_curve():
    X = np.random.default_rng(0).normal(size=(600, 3))
    for y, ratio in [(X @ [1, 2, 3] + X[::-1, 0] / 2, 1.1), (np.sin(2 * X[:, 0]) + X[:, 1], 0.3)]:
        auto, linear = ((fit(X, y, 100, name).predict(X) - y)[100:] for name in ("auto", "ridge"))
        assert auto @ auto < ratio * linear @ linear


@pytest.mark.parametrize("classes", [2, 12])
def test_its_confidence_is_about_its_accuracy(classes):
    X, y = blobs(3000, 5, classes, gap=0.8)
    proba = fit(X, y, 300).predict_proba(X[300:])
    sure, right = proba.max(axis=1), proba.argmax(axis=1) == y[300:]
    for third in np.array_split(np.argsort(sure), 3):
        assert sure[third].mean() == pytest.approx(right[third].mean(), abs=0.07)


def test_its_variance_is_about_its_squared_error_and_grows_far_from_the_labels():
    X, y = make_friedman1(1500, 6, noise=1, random_state=0)
    X = (X - 0.5) * 12**0.5
    model = fit(X, 1e-9 * y, 150)
    error = np.mean((model.predict(X) - 1e-9 * y)[150:] ** 2)
    assert 0.6 < model.predict_variance(X[150:]).mean() / error < 1.6
    assert model.predict_variance(10 * X).mean() > 2 * error


@pytest.mark.parametrize("kind", [int, float])
def test_a_fit_depends_on_the_labelled_rows_and_the_seed_alone(kind):
    X, y = blobs(80, 4, 3, gap=0.7)

    def outputs(model, rows=X):
        return model.predict_proba(rows) if kind is int else model.predict(rows)

    y = y.astype(kind)
    expected = outputs(fit(X, y, 30))
    assert np.array_equal(outputs(fit(X[:30], y, 30)), expected)
    assert np.array_equal(outputs(fit(X, y, np.arange(30)[::-1])), expected)
    assert np.allclose(outputs(fit(X, y, 30, previous=fit(X, y, 20))), expected, atol=1e-5)
    for other in (sparse.csr_array(X), np.column_stack([X, np.ones(80)])):
        assert np.allclose(outputs(fit(other, y, 30), other), expected, atol=1e-5)
    assert not np.allclose(outputs(fit(X, y, 30, seed=1)), expected)


def test_equal_rows_with_unequal_labels_give_their_shares():
    X, y = np.zeros((400, 2)), (np.arange(400) % 4 == 0).astype(int)
    assert fit(X, y, 400).predict_proba(X[:1])[0, 1] == pytest.approx(0.25, abs=0.04)
    assert fit(X, 1.0 * y, 400).predict(X[:1])[0] == pytest.approx(0.25, abs=0.04)


def test_one_label_for_each_of_many_classes():
    X, y = blobs(200, 8, 40, gap=5)
    assert np.mean(fit(X, y, 40).predict(X) == y) > 0.97


@pytest.mark.slow
def test_more_labels_and_words_than_its_members_take():
    rng, y = np.random.default_rng(0), np.arange(1800) % 3
    words = np.column_stack(
        [30 * y + rng.integers(30, size=1800), rng.integers(9999, size=(1800, 3))]
    )
    X = sparse.csr_array((np.ones(7200), (np.repeat(range(1800), 4), words.ravel())), (1800, 9999))
    assert np.mean(fit(X, y, 1550).predict(X[1550:]) == y[1550:]) > 0.95


def test_a_fold_of_the_linear_member_is_nearly_a_refit_and_owes_nothing_to_earlier_fits():
    X, y = blobs(150, 50, 9, gap=0.4)
    whole, warm = (
        fit(X, y, 120, "logistic", previous=p) for p in (None, fit(X, y, 60, "logistic"))
    )
    rest = whole.sample.replace(np.arange(96), y[:96])
    exact, quick = whole.refit(rest).predict_proba(X), refit_fold(whole, rest).predict_proba(X)
    assert np.abs(whole.predict_proba(X) - exact).max() > 0.3
    assert 1e-6 < np.abs(quick - exact).max() < 0.02
    assert np.allclose(refit_fold(warm, rest).predict_proba(X), quick, atol=1e-6)
