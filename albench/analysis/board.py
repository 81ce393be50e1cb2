"""One leaderboard: the contests of one model and metric, taken together."""

import string
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from albench.analysis import significance
from albench.analysis.contest import Contest
from albench.analysis.savings import with_interval
from albench.analysis.significance import ALPHA
from albench.contracts.arrays import Floats

_OUTCOMES = np.array(["tie", "win", "loss"])


class Board:
    """Arrays follow ``strategies``, whose first is the baseline, and ``order`` ranks them.

    The unit of the tests is the data set if there are enough for a strategy that wins on all of
    them to be significant. Otherwise it is the seed, and a finding holds for these data sets alone.
    """

    def __init__(
        self,
        model: str,
        metric: str,
        sign: int,
        strategies: list[str],
        contests: list[Contest],
        effort: pd.DataFrame,
    ) -> None:
        self.model, self.metric, self.sign = model, metric, sign
        self.strategies, self.contests, self._effort = strategies, contests, effort
        self.rivals = max(1, len(strategies) - 1)
        self._means = sign * np.column_stack([one.aulc.mean(axis=1) for one in contests])
        self._ranks = np.column_stack([one.ranks for one in contests])
        self.mean_rank = self._ranks.mean(axis=1)
        self.order = np.lexsort((-self._means.mean(axis=1).round(12), self.mean_rank))
        self.friedman = significance.friedman(self._ranks)
        same_seeds = all(one.seeds == contests[0].seeds for one in contests)
        enough = 2.0 ** (1 - len(contests)) * self.rivals < ALPHA
        self.unit = "seed" if same_seeds and not enough else "data set"
        self._scores = self._means
        if self.unit == "seed":
            self._scores = sign * np.mean([one.aulc for one in contests], axis=0)
        self.gain = significance.paired_t(self._scores - self._scores[0])
        self.p = np.append(np.nan, self._tested(self._scores[1:] - self._scores[0], self.unit))

    def _tested(self, differences: Floats, unit: str) -> Floats:
        """Corrected p-values. Across data sets, none is below that of Friedman's test."""
        if len(differences) == 0:
            return np.empty(0)
        if unit == "seed":
            return significance.holm(significance.paired_t(differences).p)
        return np.fmax(significance.holm(significance.wilcoxon(differences)), self.friedman)

    @cached_property
    def pairwise_p(self) -> Floats:
        """Corrected p-values for all pairs of strategies, (S, S)."""
        first, second = np.triu_indices(len(self.strategies), 1)
        p = np.ones((len(self.strategies),) * 2)
        differences = self._scores[first] - self._scores[second]
        p[first, second] = p[second, first] = self._tested(differences, self.unit)
        return p

    @cached_property
    def wins(self) -> Any:
        """On how many data sets each row's strategy ranks above each column's, (S, S)."""
        return (self._ranks[:, None] < self._ranks[None]).sum(axis=2)

    @cached_property
    def apart(self) -> Any:
        """Which pairs can be told apart, (S, S) in the order of ``order``."""
        return self.pairwise_p[np.ix_(self.order, self.order)] < ALPHA

    def units_needed(self, strategy: int) -> float:
        """How many seeds or data sets would show this strategy's gain, if it is real."""
        return significance.pairs_needed(self._scores[strategy] - self._scores[0], self.rivals)

    def seeds_needed(self, strategy: int) -> float:
        """How many seeds would show its mean gain on these data sets, if it is real."""
        shared = min(len(one.seeds) for one in self.contests)
        mean = np.mean([one.aulc[:, :shared] for one in self.contests], axis=0)
        return significance.pairs_needed(mean[strategy] - mean[0], self.rivals)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each strategy, best first, indexed by its position in ``strategies``."""
        contests = self.contests
        outcomes = np.column_stack([one.outcome for one in contests])
        seeds = min(len(one.seeds) for one in contests)
        saved = with_interval(np.mean([one.saved for one in contests], axis=0), seeds)
        scores = {
            "aulc": self.sign * self._means.mean(axis=1),
            **dict(zip(["gain", "gain_low", "gain_high"], self.gain, strict=False)),
            "p_value": self.p,
        }
        summaries = {
            "final": np.mean([one.final for one in contests], axis=0),
            "log_area": np.mean([one.log_area for one in contests], axis=0),
            **dict(zip(["saved", "saved_low", "saved_high"], saved, strict=True)),
        }
        table = pd.DataFrame(
            {
                **self._names(),
                "mean_rank": self.mean_rank,
                **scores,
                "wins": (outcomes > 0).sum(axis=1),
                "ties": (outcomes == 0).sum(axis=1),
                "losses": (outcomes < 0).sum(axis=1),
                **{name: column.to_numpy() for name, column in self._effort.items()},
                **summaries,
                "group": self._letters(),
                "unit": self.unit,
            }
        )
        never = ~np.any([one.finished for one in contests], axis=0)
        table.loc[never, [*scores, *summaries]] = np.nan
        return table.iloc[self.order]

    def contest_table(self, contest: Contest) -> pd.DataFrame:
        """A row for each strategy on one data set, in the order of ``strategies``."""
        saved = with_interval(contest.saved, len(contest.seeds))
        scores = {
            "aulc": contest.aulc.mean(axis=1),
            **dict(zip(["gain", "gain_low", "gain_high"], contest.gain, strict=False)),
            "p_value": contest.p,
            "final": contest.final,
            "log_area": contest.log_area,
            **dict(zip(["saved", "saved_low", "saved_high"], saved, strict=True)),
            **({"percentile": contest.envelope.percentile} if contest.envelope else {}),
        }
        return pd.DataFrame(
            {
                "dataset": contest.name,
                **self._names(),
                "seeds": len(contest.seeds),
                "rank": contest.ranks,
                "outcome": _OUTCOMES[contest.outcome],
                **{name: np.where(contest.finished, v, np.nan) for name, v in scores.items()},
            }
        )

    def pairwise_table(self) -> pd.DataFrame:
        """Every pair once, the better ranked first."""
        first, second = (self.order[ends] for ends in np.triu_indices(len(self.strategies), 1))
        names, means = np.array(self.strategies, object), self._means.mean(axis=1)
        return pd.DataFrame(
            {
                **self._names(),
                "strategy": names[first],
                "other": names[second],
                "gain": means[first] - means[second],
                "p_value": self.pairwise_p[first, second],
                "unit": self.unit,
                "wilcoxon_p": self._tested(self._means[first] - self._means[second], "data set"),
                "ahead": self.wins[first, second],
                "behind": self.wins[second, first],
            }
        )

    def _names(self) -> dict[str, Any]:
        return {"model": self.model, "metric": self.metric, "strategy": self.strategies}

    def _letters(self) -> list[str]:
        """Two strategies share a letter exactly if they cannot be told apart."""
        letters = [""] * len(self.strategies)
        for number, members in enumerate(significance.groups(self.apart)):
            letter = string.ascii_letters[number] if number < 52 else f"({number + 1})"
            for strategy in self.order[members]:
                letters[strategy] += letter
        return letters
