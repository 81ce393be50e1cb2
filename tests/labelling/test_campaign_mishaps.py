"""What people do to a campaign by mistake, and figures that would mislead them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albench import Campaign, InputError


def rows(n, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 2)), columns=["a", "b"])
    return frame.round(6).assign(id=np.arange(1, n + 1))


def filled(batch):
    return batch.assign(label=np.where(batch.a.astype(float) > 0, "up", "down"))


def start(pool, folder="run", **options):
    pool.to_csv(f"{folder}.csv", index=False)
    return Campaign.new(folder, f"{folder}.csv", **{"strategy": "random"} | options)


@pytest.mark.parametrize("identity", ["id", None])
@pytest.mark.parametrize("names", [{}, {"a": "c", "b": "d"}])
def test_a_batch_of_another_pool_is_refused(cli, identity, names):
    columns = ["a", "b", "id"] if identity else ["a", "b"]
    batch = filled(start(rows(50)[columns], id=identity).next(10))
    other = start(rows(50, 1)[columns].rename(columns=names), "other", id=identity)
    with pytest.raises(InputError, match=r"batch of another pool|belongs to this campaign"):
        other.add(batch)
    assert other.status()["labeled"] == 0
    if names:
        batch.to_csv("batch.csv", index=False)
        options = ["--id", "id"] if identity else []
        done = cli("select", "other.csv", "-n", 1, "--labeled", "batch.csv", *options)
        assert "batch of another pool" in done.stderr


def test_rows_outside_the_pool_are_added_only_on_purpose(cli):
    campaign = start(rows(50)[["a", "b"]])
    further = filled(rows(4, 1)[["a", "b"]])
    with pytest.raises(InputError, match="--outside"):
        campaign.add(further)
    assert campaign.add(further, outside=True)["answered"] == 4
    assert campaign.add(further)["known"] == 4


def test_a_tools_own_ids_never_place_a_label(cli):
    campaign = start(rows(50), id="id")
    batch = filled(campaign.next(8))
    tool = {"id": range(1, 9), "annotator": 1, "annotation_id": range(8), "lead_time": 2.0}
    assert campaign.add(batch[["albench_row", "label"]].assign(**tool))["pending"] == 0


@pytest.mark.parametrize("numbers", [["albench_row"], []])
def test_batches_of_repeated_rows_count_once_however_the_pool_is_sorted_and_cut(cli, numbers):
    pool = rows(120)[["a", "b"]].round()
    campaign, batches = start(pool), []
    for turn in range(3):
        batches.append(filled(campaign.next(25))[[*numbers, "a", "b", "label"]])
        (pool := pool.sample(frac=1, random_state=turn)[5:]).to_csv("run.csv", index=False)
        assert campaign.add(batches[-1])["answered"] == 25 or not numbers
        for batch in batches:
            assert campaign.add(batch[::-1])["answered"] == 0


def test_a_file_saved_in_another_encoding_can_be_read(cli):
    pool = rows(30).assign(town=["Köln", "Graz"] * 15)
    campaign = start(pool, drop="id", delimiter=",")
    filled(campaign.next(10)).to_csv("batch.csv", index=False, encoding="cp1252", sep=";")
    done = cli("campaign", "add", "run", "batch.csv", "--encoding", "cp1252", "--delimiter", ";")
    assert "Added 10 labels. 0 rows are pending" in done.stdout
    pool.to_csv("run.csv", index=False, encoding="utf-16")
    assert cli("campaign", "change", "run", "--encoding", "utf-16").exit_code == 0
    assert campaign.export().label.count() == 10


def test_classes_can_be_named_later_but_not_twice(cli, caplog):
    campaign = start(rows(30), id="id")
    campaign.add(campaign.next(6).assign(label=["01", "1", "up"] * 2))
    assert "'01' and '1' are two classes" in caplog.text
    with pytest.raises(InputError, match="lacks labels that rows have: 1"):
        campaign.change(classes="01,up")
    campaign.change(classes="01,1,up")
    with pytest.raises(InputError, match="'UP' is read as the class 'up'"):
        campaign.add(new_classes=["UP"])
    with pytest.raises(InputError, match="keeps its target"):
        campaign.change(target="a")


def test_two_spellings_of_one_number_are_not_called_two_classes(cli, caplog):
    campaign = start(rows(30), id="id")
    campaign.add(campaign.next(6).assign(label=["1", "1.0", "0"] * 2))
    assert campaign.status()["classes"] == {"0": 2, "1": 4}
    assert "two classes" not in caplog.text


def test_a_half_filled_batch_is_not_replaced(cli):
    campaign = start(rows(30), id="id")
    campaign.next(2, "batch.csv").assign(label=["up", None]).to_csv("batch.csv", index=False)
    campaign.add("batch.csv")
    with pytest.raises(InputError, match="holds 1 pending row"):
        campaign.next(2, "batch.csv")
    campaign.release(1)
    campaign.next(2, "batch.csv")


def test_work_in_an_export_is_kept_and_can_be_added(cli):
    campaign = start(rows(30).assign(kind=None), id="id", target="kind")
    campaign.add(filled(campaign.next(10).drop(columns="kind")))
    words = "campaign", "export", "run", "--out", "all.csv", "--doubts", "doubts.csv"
    assert [cli(*words).exit_code for _ in range(2)] == [0, 0]
    filled(pd.read_csv("all.csv")).to_csv("all.csv", index=False)
    assert "has been edited since" in cli(*words).stderr
    assert campaign.add("all.csv")["answered"] == 20
    assert (
        "'predicted' is not a feature"
        in cli("campaign", "new", "again", "--pool", "all.csv").stderr
    )


def test_a_deleted_image_is_left_out_until_it_is_back(cli):
    image = pytest.importorskip("PIL.Image")
    Path("images").mkdir()
    for number in range(12):
        image.new("L", (4, 4), 20 * number).save(f"images/{number}.png")
    campaign = Campaign.new("run", "images", strategy="random")
    batch, pending = campaign.next(6), campaign.next(1)
    campaign.add(batch.assign(label=["light", "dark"] * 3))
    shutil.move(Path("images", batch.path[0]), "away.png")
    Path("images", pending.path[0]).unlink()
    assert (len(campaign.export()), campaign.status()["classes"]) == (10, {"dark": 3, "light": 2})
    shutil.move("away.png", Path("images", batch.path[0]))
    assert campaign.status()["labeled"] == 6


def test_one_answer_for_all_rows_is_the_pools_commonest_class(cli):
    pool = rows(400).assign(label=None)
    rare = pool.a > 1
    pool.loc[rare[rare].index[:45], "label"] = "rare"
    campaign = start(pool, id="id", holdout=1)
    batch = campaign.next(40)
    labels = np.where(batch.a.astype(float) > 1, "rare", "usual")
    campaign.add(batch.assign(label=labels))
    assert campaign.status()["no_model"] == pytest.approx((labels == "usual").mean())


def test_a_class_that_the_model_never_predicts_is_not_doubted_for_that(cli):
    pool = rows(300)
    chance = 1 / (1 + np.exp(3 - pool.a))
    labels = np.where(np.random.default_rng(1).random(300) < chance, "rare", "usual")
    campaign = start(pool.assign(label=labels), id="id")
    assert len(campaign.doubts()) < (labels == "rare").sum() / 2


def test_confidence_in_a_number_is_about_the_variance_that_is_explained(cli):
    pool = rows(400)
    noisy = pool.a + np.random.default_rng(1).normal(size=400)
    campaign = start(pool.assign(label=noisy[:300]), id="id", task="regression")
    assert campaign.export().confidence.mean() == pytest.approx(0.5, abs=0.1)


def test_the_loss_of_a_frames_index_is_told(cli, caplog):
    Campaign.new("run", rows(10)[::-1], id="id")
    assert "index is not kept" in caplog.text


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1", "mcc"])
def test_a_score_over_classes_waits_for_held_out_rows_of_each(cli, metric):
    pool = rows(400).assign(label=None)
    pool.loc[pool.a.nlargest(3).index, "label"] = "rare"
    campaign = start(pool, id="id", holdout=1, metric=metric)
    campaign.add(campaign.next(30).assign(label="usual"))
    status = campaign.status()
    assert (status["estimate"], status["no_model"]) == (None, None)
    assert "have none of: rare" in status["notes"][-1]


def test_a_search_quotes_a_bound_and_never_claims_to_have_found_all(cli):
    pool = rows(900).assign(label=None)
    pool.loc[:34, "label"] = "yes"
    campaign = start(pool, id="id", holdout=1, relevant="yes")
    campaign.add(campaign.next(50).assign(label="no"))
    assert campaign.status()["estimate"] < 0.85
    # With no hit among 50, Clopper and Pearson allow 7.1% of the 815 rows left, and 35/93 is 37.6%.
    assert "at least 37% of the yes rows" in cli("campaign", "status", "run").stdout


def test_a_search_hands_out_no_copy_of_a_record_while_others_are_left(cli):
    once = rows(40)
    pool = pd.concat([once, once]).assign(id=range(80))
    campaign = start(pool, id="id", relevant="up", strategy=None, holdout=0.5)
    handed_out = []
    for _ in range(4):
        campaign.add(batch := filled(campaign.next(10)))
        handed_out += batch.a.tolist()
    assert len(set(handed_out)) == 40
    assert len(campaign.next(50)) == 40
