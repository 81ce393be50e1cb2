"""Runs under supervision, so that a hang, a crash or a leak costs only the runs that cause it.

A shared process pool would not do: there a crash breaks the pool, and no single task can be killed.
"""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from albench.execution.messages import RunOrder, RunReport
from albench.execution.worker import Worker, WorkerLost
from albench.store.record import Record, RunId


class Sandbox:
    """One worker at a time, which is replaced whenever it may no longer be trusted.

    ``setup`` is a pickled `Setup`, and ``dataset`` gives a pickled data set by name.
    """

    def __init__(
        self, setup: bytes, dataset: Callable[[str], bytes], timeout: float | None
    ) -> None:
        self._setup, self._dataset, self._timeout = setup, dataset, timeout
        self._worker: Worker | None = None
        self._held_dataset: str | None = None
        self._worker_is_fresh = True
        #: The errors that have been seen in a fresh worker, and so are the run's own.
        self._confirmed: set[tuple[str, str, str]] = set()
        self._closed = False
        self._lock = threading.Lock()

    def run(self, runs: Sequence[RunId]) -> Iterator[tuple[RunId, Record]]:
        """Carry out runs of one data set. It ends early only if the sandbox is closed."""
        waiting, retried = deque(runs), None
        while waiting and (worker := self._send(list(waiting))):
            while waiting and self._worker is worker:
                record, should_retry = self._receive(worker, waiting[0])
                if self._closed:
                    return
                if should_retry and retried != waiting[0]:
                    retried = waiting[0]
                    self._retire()
                else:
                    yield waiting.popleft(), record

    def dismiss(self) -> None:
        """Begins `close` without waiting, so that many sandboxes can close at once."""
        with self._lock:
            self._closed = True
            if self._worker is not None:
                self._worker.dismiss()

    def close(self) -> None:
        """Any thread may call this."""
        self.dismiss()
        self._retire()

    def _send(self, runs: Sequence[RunId]) -> Worker | None:
        with self._lock:
            if self._closed:
                return None
            setup = None
            if self._worker is None:
                self._worker, setup = Worker(self._timeout), self._setup
                self._held_dataset, self._worker_is_fresh = None, True
            worker = self._worker
        name = runs[0].dataset
        dataset = None if self._held_dataset == name else self._dataset(name)
        self._held_dataset = name
        worker.send(RunOrder(runs, setup, dataset, timed=self._timeout is not None))
        return worker

    def _receive(self, worker: Worker, run: RunId) -> tuple[Record, bool]:
        """A run's record, and whether it failed for a cause that may lie outside the run."""
        fresh, self._worker_is_fresh = self._worker_is_fresh, False
        try:
            report: RunReport = worker.receive()
        except WorkerLost as lost:
            self._retire()
            # Even a fresh worker can be killed from outside, for the memory that another took.
            return lost.record, lost.record.status != "timeout"
        if report.leaked:
            self._retire()
        if report.record.status == "ok":
            return report.record, False
        # An earlier run may have leaked memory or changed a global setting. Errors that differ
        # only in their numbers count as one, or a plain bug would cost a new process for each run.
        error = run.condition, run.strategy, re.sub(r"\d+", "", report.record.error)
        if fresh:
            self._confirmed.add(error)
        return report.record, not fresh and (report.leaked or error not in self._confirmed)

    def _retire(self) -> None:
        with self._lock:
            worker, self._worker = self._worker, None
        if worker is not None:
            worker.end()
