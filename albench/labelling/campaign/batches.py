"""Hands out batches, and releases their rows."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.adding import has_new_entries
from albench.labelling.campaign.annotators import known_name, rows_to_repeat
from albench.labelling.campaign.drawing import Batch, draw
from albench.labelling.campaign.goals import goal_of
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.log import Event
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.suggestions import answers_of, suggestions_for
from albench.labelling.files.writing import batch_suffix, check_output, write_batch
from albench.labelling.matching.cells import row_hashes
from albench.labelling.method import failures_worded
from albench.plurals import counted
from albench.seeds import stream

_log = logging.getLogger("albench")


class NoRowsLeft(InputError):
    """No row can be handed out until pending or skipped ones are labelled or released."""


def batch_path(campaign: OpenCampaign, folder: Path, out: Path | None, force: bool) -> Path:
    """Where the next batch goes, if no work would be lost there."""
    pool, history = campaign.pool, campaign.history
    path = out or folder / f"batch-{len(history.files) + 1}{batch_suffix(pool.path)}"
    check_output(pool.path, path, [folder / campaign_log.FILE_NAME])
    if force or not path.exists():
        return path
    steps = [one.step for one in history.files if one.details["file"] == str(path.absolute())]
    if left := sum(step in steps[-1:] for *_, step in history.pending()):
        raise InputError(
            f"{path} exists, and holds {counted(left, 'pending row')}. Add it, release its batch, "
            "choose another --out, or replace it with --force."
        )
    if not is_all_in_log(campaign, path):
        raise InputError(
            f"{path} exists, and holds something that has not been added. Add it, choose another "
            "--out, or replace it with --force."
        )
    return path


def is_all_in_log(campaign: OpenCampaign, path: Path) -> bool:
    """Whether a file is a batch of this campaign, of which the log has every answer and note."""
    noted = len(campaign.pool.notes)
    try:
        return all(
            file.numbered and not has_new_entries(campaign, file)
            for file in campaign.pool.read_beside(path)
        )
    except InputError:
        return False
    finally:
        del campaign.pool.notes[noted:]


def hand_out(
    learning: Learning,
    n: int,
    path: Path,
    annotator: str | None = None,
    overlap: float = 0,
    machine: str | None = None,
) -> tuple[Ints, list[str | None] | None]:
    """`choose_rows`, and write them beside ``path``. `put_in_place` then moves the file there.

    Returns:
        The rows, and what is suggested for each if a ``machine`` is named.
    """
    pool, number = learning.campaign.pool, len(learning.campaign.history.files) + 1
    staged = path.absolute().with_name(f".albench-{number}-{path.name}")
    files = {"file": str(path.absolute()), "staged": str(staged)}
    answers = None if machine is None else answers_of(learning.campaign, machine)
    rows = choose_rows(learning, n, annotator, overlap, **files)
    shown = None if answers is None else suggestions_for(learning.campaign, answers, rows)
    if len(rows):
        write_batch(pool, staged, rows, pool.label_name, shown)
    return rows, shown


def choose_rows(
    learning: Learning, n: int, annotator: str | None = None, overlap: float = 0, **details: Any
) -> Ints:
    """Draw a batch and log it. It has no rows, and is not logged, if the goal is met.

    Args:
        overlap: The share of the batch that is to be rows which other annotators have labelled.
        details: What else to keep with its step, such as its ``file`` if it has one.
    """
    campaign, goal = learning.campaign, goal_of(learning)
    pool, settings, number = campaign.pool, campaign.settings, len(campaign.history.batches) + 1
    free, repeated, rng = campaign.free_rows(), np.empty(0, np.intp), stream(settings.seed, number)
    if goal is not None and goal.is_met():
        return free[:0]
    if annotator is not None:
        annotator = known_name(campaign.history, annotator)
        repeated = rows_to_repeat(campaign, annotator, int(overlap * n + rng.random()), rng)

    def usual(size: int) -> Batch:
        copies = _copies_to_spare(learning, free, size)
        ask, others = learning.learner(copies).ask, np.setdiff1d(free, copies)
        return draw(ask, size, settings.holdout, others, stream(settings.seed, "held out", number))

    n -= len(repeated)
    batch = Batch(free[:0], free[:0], free[:0])
    if n and len(free):
        with failures_worded(settings.strategy, pool.path):
            batch = usual(n) if goal is None else goal.choose(n, usual)
    if not len(batch.rows) and not len(repeated):
        raise NoRowsLeft(
            "the rows that the goal needs are pending or skipped. Add the batches that are still "
            "out, which the status lists, or free their rows with albench campaign release."
            if len(free)
            else "every row is labelled, pending or skipped. Release some, or extend the pool."
        )
    # The annotator must not be able to tell the repeated rows from the others.
    rows = np.insert(batch.rows, rng.integers(len(batch.rows) + 1, size=len(repeated)), repeated)
    # The last two later show whether the pool has grown since.
    sizes = {"size": len(rows), "items": len(campaign.rows), "untouched": campaign.untouched}
    campaign.log.add_step("next", annotator=annotator, **details, **sizes, **batch.details)
    campaign.record(
        [
            *(campaign.event(row, "promoted") for row in batch.promoted.tolist()),
            *(campaign.event(row, "asked", annotator=annotator) for row in rows.tolist()),
            *(campaign.event(row, "held_out") for row in batch.held_out.tolist()),
        ]
    )
    return rows


def _copies_to_spare(learning: Learning, free: Ints, n: int) -> Ints:
    """In a search, the free rows that repeat another record, as long as ``n`` others are left.

    Elsewhere the learner avoids copies, but the random share must not: it would no longer be a
    uniform sample of the pool.
    """
    if learning.relevant is None:
        return free[:0]
    hashes = row_hashes(learning.prepared.X)[learning.prepared.position]
    asked_first = np.append(np.setdiff1d(np.arange(len(hashes)), free), free)
    firsts = asked_first[np.unique(hashes[asked_first], return_index=True)[1]]
    copies = np.setdiff1d(free, firsts)
    return copies[max(0, n - (len(free) - len(copies))) :]


def put_in_place(campaign: OpenCampaign) -> None:
    """Move the last batch's file to its path. Call it only once the batch is in the log."""
    details = campaign.history.files[-1].details
    with suppress(FileNotFoundError):  # Another command may have done it.
        Path(details["staged"]).replace(details["file"])


def announce(campaign: OpenCampaign, path: Path, asked_for: int) -> None:
    pool, batches = campaign.pool, campaign.history.files
    if (size := batches[-1].details["size"]) < asked_for:
        _log.warning("this batch has only %d rows, since no others are available or needed", size)
    _log.info(
        "Wrote batch %d, of %s, to %s. Fill in %s, and add the file.",
        *(len(batches), counted(size, "row"), path, pool.instructions),
    )


def finish_last_batch(campaign: OpenCampaign) -> None:
    """Finish a batch whose command was killed after logging it, and before `put_in_place`."""
    for batch in campaign.history.files[-1:]:
        staged, out = Path(batch.details["staged"]), Path(batch.details["file"])
        if staged.exists() and (not out.exists() or is_all_in_log(campaign, out)):
            put_in_place(campaign)
            number = len(campaign.history.files)
            _log.info("Batch %d was interrupted, and is now in %s.", number, out)


def release(campaign: OpenCampaign, batch: int | None, skipped: bool) -> int:
    """Let the pending or the skipped rows of one batch, or of all, be handed out again."""
    history, batches = campaign.history, campaign.history.files
    if batch is not None and not 1 <= batch <= len(batches):
        raise InputError(f"there is no batch {batch}: {len(batches)} were written.")
    held = [(item, None, history.items[item].asked) for item in history.at("skipped")]
    chosen = [
        (item, annotator)
        for item, annotator, step in (held if skipped else history.pending())
        if batch is None or step == batches[batch - 1].step
    ]
    if chosen:
        step = campaign.log.add_step("release", size=len(chosen)).step
        campaign.log.add_events(
            [Event(step, item, "released", -1, annotator=who) for item, who in chosen]
        )
    return len(chosen)
