"""A run of a comparison: the loop, with an oracle that answers it, a budget and a test set."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from albench.contracts.arrays import Floats, Ints, frozen
from albench.contracts.errors import ContractError, NoModelYet
from albench.contracts.metric import Metric
from albench.contracts.model import Classifier, Model
from albench.contracts.oracle import Answers, Oracle, Truth
from albench.contracts.originals import link_grown
from albench.contracts.reference import Reference
from albench.contracts.sample import Sample
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy, imputes
from albench.contracts.target import Labels, Target
from albench.data.prepared import PreparedSplit
from albench.loop.learner import CoreLearner
from albench.loop.ledger import Fitter
from albench.loop.scoring import Scoring
from albench.seeds import stream
from albench.store.manifest import Protocol
from albench.store.record import Record


@dataclass
class Components:
    """Fresh components for one run.

    Attributes:
        spec: The entrant's canonical spec.
        stop_specs: The canonical spec of each stopping rule whose name is another.
    """

    entrant: Strategy | Reference
    spec: str
    model: Model
    oracle: Oracle
    metrics: dict[str, Metric]
    stops: dict[str, StoppingRule]
    query_model: Model | None = None
    stop_specs: dict[str, str] = field(default_factory=dict)


class Simulation:
    """A scenario asks ``learner`` for rows, calls `buy` and `end_round`, and at last `finish`.

    Attributes:
        answers: The label that the oracle gives for each row of the pool.
        horizon: The budget, or what the whole pool costs if that is less.
        curve: For each evaluation: the labels bought, what they cost, and each metric's value.
    """

    def __init__(
        self,
        data: PreparedSplit,
        components: Components,
        protocol: Protocol,
        seed: int,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self.data, self.components, self.protocol, self.seed = data, components, protocol, seed
        self._clock, self._started = clock, clock()
        entrant, querying = components.entrant, components.query_model or components.model
        # A reference is asked by its own scenario, and never by the loop.
        strategy = entrant if isinstance(entrant, Strategy) else Strategy()
        self._pool_X = data.pool_view()
        self.learner = CoreLearner(
            self._pool_X, data.target, strategy, components.spec, querying, seed, clock=clock
        )
        self.ledger = self.learner.ledger
        self.scoring = Scoring(data, components.metrics, self.ledger, seed)
        self._imputes = imputes(strategy)
        shared = components.query_model is None and not self._imputes
        self._scored = self.ledger.fitter if shared else Fitter(components.model)
        self._watching = {
            name: self.learner.watcher("stop", components.stop_specs.get(name, name))
            for name in components.stops
        }

        self._oracle_rng = stream(seed, "oracle")
        answers = checked_answers(components.oracle, data.truth, data.target, self._oracle_rng)
        self.answers: Labels = answers.labels
        self.costs = answers.costs
        if answers.quoted is not None:
            self.ledger.costs = frozen(np.array(answers.quoted))
        if answers.quoted_classes is not None:
            self.ledger.class_costs = frozen(np.array(answers.quoted_classes))
        whole = len(self.answers) if self.costs is None else float(self.costs.sum())
        self.horizon = whole if protocol.budget == "all" else min(protocol.budget, whole)
        self.spent: float = 0
        self.round = 0
        self.record = Record()
        self.curve: list[list[float]] = []
        self._out_of_budget = False
        self._rounds: list[int] = []
        self._unfitted_rounds = 0

    def start(self, initial: Ints) -> None:
        """Label the initial rows, whatever they cost."""
        self._add(initial.tolist())
        self.end_round()

    @property
    def room(self) -> int:
        """How many rows the next round may buy. 0 ends the run."""
        if self._out_of_budget or self.spent >= self.horizon:
            return 0
        left = len(self.ledger.free) - self.ledger.count
        if self.costs is None:
            left = min(left, int(self.horizon - self.spent))
        return min(self.protocol.batch_in(self.round), left)

    @property
    def affordable(self) -> float:
        """About how many more labels the budget pays for."""
        price = 1 if self.costs is None or not self.spent else self.spent / self.ledger.count
        return (self.horizon - self.spent) / price

    def buy(self, rows: list[int]) -> None:
        """Buy rows in order. The first that the budget cannot pay for ends the run."""
        if self.costs is not None:
            totals = self.spent + self.costs[rows].cumsum()
            paid = int(totals.searchsorted(self.horizon * (1 + 1e-12), "right"))
            self._out_of_budget, rows = paid < len(rows), rows[:paid]
        self._add(rows)

    def offer_point(self, point: Floats) -> int:
        """Make a synthesised point a row of the pool, which `buy` can then buy."""
        target, true = self.data.target, self.data.label(point[None])
        truth = Truth(point[None], true, target.n_classes, task=target.task)
        answers = checked_answers(self.components.oracle, truth, target, self._oracle_rng)
        self.answers = np.append(self.answers, answers.labels)
        self.scoring.pool_y = np.append(self.scoring.pool_y, true)
        if self.costs is not None and answers.costs is not None:
            self.costs = np.append(self.costs, answers.costs)
        before, row = self.ledger.X, self.ledger.append_point(point)
        self.ledger.X = link_grown(self.ledger.X, before, self.data.restore(point[None]))
        return row

    def _add(self, rows: list[int]) -> None:
        self.learner.tell(rows, [self.answers[row] for row in rows])
        self.spent += len(rows) if self.costs is None else float(self.costs[rows].sum())
        self._rounds += [self.round] * len(rows)

    def end_round(self) -> None:
        if self.round % self.protocol.eval_every == 0:
            self._score()
        if self._watching:
            self._watch()
        self.round += 1

    def _watch(self) -> None:
        """Note the rules that fire. The run goes on, to show what each would give up."""
        for name, state in list(self._watching.items()):
            try:
                if self.ledger.count and self.components.stops[name].should_stop(state):
                    self.record.stops[name] = self.spent
                    del self._watching[name]
            except NoModelYet:
                continue

    def scored_model(self) -> Classifier:
        """The model that is scored, fitted to the labels so far."""
        sample = self.ledger.sample
        if self._imputes:
            with contextlib.suppress(NoModelYet):
                if (guessed := self.learner.strategy.impute(self.learner.state)) is not None:
                    sample = _with_guesses(sample, *guessed)
        return self._scored.fitted(sample)

    def _score(self) -> None:
        count = self.ledger.count
        if count == 0 or (self.curve and self.curve[-1][0] == count):
            return
        model = self.scored_model() if self.scoring.needs_model else None
        if model is not None and self._scored.refusal is not None:
            self._unfitted_rounds += 1
            self.ledger.note(self._scored.refusal.notice)
        self.curve.append([count, self.spent, *self.scoring.on_test(model)])

    def close_curve(self) -> None:
        """Score the final model, whether or not an evaluation is due."""
        self._score()
        if not self.curve:
            raise ContractError("the run bought no label, so there is no model to score")
        # What all the labels did not cure was no lack of labels.
        if self.scoring.needs_model and self._scored.refusal is not None:
            raise self._scored.refusal.cause
        if self.learner.refusal is not None and not self.learner.answered:
            raise self.learner.refusal.cause

    def finish(self) -> Record:
        self.close_curve()
        self.data.check_unchanged(self._pool_X)
        record, curve, pool = self.record, np.array(self.curve).T, self.data.split.pool
        record.n_labeled, record.scores = curve[0].astype(np.int32), curve[2:].ravel()
        if self.costs is not None:
            record.cost = curve[1]
        bought = self.ledger.labeled
        record.rows = np.where(bought < len(pool), pool.take(bought, mode="clip"), -1)
        record.rounds = np.array(self._rounds, np.int32)
        if (made := bought[bought >= len(pool)]).size:
            record.points = np.pad(self.ledger.X[made], ((0, 0), (0, 1)))[:, :2].ravel()
        record.horizon, record.notes = float(self.horizon), self.ledger.notes
        record.fallback_rounds = max(self.ledger.fallbacks, self._unfitted_rounds)
        record.query_seconds = self.learner.query_seconds
        record.seconds = self._clock() - self._started
        return record


def checked_answers(
    oracle: Oracle, truth: Truth, target: Target, rng: np.random.Generator
) -> Answers:
    answers = oracle.answer(truth, rng)
    labels, costs = np.asarray(answers.labels), answers.costs
    if labels.shape != truth.y.shape or not target.is_valid(labels):
        raise ContractError(f"an oracle must give {target.valid} for each row")
    if costs is not None and not (np.shape(costs) == labels.shape and (costs > 0).all()):
        raise ContractError("an oracle's costs must be one positive number for each row")
    return answers


def _with_guesses(sample: Sample, rows: Ints, labels: Labels) -> Sample:
    if np.isin(rows, sample.rows).any():
        raise ContractError("impute() must return unlabelled rows only")
    return sample.replace(np.append(sample.rows, rows), np.append(sample.y, labels))
