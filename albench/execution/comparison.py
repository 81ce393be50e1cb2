"""Carries a comparison out: plans it, takes the runs that are stored, and computes the rest."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from albench.data.encoding.choices import as_flags
from albench.execution import schedule
from albench.execution.inspection import Inspector
from albench.execution.user_modules import current_values
from albench.options import OPTIONS, RUNNING, command
from albench.planning.options import Options, normalised, resolve
from albench.planning.plan import Plan, make_plan
from albench.planning.reuse import Reuse
from albench.progress import duration, progress_bar
from albench.published.runs import PublishedRuns
from albench.store.database import FILE, Comparison, Store, locked, open_store
from albench.store.record import RunId

_log = logging.getLogger("albench")

_RUNNING_OPTIONS = [name for name, option in OPTIONS.items() if option.heading == RUNNING]
# These options do not change the runs of a suite's own entrants.
_ADDED_TO_A_SUITE = ("suite", "strategies", "reference", "baseline", "plugins", "rerun", "timeout")


@contextmanager
def completed(
    given: Mapping[str, Any], default_out: str | None, supervised: bool
) -> Iterator[tuple[Options, Plan, Comparison]]:
    """A comparison with all its runs. Its folder stays locked until the block ends.

    Args:
        given: The options that the user set.
        default_out: The folder to use if neither the user nor the suite names one.
        supervised: Whether runs happen in a worker even with one job, so that a crash is survived.
    """
    given = normalised(given)
    options, registry = resolve(given, given.get("suite"))
    options = dataclasses.replace(options, out=options.out or default_out)
    for problem in registry.problems:
        _log.warning("%s", problem)
    notes = _notes_on_suite(options, given)
    # The command line is always supervised, and there no program has changed a module.
    sends_values = not supervised and schedule.uses_workers(options, supervised)
    supervised = schedule.uses_workers(options, supervised)
    with closing(Inspector(options.timeout, sends_values)) as inspector:
        plan = make_plan(options, registry, inspector.traits if supervised else None)
    if sends_values and plan.identities.has_users_code:
        plan = dataclasses.replace(plan, module_values=current_values())
    manifest = dataclasses.replace(plan.manifest, commands=[_command(given)], notes=notes)
    comparison = Comparison(manifest, plan.keys, plan.maps, {})
    folder = None if options.out is None else Path(options.out)
    if options.dry_run:
        _dry_run(plan, comparison, options, folder)
        yield options, plan, comparison
        return
    with ExitStack() as stack:
        store = None
        if folder is not None:
            stack.enter_context(locked(folder))
            store = stack.enter_context(open_store(folder / FILE, create=True))
        _complete(plan, comparison, options, supervised, store)
        yield options, plan, comparison
    _log_failures(comparison)


def _complete(
    plan: Plan, comparison: Comparison, options: Options, supervised: bool, store: Store | None
) -> None:
    """Fills in the records: from the store, by running, and last from the published runs."""
    reuse, published = Reuse(plan, options.resume), PublishedRuns(plan, options)

    def execute(due: list[RunId]) -> None:
        with ExitStack() as working:
            batches = schedule.execute(plan, due, options, supervised, working)
            # Until a rerun has finished, the store goes on reporting the comparison before it.
            if store is not None and not is_rerun:
                store.set_plan(comparison)
            advance = working.enter_context(progress_bar(len(due)))
            for finished in batches:
                reuse.complete(finished)
                if store is not None:
                    store.add(finished, plan.keys)
                comparison.records.update(finished)
                advance(len(finished))

    if store is not None:
        comparison.records = reuse.stored(store)
    own = schedule.own_runs(plan, options)
    due = published.skip_published(_due(own, comparison, options))
    for line in _work_ahead(own, due, reuse, published):
        _log.info("%s", line)
    for line in reuse.advice(due):
        _log.warning("%s", line)
    is_rerun = reuse.replaces(due)
    try:
        execute(due)
        if late := published.drifted(comparison.records):
            for line in _not_published(late, published):
                _log.warning("%s", line)
            execute(late)
    except (KeyboardInterrupt, OSError):
        caveats = (caveat for run in due for caveat in plan.identities.inputs(run).caveats)
        if store is not None and (caveat := next(caveats, None)):
            _log.warning("%s, so add --resume to keep its finished runs", caveat)
        raise
    joined = published.join(comparison, own)
    if store is not None and (is_rerun or published.are_used):
        store.add(joined, comparison.keys)
        store.set_plan(comparison)


def _notes_on_suite(options: Options, given: Mapping[str, Any]) -> list[str]:
    """What the reports say of an open suite. What the user must know at once is also logged."""
    if (suite := options.open_suite) is None:
        if options.rerun:
            _log.warning(
                "--rerun has no effect without a suite of published runs. To compute stored runs "
                "again, choose another --out"
            )
        return []
    changed = sorted(given.keys() - {*_RUNNING_OPTIONS, *_ADDED_TO_A_SUITE})
    changes = f", but these options were overridden: {', '.join(changed)}" if changed else ""
    notes = [f"The suite is {suite.title}{changes}."]
    if not suite.is_published and not options.rerun:
        _log.warning("%s. Without it, only the strategies that you named run", suite.unpublished)
        notes.append("It has no published runs, so its own entrants are not ranked here.")
    return notes


def _due(own: list[RunId], comparison: Comparison, options: Options) -> list[RunId]:
    return [run for run in own if schedule.is_due(comparison.records.get(run), options)]


def _work_ahead(
    own: list[RunId], due: list[RunId], reuse: Reuse, published: PublishedRuns
) -> list[str]:
    copied = len(published.to_copy)
    counts = [f"{len(own) - len(due) - copied:,} stored", f"{len(due):,} to run"]
    if published.are_used:
        counts.insert(0, f"{copied:,} published")
    total = f"{len(own):,} runs: {', '.join(counts)}"
    return [total, *(_not_published(due, published) or reuse.reasons(due))]


def _not_published(due: list[RunId], published: PublishedRuns) -> list[str]:
    lines = []
    for reason, count, seconds in published.reasons(due):
        cost = f", for roughly {duration(seconds)} of one core" if seconds > 60 else ""
        lines.append(f"{count:,} to run in place of published ones{cost}: {reason}")
    return lines


def _log_failures(comparison: Comparison) -> None:
    failed = Counter(
        (run.strategy, record.error) for run, record in comparison.records.items() if record.error
    )
    for (strategy, error), count in failed.most_common(5):
        _log.warning("%d runs of %s failed: %s", count, strategy, error)


def _dry_run(plan: Plan, comparison: Comparison, options: Options, folder: Path | None) -> None:
    reuse = Reuse(plan, options.resume)
    if folder is not None and (folder / FILE).is_file():
        with open_store(folder / FILE) as store:
            comparison.records = reuse.stored(store)
    own, published = schedule.own_runs(plan, options), PublishedRuns(plan, options)
    due = published.skip_published(_due(own, comparison, options))
    seconds = schedule.estimate_seconds(plan, due, comparison.records, options)
    workers = schedule.workers(plan, options)
    print(*_work_ahead(own, due, reuse, published), *reuse.advice(due), sep="\n")
    print(f"Estimated time: roughly {duration(seconds / workers)} on {workers} workers")


def _command(given: Mapping[str, Any]) -> str:
    """The command that repeats a comparison."""
    options = {name: value for name, value in given.items() if name not in _RUNNING_OPTIONS}
    if isinstance(sizes := options.get("batch_size"), list):
        options["batch_size"] = ",".join(map(str, sizes))
    options["embed"] = as_flags(options.get("embed"))
    return command(["albench", "compare"], options)
