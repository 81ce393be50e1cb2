"""What a choice needs on a real pool, and not in a simulation: no copies, and no later round."""

import logging

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, NoModelYet, TooFewLabels
from albench.contracts.stopping import StoppingRule
from albench.labelling.matching.cells import row_hashes
from albench.loop.learner import CoreLearner
from albench.seeds import derive, global_seed

_FIRST_BATCH = 64
_COPIES = 20

_log = logging.getLogger("albench")


class Chooser:
    """Asks a learner for batches, and warns the user of anything unusual in them.

    Args:
        spec: The canonical spec of the learner's strategy.

    Attributes:
        spares_copies: Whether copies come last. A uniform sample stays as it is.
    """

    def __init__(self, learner: CoreLearner, spec: str) -> None:
        self._learner, self._ledger, self._spec = learner, learner.ledger, spec
        # A row is hashed when that is first needed, since most pools have no copies.
        self._hashes = np.zeros(len(self._ledger.free), np.uint64)
        self._is_hashed = np.zeros(len(self._ledger.free), bool)
        self._batches = self._notes_shown = 0
        self.spares_copies = not learner.strategy.is_uniform

    def choose(self, n: int | None, stop: StoppingRule | None) -> list[int]:
        """Positions in the order picked: ``n`` of them, or fewer if ``stop`` fires first."""
        learner, before = self._learner, set(self._learner.pending)
        if n is not None and n > learner.free:
            self._ledger.note(f"only {learner.free} rows have no label, so all of them are chosen")
        most = learner.free if n is None else min(n, learner.free)
        later = [self._batches] if self._batches else []
        try:
            with global_seed(derive(learner.seed, "global", self._spec, *later)):
                if stop is None:
                    rows = self._without_copies(most)
                else:
                    rows = self._until(stop, min(most, _FIRST_BATCH) if n is None else most, most)
                self._check_model_can_fit()
        except BaseException:
            learner.pending = before
            raise
        self._batches += 1
        for note in self._ledger.notes[self._notes_shown :]:
            _log.warning("%s", note)
        self._notes_shown = len(self._ledger.notes)
        return rows

    def _without_copies(self, n: int) -> list[int]:
        """Copies of rows that were asked about come last, and copies within the batch next."""
        rows: list[int] = []
        if self.spares_copies:
            asked = np.append(np.flatnonzero(~self._ledger.free), list(self._learner.pending))
            rows += self._distinct(n, unlike=asked.astype(np.intp))
            rows += self._distinct(n - len(rows), unlike=np.array(rows, np.intp))
        return rows + self._ask(n - len(rows))

    def _distinct(self, n: int, unlike: Ints) -> list[int]:
        """Up to ``n`` rows that differ from one another, and from each of the rows ``unlike``."""
        if n == 0:
            return []
        learner, picked = self._learner, np.array(self._ask(n), np.intp)
        avoided, hashes = self._hashes_of(unlike), self._hashes_of(picked)
        if len(np.unique(hashes)) == n and not np.isin(hashes, avoided).any():
            return list(picked.tolist())
        others = np.setdiff1d(self._ledger.unlabeled, list(learner.pending), assume_unique=True)
        learner.release(picked.tolist())
        offered = np.append(picked, others)
        hashes, firsts = np.unique(self._hashes_of(offered), return_index=True)
        copies = np.delete(offered, firsts[~np.isin(hashes, avoided)])
        self._ledger.hold(copies)
        try:
            return self._ask(min(n, learner.free))
        finally:
            self._ledger.release(copies)

    def _hashes_of(self, rows: Ints) -> np.ndarray:
        new = rows[~self._is_hashed[rows]]
        if len(new) > len(self._hashes) / 2:  # The whole pool is read in blocks, and not copied.
            self._hashes, self._is_hashed[:] = row_hashes(self._ledger.X), True
        elif len(new):
            self._hashes[new], self._is_hashed[new] = row_hashes(self._ledger.X[new]), True
        return self._hashes[rows]

    def _ask(self, n: int) -> list[int]:
        if n == 0:
            return []
        ledger, before = self._ledger, self._ledger.fallbacks
        rows = self._learner.ask(n)
        if ledger.fallbacks > before and not ledger.sample.enough_to_fit:
            ledger.note(
                f"{self._spec} needs {ledger.target.enough}, so these rows are a random sample. "
                "A label-free strategy, such as the default, chooses better at this stage."
            )
        return rows

    def _until(self, stop: StoppingRule, size: int, most: int) -> list[int]:
        """Asks for ``size`` rows, then for ever more, and cuts the batch where the rule fires."""
        pending = list(self._learner.pending)
        while True:
            rows, state = self._ask(size), self._learner.preview().include(pending)
            for count in range(size + 1):
                try:
                    if stop.should_stop(state.include(rows[count - 1 : count] if count else [])):
                        self._learner.release(rows[count:])
                        return rows[:count]
                except NoModelYet:
                    raise InputError(
                        "this stopping rule reads the labels of rows that are not labelled yet, "
                        "or their model. Use -n, or a rule that needs no labels."
                    ) from None
            if size == most:
                self._ledger.note("The stopping rule did not fire.")
                return rows
            self._learner.release(rows)
            size = min(most, 4 * size)

    def _check_model_can_fit(self) -> None:
        """If a model refused the labels as too few, copies of them show whether more would do."""
        fitter, sample = self._ledger.fitter, self._ledger.sample
        if (refusal := fitter.refusal or self._learner.refusal) is None:
            return
        self._learner.refusal = None
        try:
            fitter.model.train(
                sample.replace(np.tile(sample.rows, _COPIES), np.tile(sample.y, _COPIES))
            )
        except TooFewLabels:
            raise refusal.cause from None
        self._ledger.note(refusal.notice)
