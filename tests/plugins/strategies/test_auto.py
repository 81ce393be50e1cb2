"""The default strategy, against a literal version and on the pools that used to mislead it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import albench
from albench.testing import make_state
from albench_plugins.strategies import auto
from tests.samples import blobs, state_of, strategy


def literal_weights(state, D):
    free, known = state.unlabeled, state.labeled
    if len(known) < 10 or len(set(state.y)) < 2:
        return dict.fromkeys(free, 1.0)
    doubt = np.mean([len(set(state.y[np.argsort(D[u, known])[:2]])) == 2 for u in free])
    margin = np.diff(np.sort(state.predictions.proba))[:, -1]
    focus = max(0.02, 0.75 * doubt)
    return {u: np.exp(-np.mean(margin[free] < margin[u]) / focus) for u in free}


def literal(state, n):
    D, known = cdist(state.X, state.X), state.labeled.tolist()
    w, own = literal_weights(state, D), 1e-3
    if len(known) >= 5 and len(set(state.y)) == 1:
        D, own = D**2, 1

    def worth(x):
        reach = {u: D[u, known].min() if known else D.max() for u in w}
        falls = {u: w[u] * max(reach[u] - D[x, u], 0) for u in w}
        return w[x] * sum(fall * (own if u == x else 1) for u, fall in falls.items())

    for _ in range(n):
        known.append(max((x for x in w if x not in known), key=worth))
    return known[-n:]


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([2, 5]), st.sampled_from([0, 3, 10, 25]))
def test_auto_equals_a_literal_version(seed, classes, labeled):
    state = state_of(45, 3, classes, labeled, seed=seed)
    assert strategy("auto").query(state, 4).tolist() == literal(state, 4)


def test_labels_of_one_class_send_it_farther_away():
    X = np.vstack([blobs(60, 2, gap=0)[0], [[14.0, 0.0]]])
    alike, mixed = make_state(X, range(5), [0] * 5, n_classes=2), make_state(X, [0, 1], [0, 1])
    assert strategy("auto").query(alike, 3).tolist() == literal(alike, 3)
    assert strategy("auto").query(alike, 1).tolist() == [60]
    assert 60 not in strategy("auto").query(mixed, 5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("sizes", [(3, 3, 3, 3), (10, 10, 10, 10), (60, 12, 8, 5), (800,) * 4])
def test_the_first_four_picks_come_from_four_distant_clusters(form, sizes):
    home = np.repeat(range(4), sizes)
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=(len(home), 2))
        X = form(50 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[home] + noise)
        assert sorted(home[albench.select(X, 4, seed=seed)]) == [0, 1, 2, 3]


def test_the_share_in_doubt_does_not_depend_on_how_distances_are_kept(monkeypatch):
    state = state_of(90, 3, 4, 50)
    monkeypatch.setattr(auto, "_DRAWN", 16)
    classes = state.y[np.argsort(cdist(state.X[50:66], state.X[:50]))[:, :2]]
    expected = np.mean(classes[:, 0] != classes[:, 1])
    assert 0 < expected < 1
    for whole in (0, 100):
        monkeypatch.setattr(auto, "_WHOLE_POOL", whole)
        assert auto._disagreement(state, auto._Distances(state.X)) == expected


def test_the_share_in_doubt_does_not_depend_on_earlier_rounds(monkeypatch):
    monkeypatch.setattr(auto, "_DRAWN", 32)
    X, y = blobs(90, 3, 4, gap=0.5)
    pool = auto._Distances(X)
    for labeled in [*(np.arange(size) for size in (2, 3, 4, 9, 10)), np.arange(80, 90)]:
        state = make_state(X, labeled, y[labeled], n_classes=4)
        classes = state.y[np.argsort(cdist(X[state.unlabeled[:32]], X[labeled]))[:, :2]]
        assert auto._disagreement(state, pool) == np.mean(classes[:, 0] != classes[:, 1])


def test_drawn_rows_cover_a_pool_nearly_as_well_as_all_rows(monkeypatch):
    X = blobs(1500, 2, 8, gap=4)[0]

    def reach(rows):
        assert len(set(rows)) == 60
        return cdist(X, X[rows]).min(axis=1).mean()

    exact = reach(strategy("auto").query(make_state(X), 60))
    monkeypatch.setattr(auto, "_WHOLE_POOL", 0)
    monkeypatch.setattr(auto, "_DRAWN", 250)
    assert reach(strategy("auto").query(make_state(X), 60)) < 1.1 * exact < reach(range(60))


def test_hidden_and_repeated_rows_are_never_picked_twice():
    state = make_state(np.zeros((9, 2)), [0, 1], [0, 1]).without(np.array([2, 5]))
    assert sorted(strategy("auto").query(state, 5)) == [3, 4, 6, 7, 8]
