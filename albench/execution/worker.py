"""The main process's handle on a worker: it starts it, talks to it, times it and ends it."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from time import monotonic
from typing import IO, Any

import cloudpickle
import psutil

from albench.contracts.errors import InputError, one_line
from albench.execution.keeper import OUT_OF_MEMORY, SIGNALLED
from albench.execution.messages import CallOrder, Phase, RunOrder
from albench.store.record import Record

#: Under a shorter timeout, building still gets this long, since it may import a large library.
LEAST_BUILDING_SECONDS = 20.0
#: No wait is longer, because on Windows Ctrl-C does not interrupt one.
WAKE_SECONDS = 0.5

_GRACE_SECONDS = 5
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # glibc would hand every freed array of a megabyte back to the system, and fault it in again in
    # the next round, which can take a third of a run's time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_WINDOWS_CRASHES = {0xC0000005: "an access violation", 0xC00000FD: "a stack overflow"}
_PIPE_CLOSED = object()


class WorkerLost(Exception):
    """A worker died or passed its limit of time, and has been ended. ``record`` says which."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.error)
        self.record = record


class Worker:
    """A worker process, under its keeper. ``timeout`` is the limit of one run, in seconds."""

    def __init__(self, timeout: float | None) -> None:
        self._limits = {}
        if timeout is not None:
            building = max(timeout, LEAST_BUILDING_SECONDS)
            self._limits = {Phase.BUILDING: building, Phase.RUNNING: timeout}
        self._timeout = timeout or 0.0
        module = [sys.executable, "-P", "-m"]
        keeper = [*module, "albench.execution.keeper", str(os.getpid())]
        paths = os.pathsep.join(str(path) or "." for path in sys.path)
        self._keeper = subprocess.Popen(
            [*keeper, *module, "albench.execution.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": paths},
            # Ctrl-C then reaches the command alone, which ends its workers. The first of these
            # arguments sees to that on POSIX, and the second on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._family = psutil.Process(self._keeper.pid)
        self._reports: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._ending = threading.Lock()
        self._ended = False
        relay = self._keeper.stdout, self._reports
        threading.Thread(target=_relay, args=relay, daemon=True).start()

    def send(self, order: RunOrder | CallOrder) -> None:
        assert self._keeper.stdin is not None
        # If the worker has died, `receive` finds that out.
        with contextlib.suppress(OSError, ValueError):
            pickle.dump(order, self._keeper.stdin)
            self._keeper.stdin.flush()

    def receive(self) -> Any:
        """The report on the next run or call.

        Raises:
            WorkerLost: If the worker dies first, or passes a limit of time.
        """
        left, phase = dict(self._limits), Phase.UNTIMED
        while True:
            since = monotonic()
            try:
                wait = max(0.0, min(left.get(phase, WAKE_SECONDS), WAKE_SECONDS))
                report = self._reports.get(timeout=wait)
            except queue.Empty:
                report = None
            if phase in left:
                left[phase] -= monotonic() - since
            if isinstance(report, Phase):
                phase = report
            elif report is _PIPE_CLOSED:
                raise WorkerLost(self._crash())
            elif report is not None:
                return report
            elif phase in left and left[phase] <= 0:
                self.end()
                what = "the run" if phase is Phase.RUNNING else "building a component"
                error = f"{what} took more than {self._limits[phase]:g} s"
                raise WorkerLost(Record("timeout", error, seconds=self._timeout))

    def dismiss(self) -> None:
        """Begins `end` without waiting, so that many workers can end at once."""
        self._keeper.terminate()

    def end(self) -> None:
        """Ends the worker and all that it started. Any thread may call this."""
        with self._ending:
            if self._ended:
                return
            self._ended = True
            self.dismiss()
            try:
                self._keeper.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                self._kill_family()
            with contextlib.suppress(OSError):
                assert self._keeper.stdin is not None
                self._keeper.stdin.close()

    def _kill_family(self) -> None:
        """Does the work of a keeper that is stuck. psutil never signals an id that was reused."""
        with contextlib.suppress(psutil.Error):
            for process in self._family.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self._keeper.kill()
        self._keeper.wait()

    def _crash(self) -> Record:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._keeper.wait(_GRACE_SECONDS)
        self.end()
        cause = cause_of_death(self._keeper.returncode)
        return Record("failed", f"the worker process died: {cause}")


def pack(thing: object) -> bytes:
    """An object as bytes for a worker, with the code of classes that it could not import."""
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise InputError(
            f"an object cannot be sent to the workers ({one_line(error)}). "
            "Create such parts inside its methods, or pass jobs=1."
        ) from None


def cause_of_death(status: int) -> str:
    """A keeper's exit status in words."""
    if status == OUT_OF_MEMORY:
        return "it was stuck at its limit of memory"
    if status in _WINDOWS_CRASHES:
        return f"it crashed with {_WINDOWS_CRASHES[status]}"
    number = -status if status < 0 else status - SIGNALLED
    if sys.platform == "win32" or number not in signal.valid_signals():
        return f"it exited with status {status}"
    hint = ", as happens when memory runs out" if number == signal.SIGKILL else ""
    return f"it got signal {number} ({signal.strsignal(number)}){hint}"


def _relay(pipe: IO[bytes], reports: "queue.SimpleQueue[Any]") -> None:
    # A report that a crash cut short can raise nearly any error.
    with pipe, contextlib.suppress(Exception):
        while True:
            reports.put(pickle.load(pipe))
    reports.put(_PIPE_CLOSED)
