"""Runs on a Dask cluster. Each thread of a Dask worker supervises a `Sandbox`."""

import contextlib
import logging
import threading
import uuid
from collections.abc import Generator
from concurrent.futures import CancelledError
from typing import Any

import distributed

from albench.contracts.errors import InputError, one_line
from albench.execution.chunks import Chunks
from albench.execution.sandbox import Sandbox
from albench.execution.user_modules import pack_with
from albench.execution.worker import pack
from albench.planning import keys
from albench.planning.plan import Plan
from albench.registry.stamps import changes, stamps_here
from albench.store.record import Finished, RunId

_log = logging.getLogger("albench")


def _protocol() -> tuple[int, int]:
    return keys.PROTOCOL_REVISION, keys.PREPARATION_REVISION


def _mismatches(protocol: tuple[int, int], stamps: dict[str, str]) -> list[str]:
    """How this machine differs from the command's, in what the runs need."""
    here = changes(stamps, stamps_here(stamps))
    return here if protocol == _protocol() else ["albench has another protocol", *here]


class _SandboxPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """The setup and the data. The scheduler hands it to each worker once, late joiners too."""

    def __init__(self, plan: Plan, runs: list[RunId], timeout: float | None) -> None:
        self.pickled_setup = pack_with(plan.module_values, plan.setup.plugins, plan.setup)
        self.timeout = timeout
        self.datasets = {name: pack(plan.datasets[name]) for name in {run.dataset for run in runs}}
        self.expected = _protocol(), plan.identities.stamps

    def setup(self, worker: Any) -> None:
        self.sandboxes: dict[int, Sandbox] = {}
        self.mismatches: list[str] | None = None

    def teardown(self, worker: Any) -> None:
        for sandbox in list(self.sandboxes.values()):
            sandbox.close()

    def run(self, runs: list[RunId]) -> Finished:
        if self.mismatches is None:
            self.mismatches = _mismatches(*self.expected)
        if self.mismatches:
            raise InputError(
                f"a Dask worker has another version of the code: {'; '.join(self.mismatches)}. "
                "Install the same versions everywhere, so that results do not mix."
            )
        thread = threading.get_ident()
        if thread not in self.sandboxes:
            self.sandboxes[thread] = Sandbox(
                self.pickled_setup, self.datasets.__getitem__, self.timeout
            )
        finished = list(self.sandboxes[thread].run(runs))
        if len(finished) < len(runs):
            raise distributed.Reschedule
        return finished


def _run_chunk(plugin_name: str, runs: list[tuple[Any, ...]]) -> Finished:
    plugin: _SandboxPlugin = distributed.get_worker().plugins[plugin_name]
    return plugin.run([RunId(*run) for run in runs])


@contextlib.contextmanager
def connected(scheduler: Any) -> Generator[Any]:
    """A client for an address or a cluster. A client that the user made is left open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot reach the Dask scheduler {scheduler} ({one_line(error)}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        yield client


def on_cluster(
    plan: Plan, runs: list[RunId], client: Any, timeout: float | None
) -> Generator[Finished]:
    name, chunks, arrived = f"albench-{uuid.uuid4().hex}", Chunks(runs), threading.Event()
    submitted: dict[Any, list[RunId]] = {}

    def submit(chunk: list[RunId]) -> None:
        future = client.submit(_run_chunk, name, [tuple(run) for run in chunk], pure=False)
        future.add_done_callback(lambda _: arrived.set())
        submitted[future] = chunk

    if not client.nthreads():
        _log.warning("the cluster has no workers yet; waiting for one")
    client.register_plugin(_SandboxPlugin(plan, runs, timeout), name=name)
    try:
        while True:
            # Few tasks are submitted at once, so that chunks can be sized by the runs seen so far.
            if client.status != "running":
                raise OSError("the connection to the Dask scheduler was lost")
            free_slots = 2 * max(1, sum(client.nthreads().values())) - len(submitted)
            for _ in range(free_slots):
                if chunk := chunks.take():
                    submit(chunk)
            if not submitted:
                return
            arrived.wait(1)
            arrived.clear()
            for future in [future for future in submitted if future.done()]:
                chunk = submitted.pop(future)
                try:
                    finished = future.result()
                except distributed.KilledWorker:
                    # Plugins run in sandboxes, so this chunk is not what killed its workers.
                    submit(chunk)
                    continue
                except (CancelledError, distributed.comm.CommClosedError):
                    raise OSError("the connection to the Dask scheduler was lost") from None
                for run, record in finished:
                    chunks.observe(run, record)
                yield finished
    finally:
        if client.status == "running":
            client.cancel(list(submitted))
            client.unregister_worker_plugin(name)
