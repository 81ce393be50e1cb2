"""The runs themselves as long data frames, in the order of the plan."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from albench.analysis.study import Study, stacked
from albench.analysis.sweeps import ablations
from albench.store.database import Comparison
from albench.store.record import Record, RunId

_IDENTITY = ["dataset", "model", "oracle", "strategy", "seed"]
_OUTCOME = ["status", "error", "seconds", "fallback_rounds", "query_seconds", "traceback"]


def _done(comparison: Comparison) -> dict[RunId, Record]:
    """Without an envelope's draws, and sorted so that merged shards give the same frames."""
    manifest = comparison.manifest
    places = [
        {name: place for place, name in enumerate(names)}
        for names in (manifest.datasets, manifest.conditions, manifest.strategies)
    ]
    runs = [run for run in comparison.records if not run.draw]
    runs.sort(
        key=lambda r: (places[0][r.dataset], places[1][r.condition], places[2][r.strategy], r.seed)
    )
    return {run: comparison.records[run] for run in runs}


def _identities(comparison: Comparison, runs: Iterable[RunId]) -> pd.DataFrame:
    conditions = comparison.manifest.conditions
    rows = [(run.dataset, *conditions[run.condition], run.strategy, run.seed) for run in runs]
    return pd.DataFrame(rows, columns=_IDENTITY)


def _long(identities: pd.DataFrame, sizes: list[int], columns: dict[str, Any]) -> pd.DataFrame:
    rows = identities.take(np.repeat(np.arange(len(sizes)), sizes)).reset_index(drop=True)
    return rows.assign(**columns)


def _joined(parts: list[Any], kind: type) -> Any:
    return np.concatenate([*parts, np.empty(0)]).astype(kind)


def runs_frame(comparison: Comparison) -> pd.DataFrame:
    done = _done(comparison)
    rows = [
        (*(getattr(record, name) for name in _OUTCOME), " ".join(record.notes))
        for record in done.values()
    ]
    return _identities(comparison, done).join(pd.DataFrame(rows, columns=[*_OUTCOME, "notes"]))


def curves_frame(comparison: Comparison) -> pd.DataFrame:
    done, metrics = _done(comparison), list(comparison.manifest.metrics)
    records, each = list(done.values()), np.arange(len(metrics))
    which = _joined([each.repeat(len(record.n_labeled)) for record in records], int)
    columns = {
        "metric": pd.Series(metrics).array.take(which),
        "n_labeled": _joined([r.n_labeled for r in records for _ in metrics], int),
        "value": _joined([record.scores for record in records], float),
    }
    if comparison.manifest.axis == "cost":
        columns["cost"] = _joined([r.spent for r in records for _ in metrics], float)
    return _long(_identities(comparison, done), [len(record.scores) for record in records], columns)


def queries_frame(comparison: Comparison) -> pd.DataFrame:
    done = _done(comparison)
    columns = {
        "round": _joined([record.rounds for record in done.values()], int),
        "row": _joined([record.rows for record in done.values()], int),
    }
    if any(record.annotators for record in done.values()):
        asked: Any = (record.annotators or [None] * len(record.rows) for record in done.values())
        columns["annotator"] = [name for names in asked for name in names]
    return _long(
        _identities(comparison, done), [len(record.rows) for record in done.values()], columns
    )


def ablation_frame(study: Study) -> pd.DataFrame:
    names = "model oracle metric sweep full_method strategy gain gain_low gain_high p_value finding"
    rows = []
    for board in study.boards:
        for one in ablations(study.manifest, board):
            full, *others = (board.strategies[i] for i in one.entrants)
            shared = board.model, board.oracle, board.metric, one.name, full
            rows += [(*shared, *tested) for tested in zip(others, *one.against_full, strict=True)]
    return pd.DataFrame(rows, columns=names.split())


def envelope_frame(study: Study) -> pd.DataFrame:
    axis = "cost" if study.manifest.axis == "cost" else "n_labeled"
    tables = [
        pd.DataFrame(
            {
                "dataset": one.name,
                "model": board.model,
                "oracle": board.oracle,
                "metric": board.metric,
                axis: one.axis if axis == "cost" else one.axis.astype(int),
                **{
                    name: getattr(one.envelope, name) * one.unit.size
                    for name in ("best", "mean", "worst")
                },
            }
        )
        for board in study.boards
        for one in board.datasets
        if one.envelope
    ]
    return stacked(tables, f"dataset model oracle metric {axis} best mean worst")
