"""The ask-and-tell learner behind both simulations and real labelling."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from time import perf_counter
from typing import Any, TypeVar

from albench.contracts.aggregator import Aggregator
from albench.contracts.arrays import Matrix
from albench.contracts.errors import ContractError, NoModelYet, TooFewLabels
from albench.contracts.model import Model
from albench.contracts.state import State
from albench.contracts.strategy import Strategy
from albench.contracts.target import Target
from albench.loop.aggregating import aggregated
from albench.loop.annotations import Annotation, Annotations
from albench.loop.batches import checked_batch
from albench.loop.ledger import Fitter, Ledger
from albench.loop.views import Preview
from albench.seeds import derive, stream

_Answer = TypeVar("_Answer")

#: Up to this many pending rows are shown to the strategy again. See `CoreLearner.ask`.
_MOST_REPEATED = 2000


class CoreLearner:
    """`ask` it for positions in the prepared pool ``X``, and `tell` it their encoded labels.

    `albench.Learner` translates between these and the user's own rows and labels.

    Args:
        spec: The strategy's canonical spec, from which its random numbers derive.

    Attributes:
        annotations: All that it has been told. The ledger holds the labels that follow from them.
        pending: The rows that were asked for, and have been neither told nor released.
        query_seconds: The strategy's own time. Fitting the model is left out, since whoever reads
            the model first would pay for it.
        answered: How often the strategy answered while there were enough labels for a model.
        refusal: The latest reason why a model could not be fitted while the strategy was asked.
    """

    def __init__(
        self,
        X: Matrix,
        target: Target,
        strategy: Strategy,
        spec: str,
        model: Model,
        seed: int,
        jobs: int = 1,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self.strategy = strategy
        self.seed = seed
        # The model's seed leaves out the strategy, so that equal labels give equal models.
        self.ledger = Ledger(X, target, Fitter(model, clock), derive(seed, "model"), jobs)
        self.state = State(self.ledger, stream(seed, "strategy", spec))
        self.annotations = Annotations()
        self.pending: set[int] = set()
        self.query_seconds = 0.0
        self.answered = 0
        self.refusal: TooFewLabels | None = None
        self._clock = clock

    @property
    def free(self) -> int:
        """How many rows can be asked for."""
        return len(self.ledger.unlabeled) - len(self.pending)

    def ask(self, n: int) -> list[int]:
        """``n`` rows to label, from 1 to `free`. They are pending from now on.

        The strategy is asked for the pending rows too, which are then left out. So its batch goes
        on from where theirs ended, and does not consist of their neighbours.
        """
        if not self.pending:
            rows = self._query(n)
        elif len(self.pending) <= _MOST_REPEATED:
            rows = [row for row in self._query(n + len(self.pending)) if row not in self.pending]
        else:
            self.ledger.hold(list(self.pending))
            try:
                rows = self._query(n)
            finally:
                self.ledger.release(list(self.pending))
        self.pending.update(rows[:n])
        return rows[:n]

    def _query(self, n: int) -> list[int]:
        """The strategy's rows or, if it needs a model too early, the next in pool order."""
        batch = self.consult(self.strategy.query, n)
        return checked_batch(self.ledger.unlabeled[:n] if batch is None else batch, n, self.ledger)

    def tell(
        self, rows: Sequence[int], labels: Sequence[Any], annotator: str | None = None
    ) -> bool:
        """Record answers, of which None is a skip. Returns whether an earlier label has changed."""
        annotations, added, skipped, changed = self.annotations, {}, [], False
        for row, answer in zip(rows, labels, strict=True):
            before = annotations.label(row) if annotations.of(row) else None
            annotations.add(Annotation(row, answer, annotator))
            label = annotations.label(row)
            if label is None:
                skipped.append(row)
            elif before is None or row in added:
                added[row] = label
            else:
                changed = changed or label != before
        self.pending.difference_update(rows)
        self.ledger.add(list(added), list(added.values()))
        if skipped:
            self.ledger.hold(skipped)
        if changed:
            self._derive_labels(self.ledger.target)
        return changed

    def release(self, rows: Iterable[int]) -> None:
        """Offer pending or skipped rows again. A labelled row stays as it is."""
        unlabelled = [row for row in rows if self.annotations.label(row) is None]
        self.pending.difference_update(unlabelled)
        self.ledger.release(unlabelled)

    def change_target(self, target: Target) -> None:
        """Encode all labels anew, for a target with further classes."""
        ledger = self.ledger

        def recoded(label: Any) -> Any:
            old = ledger.target
            return target.unpack(target.encode(old.decode(old.pack([label]))))[0]

        self.annotations = self.annotations.translated(cache(recoded))
        if ledger.relevant is not None:
            ledger.relevant = recoded(ledger.relevant)
        self._derive_labels(target)

    def settle(self, aggregator: Aggregator) -> bool:
        """Let an aggregator label the disputed rows. Returns whether any label has changed."""
        ledger, target = self.ledger, self.ledger.target
        settled, old = (
            aggregated(self.annotations, aggregator, target).labels,
            target.unpack(ledger.y),
        )
        new = list(map(settled.get, ledger.labeled.tolist(), old))
        if new != old:
            ledger.replace(new, target)
        return new != old

    def _derive_labels(self, target: Target) -> None:
        self.ledger.replace(list(map(self.annotations.label, self.ledger.labeled.tolist())), target)

    def consult(self, question: Callable[..., _Answer], *args: Any) -> _Answer | None:
        """Call a method of the strategy. Without a model yet, count a fallback and return None."""
        fitter = self.ledger.fitter
        started, fallbacks = self._clock() - fitter.seconds, self.ledger.fallbacks
        try:
            answer = question(self.state, *args)
        except (NoModelYet, TooFewLabels) as cause:
            self.ledger.fallbacks += 1
            if refusal := cause if isinstance(cause, TooFewLabels) else fitter.refusal:
                self.refusal = refusal
                self.ledger.note(refusal.notice)
            return None
        finally:
            self.query_seconds += self._clock() - fitter.seconds - started
            # A strategy that holds others may fall back several times in one answer.
            self.ledger.fallbacks = min(self.ledger.fallbacks, fallbacks + 1)
        if answer is None:
            raise ContractError(f"{question.__name__}() must return its choice, not None")
        self.answered += self.ledger.sample.enough_to_fit
        return answer

    def watcher(self, *purpose: str) -> State:
        """A state with random numbers and caches of its own, so that reading it moves no pick."""
        return State(self.ledger, stream(self.seed, *purpose))

    def preview(self) -> Preview:
        """A state in which rows that were asked for can count as labelled."""
        return Preview(self.state, stream(self.seed, "stop"))
