"""Chooses rows to label in a real pool, where no label is hidden because none is known."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints, Matrix
from albench.contracts.errors import InputError, NoModelYet, TooFewLabels
from albench.contracts.model import Classifier, Model, Predictions
from albench.contracts.originals import link, linked_rows, take
from albench.contracts.sample import Sample
from albench.contracts.state import State
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.contracts.target import Labels, Target
from albench.data.preparation import Preparation
from albench.data.streamed import StoredRows, StreamedRows
from albench.labelling.matching.cells import row_hashes
from albench.loop.learner import CoreLearner
from albench.loop.ledger import Fitter
from albench.seeds import derive, global_seed, stream

_FIRST_BATCH = 64
_COPIES = 20

_log = logging.getLogger("albench")


@dataclass(frozen=True)
class PartlyLabelled:
    """A real pool.

    Attributes:
        X: Its features, (N, d), as `as_features` gives them, or as `StoredRows`.
        given: The same rows as the user gave them.
        y: Each row's label, (N,), or the target's gap.
        relevant: In a search, the class that is sought.
    """

    X: Any
    given: Any
    y: Labels
    target: Target
    relevant: int | None = None

    def seeking(self, label: Any) -> "PartlyLabelled":
        """This pool in a search for the class ``label``, which no row need have yet."""
        (target, relevant), old = self.target.seeking(label), self.target
        known = np.flatnonzero(old.known(self.y))
        y = target.put(self.y, known, target.encode(old.decode(old.take(self.y, known))))
        return replace(self, y=y, target=target, relevant=relevant)


class Selection:
    """The loop on a real pool. It takes and gives the user's own row numbers.

    Args:
        spec: The strategy's canonical spec.

    Attributes:
        order: The user's row at each position of the loop's pool.
        position: The inverse of ``order``.
    """

    def __init__(
        self,
        pool: PartlyLabelled,
        strategy: Strategy,
        spec: str,
        model: Model,
        scale: str,
        seed: int,
        jobs: int,
    ) -> None:
        self._spec, self._model = spec, model
        # As in a comparison, the pool's order is a shuffle, so that it decides ties fairly.
        self.order = order = stream(seed, "pool").permutation(pool.y.shape[0])
        self.position = np.empty_like(order)
        self.position[order] = np.arange(len(order))
        prepared, y = self._prepared(pool, scale), pool.y[order]
        self.loop = CoreLearner(prepared, pool.target, strategy, spec, model, seed, jobs)
        self.loop.ledger.relevant = pool.relevant
        known = np.flatnonzero(pool.target.known(y))
        self.loop.tell(known.tolist(), pool.target.unpack(y[known]))

    def _prepared(self, pool: PartlyLabelled, scale: str) -> Matrix:
        order = self.order
        if isinstance(pool.X, StoredRows):
            return StreamedRows(pool.X, order, self.position, scale)
        rows = take(pool.X, order)
        return link(Preparation(rows, scale).apply(rows), pool.given, order)

    @property
    def free(self) -> int:
        """How many rows can be chosen."""
        return len(self.loop.ledger.unlabeled)

    def tell(self, rows: Ints, labels: Labels) -> None:
        self.loop.tell(self.position[rows].tolist(), labels.tolist())

    def hold(self, rows: Ints) -> None:
        """Take rows that have no label off offer."""
        self.loop.ledger.hold(self.position[rows])

    def choose(self, n: int | None, stop: StoppingRule | None = None) -> Ints:
        """Row numbers in the order picked: ``n`` of them, or fewer if ``stop`` fires first."""
        if n is not None and n > self.free:
            self.loop.ledger.note(f"only {self.free} rows have no label, so all of them are chosen")
        most = self.free if n is None else min(n, self.free)
        with global_seed(derive(self.loop.seed, "global", self._spec)):
            if stop is None:
                rows = self._distinct(self._ask(most))
            else:
                rows = self._until(stop, min(most, _FIRST_BATCH) if n is None else most, most)
            self._check_model_can_fit()
        return self.order[np.array(rows, np.intp)]

    def tell_the_user(self) -> None:
        for note in self.loop.ledger.notes:
            _log.warning("%s", note)

    def preview(self, rows: Ints) -> State:
        """The state as it will be once ``rows`` are labelled too."""
        return self.loop.preview().include(self.position[rows].tolist())

    def fit(self, rows: Ints, labels: Labels) -> Classifier:
        """A model of these labels alone, which owes nothing to earlier fits or to their order."""
        with global_seed(derive(self.loop.seed, "global", "fit")):
            return Fitter(self._model).fitted(self.sample_of(rows, labels))

    def sample_of(self, rows: Ints, labels: Labels) -> Sample:
        positions = self.position[rows]
        ascending = np.argsort(positions)
        return self.loop.ledger.sample.replace(positions[ascending], labels[ascending])

    def predictions(self, model: Classifier, rows: Ints) -> Predictions:
        return model.predictions(linked_rows(self.loop.ledger.X, self.position[rows]))

    def _distinct(self, rows: list[int]) -> list[int]:
        """A batch with no two equal rows, while others are left. A random sample stays as it is."""
        ledger, picked = self.loop.ledger, np.array(rows, np.intp)
        if self.loop.strategy.is_uniform or len(set(row_hashes(ledger.X[picked]))) == len(rows):
            return rows
        offered = np.append(picked, np.setdiff1d(ledger.unlabeled, picked))
        firsts = np.unique(row_hashes(ledger.X)[offered], return_index=True)[1]
        copies = np.delete(offered, firsts)
        ledger.hold(copies)
        distinct = self._ask(min(len(rows), len(firsts)))
        ledger.release(copies)
        return [*distinct, *copies[: len(rows) - len(distinct)].tolist()]

    def _ask(self, n: int) -> list[int]:
        if n == 0:
            return []
        ledger, before = self.loop.ledger, self.loop.ledger.fallbacks
        self.loop.release(rows := self.loop.ask(n))
        if ledger.fallbacks > before and not ledger.sample.enough_to_fit:
            ledger.note(
                f"{self._spec} needs {ledger.target.enough}, so these rows are a random sample. "
                "A label-free strategy, such as the default, chooses better at this stage."
            )
        return rows

    def _until(self, stop: StoppingRule, size: int, most: int) -> list[int]:
        """Asks for ``size`` rows, then for ever more, and cuts the batch where the rule fires."""
        while True:
            rows, state = self._ask(size), self.loop.preview()
            for count in range(size + 1):
                try:
                    if stop.should_stop(state.include(rows[count - 1 : count] if count else [])):
                        return rows[:count]
                except NoModelYet:
                    raise InputError(
                        "this stopping rule reads the labels of rows that are not labelled yet, "
                        "or their model. Use -n, or a rule that needs no labels."
                    ) from None
            if size == most:
                self.loop.ledger.note("The stopping rule did not fire.")
                return rows
            size = min(most, 4 * size)

    def _check_model_can_fit(self) -> None:
        """No later round will show whether more labels cure a refusal, so copies stand in."""
        fitter, sample = self.loop.ledger.fitter, self.loop.ledger.sample
        if (refusal := fitter.refusal or self.loop.refusal) is None:
            return
        try:
            fitter.model.train(
                sample.replace(np.tile(sample.rows, _COPIES), np.tile(sample.y, _COPIES))
            )
        except TooFewLabels:
            raise refusal.cause from None
        self.loop.ledger.note(refusal.notice)
