"""An exact bound on the wrong labels among a model's surest rows, from a uniform sample of them.

The predictions and their order are frozen, and then the sample is drawn. Walk through the rows from
the surest on. Each error that is met is either in the sample, and so found, or missed. Since the
sample is uniform, the law of that sequence is known whatever the model and the data are. So limits
can be set beforehand on how many errors are missed before the first that is found, before the
second, and so on, such that all of them hold at once with a known probability.

That one event is all that a claim rests on. So it can be read at any time, and for any goal.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, gammaln

from albench.contracts.arrays import Floats, Ints
from albench.contracts.target import Labels


@dataclass
class Audit:
    """Frozen predictions, surest first, and the sample that tests them.

    Attributes:
        rows: Where each row is today, or −1 if it has gone or has been edited, (M,).
        predicted, confidence: What the model said of each, (M,).
        is_drawn: Whether each is in the sample, (M,).
        limits: For each x, the most errors that are missed while at most x are found.
        risk: The probability that any limit fails is at most this.
        unsure: How many of the last rows it was expected not to cover. No claim rests on that.
    """

    rows: Ints
    predicted: Labels
    confidence: Floats
    is_drawn: Any
    limits: Ints
    risk: float
    unsure: int

    def ends(self, is_wrong: Any) -> Ints:
        """For each limit, for how many of the first rows it holds, if these rows are wrong."""
        found = np.flatnonzero(self.is_drawn & is_wrong)[: len(self.limits)]
        return np.append(found, np.full(len(self.limits) - len(found), len(self.rows)))


def risk_of_audit(number: int, risk: float) -> float:
    """The part of a risk that the first, second, … audit may spend. They sum to the whole."""
    return risk * (0.9 if number == 1 else 0.1 / (number * (number - 1)))


def share_to_draw(found: Any, missed: int, risk: float) -> Any:
    """About what share must be drawn for ``found`` errors to show at most ``missed`` others."""
    return betaincinv(found + 1, missed + 1, 1 - risk)


def design(size: int, found: int, missed: int, risk: float) -> tuple[int, Ints]:
    """The smallest sample of ``size`` rows, and limits that end with ``missed`` at ``found``.

    The limits for fewer errors are what a later skip or a stricter goal falls back on. They fall
    half as fast as the expected count does, at which slope they add little to the risk.
    """
    share = share_to_draw(found, missed, risk)
    step = min((1 - share) / share / 2, missed / max(found, 1))
    limits = np.maximum(missed - np.ceil(step * np.arange(found, -1, -1)), 0).astype(np.intp)
    ways = _log_ways_to_fail(limits)
    drawn = bisect_left(range(size), True, key=lambda n: _chance(ways, limits, size, n) <= risk)
    return drawn, limits


def failure_chance(limits: Ints, size: int, drawn: int) -> float:
    """The probability that some limit fails if every row is wrong, which is the worst case."""
    return _chance(_log_ways_to_fail(limits), limits, size, drawn)


def _log_ways_to_fail(limits: Ints) -> Floats:
    """For each x, how many sequences of found and missed errors first pass a limit with x found."""
    ways, at_limit = np.zeros(1), np.empty(len(limits))
    for found, limit in enumerate(limits):
        ways = np.logaddexp.accumulate(np.append(ways, np.full(limit + 1 - len(ways), -np.inf)))
        at_limit[found] = ways[-1]
    return at_limit


def _chance(log_ways: Floats, limits: Ints, size: int, drawn: int) -> float:
    def log_falling(start: int, steps: Ints) -> Any:
        return gammaln(start + 1) - gammaln(start + 1 - steps)

    found, missed = np.arange(len(limits)), limits + 1
    possible = (found <= drawn) & (missed <= size - drawn)
    found, missed = found[possible], missed[possible]
    each = log_falling(drawn, found) + log_falling(size - drawn, missed)
    return float(np.exp(log_ways[possible] + each - log_falling(size, found + missed)).sum())
