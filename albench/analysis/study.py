"""A whole comparison, analysed as far as it is asked to be."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from albench.analysis.findings import BETTER, WORSE
from albench.analysis.gains import fewest_signs
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.pairing import PairedRuns, Roles, paired_runs
from albench.analysis.scores import DatasetScores
from albench.analysis.subsets import on_datasets
from albench.analysis.units import Unit, notes_on_units
from albench.store.database import Comparison
from albench.store.manifest import DatasetFacts
from albench.store.record import Record

_LEADERBOARD = (
    "model oracle metric strategy mean_rank aulc gain gain_low gain_high p_value wins ties losses "
    "failed"
)


class Study:
    """``margins`` holds the largest gain that counts as none, for metrics without the default."""

    def __init__(
        self,
        comparison: Comparison,
        margins: Mapping[str, float] | None = None,
        is_reanalysed: bool = False,
    ) -> None:
        self.comparison, self.is_reanalysed = comparison, is_reanalysed
        self.manifest = comparison.manifest
        self.strategies: list[str] = self.manifest.strategies
        self.metrics: list[str] = list(self.manifest.metrics)
        self.margins = dict(margins or {})
        self._roles = Roles.of(self.manifest)

    @cached_property
    def paired(self) -> dict[tuple[str, str], PairedRuns]:
        """By data set and condition."""
        return paired_runs(self.comparison)

    @cached_property
    def boards(self) -> list[Leaderboard]:
        """For each condition, one for each metric. A condition whose every run failed has none."""
        boards, roles = [], self._roles
        for condition in self.manifest.conditions:
            scored = {
                name: paired.where_finished(roles.baseline)
                for name, paired in self._of(condition).items()
                if paired.any_finished(roles.ranked)
            }
            if not scored:
                continue
            effort = self._effort(condition)
            for position, metric in enumerate(self.metrics):
                sign, margin = 1 if self.manifest.metrics[metric] else -1, self.margins.get(metric)
                datasets = [
                    DatasetScores(
                        name,
                        paired,
                        roles,
                        position,
                        sign,
                        margin,
                        Unit.of(self.manifest, metric, name),
                    )
                    for name, paired in scored.items()
                ]
                boards.append(
                    Leaderboard(self.manifest, condition, metric, datasets, effort, margin)
                )
        return boards

    @cached_property
    def parts(self) -> dict[str, "Study"]:
        """A study of each group of data sets that the suite reports apart, if there are several."""
        found = {
            name: on_datasets(self.comparison, some) for name, some in self.manifest.parts.items()
        }
        found = {name: part for name, part in found.items() if part.manifest.datasets}
        return {name: Study(part, self.margins) for name, part in found.items() if len(found) > 1}

    @property
    def ranking_boards(self) -> list[Leaderboard]:
        return [board for board in self.boards if board.metric == self.metrics[0]]

    @property
    def missing(self) -> int:
        """How many of the planned runs are not done."""
        return sum(run not in self.comparison.records for run in self.comparison.keys)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        tables = [board.table for board in self.boards]
        for condition, (model, oracle) in self.manifest.conditions.items():
            if self._of(condition) and not any(
                board.condition == condition for board in self.boards
            ):
                failures = self._effort(condition).assign(model=model, oracle=oracle)
                failures = failures.assign(strategy=self.strategies, wins=0, ties=0, losses=0)
                tables += [failures.assign(metric=metric) for metric in self.metrics]
        return stacked(tables, _LEADERBOARD)

    @cached_property
    def per_dataset(self) -> pd.DataFrame:
        tables = [board.dataset_table(one) for board in self.boards for one in board.datasets]
        return stacked(tables, "dataset model oracle metric strategy")

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        return stacked(
            [board.pairwise_table() for board in self.boards], "model oracle metric strategy"
        )

    @cached_property
    def failures(self) -> Counter[tuple[str, str, str]]:
        """How many runs failed, by strategy, data set and error."""
        records = self.comparison.records
        failed = sorted(run for run, record in records.items() if record.status != "ok")
        return Counter((run.strategy, run.dataset, records[run].error) for run in failed)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the tables."""
        records, notes = self.comparison.records, []
        if missing := self.missing:
            planned = len(self.comparison.keys)
            notes.append(f"Incomplete: {missing:,} of {planned:,} runs are not done.")
        used = sum(len(one.seeds) for one in self.paired.values()) * len(self.strategies)
        if unpaired := sum(not run.draw for run in records) - used:
            notes.append(f"{unpaired:,} runs are left out: another strategy lacks their seed.")
        for (dataset, condition), paired in self.paired.items():
            notes += self._notes_on(dataset, condition, paired)
        facts = self.manifest.datasets
        if fixed := [name for name, one in facts.items() if one.split in ("own", "time")]:
            notes.append(
                f"All seeds share one test set on {', '.join(fixed)}. Intervals over seeds cover "
                "the order of the pool there, and not the luck of that test set."
            )
        notes += _notes_on_twins(facts) + notes_on_units(self.manifest)
        notes += [f"In {name}, {note}." for name, one in facts.items() for note in one.notes]
        notes += self.manifest.notes
        if self.manifest.suite:
            notes += filter(None, map(_pairs_told_apart, self.ranking_boards))
        told = Counter((run.strategy, note) for run, one in records.items() for note in one.notes)
        if newcomers := set(self.manifest.newcomers).intersection(self.strategies):
            told = Counter({key: count for key, count in told.items() if key[0] in newcomers})
        for (name, note), count in sorted(told.items(), key=lambda one: (-one[1], one[0]))[:10]:
            notes.append(f"{name}, {count:,} run{'s' * (count > 1)}: {note}")
        return list(dict.fromkeys(notes))

    def _notes_on(self, dataset: str, condition: str, paired: PairedRuns) -> list[str]:
        if not paired.any_finished(self._roles.ranked):
            return [f"Every run of {condition} on {dataset} failed, so it is not ranked."]
        notes, seeds = [], len(paired.seeds)
        if paired.independent < seeds:
            notes.append(
                f"The {seeds} seeds of {dataset} repeat a split, so they count as "
                f"{paired.independent:.3g}. Give each seed its own split or order of the pool."
            )
        if dropped := seeds - len(paired.where_finished(self._roles.baseline).seeds):
            notes.append(
                f"The baseline {self.manifest.baseline} failed on {dropped} of {seeds} seeds of "
                f"{dataset} with {condition}. Those seeds are left out for every strategy."
            )
        return notes

    def _of(self, condition: str) -> dict[str, PairedRuns]:
        return {dataset: one for (dataset, own), one in self.paired.items() if own == condition}

    def _effort(self, condition: str) -> pd.DataFrame:
        """For each strategy: the runs that went wrong, and the time that it takes."""
        rows = []
        for position in range(len(self.strategies)):
            by_dataset = [one.records[position] for one in self._of(condition).values()]
            runs = [record for records in by_dataset for record in records]
            times = [_query_time(r) for r in by_dataset if any(one.status == "ok" for one in r)]
            rows.append(
                {
                    "failed": sum(run.status != "ok" for run in runs),
                    "timed_out": sum(run.status == "timeout" for run in runs),
                    "fallback_runs": sum(run.fallback_rounds > 0 for run in runs),
                    "query_seconds": np.mean(times) if times else np.nan,
                }
            )
        return pd.DataFrame(rows)


def _notes_on_twins(facts: Mapping[str, DatasetFacts]) -> list[str]:
    """The sign test cannot know that two data sets are one, and takes them for two."""
    twins: dict[object, list[str]] = {}
    for name, one in facts.items():
        twins.setdefault((one.rows, one.spread, *sorted(one.classes.values())), []).append(name)
    return [
        f"{', '.join(names)} have the same counts of rows and labels. If they hold the same rows, "
        "keep only one of them for a claim about data like these."
        for names in twins.values()
        if len(names) > 1 and len(facts) >= fewest_signs(1)
    ]


def _pairs_told_apart(board: Leaderboard) -> str:
    """How sharp a suite is, which depends mostly on how many data sets it has."""
    if len(board.datasets) < 2 or len(board.order) < 3:
        return ""
    findings = board.similar.outcome[np.ix_(board.order, board.order)]
    apart = np.isin(findings[np.triu_indices(len(findings), 1)], (BETTER, WORSE))
    return (
        f"With the data set as the unit, the tests for {board.condition} tell apart "
        f"{apart.sum():,} of the {apart.size:,} pairs of strategies ({apart.mean():.0%})."
    )


def _query_time(records: list[Record]) -> float:
    """The median over seeds of the strategy's time for each row that it chose."""
    done = [record for record in records if record.status == "ok"]
    return float(np.median([r.query_seconds / max(1, r.chosen) for r in done]))


def stacked(tables: list[pd.DataFrame], first_columns: str) -> pd.DataFrame:
    """Tables under one another. The named columns come first, and exist even with no table."""
    whole = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return whole.reindex(columns=list(dict.fromkeys([*first_columns.split(), *whole.columns])))
