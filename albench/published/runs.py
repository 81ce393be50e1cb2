"""Decides which published runs can be copied into a comparison, and says why the others cannot.

A published run is valid if it was made from the same options, data, specs and revisions. Libraries
may have other versions: running ``random`` again checks that this changes no score.
"""

import dataclasses
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from albench.defaults import RANDOM
from albench.planning.options import Options
from albench.planning.plan import Plan
from albench.published.files import COPIED, Entry, Series, read_entries, rounded
from albench.published.plugin_code import credit_line
from albench.store.database import Comparison
from albench.store.record import Finished, Inputs, Record, RunId

#: The largest mean difference from published scores that is put down to the processor's rounding.
TOLERANCE = 0.001

# The data's checksum is published. The hash of all else that it holds varies with pandas's version.
_NOT_PUBLISHED = ("the content of the data set", "the preparation of data")

#: A data set and a condition.
Cell = tuple[str, str]


def identity(plan: Plan, run: RunId) -> dict[str, str]:
    """The parts of a run's key, and the source of any code that is the user's."""
    inputs = plan.identities.inputs(run)
    parts = {k: v for k, v in inputs.parts.items() if k not in _NOT_PUBLISHED}
    # Installed libraries are left out. Otherwise installing an extra would invalidate the runs.
    own = (label for label in inputs.code if label.startswith(("module ", "plugin ", "script ")))
    return parts | {f"the {label}": inputs.code[label] for label in sorted(own)}


def setting(plan: Plan, cell: Cell) -> str:
    shared = identity(plan, RunId(*cell, RANDOM, 0))
    return hashlib.sha256(json.dumps(shared, sort_keys=True).encode()).hexdigest()[:16]


def _distance(pairs: Iterable[tuple[Record, Record]]) -> float:
    """The mean difference between the scores of computed runs and the same published runs."""
    differences = []
    for computed, published in pairs:
        if not (same_axis(computed, published) and np.isfinite(computed.scores).all()):
            return np.inf
        differences.append(np.abs(rounded(computed).scores - published.scores).mean())
    return float(np.mean(differences)) if differences else np.inf


def same_axis(one: Record, other: Record) -> bool:
    """Whether both were scored at the same points, and their areas cover the same span."""
    return (
        np.array_equal(one.n_labeled, other.n_labeled)
        and (one.scores.shape, one.cost.shape) == (other.scores.shape, other.cost.shape)
        and np.allclose([one.horizon, *one.cost], [other.horizon, *other.cost])
    )


class PublishedRuns:
    """The published runs of a plan's suite. With no such suite, or with ``rerun``, there are none.

    Call `skip_published` before any run, `drifted` after the others have run, and then `join`.
    """

    def __init__(self, plan: Plan, options: Options) -> None:
        self._plan, suite = plan, None if options.rerun else options.open_suite
        self._entries = read_entries(suite.folder) if suite and suite.is_published else {}
        self._rechecked = {RANDOM, *(suite.rechecked if suite else ())}
        self._mismatches: dict[tuple[str, ...], str] = {}
        self._drift: dict[Cell, float] = {}
        self._reasons: dict[RunId, str] = {}
        self._marks: dict[tuple[str, ...], Inputs] = {}
        #: The runs that need not be computed.
        self.to_copy: dict[RunId, Record] = {}

    @property
    def are_used(self) -> bool:
        return bool(self._entries)

    def skip_published(self, due: Sequence[RunId]) -> list[RunId]:
        """Notes the runs that can be copied, and returns those that must still be computed."""
        for run in due:
            if not self.are_used or run.draw or run.strategy not in self._plan.suite_entrants:
                continue
            entry = self._entry_of(run.strategy)
            if mismatch := self._mismatch(run):
                self._reasons[run] = mismatch
            elif entry and run.strategy not in self._rechecked:
                self.to_copy[run] = self._record(entry, run)
        return [run for run in due if run not in self.to_copy]

    def reasons(self, due: Iterable[RunId]) -> list[tuple[str, int, float]]:
        """For each cause: the runs to compute, and the seconds that such runs took before."""
        runs = defaultdict(list)
        for run in due:
            if run in self._reasons:
                runs[self._reasons[run]].append(run)
        return [(why, len(some), sum(map(self._seconds, some))) for why, some in runs.items()]

    def drifted(self, computed: Mapping[RunId, Record]) -> list[RunId]:
        """The skipped runs that must be computed after all, since the recheck found drift."""
        pairs = defaultdict(list)
        for run, record in computed.items():
            entry = self._entry_of(run.strategy) if run.strategy in self._rechecked else None
            if entry and not run.draw and not self._mismatch(run):
                published = self._record(entry, run)
                pairs[run.dataset, run.condition].append((record, published))
        self._drift = {cell: _distance(some) for cell, some in pairs.items()}
        late = [run for run in self.to_copy if not self._is_confirmed((run.dataset, run.condition))]
        for run in late:
            self._reasons[run] = self._drift_in_words((run.dataset, run.condition))
            del self.to_copy[run]
        return late

    def join(self, comparison: Comparison, own: Sequence[RunId]) -> Finished:
        """Adds the skipped runs and those of contributed entries, and returns them."""
        if not self.are_used:
            return []
        manifest, keys = comparison.manifest, dict(comparison.keys)
        joined = [self._marked(run, one, run.strategy) for run, one in self.to_copy.items()]
        credits = dict.fromkeys((run.strategy for run in self.to_copy), "")
        notes, splits = (
            [],
            [run for run in self._plan.keys if run.strategy == RANDOM and not run.draw],
        )
        in_shard = set(own)
        for entry in self._entries.values():
            if not entry.credit:
                continue
            if why := self._why_left_out(entry, splits):
                notes.append(f"The published entry {entry.spec} is left out: {why}.")
                continue
            credits[entry.spec] = entry.credit
            notes.append(f"{entry.spec} was contributed by {credit_line(entry)}.")
            for split in splits:
                run = split._replace(strategy=entry.spec)
                keys[run] = f"{keys[split]} {entry.spec}"
                if split in in_shard:
                    record = self._record(entry, run)
                    joined.append(self._marked(run, record, RANDOM))
        contributed = [name for name, credit in credits.items() if credit]
        ranked = [name for name in manifest.strategies if name not in manifest.references]
        comparison.manifest = dataclasses.replace(
            manifest,
            strategies=[*ranked, *contributed, *manifest.references],
            published=credits,
            newcomers=[name for name in ranked if name not in self._plan.suite_entrants],
            notes=[*manifest.notes, *self._notes(len(credits)), *notes],
        )
        comparison.keys = keys
        comparison.records.update(joined)
        return joined

    def _entry_of(self, entrant: str) -> Entry | None:
        return self._entries.get(self._plan.setup.entrants[entrant].spec)

    def _series(self, entry: Entry, cell: Cell) -> Series | None:
        """A condition's name depends on whether its comparison had other oracles."""
        dataset, condition = cell[0], self._plan.setup.conditions[cell[1]]
        series = entry.series
        return series.get((dataset, str(condition))) or series.get((dataset, condition.model))

    def _record(self, entry: Entry, run: RunId) -> Record:
        series = self._series(entry, run[:2])
        assert series is not None
        return series.records[run.seed]

    def _mismatch(self, run: RunId) -> str:
        """Why this run cannot be copied from the published runs, or an empty string."""
        if (entry := self._entry_of(run.strategy)) is None:
            return f"{run.strategy} has no published runs"
        if (series := self._series(entry, run[:2])) is None:
            if any(self._series(entry, (other, run.condition)) for other, _ in entry.series):
                return f"no run on {run.dataset} is published"
            return f"no run with the model {run.condition} is published"
        if run.seed >= len(series.records):
            return f"only {len(series.records)} seeds are published"
        inputs = self._plan.identities.inputs(run)
        if (
            kind := (run.dataset, run.condition, run.strategy, inputs.digest)
        ) not in self._mismatches:
            self._mismatches[kind] = self._difference(run, series)
        return self._mismatches[kind]

    def _difference(self, run: RunId, series: Series) -> str:
        if caveats := self._plan.identities.inputs(run).caveats:
            return caveats[0]
        if (planned := identity(self._plan, run)) == series.identity:
            return ""
        return Inputs(planned).difference(Inputs(series.identity))

    def _is_confirmed(self, cell: Cell) -> bool:
        return self._drift.get(cell, np.inf) <= TOLERANCE

    def _drift_in_words(self, cell: Cell) -> str:
        if cell not in self._drift:
            return f"no run here could check the published ones on {cell[0]}"
        size = f" by {self._drift[cell]:.4f}" if np.isfinite(self._drift[cell]) else ""
        rechecked = " and ".join(sorted(self._rechecked))
        theirs = self._entries[RANDOM].code
        ours = self._plan.identities.inputs(RunId(*cell, RANDOM, 0)).code
        changed = [
            f"{label.removeprefix('package ')} is {version}, and was {theirs[label]}"
            for label, version in sorted(ours.items())
            if label.startswith("package ") and theirs.get(label, version) != version
        ]
        suspects = f" ({'; '.join(changed)})" if changed else ""
        return f"on {cell[0]}, the scores of {rechecked} differ from the published{size}{suspects}"

    def _why_left_out(self, entry: Entry, splits: Sequence[RunId]) -> str:
        """Why a contributed entry's runs are not valid here, or an empty string.

        Such an entry is left out, not computed, since its code need not be installed.
        """
        entrants = self._plan.setup.entrants
        if entry.spec in entrants or any(one.spec == entry.spec for one in entrants.values()):
            return "your own of that name ran in its place"
        for cell in dict.fromkeys((run.dataset, run.condition) for run in splits):
            series = self._series(entry, cell)
            if series is None or series.setting != setting(self._plan, cell):
                return "it was run with other options, data or revisions"
            if len(series.records) < self._plan.manifest.seeds:
                return f"it has only {len(series.records)} seeds"
            if cell in self._drift and not self._is_confirmed(cell):
                return self._drift_in_words(cell)
        return "" if self._drift else "no run here could check the published ones"

    def _marked(self, run: RunId, record: Record, like: str) -> tuple[RunId, Record]:
        parts = self._plan.identities.inputs(run._replace(strategy=like)).parts
        if (kind := (run.dataset, run.condition, like)) not in self._marks:
            self._marks[kind] = Inputs(parts, caveats=(COPIED,))
        record.inputs = self._marks[kind]
        return run, record

    def _notes(self, entrants: int) -> list[str]:
        notes = []
        if entrants:
            confirmed = {cell: one for cell, one in self._drift.items() if one <= TOLERANCE}
            largest = max(confirmed.values(), default=0)
            agree = f"to within {largest:.1g}" if largest else "exactly"
            sets, planned = len({dataset for dataset, _ in confirmed}), self._plan.manifest.datasets
            where = f" on {sets} of the {len(planned)} data sets" if sets < len(planned) else ""
            notes.append(
                f"Published runs stand for {entrants} of the suite's entrants{where}, with another "
                f"machine's times. {' and '.join(sorted(self._rechecked))} ran again, and gave the "
                f"published scores {agree}{' there' if where else ''}. All scores are rounded to "
                "four decimals."
            )
        if drifted := dict.fromkeys(c[0] for c in self._drift if not self._is_confirmed(c)):
            notes.append(
                f"The published runs could not be repeated on {', '.join(drifted)}, so all runs "
                "there were computed here."
            )
        if other := [name for name in self._plan.manifest.datasets if self._has_other_data(name)]:
            notes.append(
                f"The data of {', '.join(other)} is not what the suite's runs were published with. "
                "Check that no file was edited, and that no plugin has a data set of that name."
            )
        return notes

    def _has_other_data(self, dataset: str) -> bool:
        ours = identity(
            self._plan, RunId(dataset, next(iter(self._plan.setup.conditions)), RANDOM, 0)
        )
        series = (one for cell, one in self._entries[RANDOM].series.items() if cell[0] == dataset)
        return any(one.identity["the data"] != ours["the data"] for one in series)

    def _seconds(self, run: RunId) -> float:
        if (entry := self._entry_of(run.strategy)) is None:
            return 0.0
        series = self._series(entry, run[:2]) or next(iter(entry.series.values()))
        return series.records[0].seconds
