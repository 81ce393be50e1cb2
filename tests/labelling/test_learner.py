import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

import albench
from albench import InputError, Learner

X = np.random.default_rng(0).normal(size=(300, 3)) * [1, 10, 100]
TRUTH = np.where(X[:, 0] + X[:, 1] / 20 > 0, "up", "down")


def taught(rows=X, labels=TRUTH, rounds=3, **options):
    learner = Learner(rows, **options)
    for _ in range(rounds):
        asked = learner.ask(10)
        learner.tell(asked, labels[asked])
    return learner


@pytest.mark.parametrize("strategy", ["margin", "ise", "coreset"])
def test_each_batch_is_that_of_select_on_the_labels_so_far(strategy):
    learner = taught(strategy=strategy, rounds=2)
    y = pd.Series(learner.labels).reindex(range(len(X)))
    assert learner.ask(5).tolist() == albench.select(X, 5, strategy, y).tolist()


def test_a_batch_goes_on_from_the_pending_rows():
    learner = Learner(X, "ise")
    assert [*learner.ask(4), *learner.ask(6)] == albench.select(X, 10, "ise").tolist()


@given(st.lists(st.tuples(st.sampled_from(["ask", "tell", "skip", "release"]), st.integers(0, 11))))
def test_a_row_is_offered_exactly_while_it_is_free(acts):
    learner, labels, pending, skipped = Learner(X[:12], "margin"), {}, set(), set()
    for turn, (act, row) in enumerate(acts):
        if act == "ask":
            free = set(range(12)) - labels.keys() - pending - skipped
            asked = learner.ask(row).tolist()
            assert len(free.intersection(asked)) == len(asked) == min(row, len(free))
            pending.update(asked)
        elif act == "release":
            learner.release(row)
            pending, skipped = pending - {row}, skipped - {row}
        else:
            learner.tell(row, "cba"[turn % 3] if act == "tell" else None)
            labels |= {row: "cba"[turn % 3]} if act == "tell" else {}
            pending, skipped = pending - {row}, skipped | {row}
        assert (learner.labels, set(learner.pending)) == (labels, pending)


def test_changed_labels_and_new_classes_give_the_picks_of_a_fresh_learner():
    learner = taught(strategy="margin", model="parzen")
    learner.tell(list(learner.labels)[:6], ["flat"] * 3 + ["up"] * 3)
    y = pd.Series(learner.labels).reindex(range(len(X)))
    assert learner.ask(5).tolist() == albench.select(X, 5, "margin", y, "parzen").tolist()


def test_an_annotator_has_one_vote_which_is_their_last():
    learner = Learner(X)
    for annotator, label in [("ann", "a"), ("ann", "a"), ("bob", "b"), ("eve", "a"), ("ann", "b")]:
        learner.tell([7], [label], annotator)
    assert learner.labels == {7: "b"}


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([0, 1], ["up", "dwon"], "'dwon' is not one of the classes. Did you mean 'down'"),
        ([0, 300], ["up", "up"], "there is no row 300"),
        ([-1], ["up"], "there is no row -1"),
        ([0.5], ["up"], "whole numbers"),
        ([0, 1], ["up"], "one label for each row"),
    ],
)
def test_bad_answers_are_refused_whole(rows, labels, message):
    learner = Learner(X, classes=["up", "down"])
    with pytest.raises(InputError, match=message):
        learner.tell(rows, labels)
    assert learner.labels == {}


def test_copies_of_rows_that_were_asked_about_come_last():
    learner = Learner(np.repeat(X[:10], 3, axis=0), "margin")
    first = learner.ask(4)
    learner.tell(first[:3], ["a", "b", None])
    assert sorted(np.append(first, learner.ask(6)) // 3) == list(range(10))
    assert len(set(learner.ask(10) // 3)) == 10
    assert len(learner.ask(99)) == 10


def test_the_model_is_scikit_learns_and_holds_no_unlabelled_row():
    learner = taught(model="logistic")
    rows, scaler = list(learner.labels), StandardScaler().fit(X)
    peer = LogisticRegression(tol=1e-10).fit(scaler.transform(X[rows]), TRUTH[rows])
    stored = pickle.dumps(learner.model())
    learner.tell(rows, TRUTH[rows][::-1])
    model = pickle.loads(stored)
    check_is_fitted(model)
    assert is_classifier(model)
    assert model.classes_.tolist() == ["down", "up"]
    expected = make_pipeline(scaler, peer)
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-5)
    assert model.score(X, TRUTH) == expected.score(X, TRUTH)
    assert cross_val_score(clone(model), X, np.roll(TRUTH, 1), cv=3).mean() < 0.6
    for row in set(range(len(X))) - set(rows):
        assert X[row, 0].tobytes() not in stored


@pytest.mark.parametrize("model", ["parzen", "random_forest", "svm", "self_training"])
def test_any_model_predicts_alone_as_it_does_in_a_campaign(tmp_path, model):
    frame = pd.DataFrame(X[:120], columns=["a", "b", "c"])
    pool = frame.assign(label=[*TRUTH[:30], *[None] * 90])
    campaign = albench.Campaign.new(tmp_path, pool, model=model, strategy="random")
    alone = pickle.loads(pickle.dumps(Learner(frame, y=pool.label, model=model).model()))
    assert alone.predict(frame[30:]).tolist() == campaign.export().predicted[30:].tolist()


def test_texts_and_numbers_have_their_models():
    texts = [f"{word} order {n}" for n, word in enumerate(["refund my", "crash in"] * 30)]
    model = taught(texts, np.array(["billing", "fault"] * 30), rounds=1).model()
    assert pickle.loads(pickle.dumps(model)).predict(["a crash"]).tolist() == ["fault"]
    for name, score in [(None, 0.99), ("random_forest(n_estimators=5)", 0.8)]:
        model = taught(labels=3 * X[:, 0], task="regression", model=name).model()
        assert is_regressor(model)
        assert not hasattr(model, "predict_proba")
        assert model.score(X, 3 * X[:, 0]) > score
    with pytest.raises(InputError, match="no model yet"):
        Learner(X).model()


def test_a_campaigns_model_reads_one_new_row_as_the_pool_was_read(cli, tmp_path):
    rng = np.random.default_rng(0)
    pool = pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(80)],
            "price": [f"{value:.3f}".replace(".", ",") for value in rng.uniform(0, 3, 80)],
            "shop": rng.choice(["North", "South", "7"], 80),
            "size": rng.choice(["1", "2", "XL"], 80),
            "note": [
                f"it came {word} and was {row}" for row, word in enumerate(["late", "ok"] * 40)
            ],
        }
    )
    truth = np.where((pool.price > "1,5") ^ (pool.shop == "North"), "yes", "no")
    pool.assign(label=[*truth[:40], *[None] * 40]).to_csv("pool.csv", sep=";", index=False)
    campaign = albench.Campaign.new("run", "pool.csv", id="id")
    expected, stored = campaign.export(), pickle.dumps(campaign.model())
    (tmp_path / "pool.csv").unlink()
    model = pickle.loads(stored)
    assert b"r77" not in stored
    for row in range(40, 55):
        one = pool[row : row + 1].drop(columns="id").iloc[:, ::-1]
        one.to_csv("new.csv", sep=";", index=False)
        for rows in ("new.csv", one.assign(shop=one.shop.str.upper())):
            assert model.predict_proba(rows).max() == pytest.approx(expected.confidence[row], 1e-3)
    with pytest.raises(InputError, match="lacks the pool's columns shop"):
        model.predict(pool.drop(columns="shop"))
