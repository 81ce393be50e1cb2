"""The built-in stopping rules."""

from collections.abc import Callable

import albench
from albench_plugins.stopping.recall import Recall
from albench_plugins.stopping.rules import Confidence, Divergence, StablePredictions


@albench.hookimpl
def albench_stopping_rules() -> dict[str, Callable[..., albench.StoppingRule]]:
    return {
        "confidence": Confidence,
        "divergence": Divergence,
        "recall": Recall,
        "stable_predictions": StablePredictions,
    }
