"""Campaigns with --max-error, simulated in memory by the code that real ones run."""

from dataclasses import dataclass

import numpy as np

from albench.labelling.campaign.certifying.certifier import Certifier, Rows
from albench.labelling.campaign.drawing import Batch
from albench.targets.classes import Classes

FREE, PENDING, LABELLED, SKIPPED = range(4)


@dataclass
class Outcome:
    """``wrong`` counts every row that no audit covers, and ``claimed`` is the bound at the end."""

    done: bool
    wrong: int
    claimed: int
    budget: int
    spared: float
    audits: int


def simulate(
    truth, predict, max_error=0.05, confidence=0.95, batch=50, seed=0, late=0.0, skips=0.0
):
    """Label until the goal is met, and look at the bound after every batch.

    Args:
        truth: People's label for each row, from 0.
        predict: As `Certifier` takes it.
        late: The chance that a pending row stays out for a round. Half of those are released.
        skips: The share of the rows that people cannot label.
    """
    rng, size, none = np.random.default_rng(seed), len(truth), np.empty(0, np.intp)
    stage, held_out = np.full(size, FREE), np.zeros(size, bool)
    is_unclear, target = rng.random(size) < skips, Classes(range(truth.max() + 1))
    audits, outlook = [], None

    def at_random(n):
        return Batch(rng.permutation(np.flatnonzero(stage == FREE))[:n], none, none)

    while True:
        y = np.where(stage == LABELLED, truth, -1)
        free, skipped = np.flatnonzero(stage == FREE), np.flatnonzero(stage == SKIPPED)
        rows = Rows(size, y, target, free, skipped, np.flatnonzero(held_out), none)
        certifier = Certifier(rows, predict, max_error, confidence, seed, audits, outlook)
        bound = certifier.bound()
        if bound.wrong <= certifier.budget or not (len(free) or (stage == PENDING).any()):
            break
        if len(free):
            chosen, outlook = certifier.choose(batch, at_random, rng), certifier.outlook
            assert (stage[chosen.rows] == FREE).all()
            assert len(chosen.rows) or (stage == PENDING).any()
            stage[chosen.rows] = PENDING
            held_out[chosen.promoted], held_out[chosen.held_out] = False, True
        pending = np.flatnonzero(stage == PENDING)
        luck, answer = rng.random(len(pending)), np.where(is_unclear[pending], SKIPPED, LABELLED)
        stage[pending] = np.where(luck < late / 2, FREE, np.where(luck < late, PENDING, answer))
    is_wrong = y < 0
    if bound.audit is not None:
        kept = bound.audit.rows[: bound.end]
        is_wrong[kept] &= bound.audit.predicted[: bound.end] != truth[kept]
    done, spared = bound.wrong <= certifier.budget, float(np.mean(y < 0))
    return Outcome(done, int(is_wrong.sum()), bound.wrong, certifier.budget, spared, len(audits))


def machine(labels, confidence):
    """A predictor that learns nothing."""
    return lambda _, rows: (labels[rows], confidence[rows])
