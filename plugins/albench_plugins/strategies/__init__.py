"""The built-in strategies."""

from collections.abc import Callable

import albench
from albench_plugins.strategies.asymmetric import Asymmetric, Symmetric
from albench_plugins.strategies.baseline import Random
from albench_plugins.strategies.committee import QueryByCommittee
from albench_plugins.strategies.density import Density
from albench_plugins.strategies.eer import ExpectedErrorReduction
from albench_plugins.strategies.ise import ISE
from albench_plugins.strategies.uncertainty import Entropy, LeastConfidence, Margin


@albench.hookimpl
def albench_strategies() -> dict[str, Callable[..., albench.Strategy]]:
    return {
        "asymmetric": Asymmetric,
        "density": Density,
        "eer": ExpectedErrorReduction,
        "entropy": Entropy,
        "ise": ISE,
        "least_confidence": LeastConfidence,
        "margin": Margin,
        "qbc": QueryByCommittee,
        "random": Random,
        "symmetric": Symmetric,
    }
