"""The search for a rare class: its scenario, its strategy, its report and ASReview's picks."""

import importlib
import json
import logging

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import albench
from albench.testing import make_state
from tests.samples import blobs, run, strategy

asreview = importlib.import_module("albench_plugins.reproductions.asreview")


def review(rows=200, relevant=22, shift=2.0):
    """The rare label sorts first, so that no code can take it for the last class."""
    X = np.random.default_rng(0).normal(size=(rows, 3))
    X[:relevant] += shift
    return albench.Dataset(X, ["keep"] * relevant + ["skip"] * (rows - relevant))


def search(dataset, strategies="relevance", **options):
    return run(dataset, strategies, **{"scenario": "search", "budget": "all", **options})


@pytest.fixture(scope="module")
def results():
    return search(review(shift=1.0), seeds=6, batch_size=3)


def test_a_search_reads_any_row_and_ends_with_the_last_relevant_one(results):
    for _, read in results.queries.groupby(["strategy", "seed"]):
        assert set(range(22)) <= set(read.row)
        assert (read.row[read["round"] == read["round"].max()] < 22).any()


def test_recall_and_wss95_equal_a_count_of_the_rows_read(results):
    saved = {"random": [], "relevance": []}
    curves = results.curves.groupby(["strategy", "seed"])
    for (name, seed), read in results.queries.groupby(["strategy", "seed"]):
        hits, curve = read.row.to_numpy() < 22, curves.get_group((name, seed))
        assert np.allclose(curve.value, [hits[:n].sum() / 22 for n in curve.n_labeled])
        later = hits[10:]
        k = next(k for k in range(191) if 100 * later[:k].sum() >= 95 * later.sum())
        saved[name].append(0.95 - k / 190)
    for table in (results.leaderboard, results.per_dataset):
        found = table.set_index("strategy").wss95.to_dict()
        assert found == pytest.approx({name: np.mean(values) for name, values in saved.items()})
    assert f"relevance has the best mean WSS@95, {found['relevance']:.3f}" in results.verdict
    assert " WSS@95" in repr(results).split("Strategy")[1].splitlines()[0]


def test_the_advice_names_the_class_that_was_sought(results):
    assert "-s relevance -m logistic --relevant keep" in repr(results)


def test_a_budget_that_ends_a_search_early_gives_no_wss95():
    results = search(review(shift=4.0), budget=60)
    assert results.leaderboard.set_index("strategy").wss95.isna().to_dict() == {
        "relevance": False,
        "random": True,
    }
    assert "WSS@95 is unknown for random" in results.verdict


def test_a_seed_with_nothing_left_to_find_is_left_out_of_wss95():
    splits = [{"pool": range(40), "initial": first} for first in ([0, 1, 5], [0, 5])]
    table = search(review(40, 2), splits=splits).leaderboard
    assert table.set_index("strategy").wss95["random"] == pytest.approx(0.95 - 1 / 38)


def test_other_scenarios_have_no_wss95():
    assert "wss95" not in run("iris").leaderboard


def test_relevance_starts_well_with_no_relevant_row():
    results = search(review(400, 3, shift=4.0), seeds=5, initial=5, batch_size=2)
    read = results.queries.groupby(["strategy", "seed"]).size()
    assert read["relevance"].max() < 15 < read["random"].min()
    assert not results.runs.fallback_rounds.any()


def test_relevant_rows_among_the_densest_take_at_most_twice_as_long_as_random():
    X = np.random.default_rng(0).normal(size=(150, 3))
    X[:3] /= 100
    queries = search(albench.Dataset(X, np.arange(150) < 3), seeds=4, initial=0).queries
    first = queries[queries.row < 3].groupby(["strategy", "seed"])["round"].min()
    assert (first["relevance"] <= 2 * first["random"]).all()


def seeking(state, code):
    state._ledger.relevant = code
    return state


@pytest.mark.parametrize(("classes", "sought"), [(2, 0), (2, 1), (3, 1)])
def test_relevance_takes_the_rows_that_scikit_learn_finds_likeliest(classes, sought):
    X, y = blobs(60, 3, classes, gap=0.7)
    p = LogisticRegression(tol=1e-10).fit(X[:12], y[:12]).predict_proba(X[12:])[:, sought]
    state = seeking(make_state(X, range(12), y[:12]), sought)
    assert strategy("relevance").query(state, 8).tolist() == (12 + np.argsort(-p)[:8]).tolist()


def test_probabilities_that_round_to_one_are_still_ranked():
    X = np.array([[-1.1], [-0.9], [0.9], [1.1], [1.0], [3.0], [2.0]])
    state = seeking(make_state(X, range(4), [0, 0, 1, 1], model="naive_bayes"), 1)
    assert (state.predictions.proba[4:, 1] == 1).all()
    assert strategy("relevance").query(state, 3).tolist() == [5, 6, 4]


@pytest.mark.parametrize(("labels", "expected"), [([1, 1], 3), ([0, 0], 4), ([0, 2], 4)])
def test_it_stays_near_relevant_rows_and_leaves_irrelevant_ones(labels, expected):
    X = np.array([[0.0], [1.0], [5.0], [1.5], [9.0]])
    state = seeking(make_state(X, [0, 1], labels, n_classes=3), 1)
    assert strategy("relevance").query(state, 1).tolist() == [expected]


@pytest.mark.parametrize(
    ("relevant", "others", "told"),
    [(2, 10, "seeks 'keep'"), (10, 4, "seeks 'keep'"), (0, 5, "Every label so far is 'skip'")],
)
def test_select_says_which_class_it_seeks(caplog, relevant, others, told):
    y = [None] * 200
    y[:relevant], y[100 : 100 + others] = ["keep"] * relevant, ["skip"] * others
    with caplog.at_level(logging.WARNING, "albench"):
        rows = albench.select(review(shift=4.0).X, 6, "relevance", y)
    assert told in caplog.text
    assert rows[0 if relevant else 1] < 22


@pytest.mark.slow
@pytest.mark.parametrize("name", asreview.PUBLISHED)
def test_the_picks_are_asreviews(data, name):
    theirs = json.loads((data / "published/asreview_3.0.8.json").read_bytes())
    theirs = theirs[f"Kitchenham_2010/{name}"]
    order, wss95 = asreview.search(name, *asreview._read(data), jobs=1)
    assert order.tolist() == theirs["order"]
    figures = len(order), round(wss95, 4), asreview.digest(order)
    assert asreview.PUBLISHED[name] == asreview.Published(*figures)


@pytest.mark.parametrize("text", [None, "a,b\n1,2\n", "title,abstract,label_included\na,b,1\n"])
def test_reproducing_asreview_takes_its_own_file(cli, tmp_path, text):
    if text:
        (tmp_path / "Kitchenham_2010.csv").write_text(text)
    done = cli("reproduce", "asreview", "--data", ".")
    assert (done.exit_code, "ASReview's" in done.stderr) == (2, True)


def test_a_search_among_three_classes_names_the_one_that_it_seeks(caplog):
    labels = ["maybe"] * 2 + ["keep"] * 8 + ["skip"] * 20
    search(albench.Dataset(review(30).X, labels), seeds=1, batch_size=10)
    assert "seeks the rarest class, maybe (2). To seek another" in caplog.text


def test_recall_outside_a_search_is_told_from_a_models_recall(caplog):
    run(review(), [], metrics="recall", seeds=1, budget=10)
    assert "scorer(recall)" in caplog.text
