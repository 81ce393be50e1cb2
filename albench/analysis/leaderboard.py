"""One leaderboard: the scores of one condition and metric on all data sets, taken together."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from albench.analysis import significance
from albench.analysis.chance import AtChance, at_chance, chance_level
from albench.analysis.findings import default_margin
from albench.analysis.gains import MeanGain, MedianGain, fewest_signs
from albench.analysis.pairing import Roles
from albench.analysis.questions import SIMILAR, THESE, Answer
from albench.analysis.scores import FEW_SEEDS, DatasetScores, mean_gain, saving
from albench.analysis.units import measure
from albench.contracts.arrays import Ints
from albench.store.manifest import Manifest

_OUTCOMES = np.array(["tie", "win", "loss"])


class Leaderboard:
    """Arrays follow ``strategies``, which holds all entrants, whatever their role.

    Attributes:
        condition: The name of its ``model`` with its ``oracle``, as in `Manifest.conditions`.
        measure: The metric's name, with its unit if that is not the stored one.
        spent: What the curves' axis counts: labels, or cost.
        settings: The protocol and the other options that all runs share.
        is_search: Whether the runs are searches for the rare class.
        is_suite: Whether they are those of a published suite.
        baseline: The position of the baseline.
        references: The positions of the references.
        sweeps: For each spec that held a sweep, the positions of its variants.
        variants: The same by name, with those that a subset leaves out.
        order: The ranked entrants, best mean AULC first. Every table follows it.
        own: Those of them that are the user's: added to a published suite, or not built in.
        margin: The largest gain that counts as none.
        failed: Whether each entrant has a failed run among the seeds that count.
    """

    def __init__(
        self,
        manifest: Manifest,
        condition: str,
        metric: str,
        datasets: list[DatasetScores],
        extra_columns: pd.DataFrame,
        margin: float | None,
    ) -> None:
        self.condition, (self.model, self.oracle) = condition, manifest.conditions[condition]
        self.metric, self.sign = metric, 1 if manifest.metrics[metric] else -1
        self.measure = measure(manifest, metric)
        self.strategies, self.datasets = manifest.strategies, datasets
        self._manifest, self._extra_columns, self.spent = manifest, extra_columns, manifest.axis
        self.is_search, self.is_suite = manifest.options.scenario == "search", bool(manifest.suite)
        roles = Roles.of(manifest)
        self.baseline, self.baseline_name = roles.baseline, manifest.baseline
        self.references, ranked = roles.references, roles.ranked
        self.variants, self.settings = manifest.sweeps, manifest.options
        self.sweeps = {
            spec: [self.strategies.index(name) for name in names if name in self.strategies]
            for spec, names in manifest.sweeps.items()
        }
        self.failed = np.any([one.failed for one in datasets], axis=0)
        self._means = self.sign * np.column_stack([one.aulc.mean(axis=1) for one in datasets])
        self._ranks = np.column_stack([one.ranks for one in datasets])
        self.mean_rank = self._ranks.mean(axis=1)
        self._sizes = np.array([one.size for one in datasets])
        overall = (self._means.mean(axis=1) / self._sizes.max()).round(12)
        self.order = ranked[np.lexsort((self.mean_rank[ranked], -overall[ranked]))]
        own = {*manifest.newcomers, *manifest.own_strategies} - manifest.published.keys()
        self.own = [int(i) for i in self.order if self.strategies[i] in own]
        self.margin = default_margin(self._means[self.baseline]) if margin is None else margin

    @cached_property
    def these(self) -> Answer:
        """Which entrants are better on these data sets."""
        return Answer(THESE, self._mean_gain, self.order, self.baseline, self.failed, self.margin)

    @cached_property
    def similar(self) -> Answer:
        """Which entrants are better on data like these."""
        gain = self._median_gain
        return Answer(SIMILAR, gain, self.order, self.baseline, self.failed, self.margin)

    @property
    def answers(self) -> tuple[Answer, Answer]:
        return self.these, self.similar

    def _mean_gain(self, first: Ints, second: Ints) -> MeanGain:
        return mean_gain(self.datasets, first, second)

    def _median_gain(self, first: Ints, second: Ints) -> MedianGain:
        gains = significance.without_rounding(self._means[first] - self._means[second], self._sizes)
        return MedianGain(gains, ~self.failed[first] & ~self.failed[second], self._sizes.min())

    @property
    def has_few_seeds(self) -> bool:
        """Whether a data set has too few independent seeds to estimate their spread well."""
        return min(one.independent for one in self.datasets) <= FEW_SEEDS

    @property
    def has_enough_sets(self) -> bool:
        """Whether the sign test could show that an entrant beats the baseline."""
        return len(self.datasets) >= fewest_signs(self.similar.baseline_factor)

    @cached_property
    def friedman(self) -> float:
        """The p-value of Friedman's test, for papers that ask for it. No claim rests on it."""
        return significance.friedman(self._ranks[self.order])

    @cached_property
    def wins(self) -> Any:
        """On how many data sets each row's entrant ranks above each column's, (S, S)."""
        return (self._ranks[:, None] < self._ranks[None]).sum(axis=2)

    @cached_property
    def at_chance(self) -> list[AtChance]:
        """The data sets on which the model ends no better than guessing."""
        facts = self._manifest.datasets
        found = (
            at_chance(one, self.sign, chance_level(self.metric, facts[one.name]))
            for one in self.datasets
        )
        return [one for one in found if one is not None]

    def finished_gain(self, entrant: int) -> float:
        """An entrant's gain in those runs that both it and the baseline finished, or NaN."""
        gains = []
        for one in self.datasets:
            kept = ~one.failed_runs[entrant] & ~one.failed_runs[self.baseline]
            if kept.any():
                gains.append((one.aulc[entrant] - one.aulc[self.baseline])[kept].mean())
        return float(self.sign * np.mean(gains)) if gains else np.nan

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each entrant, indexed by its position: ``order``, and then the references."""
        datasets, size = self.datasets, len(self.strategies)
        outcomes = np.column_stack([one.outcome for one in datasets])
        against = np.arange(size), np.full(size, self.baseline)
        columns = {
            **self._names(),
            "mean_rank": self.mean_rank,
            "aulc": self.sign * self._means.mean(axis=1),
            **_tests(self.these, *against),
            "wins": (outcomes > 0).sum(axis=1),
            "ties": np.where(np.isnan(self.mean_rank), 0, (outcomes == 0).sum(axis=1)),
            "losses": (outcomes < 0).sum(axis=1),
            **{name: column.to_numpy() for name, column in self._extra_columns.items()},
            **self._summaries(datasets),
            "group": self.these.letters,
            "role": self._roles(),
            "margin": self.margin,
            **_ranks(self.these),
            "seeds_needed": self.these.needed[against],
            **_of_similar(_tests(self.similar, *against) | _ranks(self.similar)),
            "similar_group": self.similar.letters,
            "datasets_needed": self.similar.needed[against],
        }
        # The baseline and the references have a gain, though no test.
        columns["gain"] = self._mean_gain(*against).estimate
        columns["similar_gain"] = self._median_gain(*against).estimate
        columns["gain_low"][self.baseline] = columns["gain_high"][self.baseline] = 0
        finished = np.any([one.finished for one in datasets], axis=0)
        return self._frame(columns, finished).iloc[[*self.order, *self.references]]

    def dataset_table(self, scores: DatasetScores) -> pd.DataFrame:
        """A row for each entrant on one data set, in the order of ``strategies``."""
        columns = {
            "dataset": scores.name,
            **self._names(),
            "seeds": len(scores.seeds),
            "rank": scores.ranks,
            "outcome": np.where(np.isnan(scores.ranks), "", _OUTCOMES[scores.outcome]),
            "aulc": scores.aulc.mean(axis=1),
            "gain": scores.gain.mean,
            "gain_low": scores.gain.low,
            "gain_high": scores.gain.high,
            "p_value": scores.gain.p,
            **self._summaries([scores]),
            **({"percentile": scores.envelope.percentile} if scores.envelope else {}),
            "finding": scores.gain.outcome,
            "role": self._roles(),
            "margin": scores.margin,
        }
        return self._frame(columns, scores.finished)

    def pairwise_table(self) -> pd.DataFrame:
        """Every pair of ranked entrants once, the one with the better AULC first."""
        first, second = (self.order[ends] for ends in np.triu_indices(len(self.order), 1))
        names = np.array(self.strategies, object)
        wilcoxon = significance.wilcoxon(self._median_gain(first, second).gains / self._sizes.min())
        return pd.DataFrame(
            {
                **self._names(),
                "strategy": names[first],
                "other": names[second],
                **_tests(self.these, first, second),
                "wilcoxon_p": significance.holm(wilcoxon),
                "ahead": self.wins[first, second],
                "behind": self.wins[second, first],
                "seeds_needed": self.these.needed[first, second],
                **_of_similar(_tests(self.similar, first, second)),
                "datasets_needed": self.similar.needed[first, second],
            }
        )

    def _summaries(self, datasets: list[DatasetScores]) -> dict[str, Any]:
        names = ["final", "log_area", *["wss95"] * self.is_search]
        means = {name: np.mean([getattr(one, name) for one in datasets], axis=0) for name in names}
        if self.is_search:
            # Labels saved mean nothing in a search: every curve ends at 1, and a mean curve
            # gets there only with its slowest seed.
            return means | dict.fromkeys(("saved", "saved_low", "saved_high"), np.nan)
        return means | saving(datasets)

    def _names(self) -> dict[str, Any]:
        condition = {"model": self.model, "oracle": self.oracle}
        return condition | {"metric": self.metric, "strategy": self.strategies}

    def _roles(self) -> list[str]:
        return [self._manifest.role(name) for name in self.strategies]

    def _frame(self, columns: dict[str, Any], finished: Any) -> pd.DataFrame:
        """The columns as a frame, with NaN where all runs failed, and for references' savings."""
        compared = finished & finished[self.baseline]
        for names, known in (
            (("aulc", "final", "log_area", "percentile"), finished),
            (("gain", "gain_low", "gain_high", "similar_gain"), compared),
            (("saved", "saved_low", "saved_high"), compared & ~np.isnan(self.mean_rank)),
        ):
            columns |= {n: np.where(known, columns[n], np.nan) for n in names if n in columns}
        return pd.DataFrame(columns)


def _tests(answer: Answer, first: Ints, second: Ints) -> dict[str, Any]:
    tables = {
        "gain": answer.gain,
        "gain_low": answer.low,
        "gain_high": answer.high,
        "p_value": answer.p,
        "finding": answer.outcome,
    }
    return {name: table[first, second] for name, table in tables.items()}


def _ranks(answer: Answer) -> dict[str, Any]:
    return {"rank": answer.rank, "rank_low": answer.rank_low, "rank_high": answer.rank_high}


def _of_similar(columns: dict[str, Any]) -> dict[str, Any]:
    return {f"similar_{name}": values for name, values in columns.items()}
