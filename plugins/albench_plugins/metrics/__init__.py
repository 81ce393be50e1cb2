"""The built-in metrics."""

from collections.abc import Callable
from typing import Any

import albench
from albench_plugins.metrics.calibration import CalibrationError
from albench_plugins.metrics.counts import F1, Accuracy, BalancedAccuracy, Matthews
from albench_plugins.metrics.errors import MeanAbsoluteError, RootMeanSquaredError, RSquared
from albench_plugins.metrics.ranking import AveragePrecision, LogLoss, RocAuc
from albench_plugins.metrics.sample import RareFound, Recall, SampleError, UsefulShare
from albench_plugins.metrics.tags import HammingLoss, MacroF1, MicroF1, RankingLoss


def scorer(name: str, /) -> Any:
    """Any of scikit-learn's named scorers: scorer(f1_weighted). Higher is better."""
    from sklearn.metrics import get_scorer

    return get_scorer(name)


@albench.hookimpl
def albench_metrics() -> dict[str, Callable[..., Any]]:
    return {
        "accuracy": Accuracy,
        "average_precision": AveragePrecision,
        "balanced_accuracy": BalancedAccuracy,
        "calibration_error": CalibrationError,
        "f1": F1,
        "hamming_loss": HammingLoss,
        "ise": SampleError,
        "log_loss": LogLoss,
        "macro_f1": MacroF1,
        "mae": MeanAbsoluteError,
        "mcc": Matthews,
        "micro_f1": MicroF1,
        "r2": RSquared,
        "ranking_loss": RankingLoss,
        "rare_found": RareFound,
        "recall": Recall,
        "rmse": RootMeanSquaredError,
        "roc_auc": RocAuc,
        "scorer": scorer,
        "useful_share": UsefulShare,
    }
