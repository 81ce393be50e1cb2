import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import albench
from albench_plugins.kernels import Points, PoolDensity, fit_bandwidth
from albench_plugins.kernels.grid import grid_density
from albench_plugins.kernels.rough import add_rough_column, pack_single, rough_density, term_error
from tests.samples import blobs, sq_distances

NONE = np.empty(0, np.intp)


@given(st.integers(1, 700), st.integers(1, 20), st.integers(1, 40), st.floats(0.01, 50))
def test_sums_and_distances_equal_numpy(rows, features, sources, gamma):
    rng = np.random.default_rng(rows)
    X, Q = rng.normal(size=(rows, features)), rng.normal(size=(sources, features))
    weights = rng.random(sources)
    for points in (Points(X), Points(sparse.csr_array(X))):
        assert np.allclose(points.sq_distances(Q), sq_distances(Q, X), rtol=1e-9)
        own = np.exp(-gamma * sq_distances(X, X)).sum(axis=1)
        assert np.allclose(points.gaussian_sums(gamma), own, rtol=1e-9)
        weighted = weights @ np.exp(-gamma * sq_distances(Q, X))
        assert np.allclose(points.gaussian_sums(gamma, Q, weights), weighted, 1e-9, 1e-290)


def test_the_exponential_is_right_to_14_digits():
    x = np.sqrt(np.linspace(0, 690, 5001))[:, None]
    found = Points(x).gaussian_sums(1.0, np.zeros((1, 1)))
    assert np.allclose(found, np.exp(-(x[:, 0] ** 2)), rtol=1e-14, atol=0)


@pytest.mark.parametrize("method", ["exact", "nystrom"])
def test_threads_change_no_digit(method):
    X, _ = blobs(9000, 5)
    one, *others = (PoolDensity(X, method=method, jobs=jobs) for jobs in (1, 2, 5))
    for other in others:
        assert np.array_equal(one._bounds, other._bounds)
        assert np.array_equal(one.p, other.p)
        assert np.array_equal(*(d.herd(NONE, np.arange(9000), 50) for d in (one, other)))


@pytest.mark.parametrize("seed", range(5))
def test_picks_minimise_the_integral_taken_on_a_grid(seed):
    X, h = blobs(30, 2, seed=seed)[0], 0.6
    line = np.arange(-11, 11, 0.15)
    bumps = np.exp(-sq_distances(X, np.array(list(itertools.product(line, line)))) / (2 * h * h))
    picks = []
    for _ in range(12):
        errors = [((bumps[[*picks, i]].mean(0) - bumps.mean(0)) ** 2).sum() for i in range(30)]
        picks.append(min(set(range(30)) - set(picks), key=lambda i: errors[i]))
    pool = PoolDensity(X, h)
    assert pool.herd(NONE, np.arange(30), 12).tolist() == picks
    assert pool.error(picks) == pytest.approx(errors[picks[-1]] / (bumps.mean(0) ** 2).sum())


@pytest.mark.parametrize("features", [2, 16, 92])
def test_picks_equal_goodpoints_herding(features):
    herding = pytest.importorskip("goodpoints.herding").herding

    X = blobs(2048, features)[0]
    h = fit_bandwidth(X)
    theirs = herding(X, 4, lambda a, b: np.exp(-((a - b) ** 2).sum(-1) / (4 * h * h)), unique=True)
    assert albench.select(X, 128, f"ise(bandwidth={h!r})", scale="none").tolist() == list(theirs)


@given(st.integers(1, 900), st.integers(1, 100), st.floats(0.05, 20), st.sampled_from([0, 1e6]))
def test_the_single_precision_density_keeps_within_its_bound(rows, features, h, offset):
    X = blobs(rows, features, 3, seed=rows, gap=4)[0] + offset
    rough, error = rough_density(X, 1 / (4 * h * h), 1)
    assert (np.abs(rough - PoolDensity(X, h).p) <= error).all()


@pytest.mark.parametrize("features", [1, 8, 92])
@pytest.mark.parametrize("longest", [1e-6, 0.03, 0.72, 0.73, 7.9, 20, 39.9, 41])
def test_each_form_of_the_rough_sums_keeps_within_its_bound(features, longest):
    """The longest row's squared length, in the kernel's units, chooses the form."""
    X = blobs(300, features)[0]
    X = np.vstack([X, X[:9], -X[:9]]) + 1e3
    gamma = np.log(2) * longest / ((X - X.mean(axis=0)) ** 2).sum(axis=1).max()
    exact = np.exp(-gamma * sq_distances(X, X))
    rough, error = rough_density(X, gamma, 1)
    assert (np.abs(rough - exact.mean(axis=1)) <= error).all()
    assert (error < (1e-7 if longest < 0.1 else 1e-3) * rough).all()
    (packed, norms), column = pack_single(X, gamma), np.zeros(600)
    add_rough_column(packed, 3, column)
    assert np.allclose(column[: len(X)], exact[3], term_error(norms, features), 1e-30)


@pytest.mark.parametrize("features", [1, 2])
@pytest.mark.parametrize("h", [0.9, 3, 1e4])
def test_the_density_by_a_grid_keeps_within_its_bound(features, h):
    X = blobs(4000, features)[0] + 1e6
    found, error = grid_density(X, 1 / (4 * h * h))
    assert (np.abs(found - PoolDensity(X, h).p) <= error).all()
    assert (error < 1e-8 * found).all()
    X[0] += 1e9
    assert grid_density(X, 1 / (4 * h * h)) is None


@pytest.mark.parametrize("features", [2, 16, 40])
@pytest.mark.parametrize("factor", [0.25, 1, 4])
def test_no_shortcut_changes_a_pick_at_any_bandwidth(features, factor):
    X = blobs(2100, features)[0]
    X[2000:] = X[:100]
    fast, exact = (PoolDensity(X, factor * fit_bandwidth(X)) for _ in range(2))
    rows = [5, 7]
    for size in range(2, 200):
        scores = exact.p - exact.sums(rows) / (size + 1)
        scores[rows] = -np.inf
        rows.append(int(np.argmax(scores > scores.max() - 1e-14)))
    assert fast.herd([5, 7], np.setdiff1d(range(2100), [5, 7]), 198).tolist() == rows[2:]


@pytest.mark.parametrize("form", [np.array, np.round, lambda X: X * [1, 1e12, 1]])
def test_single_precision_changes_no_pick(form):
    X, everyone = form(blobs(4001)[0]), np.arange(4001)
    fast, exact = PoolDensity(X, 0.4), PoolDensity(X, 0.4)
    assert exact.p.shape == (4001,)
    assert np.array_equal(*(pool.herd(NONE, everyone, 400) for pool in (fast, exact)))


def test_the_approximate_density_picks_almost_as_well():
    X, everyone = blobs(20_000, 16, 5)[0], np.arange(20_000)
    exact, rough = PoolDensity(X, method="exact"), PoolDensity(X, method="nystrom")
    assert not np.array_equal(exact.p, rough.p)
    errors = [exact.error(pool.herd(NONE, everyone, 300)) for pool in (exact, rough)]
    assert errors[1] < 1.25 * errors[0]


def test_the_approximation_is_named(caplog):
    albench.select(blobs(200)[0], 3, "ise(density=nystrom)")
    assert "Nyström" in caplog.text


def test_bandwidth_rules_follow_their_formulas():
    X = blobs(100, 4)[0]
    apart = np.sort(sq_distances(X, X))
    assert fit_bandwidth(X) == pytest.approx(np.sqrt(np.median(apart[:, 4]) / 4))
    assert fit_bandwidth(X, "median") == pytest.approx(np.sqrt(np.median(apart[:, 1:]) / 2))
    assert fit_bandwidth(X, "scott") == pytest.approx(X.std(axis=0) * 100 ** (-1 / 8))


@pytest.mark.parametrize("rule", ["auto", "median", "scott"])
@pytest.mark.parametrize("X", [np.ones((9, 2)), np.array([[1.0, 1]] * 80 + [[2, 3]])])
def test_equal_rows_give_no_bandwidth_of_zero(rule, X):
    assert np.all(fit_bandwidth(X, rule) > 0.01)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
def test_100_000_rows_stay_under_1_gb():
    script = """
import numpy as np, albench
X = np.random.default_rng(0).normal(size=(100_000, 16))
y = np.where(np.arange(len(X)) < 20, X[:, 0] > 0, np.nan)
for name in "density eer auto coreset badge typiclust max_herding hierarchical".split():
    assert len(set(albench.select(X, 20, name, y, "parzen"))) == 20
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 1e6
