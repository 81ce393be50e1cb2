"""∫(q − p)² / ∫p² for the labelled rows, without the time that the pool's exact density takes.

With k as in ``ise``, and means over pairs of the labelled rows L and the pool's rows P, it is

    (mean_LL k − 2 mean_LP k + mean_PP k) / mean_PP k

On a large pool, each mean is estimated without bias from random rows.
"""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np

from albench import Floats, Ints, Matrix, State
from albench_plugins.kernels import Points, fit_bandwidth, pool_density
from albench_plugins.kernels.checks import is_streamed
from albench_plugins.kernels.density import density_key

# Work is the pairs of rows times the steps for each. The first limit is about half a second.
_EXACT_WORK = 2e10
_SAMPLED_WORK = 2e9
_EXPONENTIAL_STEPS = 28
_SPARSE_STEPS = 1000
_FEWEST_ROWS = 500
#: Bounds on the density will do if they fix the value to this share of it.
_CLOSE = 0.02


class Estimate(NamedTuple):
    """A value and its standard error, which is 0 if it comes from the pool's own density."""

    value: float
    error: float = 0.0


def closeness(state: State) -> Estimate:
    """The ``ise`` metric of ``state.labeled``: exact where that is quick, and else an estimate."""
    X, rows = state.X, state.labeled
    if not len(rows):
        return Estimate(1.0)
    if X.shape[0] ** 2 * _steps(X) <= _EXACT_WORK and not is_streamed(X):
        return Estimate(pool_density(state).error(rows))
    known = _known_density(state)
    if known is not None and not known.approximate:
        return _from_density(known, X, rows)
    sampled = state.once("albench.closeness", lambda: _PoolSample(X, state.rng, state.jobs))
    estimate = sampled.compare(rows)
    # Nyström's density is far better in few dimensions. In many it has a bias of unknown size.
    if known is not None and estimate.value < 2 * estimate.error:
        return _from_density(known, X, rows)
    return estimate


def _steps(X: Matrix) -> int:
    return _SPARSE_STEPS if hasattr(X, "tocsr") else int(X.shape[1]) + _EXPONENTIAL_STEPS


def _known_density(state: State) -> Any:
    """The pool's density, if the strategy or the stopping rule has paid for it."""

    def absent() -> NoReturn:
        raise LookupError

    try:
        density: Any = state.once(density_key(), absent)
    except LookupError:
        return None
    return density if {"p", "_bounds"} & vars(density).keys() else None


def _from_density(density: Any, X: Matrix, rows: Ints) -> Estimate:
    """From herding's bounds on p, unless they are too loose for so small a value."""
    own = Points(X[rows]).gaussian_sums(density.gamma).mean() / len(rows)
    if "p" not in vars(density):
        upper, width = density._bounds
        p = upper - width / 2
        value = float(1 + (own - 2 * p[rows].mean()) / p.mean())
        if width[rows].mean() + width.mean() / 2 <= _CLOSE * value * p.mean():
            return Estimate(value)
    return Estimate(max(0.0, float(1 + (own - 2 * density.p[rows].mean()) / density.p.mean())))


class _PoolSample:
    """Random rows of the pool, and the density at each, estimated from the others."""

    def __init__(self, X: Matrix, rng: np.random.Generator, jobs: int) -> None:
        self._X, self._rng, self._jobs = X, rng, jobs
        self._size = max(_FEWEST_ROWS, math.isqrt(int(_SAMPLED_WORK / _steps(X))))
        self._gamma = 1 / (4 * float(fit_bandwidth(X)) ** 2)
        self._points, self._p = self._draw(np.arange(X.shape[0]))

    def compare(self, rows: Ints) -> Estimate:
        points, q = self._draw(rows)
        q_at_pool, p_at_rows = np.zeros(len(self._points)), np.empty(len(points))
        for part, distances in self._points.blocks(points.X):
            block = np.exp(-self._gamma * distances)
            q_at_pool += block.sum(axis=0) / len(points)
            p_at_rows[part] = block.mean(axis=1)
        whole = self._p.mean()
        value = 1 + (q.mean() - 2 * p_at_rows.mean()) / whole
        # To first order, each drawn row moves the value by its term of these, over their number.
        variance = _variance_of_mean((1 - value) * self._p - q_at_pool, self._X.shape[0])
        variance += _variance_of_mean(q - p_at_rows, len(rows))
        return Estimate(max(0.0, float(value)), float(2 * math.sqrt(variance) / whole))

    def _draw(self, rows: Ints) -> tuple[Points, Floats]:
        """Some of ``rows``, and at each an unbiased estimate of the mean of k over all of them."""
        count = len(rows)
        drawn = rows if count <= self._size else self._rng.choice(rows, self._size, replace=False)
        points = Points(self._X[drawn], self._jobs)
        others = (points.gaussian_sums(self._gamma) - 1) / max(1, len(drawn) - 1)
        return points, (1 + (count - 1) * others) / count


def _variance_of_mean(terms: Floats, population: int) -> float:
    return float(terms.var() / len(terms) * (1 - len(terms) / population))
