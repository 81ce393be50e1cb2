"""A whole comparison: plan, run, store, report."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAlias

from albench.api.results import Results
from albench.contracts.oracle import Oracle
from albench.contracts.strategy import Strategy
from albench.data.encoding.choices import as_flags
from albench.data.formats.options import Column
from albench.execution import schedule
from albench.execution.inspection import Inspector
from albench.planning.options import Options, normalised, resolve
from albench.planning.plan import Plan, make_plan
from albench.planning.reuse import Reuse
from albench.progress import progress_bar
from albench.published.runs import PublishedRuns
from albench.report.wording import command, duration
from albench.store.database import FILE, Comparison, Store, locked, open_store
from albench.store.record import RunId

#: A spec, a path or an object; a list of them; or a dict from the name to show to one of them.
Components: TypeAlias = str | Path | Sequence[Any] | Mapping[str, Any] | Any

_log = logging.getLogger("albench")

# These decide where and when runs happen, and not what they give.
_LOGISTICS = ("jobs", "scheduler", "shard", "retry_failed", "dry_run", "out")
# With these, the runs of a suite's own entrants stay what they are.
_ADDED_TO_A_SUITE = ("strategies", "reference", "baseline", "plugins", "rerun", "timeout")


def compare(
    datasets: Components | None = None,
    strategies: Components | None = None,
    models: Components | None = None,
    *,
    suite: str | Path | None = None,
    metrics: Components | None = None,
    baseline: str | Strategy | None = None,
    reference: Components | None = None,
    query_model: Any = None,
    oracle: str | Oracle | None = None,
    stop: Components | None = None,
    plugins: Sequence[Any] | str | Path | ModuleType | None = None,
    task: Literal["classification", "regression"] | None = None,
    embed: Mapping[Column, Any] | Sequence[str] | str | None = None,
    scenario: Literal["pool", "stream", "synthesis", "search"] | None = None,
    seeds: int | None = None,
    budget: int | Literal["all"] | None = None,
    initial: int | None = None,
    batch_size: int | Sequence[int] | None = None,
    eval_every: int | None = None,
    scale: Literal["standard", "none"] | None = None,
    envelope: int | None = None,
    test_size: float | None = None,
    split_column: Column | None = None,
    group_column: Column | None = None,
    time_column: Column | None = None,
    splits: str | Path | Sequence[Mapping[str, Any]] | None = None,
    target: Column | None = None,
    drop: Column | Sequence[Column] | None = None,
    cost: Column | None = None,
    text: Column | Sequence[Column] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    missing: str | Sequence[str] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    sheet: Column | None = None,
    label_case: Literal["keep", "fold"] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    shard: str | None = None,
    rerun: bool | None = None,
    retry_failed: bool | None = None,
    dry_run: bool | None = None,
    out: str | Path | None = None,
    **aliases: Any,
) -> Results:
    """Compare strategies, as ``albench compare`` does.

    An option that is None takes the suite's value, or else the default that ``albench compare
    --help`` shows. Where several components may stand, give one, a list, or a dict from the name to
    show to the component. A failed run raises nothing: see `Results.runs`.

    Args:
        datasets: Specs, paths of files or folders, and `Dataset` objects.
        strategies: Specs and `Strategy` objects. ``random`` is always added. A spec such as
            ``"qbc(size=sweep(3, 5))"`` gives one entrant for each value.
        models: Specs, `Model` objects and scikit-learn estimators.
        suite: The name of a suite, or a TOML file. The other arguments win over it, except that
            ``strategies`` join the entrants of a suite with published runs.
        metrics: Specs, `Metric` objects and scikit-learn scorers. The first ranks.
        baseline: The strategy that gains and tests are measured against: an entrant's name, or
            one more spec or object.
        reference: Lines that see hidden labels and are never ranked: ``full`` and ``greedy``.
        query_model: A model that chooses the rows, while ``models`` are scored.
        oracle: Who gives the labels.
        stop: Stopping rules. The runs go on, and the results show where each would have stopped.
        plugins: Paths of single-file plugins, or modules.
        task: Whether the labels of files are classes or numbers. It is never guessed.
        embed: The encoders of columns of texts or images, as in ``{"text": "sentence"}``. One
            encoder alone takes all the columns that it can read.
        scenario: How rows are offered to a strategy.
        seeds: How many paired repetitions. They are numbered from 0.
        budget: How many labels a run buys, the initial ones included.
        initial: How many random rows are labelled first. 0 is a cold start.
        batch_size: The labels bought in a round, or a schedule whose last size repeats.
        eval_every: The number of rounds between two scores.
        scale: Whether to standardise numeric features.
        envelope: How many random training sets of each size to score as well.
        test_size: The share of the rows that is held out.
        split_column: The column of each file in which ``test`` marks the test rows.
        group_column: The column of groups, none of which lies on both sides of a split.
        time_column: The column of times. The latest rows are the test set.
        splits: One split for each seed, as dicts of row numbers or a JSON file of them.
        target: The column of labels. `read` says more on the options from here to ``label_case``.
        drop: Columns to ignore.
        cost: The column of each label's price.
        text: Columns to treat as categories.
        encoding: The encoding of text files.
        delimiter: The character between cells.
        decimal: The decimal mark.
        header: Whether a row names the columns.
        skip_rows: How many lines stand above the table.
        missing: What marks a gap.
        date_order: How to read 01/02/2024.
        sheet: A workbook's sheet.
        label_case: Whether labels that differ in case are different classes.
        jobs: Worker processes. With 1 and no ``timeout``, runs happen in this process.
        scheduler: A Dask scheduler's address, a cluster or a client.
        timeout: The most seconds that one run may take.
        shard: ``"I/N"`` runs only part I of N, counting from 1.
        rerun: Whether to compute the suite's own entrants, in place of taking its published runs.
        retry_failed: Whether to run stored failures again.
        dry_run: Whether only to count the runs and estimate their time.
        out: A folder for the store and the reports. Without it nothing is written.
        **aliases: ``dataset``, ``strategy``, ``model``, ``metric`` and ``plugin``, as the command
            line spells them.

    Returns:
        The leaderboard, the verdict, and every run's curves and picks.

    Raises:
        InputError: Before any run starts, if the input is wrong.

    Example:
        >>> import albench
        >>> results = albench.compare("iris", "margin", seeds=2, budget=15, jobs=1)
        >>> sorted(set(results.leaderboard.strategy))
        ['margin', 'random']
    """
    arguments = dict(locals())
    del arguments["suite"], arguments["aliases"]
    return run_comparison(arguments | aliases, suite)[0]


@dataclasses.dataclass(frozen=True)
class Outcome:
    options: Options
    plan: Plan
    comparison: Comparison
    results: Results


def run_comparison(
    given: dict[str, Any], suite: str | Path | None, default_out: str | None = None
) -> tuple[Results, Options]:
    """The command line passes ``default_out``. Its runs are supervised even with one job."""
    outcome = carry_out(given, suite, default_out)
    return outcome.results, outcome.options


def carry_out(given: dict[str, Any], suite: str | Path | None, default_out: str | None) -> Outcome:
    given = normalised(given)
    options, registry = resolve(given, suite)
    options.out = options.out or default_out
    for problem in registry.problems:
        _log.warning("%s", problem)
    notes = _notes_on_suite(options, given)
    supervised = schedule.uses_workers(options, default_out is not None)
    with closing(Inspector(options.timeout)) as inspector:
        plan = make_plan(options, registry, inspector.traits if supervised else None)
    manifest = dataclasses.replace(plan.manifest, commands=[_command(given, suite)], notes=notes)
    comparison = Comparison(manifest, plan.keys, plan.maps, {})
    folder = None if options.out is None else Path(options.out)
    if options.dry_run:
        _dry_run(plan, comparison, options, folder)
        return Outcome(options, plan, comparison, Results(comparison))
    with ExitStack() as stack:
        store = None
        if folder is not None:
            stack.enter_context(locked(folder))
            store = stack.enter_context(open_store(folder / FILE, create=True))
        _complete(plan, comparison, options, supervised, store)
        results = Results(comparison)
        if folder is not None and options.shard is None:
            results.write_report(folder)
    _tell_failures(comparison)
    return Outcome(options, plan, comparison, results)


def _complete(
    plan: Plan, comparison: Comparison, options: Options, supervised: bool, store: Store | None
) -> None:
    """Fills in the records: from the store, by running, and last from the published runs."""
    reuse, published = Reuse(plan), PublishedRuns(plan, options)

    def execute(due: list[RunId]) -> None:
        with ExitStack() as working:
            batches = schedule.execute(plan, due, options, supervised, working)
            if store is not None:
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
    due = published.set_aside(_due(own, comparison, options))
    for line in _work_ahead(own, due, reuse, published):
        _log.info("%s", line)
    execute(due)
    if late := published.drifted(comparison.records):
        for line in _not_published(late, published):
            _log.warning("%s", line)
        execute(late)
    joined = published.join(comparison, own)
    if store is not None and published.are_used:
        store.add(joined, comparison.keys)
        store.set_plan(comparison)
    for doubt in reuse.doubts() if store else ():
        _log.warning("some runs are stored but will not be reused: %s", doubt)


def _notes_on_suite(options: Options, given: dict[str, Any]) -> list[str]:
    """What the reports say of an open suite. What the user must know at once is also logged."""
    if (suite := options.open_suite) is None:
        if options.rerun:
            _log.warning(
                "--rerun plays no part without a suite of published runs. To compute stored runs "
                "again, choose another --out"
            )
        return []
    changed = sorted(given.keys() - {*_LOGISTICS, *_ADDED_TO_A_SUITE})
    changes = f", but these options were set anew: {', '.join(changed)}" if changed else ""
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
    standing = len(published.standing)
    counts = [f"{len(own) - len(due) - standing:,} stored", f"{len(due):,} to run"]
    if published.are_used:
        counts.insert(0, f"{standing:,} published")
    total = f"{len(own):,} runs: {', '.join(counts)}"
    return [total, *(_not_published(due, published) or reuse.reasons(due))]


def _not_published(due: list[RunId], published: PublishedRuns) -> list[str]:
    lines = []
    for reason, count, seconds in published.reasons(due):
        cost = f", for roughly {duration(seconds)} of one core" if seconds > 60 else ""
        lines.append(f"{count:,} to run in place of published ones{cost}: {reason}")
    return lines


def _tell_failures(comparison: Comparison) -> None:
    failed = Counter(
        (run.strategy, record.error) for run, record in comparison.records.items() if record.error
    )
    for (strategy, error), count in failed.most_common(5):
        _log.warning("%d runs of %s failed: %s", count, strategy, error)


def _dry_run(plan: Plan, comparison: Comparison, options: Options, folder: Path | None) -> None:
    reuse = Reuse(plan)
    if folder is not None and (folder / FILE).is_file():
        with open_store(folder / FILE) as store:
            comparison.records = reuse.stored(store)
    own, published = schedule.own_runs(plan, options), PublishedRuns(plan, options)
    due = published.set_aside(_due(own, comparison, options))
    seconds = schedule.estimate_seconds(plan, due, comparison.records, options)
    workers = schedule.workers(plan, options)
    print(*_work_ahead(own, due, reuse, published), sep="\n")
    print(f"Estimated time: roughly {duration(seconds / workers)} on {workers} workers")


def _command(given: dict[str, Any], suite: str | Path | None) -> str:
    """The command that repeats a comparison."""
    options = {name: value for name, value in given.items() if name not in _LOGISTICS}
    if isinstance(sizes := options.get("batch_size"), list):
        options["batch_size"] = ",".join(map(str, sizes))
    options["embed"] = as_flags(options.get("embed"))
    return command(["albench", "compare"], {"suite": suite or (), **options})
