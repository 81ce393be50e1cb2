"""The references, against literal versions, and the wall between them and the strategies."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss

import albench
from albench.seeds import stream
from tests.samples import blobs, run

X, Y = blobs(70, 3, 3, gap=0.8)
DATA = albench.Dataset(X, Y)
GIVEN = {"splits": [{"pool": range(30), "test": range(30, 70)}], "seeds": 1, "scale": "none"}


def fitted(rows):
    return LogisticRegression(tol=1e-10, max_iter=1000).fit(X[rows], Y[rows])


def accuracy(rows):
    return accuracy_score(Y[30:], fitted(rows).predict(X[30:]))


def negative_log_loss(rows):
    return -log_loss(Y[30:], fitted(rows).predict_proba(X[30:]))


@pytest.mark.parametrize(("initial", "ends"), [(10, [10, 16]), (0, [1, 16]), (16, [16])])
def test_full_is_the_score_with_the_whole_pool(initial, ends):
    results = run(DATA, reference="full", metrics="accuracy", initial=initial, **GIVEN)
    line = results.curves.query("strategy == 'full'")
    assert line.n_labeled.tolist() == ends
    assert np.allclose(line.value, accuracy(range(30)))
    assert "full" not in set(results.queries.strategy)


@pytest.mark.parametrize(
    ("metric", "score"), [("accuracy", accuracy), ("log_loss", negative_log_loss)]
)
def test_greedy_equals_a_literal_version(metric, score):
    name, known, improved = "greedy(candidates=4)", list(range(10)), []
    rng = stream(0, "strategy", name)
    for _ in range(8):
        free = [row for row in range(30) if row not in known]
        tried = rng.permutation(free)[:4].tolist()
        winner = max(tried, key=lambda row: score([*known, row]))
        improved.append(score([*known, winner]) > score(known))
        margins = np.diff(np.sort(fitted(known).predict_proba(X[free])))[:, -1]
        known.append(winner if improved[-1] else free[margins.argmin()])
    results = run(DATA, reference=name, metrics=metric, budget=18, **GIVEN)
    assert results.queries.row[results.queries.strategy == name].tolist() == known
    curve = results.curves.value[results.curves.strategy == name]
    assert np.allclose(curve, [abs(score(known[:n])) for n in range(10, 19)], atol=1e-3)
    assert metric == "log_loss" or set(improved) == {True, False}


def test_boss_equals_a_literal_version():
    name, known, winners = "boss(batches=4, members=[random, margin])", list(range(10)), set()
    rng = stream(0, "strategy", name)
    for _ in range(4):
        free, proposed = np.setdiff1d(range(30), known), []
        for _ in range(2):
            proposed.append(sorted(rng.permutation(free)[:2].tolist()))
            part = np.sort(rng.permutation(free)[: int(0.4 * len(free))])
            margins = np.diff(np.sort(fitted(known).predict_proba(X[part])))[:, -1]
            proposed.append(part[margins.argsort()[:2]].tolist())
        winner = np.argmax([accuracy(known + rows) for rows in proposed])
        winners.add(winner % 2)
        known += proposed[winner]
    results = run(DATA, reference=name, metrics="accuracy", budget=18, batch_size=2, **GIVEN)
    assert results.queries.row[results.queries.strategy == name].tolist() == known
    assert winners == {0, 1}


def test_greedy_with_whole_batches_equals_a_literal_version():
    name, known, improved = "greedy(candidates=2, whole_batches=True)", list(range(10)), []
    rng = stream(0, "strategy", name)
    for _ in range(6):
        free = np.setdiff1d(range(30), known)
        tried = [rng.permutation(free)[:3].tolist() for _ in range(2)]
        winner = max(tried, key=lambda rows: accuracy(known + rows))
        improved.append(accuracy(known + winner) > accuracy(known))
        margins = np.diff(np.sort(fitted(known).predict_proba(X[free])))[:, -1]
        known += winner if improved[-1] else free[margins.argsort()[:3]].tolist()
    results = run(DATA, reference=name, metrics="accuracy", budget=28, batch_size=3, **GIVEN)
    assert results.queries.row[results.queries.strategy == name].tolist() == known
    assert set(improved) == {True, False}


def test_references_serve_batches_cold_starts_costs_and_regression():
    both = {"reference": ["full", "greedy(candidates=3)"], "seeds": 1, "batch_size": 3}
    priced = albench.Dataset(X, Y, costs=1 + Y)
    curves = run(priced, [], "parzen", initial=0, oracle="cost", **both).curves
    assert curves.groupby("strategy").cost.max().between(14, 16).all()
    numbers = albench.Dataset(X, X @ [1, 2, 3], task="regression")
    curves = run(numbers, [], "ridge", **both).curves
    assert curves.query("strategy == 'full' and metric == 'r2'").value.min() > 0.99


def test_references_are_listed_but_change_no_rank_or_test():
    alone = run(DATA, "margin", seeds=4)
    beside = run(DATA, "margin", seeds=4, reference=["full", "greedy(candidates=2)"])
    is_reference = beside.leaderboard.strategy.str.match("full|greedy")
    tested = ["strategy", "mean_rank", "gain", "p_value"]
    others = beside.leaderboard[~is_reference].reset_index(drop=True)
    assert others[tested].equals(alone.leaderboard[tested])
    assert is_reference.sum() == 4
    assert beside.leaderboard[is_reference][["mean_rank", "p_value"]].isna().all(axis=None)
    assert {*beside.pairwise.strategy, *beside.pairwise.other} == {"random", "margin"}


class Peeking(albench.Reference):
    def query(self, state, n, hidden):
        return state.unlabeled[hidden.y[state.unlabeled] == 2][:n]


class Disguised(Peeking, albench.Strategy):
    pass


def test_a_reference_of_ones_own_reads_the_hidden_labels():
    queries = run(DATA, reference=Peeking(), **GIVEN).queries
    assert Y[queries.query("strategy == 'Peeking' and round > 0").row].tolist() == [2] * 6


@pytest.mark.parametrize(
    ("entrant", "message"),
    [
        ("greedy", "is a reference"),
        ("density(base=full)", "is a reference"),
        (Peeking(), "cannot be used as the strategy"),
        (Disguised(), "both a strategy and a reference"),
    ],
)
def test_a_reference_neither_competes_nor_selects(entrant, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare(DATA, entrant, jobs=1)
    with pytest.raises(albench.InputError, match=message):
        albench.select(X, 3, entrant)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"scenario": "stream"}, "cannot run in a stream"), ({"metrics": "ise"}, "scores no model")],
)
def test_a_reference_with_no_pool_or_no_test_score_is_refused(options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare(DATA, [], reference="greedy", jobs=1, **options)
