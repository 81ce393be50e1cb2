"""variance_reduction and bait against the traces that they claim to lower."""

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import albench
from albench.testing import make_state
from tests.plugins.strategies.literal import greedy
from tests.samples import blobs, state_of, strategy


def with_bias(X):
    return np.column_stack([X, np.ones(len(X))])


def derivative(function, at, step=1e-4):
    """By central differences, with the parameters on the last axis."""
    moves = step * np.eye(len(at))
    return np.stack([function(at + one) - function(at - one) for one in moves], -1) / (2 * step)


@pytest.mark.parametrize(("seen", "classes"), [(2, 2), (3, 3), (2, 3)])
def test_variance_reduction_uses_the_curvature_of_the_models_own_loss(seen, classes):
    X, y = blobs(25, 3, seen, gap=1.0)
    state = make_state(X, range(9), y[:9], model="logistic(C=2)", n_classes=classes)
    Z, fitted = with_bias(X), state.model.weights.ravel()

    def logits(weights):
        scores = Z @ weights.reshape(-1, 4).T
        return np.column_stack([np.zeros(25), scores]) if seen == 2 else scores

    def curvature(loss):
        return derivative(lambda at: derivative(loss, at), fitted)

    # A row's curvature is the same whatever its label.
    each = curvature(lambda weights: -log_softmax(logits(weights), axis=1)[:, 0])
    penalty = curvature(lambda weights: (weights.reshape(-1, 4)[:, :-1] ** 2).sum() / (2 * 2))
    slopes = derivative(lambda weights: softmax(logits(weights), axis=1), fitted)

    def variance(rows):
        covariance = np.linalg.pinv(penalty + each[list(rows)].sum(axis=0), 1e-6)
        return np.einsum("nki,ij,nkj", slopes, covariance, slopes)

    falls = [variance(range(9)) - variance([*range(9), i]) for i in state.unlabeled]
    assert np.allclose(strategy("variance_reduction").score(state), falls, rtol=1e-4)
    expected = greedy(state, 5, lambda rows, i: -variance([*rows, i]))
    assert strategy("variance_reduction").query(state, 5).tolist() == expected


def test_lazy_batches_lower_the_variance_as_far_as_eager_ones(monkeypatch):
    from albench_plugins.strategies.maths import fisher

    state = state_of(150, 3, 12, labeled=24)
    Z = with_bias(state.X)
    S = [np.diag(p) - np.outer(p, p) for p in state.predictions.proba]
    A = sum(np.kron(s @ s, np.outer(z, z)) for s, z in zip(S, Z, strict=True))

    def variance(picks):
        F = sum(np.kron(S[i], np.outer(Z[i], Z[i])) for i in [*range(24), *picks])
        return np.trace(A @ np.linalg.pinv(F + np.diag([1, 1, 1, 0] * 12), 1e-10))

    lazy = strategy("variance_reduction").query(state, 20)
    monkeypatch.setattr(fisher, "MOST_EAGER_OUTPUTS", 12)
    eager = strategy("variance_reduction").query(state, 20)
    assert lazy[0] == eager[0]
    assert variance([]) - variance(lazy) > 0.995 * (variance([]) - variance(eager))
    assert variance(lazy) < 0.9 * variance(range(24, 44))


@pytest.mark.parametrize("C", [2, 1e7])
def test_the_per_class_form_lowers_the_variance_without_terms_between_classes(C):
    state = state_of(40, 3, 4, labeled=12, model=f"logistic(C={C})")
    Z, S = with_bias(state.X), [np.diag(p) - np.outer(p, p) for p in state.predictions.proba]
    each = np.array([np.diag(s)[:, None, None] * np.outer(z, z) for s, z in zip(S, Z, strict=True)])
    A = sum(np.diag(s @ s)[:, None, None] * np.outer(z, z) for s, z in zip(S, Z, strict=True))

    def variance(rows):
        F = np.diag([1 / C] * 3 + [1e-10]) + each[list(rows)].sum(axis=0)
        return np.einsum("kii", np.linalg.solve(F, A)).sum()

    chooser = strategy("variance_reduction(form=per_class)")
    falls = [variance(range(12)) - variance([*range(12), i]) for i in state.unlabeled]
    assert np.allclose(chooser.score(state), falls, atol=1e-7 * max(falls))
    expected = greedy(state, 15, lambda rows, i: -variance([*rows, i]))
    assert chooser.query(state, 15).tolist() == expected


@pytest.mark.parametrize(
    ("spec", "note"), [("variance_reduction", "between classes"), ("eer(candidates=2)", "Laplace")]
)
def test_a_shortcut_is_taken_only_with_many_classes_and_weights_and_is_named(spec, note, caplog):
    for features, classes, taken in [(3, 11, False), (1400, 3, False), (370, 11, True)]:
        X, y = blobs(30, features, classes)
        albench.select(X, 1, spec, np.where(np.arange(30) < 22, y, np.nan))
        assert (note in caplog.text) == taken


def test_updates_within_a_batch_stay_exact_when_the_variance_falls_by_many_digits():
    from albench_plugins.strategies.maths.fisher import Design

    Z = np.random.default_rng(0).normal(size=(40, 4))
    design = Design(1e-8 * np.eye(4), Z.T @ Z, np.ones((40, 1, 1)), Z)
    design.add(8)
    F = 1e-8 * np.eye(4) + Z[design.picks].T @ Z[design.picks]
    traces = [np.trace(np.linalg.solve(F + np.outer(z, z), Z.T @ Z)) for z in [np.zeros(4), *Z]]
    assert np.allclose(design.falls(), traces[0] - np.array(traces[1:]))


@pytest.mark.parametrize(
    ("form", "classes", "binary"),
    [("auto", 2, False), ("auto", 3, False), ("binary", 3, True), ("auto", 11, True)],
)
def test_bait_adds_twice_the_batch_and_drops_half(form, classes, binary):
    state, n = state_of(45, 3, classes, labeled=12), 6
    each = np.array(
        [
            np.kron(
                p.max() * (1 - p.max()) if binary else np.diag(p) - np.outer(p, p), np.outer(z, z)
            )
            for p, z in zip(state.predictions.proba, with_bias(state.X), strict=True)
        ]
    )
    start = 0.5 * np.eye(each.shape[1]) + 12 / (12 + n) * each[:12].mean(axis=0)

    def error(batch):
        M = start + n / (12 + n) * each[batch].sum(axis=0)
        return np.trace(np.linalg.solve(M, each.mean(axis=0)))

    batch = greedy(state, 2 * n, lambda rows, i: -error([*rows[12:], i]))
    while len(batch) > n:
        batch.remove(min(batch, key=lambda i: error([j for j in batch if j != i])))
    assert strategy("bait", form=form, penalty=0.5).query(state, n).tolist() == batch


@pytest.mark.parametrize("size", [1, 4, 13, 35])
def test_the_per_class_design_adds_and_drops_as_inverting_afresh_does(size):
    from albench_plugins.kernels.design import outer_sums
    from albench_plugins.strategies.maths.per_class import Design

    rng = np.random.default_rng(size)
    Z, c = rng.normal(size=(140, size)), rng.random((2, 140))
    terms = np.einsum("kn,ni,nj->nkij", c, Z, Z)
    F, A = np.eye(size) + terms[:3].sum(axis=0), terms.sum(axis=0)

    def trace(picks):
        return np.einsum("kii->", np.linalg.solve(F + terms[picks].sum(axis=0), A))

    picks = []
    for _ in range(4):
        picks.append(
            min((i for i in range(140) if i not in picks), key=lambda i: trace([*picks, i]))
        )
    for _ in range(2):
        picks.remove(min(picks, key=lambda i: trace([one for one in picks if one != i])))
    design = Design(F, outer_sums(c, Z), c, Z)
    design.add(4)
    design.drop(2)
    assert design.picks == picks
