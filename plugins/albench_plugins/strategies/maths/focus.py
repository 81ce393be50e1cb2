"""Weights that favour the rows a model is least sure of, and a draw of rows by such weights."""

import numpy as np

from albench import Floats, Ints, Predictions, State


def is_guided(state: State, warmup: int) -> bool:
    """Whether there are enough labels, and a model whose margins can weigh the rows."""
    if not (state.has_model and len(state.labeled) >= warmup):
        return False
    if {"probabilities", "decision"} & set(state.model.learner.offers):
        return True
    state.note("The model gives no margins, so it plays no part in the choice.")
    return False


def unsureness(state: State) -> Floats:
    """Each unlabelled row's uncertainty, above 0, and rounded so that ties stay ties, (u,)."""
    outputs = state.predictions
    unsure = outputs.by_blocks(_wrong_tags) if state.task == "multilabel" else outputs.uncertainty
    return np.asarray(np.maximum(unsure[state.unlabeled].round(12), 1e-12))


def _wrong_tags(block: Predictions) -> Floats:
    """A row's expected number of wrong tags, over the root of its expected and predicted tags."""
    p = block.proba if "probabilities" in block.offers else (1 + np.tanh(block.decision / 2)) / 2
    tags = p.sum(axis=1) + (p > 0.5).sum(axis=1)
    return np.asarray(np.minimum(p, 1 - p).sum(axis=1) / np.sqrt(tags + 1e-300))


def by_rank(unsure: Floats, focus: float) -> Floats:
    """exp(−r / focus), for the share r of the rows that are less sure still.

    Ranks mean the same for every model, however it is calibrated.
    """
    _, which, counts = np.unique(-unsure, return_inverse=True, return_counts=True)
    return np.asarray(np.exp((counts - counts.cumsum()) / (focus * len(unsure)))[which])


def priority_sample(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Ascending positions, with weights that make sums over them unbiased. A few are all kept."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priorities, size)
    kept = np.sort(order[:size])
    return kept, np.maximum(weights[kept], priorities[order[size]])
