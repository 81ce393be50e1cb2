"""The leaderboard for programs and spreadsheets."""

import json
from typing import Any

import pandas as pd

from albench.analysis.stops import stop_table
from albench.analysis.study import Study
from albench.data.formats.formulas import FORMULA
from albench.report.verdict import verdict


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    safe = frame.replace(f"(?s)^({FORMULA})", r"'\1", regex=True)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def as_json(study: Study) -> str:
    """One record to a line, so that two leaderboards compare well in a diff."""
    verdicts = [
        {
            "model": board.model,
            "oracle": board.oracle,
            "metric": board.metric,
            "verdict": verdict(board),
            "friedman_p": board.friedman,
        }
        for board in study.boards
    ]
    frames = {
        "verdicts": pd.DataFrame(verdicts),
        "leaderboard": study.leaderboard,
        "per_dataset": study.per_dataset,
        "pairwise": study.pairwise,
        "stops": stop_table(study),
    }
    parts = [f'"{name}": [{",".join(map(_line, _records(f)))}\n]' for name, f in frames.items()]
    return "{\n" + ",\n".join([*parts, f'"notes": {json.dumps(study.notes)}']) + "\n}\n"


def _records(frame: pd.DataFrame) -> Any:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _line(record: dict[str, Any]) -> str:
    short = {k: float(f"{v:.12g}") if isinstance(v, float) else v for k, v in record.items()}
    return f"\n  {json.dumps(short)}"
