"""Joins shards, or comparisons that differ only in their seeds or their lists of components."""

import copy
from dataclasses import replace
from typing import Any

from albench.contracts.errors import InputError
from albench.store.database import Comparison, Store
from albench.store.manifest import Manifest
from albench.store.record import Inputs, Record, RunId


def merge(parts: dict[str, Comparison]) -> Comparison:
    """One comparison from several, which are named by their folders."""
    oracles = list(dict.fromkeys(o for one in parts.values() for o in one.manifest.oracles))
    (_, first), *others = ((name, _among(oracles, one)) for name, one in parts.items())
    whole = Comparison(
        copy.deepcopy(first.manifest), dict(first.keys), dict(first.maps), dict(first.records)
    )
    for name, part in others:
        if cause := _conflict(whole, part):
            raise InputError(
                f"{name} does not belong with the folders before it: {cause}. "
                "Merge only results of the same protocol, data and code."
            )
        ours, theirs = whole.manifest, part.manifest
        ours.strategies = list(dict.fromkeys(ours.strategies + theirs.strategies))
        ours.references = list(dict.fromkeys(ours.references + theirs.references))
        ours.own_strategies = list(dict.fromkeys(ours.own_strategies + theirs.own_strategies))
        ours.models = list(dict.fromkeys(ours.models + theirs.models))
        ours.commands = list(dict.fromkeys(ours.commands + theirs.commands))
        ours.datasets |= theirs.datasets
        ours.sweeps |= theirs.sweeps
        ours.devices |= theirs.devices
        ours.parameters |= theirs.parameters
        ours.specs |= theirs.specs
        ours.published |= theirs.published
        ours.parts |= theirs.parts
        ours.notes = list(dict.fromkeys(ours.notes + theirs.notes))
        ours.code |= theirs.code
        ours.axis = "cost" if theirs.axis == "cost" else ours.axis
        ours.seeds = max(ours.seeds, theirs.seeds)
        whole.keys |= part.keys
        whole.maps |= part.maps
        for run, record in part.records.items():
            if run not in whole.records or whole.records[run].status != "ok":
                whole.records[run] = record
    return whole


def _among(oracles: list[str], part: Comparison) -> Comparison:
    """The part, with its conditions named as in a comparison of all these oracles."""
    if oracles == part.manifest.oracles:
        return part
    manifest = replace(part.manifest, options=replace(part.manifest.options, oracle=oracles))
    names = {name: str(condition) for name, condition in part.manifest.conditions.items()}

    def renamed(runs: dict[RunId, Any]) -> dict[RunId, Any]:
        return {run._replace(condition=names[run.condition]): one for run, one in runs.items()}

    return Comparison(manifest, renamed(part.keys), part.maps, renamed(part.records))


def _conflict(whole: Comparison, part: Comparison) -> str | None:
    def facts(manifest: Manifest) -> dict[str, Any]:
        versions = {k: v for k, v in manifest.versions.items() if k not in ("python", "albench")}
        return {
            **{f"the option {key}": value for key, value in vars(manifest.options).items()},
            "the list of metrics": list(manifest.metrics),
            **{f"the data of {k}": v.checksum[:12] for k, v in manifest.datasets.items()},
            **{f"the version of {key}": value for key, value in versions.items()},
            **{f"the code of the {key}": value for key, value in manifest.code.items()},
        }

    ours, theirs = facts(whole.manifest), facts(part.manifest)
    for what, value in theirs.items():
        if ours.get(what, value) != value:
            return f"{what} is {value}, not {ours[what]}"
    for run, key in part.keys.items():
        if whole.keys.get(run, key) != key:
            ours_done, theirs_done = whole.records.get(run), part.records.get(run)
            if ours_done and theirs_done and ours_done.inputs.parts != theirs_done.inputs.parts:
                return theirs_done.inputs.difference(ours_done.inputs)
            return f"seed {run.seed} of {run.dataset} has another split, or other labels or columns"
    for run, record in part.records.items():
        other = whole.records.get(run)
        if (
            other
            and _is_unversioned(record)
            and _is_unversioned(other)
            and record.contradicts(other)
        ):
            return f"seed {run.seed} of {run.strategy} on {run.dataset} has another result"
    ours_used = _code_used(whole)
    for pair, used in _code_used(part).items():
        if label := _differing_code(ours_used.get(pair, {}), used):
            return f"{pair[1]} with {pair[0]} ran with another version of the {label}"
    return None


def _is_unversioned(record: Record) -> bool:
    """Whether an edit would not change the run's key. A copied published run lists no code."""
    return bool(record.inputs.caveats and record.inputs.code)


def _code_used(comparison: Comparison) -> dict[tuple[str, str], dict[str, str]]:
    """For each condition and strategy, the stamps of the code that their runs loaded."""
    distinct: dict[tuple[str, str, str], Inputs] = {
        (run.condition, run.strategy, record.inputs.digest): record.inputs
        for run, record in comparison.records.items()
    }
    used: dict[tuple[str, str], dict[str, str]] = {}
    for (condition, strategy, _), inputs in distinct.items():
        used.setdefault((condition, strategy), {}).update(inputs.code_to_resume)
    return used


def _differing_code(ours: dict[str, str], theirs: dict[str, str]) -> str | None:
    return next((label for label, one in theirs.items() if ours.get(label, one) != one), None)


def fill_from(store: Store, comparison: Comparison) -> None:
    """Where a run failed or is missing, takes a good one of the same code from the store."""
    used = _code_used(comparison)

    def fits(record: Record, pair: tuple[str, str]) -> bool:
        inputs = record.inputs
        is_good = record.status == "ok" and not inputs.caveats
        return is_good and pair in used and not _differing_code(used[pair], inputs.code)

    for run, key in comparison.keys.items():
        if run not in comparison.records or comparison.records[run].status != "ok":
            for record in store.records(key):
                if fits(record, (run.condition, run.strategy)):
                    comparison.records[run] = record
                    break
