"""Plugins that harm the process that they run in."""

import signal
import sys

import psutil
import pytest

import albench
from albench.execution import worker
from tests.execution.conftest import wait_until
from tests.execution.test_keeper import is_gone

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")

PLUGIN = """
import ctypes, multiprocessing, os, pathlib, resource, subprocess, time
import numpy as np, psutil
import albench

kept = None

class Harmful(albench.Strategy):
    def __init__(self, how: str):
        self.how = how
        if how == "crash_at_birth":
            ctypes.string_at(0)
        if how == "hang_at_birth":
            time.sleep(100)
        if how == "refuse":
            raise ValueError("no such harm")

    def query(self, state, n):
        global kept
        if self.how.startswith("leak"):
            used = psutil.Process().memory_info().vms
            resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20),) * 2)
            # Should the limit not hold, the leak ends by itself at 600 MB.
            for _ in range(7_000 if self.how == "leak_arrays" else 1_000_000):
                kept = kept, np.empty(10_000) if self.how == "leak_arrays" else bytes(500)
        if self.how == "pool":
            kept = multiprocessing.get_context("fork").Pool(1)
            kept.apply_async(time.sleep, [100])
            ctypes.string_at(0)
        if self.how == "spoil":
            np.bincount = None
        if self.how == "stall":
            kept = subprocess.Popen(["sleep", "100"], start_new_session=True)
            pathlib.Path("stalled").touch()
            ctypes.PyDLL(None).sleep(100)
        return state.unlabeled[:n]

@albench.hookimpl
def albench_strategies():
    return {"harmful": Harmful}

@albench.hookimpl
def albench_models():
    return {"crashing": lambda: ctypes.string_at(0)}
"""
TINY = {"seeds": 1, "budget": 12, "jobs": 1}


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "harmful.py").write_text(PLUGIN)
    return tmp_path / "harmful.py"


def words(plugin, *strategies, seeds=1):
    chosen = [word for strategy in strategies for word in ("-s", strategy)]
    sizes = ["--seeds", seeds, "--budget", 12, "--jobs", 1]
    return ["compare", "-d", "iris", *chosen, "--plugin", plugin, *sizes]


def assert_unharmed(results):
    expected = albench.compare("iris", "margin", **TINY).curves
    others = results.curves[results.curves.strategy.isin(["random", "margin"])]
    assert others.reset_index(drop=True).equals(expected)


@pytest.mark.slow
def test_a_leak_under_a_limit_fails_only_its_own_runs(plugin):
    strategies = ["harmful(leak_arrays)", "harmful(leak_numbers)", "margin"]
    results = albench.compare("iris", strategies, plugins=plugin, **TINY, timeout=200)
    assert_unharmed(results)
    errors = results.runs.error[results.runs.status == "failed"]
    assert ["memory" in error.lower() for error in errors] == [True, True]


@pytest.mark.slow
def test_a_crash_beside_a_process_pool_or_a_spoilt_library_harms_no_other_run(plugin):
    strategies = ["harmful(pool)", "harmful(spoil)", "margin"]
    results = albench.compare("iris", strategies, plugins=plugin, **TINY, timeout=200)
    assert "signal 11" in results.runs.error[1]
    assert_unharmed(results)


@pytest.mark.slow
def test_a_strategy_that_crashes_or_hangs_while_it_is_built_is_one_failed_run(plugin, monkeypatch):
    monkeypatch.setattr(worker, "LEAST_BUILDING_SECONDS", 0)
    strategies = ["harmful(crash_at_birth)", "harmful(hang_at_birth)", "margin"]
    results = albench.compare("iris", strategies, plugins=plugin, **TINY, timeout=5)
    assert results.runs.status.tolist() == ["ok", "failed", "timeout", "ok"]
    assert "signal 11" in results.runs.error[1]
    assert "building a component took more than 5 s" in results.runs.error[2]
    assert_unharmed(results)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"strategies": "harmful(refuse)"}, "no such harm"),
        ({"models": "crashing"}, "cannot build the model crashing: .* signal 11"),
    ],
)
def test_what_cannot_be_built_is_refused_before_any_run(plugin, chosen, message):
    with pytest.raises(albench.InputError, match=message):
        albench.compare("iris", **chosen, plugins=plugin, **TINY, timeout=200)


@pytest.mark.slow
def test_a_terminated_command_leaves_no_process(spawn, tmp_path, plugin):
    command = spawn("albench", *words(plugin, "harmful(stall)"))
    wait_until((tmp_path / "stalled").exists)
    started = command.children(recursive=True)
    assert "sleep" in map(psutil.Process.name, started)
    command.send_signal(signal.SIGTERM)
    wait_until(lambda: all(map(is_gone, started)), 30)
