"""Uncertainty herding."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from albench import Floats, Ints, Matrix, State, Strategy
from albench_plugins.kernels import Points
from albench_plugins.kernels.coverage import coverage_gains
from albench_plugins.metrics.calibration import calibration_errors
from albench_plugins.parameters import Count
from albench_plugins.strategies.maths.greedy import lazy_best
from albench_plugins.strategies.maths.held_out import held_out_predictions
from albench_plugins.strategies.maths.subpool import Subpool, subpools

_TEMPERATURES = np.arange(10, 200) / 10
_HELD_OUT = 0.3
# With fewer probabilities than this, all temperatures are tried at once.
_SMALL = 1000
# Rows of one direction differ by less than this after scaling to unit length.
_ROUNDING = 1e-24


@dataclass(eq=False)
class UHerding(Strategy):
    """Cover the pool with kernels, and most of all the rows that a calibrated model is unsure of.

    Embeddings have unit length, unless ``normalize`` is False. The kernel is exp(−‖a − b‖² / σ²),
    with σ the least distance between two different labelled rows, or 1 before there are two. With
    c(u) the largest k(·, u) over L, each pick maximises

        Σ_U w(u) · max(k(z, u) − c(u), 0)      w = 1 − (p₁ − p₂)

    p₁ and p₂ are the two largest probabilities at a temperature. That is the one of 1, 1.1, … 19.9
    at which a model fitted to the first 70% of L has the least calibration error on the rest.

    Source: Bae, Oliveira and Sutherland (2025), as their code does it.

    Departures: w is 1 until the labels hold two classes, and not only at the start. The authors
    draw up to 35,000 rows anew each round. Here a pool of more than ``sample`` rows is covered that
    many at a time, and they are replaced when half have been picked.

    Cost: O(sample² d) for each embedding, and then one more fit and O(sample²) a round.
    """

    normalize: bool = True
    sample: Count = 5000
    needs = ("probabilities",)

    def query(self, state: State, n: int) -> Ints:
        parts = subpools(state, self.sample, self.normalize)
        sq_width = _least_sq_distance(parts.Z[state.labeled]) if len(state.labeled) else 1.0
        temperature = _temperature(state) if state.has_model else None
        return parts.batch(state, n, partial(_choose, state, sq_width, temperature))


def _choose(
    state: State,
    sq_width: float,
    temperature: float | None,
    subpool: Subpool,
    labeled: Ints,
    open_places: Ints,
    n: int,
) -> list[int]:
    weights, gamma = np.zeros(len(subpool.rows)), subpool.unit / sq_width
    weights[open_places] = 1
    if temperature is not None:
        p = _tempered(state.predictions.proba[subpool.rows], temperature)
        second, first = np.partition(p, -2)[:, -2:].T
        weights *= 1 - (first - second)
    cover = np.exp(-gamma * subpool.nearest(labeled))

    def gains(places: Ints) -> Floats:
        return coverage_gains(subpool.distances[places].astype(np.float64), gamma, cover, weights)

    bounds, picks = np.full(len(weights), np.inf), []
    for _ in range(n):
        pick = lazy_best(bounds, open_places, gains, first=4)
        picks.append(int(open_places[pick]))
        open_places = np.delete(open_places, pick)
        column = np.exp(-gamma * subpool.distances[picks[-1]].astype(np.float64))
        np.maximum(cover, column, out=cover)
    return picks


def _least_sq_distance(Z: Matrix) -> float:
    blocks = Points(Z).blocks(Z)
    least = min(block.min(where=block > _ROUNDING, initial=np.inf) for _, block in blocks)
    return float(least) if least < np.inf else 1.0


def _temperature(state: State) -> float:
    size = len(state.labeled)
    held_out = np.arange(size) >= size - int(_HELD_OUT * size)
    if not held_out.any():
        return 1.0
    p = held_out_predictions(state, held_out).proba[state.labeled[held_out]]
    blocks = np.array_split(_TEMPERATURES, min(len(_TEMPERATURES), 1 + p.size // _SMALL))
    errors = np.concatenate(
        [
            calibration_errors(_tempered(p, some[:, None, None]), state.y[held_out])
            for some in blocks
        ]
    )
    # Where the error does not depend on the temperature, rounding must not choose one.
    return float(_TEMPERATURES[np.round(errors, 12).argmin()])


def _tempered(p: Floats, temperature: float | Floats) -> Floats:
    """softmax(ln p / T), which for a softmax model is softmax(logits / T)."""
    powers = p ** (1 / temperature)
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
