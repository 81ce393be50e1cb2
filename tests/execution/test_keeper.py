"""The keeper alone, over small programs that import no numerical library."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import types
from unittest import mock

import psutil
import pytest

from albench.execution import keeper, worker
from tests.execution.conftest import wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")

#: Prints the ids of itself, of a child, and of a grandchild that has lost its parent.
FAMILY = """
import ctypes, os, subprocess, sys
child = subprocess.Popen(["sleep", "100"])
orphan = subprocess.run(
    "sleep 100 >/dev/null & echo $!", shell=True,
    stdout=subprocess.PIPE, start_new_session={escapes},
)
print(os.getpid(), child.pid, int(orphan.stdout), flush=True)
sys.stdin.readline()
"""
HOLD_THE_GIL = "ctypes.PyDLL(None).sleep(100)"
KEEPER = [sys.executable, "-m", "albench.execution.keeper"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextlib.contextmanager
def family(command):
    """The process of ``command``, and those that `FAMILY` names below it."""
    with subprocess.Popen(command, **PIPES) as top:
        members = [psutil.Process(int(pid)) for pid in top.stdout.readline().split()]
        try:
            assert len(members) == 3
            top.stdin.close()
            yield top, members
        finally:
            for process in [top, *members]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_owner(name):
    owner = f"""
import os, subprocess, sys
subprocess.run([*{KEEPER}, str(os.getpid()), *sys.argv[1:]], start_new_session=True)
"""
    program = FAMILY.format(escapes=True) + HOLD_THE_GIL
    with family([sys.executable, "-c", owner, sys.executable, "-c", program]) as (top, members):
        members.append(members[0].parent())
        top.send_signal(getattr(signal, name))
        wait_until(lambda: all(map(is_gone, members)), 30)


@linux
@pytest.mark.parametrize("adopts", [True, False], ids=["linux", "as on macos"])
def test_a_crash_ends_the_children_that_hold_the_pipe(adopts):
    without = "from albench.execution import keeper as k; k._adopt_descendants = int; k.main()"
    start = KEEPER if adopts else [sys.executable, "-c", without]
    program = FAMILY.format(escapes=adopts) + "os.kill(os.getpid(), 11)"
    with family([*start, str(os.getpid()), sys.executable, "-c", program]) as (top, members):
        assert "signal 11" in worker.cause_of_death(top.wait(30))
        wait_until(lambda: all(map(is_gone, members)), 30)
        assert top.stdout.read() == b""


@pytest.mark.slow
@linux
def test_a_worker_stuck_at_its_memory_limit_is_ended():
    program = """
import resource, time
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize(),) * 2)
time.sleep(60)
"""
    done = subprocess.run([*KEEPER, str(os.getpid()), sys.executable, "-c", program], **PIPES)
    assert worker.cause_of_death(done.returncode) == "it was stuck at its limit of memory"


@pytest.mark.skipif(ctypes.sizeof(ctypes.c_void_p) != 8, reason="the sizes are those of 64 bits")
def test_on_windows_it_joins_a_job_that_dies_with_it():
    kernel32, handle = mock.Mock(), 1 << 40
    kernel32.CreateJobObjectW.return_value, kernel32.GetCurrentProcess.return_value = handle, 7
    keeper.join_fatal_job(kernel32)
    job, kind, limits, size = kernel32.SetInformationJobObject.call_args.args
    # In winnt.h the structure has 144 bytes, with its flags at byte 16.
    assert (job.value, kind, size) == (handle, 9, 144)
    assert int.from_bytes(ctypes.string_at(limits, size)[16:20], sys.byteorder) == 0x2400
    assert [one.value for one in kernel32.AssignProcessToJobObject.call_args.args] == [handle, 7]


def test_on_windows_the_owner_is_watched_by_its_id(monkeypatch):
    monkeypatch.setattr(keeper, "sys", types.SimpleNamespace(platform="win32"))
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as owner:
        lives = keeper._is_alive_check(owner.pid)
        assert lives()
        owner.communicate(b"\n")
    assert not lives()
    assert not keeper._is_alive_check(owner.pid)()


def test_on_windows_a_status_is_no_signal(monkeypatch):
    monkeypatch.setattr(worker, "sys", types.SimpleNamespace(platform="win32"))
    assert worker.cause_of_death(0xC0000005) == "it crashed with an access violation"
    assert worker.cause_of_death(137) == "it exited with status 137"
