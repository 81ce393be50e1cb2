"""The strategies for embeddings, against slow and literal versions."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import albench
from albench.testing import make_state
from albench_plugins.strategies.maths import k_means
from albench_plugins.strategies.maths.proposals import proposals
from albench_plugins.strategies.maths.subpool import Subpool
from tests.plugins.strategies.literal import Layered, greedy, hidden_layer
from tests.samples import blobs, run, sq_distances, state_of, strategy


@given(st.integers(0, 1000), st.integers(1, 12))
def test_k_means_from_distances_moves_as_scikit_learns_does(seed, count):
    X = blobs(120, 3, 4, seed)[0]
    distances = Subpool(X, np.arange(120)).distances
    theirs = KMeans(count, init=X[:count], tol=0).fit(X).labels_
    assert k_means.lloyd(distances, distances[:count].argmin(axis=0), count).tolist() == list(
        theirs
    )


def test_k_means_is_seeded_as_well_as_scikit_learns():
    X = blobs(300, 5, 30, gap=4)[0]
    distances, ours, theirs = Subpool(X, np.arange(300)).distances, 0, 0
    for seed in range(20):
        found = k_means.k_means(distances, 30, np.random.default_rng(seed))
        ours += sum(X[found == k].var(axis=0).sum() * (found == k).sum() for k in set(found))
        theirs += KMeans(30, n_init=1, random_state=seed).fit(X).inertia_
    assert ours / theirs == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_a_subpools_distances_are_right_at_any_scale(scale):
    X = scale * blobs(300, 4)[0]
    subpool = Subpool(X, np.arange(10, 290))
    found = subpool.distances.astype(float) * subpool.unit
    assert np.allclose(found, sq_distances(X[10:290], X[10:290]), rtol=1e-6, atol=0)


def typical_rows(X, clusters, labeled, n):
    """TypiClust's picks from given clusters."""
    sizes = np.bincount(clusters)
    labels = np.bincount(clusters[labeled], minlength=len(sizes))
    order = sorted(np.flatnonzero(sizes > 5), key=lambda c: (labels[c], -sizes[c]))
    taken = list(labeled)
    for turn in range(n):
        members = np.setdiff1d(np.flatnonzero(clusters == order[turn % len(order)]), taken)
        apart = np.sort(sq_distances(X[members], X[members]))
        taken.append(members[apart[:, 1 : 1 + min(20, len(members) // 2)].mean(axis=1).argmin()])
    return taken[-n:]


@pytest.mark.parametrize("sample", [5000, 100])
def test_typiclust_takes_the_typical_rows_of_the_large_clusters_in_turn(sample, monkeypatch):
    monkeypatch.setattr("albench_plugins.strategies.representative.typiclust._FITTED_ROWS", sample)
    rng = np.random.default_rng(0)
    clusters = np.append(
        range(8), rng.permutation(np.repeat(range(8), [70, 44, 30, 12, 8, 4, 3, 1]))
    )
    X = rng.exponential(size=(len(clusters), 8)) + 100 * np.eye(8)[clusters]
    # The labelled rows come last, so that a subpool of 100 lacks them.
    labeled = [np.flatnonzero(clusters == 1)[-1], np.flatnonzero(clusters == 2)[-1]]
    found = strategy("typiclust(sample=None)").query(make_state(X, labeled, [0, 0]), 6)
    assert found.tolist() == typical_rows(X, clusters, labeled, 6)
    assert clusters[found].tolist() == [0, 3, 4, 1, 2, 0]


def test_typiclust_makes_at_most_500_clusters(monkeypatch):
    found = []

    def spy(*arguments):
        found.append(k_means.k_means(*arguments))
        return found[-1]

    monkeypatch.setattr("albench_plugins.strategies.representative.typiclust.k_means", spy)
    X = blobs(1800, 2)[0]
    picks = strategy("typiclust").query(make_state(X, range(520), [0] * 520), 30)
    assert found[0].max() == 499
    assert picks.tolist() == typical_rows(X, found[0], list(range(520)), 30)


@pytest.mark.parametrize(("classes", "n"), [(2, 6), (4, 110)])
def test_badge_seeds_k_means_on_the_gradients(classes, n):
    state, rng = state_of(150, classes=classes), np.random.default_rng(0)
    pairs = zip(state.X[9:], state.predictions.proba[9:], strict=True)
    G = np.array([np.kron(p - np.eye(classes)[p.argmax()], [*x, 1]) for x, p in pairs])
    apart, picks = sq_distances(G, G), [np.linalg.norm(G, axis=1).argmax()]
    while len(picks) < n:
        picks.append((apart[picks].min(axis=0) / rng.exponential(size=len(G))).argmax())
    assert strategy("badge").query(state, n).tolist() == [9 + pick for pick in picks]


def least_error_temperature(X, y):
    cut = len(y) - int(0.3 * len(y))
    logits = LogisticRegression(C=100, tol=1e-10, max_iter=999).fit(X[:cut], y[:cut])
    logits = logits.decision_function(X[cut:])

    def error(temperature):
        p = softmax(logits / temperature, axis=1)
        sure, right = p.max(axis=1), p.argmax(axis=1) == y[cut:]
        bins = [(low / 15 < sure) & (sure <= (low + 1) / 15) for low in range(15)]
        return sum(b.mean() * abs(sure[b].mean() - right[b].mean()) for b in bins if b.any())

    return min(np.arange(1, 20, 0.1), key=error)


@pytest.mark.parametrize("unit_length", [True, False])
def test_uherding_covers_by_calibrated_uncertainty(unit_length):
    X, y = blobs(110, 6, 3, gap=0.6)
    state = make_state(X, range(30), y[:30], model="logistic(C=100)")
    temperature = least_error_temperature(X[:30], y[:30])
    assert temperature > 2
    p = np.sort(softmax(state.model.decision_function(X) / temperature, axis=1))
    w, Z = (1 - (p[:, -1] - p[:, -2])) * (np.arange(110) >= 30), normalize(X) if unit_length else X
    apart = sq_distances(Z, Z)
    k = np.exp(-apart / apart[np.triu_indices(30, 1)].min())
    expected = greedy(state, 12, lambda rows, i: w @ k[[*rows, i]].max(axis=0))
    assert strategy("uherding", normalize=unit_length).query(state, 12).tolist() == expected


def test_prob_cover_takes_the_fullest_ball_of_the_largest_pure_radius():
    cluster = np.arange(200) % 2
    X = np.random.default_rng(1).normal(size=(200, 12)) + 7 * np.eye(12)[0] * cluster[:, None]
    X[:, 0] = np.clip(X[:, 0], 7 * cluster - 2, 7 * cluster + 2)
    state, apart = make_state(X, [0], [0]), sq_distances(X, X)
    mixed = cluster[:, None] != cluster
    radii = np.where(mixed, apart, np.inf).min(axis=1)
    inside = apart < max(r for r in radii if ((apart < r) & mixed).any(axis=1).mean() <= 0.05)
    expected = greedy(state, 8, lambda rows, i: inside[[*rows, i]].any(axis=0).sum())
    assert inside[[0, *expected[:4]]].any(axis=0).sum() < 200
    assert strategy("prob_cover").query(state, 8).tolist() == expected


@pytest.mark.parametrize("name", ["uherding", "prob_cover", "typiclust"])
@pytest.mark.parametrize(("sample", "batch"), [(1, 7), (8, 3), (8, 30)])
def test_a_pool_larger_than_the_subpool_is_used_to_its_last_row(name, sample, batch):
    options = {"seeds": 1, "budget": "all", "initial": 4, "batch_size": batch}
    queries = run(albench.Dataset(*blobs(80)), f"{name}(sample={sample})", **options).queries
    assert queries.groupby("strategy").row.nunique().eq(40).all()


@given(st.integers(0, 1000), st.integers(0, 6))
def test_lcmd_takes_the_farthest_row_of_the_largest_cluster(seed, labeled):
    X, y = blobs(40, 3, 2, seed)
    apart, rows = sq_distances(X, X), list(range(labeled)) or [(X**2).sum(axis=1).argmax()]
    while len(rows) < labeled + 8:
        owner, distance = apart[rows].argmin(axis=0), apart[rows].min(axis=0)
        largest = max(range(len(rows)), key=lambda centre: distance[owner == centre].sum())
        rows.append(np.where(owner == largest, distance, -1).argmax())
    state = make_state(X, range(labeled), y[:labeled])
    assert strategy("lcmd").query(state, 8).tolist() == rows[labeled:]


@pytest.mark.parametrize(("n", "least"), [(2, 2), (9, 1)])
@pytest.mark.parametrize("model", ["logistic", "knn"])
def test_drop_query_clusters_the_rows_that_change_class(n, least, model):
    state, rng = state_of(400, 8, 3, labeled=15, model=model), np.random.default_rng(0)
    head = LogisticRegression(tol=1e-10, max_iter=999).fit(state.X[:15], state.y)
    X = state.X[15:]
    dropped = [4 * X * (rng.random(X.shape) >= 0.75) for _ in range(3)]
    changes = sum(head.predict(one) != head.predict(X) for one in dropped)
    assert ((changes >= 2).sum() >= 25 * n) == (least == 2)
    rows = np.flatnonzero(changes >= least)
    fitted = KMeans(n, n_init=1, random_state=rng.integers(2**31)).fit(normalize(X[rows]))
    expected = 15 + rows[fitted.transform(normalize(X[rows])).argmin(axis=0)]
    assert sorted(strategy("drop_query").query(state, n)) == sorted(expected)


def test_drop_query_starts_from_the_centres_of_the_whole_pool():
    direction = np.arange(90) % 3
    X = sparse.csr_array(np.eye(3)[direction] * np.arange(1, 91)[:, None])
    assert sorted(direction[strategy("drop_query").query(make_state(X), 3)]) == [0, 1, 2]


@pytest.mark.parametrize(
    "name",
    ["badge", "bait", "coreset", "drop_query", "lcmd", "max_herding", "prob_cover", "typiclust"],
)
def test_a_networks_embedding_is_read_anew_each_round(name):
    X, y = blobs(120, 3, 2)

    class Compared(albench.Strategy):
        def query(self, state, n):
            before = state.rng.bit_generator.state
            picks = vars(self).setdefault("inner", strategy(name)).query(state, n)
            for pool in (hidden_layer(state.X, len(state.y)), state.X):
                plain = make_state(pool, state.labeled, state.y)
                plain.rng.bit_generator.state = before
                same = strategy(name).query(plain, n).tolist() == picks.tolist()
                assert same or pool is state.X
            state.note("equal" if same else "different")
            return picks

    results = run(albench.Dataset(X, y), Compared(), Layered(), seeds=1, budget=22, batch_size=4)
    assert "different" in " ".join(results.runs.notes)


def test_uherding_covers_a_networks_embedding():
    X, y = blobs(60, 3, 2)
    # With three labels none is held out, so the temperature is 1.
    layered = make_state(X, range(3), y[:3], model=Layered())
    plain, raw = (make_state(pool, range(3), y[:3]) for pool in (hidden_layer(X, 3), X))
    picks = [strategy("uherding").query(state, 6).tolist() for state in (layered, plain, raw)]
    assert picks[0] == picks[1] != picks[2]


def test_refine_equals_a_literal_version():
    state = state_of(rows=200)
    rng, pool = copy.deepcopy(state.rng), state.unlabeled
    top_two = np.sort(state.predictions.proba)[:, -2:]
    distances = sq_distances(state.X, state.X[state.labeled]).min(axis=1)
    rules = [top_two[:, 0] - top_two[:, 1], distances]
    for _ in range(3):
        parts = [rng.permutation(pool)[: int(0.4 * len(pool))] for _ in range(20)]
        pool = np.unique([part[rules[i % 2][part].argmax()] for i, part in enumerate(parts)])
    assert 1 < len(pool) < 10
    spec = "refine(members=[margin, coreset], then=least_confidence, rounds=3, batches=20)"
    assert strategy(spec).query(state, 1).tolist() == [pool[top_two[pool, 1].argmin()]]


def test_a_proposal_that_is_not_taken_leaves_no_trace_in_its_member():
    state, member = state_of(rows=80), strategy("max_herding")
    alone = strategy("max_herding").query(state, 6).tolist()
    whole_pool = len(state.unlabeled)
    assert [one.tolist() for one in proposals(state, [member], 3, 6, whole_pool)] == [alone] * 3
