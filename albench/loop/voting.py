"""A run in which a query is a row and an annotator, and labels are derived from the votes."""

import contextlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.contracts.aggregator import Votes, consensus_of
from albench.contracts.arrays import Floats, Ints, frozen
from albench.contracts.errors import ContractError, NoModelYet, TooFewLabels
from albench.contracts.model import Classifier
from albench.contracts.sample import Sample
from albench.contracts.strategy import Strategy
from albench.contracts.target import Target
from albench.loop.annotators import annotators_of
from albench.loop.ledger import Fitter
from albench.loop.simulation import Simulation
from albench.seeds import stream


class VoteLedger:
    """The votes bought so far, and who is left to ask. It never holds a hidden label."""

    def __init__(self, available: NDArray[np.bool_], prices: Floats, target: Target) -> None:
        self._available = available.copy()
        self.available = frozen(self._available.view())
        self.prices = frozen(prices.copy())
        self.abstentions = frozen(np.zeros(len(prices), np.intp))
        #: How many pairs of a row and an annotator are still available.
        self.left = int(available.sum())
        none = frozen(np.empty(0, np.intp))
        size, count = available.shape
        self.votes = Votes(none, none, frozen(target.pack([])), size, count, target)

    def add(self, rows: Ints, annotators: Ints, labels: list[Any]) -> None:
        """A gap among the labels is an abstention."""
        old, (size, count) = self.votes, self.available.shape
        y = old.target.pack(labels)
        given = old.target.known(y)
        self._available[rows, annotators] = False
        self.left -= len(rows)
        abstained = np.bincount(annotators[~given], minlength=count)
        self.abstentions = frozen(self.abstentions + abstained)
        self.votes = Votes(
            frozen(np.append(old.rows, rows[given])),
            frozen(np.append(old.annotators, annotators[given])),
            frozen(old.target.join([old.labels, y[given]])),
            size,
            count,
            old.target,
        )


class VoteSimulation(Simulation):
    """The simulation of a scenario that has annotators. The budget counts votes, or their cost."""

    def _open_oracle(self) -> float:
        parts = self.components
        self._annotators = annotators_of(parts.oracle, self.data, self._oracle_rng, parts.cache)
        if self._annotators.answers is not None:
            self._quote(self._annotators.answers)
        self.is_priced = self._annotators.is_priced
        available, prices = self._annotators.available, self._annotators.prices
        self._votes = self.ledger.vote_ledger = VoteLedger(available, prices, self.data.target)
        self.ledger.hold(np.flatnonzero(~available.any(axis=1)))
        return self._annotators.total_cost()

    def start(self, initial: Ints | None = None) -> None:
        """Buy one vote for each initial row. The next in pool order replaces one that has none."""
        initial = self.data.split.initial if initial is None else initial
        others = np.setdiff1d(self.ledger.unlabeled, initial)
        rows = np.append(initial[self.ledger.free[initial]], others)[: len(initial)]
        self._add_votes(*self._with_random_annotators(rows.tolist(), len(rows)))
        self.end_round()

    @property
    def room(self) -> int:
        return min(super().room, self._votes.left)

    def ask_for_votes(self, n: int) -> tuple[Ints, Ints]:
        """Have the strategy choose ``n`` rows, and an annotator for each."""
        fresh = min(n, len(self.ledger.unlabeled))
        if type(self.strategy).query_votes is Strategy.query_votes:
            rows = self.ask(fresh) if fresh else []
            self.learner.pending.clear()
        elif (batch := self.consult("query_votes", n)) is not None:
            return _checked_pairs(batch, n, self._votes.available)
        else:
            rows = self.ledger.unlabeled[:fresh].tolist()
        return self._with_random_annotators(rows, n)

    def _with_random_annotators(self, rows: list[int], n: int) -> tuple[Ints, Ints]:
        """These rows and then, up to ``n`` votes, those that have been asked about least often."""
        everybody, pairs = self._annotators.available, list[tuple[int, int]]()
        available = self._votes.available.copy()

        def add(row: int) -> None:
            # Each row has its own order of annotators, which is the same for every strategy.
            order = stream(self.seed, "annotators", row).permutation(available.shape[1])
            pairs.append((row, int(order[available[row, order].argmax()])))
            available[pairs[-1]] = False

        for row in rows:
            add(row)
        while len(pairs) < n:
            left = available.sum(axis=1)
            asked = np.where(left > 0, everybody.sum(axis=1) - left, np.inf)
            for row in np.flatnonzero(asked == asked.min())[: n - len(pairs)].tolist():
                add(row)
        chosen, annotators = np.array(pairs, np.intp).reshape(-1, 2).T
        return chosen, annotators

    def buy_votes(self, rows: Ints, annotators: Ints) -> None:
        """Buy votes in order. The first that the budget cannot pay for ends the run."""
        paid = self._paid_for(self._annotators.costs(rows, annotators))
        self._add_votes(rows[:paid], annotators[:paid])

    def _add_votes(self, rows: Ints, annotators: Ints) -> None:
        source, ledger = self._annotators, self.ledger
        labels = list(map(source.vote, rows.tolist(), annotators.tolist()))
        self._votes.add(rows, annotators, labels)
        self._count(rows.tolist(), source.costs(rows, annotators) if self.is_priced else None)
        self.record.annotators += [source.names[annotator] for annotator in annotators]
        self._derive_labels()
        ledger.hold(rows[~self._votes.available[rows].any(axis=1)])

    def scored_model(self) -> Classifier:
        with contextlib.suppress(NoModelYet, TooFewLabels):
            if (
                self.components.own_labels
                and self.ledger.count
                and (sample := self._inferred()) is not None
            ):
                self._scored = self._own_fitter
                return self._scored.fitted(sample)
        return super().scored_model()

    def _inferred(self) -> Sample | None:
        """Calls `infer_labels`. That counts as query time, since the next query may reuse it."""
        started, fitting = self._clock(), self.ledger.fitter.seconds
        sample = self.strategy.infer_labels(self.state)
        self.learner.query_seconds += (
            self._clock() - started - (self.ledger.fitter.seconds - fitting)
        )
        if sample is not None and not (
            isinstance(sample, Sample)
            and 0 < len(sample.rows) == len(np.intersect1d(sample.rows, self.ledger.labeled))
            and sample.y.shape == sample.rows.shape
            and self.data.target.is_valid(sample.y)
        ):
            raise ContractError(
                "infer_labels() must give a Sample of distinct rows that have a vote"
            )
        return sample

    @cached_property
    def _own_fitter(self) -> Fitter:
        """The strategy's model learns from the aggregator's labels, so it cannot be shared."""
        return Fitter(self.components.model)

    def _derive_labels(self) -> None:
        ledger, votes, target = self.ledger, self._votes.votes, self.data.target
        firsts = np.sort(np.unique(votes.rows, return_index=True)[1])[ledger.count :]
        ledger.add(votes.rows[firsts].tolist(), target.unpack(votes.labels[firsts]))
        # No aggregator may change the label of a row that has one vote.
        if len(votes) > ledger.count:
            assert self.components.aggregator is not None
            labels = consensus_of(self.components.aggregator, votes).labels[ledger.labeled]
            if not np.array_equal(labels, ledger.y):
                ledger.replace(target.unpack(labels), target)


def _checked_pairs(batch: Any, n: int, available: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    parts = [np.asarray(part) for part in batch] if isinstance(batch, tuple) else []
    if len(parts) != 2 or any(part.shape != (n,) or part.dtype.kind not in "iu" for part in parts):
        raise ContractError(f"query_votes() must return a tuple of {n} rows and {n} annotators")
    for part, size, kind in zip(parts, available.shape, ("row", "annotator"), strict=True):
        for number in part[(part < 0) | (part >= size)]:
            raise ContractError(f"there is no {kind} {number}: they are numbered 0 to {size - 1}")
    rows, annotators = (part.astype(np.intp) for part in parts)
    seen = set()
    for pair in zip(rows.tolist(), annotators.tolist(), strict=True):
        if pair in seen or not available[pair]:
            fault = "is asked twice about" if pair in seen else "is not in state.available for"
            raise ContractError(f"annotator {pair[1]} {fault} row {pair[0]}")
        seen.add(pair)
    return rows, annotators
