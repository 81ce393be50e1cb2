"""The curves of one data set, model and metric, and the numbers that summarise each."""

from dataclasses import dataclass

import numpy as np

from albench.analysis.units import Unit
from albench.contracts.arrays import Floats
from albench.store.record import Record

_COST_POINTS = 200
_AS_STORED = Unit()


@dataclass(frozen=True)
class Curves:
    """Some runs' values on a shared axis, (…, T), and their summaries, (…). NaN if it failed."""

    values: Floats
    aulc: Floats
    log_area: Floats
    final: Floats


def shared_axis(records: list[Record]) -> Floats:
    """Every point at which a run was scored or, if each run has its own, an even spread."""
    done = [record for record in records if record.status == "ok"]
    distinct = {record.spent.tobytes(): record.spent for record in done}
    points = np.unique(np.concatenate([*distinct.values(), [max(r.horizon for r in done)]]))
    if len(done[0].cost) and len(points) > _COST_POINTS:
        return np.linspace(points[0], points[-1], _COST_POINTS)
    return np.asarray(points, np.float64)


def area_weights(x: Floats) -> Floats:
    """w such that w · y is the trapezoid area under y over the span. One point gives its value."""
    if x[-1] <= x[0]:
        return np.full(len(x), 1 / len(x))
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    return np.asarray(np.diff(edges) / (x[-1] - x[0]))


def summarise(
    records: list[Record],
    metric: int,
    axis: Floats,
    shape: tuple[int, ...],
    unit: Unit = _AS_STORED,
) -> Curves:
    """A run that ends before its budget keeps its last score up to there, so all areas compare."""
    values = np.full((len(records), len(axis)), np.nan)
    summaries = np.full((3, len(records)), np.nan)
    by_axis: dict[tuple[bytes, float], list[int]] = {}
    for position, record in enumerate(records):
        if record.status == "ok":
            by_axis.setdefault((record.spent.tobytes(), record.horizon), []).append(position)
    for positions in by_axis.values():
        first = records[positions[0]]
        x, y = (
            first.spent.astype(np.float64),
            unit.express(np.array([records[i].curve(metric) for i in positions])),
        )
        if x[-1] < first.horizon:
            x, y = np.append(x, first.horizon), np.column_stack([y, y[:, -1]])
        # A product by BLAS would round a row differently depending on the rows beside it.
        areas = [(y * area_weights(scaled)).sum(axis=1) for scaled in (x, np.log2(x))]
        summaries[:, positions] = *areas, y[:, -1]
        values[positions] = y if np.array_equal(x, axis) else [np.interp(axis, x, row) for row in y]
    return Curves(values.reshape(*shape, len(axis)), *summaries.reshape(3, *shape))
