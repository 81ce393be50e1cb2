"""The built-in strategies."""

from collections.abc import Callable

import albench
from albench_plugins.strategies.asymmetric import Asymmetric, Symmetric
from albench_plugins.strategies.baseline import Random
from albench_plugins.strategies.bisection import Bisection
from albench_plugins.strategies.classes import BalancedClasses, HardestClass, Redistricting
from albench_plugins.strategies.clusters import ClusterStart, TypiClust
from albench_plugins.strategies.committee import QueryByCommittee
from albench_plugins.strategies.cost import CostAware
from albench_plugins.strategies.coverage import CoreSet, MaxHerding
from albench_plugins.strategies.density import Density
from albench_plugins.strategies.disagreement import Disagreement
from albench_plugins.strategies.divergence import Divergence
from albench_plugins.strategies.diverse import Diverse
from albench_plugins.strategies.eer import ExpectedErrorReduction
from albench_plugins.strategies.gradients import Badge, ExpectedGradientLength
from albench_plugins.strategies.hierarchical import Hierarchical
from albench_plugins.strategies.hybrid import Auto, Hybrid
from albench_plugins.strategies.ise import ISE
from albench_plugins.strategies.threshold import UncertaintyThreshold
from albench_plugins.strategies.uncertainty import Entropy, LeastConfidence, Margin
from albench_plugins.strategies.variance import VarianceReduction


@albench.hookimpl
def albench_strategies() -> dict[str, Callable[..., albench.Strategy]]:
    return {
        "asymmetric": Asymmetric,
        "auto": Auto,
        "badge": Badge,
        "balanced_classes": BalancedClasses,
        "bisection": Bisection,
        "cluster_start": ClusterStart,
        "coreset": CoreSet,
        "cost_aware": CostAware,
        "density": Density,
        "disagreement": Disagreement,
        "divergence": Divergence,
        "diverse": Diverse,
        "eer": ExpectedErrorReduction,
        "egl": ExpectedGradientLength,
        "entropy": Entropy,
        "hardest_class": HardestClass,
        "hierarchical": Hierarchical,
        "hybrid": Hybrid,
        "ise": ISE,
        "least_confidence": LeastConfidence,
        "margin": Margin,
        "max_herding": MaxHerding,
        "qbc": QueryByCommittee,
        "random": Random,
        "redistricting": Redistricting,
        "symmetric": Symmetric,
        "typiclust": TypiClust,
        "uncertainty_threshold": UncertaintyThreshold,
        "variance_reduction": VarianceReduction,
    }
