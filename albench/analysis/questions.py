"""The two questions about a leaderboard, each answered for every pair of entrants."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from albench.analysis import significance
from albench.analysis.findings import BETTER, FAILED, INCONCLUSIVE, WORSE, decide
from albench.analysis.gains import Gain
from albench.contracts.arrays import Floats, Ints


@dataclass(frozen=True)
class Question:
    """``unit`` is the test's unit of observation, and ``gain`` and ``test`` are for captions.

    Pairs without the baseline are tested at 5% / ``strictness``, so that all claims together are
    wrong about 5% of the time. The sign test is conservative, and needs less of that caution.
    """

    title: str
    unit: str
    gain: str
    test: str
    strictness: int


THESE = Question(
    "On these data sets",
    "seed",
    "the mean over these data sets",
    "a paired t test over the seeds within each data set",
    strictness=5,
)
SIMILAR = Question(
    "On data like these",
    "data set",
    "the median over data sets",
    "the sign test over data sets",
    strictness=2,
)


class Answer:
    """Arrays of shape (S, S) compare the row's entrant with the column's; positive is better.

    Each pair is decided once, and ranks and groups follow from those outcomes, so no two views of
    an answer can disagree. The diagonal and the references hold NaN, or an empty outcome.

    Args:
        question: What is asked.
        gain_of: The estimate for pairs of entrants, given as two arrays of positions.
        ranked: The entrants that take part, in the order that breaks ties.
        baseline: The position of the baseline.
        failed: Whether each of the S entrants has failed runs.
        margin: The largest gain that counts as none.
    """

    def __init__(
        self,
        question: Question,
        gain_of: Callable[[Ints, Ints], Gain],
        ranked: Ints,
        baseline: int,
        failed: Any,
        margin: float,
    ) -> None:
        self.title, self.unit = question.title, question.unit
        self.test = f"{question.test}, with Holm's correction"
        self.method = f"The gain is {question.gain}, and the test is {self.test}."
        self._ranked, self._margin, self._size = ranked, margin, len(failed)
        self.gain, self.low, self.high, self.p = np.full((4, self._size, self._size), np.nan)
        self.outcome = np.full((self._size, self._size), "", object)
        first, second = (ranked[ends] for ends in np.triu_indices(len(ranked), 1))
        rivals = ranked[ranked != baseline]
        #: The corrections, at Holm's first step, of a comparison with the baseline and of others.
        self.baseline_factor = max(len(rivals), 1)
        self.pair_factor = question.strictness * max(len(first), 1)
        self._families = []
        # The comparisons with the baseline come last, and replace those among all pairs.
        for rows, columns, strictness in (
            (first, second, question.strictness),
            (rivals, np.full_like(rivals, baseline), 1),
        ):
            if len(rows):
                gain = gain_of(rows, columns)
                self._families.append((rows, columns, gain, strictness * len(rows)))
                self._enter(rows, columns, gain, strictness, failed[rows] | failed[columns])

    def _enter(self, rows: Ints, columns: Ints, gain: Gain, strictness: int, failed: Any) -> None:
        found = decide(gain, self._margin, strictness)
        outcome = np.where(failed, FAILED, found.outcome)
        mirrored = np.select([outcome == BETTER, outcome == WORSE], [WORSE, BETTER], outcome)
        # Subtracting from 0 gives no negative zero.
        for table, own, opposite in (
            (self.gain, found.mean, 0 - found.mean),
            (self.low, found.low, 0 - found.high),
            (self.high, found.high, 0 - found.low),
            (self.p, found.p, found.p),
            (self.outcome, outcome, mirrored),
        ):
            table[rows, columns], table[columns, rows] = own, opposite

    @cached_property
    def needed(self) -> Floats:
        """How many seeds or data sets in all would decide each inconclusive pair, (S, S)."""
        needed = np.full((self._size, self._size), np.nan)
        for rows, columns, gain, factor in self._families:
            needed[rows, columns] = needed[columns, rows] = gain.needed(factor, self._margin)
        return np.where(self.outcome == INCONCLUSIVE, needed, np.nan)

    @cached_property
    def detectable(self) -> tuple[float, float]:
        """The smallest gain that is found four times in five: over the baseline, and in any pair.

        Each is the median over pairs at Holm's first step, or NaN if the tests can find nothing.
        """
        found = [np.nan, np.nan]
        for position, (_, _, gain, factor) in enumerate(self._families):
            each = gain.detectable(factor)
            if len(known := each[~np.isnan(each)]):
                found[position] = float(np.median(known))
        return found[1], found[0]

    @cached_property
    def rank(self) -> Floats:
        """One more than the number of entrants that lead it. A tie counts half."""
        return self._if_ranked(1 + (self.gain < 0).sum(axis=1) + (self.gain == 0).sum(axis=1) / 2)

    @cached_property
    def rank_low(self) -> Floats:
        """The best rank that is left, given the entrants shown to be better."""
        return self._if_ranked(1 + (self.outcome == WORSE).sum(axis=1))

    @cached_property
    def rank_high(self) -> Floats:
        """The worst rank that is left, given the entrants shown to be worse."""
        return self._if_ranked(len(self._ranked) - (self.outcome == BETTER).sum(axis=1))

    @cached_property
    def order(self) -> Ints:
        """The ranked entrants, best first."""
        return self._ranked[np.argsort(self.rank[self._ranked], kind="stable")]

    @cached_property
    def groups(self) -> list[list[int]]:
        """Two entrants share a group exactly if neither is shown to be better."""
        apart = self.p[np.ix_(self._ranked, self._ranked)] < significance.ALPHA
        return [self._ranked[members].tolist() for members in significance.groups(apart)]

    @cached_property
    def letters(self) -> list[str]:
        """For each entrant, a letter for each of its groups."""
        letters = [""] * self._size
        for number, members in enumerate(self.groups):
            letter = string.ascii_letters[number] if number < 52 else f"({number + 1})"
            for entrant in members:
                letters[entrant] += letter
        return letters

    def _if_ranked(self, values: Any) -> Floats:
        return np.where(np.isin(np.arange(self._size), self._ranked), values, np.nan)
