"""A model's labels help a campaign, and are never taken for a person's."""

import json
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albench import Campaign, InputError

CLASSES = np.array(["a", "b", "c"])


@pytest.fixture
def pool(cli):
    """The features tell the class on about two rows in three."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=400)
    frame = pd.DataFrame(rng.normal(size=(400, 3)) + np.eye(3)[y] * 1.2, columns=["x", "y", "z"])
    frame = frame.assign(id=[f"r{row}" for row in frame.index])
    frame.to_csv("pool.csv", index=False)
    return frame.assign(label=CLASSES[y])


def start(folder="run", **options):
    return Campaign.new(folder, "pool.csv", **{"id": "id", "classes": "a,b,c"} | options)


def label(campaign, pool, n, rounds=1):
    for _ in range(rounds):
        batch = campaign.next(n)
        campaign.add(batch.assign(label=pool.set_index("id").label[batch.id].to_numpy()))


def accuracy(campaign, pool):
    export = campaign.export()
    return (export.predicted == pool.label)[export.label.isna()].mean()


def wrong(pool):
    return pool.assign(label=pool.label.map({"a": "b", "b": "c", "c": "a"}), confidence=0.99)


def test_they_predict_from_no_labels_and_count_as_nobodys(pool, cli):
    campaign = start()
    batch = campaign.next(10)
    pool[["id", "label"]].assign(confidence=0.1).to_csv("gpt.csv", index=False)
    said = cli("campaign", "add", "run", "gpt.csv", "--machine", "gpt").stdout
    assert "Added 400 labels of the machine gpt. 10 rows are pending." in said
    status, export = campaign.status(), campaign.export()
    assert (status["labeled"], status["pending"], status["estimate"]) == (0, 10, None)
    assert (status["annotators"], status["classes"]) == ([], {"a": 0, "b": 0, "c": 0})
    assert export.label.isna().all()
    assert export.predicted.tolist() == pool.label.tolist()
    assert set(export.source) == {"model"}
    assert not set(campaign.next(10).id) & set(batch.id)


def test_the_status_judges_each_machine_on_the_held_out_rows(pool, cli):
    campaign = start(holdout=0.5)
    campaign.add(pool, machine="good")
    campaign.add(wrong(pool), machine="<bad>")
    label(campaign, pool, 40)
    assert campaign.status()["machines"] == [
        {"name": "good", "labels": 400, "held_out": 20, "agreement": 1},
        {"name": "<bad>", "labels": 400, "held_out": 20, "agreement": 0},
    ]
    assert campaign.status()["estimate"] == campaign.status()["curve"][-1]["estimate"] == 1
    assert "agrees with people on 100% of 20 held-out" in cli("campaign", "status", "run").stdout
    assert "machine &lt;bad&gt; has" in Path("run/status.html").read_text()


def test_adding_again_a_dry_run_and_undo(pool):
    campaign, changed = start(), pd.concat([wrong(pool)[:5], pool[5:]])
    assert campaign.add(pool, machine="gpt", dry_run=True)["answered"] == 400
    assert campaign.status()["machines"] == []
    campaign.add(pool, machine="gpt")
    assert campaign.add(pool, machine="GPT ")["known"] == 400
    assert campaign.add(changed, machine="gpt")["corrected"] == 5
    assert campaign.add(pool, machine="gpt")["outdated"] == 5
    assert campaign.export().predicted.tolist() == changed.label.tolist()
    assert "undone-3.csv with --machine gpt" in campaign.undo()
    assert campaign.export().predicted.tolist() == pool.label.tolist()
    campaign.undo()
    assert campaign.status()["machines"] == []
    campaign.add("run/undone-2.csv", "run/undone-3.csv", machine="gpt")
    assert campaign.export().predicted.tolist() == changed.label.tolist()


@pytest.mark.parametrize("identity", ["id", None])
def test_they_follow_their_rows_through_sorting_and_rounding(pool, identity):
    campaign = start(id=identity)
    campaign.add(pool, machine="gpt")
    moved = pool.sort_values("x")[50:].assign(later=1.5)
    moved.drop(columns="label").to_csv("pool.csv", index=False, float_format="%.15g")
    assert campaign.status()["machines"][0]["labels"] == 350
    assert campaign.export().predicted.tolist() == moved.label.tolist()


def test_they_work_for_a_matrix_and_without_a_list_of_classes(pool):
    campaign = Campaign.new("run", pool[["x", "y", "z"]].to_numpy())
    campaign.add(campaign.export().assign(label=pool.label), machine="gpt")
    assert campaign.export().predicted.tolist() == pool.label.tolist()


def test_a_label_that_no_person_has_used_is_no_class(pool):
    label(campaign := start(classes=None, model="logistic"), pool, 30)
    unsure = pool.label.where(pool.x < 0.5, "I cannot tell")
    campaign.add(pool.assign(label=unsure), machine="gpt")
    assert set(campaign.export().predicted.dropna()) == set(CLASSES)
    campaign.change(classes="a,b,c,I cannot tell")
    assert campaign.status()["machines"][0]["labels"] == len(pool)


def test_they_do_not_hide_that_the_pool_has_grown(pool):
    pool[:200].drop(columns="label").to_csv("pool.csv", index=False)
    campaign = start(holdout=0.5)
    label(campaign, pool, 20)
    campaign.add(pool[:200], machine="gpt")
    assert campaign.status()["scored_on"] == 10
    pool.drop(columns="label").to_csv("pool.csv", index=False)
    campaign.add(pool, machine="gpt")
    assert campaign.status()["scored_on"] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("r2,d,0.5", "'d' is not one of the classes"),
        ("r999,a,0.5", "no row of the pool fits"),
        ("r999,?,", "no row of the pool fits"),
        ("r2,a,1.5", "from 0 to 1, not '1.5'"),
        ("r2,a,-0.1", "from 0 to 1"),
        ("r2,a,high", "from 0 to 1"),
        ("r1,b,0.5", "another label in"),
    ],
)
def test_bad_input_names_its_line_and_adds_nothing(pool, line, message):
    campaign = start()
    Path("gpt.csv").write_text(f"id,answer,confidence\nr1,a,0.9\n{line}\n")
    with pytest.raises(InputError, match=r"gpt\.csv.*line 3") as raised:
        campaign.add(pool, "gpt.csv", machine="gpt")
    assert message in str(raised.value)
    assert campaign.status()["machines"] == []


def test_a_name_is_a_persons_or_a_machines(pool):
    campaign = start()
    campaign.add(pool[:5], annotator="Ann")
    campaign.add(pool, machine="gpt")
    with pytest.raises(InputError, match="an annotator's name"):
        campaign.add(pool, machine="ann")
    with pytest.raises(InputError, match="a machine's name"):
        campaign.next(5, annotator="GPT")
    with pytest.raises(InputError, match="a machine's name"):
        campaign.add(pool[5:9].assign(annotator="gpt"))


def test_rows_without_a_machines_label_are_predicted_from_the_others(pool):
    campaign = start()
    campaign.add(pool[:200], machine="gpt")
    assert (campaign.export().predicted == pool.label)[200:].mean() > 0.6


@pytest.mark.parametrize("model", ["logistic", "svm", "knn"])
def test_a_good_machine_helps_and_a_bad_one_is_overruled(pool, model):
    noise = pool.assign(label=np.random.default_rng(1).choice(CLASSES, 400), confidence=0.99)
    scores = {}
    for name, labels in {"none": None, "good": pool, "noise": noise, "wrong": wrong(pool)}.items():
        campaign = start(name, model=model, strategy="random", holdout=0)
        if labels is not None:
            campaign.add(labels, machine=name)
        label(campaign, pool, 80)
        scores[name] = accuracy(campaign, pool)
    assert scores["good"] == 1 > scores["none"] + 0.2
    assert min(scores["noise"], scores["wrong"]) > scores["none"] - 0.04


def test_the_strategy_turns_to_the_rows_of_which_the_machine_is_unsure(pool):
    campaign, unsure = start(strategy="margin", holdout=0), pool.index % 4 == 0
    guesses = np.where(unsure, np.random.default_rng(1).choice(CLASSES, 400), pool.label)
    campaign.add(pool.assign(label=guesses, confidence=np.where(unsure, 0.3, 0.99)), machine="m")
    campaign.add(pool[:30])
    assert campaign.next(20).id.isin(pool.id[unsure]).all()
    campaign.change(strategy="egl")  # It reads the weights of the model itself.
    assert len(campaign.next(5)) == 5


@pytest.mark.parametrize("model", ["ridge", "gaussian_process"])
def test_numbers_are_recalibrated_and_nonsense_is_ignored(pool, model):
    rng = np.random.default_rng(1)
    pool["label"] = 10 * pool.x + rng.normal(0, 5, 400)
    errors = {}
    machines = {"none": None, "shifted": 2 * pool.label + 50, "wild": rng.normal(0, 1e4, 400)}
    for name, labels in machines.items():
        campaign = start(name, classes=None, task="regression", model=model, strategy="random")
        if labels is not None:
            campaign.add(pool.assign(label=labels), machine=name)
            assert np.allclose(campaign.export().predicted, labels)
        label(campaign, pool, 60)
        errors[name] = (campaign.export().predicted - pool.label).abs().mean()
    assert errors["shifted"] < errors["none"] / 4
    assert errors["wild"] < 1.1 * errors["none"]
    assert campaign.status()["machines"][0]["agreement"] > 1000


def test_the_model_for_new_rows_needs_no_machine(pool, caplog):
    alone, helped = start("alone"), start("helped")
    helped.add(wrong(pool), machine="gpt")
    for campaign in alone, helped:
        campaign.add(pool[:50])
    model, rows = pickle.loads(pickle.dumps(helped.model())), pool[["x", "y", "z"]]
    assert np.array_equal(model.predict_proba(rows), alone.model().predict_proba(rows))
    assert "people's labels alone" in caplog.text


def test_held_out_rows_that_a_machine_left_out_do_not_speak_for_the_rest(pool):
    campaign = start(holdout=0.5)
    label(campaign, pool, 40)
    campaign.add(wrong(pool)[campaign.export().label.isna()], machine="gpt")
    assert (campaign.status()["scored_on"], campaign.status()["estimate"]) == (0, None)
    campaign.add(wrong(pool), machine="gpt")
    assert campaign.status()["scored_on"] == 20


def test_suggestions_spare_the_rows_that_measure_quality_and_some_others(pool):
    campaign = start(strategy="random")
    campaign.add(wrong(pool), machine="gpt")
    assert "albench_suggestion" not in campaign.next(5)
    batch = campaign.next(100, annotator="ann", suggestions="GPT")
    shown = batch.dropna(subset="albench_suggestion")
    assert shown.albench_suggestion.tolist() == wrong(pool).label[shown.albench_row].tolist()
    campaign.add(shown.assign(label="a"))
    assert campaign.status()["held_out"] == 0
    campaign.add(batch.assign(label="a"))
    assert campaign.status()["held_out"] == 20 < 100 - len(shown) - 5 < 45
    second = campaign.next(20, annotator="bob", overlap=1, suggestions="gpt")
    assert second.albench_suggestion.isna().all()
    with pytest.raises(InputError, match="Did you mean gpt"):
        campaign.next(5, suggestions="gptt")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_a_suggestion_is_never_read_back(pool, suffix):
    campaign, path = start(holdout=0), f"batch.{suffix}"
    campaign.add(pool, machine="gpt")
    campaign.next(6, path, suggestions="gpt")
    read = {"csv": pd.read_csv, "xlsx": pd.read_excel, "jsonl": partial(pd.read_json, lines=True)}
    batch = read[suffix](path)
    assert batch.albench_suggestion.tolist() == pool.label[batch.albench_row].tolist()
    with pytest.raises(InputError, match="none of its rows has a label"):
        campaign.add(path)
    with pytest.raises(InputError, match="no column of labels"):
        campaign.add(batch.drop(columns="label"))
    assert campaign.add(batch.assign(label=["a", *[None] * 5]))["pending"] == 5
    assert "albench_suggestion" not in campaign.export()


def test_label_studio_gets_suggestions_as_predictions(pool):
    campaign = start(holdout=0)
    campaign.add(pool, machine="gpt")
    campaign.next(3, "tasks.json", suggestions="gpt")
    for task in json.loads(Path("tasks.json").read_text()):
        (result,) = task["predictions"][0]["result"]
        assert result["value"] == {"choices": [pool.label[task["data"]["albench_row"]]]}
    with pytest.raises(InputError):
        campaign.add("tasks.json")
    assert campaign.status()["pending"] == 3
