"""The stores that a release wrote open whole."""

import shutil

import pytest

import albench
from albench.api import publishing
from tests.release import RELEASES, recording, stores

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
STORES = [
    pytest.param(release, file.stem, id=f"{release.name}-{file.stem}")
    for release in RELEASES
    for file in sorted(release.glob("stores/*.sqlite"))
]


def copied(release, name, tmp_path):
    """Opening a store may migrate it, so the committed file is never opened."""
    (tmp_path / name).mkdir()
    shutil.copy(release / "stores" / f"{name}.sqlite", tmp_path / name / "runs.sqlite")
    return tmp_path / name


def cut_to(found, recorded):
    """``found`` without the keys that were added since."""
    if isinstance(recorded, dict):
        return {key: cut_to(found[key], part) for key, part in recorded.items() if key in found}
    return found


def assert_whole(results, recorded):
    found = cut_to(stores.contents(results), recorded)
    for name in ("runs", "curves", "queries", "stops", "manifest"):
        assert found[name] == recorded[name]
    for column, values in recorded["envelope"].items():
        assert found["envelope"][column] == pytest.approx(values)


@pytest.mark.parametrize(("release", "name"), STORES)
def test_a_store_opens_whole(release, name, tmp_path):
    folder, recorded = copied(release, name, tmp_path), recording(release, "stores")[name]
    assert_whole(albench.load(folder), recorded)
    again = albench.load(folder)
    assert_whole(again, recorded)
    if name not in stores.SHARDS:
        finished = again.runs[again.runs.status == "ok"]
        assert set(finished.strategy) <= set(again.leaderboard.strategy)
        assert "random" in repr(again)


@each_release
def test_shards_merge(release, tmp_path):
    merged = albench.load(*(copied(release, name, tmp_path) for name in stores.SHARDS))
    assert_whole(merged, recording(release, "stores")["merged"])


@each_release
def test_the_report_is_rebuilt(release, tmp_path, cli):
    folder = copied(release, "failures", tmp_path)
    assert cli("report", folder).exit_code == 1
    assert "margin" in (folder / "leaderboard.csv").read_text(encoding="utf-8")
    assert_whole(albench.load(folder), recording(release, "stores")["failures"])


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
def test_published_runs_open_whole_and_stand_in(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stores.write_files(tmp_path)
    shutil.copytree(release / "published", "published")
    results = albench.compare(suite="lab.toml", strategies="entropy", jobs=1)
    recorded = recording(release, "stores")["suite"]
    assert results.manifest["published"] == recorded["manifest"]["published"]
    assert results.manifest["published"]["last"] == "A. Author"
    found = cut_to(stores.contents(results), recorded)
    assert found["queries"] == recorded["queries"]
    assert found["curves"]["value"] == pytest.approx(recorded["curves"]["value"])


def test_an_entry_of_an_earlier_release_is_tied_to_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stores.write_files(tmp_path)
    shutil.copytree(RELEASES[1] / "published", "published")
    shown = repr(albench.compare(suite="lab.toml", jobs=1))
    assert "by A. Author (no version, source dd94c5013f508f9a)" in shown
    (tmp_path / "last.py").write_text(stores.PLUGIN + "# Edited.\n")
    (line,), agree = publishing.verify("lab.toml", {"strategies": "last", "plugins": "last.py"})
    assert (agree, line.endswith("not dd94c5013f508f9a.")) == (False, True)
