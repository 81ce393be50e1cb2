import contextlib
import errno
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import albench
from albench.store import database

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def store(tmp_path):
    (tmp_path / "old").mkdir()
    return Path(shutil.copy(FORMATS / "1.sqlite", tmp_path / "old/runs.sqlite"))


def assert_whole(path):
    """The store of each format holds the same runs. Neither they nor the files may ever change."""
    results, expected = albench.load(path), json.loads((FORMATS / "1.json").read_text())
    for name, frame in expected.items():
        assert getattr(results, name)[list(frame)].to_dict("list") == frame


@pytest.mark.parametrize("number", range(1, database.FORMAT + 1))
def test_a_store_of_each_format_opens_whole_and_is_not_written_to(store, number):
    shutil.copy(FORMATS / f"{number}.sqlite", store).chmod(0o444)
    assert_whole(store.parent)
    assert store.read_bytes() == (FORMATS / f"{number}.sqlite").read_bytes()


def test_comparing_into_an_old_store_loses_none_of_its_runs(store, no_figures, caplog):
    caplog.set_level("INFO", "albench")
    keys = database.read_store(store).keys.values()
    albench.compare("moons(rows=60)", "margin", seeds=1, budget=12, jobs=1, out=store.parent)
    assert "2 to run again: an earlier release stored them" in caplog.text
    assert_whole(store.with_name("runs.format1.sqlite"))
    with database.open_store(store) as opened:
        assert all(opened.records(key) for key in keys)


def test_the_reports_of_an_old_store_are_rebuilt(cli, store, no_figures):
    assert cli("report", "old").exit_code == 1
    assert "Stopping rules" in (store.parent / "leaderboard.md").read_text(encoding="utf-8")


def sql(statement):
    def change(path):
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            db.execute(statement)

    return change


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (sql("PRAGMA user_version = 99"), "Upgrade albench"),
        (sql("PRAGMA application_id = 5"), "not an albench store"),
        (sql("DROP TABLE runs"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_text("not a database, " * 99), "damaged"),
    ],
)
@pytest.mark.parametrize("words", [["report", "old"], ["compare", "-d", "iris", "--out", "old"]])
def test_a_newer_or_damaged_store_is_refused_and_untouched(cli, store, damage, message, words):
    damage(store)
    before = store.read_bytes()
    refused = cli(*words)
    assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert store.read_bytes() == before


def test_a_changed_score_fails_its_checksum(store):
    sql("UPDATE runs SET scores = zeroblob(length(scores))")(store)
    with pytest.raises(albench.InputError, match="fails its checksum"):
        albench.load(store.parent)


def contents(path):
    found = database.read_store(path)
    fields = database.Record.__slots__
    with np.printoptions(threshold=10**6, precision=17):
        records = [(run, [getattr(one, n) for n in fields]) for run, one in found.records.items()]
        return repr((found.manifest, found.keys, found.maps, records))


def test_a_store_with_a_flipped_bit_is_refused_or_equal(store):
    whole, rng = (FORMATS / "2.sqlite").read_bytes(), np.random.default_rng(0)
    expected, refused = contents(shutil.copy(FORMATS / "2.sqlite", store)), 0
    # Most of a small store is empty space, where a flip would test nothing.
    in_use = np.flatnonzero(np.convolve(np.frombuffer(whole, np.uint8), np.ones(3), "same"))
    for position in [*range(100), *rng.choice(in_use, 400)]:
        flipped = bytearray(whole)
        flipped[position] ^= 1 << rng.integers(8)
        store.write_bytes(flipped)
        try:
            assert contents(store) == expected, position
        except (albench.InputError, OSError):
            refused += 1
    assert refused > 150


@pytest.mark.parametrize("table", ["manifest", "plan", "runs", "inputs", "maps"])
def test_a_lost_row_is_noticed(store, table):
    shutil.copy(FORMATS / "2.sqlite", store)
    sql(f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})")(store)
    with pytest.raises(albench.InputError, match="damaged"):
        albench.load(store)


def test_a_locked_store_is_not_called_damaged(store, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE_SECONDS", 0)
    with contextlib.closing(sqlite3.connect(store)) as browser:
        browser.execute("BEGIN EXCLUSIVE")
        with pytest.raises(albench.InputError, match="is locked"):
            albench.load(store)


def test_a_path_that_is_no_uri_opens(store):
    """That of a Windows share starts with two slashes, which a URI takes for a host."""
    folder = store.parent.rename(store.parent.with_name("50% #1"))
    assert_whole(Path(f"/{folder}") if str(folder).startswith("/") else folder)


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.slow
def test_a_file_system_with_no_flock(tmp_path, monkeypatch, no_figures, number):
    def refuse(*_):
        raise OSError(number, "no flock here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    for _ in range(2):
        albench.compare("iris", "margin", seeds=1, budget=12, jobs=1, out=tmp_path)
    assert len(albench.load(tmp_path).runs) == 2


class Unlucky(albench.Strategy):
    version = 1

    def query(self, state, n):
        Path("ready").stat()
        return state.unlabeled[-n:]


@pytest.mark.slow
def test_merging_again_keeps_what_was_retried(cli, no_figures):
    options = {"datasets": "iris", "strategies": Unlucky(), "seeds": 2, "budget": 12, "jobs": 1}
    for shard in (1, 2):
        albench.compare(**options, shard=f"{shard}/2", out=f"part{shard}")
    assert cli("report", "part1").exit_code == 1
    assert cli("report", "part1", "part2", "--out", "whole").exit_code == 1
    Path("ready").touch()
    retried = albench.compare(**options, out="whole", retry_failed=True)
    for folders in (["part1", "part2"], ["part1", "whole"], ["part2"]):
        assert cli("report", *folders, "--out", "whole").exit_code == 0
        assert albench.load("whole").curves.equals(retried.curves)
