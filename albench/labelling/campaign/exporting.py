"""What a campaign hands over: every row with its label or prediction, and the suspected errors."""

import logging
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.model import Constant
from albench.contracts.target import Labels, Target
from albench.data.formats.table import ROW_COLUMN
from albench.digests import file_digest
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.annotators import disputed_items
from albench.labelling.campaign.batches import is_all_in_log
from albench.labelling.campaign.goals import goal_of
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.ris import is_ris, write_ris
from albench.labelling.files.label_files import SUSPICION
from albench.labelling.files.writing import (
    NamedColumns,
    check_output,
    check_place,
    columns_of,
    whole_or_nothing,
    write_columns,
)
from albench.labelling.method import failures_worded
from albench.seeds import stream

_LABELLED_BY = "labelled_by"
_FOLDS = 5

_log = logging.getLogger("albench")


def all_rows(learning: Learning, all_labels: bool) -> NamedColumns:
    """The pool's rows, each with its label or else its prediction, and with its notes."""
    campaign, target = learning.campaign, learning.target
    everything = np.arange(len(campaign.pool.table))
    originals = None if (goal := goal_of(learning)) is None else goal.originals()
    has_own = target.known(learning.y)[everything]
    y = target.take(
        learning.y, everything if originals is None else np.where(has_own, everything, originals)
    )
    predicted, confidence = target.gaps(len(everything)), np.full(len(everything), np.nan)
    if len(rows := np.flatnonzero(~target.known(y))):
        with failures_worded("the export", campaign.pool.path):
            if fixed := goal and goal.predictions(rows):
                labels, confidence[rows] = fixed
                predicted = target.put(predicted, rows, labels)
            elif isinstance(model := learning.fit(learning.training_rows(all_labels)), Constant):
                _log.warning(
                    "nothing is predicted: a model needs %s, or more labels", target.enough
                )
            else:
                read = rows if originals is None else originals[rows]
                labels, confidence[rows] = learning.predict(model, read)
                predicted = target.put(predicted, rows, labels)
    source = np.where(target.known(y), "person", "model")
    added = {
        "label": label_column(target, y),
        "predicted": label_column(target, predicted),
        "confidence": pa.array(confidence.round(4), from_pandas=True),
        "source": pa.array(source, mask=~(target.known(y) | target.known(predicted))),
    }
    if originals is not None:
        names = (
            None if original == row else campaign.name_of(original)
            for row, original in enumerate(originals)
        )
        added["duplicate_of"] = pa.array(names, pa.large_string())
    notes = {f"{name} (note)" if name in added else name: one for name, one in _notes(campaign)}
    return _with_cells(campaign, everything, added | notes)


def _notes(campaign: OpenCampaign) -> NamedColumns:
    """Who gave each row's label, if any annotator has a name, and what was written beside it."""
    history = campaign.history
    columns: dict[str, Any] = defaultdict(lambda: np.full(len(campaign.pool.table), None, object))
    for item, state in enumerate(history.items):
        if campaign.in_pool(item):
            row = campaign.rows[item]
            if history.annotators:
                columns[_LABELLED_BY][row] = _labelled_by(campaign, item)
            for _, name in state.notes:
                columns[name][row] = state.notes_in(name)
    return [(name, pa.array(cells, pa.large_string())) for name, cells in columns.items()]


def _labelled_by(campaign: OpenCampaign, item: int) -> str | None:
    """The annotators' names, each with their answer if those differ."""
    answers = campaign.history.annotations.current(item)
    differ = len({one.label for one in answers}) > 1
    names = [
        (one.annotator or ("a correction" if one.corrects else "unnamed"))
        + (f": {one.label}" if differ else "")
        for one in answers
    ]
    return "; ".join(names) or None


def suspected_errors(learning: Learning) -> NamedColumns:
    """The disputed labels, and those that cross-validated predictions contradict."""
    campaign, target = learning.campaign, learning.target
    rows = campaign.rows_at("labelled")
    folds = stream(learning.method.seed, "doubts").permutation(len(rows)) % _FOLDS
    y = predicted = target.take(learning.y, rows)
    outputs = []
    with failures_worded("the search for wrong labels", campaign.pool.path):
        for fold in np.unique(folds):
            judged, model = np.flatnonzero(folds == fold), learning.fit(rows[folds != fold])
            if not isinstance(model, Constant):
                predictions = learning.prepared.predictions(model, rows[judged])
                predicted = target.put(predicted, judged, predictions.labels)
                outputs.append((judged, predictions))
        suspicion = target.suspicion(y, predicted, outputs)
    items = [campaign.item_at[row] for row in rows.tolist()]
    suspicion[[campaign.history.items[item].is_checked for item in items]] = 0
    # A dispute is always worth a look, and comes first.
    is_disputed = np.isin(items, disputed_items(campaign))
    order = np.lexsort([-suspicion, ~is_disputed])[: int((is_disputed | (suspicion > 0)).sum())]
    added = {
        campaign.pool.label_name: label_column(target, target.take(y, order)),
        "predicted": label_column(target, target.take(predicted, order)),
        SUSPICION: pa.array(suspicion[order].round(4)),
    }
    if campaign.history.annotators:
        names = [_labelled_by(campaign, items[at]) for at in order]
        added[_LABELLED_BY] = pa.array(names, pa.large_string())
    columns = _with_cells(campaign, rows[order], added)
    numbered = columns[0][0] == ROW_COLUMN
    return columns if numbered else [(ROW_COLUMN, pa.array(rows[order])), *columns]


def in_words(campaign: OpenCampaign, suspected: NamedColumns) -> list[str]:
    """A line for each row of `suspected_errors`."""
    cells = {name: column.to_pylist() for name, column in suspected}
    lines = []
    for at, row in enumerate(cells[ROW_COLUMN]):
        answers = (cells[name][at] for name in (campaign.pool.label_name, "predicted"))
        label, guess = (f"{one:.4g}" if isinstance(one, float) else one for one in answers)
        who = f" ({cells[_LABELLED_BY][at]})" if _LABELLED_BY in cells else ""
        lines.append(f"{campaign.name_of(row)} is labelled {label}{who}, and predicted {guess}")
    return lines


def label_column(target: Target, y: Labels) -> Any:
    """Encoded labels as the user writes them, with nulls for gaps."""
    known = target.known(y)
    labels = target.decode(target.take(y, known)).tolist()
    values = pa.array(labels, None if known.any() else pa.string())
    return values.take(pa.array(np.cumsum(known) - 1, mask=~known))


def _with_cells(campaign: OpenCampaign, rows: Ints, added: dict[str, Any]) -> NamedColumns:
    """The pool's cells, and further columns that take the place of its own column of labels.

    A feature that has the name of a further column is kept, and renamed.
    """
    pool = campaign.pool
    own = [
        (f"{name} (pool)" if name in added else name, cells)
        for name, cells in columns_of(pool, rows)
        if pool.target is None or name != pool.target_name
    ]
    numbers = [] if pool.table.matrix is None else [(ROW_COLUMN, pa.array(rows))]
    return [*numbers, *own, *added.items()]


def check_path(campaign: OpenCampaign, folder: Path, out: Path, force: bool) -> None:
    """Refuse to replace a file, unless it is an export that has not been edited since."""
    check = check_place if is_ris(out) else partial(check_output, own_format=False)
    check(campaign.pool.path, out, [folder / campaign_log.FILE_NAME])
    if force or not out.exists():
        return
    written = {step.details.get("written") for step in campaign.log.steps}
    is_batch = str(out.absolute()) in {one.details.get("file") for one in campaign.history.batches}
    if file_digest(out) not in written and (is_batch or not is_all_in_log(campaign, out)):
        raise InputError(
            f"{out} exists, and is not an export of this campaign or has been edited since. "
            "Choose another file, or pass --force."
        )


def write(campaign: OpenCampaign, folder: Path, out: Path, columns: NamedColumns) -> None:
    """Log the checksum before the file appears, so that a retry after a kill may replace it."""
    with whole_or_nothing(out) as staged:
        (write_ris if is_ris(out) else write_columns)(campaign.pool, staged, columns)
        if campaign.log.is_kept:
            with campaign_log.opened(folder) as log:
                log.add_step("export", written=file_digest(staged))
