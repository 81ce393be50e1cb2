"""The status's advice and its scores by class, and predictions for new files."""

import logging
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import albench
from albench import InputError
from albench.cli.campaign import campaign as commands


def two_clouds(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(["left", "right"], size)
    rows = pd.DataFrame(rng.normal(size=(size, 2)).round(4), columns=["a", "b"])
    return rows.assign(a=rows.a + 8 * (truth == "right")), truth


def labelled(folder, pool, truth, sizes, **options):
    options = {"strategy": "random", "model": "logistic", "holdout": 0.5} | options
    campaign = albench.Campaign.new(folder, pool, **options)
    for size in sizes:
        batch = campaign.next(size)
        campaign.add(batch.assign(label=truth[batch.albench_row]))
    return campaign


def command_of(status):
    return shlex.split(status["advice"].partition(": albench campaign ")[2])


def test_the_advised_commands_run_in_a_folder_with_an_awkward_name(tmp_path):
    pool, truth = two_clouds(400)
    campaign = labelled(tmp_path / "it's <b>$HOME", pool, truth, [])
    assert CliRunner().invoke(commands, command_of(campaign.status())).exit_code == 0
    verb, folder, file = command_of(campaign.status())
    assert (verb, folder) == ("add", str(campaign.folder))
    assert len(pd.read_parquet(file)) == 50
    assert "<b>$HOME" not in (campaign.folder / "status.html").read_text()


def test_a_flat_curve_ends_a_campaign_only_once_enough_rows_show_it(tmp_path):
    pool, truth = two_clouds(600)
    assert command_of(labelled(tmp_path / "1", pool, truth, [20, 20]).status())[0] == "next"
    status = labelled(tmp_path / "2", pool, truth, [50, 50]).status()
    assert command_of(status)[0] == "export"
    assert not status["done"]


def test_a_curve_that_climbs_does_not_end_it(tmp_path):
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(1000, 40))
    truth = np.where(pool.sum(axis=1) > 0, "up", "down")
    assert command_of(labelled(tmp_path, pool, truth, [80, 80]).status())[0] == "next"


def test_each_class_has_precision_and_recall_or_too_few_rows(tmp_path):
    pool, truth = two_clouds(300)
    pool["a"] += np.random.default_rng(1).normal(0, 4, 300).round(4)
    truth[:8] = "odd"
    campaign = labelled(tmp_path, pool, truth, [60], holdout=0, classes="left,right,odd")
    campaign.change(holdout=1)
    batch = campaign.next(100)
    predicted = campaign.export().predicted[batch.albench_row].to_numpy()
    campaign.add(batch.assign(label=(held_out := truth[batch.albench_row])))
    found = {one["class"]: one for one in campaign.status()["by_class"]}
    assert found["left"]["precision"] == np.mean(held_out[predicted == "left"] == "left")
    assert found["left"]["recall"] == np.mean(predicted[held_out == "left"] == "left")
    assert found["odd"]["recall"] is None
    assert "too few rows" in (tmp_path / "status.html").read_text()


@pytest.fixture
def without_pool(tmp_path):
    """A campaign on texts, numbers and categories; new rows; and what it said with its pool."""
    rows, truth = two_clouds(130)
    rows["kind"] = np.random.default_rng(0).choice(["x", "y", "007"], 130)
    rows["text"] = [f"a note from the {side} side, number {n}" for n, side in enumerate(truth)]
    rows[:120].to_csv(tmp_path / "pool.csv", index=False)
    campaign = labelled(tmp_path / "job", tmp_path / "pool.csv", truth, [30], embed="text")
    expected = campaign.model().predict_proba(rows[120:]).max(axis=1)
    (tmp_path / "pool.csv").unlink()
    shutil.copytree(tmp_path / "job", tmp_path / "sent")
    shutil.rmtree(tmp_path / "job")
    return albench.Campaign(tmp_path / "sent"), rows[120:], truth[120:], expected


def test_predict_needs_no_pool(without_pool, tmp_path, caplog):
    campaign, rows, truth, expected = without_pool
    rows.assign(month="May").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    with caplog.at_level(logging.WARNING, "albench"):
        campaign.predict(tmp_path / "new.csv", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.columns.tolist() == ["month", "text", "kind", "b", "a", "predicted", "confidence"]
    assert out.predicted.tolist() == truth.tolist()
    assert out.confidence.to_numpy() == pytest.approx(expected, abs=1e-4)
    assert "columns that the pool lacks (month)" in caplog.text


def test_predict_names_a_missing_column_and_replaces_no_input(without_pool, tmp_path):
    campaign, rows, *_ = without_pool
    with pytest.raises(InputError, match=r"lacks the pool's columns b,.*It has bee instead"):
        campaign.predict(rows.rename(columns={"b": "bee"}))
    rows.to_csv(new := tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match="never overwritten"):
        campaign.predict(new, new, force=True)


def test_predict_on_a_matrix_refuses_another_width(tmp_path):
    pool, truth = two_clouds(100)
    campaign = labelled(tmp_path, pool.to_numpy(), truth, [30])
    assert campaign.predict(pool.to_numpy()[:9]).predicted.tolist() == truth[:9].tolist()
    for width in (1, 3):
        with pytest.raises(InputError, match="and the pool has 2"):
            campaign.predict(np.ones((4, width)))


def test_predict_outlasts_a_folder_of_images(tmp_path):
    rng, truth = np.random.default_rng(0), np.array(["dark", "light"] * 10)
    for name in ("pool", "new"):
        (tmp_path / name).mkdir()
        for row, shade in enumerate(truth):
            pixels = rng.integers(50, size=(8, 8)) + 200 * (shade == "light")
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / name / f"{row:02}.png")
    campaign = labelled(tmp_path / "job", tmp_path / "pool", truth, [12], holdout=0)
    shutil.rmtree(tmp_path / "pool")
    assert campaign.predict(tmp_path / "new").predicted.tolist() == truth.tolist()


def test_classes_that_are_whole_numbers_are_exported_as_whole_numbers(tmp_path):
    pool = pd.DataFrame({"x": np.linspace(-1, 1, 30) ** 3})
    campaign = albench.Campaign.new(tmp_path / "run", pool, classes="0,1", model="logistic")
    batch = campaign.next(12)
    campaign.add(batch.assign(label=np.where(batch.x > 0, "1", "0")))
    export = campaign.export()
    assert set(map(repr, [*export.label, *export.predicted])) == {"0", "1", "None"}
