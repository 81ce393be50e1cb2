"""Logistic regression is solved, or fails aloud, whatever the columns' offsets and scales."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

import albench
from albench.testing import make_state
from albench_plugins.models import logistic_newton, logistic_solver, logistic_wide
from tests.samples import blobs

FORMS = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


def fit(X, y, size=None, previous=None, **parameters):
    sample = albench.Sample(X, np.arange(size or len(y)), y[:size], y.max() + 1, 0)
    return albench.make("model", "logistic", **parameters).train(sample, previous)


def reference(X, y, penalties):
    """Probabilities by textbook Newton steps, with a penalty for each column of ordinary size."""
    K, Z = y.max() + 1, np.column_stack([X, np.ones(len(X))])
    # Two classes have one weight vector. More have one each, and the best ones sum to zero.
    basis = np.array([[0.0], [1]]) if K == 2 else null_space(np.ones((1, K)))
    penalty, w = np.tile([*penalties, 0], K - 1), np.zeros((K - 1) * Z.shape[1])
    design = np.einsum("kr,nd->nkrd", basis, Z).reshape(len(Z), K, -1)
    for _ in range(40):
        p = softmax(design @ w, axis=1)
        slope = np.einsum("nk,nkw->w", p - np.eye(K)[y], design) + penalty * w
        spread = np.sqrt(p)[:, :, None] * (design - p[:, None] @ design)
        spread = spread.reshape(-1, len(w))
        step = np.linalg.solve(spread.T @ spread + np.diag(penalty), slope)
        if slope @ step < 1e-20:
            return p
        w -= step / max(1, np.abs(design @ step).max() / 3)
    raise AssertionError("the reference did not converge")


@FORMS
@pytest.mark.parametrize("features", [4, 170])
@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([2, 3]), st.sampled_from([1e-3, 1, 30]))
def test_shifted_scaled_and_padded_columns_give_the_right_fit(form, features, seed, classes, C):
    rng = np.random.default_rng(seed)
    X, y = blobs(90, features, classes, seed, gap=0.2)
    scales, shifts = np.ones(features), np.zeros(features)
    scales[:3], shifts[2:4] = 10 ** rng.uniform(-10, 10, 3), 10 ** rng.uniform(-10, 10, 2)
    given = (X + shifts) * scales
    expected = reference((given - shifts * scales) / scales, y, 1 / (C * scales**2))
    given = form(np.column_stack([given, np.zeros(90), np.full(90, 10 ** rng.uniform(0, 20))]))
    for previous in (None, fit(given, y, 80, C=C)):
        assert (
            np.abs(fit(given, y, None, previous, C=C).predict_proba(given) - expected).max() < 2e-5
        )


@FORMS
@pytest.mark.parametrize("features", [3, 200])
@pytest.mark.parametrize("cell", [1e9, -1e9, 1e12, -1e12, 1e20, -1e20])
def test_a_wild_cell_frees_its_row_or_silences_its_column(form, features, cell):
    X, y = blobs(100, features, gap=0.1)
    X[:, 0] += y
    # The last row is of class 1. If the cell agrees, the row costs nothing. If not, a weight just
    # below zero makes it so.
    kept = X[:-1] if cell > 0 else X[:-1, 1:]
    expected = reference(kept, y[:-1], np.ones(kept.shape[1]))
    X[-1, 0] = cell
    X = form(X)
    for previous in (None, fit(X, y, 99)):
        found = fit(X, y, None, previous).predict_proba(X)
        assert np.abs(found[:-1] - expected).max() < 1e-5
        assert found[-1, 1] > 0.999


@FORMS
@pytest.mark.parametrize("cell", [1e12, -1e12])
def test_with_more_classes_a_wild_cell_orders_their_weights(form, cell):
    X, y = blobs(61, 2, 3, gap=1.0)
    Z = np.column_stack([X, np.ones(61)])[1:]

    def objective(w):
        W = w.reshape(3, 3)
        return (W[:, :2] ** 2).sum() / 2 - log_softmax(Z @ W.T, axis=1)[range(60), y[1:]].sum()

    order = {"type": "ineq", "fun": lambda w: np.sign(cell) * (w[0] - w[[3, 6]])}
    best = minimize(objective, np.zeros(9), constraints=order, tol=1e-13).x.reshape(3, 3)
    X[0, 0] = cell
    found = fit(form(X), y).predict_proba(form(X[1:]))
    assert np.abs(found - softmax(Z @ best.T, axis=1)).max() < 1e-4


@FORMS
def test_two_columns_of_unix_times_can_tell_by_their_difference(form):
    X, y = blobs(150, 3, gap=0.5)
    start = 1.7e9 + np.random.default_rng(0).integers(10**7, size=150)
    end = start + np.round(3 * X[:, 0])
    turned = np.column_stack([(start + end - 3.4e9) / 1e7, end - start, X[:, 1:]])
    expected = reference(turned, y, [2e-14, 2, 1, 1])
    given = form(np.column_stack([start, end, X[:, 1:]]))
    assert np.abs(fit(given, y).predict_proba(given) - expected).max() < 1e-5


@pytest.mark.parametrize("rows", [200, 1100])
def test_a_constant_date_in_wide_sparse_rows_changes_nothing(rows):
    X, y = blobs(rows, 5, gap=0.5)
    X = sparse.hstack([X, sparse.random_array((rows, 20_000), density=5e-4, rng=0)], format="csr")
    dated = sparse.hstack([X, np.full((rows, 1), 20240101.0)], format="csr")
    assert np.abs(fit(dated, y).predict_proba(dated) - fit(X, y).predict_proba(X)).max() < 1e-6


@pytest.mark.parametrize("offset", [2e3, 1e5, 1.7e9])
def test_a_shifted_column_changes_no_look_ahead(offset):
    X, y = blobs(30, 3, gap=0.7)
    states = [make_state(X + np.array([shift, 0, 0]), range(12), y[:12]) for shift in (0, offset)]
    pairs = np.array([12, 12, 13]), np.array([0, 1, 1]), np.arange(12, 30), "zero_one"
    assert np.allclose(*(state.predictions.risks(*pairs) for state in states), rtol=0, atol=1e-4)


@FORMS
@pytest.mark.parametrize("cell", [1e200, np.inf, np.nan])
def test_a_fit_that_double_precision_cannot_hold_fails(form, cell):
    X, y = blobs()
    X[0, 0] = cell
    with pytest.raises(ArithmeticError, match="did not converge"):
        fit(form(X), y)


def test_a_fit_that_runs_out_of_steps_fails(monkeypatch):
    monkeypatch.setattr(logistic_newton, "_MOST_STEPS", 2)
    X, y = blobs(1100)
    with pytest.raises(ArithmeticError, match="did not converge"):
        fit(sparse.csr_array(X), y)


@pytest.mark.parametrize(("classes", "C"), [(2, 1), (3, 1e-3), (5, 1), (5, 100)])
@pytest.mark.parametrize("scale", [0.05, 1, 10])
def test_the_solver_for_many_weights_converges_by_itself(classes, C, scale):
    X, y = blobs(120, 12, classes, gap=0.4)
    X[100:] = X[:20]
    start = np.zeros((1 if classes == 2 else classes, 13))
    weights = logistic_wide.solve(scale * X + 1e4, y, C, start, None)
    logits = (scale * X + 1e4) @ weights[:, :-1].T + weights[:, -1]
    found = softmax(np.column_stack([np.zeros(120), logits])[:, -classes:], axis=1)
    assert np.abs(found - reference(X, y, np.full(12, 1 / (C * scale**2)))).max() < 1e-5


@pytest.mark.parametrize("scale", [1e-9, 1, 100, 1e9])
def test_wide_rows_give_the_right_fit_from_a_start_that_lacks_a_class(scale):
    X, y = blobs(130, 160, 3, gap=0.2)
    y[-9:] = 3
    scales = np.append(scale, np.ones(159))
    expected = reference(X, y, 1 / scales**2)
    for previous in (None, fit(X * scales, y, 120)):
        found = fit(X * scales, y, None, previous).predict_proba(X * scales)
        assert np.abs(found - expected).max() < 1e-5


@pytest.mark.parametrize("classes", [2, 12])
def test_tol_stops_by_the_slopes_that_scikit_learn_looks_at(classes):
    X, y = blobs(400, 170, classes, gap=0.2)
    X += 2
    slopes = []
    for tol in (1e-2, 1e-4, 1e-6):
        fitted = fit(X, y, C=2, tol=tol)
        errors = (fitted.predict_proba(X) - np.eye(classes)[y]).T[-len(fitted.weights) :]
        slope = np.column_stack([errors @ X + fitted.weights[:, :-1] / 2, errors.sum(axis=1)])
        slopes.append(np.abs(slope).max() / 400)
        assert slopes[-1] < 1.05 * tol
    assert slopes[0] > 1e-4
    assert albench.make("model", "logistic(tol=1e-4)").path_dependent
    assert not albench.make("model", "logistic").path_dependent


@pytest.mark.parametrize(("rows", "features"), [(30, 70), (100, 70)])
@pytest.mark.parametrize(("scale", "C"), [(0.05, 1), (1, 1), (1, 1e-3), (0.5, 30)])
def test_the_solver_for_few_rows_and_many_weights_converges_by_itself(rows, features, scale, C):
    X, y = blobs(rows, features, 6, gap=0.3)
    X[-6:] = X[:6]
    given = scale * X + 5
    found = logistic_solver._solve_on_principal_axes(given, y, C, np.zeros((6, features + 1)))
    logits = given @ found.weights[:, :-1].T + found.weights[:, -1]
    expected = reference(X, y, np.full(features, 1 / (C * scale**2)))
    assert np.abs(softmax(logits, axis=1) - expected).max() < 1e-5


@pytest.mark.parametrize("model", ["logistic", "parzen"])
def test_rows_exactly_between_two_labels_get_the_first_class_whatever_the_rounding(model):
    rng = np.random.default_rng(0)
    a = rng.normal(size=8)
    b = np.concatenate([-a[:4], a[4:]])
    between = np.column_stack([np.zeros((200, 4)), rng.normal(size=(200, 4))])
    X = np.vstack([a, b, between]) @ np.linalg.qr(rng.normal(size=(8, 8)))[0]
    assert set(make_state(X, [0, 1], [0, 1], model=model).predictions.labels[2:]) == {0}
