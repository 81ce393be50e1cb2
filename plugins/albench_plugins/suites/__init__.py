"""The built-in suites."""

from collections.abc import Callable
from typing import Any

import albench
from albench_plugins.suites import benchmark


def quick() -> dict[str, Any]:
    """One strategy of each family on three small real data sets, offline."""
    return {
        "datasets": ["iris", "wine", "breast_cancer"],
        "strategies": ["auto", "ise", "margin", "qbc", "eer", "density", "asymmetric"],
    }


def quick_regression() -> dict[str, Any]:
    """Strategies for regression on three small simulated data sets, offline."""
    return {
        "task": "regression",
        "datasets": ["friedman", "plane", "waves"],
        "strategies": ["auto", "greedy_sampling", "ise", "lcmd", "max_variance", "qbc"],
    }


def quick_multilabel() -> dict[str, Any]:
    """Strategies for rows with several tags on two small simulated data sets, offline."""
    return {
        "task": "multilabel",
        "datasets": ["topics", "topics(tags=20, features=100)"],
        "strategies": ["auto", "margin", "mean_margin", "mmc", "tag_count"],
    }


def quick_search() -> dict[str, Any]:
    """A search for the rare class of two imbalanced data sets, offline."""
    return {
        "scenario": "search",
        "datasets": ["imbalanced(base=breast_cancer)", "imbalanced(base=gaussians(rows=1000))"],
        "strategies": ["relevance", "margin", "asymmetric"],
        "metrics": ["recall"],
    }


@albench.hookimpl
def albench_suites() -> dict[str, Callable[..., dict[str, Any]]]:
    suites: list[Callable[..., dict[str, Any]]] = [
        quick,
        quick_multilabel,
        quick_regression,
        quick_search,
        benchmark.annotators,
        benchmark.embeddings,
        benchmark.multilabel,
        benchmark.networks,
        benchmark.regression,
        benchmark.search,
        benchmark.tables,
        benchmark.tables_auto,
        benchmark.tables_batches,
        benchmark.tables_forest,
        benchmark.tables_imbalanced,
        benchmark.tables_noisy,
        benchmark.tables_parzen,
        benchmark.words,
    ]
    return {suite.__name__: suite for suite in suites}
