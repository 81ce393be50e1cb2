"""The worker process. It reads orders from the main process, and reports on each."""

import contextlib
import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from albench.contracts.errors import InputError, one_line
from albench.execution.memory import MemoryGauge
from albench.execution.messages import CallOrder, CallReport, Phase, RunOrder, RunReport
from albench.store.record import Record, RunId

_RESERVE_BYTES = 16 << 20


def main() -> None:
    # Imports leave no garbage, so the collector waits for the first run or call.
    gc.disable()
    orders, reports = _take_pipes()
    # When memory runs out, Linux should end a worker rather than the command.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    lock, own_pid = threading.Lock(), os.getpid()

    def report(message: Any) -> None:
        # A process that a plugin forked must not speak for the worker.
        if os.getpid() == own_pid:
            with lock:
                reports.write(pickle.dumps(message))
                reports.flush()
        elif not isinstance(message, Phase):
            os._exit(0)

    runs = None
    while True:
        try:
            order = pickle.load(orders)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        if isinstance(order, CallOrder):
            report(_call(order, report))
        else:
            runs = runs or _Runs(report)
            runs.carry_out(order)


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Moves the two pipes out of the reach of a plugin that prints or asks for input."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(nowhere, 0)
    # A program with no console, as under pythonw, has no standard error.
    os.dup2(nowhere if sys.stderr is None else 2, 1)
    sys.stdout = sys.stderr or sys.stdout
    return orders, reports


def _call(order: CallOrder, report: Callable[[Any], None]) -> CallReport:
    import cloudpickle

    try:
        function = pickle.loads(order.function)
        gc.enable()
        report(Phase.BUILDING)
        return CallReport(cloudpickle.dumps(function()))
    except InputError as error:
        return CallReport(error=str(error))
    except Exception as error:
        return CallReport(error=f"{one_line(error)}.")


class _Runs:
    """Carries out runs, and keeps the setup and the latest data set from one order to the next."""

    def __init__(self, report: Callable[[Any], None]) -> None:
        from albench.execution import runner

        self._module, self._report = runner, report
        self._pickled_setup = self._pickled_dataset = b""
        self._runner: runner.Runner | None = None
        self._dataset: Any = None
        self._gauge = MemoryGauge()
        # This is freed when memory runs out, which leaves enough to report the error.
        self._reserve = bytes(_RESERVE_BYTES)

    def carry_out(self, order: RunOrder) -> None:
        self._pickled_setup = order.setup or self._pickled_setup
        if order.dataset is not None:
            self._pickled_dataset, self._dataset = order.dataset, None
        for run in order.runs:
            try:
                record = self._run(run, order.timed)
                leaked = self._gauge.is_near_limit() or (
                    record.status != "ok" and self._gauge.has_grown()
                )
            except MemoryError as error:
                self._reserve = b""
                record, leaked = self._module.failure(error), True
            except BaseException as error:
                record, leaked = self._module.failure(error), False
            if leaked:
                self._reserve = b""
            self._report(RunReport(record, leaked))
            if leaked:
                return

    def _run(self, run: RunId, timed: bool) -> Record:
        def enter(phase: Phase) -> None:
            if timed:
                self._report(phase)

        if self._runner is None:
            self._runner = self._module.Runner(
                pickle.loads(self._pickled_setup),
                on_clock=lambda running: enter(Phase.RUNNING if running else Phase.UNTIMED),
                on_build=lambda: enter(Phase.BUILDING),
            )
            gc.freeze()
            gc.enable()
        if self._dataset is None:
            self._dataset = pickle.loads(self._pickled_dataset)
        return self._runner.run(run, self._dataset)


if __name__ == "__main__":
    main()
