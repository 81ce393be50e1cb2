"""The built-in strategies."""

from collections.abc import Callable

import albench
from albench_plugins.strategies.annotators.active_lab import ActiveLab
from albench_plugins.strategies.annotators.ie_thresh import IEThresh
from albench_plugins.strategies.auto import Auto
from albench_plugins.strategies.baseline import Random
from albench_plugins.strategies.combined.badge import Badge
from albench_plugins.strategies.combined.cost import CostAware
from albench_plugins.strategies.combined.density import Density
from albench_plugins.strategies.combined.diverse import Diverse
from albench_plugins.strategies.combined.drop_query import DropQuery
from albench_plugins.strategies.combined.hybrid import Hybrid
from albench_plugins.strategies.combined.power import Power
from albench_plugins.strategies.combined.refine import Refine
from albench_plugins.strategies.combined.uherding import UHerding
from albench_plugins.strategies.informative.bait import Bait
from albench_plugins.strategies.informative.committee import QueryByCommittee
from albench_plugins.strategies.informative.eer import ExpectedErrorReduction
from albench_plugins.strategies.informative.gradients import ExpectedGradientLength
from albench_plugins.strategies.informative.information import BALD, EPIG
from albench_plugins.strategies.informative.max_variance import MaxVariance
from albench_plugins.strategies.informative.tags import MMC, MeanMargin, TagCount
from albench_plugins.strategies.informative.uncertainty import Entropy, LeastConfidence, Margin
from albench_plugins.strategies.informative.variance import VarianceReduction
from albench_plugins.strategies.matching.divergence import Divergence
from albench_plugins.strategies.matching.ise import ISE
from albench_plugins.strategies.matching.parametric import Parametric
from albench_plugins.strategies.representative.clusters import ClusterStart
from albench_plugins.strategies.representative.coverage import CoreSet, MaxHerding
from albench_plugins.strategies.representative.greedy_sampling import GreedySampling
from albench_plugins.strategies.representative.hierarchical import Hierarchical
from albench_plugins.strategies.representative.lcmd import LCMD
from albench_plugins.strategies.representative.prob_cover import ProbCover
from albench_plugins.strategies.representative.typiclust import TypiClust
from albench_plugins.strategies.scenarios.asymmetric import Asymmetric, Symmetric
from albench_plugins.strategies.scenarios.bisection import Bisection
from albench_plugins.strategies.scenarios.classes import (
    BalancedClasses,
    HardestClass,
    Redistricting,
)
from albench_plugins.strategies.scenarios.disagreement import Disagreement
from albench_plugins.strategies.scenarios.relevance import Relevance
from albench_plugins.strategies.scenarios.threshold import UncertaintyThreshold


@albench.hookimpl
def albench_strategies() -> dict[str, Callable[..., albench.Strategy]]:
    return {
        "active_lab": ActiveLab,
        "asymmetric": Asymmetric,
        "auto": Auto,
        "badge": Badge,
        "bait": Bait,
        "balanced_classes": BalancedClasses,
        "bald": BALD,
        "bisection": Bisection,
        "cluster_start": ClusterStart,
        "coreset": CoreSet,
        "cost_aware": CostAware,
        "density": Density,
        "disagreement": Disagreement,
        "divergence": Divergence,
        "diverse": Diverse,
        "drop_query": DropQuery,
        "eer": ExpectedErrorReduction,
        "egl": ExpectedGradientLength,
        "entropy": Entropy,
        "epig": EPIG,
        "greedy_sampling": GreedySampling,
        "hardest_class": HardestClass,
        "hierarchical": Hierarchical,
        "hybrid": Hybrid,
        "ie_thresh": IEThresh,
        "ise": ISE,
        "lcmd": LCMD,
        "least_confidence": LeastConfidence,
        "margin": Margin,
        "max_herding": MaxHerding,
        "max_variance": MaxVariance,
        "mean_margin": MeanMargin,
        "mmc": MMC,
        "parametric": Parametric,
        "power": Power,
        "prob_cover": ProbCover,
        "qbc": QueryByCommittee,
        "random": Random,
        "redistricting": Redistricting,
        "refine": Refine,
        "relevance": Relevance,
        "symmetric": Symmetric,
        "tag_count": TagCount,
        "typiclust": TypiClust,
        "uherding": UHerding,
        "uncertainty_threshold": UncertaintyThreshold,
        "variance_reduction": VarianceReduction,
    }
