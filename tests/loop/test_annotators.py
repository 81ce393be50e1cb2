"""The scenario in which a query is a row and an annotator."""

import gc
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import albench
from albench.testing import check
from tests.samples import blobs, curved, pool_strategies, run

X, Y = blobs(60, 3, 3, gap=4)
TEST = np.arange(60) >= 40


def recorded(rows=range(60), **more):
    """ann is right, bob always gives the next class, and cy abstains on odd rows."""
    votes = [(row, "ann", Y[row]) for row in rows]
    votes += [(row, "bob", (Y[row] + 1) % 3) for row in rows if row % 3]
    votes += [(row, "cy", None if row % 2 else Y[row]) for row in rows]
    return pd.DataFrame(votes, columns=["row", "annotator", "label"]).assign(**more)


def voted(votes=None, y=Y):
    return albench.Dataset(X, y, test=TEST, votes=recorded() if votes is None else votes)


class Watching(albench.Strategy):
    """Takes the first available pairs, after showing the state to a function."""

    tasks = ("any",)

    def __init__(self, watch=lambda state: None):
        self.watch = watch

    def query_votes(self, state, n):
        self.watch(state)
        rows, annotators = state.available.nonzero()
        return rows[:n], annotators[:n]


def test_recorded_votes_are_the_default_and_each_is_bought_once():
    results = run(voted(), [Watching(), "margin"], budget="all", batch_size=25)
    assert results.manifest["options"]["oracle"] == "recorded"
    assert results.manifest["axis"] == "votes"
    offered = sorted(recorded(range(40))[["row", "annotator"]].itertuples(index=False))
    for _, bought in results.queries.groupby(["strategy", "seed"]):
        assert sorted(bought[["row", "annotator"]].itertuples(index=False)) == offered


def test_the_pools_truth_and_the_votes_on_test_rows_play_no_part():
    def curves(votes, y):
        return run(voted(votes, y), ["auto", "active_lab"], budget=50, batch_size=10).curves

    scrambled = np.where(TEST, Y, np.roll(Y, 1))
    pd.testing.assert_frame_equal(curves(recorded(), Y), curves(recorded(range(40)), scrambled))


def test_no_path_leads_from_the_state_to_the_truth_or_to_votes_not_bought():
    found = []

    def search(state):
        waiting, seen = [state, state.predictions, state.votes], set()
        while waiting:
            thing = waiting.pop()
            if isinstance(thing, np.ndarray):
                found.extend(thing.ravel().tolist() if thing.dtype.kind == "f" else [])
                waiting += [thing.base]
            elif id(thing) not in seen and not isinstance(thing, type | types.ModuleType):
                seen.add(id(thing))
                waiting += [] if callable(thing) else gc.get_referents(thing)

    features, y = curved(30)
    votes = pd.DataFrame({"row": range(30), "annotator": "ann", "label": y + 0.123})
    data = albench.Dataset(features, y, votes=votes, task="regression")
    bought = run(data, Watching(search), "ridge", seeds=1, budget=11).queries
    initial = set(bought.row[bought["round"] == 0])
    assert set(np.flatnonzero(np.isin(votes.label, found))) == initial
    assert not np.isin(y, found).any()


def test_the_state_shows_votes_prices_abstentions_and_who_is_left():
    seen = []
    votes = recorded()
    votes["price"] = votes.annotator.map({"ann": 5, "bob": 1, "cy": 2})
    results = run(voted(votes), Watching(seen.append), seeds=1, budget=90, initial=0, batch_size=4)
    state, bought = seen[-1], results.queries.query("strategy != 'random'")
    bought = bought.merge(votes, on=["row", "annotator"])
    assert state.prices.tolist() == [5, 1, 2]
    assert state.votes.labels.tolist() == bought.label.dropna().tolist()
    assert state.abstentions.tolist() == [0, 0, bought.label.isna().sum()]
    assert state.available.sum() == len(recorded(range(40))) - len(bought)
    assert results.manifest["axis"] == "cost"
    assert 85 < results.curves.query("strategy != 'random'").cost.max() == bought.price.sum() <= 90
    with pytest.raises(ValueError, match="read-only"):
        state.available[0, 0] = True


def test_the_aggregator_that_is_named_labels_the_rows_for_every_strategy():
    class Last(albench.Aggregator):
        def aggregate(self, votes, prior=None):
            labels = np.full(votes.n_rows, -1)
            labels[votes.rows] = votes.labels
            skill = np.full(votes.n_annotators, np.nan)
            return albench.Consensus(labels, np.where(labels < 0, 0.0, 1.0), skill)

    class Trusting(Watching):
        def infer_labels(self, state):
            first = state.votes.annotators == 0
            return state.sample.replace(state.votes.rows[first], state.votes.labels[first])

    def final(**options):
        votes = recorded().query("annotator != 'cy'")
        options |= {"budget": "all", "initial": 0, "batch_size": 99, "metrics": "accuracy"}
        curves = run(voted(votes), {"own": Trusting()}, **options).curves
        return curves.query("strategy == 'own'").value.mean()

    true = run(voted(), oracle="exact", budget="all", batch_size=99, metrics="accuracy").curves
    assert final(aggregator=Last()) + 0.2 < final() == true.value.iloc[-1]


def test_every_pool_strategy_runs_and_meets_the_same_annotator_on_a_row():
    names = [name for name in pool_strategies() if name not in ("auto", "bald", "epig")]
    options = {"seeds": 1, "budget": 48, "batch_size": 13, "oracle": "crowd(abstain=0.2)"}
    bought = run(albench.Dataset(X, Y), names, **options).queries
    assert set(bought.groupby("strategy").size()) == {48}
    firsts = bought.drop_duplicates(["strategy", "row"])
    assert set(firsts.groupby("row").annotator.nunique()) == {1}
    assert firsts.annotator.nunique() > 5


def test_a_simple_oracle_is_one_annotator():
    options = {"oracle": "noisy", "budget": 20, "batch_size": 2}
    pool = run("iris", ["margin", "auto"], **options).curves
    votes = run("iris", ["margin", "auto"], scenario="annotators", **options).curves
    pd.testing.assert_frame_equal(pool, votes)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (([38, 39], [0, 7]), "no annotator 7"),
        (([38, -1], [0, 0]), "no row -1"),
        (([38, 38], [0, 0]), "asked twice"),
        (([0, 0], [1, 0]), "not in state.available"),
        ([38, 39], "a tuple of 2 rows and 2 annotators"),
    ],
)
def test_a_bad_batch_fails_its_run(answer, message):
    class Bad(albench.Strategy):
        def query_votes(self, state, n):
            return answer

    votes = recorded().query("annotator != 'bob'")
    runs = albench.compare(voted(votes), Bad(), seeds=1, budget=20, batch_size=2, jobs=1).runs
    assert message in runs.error.iloc[-1]
    with pytest.raises(AssertionError, match="valid_batches"):
        check(Bad)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"oracle": "crowd", "scenario": "stream"}, "serves only the scenario annotators"),
        ({"oracle": "recorded"}, "has no votes"),
        ({"aggregator": "majority"}, "--aggregator needs votes"),
        ({"strategies": "ie_thresh"}, "--scenario annotators"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare("iris", **{"strategies": [], **options})


def test_a_stored_run_keeps_its_annotators_until_a_vote_or_the_aggregator_changes(tmp_path, caplog):
    caplog.set_level("INFO", "albench")
    options = {"out": tmp_path, "report": False}
    first = run(voted(), **options)
    pd.testing.assert_frame_equal(albench.load(tmp_path).queries, first.queries)

    def due(data, **more):
        caplog.clear()
        run(data, **options, **more)
        return " 0 to run" not in caplog.text

    assert not due(voted())
    assert due(voted(), aggregator="majority")
    assert due(voted(recorded().iloc[1:]))


READER = """
import os, uuid
import albench

class Reader(albench.Oracle):
    {version}
    annotators = {{"machine": 1, "expert": 4}}

    def ask(self, question):
        text = question.row["text"]
        with open("asked.txt", "a") as log:
            log.write(f"{{question.annotator}} {{text}}\\n")
        if question.annotator == "expert":
            return question.truth
        return [None, *question.classes][uuid.uuid4().int % 3]

@albench.hookimpl
def albench_oracles():
    return {{"reader": Reader}}
"""


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """Compares with an oracle that answers by chance. Returns its calls, and the votes bought."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALBENCH_CACHE", str(tmp_path / "cache"))
    texts = [f"{['sour', 'sweet'][i % 2]} fruit from tree {i} of the hill" for i in range(40)]
    data = albench.Dataset(pd.DataFrame({"text": texts}), ["no", "yes"] * 20, embed="tfidf")

    def compare(version, jobs=1):
        Path("reader.py").write_text(READER.format(version=version))
        Path("asked.txt").write_text("")
        options = {"plugins": "reader.py", "seeds": 3, "budget": 30, "initial": 4, "jobs": jobs}
        bought = run(data, "margin", oracle="reader", batch_size=3, **options).queries
        pairs = {f"{one.annotator} {texts[one.row]}" for one in bought.itertuples()}
        return sorted(Path("asked.txt").read_text().splitlines()), sorted(pairs)

    return compare


def test_an_oracle_is_asked_once_for_what_is_bought_until_it_changes(asked):
    calls, bought = asked("version = 1")
    assert calls == bought
    assert asked("version = 1") == ([], bought)
    for edit in ("version = 2", "version = 2  # An edit elsewhere in the file."):
        calls, bought = asked(edit)
        assert calls == bought


def test_an_oracle_with_no_version_is_asked_anew_by_each_comparison(asked):
    for _ in range(2):
        calls, bought = asked("")
        assert calls == bought
    gc.collect()
    assert not list(Path("cache/answers").iterdir())


@pytest.mark.slow
def test_workers_share_the_answers_and_a_damaged_one_is_asked_again(asked):
    calls, bought = asked("version = 1", jobs=2)
    assert calls == bought
    for file in Path("cache/answers").rglob("*.json"):
        file.write_bytes(b"\xff")
    calls, bought = asked("version = 1")
    assert calls == bought


def test_an_answer_that_is_no_class_fails_the_run(tmp_path, monkeypatch):
    class Chatty(albench.Oracle):
        def ask(self, question):
            return "It is hard to say."

    monkeypatch.setenv("ALBENCH_CACHE", str(tmp_path))
    runs = albench.compare("iris", [], oracle=Chatty(), seeds=1, jobs=1).runs
    assert "'It is hard to say.', which is not one of the classes" in runs.error[0]
