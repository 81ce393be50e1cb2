"""Campaigns that earlier releases stored open whole. Each fixture is a dump of the log."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from albench import Campaign

FORMATS = Path(__file__).parent / "formats"


def restored(name, tmp_path):
    folder = Path(shutil.copytree(FORMATS / name, tmp_path / "old"))
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as log:
        log.executescript((folder / "campaign.sql").read_text(encoding="utf-8"))
    return Campaign(folder)


def test_the_first_campaign_of_format_one_opens_whole(tmp_path):
    status = restored("1", tmp_path).status()
    assert [status[key] for key in ("labeled", "pending", "skipped", "held_out")] == [9, 5, 1, 2]
    assert status["classes"] == {"down": 5, "flat": 1, "up": 3}
    assert status["model"] == "logistic"


@pytest.mark.parametrize("name", ["classes", "numbers", "search", "matrix"])
def test_a_campaign_of_the_release_gives_what_it_gave_then_and_goes_on(tmp_path, name):
    campaign = restored(f"0.2.0/{name}", tmp_path)
    expected = json.loads((campaign.folder / "expected.json").read_text(encoding="utf-8"))
    for _ in range(2):  # In its old format, and once a step has brought it up to date.
        status, export = campaign.status(), campaign.export()
        assert {key: status[key] for key in expected["status"]} == expected["status"]
        assert [[one["size"], one["pending"]] for one in status["batches"]] == expected["batches"]
        for column, key in (("label", "labels"), ("predicted", "predicted")):
            found = json.loads(export[column].to_json(orient="values"))
            assert found == pytest.approx(expected[key])
        assert len(campaign.next(3)) == 3
        campaign.undo()


def test_corrections_of_the_release_outlast_its_old_file(tmp_path):
    campaign = restored("0.2.0/classes", tmp_path)
    before = campaign.export().label
    assert campaign.add(campaign.folder / "one.csv", correct=True)["outdated"] == 3
    pd.testing.assert_series_equal(campaign.export().label, before)
