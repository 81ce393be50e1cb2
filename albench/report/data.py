"""The leaderboard for programs and spreadsheets."""

import json
from typing import Any

import pandas as pd

from albench.analysis.frames import ablation_frame
from albench.analysis.stops import stop_table
from albench.analysis.study import Study
from albench.data.formats.formulas import FORMULA
from albench.report.captions import variant_names
from albench.report.notes import notes
from albench.report.verdict import verdict


def with_shown_names(study: Study, frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which the variants of sweeps have the names that reports give them."""
    names = variant_names(study.manifest.sweeps)
    columns = {"strategy", "other", "full_method"}.intersection(frame.columns) if names else ()
    return frame.assign(**{column: frame[column].replace(names) for column in columns})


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
            "detectable_gain": board.these.detectable[0],
            "detectable_difference": board.these.detectable[1],
            "similar_detectable_gain": board.similar.detectable[0],
            "similar_detectable_difference": board.similar.detectable[1],
        }
        for board in study.boards
    ]
    frames = {
        "verdicts": pd.DataFrame(verdicts),
        "leaderboard": study.leaderboard,
        "per_dataset": study.per_dataset,
        "pairwise": study.pairwise,
        "ablation": ablation_frame(study),
        "stops": stop_table(study),
    }
    frames = {name: with_shown_names(study, frame) for name, frame in frames.items()}
    texts = [note.text for note in notes(study)]
    parts = [f'"{name}": [{",".join(map(_line, _records(f)))}\n]' for name, f in frames.items()]
    return "{\n" + ",\n".join([*parts, f'"notes": {json.dumps(texts)}']) + "\n}\n"


def _records(frame: pd.DataFrame) -> Any:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _line(record: dict[str, Any]) -> str:
    short = {k: float(f"{v:.12g}") if isinstance(v, float) else v for k, v in record.items()}
    return f"\n  {json.dumps(short)}"
