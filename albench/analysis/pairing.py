"""The runs of a comparison, paired by seed for each data set and condition."""

import dataclasses
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from albench import defaults
from albench.contracts.arrays import Ints
from albench.published.files import is_published, rounded
from albench.store.database import Comparison
from albench.store.manifest import Manifest
from albench.store.record import Record, RunId


@dataclass(frozen=True)
class Roles:
    """Positions in the manifest's strategies. ``rivals`` are all ranked ones but the baseline."""

    baseline: int
    ranked: Ints
    rivals: Ints
    references: list[int]

    @classmethod
    def of(cls, manifest: Manifest) -> "Roles":
        roles = np.array([manifest.role(name) for name in manifest.strategies])
        return cls(
            manifest.strategies.index(manifest.baseline),
            np.flatnonzero(roles != "reference"),
            np.flatnonzero(roles == "competitor"),
            np.flatnonzero(roles == "reference").tolist(),
        )


@dataclass(frozen=True)
class PairedRuns:
    """The runs of one data set and condition.

    Attributes:
        seeds: The seeds for which every entrant has a run.
        records: Those runs, by entrant and then seed.
        draws: An envelope's random training sets, each with its seed.
        independent: The effective number of seeds: fewer than there are if splits repeat.
        bootstrap_seed: The same for the same data, whatever the file's name or form.
        rows: The data set's size.
    """

    seeds: list[int]
    records: list[list[Record]]
    draws: list[tuple[int, Record]]
    independent: float
    bootstrap_seed: int
    rows: int

    def any_finished(self, entrants: Ints) -> bool:
        return any(record.status == "ok" for i in entrants for record in self.records[i])

    def where_finished(self, baseline: int) -> "PairedRuns":
        """Without the seeds on which the baseline failed, unless that is all of them.

        A substitute for the baseline's score would distort the gain of every other entrant.
        """
        kept = [i for i, record in enumerate(self.records[baseline]) if record.status == "ok"]
        if not kept:
            return self
        return dataclasses.replace(
            self,
            seeds=[self.seeds[i] for i in kept],
            records=[[row[i] for i in kept] for row in self.records],
            independent=min(self.independent, len(kept)),
        )


def paired_runs(comparison: Comparison) -> dict[tuple[str, str], PairedRuns]:
    """By data set and condition. Only seeds that every entrant has run count."""
    manifest, records, draws = comparison.manifest, comparison.records, defaultdict(list)
    if manifest.published:
        # Published scores are rounded. A strategy that equals a published one must tie with it.
        records = {run: one if is_published(one) else rounded(one) for run, one in records.items()}
    for run in sorted(run for run in records if run.draw):
        draws[run.dataset, run.condition].append((run.seed, records[run]))
    found = {}
    for dataset, facts in manifest.datasets.items():
        bootstrap_seed = zlib.crc32(repr(sorted(facts.classes.values())).encode())
        for condition in manifest.conditions:
            seeds = [
                seed
                for seed in range(manifest.seeds)
                if all(
                    (dataset, condition, name, seed, 0) in records for name in manifest.strategies
                )
            ]
            rows = [
                [records[RunId(dataset, condition, name, seed)] for seed in seeds]
                for name in manifest.strategies
            ]
            if seeds:
                independent = _independent_seeds(comparison, dataset, condition, seeds)
                found[dataset, condition] = PairedRuns(
                    seeds, rows, draws[dataset, condition], independent, bootstrap_seed, facts.rows
                )
    return found


def _independent_seeds(
    comparison: Comparison, dataset: str, condition: str, seeds: list[int]
) -> float:
    """The effective number of independent seeds, given that the user's own splits may repeat.

    ``random`` takes the pool in its order, so its picks show a repeat even in a store that does
    not count the distinct splits. Unequal repeats give Kish's effective sample size.
    """
    manifest = comparison.manifest
    facts = manifest.datasets[dataset]
    distinct = float(min(len(seeds), facts.distinct_splits or len(seeds)))
    if not manifest.options.explicit_splits and facts.split != "explicit":
        return distinct
    runs = (
        comparison.records.get(RunId(dataset, condition, defaults.RANDOM, seed)) for seed in seeds
    )
    repeats = Counter(
        run.rows.tobytes() if run is not None and len(run.rows) else position
        for position, run in enumerate(runs)
    )
    return min(distinct, len(seeds) ** 2 / sum(count**2 for count in repeats.values()))
