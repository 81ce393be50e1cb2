"""Whether more labels still help, judged by the gain from the second half of them.

On a few held-out rows, a curve that climbs can look flat. So the gain is taken with a margin for
chance, which comes from how much the predictions for the unlabelled rows have moved.
"""

from dataclasses import dataclass

import numpy as np

from albench.contracts.target import Labels, Target

#: With fewer held-out rows than this, a curve shows nothing.
FEWEST_FOR_A_TREND = 30
#: The gain that is not worth doubling the labels for. With numbers, it is a share of their spread.
_SLIGHT = 0.02
_STANDARD_ERRORS = 1.645


@dataclass
class Trend:
    """``reason`` is a sentence for the user."""

    reason: str
    has_levelled: bool = False


def trend(target: Target, gain: float, held_out: Labels, before: Labels, now: Labels) -> Trend:
    """Judge the gain of a model over the one that it was with half of its labels.

    Args:
        gain: By the campaign's metric, on the ``held_out`` labels. More is better.
        before, now: The two models' predictions for some unlabelled rows.
    """
    if target.is_numeric:
        slight = _SLIGHT * float(np.std(held_out))
        moved = np.sqrt(np.mean((now - before) ** 2))
        margin = min(moved, _STANDARD_ERRORS * moved / np.sqrt(len(held_out)))
    else:
        slight, margin = _SLIGHT, _margin_over_classes(target, held_out, before, now)
    if gain > slight:
        return Trend(f"The second half of the labels has improved the score by {gain:.2g}.")
    if gain + margin > slight:
        return Trend("The predictions are still changing, so the score may be climbing.")
    return Trend("The second half of the labels has hardly improved the score.", True)


def _margin_over_classes(target: Target, held_out: Labels, before: Labels, now: Labels) -> float:
    """Each class counts alike, since accuracy stays flat while a rare one is being learnt."""
    seen, old, new = (target.counts(y) for y in (held_out, before, now))
    kept = target.matches(before, now)
    moved = np.array([1 - 2 * kept[name] / (old[name] + new[name] or 1) for name in seen])
    variance = np.sum(moved / np.maximum(list(seen.values()), 1))
    return float(min(moved.mean(), _STANDARD_ERRORS * np.sqrt(variance) / len(seen)))
