import contextlib
import subprocess
import sys
import time

import psutil
import pytest

import albench

FAULTS = """
import os, signal, time
import albench

class Faulty(albench.Strategy):
    version = 1

    def __init__(self, how="slow", flag=""):
        self.how, self.flag = how, flag

    def query(self, state, n):
        if self.how == "slow":
            time.sleep(0.02)
        elif self.how == "raise" and not os.path.exists(self.flag):
            raise RuntimeError("it broke")
        elif self.how == "exit":
            os._exit(3)
        elif self.how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.how == "memory":
            bytearray(1 << 60)
        while self.how == "loop":
            pass
        print("a plugin may print")
        return state.rng.permutation(state.unlabeled)[:n]

@albench.hookimpl
def albench_strategies():
    return {"faulty": Faulty}
"""
SMALL = {"datasets": ["iris", "wine"], "strategies": ["qbc", "ise"], "seeds": 4, "budget": 14}


@pytest.fixture
def faults(tmp_path):
    (tmp_path / "faults.py").write_text(FAULTS)
    return tmp_path / "faults.py"


@pytest.fixture(scope="module")
def reference():
    return albench.compare(**SMALL, jobs=1)


@pytest.fixture
def spawn(tmp_path):
    """Starts a Python module in the test's folder, and ends it with the test."""
    started = []

    def start(*words, **options):
        command = [sys.executable, "-m", *map(str, words)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(psutil.Popen(command, cwd=tmp_path, **{**quiet, **options}))
        return started[-1]

    yield start
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same(results, expected):
    assert results.curves.equals(expected.curves)
    assert results.queries.equals(expected.queries)
    timeless = [one.leaderboard.drop(columns="query_seconds") for one in (results, expected)]
    assert timeless[0].equals(timeless[1])
