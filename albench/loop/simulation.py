"""A run of a comparison: the loop, with an oracle that answers it, a budget and a test set."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from albench.contracts.aggregator import Aggregator
from albench.contracts.arrays import Floats, Ints, frozen, is_sparse
from albench.contracts.errors import ContractError, NoModelYet
from albench.contracts.metric import Metric
from albench.contracts.model import Classifier, Model
from albench.contracts.oracle import Answers, Oracle, Truth
from albench.contracts.originals import link_grown
from albench.contracts.reference import Reference
from albench.contracts.sample import Sample
from albench.contracts.scenario import Scenario
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy, imputes
from albench.contracts.target import Labels, Target
from albench.data.prepared import PreparedSplit
from albench.loop.answer_cache import AnswerCache
from albench.loop.learner import CoreLearner
from albench.loop.ledger import Fitter
from albench.loop.scoring import Scoring
from albench.options import Protocol
from albench.seeds import stream
from albench.store.record import Record


@dataclass
class RunComponents:
    """Fresh components for one run.

    Attributes:
        spec: The entrant's canonical spec.
        stop_specs: The canonical spec of each stopping rule whose name is another.
        aggregator: It derives the labels from votes, in a scenario that has annotators.
        cache: Where the answers of an oracle's ``ask`` are kept.
        own_labels: Whether `Strategy.infer_labels` may replace the aggregator's labels.
    """

    scenario: Scenario
    entrant: Strategy | Reference
    spec: str
    model: Model
    oracle: Oracle
    metrics: dict[str, Metric]
    stops: dict[str, StoppingRule]
    query_model: Model | None = None
    stop_specs: dict[str, str] = field(default_factory=dict)
    aggregator: Aggregator | None = None
    cache: AnswerCache | None = None
    own_labels: bool = True


class Simulation:
    """One run of a comparison, as a `Scenario` drives it. albench makes it.

    A scenario calls `start`. Then in each round it asks the strategy, buys labels, and calls
    `end_round`. It must hand neither this object nor the truth to the strategy.

    Attributes:
        state: What the strategy knows, as a `State`.
        truth: The pool and its true labels, as a `Truth`.
        oracle: The run's `Oracle`.
        answers: The label that the oracle gives for each row of the pool, (N,).
        spent: What has been bought so far, in labels or in cost.
        horizon: The budget, or what the whole pool costs if that is less.
    """

    def __init__(
        self,
        data: PreparedSplit,
        components: RunComponents,
        protocol: Protocol,
        seed: int,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self.data, self.components, self.protocol, self.seed = data, components, protocol, seed
        self._clock, self._started = clock, clock()
        entrant, querying = components.entrant, components.query_model or components.model
        # `simulate` puts a reference in the strategy's place, once it can hand it hidden labels.
        strategy = entrant if isinstance(entrant, Strategy) else Strategy()
        self._pool_X = data.pool_view()
        self.learner = CoreLearner(
            self._pool_X, data.target, strategy, components.spec, querying, seed, clock=clock
        )
        self.ledger, self.state = self.learner.ledger, self.learner.state
        self.truth, self.oracle = data.truth, components.oracle
        self.is_outlier = ~data.target.known(data.truth.y)
        self._has_outliers = bool(self.is_outlier.any())
        self.scoring = Scoring(data, components.metrics, self.ledger, seed)
        self._imputes = imputes(strategy)
        shared = components.query_model is None and not self._imputes
        self._scored = self.ledger.fitter if shared else Fitter(components.model)
        self._watching = {
            name: self.learner.watcher("stop", components.stop_specs.get(name, name))
            for name in components.stops
        }

        self._oracle_rng = stream(seed, "oracle")
        self._repeats = components.scenario.repeats_rows
        whole = self._open_oracle()
        budget = whole if protocol.budget == "all" else protocol.budget
        is_endless = self._repeats and not components.scenario.has_annotators
        self.horizon = budget if is_endless else min(budget, whole)
        self.spent: float = 0
        self.round = 0
        self.record = Record()
        # For each evaluation: the labels bought, what they cost, and each metric's value.
        self.curve: list[list[float]] = []
        self._out_of_budget = False
        self._bought: list[int] = []
        self._rounds: list[int] = []
        self._unfitted_rounds = 0

    def _open_oracle(self) -> float:
        """Gets the oracle's answers and prices. Returns the cost of all its labels."""
        answers = checked_answers(self.oracle, self.truth, self.data.target, self._oracle_rng)
        self.answers: Labels = answers.labels
        self.costs, self.is_priced = answers.costs, answers.costs is not None
        self._quote(answers)
        return self.answers.shape[0] if self.costs is None else float(self.costs.sum())

    def _quote(self, answers: Answers) -> None:
        if answers.quoted is not None:
            self.ledger.costs = frozen(np.array(answers.quoted))
        if answers.quoted_classes is not None:
            self.ledger.class_costs = frozen(np.array(answers.quoted_classes))

    @property
    def strategy(self) -> Strategy:
        """The strategy, to see which methods it has. Call them through `ask` or `consult`."""
        return self.learner.strategy

    @cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers for the scenario, which are the same for every strategy."""
        return stream(self.seed, "scenario")

    def start(self, initial: Ints | None = None) -> None:
        """Label the initial rows, whatever they cost, and end round 0.

        Args:
            initial: Their positions in the pool. By default they are the split's.
        """
        rows = (self.data.split.initial if initial is None else initial).tolist()
        self._add(rows, None, None if self.costs is None else self.costs[rows], None)
        self.end_round()

    def ask(self, n: int) -> list[int]:
        """Have the strategy choose among the rows that are neither labelled nor asked for yet.

        Args:
            n: How many rows, from 1 to `room`.

        Returns:
            Their positions in the pool.
        """
        return self.learner.ask(n)

    def consult(self, method: str, *args: Any) -> Any:
        """Call any method of the strategy, and count the time that it takes.

        Args:
            method: Its name.
            *args: What it gets after the state.

        Returns:
            Its answer, or None if it read the model too early. That is counted as a fallback.
        """
        return self.learner.consult(getattr(self.strategy, method), *args)

    @property
    def room(self) -> int:
        """How many rows the next round may buy. At 0 the run is over."""
        if self._out_of_budget or self.spent >= self.horizon:
            return 0
        room = self.protocol.batch_in(self.round)
        if not self._repeats:
            room = min(room, len(self.ledger.free) - self.ledger.count - len(self.ledger.outliers))
        return room if self.is_priced else min(room, int(self.horizon - self.spent))

    @property
    def affordable(self) -> float:
        """About how many more labels the budget pays for."""
        price = self.spent / len(self._bought) if self.is_priced and self.spent else 1
        return (self.horizon - self.spent) / price

    def buy(
        self,
        rows: list[int],
        labels: Labels | None = None,
        costs: Floats | None = None,
        annotator: str | None = None,
    ) -> None:
        """Buy labels in order. The first that the budget cannot pay for ends the run.

        Args:
            rows: Positions in the pool, at most `room` of them.
            labels: An encoded label for each. By default they are the oracle's ``answers``.
            costs: A price for each, in place of the oracle's. They count only if it has prices.
            annotator: Who gives ``labels``. A row's label is worked out from all its annotators'.
        """
        if self.costs is not None:
            costs = self.costs[rows] if costs is None else np.asarray(costs)
            paid = self._paid_for(costs[: len(rows)])
            rows, costs = rows[:paid], costs[:paid]
        self._add(rows, labels, None if self.costs is None else costs, annotator)

    def _paid_for(self, costs: Floats) -> int:
        """How many of these purchases the budget pays for. If not all, the run ends."""
        totals = self.spent + costs.cumsum()
        paid = int(totals.searchsorted(self.horizon * (1 + 1e-12), "right"))
        self._out_of_budget = paid < len(costs)
        return paid

    def offer_point(self, point: Floats) -> int:
        """Make a synthesised point a row of the pool, which `buy` can then buy.

        :meta private:
        """
        target, true = self.data.target, self.data.label(point[None])
        truth = Truth(point[None], true, target.n_classes, task=target.task)
        answers = checked_answers(self.components.oracle, truth, target, self._oracle_rng)
        self.answers = target.join([self.answers, answers.labels])
        self.scoring.pool_y = target.join([self.scoring.pool_y, true])
        if self.costs is not None and answers.costs is not None:
            self.costs = np.append(self.costs, answers.costs)
        before, row = self.ledger.X, self.ledger.append_point(point)
        self.ledger.X = link_grown(self.ledger.X, before, self.data.restore(point[None]))
        return row

    def _add(
        self, rows: list[int], labels: Labels | None, costs: Floats | None, annotator: str | None
    ) -> None:
        target = self.data.target
        self._count(rows, costs)
        if self._has_outliers:
            outliers = [row for row in rows if self.is_outlier[row]]
            self.learner.tell(outliers, [None] * len(outliers))
            self.ledger.outliers = frozen(np.array([*self.ledger.outliers, *outliers], np.intp))
            rows = [row for row in rows if not self.is_outlier[row]]
        if labels is None and not self._repeats and self.answers.ndim == 1:
            # One answer a row leaves nothing to settle. Annotations would add a tenth to a step.
            self.ledger.add(rows, [self.answers[row] for row in rows])
            self.learner.pending.difference_update(rows)
        else:
            given = target.unpack(target.take(self.answers, rows) if labels is None else labels)
            self.learner.tell(rows, given[: len(rows)], annotator)

    def _count(self, rows: list[int], costs: Floats | None) -> None:
        self.spent += len(rows) if costs is None else float(costs.sum())
        self._bought += rows
        self._rounds += [self.round] * len(rows)

    def end_round(self) -> None:
        """Score the model if an evaluation is due, and ask the stopping rules."""
        if self.round % self.protocol.eval_every == 0:
            self._score()
        if self._watching:
            self._watch()
        self.round += 1

    def _watch(self) -> None:
        """Record when each stopping rule fires. The run goes on, to show what stopping costs."""
        for name, state in list(self._watching.items()):
            try:
                if self.ledger.count and self.components.stops[name].should_stop(state):
                    self.record.stops[name] = self.spent
                    del self._watching[name]
            except NoModelYet:
                continue

    def scored_model(self) -> Classifier:
        """The model that is scored, fitted to the labels so far.

        :meta private:
        """
        sample = self.ledger.sample
        if self._imputes:
            with contextlib.suppress(NoModelYet):
                if (guessed := self.learner.strategy.impute(self.learner.state)) is not None:
                    sample = _with_guesses(sample, *guessed)
        return self._scored.fitted(sample)

    def _score(self) -> None:
        count = len(self._bought)
        if count == 0 or (self.curve and self.curve[-1][0] == count):
            return
        model = self.scored_model() if self.scoring.needs_model else None
        if model is not None and self._scored.refusal is not None:
            self._unfitted_rounds += 1
            self.ledger.note(self._scored.refusal.notice)
        self.curve.append([count, self.spent, *self.scoring.on_test(model)])

    def close_curve(self) -> None:
        """Score the final model, whether or not an evaluation is due.

        :meta private:
        """
        self._score()
        if not self.curve:
            raise ContractError("the run bought no label, so there is no model to score")
        # If the fit still fails with every label, the cause was not too few labels: report it.
        if self.scoring.needs_model and self._scored.refusal is not None:
            raise self._scored.refusal.cause
        if self.learner.refusal is not None and not self.learner.answered:
            raise self.learner.refusal.cause

    def finish(self) -> Record:
        """End the run, and return its record.

        :meta private:
        """
        self.close_curve()
        self.data.check_unchanged(self._pool_X)
        record, curve, pool = self.record, np.array(self.curve).T, self.data.split.pool
        record.n_labeled, record.scores = curve[0].astype(np.int32), curve[2:].ravel()
        if self.is_priced:
            record.cost = curve[1]
        bought = np.array(self._bought, np.intp)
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
    """An oracle sees an outlier with a random row's label, so that its price betrays nothing."""
    if len(outliers := np.flatnonzero(~(known := target.known(truth.y)))):
        borrowed = target.take(truth.y, rng.choice(np.flatnonzero(known), len(outliers)))
        truth = replace(truth, y=target.put(truth.y, outliers, borrowed))
    answers = oracle.answer(truth, rng)
    labels = answers.labels if is_sparse(answers.labels) else np.asarray(answers.labels)
    costs = answers.costs
    if labels.shape != truth.y.shape or not target.is_valid(labels):
        raise ContractError(f"an oracle must give {target.valid} for each row")
    if costs is not None and not (np.shape(costs) == labels.shape[:1] and (costs > 0).all()):
        raise ContractError("an oracle's costs must be one positive number for each row")
    if len(outliers):
        labels = target.put(labels, outliers, target.gaps(len(outliers)))
    return replace(answers, labels=labels)


def _with_guesses(sample: Sample, rows: Ints, labels: Labels) -> Sample:
    if np.isin(rows, sample.rows).any():
        raise ContractError("impute() must return unlabelled rows only")
    return sample.replace(np.append(sample.rows, rows), sample.target.join([sample.y, labels]))
