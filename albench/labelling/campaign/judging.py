"""What the labels so far say: the model's score, its curve, and the stopping rules' verdicts."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import NoModelYet
from albench.contracts.metric import Metric
from albench.contracts.model import Classifier, Constant
from albench.contracts.stopping import StoppingRule
from albench.contracts.target import Labels
from albench.labelling.campaign import estimate
from albench.labelling.campaign.estimate import FEWEST, Estimate, Scorer
from albench.labelling.campaign.sample import held_out_rows
from albench.labelling.campaign.sitting import Sitting
from albench.labelling.selection import Selection
from albench.loop.views import MetricState
from albench.seeds import derive, global_seed, stream

#: The metric of a search. It judges what has been found, and not the model.
RECALL = "recall"

#: A long campaign is replayed at about this many rounds, and at each of its last few.
_ROUNDS, _LAST_ROUNDS = 12, 5
_UNLABELLED_SAMPLE = 5000


class Status(TypedDict):
    """The state of a campaign. docs/campaigns.md explains each key."""

    rows: int
    labeled: int
    pending: int
    skipped: int
    unlabeled: int
    metric: str
    estimate: float | None
    low: float | None
    high: float | None
    no_model: float | None
    holdout: float
    held_out: int
    scored_on: int
    task: str
    strategy: str
    model: str
    relevant: str | None
    classes: dict[str, int]
    curve: list[dict[str, Any]]
    rules: list[dict[str, Any]]
    batches: list[dict[str, Any]]
    notes: list[str]


@dataclass
class Judge:
    """Judges a campaign.

    Args:
        selection: A loop on the pool that has been told no label yet.
        y: The label of each row, held out or not, or a gap.
    """

    sitting: Sitting
    selection: Selection
    y: Labels
    metric_name: str
    metric: Metric
    rules: dict[str, StoppingRule]

    def __post_init__(self) -> None:
        self._ledger = self.selection.loop.ledger
        self._target, self._relevant = self._ledger.target, self._ledger.relevant
        self._unlabelled = np.flatnonzero(
            ~self._target.known(self.y[: len(self.sitting.pool.table)])
        )
        self._held_out = held_out_rows(self.sitting)
        self._rng = stream(self.selection.loop.seed, "estimate")
        self._notes: list[str] = []

    def status(self, strategy: str, model_name: str) -> Status:
        sitting, history, fair = self.sitting, self.sitting.history, self._held_out.fair
        training = sitting.rows_at("labelled", held_out=False)
        model = self.selection.fit(training, self.y[training])
        some = self._rng.permutation(self._unlabelled)[:_UNLABELLED_SAMPLE]
        rare = self._rare(model, some)
        found = self._estimate(model, fair, some, rare)
        self._explain(model, found, some, rare)
        curve, rules = self._replay(found, rare)
        labelled = self.y[self._target.known(self.y)]
        no_model = None
        if found is not None and self.metric_name != RECALL:
            # The commonest class among chosen labels may be the rarest in the pool.
            usual = Constant(model.learner, self.selection.sample_of(fair, self.y[fair]))
            no_model = self._score(usual, rare)
        pending = Counter(history.items[item].asked for item in history.at("pending"))
        return Status(
            rows=len(sitting.pool.table),
            labeled=len(labelled),
            pending=len(history.at("pending")),
            skipped=len(history.at("skipped")),
            unlabeled=len(self._unlabelled),
            metric=self.metric_name,
            estimate=found.value if found else None,
            low=found.low if found else None,
            high=found.high if found else None,
            no_model=no_model,
            holdout=sitting.settings.holdout,
            held_out=len(history.at("labelled", held_out=True)),
            scored_on=len(fair),
            task=self._target.task,
            strategy=strategy,
            model=model_name,
            relevant=sitting.settings.relevant,
            classes=self._target.counts(labelled),
            curve=curve,
            rules=rules,
            batches=[
                {"batch": number, "time": step.time, "pending": pending[step.step]}
                | {key: step.details[key] for key in ("file", "size")}
                for number, step in enumerate(history.batches, 1)
            ],
            notes=self._notes,
        )

    def _rare(self, model: Classifier, some: Ints) -> int:
        """Chosen labels do not show which class is rare in the pool, so predictions do."""
        labelled = self.y[self._target.known(self.y)]
        if self._relevant is not None or not len(labelled):
            return -1 if self._relevant is None else self._relevant
        predicted = self.selection.predictions(model, some).labels if len(some) else labelled[:0]
        return self._target.rare(self._target.join([labelled, predicted]))

    def _scorer(self, rows: Ints, rare: int) -> Scorer:
        return Scorer(self.metric, MetricState(self._ledger, self._rng), self.y[rows], rare)

    def _score(self, model: Classifier, rare: int) -> float:
        fair = self._held_out.fair
        return self._scorer(fair, rare).score(self.selection.predictions(model, fair))

    def _estimate(self, model: Classifier, rows: Ints, some: Ints, rare: int) -> Estimate | None:
        left = len(self._unlabelled)
        if self.metric_name == RECALL and not left:
            return Estimate(1.0, 1.0, 1.0)
        if len(rows) < FEWEST or not left:
            return None
        if self.metric_name == RECALL:
            found = int((self.y[: len(self.sitting.pool.table)] == self._relevant).sum())
            return estimate.recall(found, self.y[rows] == self._relevant, left)
        if self.metric_name == "accuracy":
            right = self.selection.predictions(model, rows).labels == self.y[rows]
            return estimate.accuracy(right, left)
        on_rows = self.selection.predictions(model, np.append(rows, some))
        try:
            return self._scorer(rows, rare).estimate(on_rows, left, self._rng)
        except ValueError as error:  # Such as a ranking metric on rows of one class.
            self._notes.append(f"{self.metric_name} cannot be taken on the held-out rows: {error}.")
            return None

    def _explain(self, model: Classifier, found: Estimate | None, some: Ints, rare: int) -> None:
        fair, older, notes = self._held_out.fair, self._held_out.older, self._notes
        if isinstance(model, Constant):
            notes.append(f"There is no model yet: it needs {self._target.enough}, or more labels.")
        if not len(self._unlabelled):
            notes.append("Every row of the pool has a label.")
        elif len(fair) < FEWEST:
            notes.append(
                f"An estimate needs {FEWEST} labelled rows that were held out, and there are "
                f"{len(fair)}. Labels that were not drawn at random cannot give an honest one."
            )
        if len(older) and (before := self._estimate(model, np.append(older, fair), some, rare)):
            notes.append(
                f"The pool has grown since {len(older)} of the held-out rows were drawn, so they "
                f"are left out. If the new rows are like the old, {self.metric_name} is "
                f"{before.value:.3g} ({before.low:.3g} to {before.high:.3g})."
            )
        if found and self.sitting.history.at("skipped", held_out=True):
            notes.append(
                "Some held-out rows were skipped. The score says nothing of rows like them."
            )
        about_one = self.metric_name in ("f1", "average_precision") and self._target.n_classes == 2
        if found and about_one:
            notes.append(f"{self.metric_name} is that of the class {self._target.classes[rare]}.")

    def _rounds(self) -> list[list[int]]:
        """The labelled items by the batch that brought them, with early batches joined if many."""
        history = self.sitting.history
        rounds: dict[int, list[int]] = {}
        for item in sorted(history.at("labelled"), key=lambda item: history.items[item].joined):
            rounds.setdefault(history.items[item].joined, []).append(item)
        batches = list(rounds.values())
        early, last = batches[:-_LAST_ROUNDS], batches[-_LAST_ROUNDS:]
        size = -(-len(early) // _ROUNDS) or 1
        joined = [early[start : start + size] for start in range(0, len(early), size)]
        return [[item for batch in some for item in batch] for some in joined] + last

    def _replay(
        self, now: Estimate | None, rare: int
    ) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Goes through the rounds again, as a comparison would, for the curve and for the rules."""
        loop, sitting = self.selection.loop, self.sitting
        watchers = {name: loop.watcher("stop", name) for name in self.rules}
        verdicts: dict[str, dict[str, Any]] = {
            name: {"rule": name, "stop": False, "since": None} for name in self.rules
        }
        curve: list[dict[str, Any]] = []
        labelled = relevant = 0
        with global_seed(derive(loop.seed, "global", "replay")):
            for items in self._rounds():
                rows = np.array([sitting.rows[item] for item in items], np.intp)
                learnt = rows[[not sitting.history.items[item].held_out for item in items]]
                labelled += len(rows)
                relevant += int((self.y[rows] == self._relevant).sum())
                self.selection.tell(learnt, self.y[learnt])
                point: dict[str, Any] = {"labeled": labelled, "estimate": None}
                if self._relevant is not None:
                    point["found"] = relevant
                if now is not None and self.metric_name != RECALL:
                    model = self._ledger.fitter.fitted(self._ledger.sample)
                    point["estimate"] = self._score(model, rare)
                curve.append(point)
                for name, verdict in verdicts.items() if len(learnt) else ():
                    verdict["stop"] = _says_stop(self.rules[name], watchers[name])
                    verdict["since"] = (verdict["since"] or labelled) if verdict["stop"] else None
        if now is not None and curve:
            curve[-1]["estimate"] = now.value
            for point in curve if self.metric_name == RECALL else ():
                point["estimate"] = now.value * point["found"] / max(relevant, 1)
        return curve, list(verdicts.values())


def _says_stop(rule: StoppingRule, state: Any) -> bool:
    try:
        return bool(rule.should_stop(state))
    except NoModelYet:
        return False
