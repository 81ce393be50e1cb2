"""The test of Callaghan and Müller-Hansen (2020), by which a search may end."""

from typing import Any

import numpy as np

from albench.contracts.errors import InputError

#: Below this, rounding spoils a probability that is computed as 1 minus a sum.
_ROUNDED = 1e-5
#: Probabilities within this share of each other count as equal.
_TIED = 1e-10


def recall_p_value(found: Any, size: int, recall: float = 0.95) -> float:
    """Test the hypothesis that a search has found less than a share of the relevant rows.

    Each run of the last n rows is taken for a random sample of the rows that were unread before
    it. The p-value is the least, over n, of the hypergeometric probability of so few relevant rows
    in the run, had the search fallen short. That presumes a ranking no worse than chance.

    Args:
        found: Whether each row was relevant, in the order of reading, (n,).
        size: How many rows there were to read, those of ``found`` included.
        recall: The share, above 0 and up to 1.

    Returns:
        The p-value. It is 0 if too few rows are unread for the search to have fallen short.

    Example:
        >>> round(albench.recall_p_value([True] * 100 + [False] * 400, size=1000), 3)
        0.029
    """
    found = np.asarray(found)
    if found.ndim != 1 or len(found) > size or ((found != 0) & (found != 1)).any():
        raise InputError(f"found must hold 0 or 1 for each row read, and at most {size} of them.")
    if not 0 < recall <= 1:
        raise InputError(f"recall is a share above 0 and up to 1, such as 0.95, not {recall!r}.")
    return p_value_of_missing(fewest_missed(int(found.sum()), recall), size - len(found), found)


def fewest_missed(found: int, recall: float) -> int:
    """How many relevant rows must be missed for ``found`` of them to be less than ``recall``."""
    return int(found / recall + 1) - found


def p_value_of_missing(missed: int, unread: int, found: np.ndarray) -> float:
    """The test of the hypothesis that at least ``missed`` of the ``unread`` rows are relevant."""
    from scipy.stats import hypergeom

    if not 0 < missed <= unread:
        return float(missed <= 0)
    # Of the runs that hold k relevant rows the longest is the least likely, so it alone is tried.
    n = np.append(np.flatnonzero(found[::-1]), len(found))
    k = np.arange(len(n))
    M, K = unread + n, missed + k
    # scipy's exact probabilities are slow on a large pool, so cheap ones pick the runs to try.
    # P(exactly k found) is a lower bound. P(at least `missed` are left) equals P(at most k found),
    # but rounding spoils it when it is tiny.
    bounds, ways = np.exp(hypergeom.logpmf(k, M, K, n)), _log_choose(M, unread)
    if missed <= len(k):
        logs = (_log_choose(K, j) + _log_choose(M - K, unread - j) for j in range(missed))
        rough = 1 - sum(np.exp(one - ways) for one in logs)
        bounds = np.where(rough > _ROUNDED, rough, bounds)
    least = 1.0
    for run in bounds.argsort():
        if bounds[run] >= least * (1 - _TIED):
            break
        least = min(least, float(hypergeom.cdf(k[run], M[run], K[run], n[run])))
    return least


def _log_choose(n: Any, k: int) -> Any:
    """The logarithm of n choose k, which is −∞ where k exceeds n."""
    from scipy.special import gammaln

    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
