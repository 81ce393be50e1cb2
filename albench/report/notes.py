"""What a reader should know about the runs and the data, besides the verdict."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from albench.analysis.gains import fewest_signs
from albench.analysis.pairing import Roles
from albench.analysis.study import Study
from albench.analysis.units import notes_on_units
from albench.plurals import counted
from albench.report.captions import variant_names
from albench.report.verdict import guessing, guessing_is_minor
from albench.store.manifest import Manifest

_MOST_FROM_RUNS = 10


class Note(NamedTuple):
    """A note about one ``condition`` names it in its text too.

    A ``background`` note describes a published suite's data, and belongs with the method.
    """

    text: str
    condition: str = ""
    background: bool = False


def notes(study: Study) -> list[Note]:
    manifest = study.manifest
    found = [*map(Note, _on_completeness(study)), *_on_seeds(study), *_from_runs(study)]
    found += [
        Note(guessing(board), board.condition, bool(manifest.suite))
        for board in study.ranking_boards
        if guessing_is_minor(board)
    ]
    found += [Note(text, background=bool(manifest.suite)) for text in _on_data(manifest)]
    return list(dict.fromkeys([*found, *map(Note, manifest.notes)]))


def _on_completeness(study: Study) -> Iterator[str]:
    if study.missing:
        yield f"Incomplete: {study.missing:,} of {len(study.comparison.keys):,} runs are not done."
    used = sum(len(one.seeds) for one in study.paired.values()) * len(study.strategies)
    if unpaired := sum(not run.draw for run in study.comparison.records) - used:
        yield f"{unpaired:,} runs are left out: another strategy lacks their seed."


def _on_seeds(study: Study) -> Iterator[Note]:
    roles = Roles.of(study.manifest)
    for (dataset, condition), paired in study.paired.items():
        seeds = len(paired.seeds)
        if not paired.any_finished(roles.ranked):
            yield Note(f"Every run of {condition} on {dataset} failed, so it is not ranked.")
            continue
        if paired.independent < seeds:
            yield Note(
                f"The {seeds} seeds of {dataset} repeat a split, so they count as "
                f"{paired.independent:.3g}. Give each seed its own split or order of the pool."
            )
        if dropped := seeds - len(paired.where_finished(roles.baseline).seeds):
            text = (
                f"The baseline {study.manifest.baseline} failed on {dropped} of {seeds} seeds of "
                f"{dataset} with {condition}. Those seeds are left out for every strategy."
            )
            yield Note(text, condition)


def _from_runs(study: Study) -> Iterator[Note]:
    """The commonest warnings of each condition's runs, but for those of a suite's own entrants."""
    manifest = study.manifest
    wanted = set(manifest.newcomers).intersection(study.strategies) or set(study.strategies)
    names = variant_names(manifest.sweeps)
    for condition in manifest.conditions:
        counts = Counter(
            (run.strategy, text)
            for run, record in study.comparison.records.items()
            if run.condition == condition and run.strategy in wanted
            for text in record.notes
        )
        commonest = sorted(counts, key=lambda key: (-counts[key], key))[:_MOST_FROM_RUNS]
        for name, text in commonest:
            runs = counted(counts[name, text], "run")
            yield Note(f"{names.get(name, name)} with {condition}, {runs}: {text}", condition)


def _on_data(manifest: Manifest) -> Iterator[str]:
    facts = manifest.datasets
    if fixed := [name for name, one in facts.items() if one.split in ("own", "time")]:
        yield (
            f"All seeds share one test set on {', '.join(fixed)}. Intervals over seeds cover "
            "the order of the pool there, and not the choice of that test set."
        )
    # The sign test would count two copies of one data set as independent evidence.
    alike: dict[object, list[str]] = {}
    for name, one in facts.items():
        alike.setdefault((one.rows, one.spread, *sorted(one.classes.values())), []).append(name)
    for names in alike.values():
        if len(names) > 1 and len(facts) >= fewest_signs(1):
            yield (
                f"{', '.join(names)} have the same counts of rows and labels. If they hold the "
                "same rows, keep only one of them for a claim about data like these."
            )
    yield from notes_on_units(manifest)
    yield from (f"In {name}, {note}." for name, one in facts.items() for note in one.notes)
