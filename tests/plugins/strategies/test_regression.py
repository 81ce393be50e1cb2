"""The strategies for regression, against slow and literal versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge

import albench
from albench.testing import make_state
from tests.plugins.strategies.literal import greedy
from tests.samples import curved, regression_state, sq_distances, strategy

GAUSSIAN = ["ridge", "gaussian_process(length_scale=1.5)"]


def greedy_sampling(state, space, n):
    y = np.array(state.predictions.labels)
    y[state.labeled] = state.y
    apart, gaps = np.sqrt(sq_distances(state.X, state.X)), np.abs(y[:, None] - y)
    worth = {"x": apart, "y": gaps, "both": apart * gaps}[space]
    return greedy(state, n, lambda rows, i: worth[i, rows].min())


@given(st.integers(0, 1000), st.sampled_from(["x", "y", "both"]))
def test_greedy_sampling_takes_the_row_farthest_from_its_nearest_label(seed, space):
    state, made = regression_state(seed=seed), strategy("greedy_sampling", space=space)
    expected = greedy_sampling(state, space, 6)
    assert made.query(state, 6).tolist() == expected
    assert state.unlabeled[made.score(state).argmax()] == expected[0]


@pytest.mark.parametrize("cells", [0, 3 * 40])
def test_greedy_sampling_is_the_same_when_memory_holds_few_distances(cells, monkeypatch):
    monkeypatch.setattr(
        "albench_plugins.strategies.representative.greedy_sampling._MOST_KEPT_CELLS", cells
    )
    state = regression_state()
    assert strategy("greedy_sampling").query(state, 4).tolist() == greedy_sampling(state, "both", 4)


def posterior(model, X, rows):
    """The covariance after labels for ``rows``, up to one factor."""
    if model == "ridge":
        Z = np.column_stack([np.ones(len(X)), X])
        return Z @ np.linalg.solve(Z[rows].T @ Z[rows] + np.diag([0, 1, 1, 1]), Z.T)
    peer = GaussianProcessRegressor(RBF(1.5), alpha=0.1, optimizer=None)
    return peer.fit(X[rows], np.zeros(len(rows))).predict(X, return_cov=True)[1]


@pytest.mark.parametrize("model", GAUSSIAN)
def test_max_variance_picks_as_if_the_model_were_fitted_after_each_pick(model):
    state, rows = regression_state(120, model=model), list(range(9))
    for _ in range(45):
        variance = posterior(model, state.X, rows).diagonal()
        rows.append(np.where(np.isin(range(120), rows), -1, variance).argmax())
    assert strategy("max_variance").query(state, 45).tolist() == rows[9:]
    leading = state.unlabeled[np.argsort(-strategy("max_variance").score(state))]
    assert leading[:45].tolist() != rows[9:]
    assert set(strategy("max_variance(candidates=8)").query(state, 5)) < set(leading[:8])


@pytest.mark.parametrize("model", GAUSSIAN)
def test_variance_reduction_leaves_the_least_variance_over_the_pool(model):
    state = regression_state(22, model=model)

    def left(rows):
        return np.trace(posterior(model, state.X, list(rows)))

    expected = greedy(state, 4, lambda rows, i: -left([*rows, i]))
    assert strategy("variance_reduction").query(state, 4).tolist() == expected
    falls = np.array([left(range(9)) - left([*range(9), i]) for i in state.unlabeled])
    scores = strategy("variance_reduction").score(state)
    assert np.allclose(scores / scores.max(), falls / falls.max())


@pytest.mark.parametrize("labels", [0, 9])
def test_auto_lowers_the_variance_of_a_gaussian_process_whatever_the_model(labels):
    X, y = curved(30)
    apart = sq_distances(X, X)
    k = np.exp(-apart / (2 * np.median(apart[apart > 0])))

    def explained(rows):
        return np.trace(
            k[:, rows] @ np.linalg.solve(k[rows][:, rows] + 0.1 * np.eye(len(rows)), k[rows])
        )

    state = make_state(X, range(labels), y[:labels], task="regression")
    expected = greedy(state, 8, lambda rows, i: explained([*rows, i]))
    assert strategy("auto").query(state, 8).tolist() == expected
    assert strategy("auto").query(state, 3).tolist() == expected[:3]


def test_auto_goes_through_a_large_pool_in_parts_and_hands_over_to_lcmd(monkeypatch):
    monkeypatch.setattr("albench_plugins.strategies.maths.smooth_design._SUBPOOL", 16)
    monkeypatch.setattr("albench_plugins.strategies.maths.smooth_design._MOST_LABELS", 40)
    state = regression_state(80)
    assert len(set(strategy("auto").query(state, 31)) - set(range(9))) == 31
    assert strategy("auto").query(state, 32).tolist() == strategy("lcmd").query(state, 32).tolist()


def test_egl_is_the_expected_length_of_the_squared_errors_gradient():
    state = regression_state(14)
    expected = [
        np.linalg.norm([*state.X[i], 1]) * stats.halfnorm.mean(scale=np.sqrt(variance))
        for i, variance in zip(state.unlabeled, state.predictions.variance[9:], strict=True)
    ]
    assert np.allclose(strategy("egl").score(state), expected)


def bagged(state, rng, size):
    for _ in range(size):
        drawn, _ = rng.integers(9, size=9), rng.integers(2**31)
        yield Ridge().fit(state.X[drawn], state.y[drawn]).predict(state.X)


def test_qbc_is_the_variance_of_the_members():
    state = regression_state()
    expected = np.var(list(bagged(state, np.random.default_rng(0), 5)), axis=0)
    assert np.allclose(strategy("qbc").score(state), expected[9:])
    fits = [Ridge(alpha).fit(state.X[:9], state.y).predict(state.X[9:]) for alpha in (1, 9)]
    listed = strategy("qbc(committee=[ridge, ridge(alpha=9)])")
    assert np.allclose(listed.score(state), np.var(fits, axis=0))


def test_a_committee_of_regressors_gives_their_mean_and_variance():
    state = regression_state(model="committee(size=4)")
    members = list(bagged(state, np.random.default_rng(state.sample.seed), 4))
    assert np.allclose(state.predictions.labels, np.mean(members, axis=0))
    expected = 9 + np.argsort(-np.var(members, axis=0)[9:])[:5]
    assert strategy("max_variance").query(state, 5).tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["greedy_sampling", "max_variance", "variance_reduction", "egl"])
@pytest.mark.parametrize("model", GAUSSIAN)
def test_a_pool_that_stays_sparse_gives_the_same_rows(name, model):
    X, y = curved(42, 6)
    X[X < -0.5] = 0
    dense, thin = (
        strategy(name).query(make_state(pool, range(9), y[:9], model=model, task="regression"), 4)
        for pool in (X, sparse.csr_array(X))
    )
    assert dense.tolist() == thin.tolist()


@pytest.mark.filterwarnings("ignore")
class TestScikitActiveml:
    @pytest.fixture
    def peer(self):
        pool = pytest.importorskip("skactiveml.pool")
        from skactiveml.regressor import SklearnRegressor

        def picks(space, X, y, n):
            if space == "x":
                return pool.GreedySamplingX().query(X, y, batch_size=n).tolist()
            theirs = pool.GreedySamplingTarget(method={"y": "GSy", "both": "GSi"}[space])
            return theirs.query(X, y, SklearnRegressor(Ridge()), batch_size=n).tolist()

        return picks

    @pytest.mark.parametrize("space", ["x", "y", "both"])
    @pytest.mark.parametrize("batch", [1, 5])
    def test_greedy_sampling_makes_its_picks_through_a_run(self, peer, space, batch):
        X, y = curved(100)
        results = albench.compare(
            albench.Dataset(X, y, task="regression"),
            {"ours": f"greedy_sampling(space={space})"},
            splits=[{"pool": range(80), "test": range(80, 100), "initial": range(5)}],
            budget=20,
            batch_size=batch,
            scale="none",
            jobs=1,
        )
        rows = list(range(5))
        while len(rows) < 20:
            rows += peer(space, X[:80], np.where(np.isin(range(80), rows), y[:80], np.nan), batch)
        assert results.queries[results.queries.strategy == "ours"].row.tolist() == rows

    def test_greedy_sampling_starts_as_it_does_from_no_labels(self, peer):
        X = curved(100)[0]
        found = albench.select(X, 8, "greedy_sampling", scale="none", task="regression")
        assert found.tolist() == peer("x", X, np.full(100, np.nan), 8)
