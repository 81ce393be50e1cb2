"""Takes a step back. The log keeps its records, and no longer counts them."""

import json
import shlex
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.history import LIVE, History
from albench.labelling.campaign.log import Event
from albench.labelling.campaign.machines import recorded
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.opening import with_pool
from albench.labelling.campaign.settings import Settings
from albench.labelling.files.pools import Pool
from albench.labelling.files.writing import (
    NamedColumns,
    columns_of,
    whole_or_nothing,
    write_columns,
)
from albench.labelling.matching.matcher import listing
from albench.plurals import counted

_UNDOABLE = ("next", "add", "release", "change")
_ANSWERS = ("answered", "corrected", "skipped")


def undo(folder: Path) -> str:
    """Take back the last step that still counts. Returns what that was, in words."""
    with campaign_log.opened(folder) as log:
        history = History(log)
        steps = [one for one in history.steps if LIVE not in one.details]
        step = next((one for one in reversed(steps) if one.command in _UNDOABLE), None)
        if step is None:
            raise InputError(
                "there is no step to take back. A label that was given live is mended where it "
                "was given, or with add --correct."
                if len(steps) < len(history.steps)
                else "there is no step to take back: the campaign is as it was started."
            )
        events = [one for one in log.events if one.step == step.step]
        if step.command == "next":
            what = f"batch {len(history.files)}. Its rows are free again"
        elif step.command == "release":
            what = f"the release of {counted(len(events), 'row')}"
        elif step.command == "change":
            what = f"the change of {listing(step.details.get('names', ['options']))}"
        else:
            what = f"the adding of {listing(step.details.get('files') or ['labels or classes'])}"
            out = folder / f"undone-{step.step}.csv"
            if any(one.step == step.step for one in log.machine_labels):
                _write_machine_labels(with_pool(log, folder, Settings(**log.settings())), out)
                machine = shlex.quote(step.details["machine"])
                what += f". To restore its answers, add {out} with --machine {machine}"
            elif answers := [one for one in events if one.kind in _ANSWERS]:
                # Their file may have been replaced since.
                _write(with_pool(log, folder, Settings(**log.settings())), events, out)
                what += f". To restore its {counted(len(answers), 'answer')}, add {out}"
                what += " with --correct" * any(one.kind == "corrected" for one in answers)
        log.add_step("undo", step=step.step)
    return f"Took back {what}."


def _write(campaign: OpenCampaign, events: list[Event], out: Path) -> None:
    """A line for each annotator's answer and notes on each row."""
    labels: dict[tuple[int, str | None], str | None] = {}
    notes: dict[str, dict[tuple[int, str | None], str]] = defaultdict(dict)
    for event in events:
        line = campaign.rows[event.item], event.annotator
        if event.kind in _ANSWERS and line[0] >= 0:
            labels[line] = event.label or "?"
        elif event.kind == "noted" and line[0] >= 0:
            labels.setdefault(line, None)
            for column, text in json.loads(str(event.details)).items():
                notes[column][line] = text
    further = [
        (name, pa.array(map(texts.get, labels), pa.string())) for name, texts in notes.items()
    ]
    if any(names := [annotator for _, annotator in labels]):
        further.append(("annotator", pa.array(names, pa.string())))
    _write_labels(campaign.pool, [row for row, _ in labels], list(labels.values()), further, out)


def _write_machine_labels(campaign: OpenCampaign, out: Path) -> None:
    *_, (_, answers) = recorded(campaign)
    labels: list[str | None] = [one.label or "?" for one in answers.values()]
    confidences = pa.array([one.confidence for one in answers.values()], pa.float64())
    _write_labels(campaign.pool, list(answers), labels, [("confidence", confidences)], out)


def _write_labels(
    pool: Pool, rows: list[int], labels: list[str | None], further: NamedColumns, out: Path
) -> None:
    numbers = np.array(rows, np.intp)
    cells = [(name, one) for name, one in columns_of(pool, numbers) if name != pool.label_name]
    answers = pa.array(labels, pa.string())
    columns = [(ROW_COLUMN, pa.array(numbers)), *cells, (pool.label_name, answers), *further]
    with whole_or_nothing(out) as scratch:
        write_columns(pool, scratch, columns)
