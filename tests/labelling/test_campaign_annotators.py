"""Several people label one pool."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from albench import Campaign, InputError, Learner


@pytest.fixture
def campaign(cli):
    pool = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)).round(4), columns=["a", "b"])
    pool.assign(id=[f"r{row}" for row in pool.index]).to_csv("pool.csv", index=False)
    return Campaign.new("run", "pool.csv", id="id", classes="up,down", strategy="random", holdout=0)


def truth(batch):
    return np.where(batch.a.astype(float) > 0, "up", "down")


def work(campaign, name, n, overlap=0, wrong=0):
    """A batch in a file, of which the first ``wrong`` rows get the wrong label."""
    batch = campaign.next(n, f"{name}.csv", annotator=name, overlap=overlap)
    labels = truth(batch)
    labels[:wrong] = np.where(labels[:wrong] == "up", "down", "up")
    pd.read_csv(f"{name}.csv").assign(label=labels).to_csv(f"{name}.csv", index=False)
    return batch, campaign.add(f"{name}.csv")


def by_name(campaign, key):
    return {one["name"]: one[key] for one in campaign.status()["annotators"]}


def test_a_batch_overlaps_with_others_rows_and_never_with_ones_own(campaign):
    first, _ = work(campaign, "ann", 20)
    assert not set(campaign.next(10, annotator="Ann ", overlap=0.5).id) & set(first.id)
    second, counts = work(campaign, "bob", 20, overlap=0.25)
    assert len(set(second.id) & set(first.id)) == 5
    assert (counts["answered"], counts["pending"], counts["disputed"]) == (20, 10, 0)
    assert by_name(campaign, "labels") == {"ann": 20, "bob": 20}
    assert (campaign.status()["labeled"], campaign.status()["agreement"]) == (35, 1)
    with pytest.raises(InputError, match="--overlap needs --annotator"):
        campaign.next(5, overlap=0.5)


def test_a_dispute_is_recorded_goes_to_a_third_and_is_settled(campaign, cli):
    work(campaign, "ann", 30)
    second, counts = work(campaign, "bob", 30, overlap=1, wrong=6)
    assert (counts["answered"], counts["disputed"]) == (30, 6)
    third, _ = work(campaign, "eve", 5, overlap=1)
    assert set(third.id) < set(second.id[:6])
    export = campaign.export().set_index("id").loc[third.id]
    assert export.label.tolist() == truth(export).tolist()
    assert export.labelled_by.str.fullmatch(r"ann: (\w+); bob: \w+; eve: \1").all()
    skills = by_name(campaign, "skill")
    assert skills["bob"] < skills["ann"]
    assert "They disagree on 6 rows" in cli("campaign", "status", "run").stdout
    before, doubts = campaign.status()["agreement"], campaign.doubts()
    assert set(doubts.id[:6]) == set(second.id[:6])
    assert campaign.add(doubts.assign(label=truth(doubts)), correct=True)["disputed"] == 0
    for name in ("ann", "bob"):
        assert campaign.add(f"{name}.csv", correct=True)["corrected"] == 0
    export = campaign.export().dropna(subset="label")
    assert export.label.tolist() == truth(export).tolist()
    assert campaign.status()["agreement"] == before < 0.8


def test_a_checked_row_is_suspected_no_more_until_it_gets_another_answer(campaign):
    batch, _ = work(campaign, "ann", 80, wrong=4)
    doubts = campaign.doubts()
    assert set(doubts.id) & set(batch.id[:4])
    assert doubts.suspicion.is_monotonic_decreasing
    assert doubts.suspicion.between(0, 1).all()
    campaign.add(doubts, correct=True)
    assert campaign.doubts().empty
    assert by_name(campaign, "labels") == {"ann": 80}
    campaign.add(doubts[["id", "label"]][:1], annotator="bob")
    assert campaign.doubts().id.tolist() == [doubts.id[0]]


def test_a_file_is_its_batchs_annotators_under_any_name_or_else_asks(campaign):
    work(campaign, "ann", 6)
    batch = campaign.next(6, "bob.csv", annotator="bob", overlap=1).drop(columns="annotator")
    batch.assign(label=truth(batch), note="hard").to_csv("returned.csv", index=False)
    with pytest.raises(InputError, match=r"handed to ann, bob.*--annotator"):
        campaign.add("returned.csv")
    assert campaign.add("returned.csv", annotator="bob")["answered"] == 6
    batch = campaign.next(4, annotator="eve").drop(columns="annotator")
    batch.assign(label="up").to_csv("other.csv", index=False)
    campaign.add(shutil.move("other.csv", "renamed.csv"))
    assert by_name(campaign, "labels") == {"ann": 6, "bob": 6, "eve": 4}
    assert set(campaign.export("all.csv").note.dropna()) == {"bob: hard"}
    campaign.add("all.csv")
    assert campaign.undo().startswith("Took back the adding of renamed.csv")


def test_an_unknown_annotator_is_refused_with_the_line(campaign):
    batch = campaign.next(3, annotator="robert").assign(label="up")
    batch.assign(annotator=["robert", "ROBERT", "robret"]).to_csv("one.csv", index=False)
    with pytest.raises(InputError, match=r"one.csv, line 4: unknown annotator 'robret'.*robert"):
        campaign.add("one.csv")
    with pytest.raises(InputError, match="Leave out --annotator"):
        campaign.add("one.csv", annotator="robert")
    assert campaign.status()["labeled"] == 0


def test_two_users_of_a_tool_may_disagree_on_one_task(campaign, cli):
    def annotation(user, label):
        result = {"from_name": "label", "type": "choices", "value": {"choices": [label]}}
        return {"completed_by": user, "updated_at": "2020-01-01T10:00:00Z", "result": [result]}

    tasks = [{"data": {"id": "r0"}, "annotations": [annotation(1, "up"), annotation(2, "down")]}]
    (campaign.folder / "export.json").write_text(json.dumps(tasks))
    assert "disagree on 1 row." in cli("campaign", "add", "run", "run/export.json").stdout
    assert by_name(campaign, "labels") == {"1": 1, "2": 1}


def test_numbers_are_averaged_and_disputed_only_if_far_apart(cli):
    pool = pd.DataFrame({"x": np.arange(20) / 2, "id": [f"r{row}" for row in range(20)]})
    campaign = Campaign.new("run", pool, id="id", task="regression")
    for name, error in (("ann", 0.0), ("bob", 0.1), ("eve", 0.2)):
        labels = pool.x + error + 9 * (pool.index == 3) * (name == "eve")
        counts = campaign.add(pool.assign(label=labels), annotator=name)
    assert counts["disputed"] == 1
    assert (campaign.export().label - pool.x).between(0.01, 0.19).all()


def test_a_learner_trusts_the_annotator_whom_the_others_bear_out():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 2)), rng.integers(2, size=80)
    learner = Learner(X, aggregator="dawid_skene")
    learner.tell(range(70), y[:70], "ann")
    learner.tell(range(80), rng.integers(2, size=80), "guesser")
    learner.tell(range(80), y, "bob")
    assert [learner.labels[row] for row in range(80)] == y.tolist()


@pytest.mark.parametrize("suspects", [True, False])
def test_a_dispute_is_mended_in_a_file_that_holds_other_rows_too(campaign, suspects):
    batch = campaign.next(8)[["id"]]
    campaign.add(batch.assign(label="up"), annotator="ann")
    for name in ("bob", "eve"):
        batch[:3].assign(label="down").to_csv(f"{name}.csv", index=False)
        campaign.add(f"{name}.csv", annotator=name)
    batch.assign(label="up").to_csv("copy of ann's.csv", index=False)
    assert campaign.add("copy of ann's.csv", correct=True)["disputed"] == 3
    mended = batch[:5].assign(label=["up", "up", "down", "up", "up"])
    counts = campaign.add(mended.assign(suspicion=0.5) if suspects else mended, correct=True)
    assert (counts["corrected"], counts["disputed"]) == (2, 0)
    assert campaign.export().set_index("id").label[mended.id].tolist() == mended.label.tolist()
