"""The goal of a search: to have found a share of the relevant rows.

The test reads the papers in the order in which they were first handed out. docs/search.md says
what becomes of those that lack a text, are unanswered, were labelled elsewhere, or have joined the
pool since.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from albench.contracts.arrays import Ints
from albench.labelling.campaign.citations import field
from albench.labelling.campaign.drawing import Batch, draw
from albench.labelling.campaign.duplicates import papers_of
from albench.labelling.campaign.goal import Certificate, Goal, Progress
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.sample import growth_since
from albench.labelling.learner import asking_with_copies
from albench.labelling.matching.spelling import as_text
from albench.loop.recall import fewest_missed, p_value_of_missing
from albench.plurals import counted
from albench.seeds import stream

#: A goal that can save less than this share of the reading is said to need nearly all of it.
_WORTH_SAVING = 0.1
#: A text below this share of its column's median length is missing, like "No abstract available".
_SHORTEST_TEXT = 0.1


@dataclass
class _Reading:
    """What the test rests on.

    Attributes:
        sequence: Whether each paper that counts as drawn was relevant, in order.
        found: How many papers are relevant, wherever their labels came from.
        unread: How many papers have no label, but for the ``passed_over`` and ``incomplete``.
        passed_over: The papers that were handed out and have no label, though later ones have, and
            those that were skipped. They were ranked high, so the test takes them to be relevant.
        incomplete: The other papers that have no label and lack a text. Their rank says nothing, so
            the test takes them to be relevant too.
    """

    sequence: np.ndarray
    found: int
    unread: int
    passed_over: Ints
    incomplete: Ints

    @property
    def presumed(self) -> int:
        """How many papers without a label are taken to be relevant."""
        return len(self.passed_over) + len(self.incomplete)

    def p_value(self, missed: int, further: int = 0) -> float:
        """That ``missed`` relevant papers are still unread after ``further`` irrelevant ones."""
        sequence = np.append(self.sequence, np.zeros(further, bool))
        return p_value_of_missing(missed, self.unread - further, sequence)


class RecallGoal(Goal):
    """A paper is known by the first of the rows that describe it."""

    holds_out = False

    def __init__(self, learning: Learning) -> None:
        super().__init__(learning)
        campaign, settings = self.campaign, self.campaign.settings
        self._recall, self._alpha = float(settings.recall or 1), 1 - settings.confidence
        self._paper = papers_of(campaign.pool.whole)
        # Rows that were moved out of the pool stay part of the search. Outside rows never were.
        self._is_member = np.arange(len(self._paper)) < len(campaign.pool.table)
        items = zip(campaign.rows, campaign.history.items, strict=True)
        self._is_member[[row for row, item in items if row >= 0 and item.numbers]] = True
        self._is_paper = self._any(self._is_member)
        self._has_label = learning.target.known(learning.y)
        self._is_read = self._any(self._has_label) & self._is_paper
        self._is_relevant = self._any(learning.y == learning.relevant) & self._is_paper

    def _any(self, rows: np.ndarray) -> np.ndarray:
        """For each paper, whether one of some rows describes it."""
        return np.bincount(self._paper[rows], minlength=len(self._paper)) > 0

    @cached_property
    def _start(self) -> int:
        """The last step that tells nothing of today's pool and strategy."""
        campaign, steps = self.campaign, self.campaign.history.steps
        # Once rows have been taken out, a pool that has shrunk may hold new rows too.
        has_lost = any(map(campaign.has_left, campaign.history.at("labelled")))
        growth = growth_since(campaign).items()
        grown = [step for step, rows in growth if rows > 0 or (rows and has_lost)]
        changed = [one.step for one in steps if "strategy" in one.details.get("names", ())]
        return max([0, *grown, *changed])

    @cached_property
    def _lacks_text(self) -> np.ndarray:
        """For each paper, whether it lacks a text that most have.

        A model may rank all such papers last, however many are relevant, which would mislead the
        test. So they are read first, and are not part of its sequence.
        """
        table, lacks = self.campaign.pool.whole, np.zeros(len(self._paper), bool)
        for position in np.flatnonzero(np.isin(table.names, self.learning.text_columns())):
            texts = pc.utf8_trim_whitespace(as_text(table.column(int(position))))
            length = pc.utf8_length(texts).to_numpy()[self._chosen_rows]
            lacks |= length < _SHORTEST_TEXT * np.median(length[self._is_paper])
        return np.asarray(lacks & self._is_paper)

    @cached_property
    def _reading(self) -> _Reading:
        campaign = self.campaign
        steps: dict[int, int] = {}
        for event in campaign.log.events:
            row, item = campaign.rows[event.item], campaign.history.items[event.item]
            is_drawn = event.kind == "asked" and event.step in campaign.history.handed_out
            if is_drawn and row >= 0 and item.asked is not None:
                steps.setdefault(int(self._paper[row]), event.step)
        order = np.array(list(steps), np.intp)
        is_read = self._is_read[order]
        end = int(np.flatnonzero(is_read).max(initial=-1)) + 1
        unanswered = np.union1d(order[:end], self._paper[campaign.rows_at("skipped")])
        passed_over = unanswered[self._is_paper[unanswered] & ~self._is_read[unanswered]]
        incomplete = np.setdiff1d(np.flatnonzero(self._lacks_text & ~self._is_read), passed_over)
        counts = is_read & ~self._lacks_text[order] & (np.array(list(steps.values())) > self._start)
        unread = int((self._is_paper & ~self._is_read).sum()) - len(passed_over) - len(incomplete)
        found = int(self._is_relevant.sum())
        return _Reading(self._is_relevant[order[counts]], found, unread, passed_over, incomplete)

    @cached_property
    def _missed(self) -> int:
        """How many of the unread papers must be relevant for the search to have fallen short."""
        return fewest_missed(self._reading.found, self._recall) - self._reading.presumed

    def statement(self) -> str:
        sought, confidence = self.campaign.settings.relevant, 1 - self._alpha
        return (
            f"at least {100 * self._recall:g}% of the rows of the class {sought} are found, with "
            f"{100 * confidence:g}% confidence"
        )

    def is_met(self) -> bool:
        return self._reading.p_value(self._missed) < self._alpha

    def choose(self, n: int, usual: Callable[[int], Batch]) -> Batch:
        """One row for each paper: released ones, those that lack a text, then the strategy's."""
        campaign, reading, free = self.campaign, self._reading, self.campaign.free_rows()
        taken = self._any(np.setdiff1d(np.arange(len(self._paper)), free))
        offered = np.intersect1d(free[~taken[self._paper[free]]], self._chosen_rows)
        kinds = (reading.passed_over, reading.incomplete)
        first = np.concatenate([offered[np.isin(self._paper[offered], one)] for one in kinds])[:n]
        shortfall = self._missed + reading.presumed
        if self._missed <= 0 and reading.p_value(shortfall) < self._alpha:
            return Batch(first, free[:0], free[:0])  # No other row can bring the goal nearer.
        offered = np.setdiff1d(offered, first)
        # Equal rows that are no duplicates must keep their rank, or the test would be misled.
        ask = asking_with_copies(self.learning.learner(np.setdiff1d(free, offered)))
        batch = draw(ask, n - len(first), 0, offered, stream(campaign.settings.seed, "recall"))
        return Batch(np.append(first, batch.rows), batch.held_out, batch.promoted)

    @cached_property
    def _chosen_rows(self) -> Ints:
        """For each row, the row that stands for its paper: one with a label, or the fullest."""
        length = pc.utf8_length(field(self.campaign.pool.whole, "AB")).to_numpy()
        is_other = self.learning.y != self.learning.relevant
        order = np.lexsort([-length, ~self._has_label, is_other, self._paper])
        return order[self._paper[order].searchsorted(self._paper)]

    def originals(self) -> Ints:
        return self._chosen_rows[: len(self.campaign.pool.table)]

    def _counts(self) -> dict[str, int]:
        """Those of a PRISMA diagram."""
        records, papers = int(self._is_member.sum()), int(self._is_paper.sum())
        screened, found = int(self._is_read.sum()), self._reading.found
        return {
            "identified": records,
            "duplicates removed": records - papers,
            "screened": screened,
            "not screened": papers - screened,
            "excluded": screened - found,
            "included": found,
        }

    def progress(self) -> Progress:
        reading, missed, alpha = self._reading, self._missed, self._alpha
        more = range(reading.unread + 1)
        most = bisect_left(more, True, key=lambda n: reading.p_value(n + 1) < alpha)
        most += reading.presumed
        bound = reading.found / (reading.found + most) if most else 1
        summary = (
            f"{counted(reading.found, 'relevant row')} found. The test gives p = "
            f"{reading.p_value(missed):.3g} and needs less than {alpha:.3g}. It shows a recall of "
            f"at least {int(1000 * bound) / 10:g}%."
        )
        if passed := len(reading.passed_over):
            summary += f" It takes {counted(passed, 'skipped or overdue row')} to be relevant."
        if incomplete := len(reading.incomplete):
            summary += f" It waits for {counted(incomplete, 'row')} with a missing text."
        if self._start:
            summary += " It began anew when the pool or the strategy changed."
        missed += incomplete  # What follows supposes that they are read, and are irrelevant.
        if missed <= 0:
            summary += " The goal cannot be met until some skipped or overdue rows are labelled."
            skips = len(self.campaign.rows_at("skipped")) > 0
            return Progress(summary, needs_skipped=skips, counts=self._counts())
        left = bisect_left(more, True, key=lambda n: reading.p_value(missed, n) < alpha)
        progress = Progress(
            summary, 0 if self.is_met() else incomplete + left, counts=self._counts()
        )
        # Relevant rows become rarer as a search goes on, so this overrates how many there are.
        recent = reading.sequence[len(reading.sequence) // 2 :]
        total = int(reading.found + reading.unread * (recent.sum() + 0.5) / max(len(recent), 0.5))
        if left and alpha ** (1 / fewest_missed(total, self._recall)) < _WORTH_SAVING:
            progress.obstacle = (
                f"There seem to be at most {counted(total, 'relevant row')}. With so few, the test "
                "needs nearly every row to be read."
            )
            easier = int(20 * reading.found / (reading.found + 2.01)) / 20
            progress.easier = {"recall": easier} if 0.5 <= easier < self._recall else None
        return progress

    def certificate(self) -> Certificate:
        reading, counts = self._reading, self._counts()
        method = (
            "Rows were read in the order of a model that learnt from the decisions so far. The "
            "search ended by the hypergeometric test of Callaghan and Müller-Hansen (2020), with "
            f"p = {reading.p_value(self._missed):.3g}, on a sequence of "
            f"{counted(len(reading.sequence), 'row')}."
        )
        assumptions = [
            "Relevant means judged so by the people who screened, who are taken to be right.",
            "The claim is about this pool, and not about what the search of the databases missed.",
        ]
        if reading.unread < self._missed:
            method = "Too few rows were left unread to hide a shortfall, so no test was needed."
        else:
            assumptions.append(
                "Among the rows that the test covers, those read last are no poorer in relevant "
                "ones than those left. It looks at many runs of rows, so its level is approximate."
            )
            if lacking := int(self._lacks_text.sum()):
                method += (
                    f" Rows that lack a text which most others have ({lacking:,}) cannot be "
                    "ranked, so they were all to be read, and the test covers the rest."
                )
        if presumed := reading.presumed:
            assumptions.append(f"Rows left unanswered ({presumed:,}) were taken to be relevant.")
        claim = (
            f"With {100 * (1 - self._alpha):g}% confidence, the {counts['included']:,} rows that "
            f"were included are at least {100 * self._recall:g}% of the relevant ones."
        )
        return Certificate(claim, method, counts, assumptions)
