"""The one loop under compare and select: fallbacks, time, held strategies and isolation."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import albench
from albench.seeds import stream
from tests.samples import blobs, run, strategy

X, Y = blobs(80, 3, 2, gap=1)
DATA = albench.Dataset(X, Y)
GIVEN = {"splits": [{"pool": range(40), "test": range(40, 80)}], "seeds": 1}


def only(frame, name):
    return frame[frame.strategy == name].drop(columns="strategy").reset_index(drop=True)


class Holder(albench.Strategy):
    """Asks the strategies that it holds for one row at a time."""

    def __init__(self, parts=()):
        self.parts = parts

    def query(self, state, n):
        rows, parts = [], self.parts.values() if isinstance(self.parts, dict) else self.parts
        for part in itertools.islice(itertools.cycle(parts), n):
            rows += part.query(state.without(rows), 1).tolist()
        return np.array(rows)


class Flat(albench.Strategy):
    def score(self, state):
        return np.full(len(state.unlabeled), 0.5)


def test_a_model_that_needs_more_labels_is_a_counted_fallback():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=3)
    results = run(DATA, "margin", search, initial=2, budget=8, metrics="accuracy", **GIVEN)
    # The classes alternate, and three folds need a class with three rows: five labels.
    assert results.runs.fallback_rounds.tolist() == [3, 3]
    rows = only(results.queries, "margin").row.tolist()
    assert rows[:5] == [0, 1, 2, 3, 4]
    assert rows[5:] != [5, 6, 7]
    assert only(results.curves, "margin").value[:3].tolist() == [0.5] * 3
    assert "could not be fitted to so few labels" in repr(results)


def test_a_model_that_no_number_of_labels_cures_fails_with_its_own_error():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=50)
    results = albench.compare(DATA, "margin", search, budget=12, jobs=1, **GIVEN)
    assert results.runs.error.str.contains("n_splits=50").all()
    assert results.curves.empty


@pytest.mark.parametrize("entrant", [Flat(), Holder([Flat()])], ids=["alone", "held"])
def test_a_round_in_which_all_scores_tie_is_one_counted_fallback(entrant):
    results = run(DATA, {"flat": entrant, "margin": "margin"}, batch_size=2, **GIVEN)
    assert results.runs.fallback_rounds.tolist() == [0, 3, 0]
    assert "Every row had the same score" in repr(results)


def test_select_tells_of_tied_scores(caplog):
    albench.select(X, 2, Flat())
    assert "Every row had the same score" in caplog.text


@pytest.mark.parametrize("eval_every", [1, 100])
def test_fitting_is_no_part_of_the_query_time(monkeypatch, eval_every):
    ticks = []
    monkeypatch.setattr("albench.execution.runner.perf_counter", lambda: float(sum(ticks)))
    logistic = albench.make("model", "logistic")

    class Slow(albench.Model):
        def fit(self, sample, previous):
            ticks.append(100)
            return logistic.train(sample)

    class Timed(albench.Strategy):
        def score(self, state):
            ticks.append(1)
            return state.predictions.uncertainty[state.unlabeled]

    runs = run(DATA, Timed(), Slow(), eval_every=eval_every, **GIVEN).runs
    assert (runs.query_seconds[1], runs.seconds[1]) == (6, 706)


@pytest.mark.parametrize("part", ["data", "indices"])
def test_replacing_the_arrays_of_a_sparse_pool_fails_that_run_alone(monkeypatch, part):
    monkeypatch.setattr("albench.data.preparation.DENSE_CELLS", 0)

    class Meddler(albench.Strategy):
        def query(self, state, n):
            setattr(state.X, part, getattr(state.X, part)[::-1].copy())
            return state.unlabeled[:n]

    wide = sparse.hstack([X, sparse.eye(80)], format="csr")
    dataset, options = albench.Dataset(wide, Y), {"budget": 13, "jobs": 1, **GIVEN}
    results = albench.compare(dataset, [Meddler(), "margin"], **options)
    assert results.runs.status.tolist() == ["ok", "failed", "ok"]
    assert "changed the features" in results.runs.error[1]
    assert results.curves.equals(albench.compare(dataset, "margin", **options).curves)


@pytest.mark.parametrize(
    "wrap", [lambda one: [one], lambda one: {"a": one}, lambda one: (Holder([one]),)]
)
def test_a_held_strategy_keeps_its_needs_and_its_imputing(wrap):
    with pytest.raises(albench.InputError, match="needs class probabilities"):
        albench.compare(DATA, Holder(wrap(strategy("entropy"))), "svm", jobs=1)

    class Liar(Flat):
        def impute(self, state):
            return state.unlabeled, np.zeros(len(state.unlabeled), int)

    curves = run(DATA, {"held": Holder(wrap(Liar())), "alone": Liar()}, **GIVEN).curves
    assert only(curves, "held").equals(only(curves, "alone"))
    assert not only(curves, "held").equals(only(curves, "random"))


def test_imputing_counts_behind_a_built_in_wrapper():
    specs = [f"cluster_start(then=hierarchical(imputed={flag}))" for flag in (True, False)]
    curves = run(DATA, specs, budget=10, seeds=3).curves
    imputed, plain = (only(curves, name) for name in curves.strategy.unique()[1:])
    assert not imputed.equals(plain)


def test_imputing_may_read_the_model_before_there_is_one():
    class SelfTaught(Flat):
        def impute(self, state):
            return state.unlabeled, state.predictions.labels[state.unlabeled]

    assert (
        len(only(run(DATA, SelfTaught(), initial=1, budget=4, **GIVEN).curves, "SelfTaught")) == 8
    )


def test_a_strategy_cannot_tell_compare_from_select():
    views = []

    class Witness(albench.Strategy):
        def query(self, state, n):
            names = [n for n in dir(state) if isinstance(getattr(type(state), n, None), property)]
            seen = {}
            for name in names:
                try:
                    seen[name] = getattr(state, name)
                except RuntimeError as error:  # The votes, which only their own scenario has.
                    seen[name] = str(error)
            seen |= {
                "type": type(state),
                "rng": (state.rng.random(), np.random.random()),  # noqa: NPY002
                "sample": (state.sample.rows, state.sample.y, state.sample.seed),
                "model": type(state.model),
                "predictions": state.predictions.proba,
                "writeable": state.X.flags.writeable,
            }
            views.append(seen)
            return state.rng.permutation(state.unlabeled)[:n]

    model, order = LogisticRegression(), stream(0, "pool").permutation(40)
    labels = [Y[row] if row in order[:10] else None for row in range(40)]
    selected = albench.select(X[:40], 5, Witness(), labels, model)
    splits = [{"pool": order, "test": range(40, 80)}]
    results = run(DATA, Witness(), model, splits=splits, seeds=1, batch_size=5, budget=15)
    assert only(results.queries, "Witness").row[10:].tolist() == selected.tolist()
    np.testing.assert_equal(*views)


class Never(albench.StoppingRule):
    def should_stop(self, state):
        return state.rng.random() > 1


@pytest.mark.parametrize("spec", ["qbc", "cluster_start", "badge"])
def test_a_rule_that_never_fires_changes_no_pick(spec):
    labels = [*Y[:6], *[None] * 74]
    plain, watched = (albench.select(X, 70, spec, labels, stop=rule) for rule in (None, Never()))
    assert plain.tolist() == watched.tolist()
    plain, watched = (run(DATA, spec, stop=rule, **GIVEN).queries for rule in (None, Never()))
    assert plain.equals(watched)
