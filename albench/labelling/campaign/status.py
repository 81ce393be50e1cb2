"""What the labels so far say: the model's score, its curve, and the stopping rules' verdicts."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import NoModelYet
from albench.contracts.model import Classifier, Constant
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.contracts.target import Labels
from albench.labelling.agreement import agreement
from albench.labelling.campaign import estimate
from albench.labelling.campaign.advice import Adviser
from albench.labelling.campaign.annotators import disputed_items
from albench.labelling.campaign.by_class import by_class
from albench.labelling.campaign.certificate import keep_certificate
from albench.labelling.campaign.estimate import FEWEST, Estimate, Scorer
from albench.labelling.campaign.goals import goal_of
from albench.labelling.campaign.history import LIVE
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.sample import held_out_rows, unrepresentative_rows
from albench.labelling.campaign.settings import RECALL
from albench.labelling.campaign.trend import FEWEST_FOR_A_TREND, Trend, trend
from albench.labelling.matching.matcher import listing
from albench.loop.learner import CoreLearner
from albench.loop.views import MetricState
from albench.seeds import derive, global_seed, stream

#: A long campaign is replayed at about this many rounds, and at each of its last few.
_ROUNDS, _LAST_ROUNDS = 12, 5
#: Live labelling draws a few rows at a time. Those are joined into rounds of this many labels.
_LIVE_ROUND = 25
_UNLABELLED_SAMPLE = 5000
#: Any metric but accuracy needs held-out rows of at least this share of the classes.
_CLASSES_NEEDED = 0.9
#: These metrics add up over all tags, so a rare tag need not be among the held-out rows.
_POOLED = ("micro_f1", "hamming_loss", "ranking_loss")


class Status(TypedDict):
    """The state of a campaign. docs/store.md explains each key."""

    done: bool
    advice: str
    goal: str | None
    progress: str | None
    labels_left: int | None
    counts: dict[str, int] | None
    certificate: str | None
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
    by_class: list[dict[str, Any]]
    curve: list[dict[str, Any]]
    rules: list[dict[str, Any]]
    batches: list[dict[str, Any]]
    annotators: list[dict[str, Any]]
    agreement: float | None
    disputed: int
    machines: list[dict[str, Any]]
    notes: list[str]


class StatusBuilder:
    """Works out the status of a campaign."""

    def __init__(self, learning: Learning) -> None:
        self._learning, self._campaign, self._pool = learning, learning.campaign, learning.prepared
        self._target, self._relevant = learning.target, learning.relevant
        self._metric_name, self._method = self._campaign.settings.metric, learning.method
        # It is told the labels round by round, and asked for nothing.
        self._replaying = CoreLearner(
            self._pool.X,
            self._target,
            Strategy(),
            self._method.strategy_recipe.spec,
            learning.new_model(learning.training_rows(), *learning.components.rules.values()),
            self._method.seed,
            self._method.threads_for(len(self._pool)),
        )
        self._replaying.ledger.relevant = self._relevant
        self._known = self._target.known(learning.y)
        self._unlabelled = np.flatnonzero(~self._known[: len(self._campaign.pool.table)])
        self._held_out = held_out_rows(self._campaign)
        self._rng = stream(self._method.seed, "estimate")
        self._goal = goal_of(learning)
        self._notes: list[str] = []
        self._drawn = self._held_out.fair
        for name, rows in unrepresentative_rows(learning, self._drawn).items():
            self._held_out.fair = np.setdiff1d(self._held_out.fair, rows)
            self._notes.append(
                f"The score leaves out {len(rows)} held-out rows, since {name} has labelled "
                "another share of them than of the unlabelled rows. Let it label the whole pool."
            )

    def _y(self, rows: Any) -> Labels:
        return self._target.take(self._learning.y, rows)

    def status(self, folder: Path) -> Status:
        campaign, history, fair = self._campaign, self._campaign.history, self._held_out.fair
        model = self._learning.fit(self._learning.training_rows())
        some = self._rng.permutation(self._unlabelled)[:_UNLABELLED_SAMPLE]
        rare = self._rare(model, some)
        found = self._estimate(model, fair, some, rare)
        goal, adviser = self._goal, Adviser(campaign, folder)
        holds_out = goal is None or goal.holds_out
        self._explain(model, found, some, rare, holds_out)
        curve, rules = self._replay(found, rare)
        no_model = None
        if found is not None and self._metric_name != RECALL:
            no_model = self._best_single_answer(model, rare)
        pending = Counter(step for *_, step in history.pending())
        aggregated = self._learning.aggregated
        done, progress = (goal.is_met(), goal.progress()) if goal else (False, None)
        if progress is not None:
            advice = adviser.with_goal(done, progress)
        else:
            advice = adviser.without_goal(self._trend(model, found, no_model, some, rare))
        return Status(
            done=done,
            advice=advice,
            goal=goal.statement() if goal else None,
            progress=progress.summary if progress else None,
            labels_left=progress.labels_left if progress else None,
            counts=progress.counts if progress else None,
            certificate=keep_certificate(folder, goal),
            rows=len(campaign.pool.table),
            labeled=int(self._known.sum()),
            pending=pending.total(),
            skipped=len(history.at("skipped")),
            unlabeled=len(self._unlabelled),
            metric=self._metric_name,
            estimate=found.value if found else None,
            low=found.low if found else None,
            high=found.high if found else None,
            no_model=no_model,
            holdout=campaign.settings.holdout if holds_out else 0.0,
            held_out=len(history.at("labelled", held_out=True)),
            scored_on=len(fair),
            task=self._target.task,
            strategy=self._method.strategy_recipe.name,
            model=self._method.model_recipe.name,
            relevant=campaign.settings.relevant,
            classes=self._target.counts(self._y(self._known)),
            by_class=self._by_class(model),
            curve=curve,
            rules=rules,
            batches=[
                {"batch": number, "time": step.time, "pending": pending[step.step]}
                | {key: step.details.get(key) for key in ("file", "size", "annotator")}
                for number, step in enumerate(history.files, 1)
            ],
            annotators=self._annotators(),
            agreement=None if aggregated is None else agreement(aggregated.votes),
            disputed=len(disputed_items(campaign)),
            machines=self._machines(),
            notes=self._notes,
        )

    def score(self) -> Estimate | None:
        """The status's estimate alone, which takes one fit at most."""
        if len(self._held_out.fair) < FEWEST:
            return None
        model = self._learning.fit(self._learning.training_rows())
        some = self._rng.permutation(self._unlabelled)[:_UNLABELLED_SAMPLE]
        return self._estimate(model, self._held_out.fair, some, self._rare(model, some))

    def _best_single_answer(self, model: Classifier, rare: int) -> float:
        """The score of the held-out rows' mean, or of one of their commonest labels if better.

        The commonest label alone will not do: if that is "no" or "no tags", it has an F1 of 0.
        """
        fair = self._held_out.fair
        labels = self._target.unpack(self._y(fair)) if self._target.classes else []
        common = [fair[[labels.index(label)]] for label, _ in Counter(labels).most_common(10)]
        answers = (Constant(model.learner, self._learning.sample(rows)) for rows in [fair, *common])
        best = max if self._learning.components.metric.higher_is_better else min
        return best(self._score(answer, rare) for answer in answers)

    def _exported(self, model: Classifier, rows: Ints) -> Labels:
        """The predictions that an export would give: those that a goal has frozen, if it has."""
        frozen = self._goal.predictions(rows) if self._goal else None
        return self._pool.predictions(model, rows).labels if frozen is None else frozen[0]

    def _by_class(self, model: Classifier) -> list[dict[str, Any]]:
        fair = self._held_out.fair
        predicted = self._exported(model, fair) if len(fair) else self._y(fair)
        return by_class(self._target, self._y(fair), predicted)

    def _trend(
        self, model: Classifier, now: Estimate | None, no_model: float | None, some: Ints, rare: int
    ) -> Trend:
        """Compares the model with that of the first half of its labels."""
        history, fair = self._campaign.history, self._held_out.fair
        sign = 1 if self._learning.components.metric.higher_is_better else -1
        if self._metric_name == RECALL:
            return Trend("Only a goal, such as --recall 0.95, can say when a search may end.")
        if not self._campaign.settings.holdout and len(fair) < FEWEST_FOR_A_TREND:
            return Trend("With --holdout 0, nothing shows whether more labels help.")
        if now is None or no_model is None or len(fair) < FEWEST_FOR_A_TREND:
            return Trend("Too few rows are held out yet to show whether more labels help.")
        if sign * (now.value - no_model) <= 0:
            return Trend("Nothing shows yet that the model beats one answer for every row.")
        items = sorted(
            history.at("labelled", held_out=False), key=lambda at: history.items[at].joined
        )
        first = np.array([self._campaign.rows[item] for item in items[: len(items) // 2]], np.intp)
        earlier = self._learning.fit(first)
        gain = sign * (now.value - self._score(earlier, rare))
        before, today = (self._pool.predictions(one, some).labels for one in (earlier, model))
        return trend(self._target, gain, self._y(fair), before, today)

    def _annotators(self) -> list[dict[str, Any]]:
        if (found := self._learning.aggregated) is None:
            return []
        counts = np.bincount(found.votes.annotators, minlength=len(found.annotators)).tolist()
        is_shared = np.bincount(found.votes.rows)[found.votes.rows] > 1
        shared = np.bincount(found.votes.annotators[is_shared], minlength=len(counts)).tolist()
        return [
            {"name": name, "labels": count, "shared": both}
            | {"skill": float(skill) if both >= FEWEST and not np.isnan(skill) else None}
            for name, count, both, skill in zip(
                found.annotators, counts, shared, found.skill, strict=True
            )
        ]

    def _machines(self) -> list[dict[str, Any]]:
        """Only held-out rows count, since a strategy chooses those on which a machine errs."""
        target, fair, found = self._target, self._drawn, []
        for name, machine in self._learning.machines.items():
            has_label = target.known(machine.labels)
            rows = fair[has_label[fair]]
            theirs, ours = target.take(machine.labels, rows), self._y(rows)
            scores = np.abs(theirs - ours) if target.is_numeric else target.same(theirs, ours)
            found.append(
                {"name": name, "labels": int(has_label.sum()), "held_out": len(rows)}
                | {"agreement": float(scores.mean()) if len(rows) >= FEWEST else None}
            )
        return found

    def _rare(self, model: Classifier, some: Ints) -> int:
        """Chosen labels do not show which class is rare in the pool, so predictions do."""
        if self._relevant is not None:
            return self._relevant
        predicted = [self._pool.predictions(model, some).labels] if len(some) else []
        return self._target.rare(self._target.join([self._y(self._known), *predicted]))

    def _scorer(self, rows: Ints, rare: int) -> Scorer:
        state = MetricState(self._replaying.ledger, self._rng)
        return Scorer(self._learning.components.metric, state, self._y(rows), rare)

    def _score(self, model: Classifier, rare: int) -> float:
        fair = self._held_out.fair
        return self._scorer(fair, rare).score(self._pool.predictions(model, fair))

    def _estimate(self, model: Classifier, rows: Ints, some: Ints, rare: int) -> Estimate | None:
        left = len(self._unlabelled)
        if self._metric_name == RECALL and not left:
            return Estimate(1.0, 1.0, 1.0)
        if len(rows) < FEWEST or not left:
            return None
        if self._metric_name == RECALL:
            found = int(
                (self._y(np.arange(len(self._campaign.pool.table))) == self._relevant).sum()
            )
            return estimate.recall(found, self._y(rows) == self._relevant, left)
        if self._metric_name == "accuracy":
            right = self._target.same(self._exported(model, rows), self._y(rows))
            return estimate.accuracy(right, left)
        if self._lacking(rows):
            return None
        on_rows = self._pool.predictions(model, np.append(rows, some))
        try:
            return self._scorer(rows, rare).estimate(on_rows, left, self._rng)
        except ValueError as error:  # Such as a ranking metric on rows of one class.
            self._notes.append(
                f"{self._metric_name} cannot be taken on the held-out rows: {error}."
            )
            return None

    def _lacking(self, rows: Ints) -> list[str]:
        """The classes that held-out rows lack, if they lack too many for a score over classes."""
        if self._metric_name in _POOLED:
            return []
        counts = self._target.counts(self._y(rows))
        missing = [name for name, count in counts.items() if not count]
        if len(counts) == 1 and not self._target.is_multiple:
            missing.append("a second class")
        return missing if len(missing) > (1 - _CLASSES_NEEDED) * len(counts) else []

    def _explain(
        self, model: Classifier, found: Estimate | None, some: Ints, rare: int, holds_out: bool
    ) -> None:
        fair, older, notes = self._held_out.fair, self._held_out.older, self._notes
        if isinstance(model, Constant):
            notes.append(f"There is no model yet: it needs {self._target.enough}, or more labels.")
        if not len(self._unlabelled):
            notes.append("Every row of the pool has a label.")
        elif len(fair) < FEWEST and holds_out:
            notes.append(
                f"An estimate needs {FEWEST} labelled rows that were held out, and there are "
                f"{len(fair)}. Labels that were not drawn at random cannot give an honest one."
            )
        elif len(fair) < FEWEST and self._metric_name != RECALL:
            notes.append(
                "With this goal the model learns from every label, so it has no score yet."
            )
        elif (
            len(fair) >= FEWEST
            and self._metric_name != RECALL
            and not found
            and (missing := self._lacking(fair))
        ):
            noun = self._campaign.pool.vocabulary.nouns[0]
            notes.append(
                f"{self._metric_name} needs held-out rows of each {noun}, and the {len(fair)} so "
                f"far have none of: {listing(missing)}."
            )
        if len(older) and (before := self._estimate(model, np.append(older, fair), some, rare)):
            notes.append(
                f"The pool has grown since {len(older)} of the held-out rows were drawn, so they "
                f"are left out. If the new rows are like the old, {self._metric_name} is "
                f"{before.value:.3g} ({before.low:.3g} to {before.high:.3g})."
            )
        if found and self._campaign.history.at("skipped", held_out=True):
            notes.append(
                "Some held-out rows were skipped. The score says nothing of rows like them."
            )
        about_one = self._metric_name in ("f1", "average_precision") and self._target.n_classes == 2
        if found and about_one:
            notes.append(f"{self._metric_name} is that of the class {self._target.classes[rare]}.")

    def _rounds(self) -> list[list[int]]:
        """The labelled items by the batch that brought them, with early batches joined if many."""
        history = self._campaign.history
        rounds: dict[int, list[int]] = {}
        for item in sorted(history.at("labelled"), key=lambda item: history.items[item].joined):
            rounds.setdefault(history.items[item].joined, []).append(item)
        batches: list[list[int]] = []
        live = {step.step for step in history.steps if LIVE in step.details}
        for before, step in pairwise([0, *rounds]):
            if {before, step} <= live and len(batches[-1]) < _LIVE_ROUND:
                batches[-1] += rounds[step]
            else:
                batches.append(rounds[step])
        early, last = batches[:-_LAST_ROUNDS], batches[-_LAST_ROUNDS:]
        size = -(-len(early) // _ROUNDS) or 1
        joined = [early[start : start + size] for start in range(0, len(early), size)]
        return [[item for batch in some for item in batch] for some in joined] + last

    def _replay(
        self, now: Estimate | None, rare: int
    ) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Goes through the rounds again, as a comparison would, for the curve and for the rules."""
        learner, campaign = self._replaying, self._campaign
        rules = self._learning.components.rules
        watchers = {name: learner.watcher("stop", name) for name in rules}
        verdicts: dict[str, dict[str, Any]] = {
            name: {"rule": name, "stop": False, "since": None} for name in rules
        }
        curve: list[dict[str, Any]] = []
        labelled = relevant = 0
        with global_seed(derive(learner.seed, "global", "replay")):
            for items in self._rounds():
                rows = np.array([campaign.rows[item] for item in items], np.intp)
                learnt = rows[[not campaign.history.items[item].held_out for item in items]]
                labelled += len(rows)
                learner.tell(
                    self._pool.position[learnt].tolist(), self._target.unpack(self._y(learnt))
                )
                point: dict[str, Any] = {"labeled": labelled, "estimate": None}
                if self._relevant is not None:
                    relevant += int((self._y(rows) == self._relevant).sum())
                    point["found"] = relevant
                if now is not None and self._metric_name != RECALL:
                    model = learner.ledger.fitter.fitted(learner.ledger.sample)
                    point["estimate"] = self._score(model, rare)
                curve.append(point)
                for name, verdict in verdicts.items() if len(learnt) else ():
                    verdict["stop"] = _says_stop(rules[name], watchers[name])
                    verdict["since"] = (verdict["since"] or labelled) if verdict["stop"] else None
        if now is not None and curve:
            curve[-1]["estimate"] = now.value
            for point in curve if self._metric_name == RECALL else ():
                point["estimate"] = now.value * point["found"] / max(relevant, 1)
        return curve, list(verdicts.values())


def _says_stop(rule: StoppingRule, state: Any) -> bool:
    try:
        return bool(rule.should_stop(state))
    except NoModelYet:
        return False
