"""The built-in strategies that enter each open suite, with the settings that keep them affordable.

`cost_aware` enters none, since it is margin where all labels cost the same.
"""

# With its default measure it is ise.
_DIVERGENCE = "divergence(measure=cauchy_schwarz)"

_ANY_CLASSIFIER = [
    "auto",
    "asymmetric",
    "badge",
    "cluster_start",
    "coreset",
    "density",
    "disagreement(patience=5)",
    _DIVERGENCE,
    "diverse",
    "drop_query(candidates=300)",
    "entropy",
    "hierarchical",
    "hybrid",
    "ise",
    "lcmd",
    "least_confidence",
    "margin",
    "max_herding",
    "parametric",
    "power",
    "prob_cover",
    "qbc",
    "relevance",
    "symmetric",
    "typiclust",
    "uherding",
]

_EER = "eer(candidates=20, sample=200)"
_BAIT = "bait(candidates=100, form=binary, sample=200)"

#: These serve any model with class probabilities.
PARZEN = [*_ANY_CLASSIFIER, _BAIT, _EER]
_ANY_LOGISTIC = [_BAIT, "egl", "variance_reduction(candidates=100, form=per_class, sample=200)"]
LOGISTIC = [*_ANY_CLASSIFIER, *_ANY_LOGISTIC, "eer(candidates=100, look_ahead=laplace, sample=200)"]
#: A forest gives samples. eer would refit it for each row and label that it tries.
FOREST = [*_ANY_CLASSIFIER, _BAIT, "bald", "epig(candidates=100)"]
EMBEDDINGS = [
    *(name for name in _ANY_CLASSIFIER if not name.startswith("disagreement")),
    *_ANY_LOGISTIC,
    "eer(candidates=10, look_ahead=laplace, sample=200)",
]
#: Each of their seven members proposes two batches a round, where the authors' propose about ten.
REFINE, BOSS = "refine(batches=14, rounds=3)", "boss(batches=14)"
REGRESSION = [
    "auto",
    "coreset",
    _DIVERGENCE,
    "egl",
    "greedy_sampling",
    "ise",
    "lcmd",
    "max_herding",
    "max_variance",
    "parametric",
    "prob_cover",
    "qbc",
    "typiclust",
    "variance_reduction",
]
MULTILABEL = [
    "auto",
    "cluster_start",
    "coreset",
    _DIVERGENCE,
    "diverse",
    "ise",
    "lcmd",
    "margin",
    "max_herding",
    "mean_margin",
    "mmc",
    "parametric",
    "power",
    "prob_cover",
    "tag_count",
    "typiclust",
]
#: Where a fit is costly: the leaders of the suites above, and the rivals that papers use most.
SHORT_LIST = [
    "auto",
    "badge",
    "cluster_start",
    "coreset",
    "entropy",
    "hybrid",
    "ise",
    "margin",
    "uherding",
]
NETWORKS = ["auto", "badge", "bald", "coreset", "entropy", "margin", "uherding"]
#: Strategies that cover the pool do not seek a class, so one of them stands for all.
SEARCH = ["relevance", "margin"]
#: All that choose annotators. margin stands for those that leave the annotator to chance.
ANNOTATORS = ["auto", "active_lab", "ie_thresh", "margin"]


def references(greedy: str) -> list[str]:
    """Both references, with these parameters for the one that costs a fit for each candidate."""
    return ["full", f"greedy({greedy})"]
