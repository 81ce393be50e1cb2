"""Runs on this machine."""

import queue
import threading
import time
from collections.abc import Generator
from functools import lru_cache

from threadpoolctl import threadpool_limits

from albench.execution.chunks import Chunks
from albench.execution.runner import Runner
from albench.execution.sandbox import Sandbox
from albench.execution.user_modules import pack_with
from albench.execution.worker import WAKE_SECONDS, pack
from albench.planning.plan import Plan
from albench.store.record import Finished, Record, RunId

_GATHER_SECONDS = 0.05


def in_this_process(plan: Plan, runs: list[RunId]) -> Generator[Finished]:
    """Runs without a worker process, so that a debugger or a profiler can follow."""
    runner = Runner(plan.setup)
    with threadpool_limits(1):
        for run in runs:
            yield [(run, runner.run(run, plan.datasets[run.dataset]))]


def in_workers(
    plan: Plan, runs: list[RunId], workers: int, timeout: float | None
) -> Generator[Finished]:
    """Yields runs as they finish. Closing the generator ends every worker."""
    setup, chunks = pack_with(plan.module_values, plan.setup.plugins, plan.setup), Chunks(runs)
    dataset = lru_cache(maxsize=2)(lambda name: pack(plan.datasets[name]))
    sandboxes = [Sandbox(setup, dataset, timeout) for _ in range(min(workers, len(runs)))]
    finished: queue.SimpleQueue[tuple[RunId, Record] | BaseException] = queue.SimpleQueue()
    closing = threading.Event()

    def serve(sandbox: Sandbox) -> None:
        try:
            while not closing.is_set() and (chunk := chunks.take()):
                for run, record in sandbox.run(chunk):
                    chunks.observe(run, record)
                    finished.put((run, record))
        except BaseException as error:
            finished.put(error)

    try:
        for sandbox in sandboxes:
            threading.Thread(target=serve, args=(sandbox,), daemon=True).start()
        left = len(runs)
        while left:
            try:
                arrived = [finished.get(timeout=WAKE_SECONDS)]
            except queue.Empty:
                continue
            time.sleep(_GATHER_SECONDS)
            arrived += [finished.get() for _ in range(finished.qsize())]
            yield [one for one in arrived if not isinstance(one, BaseException)]
            for one in arrived:
                if isinstance(one, BaseException):
                    raise one
            left -= len(arrived)
    finally:
        closing.set()
        for sandbox in sandboxes:
            sandbox.dismiss()
        for sandbox in sandboxes:
            sandbox.close()
