import contextlib
import logging
import multiprocessing
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import psutil
import pytest

import albench
from tests.execution.conftest import SMALL, assert_same, wait_until
from tests.samples import blobs

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
SLOW = shlex.split("compare -d iris -s faulty --plugin faults.py --budget 14 --out out")


@pytest.fixture
def due(tmp_path, caplog, monkeypatch):
    """Runs a comparison into one folder, and tells how many runs were not stored yet."""
    monkeypatch.setattr("albench.report.folder.write_reports", lambda *_: None)
    caplog.set_level(logging.INFO, "albench")

    def count(**options):
        albench.compare(**{**SMALL, "jobs": 1, "out": tmp_path / "out", **options})
        return int(re.findall(r"(\d+) to run", caplog.text)[-1])

    return count


def stored(folder):
    if not (folder / "runs.sqlite").exists():
        return 0
    with contextlib.closing(sqlite3.connect(folder / "runs.sqlite")) as db:
        ready = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone()
        return db.execute("SELECT count(*) FROM runs").fetchone()[0] if ready else 0


def without_waiting(faults, seeds):
    """What the command SLOW must give."""
    with mock.patch("time.sleep"):
        return albench.compare("iris", "faulty", plugins=faults, budget=14, seeds=seeds, jobs=1)


def test_only_what_is_new_runs(due, tmp_path, reference):
    assert due(seeds=2, strategies="qbc", datasets="iris") == 4
    assert due(seeds=2, strategies=["qbc(size=5)", "ise"], datasets="iris") == 2
    assert due() == 18
    assert due() == 0
    assert due(budget=15) == 24
    assert due() == 0
    assert_same(albench.load(tmp_path / "out"), reference)


def test_an_edited_plugin_or_file_runs_again(due, tmp_path, faults):
    X, y = blobs(40)
    options = {"datasets": tmp_path / "t.csv", "strategies": "faulty(how=fine)", "plugins": faults}
    np.savetxt(tmp_path / "t.csv", np.column_stack([X, y]), delimiter=",")
    assert due(**options) == 8
    faults.write_text(faults.read_text().replace("[:n]", "[-n:]"))
    assert due(**options) == 4
    np.savetxt(tmp_path / "t.csv", np.column_stack([X, y]), delimiter=";")
    assert due(**options) == 0
    np.savetxt(tmp_path / "t.csv", np.column_stack([X + 1, y]), delimiter=",")
    assert due(**options) == 8
    assert len(albench.load(tmp_path / "out").runs) == 8


def test_failed_runs_are_kept_until_retried(due, tmp_path, faults):
    options = {
        "strategies": f"faulty(how='raise', flag={str(tmp_path / 'ok')!r})",
        "plugins": faults,
    }
    assert [due(**options), due(**options)] == [16, 0]
    assert 'raise RuntimeError("it broke")' in albench.load(tmp_path / "out").runs.traceback[4]
    (tmp_path / "ok").touch()
    assert due(**options, retry_failed=True) == 8
    assert set(albench.load(tmp_path / "out").runs.status) == {"ok"}


@pytest.mark.slow
def test_a_dry_run_counts_estimates_and_writes_nothing(due, tmp_path, capsys):
    due(seeds=1, strategies="ise")
    before = (tmp_path / "out/runs.sqlite").read_bytes()
    albench.compare(**SMALL, out=tmp_path / "out", dry_run=True, jobs=1)
    assert re.search(r"24 runs: 4 stored, 20 to run\nEstimated time: .* s", capsys.readouterr().out)
    assert (tmp_path / "out/runs.sqlite").read_bytes() == before


@pytest.mark.slow
@posix
def test_killed_at_random_moments_it_ends_with_the_same_results(tmp_path, faults, cli):
    # Forking spares each process its imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["albench.api.comparison", "albench_plugins.strategies"])
    options = {"plugins": faults, "budget": 14, "seeds": 80, "jobs": 1, "out": tmp_path / "out"}
    rng, counts = np.random.default_rng(0), [0]
    for _ in range(10):
        process = context.Process(target=albench.compare, args=("iris", "faulty"), kwargs=options)
        process.start()
        if rng.random() < 0.7:
            wait_until(lambda: stored(tmp_path / "out") > counts[-1])
        time.sleep(0.3 * rng.random())
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        counts.append(stored(tmp_path / "out"))
    assert counts == sorted(counts)
    assert 3 < counts[-1] < 160
    said = cli(*SLOW, "--seeds", 80, "--jobs", 1, "--no-report").stderr
    assert f"{counts[-1]} stored, {160 - counts[-1]} to run" in said
    assert_same(albench.load("out"), without_waiting(faults, seeds=80))


@pytest.mark.slow
@posix
@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupt_keeps_finished_runs_and_leaves_no_worker(
    spawn, tmp_path, faults, cli, number, status
):
    process = spawn(
        *("albench", *SLOW, "-s", "faulty(how=loop)", "--jobs", 2),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: stored(tmp_path / "out") >= 2)
    workers = process.children(recursive=True)
    second = cli(*SLOW)
    assert (second.exit_code, "another albench command is writing" in second.stderr) == (2, True)
    process.send_signal(getattr(signal, number))
    assert process.wait(60) == status

    def gone(worker):
        with contextlib.suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    assert len(workers) == 4  # Each has a keeper.
    wait_until(lambda: all(map(gone, workers)))
    assert "Incomplete" in repr(albench.load(tmp_path / "out"))


@pytest.mark.slow
@posix
def test_a_full_disk_is_told_and_the_same_command_carries_on(spawn, tmp_path, cli):
    import resource

    words = shlex.split("compare -d iris -s margin --seeds 40 --out out --jobs 1 --no-report")
    process = spawn(
        *("albench", *words),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (160_000, 160_000)),
    )
    said = process.communicate()[1].decode()
    assert (process.returncode, "repeat the command" in said, "Traceback" in said) == (
        1,
        True,
        False,
    )
    assert stored(tmp_path / "out") < 80
    assert cli(*words).exit_code == 0
    assert_same(albench.load("out"), albench.compare("iris", "margin", seeds=40, jobs=1))
