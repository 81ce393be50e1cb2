"""Whole campaigns with the goal --max-error."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

import albench
from albench import InputError

SIZE = 500


def rows_and_truth(size=SIZE, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    pool = pd.DataFrame(rng.normal(size=(size, 2)).round(4), columns=["a", "b"])
    pool.insert(0, "id", [f"r{seed}-{row}" for row in range(size)])
    truth = np.where(pool.a + noise * rng.normal(size=size) > 0, "high", "low")
    return pool, pd.Series(truth, pool.id)


POOL, TRUTH = rows_and_truth()


def start(folder, pool=POOL, **options):
    folder.mkdir(exist_ok=True)
    pool.to_csv(folder / "pool.csv", index=False)
    options = {"max_error": 0.05, "model": "logistic", "strategy": "random"} | options
    return albench.Campaign.new(folder / "job", folder / "pool.csv", id="id", **options)


def answer(campaign, batch, truth=TRUTH):
    campaign.add(batch.assign(label=truth[batch.id].to_numpy()))


def finish(campaign, truth=TRUTH):
    labelled = 0
    while len(batch := campaign.next(60)):
        answer(campaign, batch, truth)
        labelled += len(batch)
    return labelled


def wrong_share(campaign, truth=TRUTH):
    export = campaign.export()
    return np.mean(export.label.fillna(export.predicted).to_numpy() != truth[export.id].to_numpy())


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    finish(start(folder := tmp_path_factory.mktemp("finished")))
    return folder


@pytest.fixture
def finished(finished_once, tmp_path):
    shutil.copytree(finished_once, tmp_path, dirs_exist_ok=True)
    campaign = albench.Campaign(tmp_path / "job")
    campaign.change(pool=tmp_path / "pool.csv")
    return campaign


def test_a_campaign_ends_with_a_label_for_every_row_and_a_certificate(finished):
    status, export = finished.status(), finished.export()
    by_model = int((export.source == "model").sum())
    assert status["done"]
    assert shlex.split(status["advice"].split(": ")[-1])[:3] == ["albench", "campaign", "export"]
    assert by_model == export.predicted.count() == SIZE - export.label.count() > SIZE / 2
    assert wrong_share(finished) <= 0.05
    text = (finished.folder / "certificate.txt").read_text()
    assert f"Labelled by the model: {by_model}" in text
    assert "unlike the label that the same people would give" in text
    files = set(finished.folder.iterdir())
    assert finished.next(10).columns.tolist() == ["albench_row", "id", "a", "b", "label"]
    assert set(finished.folder.iterdir()) == files


def test_the_export_keeps_the_certified_labels_when_the_model_changes(finished):
    before = finished.export()
    finished.change(model="knn")
    finished.add(POOL[["id"]].assign(label="low"), machine="lazy")
    pd.testing.assert_frame_equal(finished.export(all_labels=True), before)
    assert finished.status()["done"]


def test_sorting_the_pool_or_giving_it_a_column_changes_nothing(finished, tmp_path):
    before = finished.export().set_index("id")
    POOL.sort_values("b").assign(c=1.5).to_csv(tmp_path / "pool.csv", index=False)
    assert finished.status()["done"]
    assert finished.export().set_index("id").predicted[before.index].equals(before.predicted)


@pytest.mark.parametrize("label", ["low", "?"])
def test_corrected_or_withdrawn_labels_take_the_certificate_back(finished, label):
    assert finished.status()["done"]
    sure = finished.export()[POOL.a > 0.8].query("label == 'high'")
    finished.add(sure[["id"]].assign(label=label), correct=True)
    assert not finished.status()["done"]
    assert not (finished.folder / "certificate.txt").exists()
    finished.undo()
    assert finished.status()["done"]


def test_a_disputed_row_of_the_audit_counts_as_wrong(finished):
    sure = finished.export()[POOL.a > 0.8].query("label == 'high'")[["id"]]
    for name, label in {"ann": "high", "bo": "high", "cy": "low"}.items():
        finished.add(sure.assign(label=label), annotator=name)
    assert not finished.status()["done"]


def test_rows_that_are_new_or_edited_are_not_covered(finished, tmp_path):
    export = finished.export()
    edited = export.id[export.source == "model"][:40]
    pool = POOL.assign(a=np.where(POOL.id.isin(edited), -POOL.a, POOL.a))
    pool.to_csv(tmp_path / "pool.csv", index=False)
    assert not finished.status()["done"]
    assert set(finished.next(20).id) <= set(edited)


def test_a_pool_that_doubles_gets_a_second_audit(finished, tmp_path):
    more, truth = rows_and_truth(2 * SIZE, seed=1)
    truth = pd.concat([TRUTH, truth])
    pd.concat([POOL, more]).to_csv(tmp_path / "pool.csv", index=False)
    assert not finished.status()["done"]
    assert finish(finished, truth) < SIZE
    assert wrong_share(finished, truth) <= 0.05
    assert "Audits drawn: 2" in finished.status()["certificate"]


@pytest.mark.parametrize("stricter", [{"max_error": 0.02}, {"confidence": 0.99}])
def test_a_stricter_goal_needs_more_labels(finished, stricter):
    finished.change(**stricter)
    assert not finished.status()["done"]
    assert finish(finished) > 0
    assert wrong_share(finished) <= stricter.get("max_error", 0.05)


def test_undoing_batches_does_not_draw_the_audit_again(finished):
    before = finished.export()
    finished.undo()
    while "audit is under way" not in finished.status()["progress"]:
        finished.undo()
    while finished.status()["scored_on"] > 5:
        finished.undo()
    finished.undo()
    finish(finished)
    assert "Audits drawn: 1" in finished.status()["certificate"]
    assert finished.export().predicted.equals(before.predicted)


def test_the_goal_waits_for_pending_rows(tmp_path):
    campaign = start(tmp_path)
    while "audit is under way" not in campaign.status()["progress"]:
        answer(campaign, campaign.next(25))
    late = campaign.next(SIZE)
    with pytest.raises(InputError, match="pending"):
        campaign.next(10)
    status = campaign.status()
    assert not status["done"]
    assert "campaign add" in status["advice"]
    answer(campaign, late)
    finish(campaign)
    assert wrong_share(campaign) <= 0.05


def test_too_many_skips_are_named_as_the_obstacle(tmp_path):
    campaign = start(tmp_path)
    campaign.add(campaign.next(30).assign(label="?"))
    assert campaign.status()["advice"].endswith("--skipped")


def test_a_goal_that_needs_nearly_every_row_is_said_so_early(tmp_path):
    assert "even a perfect model" in start(tmp_path / "1", max_error=0.001).status()["advice"]
    pool, truth = rows_and_truth(noise=100)
    campaign = start(tmp_path / "2", pool, max_error=0.02)
    answer(campaign, campaign.next(60), truth)
    assert "Unless the model improves" in campaign.status()["advice"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_error": 5}, "above 0 and below 1"),
        ({"max_error": float("nan")}, "above 0 and below 1"),
        ({"confidence": 1}, "--confidence"),
        ({"task": "regression", "model": None}, "needs classes"),
        ({"relevant": "high"}, "goal of a search"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        start(tmp_path, **options)


def test_the_certificate_tells_unanswered_rows_of_the_audit_from_wrong_ones(finished):
    def counts():
        lines = re.findall(r"^- (.*): (\d+)$", finished.status()["certificate"], re.M)
        return {name: int(count) for name, count in lines}

    finished.change(max_error=0.1)
    before, export = counts(), finished.export()
    surest = export.dropna(subset="label").sort_values("a").tail(1)[["id"]]
    finished.add(surest.assign(label="?"), correct=True)
    changes = {name: count - before[name] for name, count in counts().items()}
    assert changes["Of those, found wrong"] <= 0
    assert changes["Drawn for the audit but unanswered, counted as wrong"] == 1
