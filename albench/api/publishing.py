"""Computes a suite and publishes its runs, or checks published runs by computing them again."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from albench.analysis.verification import differing_details, differing_scores
from albench.api.comparison import Outcome, run_comparison
from albench.contracts.errors import InputError
from albench.planning.entrants import named_recipes
from albench.planning.options import normalised, resolve
from albench.plurals import counted
from albench.published.files import (
    Entry,
    Series,
    entry_path,
    is_published,
    read_entries,
    read_entry,
    write_entry,
)
from albench.published.plugin_code import credit_line, differing_code, plugin_code
from albench.published.runs import identity, setting
from albench.published.suites import OpenSuite
from albench.store.record import RunId


def publish(suite: str, given: dict[str, Any], credit: str | None, to: Path | None) -> list[str]:
    """Writes the suite's entrants or, if ``given`` names strategies, those. Returns a report."""
    (declared, code), contributes = _declared(suite, given), bool(given.get("strategies"))
    if contributes != bool(credit := (credit or "").strip()):
        raise InputError(
            "an entry of your own needs both -s and --credit, as in "
            "-s mine --credit 'A. Author, mine 1.0, https://example.org/mine'."
        )
    if contributes and not declared.is_published:
        raise InputError(
            f"the suite {declared.name} has no published runs that an entry could join."
        )
    rerun = given.get("rerun") or not declared.is_published
    outcome = _computed(suite, given | {"rerun": rerun or None}, f"albench-results/{declared.name}")
    if credit:
        _check_comparable(outcome, declared)
        entries = [_entry(outcome, name, declared, credit) for name in _added(outcome)]
        for entry in entries:
            entry.code.update(code[entry.spec])
        _check_names(entries, declared.folder, to or Path())
        return [
            f"Wrote {write_entry(to or Path(), entry)}, by {credit_line(entry)}. "
            f"Put in {declared.folder}, it joins the suite."
            for entry in entries
        ]
    entries = [_entry(outcome, name, declared, "") for name in outcome.plan.suite_entrants]
    return [_update(to or declared.folder, entries, rerun, outcome)]


def _update(folder: Path, entries: list[Entry], rewrite: bool, outcome: Outcome) -> str:
    """Leaves contributed entries as they are, and any file whose runs are all up to date."""
    earlier = {} if rewrite else read_entries(folder)
    changed = [entry for entry in entries if not _same(entry, earlier.get(entry.spec), outcome)]
    # A suite counts as published once random's file is there, so that comes last.
    for entry in reversed(changed):
        write_entry(folder, entry)
    specs = {entry.spec for entry in entries}
    for entry in read_entries(folder).values():
        if not entry.credit and entry.spec not in specs:
            entry_path(folder, entry.spec).unlink()
    size = sum(path.stat().st_size for path in folder.iterdir()) / 1e3
    return f"Wrote {counted(len(changed), 'file')} to {folder}, which holds {size:,.0f} kB."


def verify(suite: str, given: dict[str, Any]) -> tuple[list[str], bool]:
    """A line for each entrant that was computed again, and whether all gave the published runs."""
    (declared, code), contributed = _declared(suite, given), bool(given.get("strategies"))
    published = read_entries(declared.folder)
    if not declared.is_published:
        raise InputError(f"the suite {declared.name} has no published runs to verify.")
    refused = [
        f"{spec}: this is not the code that was published: {fault}."
        for spec, here in code.items()
        if spec in published and published[spec].credit
        if (fault := differing_code(here, published[spec]))
    ]
    refused += [
        f"{spec}: {declared.folder} holds no entry of that name. Move its file there first."
        for spec in code
        if spec not in published
    ]
    if refused:
        return refused, False
    # With publish's default store, the runs that were just published would confirm themselves.
    outcome = _computed(suite, given | {"rerun": None if contributed else True}, None)
    lines, agree = [], True
    for name in _added(outcome) if contributed else outcome.plan.suite_entrants:
        ours = _entry(outcome, name, declared, "")
        if (theirs := published.get(ours.spec)) is None:
            fault = f"{declared.folder} holds no entry of that name"
        else:
            metrics = list(outcome.plan.manifest.metrics)
            fault = differing_scores(ours, theirs, metrics) or differing_details(ours, theirs)
        lines.append(f"{name}: {fault or 'its published curves are confirmed'}.")
        agree &= not fault
    if not contributed:
        others = (entry.spec for entry in published.values() if entry.credit)
        lines += [
            f"{spec}: it was contributed, and is not checked. Name it with -s." for spec in others
        ]
    return lines, agree


def _declared(suite: str, given: dict[str, Any]) -> tuple[OpenSuite, dict[str, dict[str, str]]]:
    """The suite and, by spec, the `plugin_code` of each strategy that the user named."""
    given = normalised(given | {"rerun": True})
    options, registry = resolve(given, suite)
    if options.open_suite is None:
        raise InputError(
            f"the suite {suite} does not say where its runs are published. Give it the table "
            "published, with a name, a version and a folder."
        )
    if missing := {n for part in options.open_suite.parts.values() for n in part} - {
        *options.datasets
    }:
        raise InputError(f"{suite} leaves out {', '.join(sorted(missing))}. Name the whole suite.")
    recipes = named_recipes("strategy", given.get("strategies", ()), registry).recipes.values()
    return options.open_suite, {one.spec: plugin_code(one, registry) for one in recipes}


def _computed(suite: str, given: dict[str, Any], default_out: str | None) -> Outcome:
    outcome = run_comparison(given | {"suite": suite}, default_out, supervised=True)
    if outcome.results.failed:
        raise InputError(
            f"{counted(outcome.results.failed, 'run')} failed, so nothing is published or "
            "confirmed. Fix the cause, and repeat the command with --retry-failed."
        )
    if units := outcome.plan.manifest.in_label_units:
        raise InputError(
            f"{units[0]} is in the labels' own unit, of which four decimals may be too few. "
            "Give the suite a metric with a scale of its own, such as r2."
        )
    return outcome


def _added(outcome: Outcome) -> list[str]:
    if added := [
        name for name in outcome.plan.setup.entrants if name not in outcome.plan.suite_entrants
    ]:
        return added
    raise InputError("those strategies are the suite's own entrants. Leave out -s.")


def _check_names(entries: list[Entry], *folders: Path) -> None:
    for entry in entries:
        paths = [path for one in folders if (path := entry_path(one, entry.spec)).is_file()]
        for path in paths:
            if (credit := read_entry(path).credit) != entry.credit:
                raise InputError(
                    f"{path} holds an entry named {entry.spec}, by {credit or 'the suite itself'}. "
                    "Give your strategy another name or, if that entry is yours, delete the file."
                )


def _check_comparable(outcome: Outcome, declared: OpenSuite) -> None:
    """An entry is of use only if it was made under the conditions of the published runs."""
    ours = _entry(outcome, outcome.plan.suite_entrants[0], declared, "")
    theirs = read_entry(entry_path(declared.folder, ours.spec))
    if fault := differing_scores(ours, theirs, list(outcome.plan.manifest.metrics)):
        raise InputError(
            f"this installation does not repeat the published runs of {ours.spec}: {fault}. "
            "An entry from here could not be compared with them, so none was written."
        )


def _entry(outcome: Outcome, entrant: str, declared: OpenSuite, credit: str) -> Entry:
    plan, code, series = outcome.plan, dict[str, str](), {}
    for cell in product(plan.manifest.datasets, plan.manifest.conditions):
        runs = [RunId(*cell, entrant, seed) for seed in range(plan.manifest.seeds)]
        records = [outcome.comparison.records[run] for run in runs]
        if not all(np.isfinite(one.scores).all() for one in records):
            raise InputError(f"{entrant} has a score on {cell[0]} that is not a finite number.")
        stamps = plan.identities.inputs(runs[0]).code.items()
        code |= {k: v for k, v in stamps if k.startswith(("built-in ", "package "))}
        series[cell] = Series(identity(plan, runs[0]), setting(plan, cell), records)
    spec = plan.setup.entrants[entrant].spec
    return Entry(spec, declared.title, credit, dict(sorted(code.items())), series)


def _same(ours: Entry, theirs: Entry | None, outcome: Outcome) -> bool:
    """Whether a published file is up to date. It never is if its code has no version."""
    records = [record for series in ours.series.values() for record in series.records]
    return (
        theirs is not None
        and all(is_published(one) or not one.inputs.caveats for one in records)
        and (ours.suite, ours.credit, [*ours.series])
        == (theirs.suite, theirs.credit, [*theirs.series])
        and all(one.identity == theirs.series[cell].identity for cell, one in ours.series.items())
        and not differing_scores(ours, theirs, list(outcome.plan.manifest.metrics))
    )
