"""Which rows people should label, so that a model's labels for the rest can be certified.

People first label the rows that the model is least sure of. They would have to label those anyway,
so the model learns from them for free. When few such rows are left, the predictions are frozen and
audited, and people label what the audit does not vouch for.

A row that has neither a person's label nor an audit's cover counts as wrong. That one rule deals
with rows that are pending, skipped, withdrawn, new or edited.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.target import Labels, Target
from albench.labelling.campaign.certifying.audit import Audit, design, risk_of_audit, share_to_draw
from albench.labelling.campaign.certifying.forecast import Forecast, error_chances, forecast
from albench.labelling.campaign.drawing import Batch
from albench.seeds import stream

#: From the rows to learn from and the rows to predict, their labels and the confidence in each.
Predictor = Callable[[Ints, Ints], tuple[Labels, Floats]]

_FOLDS = 4
#: Predictions are frozen when the unsure rows that are left are this share of the labels so far.
_UNSURE_AT_FREEZE = 0.4
#: A further audit must be expected to cost at most this share of what the last one still needs.
_WORTH_ANOTHER = 0.75
#: The labels grow by at least this share between two forecasts.
_BETWEEN_FORECASTS = 0.08
_ROUND_GOALS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2)


@dataclass
class Rows:
    """The state of a pool's rows, which may be followed by labelled rows from elsewhere.

    Attributes:
        size: How many rows the pool has.
        y: People's label of each row, or a gap.
        free, skipped, held_out, disputed: The rows in those states.
    """

    size: int
    y: Labels
    target: Target
    free: Ints
    skipped: Ints
    held_out: Ints
    disputed: Ints


class Outlook(NamedTuple):
    """What a forecast has shown. It takes several fits, and so is kept for a while.

    Attributes:
        until, room: It stands until so many rows have labels, or so many may no longer be wrong.
        spared: How many rows a new audit would leave to the model, or None if skips rule one out.
        easier: A laxer goal that would leave it a third of the rows.
    """

    until: int
    room: int
    spared: int | None
    easier: float | None


class Bound(NamedTuple):
    """At most ``wrong`` labels are wrong, by an audit's first ``end`` rows or by none."""

    wrong: int
    audit: Audit | None = None
    end: int = 0


class Needed(NamedTuple):
    """The free rows that must be labelled, even if no further error is found."""

    drawn: Ints
    others: Ints
    audit: Audit | None = None
    is_auditing: bool = False

    @property
    def size(self) -> int:
        return len(self.drawn) + len(self.others)


@dataclass
class Certifier:
    """Answers for one state of the rows. `choose` may add to ``audits``, and set ``outlook``.

    Attributes:
        audits: Every audit that was ever drawn, since each has spent a part of the risk.
    """

    rows: Rows
    predict: Predictor
    max_error: float
    confidence: float
    seed: int
    audits: list[Audit] = field(default_factory=list)
    outlook: Outlook | None = None

    def __post_init__(self) -> None:
        rows = self.rows
        self.budget = self.budget_for(self.max_error)
        self.room = self.budget - len(rows.skipped)
        self.labelled = np.flatnonzero(rows.target.known(rows.y))
        self.unlabelled = np.setdiff1d(np.arange(rows.size), self.labelled)

    def budget_for(self, max_error: float) -> int:
        """How many labels may be wrong. In floating point, 0.29 × 100 is just under 29."""
        return math.floor(round(max_error * self.rows.size, 6))

    @property
    def first_labels(self) -> float:
        """How many labels a forecast needs."""
        return max(20, math.sqrt(self.rows.size))

    @property
    def can_forecast(self) -> bool:
        return len(self.labelled) >= self.first_labels

    def most_spared(self) -> float:
        """About how many rows a model that never errs would be left with."""
        return float(self.rows.size * (1 - share_to_draw(0, self.budget, self._next_risk)))

    def bound(self) -> Bound:
        """The fewest wrong labels that can be claimed today."""
        bounds = [Bound(len(self.unlabelled))]
        for audit in self._valid_audits():
            ends = audit.ends(~self.is_confirmed(audit))
            covered = _before(ends, np.isin(audit.rows, self.unlabelled) & ~audit.is_drawn)
            wrong = audit.limits + len(self.unlabelled) - covered
            best = int(wrong.argmin())
            bounds.append(Bound(int(wrong[best]), audit, int(ends[best])))
        return min(bounds, key=lambda bound: bound.wrong)

    def is_confirmed(self, audit: Audit) -> Any:
        """For each row of an audit, whether it was drawn, and people agree with its prediction."""
        rows, target = self.rows, self.rows.target
        agreed = audit.is_drawn & np.isin(audit.rows, np.setdiff1d(self.labelled, rows.disputed))
        at = np.flatnonzero(agreed)
        agreed[at] = target.same(
            target.take(rows.y, audit.rows[at]), target.take(audit.predicted, at)
        )
        return agreed

    def needed(self) -> Needed:
        free, spare = self.rows.free, max(0, self.room)
        ways = [self._needed_by(audit) for audit in reversed(self._valid_audits())]
        return min([*filter(None, ways), Needed(free[:0], free[spare:])], key=lambda way: way.size)

    def _valid_audits(self) -> list[Audit]:
        """An audit that was drawn for a lower confidence than today's does not count."""
        numbered, risk = enumerate(self.audits, 1), 1 - self.confidence
        return [one for number, one in numbered if one.risk <= risk_of_audit(number, risk)]

    def _needed_by(self, audit: Audit) -> Needed | None:
        """None if too many rows are skipped for any of the audit's limits."""
        rows, is_drawn = self.rows, audit.is_drawn
        is_free, is_skipped = np.isin(audit.rows, rows.free), np.isin(audit.rows, rows.skipped)
        is_open = np.isin(audit.rows, self.unlabelled) & ~is_skipped
        ends = audit.ends(~self.is_confirmed(audit) & ~is_open)
        spare = self.room - audit.limits + _before(ends, is_skipped & ~is_drawn)
        others = np.maximum(len(rows.free) - _before(ends, is_free) - spare, 0)
        costs = np.where(spare >= 0, _before(ends, is_free & is_drawn) + others, np.inf)
        if spare[best := int(costs.argmin())] < 0:
            return None
        is_kept = np.arange(len(audit.rows)) < ends[best]
        unsure = audit.rows[is_free & ~is_kept][::-1]
        rest = np.append(np.setdiff1d(rows.free, audit.rows), unsure)[: others[best]]
        is_awaited = is_kept & is_drawn & is_open
        return Needed(audit.rows[is_awaited & is_free], rest, audit, bool(is_awaited.any()))

    @property
    def _is_outlook_due(self) -> bool:
        last = self.outlook
        return last is None or len(self.labelled) >= last.until or last.room != self.room

    def current_outlook(self) -> Outlook:
        """The one that was kept, or a new one if that has run out."""
        if self.outlook is not None and not self._is_outlook_due:
            return self.outlook
        count, free, plan = len(self.labelled), len(self.rows.free), self._forecast(self.max_error)
        to_freeze = count if plan is None else plan.unsure - _UNSURE_AT_FREEZE * count
        wait = np.clip(to_freeze / 3, _BETWEEN_FORECASTS * count, count) if to_freeze > 0 else 0
        laxer = ((goal, self._forecast(goal)) for goal in _ROUND_GOALS if goal > self.max_error)
        easier = (goal for goal, one in laxer if one and free - one.labels > self.rows.size / 3)
        spared = None if plan is None else free - plan.labels
        if self.audits:
            wait = max(wait, _BETWEEN_FORECASTS * count)
        self.outlook = Outlook(count + math.ceil(wait), self.room, spared, next(easier, None))
        return self.outlook

    def _forecast(self, max_error: float) -> Forecast | None:
        """Of an audit drawn now. It is None if skips leave no room for a wrong label."""
        skipped, chances = len(self.rows.skipped), self._chances
        room = self.budget_for(max_error) - skipped
        if room < 0:
            return None
        coming = forecast(chances, room, self._next_risk).labels
        room -= math.ceil(coming * skipped / (skipped + len(self.labelled)))
        return forecast(chances, room, self._next_risk) if room >= 0 else None

    @property
    def _next_risk(self) -> float:
        return risk_of_audit(len(self.audits) + 1, 1 - self.confidence)

    @cached_property
    def _surest_first(self) -> tuple[Ints, Labels, Floats]:
        """The free rows, and what a model of all labels says of them. Ties fall at random."""
        free = stream(self.seed, "ties").permutation(self.rows.free)
        predicted, confidence = self.predict(self.labelled, free)
        order = np.argsort(-confidence, kind="stable")
        return free[order], self.rows.target.take(predicted, order), confidence[order]

    @cached_property
    def _chances(self) -> Floats:
        """The chance of error of those rows, calibrated by cross-validation."""
        labelled, target = self.labelled, self.rows.target
        folds = stream(self.seed, "calibration").permutation(len(labelled)) % _FOLDS
        tried, was_wrong = np.empty(len(labelled)), np.empty(len(labelled), bool)
        for fold in range(_FOLDS):
            judged = folds == fold
            predicted, tried[judged] = self.predict(labelled[~judged], labelled[judged])
            was_wrong[judged] = ~target.same(predicted, target.take(self.rows.y, labelled[judged]))
        return error_chances(self._surest_first[2], tried, was_wrong)

    def choose(self, n: int, usual: Callable[[int], Batch], rng: np.random.Generator) -> Batch:
        """Up to ``n`` free rows. ``usual`` draws the first ones, while there is hardly a model."""
        needed = self.needed()
        if needed.is_auditing or not needed.size:
            return self._auditing(needed, n, rng)
        if not self.can_forecast:
            return usual(min(n, needed.size))
        is_due, spared = self._is_outlook_due, self.current_outlook().spared
        worth = _WORTH_ANOTHER if self.audits else 1
        pays = spared is not None and len(self.rows.free) - spared < worth * needed.size
        if pays and is_due and (plan := self._forecast(self.max_error)):
            if plan.unsure <= _UNSURE_AT_FREEZE * len(self.labelled):
                self._freeze(plan)
                return self._auditing(self.needed(), n, rng)
            n = min(n, math.ceil(plan.unsure * 0.75))
        if needed.audit and not pays:
            return self._auditing(needed, n, rng)
        return self._training(min(n, needed.size))

    def _freeze(self, plan: Forecast) -> None:
        rows, predicted, confidence = self._surest_first
        drawn, limits = design(len(rows), plan.found, plan.missed, self._next_risk)
        is_drawn = stream(self.seed, "audit", len(self.audits)).permutation(len(rows)) < drawn
        audit = Audit(rows, predicted, confidence, is_drawn, limits, self._next_risk, plan.unsure)
        self.audits.append(audit)

    def _training(self, n: int) -> Batch:
        """The least sure rows. The model learns from every label, so none stays held out."""
        rows = self._surest_first[0][::-1][:n]
        return Batch(rows, rows[:0], np.intersect1d(self.rows.held_out, self.labelled))

    def _auditing(self, needed: Needed, n: int, rng: np.random.Generator) -> Batch:
        """Rows of the sample, mixed with unsure rows so that labellers cannot pick them out."""
        others, audit = needed.others, needed.audit
        if audit and len(needed.drawn):
            # These are likely to be needed, though the errors found so far do not yet show it.
            likely = audit.rows[::-1][: audit.unsure // 4]
            taken = np.append(others, needed.drawn)
            others = np.append(others, likely[np.isin(likely, np.setdiff1d(self.rows.free, taken))])
        share = max(0.5, len(needed.drawn) / max(len(needed.drawn) + len(others), 1))
        drawn = rng.permutation(needed.drawn)[: max(rng.binomial(n, share), n - len(others))]
        others = others[: n - len(drawn)]
        promoted = np.intersect1d(self.rows.held_out, self.labelled)
        sample = drawn
        if audit:
            # Only the sample's rows before the first that is handed out represent the unlabelled.
            is_before = np.cumsum(np.isin(audit.rows, others)) == 0
            promoted = np.setdiff1d(promoted, audit.rows[audit.is_drawn & is_before])
            sample = np.append(drawn, np.intersect1d(others, audit.rows[audit.is_drawn]))
        return Batch(rng.permutation(np.append(drawn, others)), sample, promoted)


def _before(ends: Ints, flags: Any) -> Ints:
    """How many of the flags are set before each end."""
    return np.append(0, np.cumsum(flags))[ends]
