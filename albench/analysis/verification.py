"""Compares a published entry with the same runs, computed again, in all that a report shows."""

import numpy as np

from albench.analysis.curves import shared_axis, summarise
from albench.contracts.arrays import Floats
from albench.published.files import Entry, Series, rounded
from albench.published.runs import TOLERANCE, same_axis
from albench.store.record import Record

#: A processor's rounding favours nobody, so over a whole suite its effects must nearly cancel.
_LARGEST_LEAD = 0.0002
#: At one point of a mean curve, a single run that took another row weighs more than in an area.
_LARGEST_GAP = 5 * TOLERANCE
#: No machine is this many times faster than the one that verifies.
_LARGEST_SPEED_UP = 10
_SUMMARIES = {"aulc": "AULC", "log_area": "log area", "final": "final score"}


def differing_scores(ours: Entry, theirs: Entry, metrics: list[str]) -> str:
    """Where the published scores differ from the computed by more than rounding, or nothing."""
    leads: dict[str, list[float]] = {}
    for (dataset, model), series in ours.series.items():
        twin = theirs.series.get((dataset, model))
        size = series.setting, len(series.records)
        if twin is None or (twin.setting, len(twin.records)) != size:
            return f"on {dataset}, the published runs have other options, data or revisions"
        computed = [rounded(record) for record in series.records]
        if not all(map(same_axis, computed, twin.records)):
            return f"on {dataset}, the published scores differ in the points at which they lie"
        for name, lead in _leads(computed, twin.records, metrics).items():
            # Written so that a NaN fails.
            if not (np.abs(lead).mean() <= TOLERANCE and abs(lead.mean(0)).max() <= _LARGEST_GAP):
                return f"on {dataset}, the published scores differ in the {name}"
            leads.setdefault(name, []).append(float(lead.mean()))
    for name, some in leads.items():
        if abs(mean := np.mean(some)) > _LARGEST_LEAD:
            return f"the published scores differ in the {name}, by {mean:+.4f} on average"
    return ""


def differing_details(ours: Entry, theirs: Entry) -> str:
    """What else differs between entries whose scores agree, or nothing."""
    if theirs.suite != ours.suite:
        return f"it was published for the suite {theirs.suite}"
    for dataset, model in theirs.series.keys() - ours.series.keys():
        return f"it holds runs on {dataset} with {model}, which are not part of the suite"
    speed_ups = []
    for cell, series in ours.series.items():
        twin = theirs.series[cell]
        if not theirs.credit and twin.identity != series.identity:
            return f"on {cell[0]}, the published runs have other options, data or revisions"
        computed, published = _details(series), _details(twin)
        # A run that took another row by rounding shows it in its scores.
        if not np.array_equal(rounded(series.records[0]).scores, twin.records[0].scores):
            del computed["picks"]
        for name in (name for name in computed if computed[name] != published[name]):
            return f"on {cell[0]}, the published {name} differ from those computed here"
        speed_ups.append(_least_times(series) > _LARGEST_SPEED_UP * _least_times(twin))
    if (np.mean(speed_ups, axis=0) > 0.5).any():
        return f"the published times are over {_LARGEST_SPEED_UP} times shorter than those here"
    return ""


def _leads(
    computed: list[Record], published: list[Record], metrics: list[str]
) -> dict[str, Floats]:
    """How far each published figure lies above the computed: (seeds,), or (seeds, T)."""
    axis, leads = shared_axis(computed), {}
    for position, metric in enumerate(metrics):
        ours, theirs = (
            summarise(records, position, axis, (len(records),)) for records in (computed, published)
        )
        for field, name in (_SUMMARIES | {"values": "curve"}).items():
            leads[f"{name} of {metric}"] = getattr(theirs, field) - getattr(ours, field)
    for name in sorted({name for one in computed for name in one.summaries} - {"chosen"}):
        figures = [[one.summaries.get(name, 0.0) for one in some] for some in (published, computed)]
        leads["work saved" if name == "wss95" else name] = np.subtract(figures[0], figures[1])
    return leads


def _details(series: Series) -> dict[str, object]:
    records, first = series.records, series.records[0]
    return {
        "counts of fallbacks": [one.fallback_rounds for one in records],
        "counts of picks": [one.chosen for one in records],
        "summaries": [one.summaries.keys() - {"chosen"} for one in records],
        "stops": [one.stops for one in records],
        "notes": [one.notes for one in records],
        "picks": [first.rows.tolist(), first.rounds.tolist(), first.points.round(6).tolist()],
    }


def _least_times(series: Series) -> Floats:
    """Of a run and of a pick. The least is the one that other work on the machine slows least."""
    times = [(one.seconds, one.query_seconds / max(1, one.chosen)) for one in series.records]
    return np.asarray(np.min(times, axis=0))
