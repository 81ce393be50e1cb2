"""Laplace's look-ahead against its own definition, and against refits."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import entropy

from albench.testing import make_state
from albench_plugins.strategies.maths import laplace
from tests.samples import blobs, state_of, strategy


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("seen", "classes"), [(2, 2), (2, 3), (4, 4)])
def test_it_minimises_each_class_s_quadratic_and_the_new_row_s_loss(form, seen, classes):
    X, y = blobs(30, 3, seen, gap=1.0)
    state = make_state(form(X + 50), range(12), y[:12], model="logistic(C=2)", n_classes=classes)
    Z, p = np.column_stack([X, np.ones(30)]), state.predictions.proba[:, :seen]
    curvatures = np.einsum("nk,ni,nj->kij", (p * (1 - p))[:12], Z[:12], Z[:12])
    curvatures += np.diag([0.5, 0.5, 0.5, 0])

    def logits(moves):
        # With two classes, the first has no weights.
        return np.log(p) + Z @ moves.reshape(seen, 4).T * ([0, 1] if seen == 2 else 1)

    def after(row, label):
        def objective(moves):
            quadratic = np.einsum("ki,kij,kj", (W := moves.reshape(seen, 4)), curvatures, W) / 2
            return quadratic - log_softmax(logits(moves)[row])[label]

        return softmax(logits(minimize(objective, np.zeros(4 * seen), tol=1e-8).x)[12:], axis=1)

    ahead = np.array([[after(row, label) for label in range(seen)] for row in (12, 13)])
    expected = {"zero_one": 1 - ahead.max(axis=3), "log": entropy(ahead, axis=3)}
    for loss, each in expected.items():
        found = laplace.risks(state, np.array([12, 13]), np.arange(12, 30), loss)
        assert np.allclose(found, each.sum(axis=2), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 12])
def test_its_scores_follow_those_of_refits(classes):
    X, y = blobs(110, 30, classes, gap=0.5)
    state = make_state(X, range(70), y[:70])
    scores = [strategy("eer", look_ahead=way).score(state) for way in ("laplace", "exact")]
    assert np.corrcoef(*scores)[0, 1] > 0.9


def test_blocks_change_no_risk(monkeypatch):
    pairs = state_of(), np.arange(9, 20), np.arange(9, 40), "log"
    whole = laplace.risks(*pairs)
    monkeypatch.setattr(laplace, "_BLOCK_CANDIDATES", 4)
    monkeypatch.setattr(laplace, "_BLOCK_ROWS", 7)
    assert np.allclose(laplace.risks(*pairs), whole)


def test_the_rows_with_the_least_curvature_can_be_left_out(monkeypatch):
    pairs = state_of(150, 5, 6, labeled=120), np.arange(120, 130), np.arange(120, 150), "zero_one"
    whole = laplace.risks(*pairs)
    monkeypatch.setattr(laplace, "MOST_ROWS", 80)
    assert 0 < np.abs(laplace.risks(*pairs) - whole).max() < 0.05 * np.ptp(whole)


def test_features_too_large_for_it_are_refused():
    X, y = blobs()
    with pytest.raises(ArithmeticError, match="scale the features"):
        strategy("eer(look_ahead=laplace)").score(make_state(1e7 * X, range(20), y[:20]))


def test_by_default_features_too_large_for_it_get_refits(monkeypatch):
    for limit in "_MOST_EXACT_CLASSES", "_MOST_EXACT_WEIGHTS":
        monkeypatch.setattr(f"albench_plugins.strategies.informative.eer.{limit}", 0)
    X, y = blobs(30, 2, 2, gap=0.5)
    state = make_state(1e6 * X, range(20), y[:20])
    exact = strategy("eer(look_ahead=exact)").score(state)
    assert np.allclose(strategy("eer").score(state), exact)
