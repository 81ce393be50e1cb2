"""Takes a step back. The log keeps its records, and no longer counts them."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.history import History
from albench.labelling.campaign.log import Event
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.opening import with_pool
from albench.labelling.campaign.settings import Settings
from albench.labelling.files.writing import columns_of, whole_or_nothing, write_columns
from albench.labelling.matching.matcher import counted, listing

_UNDOABLE = ("next", "add", "release", "change")


def undo(folder: Path) -> str:
    """Take back the last step that still counts. Returns what that was, in words."""
    with campaign_log.opened(folder) as log:
        history = History(log)
        step = next((one for one in reversed(history.steps) if one.command in _UNDOABLE), None)
        if step is None:
            raise InputError("there is no step to take back: the campaign is as it was started.")
        events = [one for one in log.events if one.step == step.step]
        if step.command == "next":
            what = f"batch {len(history.batches)}. Its rows are free again"
        elif step.command == "release":
            what = f"the release of {counted(len(events), 'row')}"
        elif step.command == "change":
            what = f"the change of {listing(step.details.get('names', ['options']))}"
        else:
            what = f"the adding of {listing(step.details.get('files') or ['labels or classes'])}"
            if answers := [one for one in events if one.kind != "noted"]:
                # Their file may have been replaced since.
                out = folder / f"undone-{step.step}.csv"
                _write(with_pool(log, folder, Settings(**log.settings())), answers, out)
                what += f". To restore its {counted(len(answers), 'answer')}, add {out}"
        log.add_step("undo", step=step.step)
    return f"Took back {what}."


def _write(campaign: OpenCampaign, answers: list[Event], out: Path) -> None:
    pool = campaign.pool
    answers = [one for one in answers if campaign.rows[one.item] >= 0]
    rows = np.array([campaign.rows[one.item] for one in answers], np.intp)
    columns = [(ROW_COLUMN, pa.array(rows))]
    columns += [(name, cells) for name, cells in columns_of(pool, rows) if name != pool.label_name]
    columns.append((pool.label_name, pa.array([one.label or "?" for one in answers], pa.string())))
    if any(one.annotator for one in answers):
        columns.append(("annotator", pa.array([one.annotator for one in answers], pa.string())))
    with whole_or_nothing(out) as scratch:
        write_columns(pool, scratch, columns)
