"""The analysis of a whole comparison. Each part is computed when it is first used."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.pairing import PairedRuns, Roles, paired_runs
from albench.analysis.scores import DatasetScores
from albench.analysis.subsets import on_datasets
from albench.analysis.units import Unit
from albench.store.database import Comparison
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
            extra_columns = self._failures_and_times(condition)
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
                    Leaderboard(self.manifest, condition, metric, datasets, extra_columns, margin)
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
                failures = self._failures_and_times(condition).assign(model=model, oracle=oracle)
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
    def failures(self) -> Counter[tuple[str, str, str, str]]:
        """How many runs failed, by condition, strategy, data set and error."""
        records = self.comparison.records
        failed = sorted(run for run, record in records.items() if record.status != "ok")
        return Counter((r.condition, r.strategy, r.dataset, records[r].error) for r in failed)

    def _of(self, condition: str) -> dict[str, PairedRuns]:
        return {dataset: one for (dataset, own), one in self.paired.items() if own == condition}

    def _failures_and_times(self, condition: str) -> pd.DataFrame:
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


def _query_time(records: list[Record]) -> float:
    """The median over seeds of the strategy's time for each row that it chose."""
    done = [record for record in records if record.status == "ok"]
    return float(np.median([r.query_seconds / max(1, r.chosen) for r in done]))


def stacked(tables: list[pd.DataFrame], first_columns: str) -> pd.DataFrame:
    """Tables under one another. The named columns come first, and exist even with no table."""
    whole = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return whole.reindex(columns=list(dict.fromkeys([*first_columns.split(), *whole.columns])))
