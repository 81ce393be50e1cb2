import json
import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import albench
from albench import Campaign, InputError
from tests.labelling.killing import forks, killed


def rows(n, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 2)).round(6), columns=["a", "b"])
    frame.insert(0, "id", [f"{seed}-{number:x}" for number in rng.permutation(n)])
    return frame


def truth(frame):
    return np.where(frame.a.astype(float) + 0.5 * frame.b.astype(float) > 0, "up", "down")


@pytest.fixture
def campaign(cli):
    rows(200).to_csv("pool.csv", index=False)
    return Campaign.new("run", "pool.csv", id="id", classes="up,down", strategy="margin")


def fill(path, labels=None):
    batch = pd.read_csv(path, dtype=str)
    batch.assign(label=truth(batch) if labels is None else labels).to_csv(path, index=False)
    return batch


def a_round(campaign, n=20):
    batch = campaign.next(n)
    campaign.add(batch.assign(label=truth(batch)))
    return batch


def log_of(folder="run"):
    with closing(sqlite3.connect(Path(folder, "campaign.sqlite"))) as log:
        return list(log.iterdump())


def test_the_five_steps_on_the_command_line(cli):
    rows(200).to_csv("pool.csv", index=False)
    assert cli("campaign", "new", "run", "--pool", "pool.csv", "--id", "id").exit_code == 0
    for _ in range(2):  # A batch that has been added may be replaced.
        assert cli("campaign", "next", "run", "-n", 20, "--out", "batch.csv").exit_code == 0
        fill("batch.csv")
        assert (
            "Added 20 labels. 0 rows are pending"
            in cli("campaign", "add", "run", "batch.csv").stdout
        )
    status = json.loads(cli("campaign", "status", "run", "--json").stdout)
    assert (status["labeled"], status["pending"], status["skipped"]) == (40, 0, 0)
    assert status["low"] < status["estimate"] <= status["high"]
    assert [point["labeled"] for point in status["curve"]] == [20, 40]
    assert status["rules"] == []
    assert "costs 20% of each batch" in cli("campaign", "status", "run").stdout
    assert cli("campaign", "export", "run", "--out", "all.csv").exit_code == 0
    export = pd.read_csv("all.csv")
    assert export.columns.tolist() == ["id", "a", "b", "label", "predicted", "confidence", "source"]
    assert (export.label.isna() == export.predicted.notna()).all()
    assert (export.label.dropna() == truth(export.dropna(subset="label"))).all()
    assert (export.label.fillna(export.predicted) == truth(export)).mean() > 0.9


def test_the_exported_model_is_scikit_learns_on_the_labels_that_are_not_held_out(campaign):
    campaign.change(model="logistic")
    for _ in range(3):
        a_round(campaign)
    export, new = campaign.export(all_labels=True), rows(30, seed=1)
    X, known = export[["a", "b"]].astype(float), export.label.notna()
    scaler = StandardScaler().fit(X)
    peer = LogisticRegression(tol=1e-10).fit(scaler.transform(X[known]), export.label[known])
    expected = make_pipeline(scaler, peer).predict_proba
    np.testing.assert_allclose(
        export.confidence[~known], expected(X[~known]).max(axis=1), atol=2e-4
    )
    model = campaign.model(all_labels=True)
    np.testing.assert_allclose(model.predict_proba(new), expected(new[["a", "b"]]), atol=1e-4)
    assert model.classes_.tolist() == ["down", "up"]
    assert (model.predict(new[["b", "a"]]) == model.predict(new[["a", "b"]].to_numpy())).all()
    assert not campaign.export().confidence.equals(export.confidence)


def test_with_nothing_held_out_a_batch_is_selects_and_the_next_goes_on_from_it(cli):
    frame = rows(200)[["a", "b"]]
    campaign = Campaign.new("run", frame, holdout=0, strategy="ise")
    two_labellers = [*campaign.next(5).albench_row, *campaign.next(7).albench_row]
    assert two_labellers == albench.select(frame, 12, "ise").tolist()
    assert campaign.status()["estimate"] is None


def test_pending_and_skipped_rows_go_to_nobody_until_they_are_released(campaign):
    first, second = campaign.next(90, "one.csv"), campaign.next(90, "two.csv")
    fill("one.csv", ["?", "skip", None, *truth(first)[3:]])
    assert campaign.add("one.csv") | {"known": 0} == {
        "answered": 87, "corrected": 0, "skipped": 2, "known": 0, "outdated": 0, "pending": 91,
        "disputed": 0
    }  # fmt: skip
    assert len({*first.id, *second.id, *campaign.next(50).id}) == 200
    with pytest.raises(InputError, match="every row is labelled, pending or skipped"):
        campaign.next(1)
    assert campaign.release(1) == 1
    assert campaign.release(skipped=True) == 2
    assert set(campaign.next(9).id) == set(first.id[:3])


def test_adding_a_file_twice_changes_nothing(campaign):
    batch = campaign.next(10, "one.csv")
    fill("one.csv", ["?", *truth(batch)[1:]])
    campaign.add("one.csv")
    campaign.release(skipped=True)
    before = log_of()
    assert campaign.add("one.csv", shutil.copy("one.csv", "copy.csv"))["answered"] == 0
    assert log_of() == before


def test_a_class_is_added_only_on_purpose(campaign):
    campaign.next(3, "one.csv")
    fill("one.csv", ["up", "dwon", "flat"])
    before = log_of()
    with pytest.raises(
        InputError, match=r"'dwon' is not one of the classes \(the nearest is 'down'"
    ):
        campaign.add("one.csv", new_classes=["flat"])
    assert log_of() == before
    fill("one.csv", ["up", "down", "flat"])
    campaign.add("one.csv", new_classes=["flat"])
    assert campaign.status()["classes"] == {"down": 1, "flat": 1, "up": 1}


@pytest.mark.parametrize("identity", ["id", None])
def test_labels_follow_their_rows_through_edits_between_any_steps(cli, identity):
    pool = rows(100) if identity else rows(100).drop(columns="id")
    pool.to_csv("pool.csv", index=False)
    campaign = Campaign.new("run", "pool.csv", id=identity, strategy="margin")
    first, second = a_round(campaign), campaign.next(20, "two.csv")
    gone = [int(first.albench_row[0]), int(second.albench_row[0])]
    pool = pd.concat([pool.drop(index=gone), rows(50, 1)[pool.columns]]).sort_values("b")
    pool.assign(c=1.0).to_csv("pool.csv", index=False)
    fill("two.csv")
    assert campaign.add("two.csv")["pending"] == 0
    export = campaign.export()
    assert (len(export), export.label.count(), campaign.status()["labeled"]) == (148, 38, 40)
    assert (export.label.dropna() == truth(export.dropna(subset="label"))).all()
    assert not set(campaign.next(110).a) & {*first.a, *second.a}


def test_labels_typed_into_the_pool_are_taken_in(cli):
    pool = rows(50).assign(kind=["up", "down", *[None] * 48])
    pool.to_csv("pool.csv", index=False)
    campaign = Campaign.new("run", "pool.csv", id="id", target="kind")
    pool.assign(kind=["up", "down", "up", *[None] * 47]).to_csv("pool.csv", index=False)
    assert campaign.status()["classes"] == {"down": 1, "up": 2}
    pool.assign(kind=["down", *[None] * 49]).to_csv("pool.csv", index=False)
    assert campaign.status()["classes"] == {"down": 2, "up": 1}
    pool.to_csv("pool.csv", index=False)
    assert campaign.status()["classes"] == {"down": 1, "up": 2}
    campaign.add(pool[:1].assign(kind="down"), correct=True)
    pool[::-1].to_csv("pool.csv", index=False)
    assert campaign.status()["classes"] == {"down": 2, "up": 1}


def test_rows_drawn_before_the_pool_grew_do_not_speak_for_it(campaign):
    a_round(campaign, 50)
    assert campaign.status()["scored_on"] == 10
    pd.concat([rows(200), rows(200, 1)]).to_csv("pool.csv", index=False)
    status = campaign.status()
    assert status["estimate"] is None
    assert any("The pool has grown" in note for note in status["notes"])
    a_round(campaign, 50)
    assert campaign.status()["scored_on"] == 10


def test_it_can_be_moved_alone_or_with_its_pool(campaign):
    a_round(campaign)
    expected = campaign.export()
    Path("far/away").mkdir(parents=True)
    shutil.move("run", "far/away/run")
    assert Campaign("far/away/run").export().equals(expected)
    shutil.move("pool.csv", "far/away/pool.csv")
    assert Campaign("far/away/run").export().equals(expected)
    shutil.move("far/away/pool.csv", "renamed.csv")
    with pytest.raises(InputError, match=r"change .*run --pool"):
        Campaign("far/away/run").export()
    Campaign("far/away/run").change(pool="renamed.csv", holdout=0.5)
    assert Campaign("far/away/run").status()["holdout"] == 0.5


def test_no_file_with_work_in_it_is_replaced(campaign):
    campaign.next(5, "one.csv")
    for attempt in (
        lambda: campaign.next(5, "one.csv"),
        lambda: campaign.next(5, "pool.csv", force=True),
        lambda: campaign.export("one.csv"),
        lambda: Campaign.new("run", "pool.csv"),
    ):
        with pytest.raises(InputError, match=r"exists|is an input|already"):
            attempt()
    campaign.export("all.csv")
    campaign.export("all.csv")
    assert campaign.status()["pending"] == 5


def test_a_campaign_that_cannot_start_leaves_nothing(cli):
    for options in (
        {"id": "none"},
        {"strategy": "nope"},
        {"holdout": 20},
        {"metric": "ise"},
        {"model": LogisticRegression()},
        {"relevant": "c", "classes": "a,b"},
    ):
        with pytest.raises(InputError):
            Campaign.new("run", rows(20), **options)
        assert not Path("run").exists()


def test_the_log_is_append_only_and_a_later_format_is_refused(campaign):
    a_round(campaign)
    with closing(sqlite3.connect("run/campaign.sqlite")) as log:
        for statement in ("DELETE FROM events", "UPDATE items SET number = 0"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                log.execute(statement)
        log.rollback()
        log.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade albench"):
        campaign.status()


def test_a_flipped_label_is_the_one_most_doubted(campaign, cli):
    batch = campaign.next(60)
    labels, flipped = truth(batch), int(batch.a.astype(float).argmax())
    labels[flipped] = "down"
    campaign.add(batch.assign(label=labels))
    done = cli("campaign", "export", "run", "--out", "all.csv", "--doubts", "doubts.csv")
    assert (
        f"may be wrong:\n  id {batch.id[flipped]} is labelled down, and predicted up" in done.stdout
    )
    fill("doubts.csv")
    assert campaign.add("doubts.csv", correct=True)["corrected"] == 1


def test_regression_and_search_have_their_own_estimates(cli):
    frame = rows(400)[["a", "b"]]
    numbers = Campaign.new("numbers", frame, task="regression")
    search = Campaign.new("search", frame, relevant="rare")
    for _ in range(3):
        batch = numbers.next(25)
        numbers.add(batch.assign(label=3 * batch.a + np.sin(9 * batch.b)))
        batch = search.next(25)
        search.add(batch.assign(label=np.where(batch.a > 1.3, "rare", "usual")))
    export, status = numbers.export().dropna(subset="predicted"), numbers.status()
    error = (export.predicted - 3 * export.a - np.sin(9 * export.b)).abs().mean()
    assert status["metric"] == "mae"
    assert 0.2 < status["low"] < error < status["high"] < status["no_model"]
    status = search.status()
    share = status["classes"]["rare"] / (frame.a > 1.3).sum()
    assert status["low"] <= share <= status["high"]
    assert share > 0.8
    assert status["curve"][-1]["found"] == status["classes"]["rare"]


def test_users_text_stays_text(cli):
    nasty = ['=HYPERLINK("x")', "+SUM(A1)", "@cmd", "<b>bold</b>", "-1.5e3"]
    pd.DataFrame({"=name": nasty * 2, "x": np.arange(10) / 4}).to_csv("pool.csv", index=False)
    campaign = Campaign.new(
        "<i>run" if os.name == "posix" else "run", "pool.csv", classes=nasty[:4]
    )
    campaign.next(5, "one.xlsx")
    assert {
        cell.data_type for row in openpyxl.load_workbook("one.xlsx")["rows"] for cell in row
    } == {"s", "n"}
    campaign.release()
    campaign.next(10, "two.csv")
    batch = pd.read_csv("two.csv", dtype=str)
    assert set(batch["'=name"]) == {*(f"'{cell}" for cell in nasty[:3]), *nasty[3:]}
    batch.assign(label=[nasty[3], nasty[0]] * 5).to_csv("two.csv", index=False)
    assert campaign.add("two.csv")["pending"] == 0
    campaign.status()
    page = (campaign.folder / "status.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;bold" in page
    assert "<b>bold" not in page
    assert "<i>" not in page


@forks
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_moment_leaves_all_of_a_step_or_none(campaign):
    def run(step, check):
        for call in range(100):
            killed(step, call)
            if check(campaign.add(new_classes=["up"])["pending"]):
                return call
        raise AssertionError

    def handed_out(pending):
        assert (pending, Path("one.csv").exists()) in [(0, False), (3, True)]
        return pending

    assert run(lambda: campaign.next(3, "one.csv"), handed_out) > 10
    fill("one.csv")
    assert run(lambda: campaign.add("one.csv"), lambda pending: {3: False, 0: True}[pending]) > 8


@forks
@pytest.mark.filterwarnings("ignore:.*fork")
def test_two_commands_at_once_share_no_row(campaign):
    a_round(campaign)
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=campaign.next, args=(30, f"{n}.csv")) for n in range(3)]
    for act in ("start", "join"):
        for child in children:
            getattr(child, act)()
    assert pd.concat(pd.read_csv(f"{n}.csv") for n in range(3)).id.nunique() == 90
    assert campaign.status()["pending"] == 90
