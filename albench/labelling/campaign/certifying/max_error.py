"""The goal ``--max-error``: a `Certifier` that is fed from a campaign's log, and its words."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.model import Constant
from albench.contracts.target import Labels
from albench.labelling.campaign.annotators import disputed_items
from albench.labelling.campaign.certifying.certifier import Bound, Certifier, Outlook, Rows
from albench.labelling.campaign.certifying.stored import StoredAudits
from albench.labelling.campaign.drawing import Batch
from albench.labelling.campaign.goal import Certificate, Goal, Progress
from albench.plurals import counted
from albench.seeds import stream

#: A goal that spares people less than this share of the rows is said to need nearly all of them.
_WORTH_SPARING = 0.1

_log = logging.getLogger("albench")


def percent(share: float) -> str:
    return f"{100 * share:g}%"


class MaxError(Goal):
    """Every row gets a person's label or the model's, and at most a share of them is wrong."""

    holds_out = False

    @cached_property
    def _stored(self) -> StoredAudits:
        return StoredAudits(self.campaign.pool, self.learning.target)

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        """Undoing a batch keeps its audit. Otherwise a user could draw audits until one passed."""
        return [one.details["audit"] for one in self.campaign.log.steps if "audit" in one.details]

    @cached_property
    def _certifier(self) -> Certifier:
        campaign, settings, history = self.campaign, self.campaign.settings, self.campaign.history
        rows = Rows(
            len(campaign.pool.table),
            self.learning.y,
            self.learning.target,
            campaign.free_rows(),
            campaign.pool_rows(campaign.rows_at("skipped")),
            campaign.rows_at("labelled", held_out=True),
            np.array([campaign.rows[item] for item in disputed_items(campaign)], np.intp),
        )
        outlook = None
        for step in history.steps:
            if step.command == "change" or step.details.get("machine"):
                outlook = None
            outlook = step.details.get("outlook", outlook)
        assert settings.max_error is not None
        return Certifier(
            rows,
            self._predict,
            settings.max_error,
            settings.confidence,
            settings.seed,
            [self._stored.from_json(audit) for audit in self._records],
            Outlook(*outlook) if outlook else None,
        )

    @cached_property
    def _bound(self) -> Bound:
        return self._certifier.bound()

    def _predict(self, learnt: Ints, rows: Ints) -> tuple[Labels, Floats]:
        model = self.learning.fit(learnt)
        labels, confidence = self.learning.predict(model, rows)
        if isinstance(model, Constant):  # Laplace's rule of succession.
            confidence = np.full(len(rows), (len(learnt) + 1) / (len(learnt) + 2))
        return labels, np.nan_to_num(confidence, nan=0.5)

    def statement(self) -> str:
        certifier, fault = self._certifier, "labels are wrong"
        if self.learning.target.is_multiple:
            fault = "rows have a wrong or a missing tag"
        return (
            f"at most {percent(certifier.max_error)} of the {fault}, with "
            f"{percent(certifier.confidence)} confidence"
        )

    def is_met(self) -> bool:
        return self._bound.wrong <= self._certifier.budget

    def choose(self, n: int, usual: Callable[[int], Batch]) -> Batch:
        certifier = self._certifier
        audits, outlook = len(certifier.audits), certifier.outlook
        rng = stream(certifier.seed, "goal", len(self.campaign.history.batches))
        batch = certifier.choose(n, usual, rng)
        is_new = certifier.outlook != outlook or not self.campaign.history.batches
        if len(certifier.audits) > audits:
            machines = "".join(f", with the labels of {name}" for name in self.learning.machines)
            model = self.learning.method.model_recipe.name + machines
            frozen = {"model": model, "learnt_from": len(certifier.labelled)}
            batch.details["audit"] = self._stored.as_json(certifier.audits[-1]) | frozen
        elif is_new and (obstacle := self.progress().obstacle):
            _log.warning("%s The status says what to do", obstacle)
        if certifier.outlook != outlook:
            batch.details["outlook"] = certifier.outlook
        return batch

    def predictions(self, rows: Ints) -> tuple[Labels, Floats] | None:
        """Rows that the audit does not have count as wrong, so any model may label them."""
        if (audit := self._bound.audit) is None:
            return None
        target, place = self.learning.target, np.full(len(self.campaign.pool.whole) + 1, -1)
        place[audit.rows] = np.arange(len(audit.rows))
        at = place[rows]
        labels, confidence = target.take(audit.predicted, at), audit.confidence[at]
        if len(others := np.flatnonzero(at < 0)):
            fresh, confidence[others] = self._predict(self._certifier.labelled, rows[others])
            labels = target.put(labels, others, fresh)
        return labels, confidence

    def progress(self) -> Progress:
        certifier, rows = self._certifier, self._certifier.rows
        unlabelled, needed = len(certifier.unlabelled), certifier.needed()
        if self.is_met():
            share = f"{counted(unlabelled, 'row')} ({unlabelled / rows.size:.0%})"
            return Progress(f"It is met, and the model labels {share}.", 0)
        pending = unlabelled - len(rows.free) - len(rows.skipped)
        left = needed.size + pending
        if certifier.room < 0:
            return self._blocked_by_skips("It cannot be met while so many rows are skipped.")
        if needed.is_auditing:
            return Progress(
                f"The audit is under way, and takes at least {left:,} more labels.", left
            )
        if needed.audit or not needed.size:
            return Progress(f"People still have to label up to {counted(left, 'row')}.", left)
        progress, spared = Progress("The labels are too few yet to say how many it takes."), 0
        if certifier.can_forecast:
            if (outlook := certifier.current_outlook()).spared is None:
                return self._blocked_by_skips("It cannot be met if rows are skipped at this rate.")
            left = min(left, max(unlabelled - len(rows.skipped) - outlook.spared, 1))
            spared = unlabelled - left
            summary = (
                f"With the model as it is, that takes about {left:,} more labels, and leaves "
                f"{spared / rows.size:.0%} of the rows to the model."
            )
            easier = {"max_error": outlook.easier} if outlook.easier else None
            progress = Progress(summary, left, easier=easier)
        progress.obstacle = self._obstacle(spared)
        return progress

    def _obstacle(self, spared: int) -> str | None:
        certifier, size = self._certifier, self._certifier.rows.size
        if (best := certifier.most_spared()) < _WORTH_SPARING * size:
            return (
                f"This goal lets {counted(certifier.budget, 'label')} be wrong. To show that, even "
                f"a perfect model needs people's labels for {1 - best / size:.0%} of the rows."
            )
        has_tried = len(certifier.labelled) >= 2 * certifier.first_labels
        if has_tried and spared < certifier.budget + _WORTH_SPARING * size:
            share = f"{1 - spared / size:.0%}"
            return f"Unless the model improves, people will have to label {share} of the rows."
        return None

    def _blocked_by_skips(self, summary: str) -> Progress:
        obstacle = (
            f"Skipped rows count as wrong. There are {len(self._certifier.rows.skipped):,} so far, "
            f"and only {self._certifier.budget:,} labels may be wrong in the end."
        )
        return Progress(summary, obstacle=obstacle, needs_skipped=True)

    def certificate(self) -> Certificate:
        certifier, bound, size = self._certifier, self._bound, self._certifier.rows.size
        by_model, audit = len(certifier.unlabelled), bound.audit
        claim = (
            f"With {percent(certifier.confidence)} confidence, at most {bound.wrong:,} of the "
            f"{size:,} labels are wrong."
        )
        counts = {"Rows": size, "Labelled by people": size - by_model}
        counts["Labelled by the model"] = by_model
        assumptions = ['"Wrong" means unlike the label that the same people would give.']
        if self.learning.target.is_multiple:
            assumptions.append(
                "A label is a row's whole set of tags. Any difference makes it wrong."
            )
        if audit is None:
            method = "People labelled so many rows that the claim holds if all others are wrong."
            return Certificate(claim, method, counts, assumptions)
        stored = self._records[[one is audit for one in certifier.audits].index(True)]
        method = (
            f"A model ({stored['model']}) learnt from {stored['learnt_from']:,} labelled rows. "
            f"Its predictions for {len(audit.rows):,} other rows were frozen and ordered by "
            f"confidence. A uniform sample of {audit.is_drawn.sum():,} of those rows was drawn for "
            "people to label. The errors found in it give an exact bound, for sampling without "
            f"replacement, on the errors among the surest rows (at a level of {audit.risk:.3g}). "
            "This is a form of PAC labelling (Candès, Ilyas and Zrnic, 2025)."
        )
        kept, is_drawn = slice(bound.end), audit.is_drawn[: bound.end]
        is_open = np.isin(audit.rows[kept], certifier.unlabelled)
        is_audited = is_drawn & ~is_open
        counts |= {
            "Surest rows that the audit covers": bound.end,
            "Of those, audited": int(is_audited.sum()),
            "Of those, found wrong": int((is_audited & ~certifier.is_confirmed(audit)[kept]).sum()),
            "Drawn for the audit but unanswered, counted as wrong": int((is_drawn & is_open).sum()),
            "Model's labels outside the audit, all counted as wrong": by_model - int(is_open.sum()),
            "Audits drawn": len(certifier.audits),
        }
        assumptions += [
            "People labelled the audited rows as they would have labelled the others. They did not "
            "see the model's answers, or bend their corrections to them.",
            "The claim is about this pool as a whole. It says nothing of one class or of new rows.",
        ]
        return Certificate(claim, method, counts, assumptions)
