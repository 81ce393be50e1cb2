"""Whether a model does better than guessing. If not, no choice of labels can matter."""

from typing import NamedTuple

import numpy as np

from albench.analysis.scores import DatasetScores
from albench.store.manifest import DatasetFacts

# All seeds split the same rows, so their mean keeps the sampling error of the data set. That is
# about as large as the spread between seeds, and taking the best entrant adds to it.
_SPREADS = 1.5


class AtChance(NamedTuple):
    """The best mean final score on a data set, and what guessing would score."""

    dataset: str
    best: float
    guessing: float


def chance_level(metric: str, facts: DatasetFacts) -> float | None:
    """The score of the best guess that ignores the features, if the metric is a known one."""
    levels = {"r2": 0.0} | ({"rmse": facts.spread} if facts.spread else {})
    if facts.classes:
        shares = np.array([count for count in facts.classes.values() if count], float)
        of_rows, shares = shares / facts.rows, shares / shares.sum()
        rare, even, binary = shares.min(), 1 / len(shares), len(shares) == 2
        levels = {
            "accuracy": shares.max(),
            "average_precision": rare if binary else even,
            "balanced_accuracy": even,
            "f1": 2 * rare / (1 + rare) if binary else even,
            "log_loss": -float(shares @ np.log(shares)),
            "mcc": 0.0,
            # These guess each tag as often as rows have it.
            "macro_f1": of_rows.sum() / len(facts.classes),
            "micro_f1": shares @ of_rows,
            "ranking_loss": 0.5,
            "roc_auc": 0.5,
        }
    return float(levels[metric]) if metric in levels else None


def at_chance(scores: DatasetScores, sign: int, level: float | None) -> AtChance | None:
    """The evidence, if no ranked entrant ends clearly above the level of guessing."""
    if level is None:
        return None
    level /= scores.unit.size
    finals = sign * scores.values[~np.isnan(scores.ranks) & scores.finished, :, -1]
    best = finals[finals.mean(axis=1).argmax()]
    # Percentiles, so that one bad seed cannot make a model that learns look like chance.
    spread = np.ptp(np.percentile(best, [16, 84])) / 2
    if best.mean() - sign * level > max(_SPREADS * spread, scores.margin):
        return None
    return AtChance(scores.name, float(sign * best.mean()), level)
