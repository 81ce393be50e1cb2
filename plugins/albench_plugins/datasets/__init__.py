"""The built-in data sets."""

from collections.abc import Callable

import albench
from albench_plugins.datasets import derived, real, simulated


@albench.hookimpl
def albench_datasets() -> dict[str, Callable[..., albench.Dataset]]:
    return {
        "breast_cancer": real.breast_cancer,
        "digits": real.digits,
        "file": real.file,
        "gaussians": simulated.gaussians,
        "imbalanced": derived.imbalanced,
        "iris": real.iris,
        "openml": real.openml,
        "subsample": derived.subsample,
        "threshold": simulated.threshold,
        "wine": real.wine,
        **simulated.thesis_sets(),
    }
