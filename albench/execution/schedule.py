"""Decides which runs are still to do, and where they run."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack
from statistics import mean

from joblib import cpu_count

from albench.contracts.errors import InputError
from albench.execution.chunks import seedless
from albench.execution.local import in_this_process, in_workers
from albench.planning.options import Options
from albench.planning.plan import Plan
from albench.store.record import Finished, Record, RunId

_PILOT_ROUNDS = 2, 6
_PILOT_SECONDS = 20.0


def workers(plan: Plan, options: Options) -> int:
    """The number of workers: by default one per core, but only one if they would share a GPU."""
    if options.jobs is None and plan.manifest.devices:
        return 1
    return int(cpu_count()) if options.jobs in (None, -1) else int(options.jobs or 1)


def uses_workers(options: Options, supervised: bool) -> bool:
    alone = options.jobs == 1 and options.timeout is None and options.scheduler is None
    return supervised or not alone


def own_runs(plan: Plan, options: Options) -> list[RunId]:
    """This shard's runs. Whole splits are dealt in turn, unless there are too few of them."""
    shard, shards = options.shard_number, options.shard_count
    in_order = dict.fromkeys((run.dataset, run.seed) for run in plan.keys)
    splits = {split: turn for turn, split in enumerate(in_order)}
    if len(splits) < shards:
        return list(plan.keys)[shard::shards]
    return [run for run in plan.keys if splits[run.dataset, run.seed] % shards == shard]


def is_due(record: Record | None, options: Options) -> bool:
    """A stored run is kept, unless it failed and may be retried or now has more time."""
    if record is None:
        return True
    more_time = record.status == "timeout" and (options.timeout or float("inf")) > record.seconds
    return more_time or (options.retry_failed and record.status != "ok")


def execute(
    plan: Plan, runs: list[RunId], options: Options, supervised: bool, stack: ExitStack
) -> Generator[Finished]:
    """Runs as they finish. Leaving ``stack`` stops the work."""
    if options.scheduler is not None and runs:
        try:
            from albench.execution.cluster import connected, on_cluster
        except ImportError:
            raise InputError(
                'a scheduler needs Dask. Install albench with its extra: pip install ".[dask]".'
            ) from None
        client = stack.enter_context(connected(options.scheduler))
        results = on_cluster(plan, runs, client, options.timeout)
    elif not uses_workers(options, supervised):
        results = in_this_process(plan, runs)
    else:
        results = in_workers(plan, runs, workers(plan, options), options.timeout)
    stack.callback(results.close)
    return results


def estimate_seconds(
    plan: Plan, due: list[RunId], stored: dict[RunId, Record], options: Options
) -> float:
    """The work left, on one core: from stored runs of other seeds, or from two short pilots."""
    counts = Counter(seedless(run) for run in due)
    seen: dict[tuple[str, ...], list[float]] = {}
    for run, record in stored.items():
        seen.setdefault(seedless(run), []).append(record.seconds)
    pilots = [RunId(*names, 0) for names in counts if names not in seen]
    protocol, timed = plan.setup.protocol, []
    for rounds in _PILOT_ROUNDS if pilots else ():
        bought = sum(protocol.batch_in(number + 1) for number in range(rounds))
        short = dataclasses.replace(protocol, budget=protocol.initial + bought)
        pilot = dataclasses.replace(plan, setup=dataclasses.replace(plan.setup, protocol=short))
        done = in_workers(pilot, pilots, workers(plan, options), options.timeout or _PILOT_SECONDS)
        timed.append({run: record.seconds for batch in done for run, record in batch})
    last_batch = protocol.batch_in(sys.maxsize)
    for run in pilots:
        size = len(plan.maps[run.dataset].rows)
        labels = size if protocol.budget == "all" else protocol.budget
        labels = labels if plan.setup.scenario.repeats_rows else min(labels, size)
        rounds_left = max(0, (labels - protocol.initial) / last_batch - _PILOT_ROUNDS[1])
        few, more = timed[0][run], timed[1][run]
        # One-off work, such as a pool's density, is in both pilots and cancels.
        per_round = max(more - few, 0.01 * more) / (_PILOT_ROUNDS[1] - _PILOT_ROUNDS[0])
        seen[seedless(run)] = [more + per_round * rounds_left]
    return sum(count * mean(seen[names]) for names, count in counts.items())
