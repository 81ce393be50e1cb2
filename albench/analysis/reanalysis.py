"""The same runs with fewer strategies, another baseline or another margin."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

from albench.analysis.study import Study
from albench.analysis.subsets import subset
from albench.contracts.errors import InputError, suggest
from albench.data.formats.options import listed
from albench.options import command


def reanalysed(
    study: Study,
    only: str | Sequence[str],
    baseline: str | None,
    equal_within: float | Mapping[str, float] | None,
) -> Study:
    """See `Results.reanalyse`."""
    margins = _margins(equal_within, study.metrics)
    comparison = subset(study.comparison, listed(only), baseline)
    flags = {
        "only": listed(only),
        "baseline": baseline or (),
        "equal_within": margins.get(study.metrics[0], ()),
    }
    comparison.manifest.commands = [
        *study.manifest.commands,
        command(["albench", "report", "DIR"], flags),
    ]
    return Study(comparison, study.margins | margins, is_reanalysed=True)


def _margins(given: float | Mapping[str, float] | None, metrics: list[str]) -> dict[str, float]:
    if given is None:
        return {}
    margins = dict(given) if isinstance(given, Mapping) else {metrics[0]: given}
    for metric, margin in margins.items():
        if metric not in metrics:
            raise InputError(f"these results hold no metric {metric!r}. {suggest(metric, metrics)}")
        if not isinstance(margin, Real) or not 0 <= margin < math.inf:
            raise InputError(
                f"the margin must be a number from 0 up, such as 0.01, not {margin!r}."
            )
    return {metric: float(margin) for metric, margin in margins.items()}
