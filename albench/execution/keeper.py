"""The keeper: a small process that starts one worker and leaves nothing of it behind.

A worker cannot do that itself. It may crash, or sit in a C call that holds the GIL, while its
children live on and keep its pipes open. The keeper runs no plugin, so it can always act.

Run as ``python -m albench.execution.keeper OWNER COMMAND...``, where OWNER is a process id.
"""

import contextlib
import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

#: A worker that died of signal N makes its keeper exit with this plus N, as a shell would.
SIGNALLED = 128
#: The status of a keeper whose worker was stuck at its memory limit.
OUT_OF_MEMORY = 125

_POLL_SECONDS = 0.1
_STUCK_SECONDS = 3.0
_STUCK_BYTES = 2 << 20


def main() -> None:
    owner, command = int(sys.argv[1]), sys.argv[2:]
    # The status to exit with. Of Python's queues, only this one is safe in a signal handler.
    statuses: queue.SimpleQueue[int] = queue.SimpleQueue()
    signal.signal(signal.SIGTERM, lambda number, _: statuses.put(SIGNALLED + number))
    _adopt_descendants()
    worker = subprocess.Popen(command, stdin=0, stdout=1)
    # The owner must find the pipes broken once the worker is gone.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    status = 1
    try:
        threading.Thread(target=lambda: statuses.put(_wait(worker)), daemon=True).start()
        status = _watch(worker.pid, _is_alive_check(owner), statuses)
    finally:
        _kill_descendants()
        # Windows reports a crash as a 32-bit number that is too large for a C int.
        os._exit(ctypes.c_int32(status).value)


def _wait(worker: "subprocess.Popen[bytes]") -> int:
    """The worker's exit status. Adopted processes that end before it are collected meanwhile."""
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            while (
                ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
            ) and ended.si_pid != worker.pid:
                os.waitpid(ended.si_pid, 0)
    status = worker.wait()
    return SIGNALLED - status if status < 0 else status


def _watch(worker: int, owner_lives: Callable[[], bool], statuses: "queue.SimpleQueue[int]") -> int:
    """Waits for a status to exit with, for the owner's death, or for the worker to be stuck."""
    # psutil loads only now, while the worker is already busy with its own imports.
    from albench.execution.memory import headroom

    had_room = time.monotonic()
    while owner_lives():
        with contextlib.suppress(queue.Empty):
            return statuses.get(timeout=_POLL_SECONDS)
        # With no memory left at all, Python itself can loop for ever while raising MemoryError.
        if headroom(worker) > _STUCK_BYTES:
            had_room = time.monotonic()
        elif time.monotonic() - had_room > _STUCK_SECONDS:
            return OUT_OF_MEMORY
    return 1


def _is_alive_check(owner: int) -> Callable[[], bool]:
    """A function that tells whether the process ``owner`` still runs."""
    import psutil

    if sys.platform != "win32":
        return lambda: os.getppid() == owner
    # Windows never gives a process a new parent, and a venv's launcher stands between the two.
    try:
        return psutil.Process(owner).is_running
    except psutil.NoSuchProcess:
        return lambda: False


def _adopt_descendants() -> None:
    """Makes sure that orphaned descendants can still be killed. macOS has no way to do so."""
    if sys.platform == "linux":
        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    elif sys.platform == "win32":
        join_fatal_job(ctypes.WinDLL("kernel32"))


class _JobLimits(ctypes.Structure):
    """Windows' JOBOBJECT_BASIC_LIMIT_INFORMATION."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set_limits", ctypes.c_size_t * 2),
        ("process_limit", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("priorities", ctypes.c_uint32 * 2),
    )


class _ExtendedJobLimits(ctypes.Structure):
    """Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("basic", _JobLimits),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


def join_fatal_job(kernel32: Any) -> None:
    """Joins a new Windows job, all of whose processes the system ends when this one ends."""
    kill_on_close, no_crash_dialogue, extended_limits = 0x2000, 0x400, 9
    limits = _ExtendedJobLimits()
    limits.basic.flags = kill_on_close | no_crash_dialogue
    kernel32.CreateJobObjectW.restype = kernel32.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
    size = ctypes.sizeof(limits)
    kernel32.SetInformationJobObject(job, extended_limits, ctypes.byref(limits), size)
    kernel32.AssignProcessToJobObject(job, ctypes.c_void_p(kernel32.GetCurrentProcess()))


def _kill_descendants() -> None:
    import psutil

    killed: set[Any] = set()
    # A process may start another between the listing and its death, so the list is read again.
    while found := set(psutil.Process().children(recursive=True)) - killed:
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.kill()
        killed |= found
    if sys.platform == "win32":
        return
    # Where orphans are not handed to the keeper, they are still in the session that it leads.
    for process in psutil.process_iter():
        with contextlib.suppress(OSError, psutil.Error):
            if process.pid not in (0, os.getpid()) and os.getsid(process.pid) == os.getpid():
                process.kill()
    # The first process of a container may never collect the dead.
    psutil.wait_procs(killed, timeout=1)


if __name__ == "__main__":
    main()
