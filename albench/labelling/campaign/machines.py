"""The labels of machines. The log keeps them apart, so nothing can take them for a person's."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.labelling.campaign.history import History
from albench.labelling.campaign.log import Log, MachineRecord
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.row_keys import key_columns, row_keys
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import Pool
from albench.labelling.files.vocabulary import SKIP
from albench.labelling.matching.matcher import Found, Sought, listing
from albench.labelling.matching.spelling import as_text
from albench.plurals import counted


class MachineAnswer(NamedTuple):
    """A label as text, or None if the machine gave no answer; and its confidence, if known."""

    label: str | None
    confidence: float | None = None


#: One machine's answers, by row of `Pool.whole`.
MachineAnswers = dict[int, MachineAnswer]


def machine_name(history: History, name: str) -> str:
    """A name as the campaign has it already, should it differ only in case or spaces."""
    if not (tidy := " ".join(str(name).split())):
        raise InputError("a machine's name cannot be empty.")
    if tidy.casefold() in history.annotators:
        raise InputError(f"{tidy} is an annotator's name. Give the machine another.")
    return history.machines.get(tidy.casefold(), tidy)


def machine_answers(campaign: OpenCampaign) -> dict[str, MachineAnswers]:
    """Each machine's latest answers, by its name. A class that has been dropped is no answer."""
    found: dict[str, MachineAnswers] = {name: {} for name in campaign.history.machines.values()}
    for record, answers in recorded(campaign):
        found[record.machine] |= answers
    if (classes := campaign.settings.classes) is not None:
        allowed = {None, *classes}
        for answers in found.values():
            dropped = [row for row, one in answers.items() if one.label not in allowed]
            answers |= dict.fromkeys(dropped, MachineAnswer(None))
    return found


def recorded(campaign: OpenCampaign) -> Iterator[tuple[MachineRecord, MachineAnswers]]:
    """The records that count, oldest first, as far as the pool still has their rows."""

    @cache
    def rows_by_key(columns: str) -> dict[str, int]:
        return {key: row for row, key in enumerate(row_keys(campaign.pool, json.loads(columns)))}

    undone = campaign.log.undone
    for record in campaign.log.machine_labels:
        if record.step not in undone:
            keys, labels, confidences = json.loads(record.answers)
            rows = map(rows_by_key(record.columns).get, keys)
            pairs = zip(rows, map(MachineAnswer, labels, confidences), strict=True)
            yield record, {row: answer for row, answer in pairs if row is not None}


def record_answers(
    log: Log, name: str, columns: list[str], answers: dict[str, MachineAnswer]
) -> None:
    """Add a machine's answers to the last step of the log, by their `row_keys` for some columns."""
    text = json.dumps([list(answers), *zip(*answers.values(), strict=True)])
    log.add_machine_labels(MachineRecord(len(log.steps), name, json.dumps(columns), text))


def add_machine_files(
    campaign: OpenCampaign, name: str, settings: dict[str, list[str]]
) -> Counter[str]:
    """Log the news in the files that the pool was opened with, and new settings, as one step.

    Returns:
        The counts of `Campaign.add`.
    """
    name, pool = machine_name(campaign.history, name), campaign.pool
    records = [answers for record, answers in recorded(campaign) if record.machine == name]
    before = {row: answer for answers in records for row, answer in answers.items()}
    ever = {pair for answers in records for pair in answers.items()}
    news: MachineAnswers = {}
    counts = Counter[str]()
    for file in pool.files:
        answers = _answers_in(pool, file)
        is_old_file = ever.issuperset(answers.items())
        for row, answer in answers.items():
            if answer == news.get(row, before.get(row)):
                counts["known"] += 1
            elif is_old_file:
                counts["outdated"] += 1
            else:
                news[row] = answer
    for row, answer in news.items():
        had_label = row in before and before[row].label is not None
        counts["skipped" if answer.label is None else "corrected" if had_label else "answered"] += 1
    _check_classes(campaign, name, news)
    if news or settings:
        campaign.log.add_step("add", files=[file.name for file in pool.files], machine=name)
        campaign.log.add_settings(settings)
    if news:
        keys = row_keys(pool, columns := key_columns(pool))
        record_answers(campaign.log, name, columns, {keys[row]: one for row, one in news.items()})
    return counts


def _answers_in(pool: Pool, file: LabelFile) -> MachineAnswers:
    position = file.set_aside("confidence", pool.ignored)
    pool.refuse_empty([found := pool.answers_in(file, check=_refuse_other_rows)])
    cells = [""] * len(found.rows)
    if position is not None:
        cells = as_text(file.table.column(position).take(found.own_rows)).to_pylist()
    answers: MachineAnswers = {}
    for at, (row, label) in enumerate(zip(found.rows.tolist(), found.labels, strict=True)):
        try:
            confidence = _confidence(cells[at])
        except ValueError:
            raise InputError(
                f"{found.place(at)}: a confidence is a number from 0 to 1, not {cells[at]!r:.60}. "
                "Nothing was added. Mend it, or leave it empty."
            ) from None
        answer = MachineAnswer(None) if label == SKIP else MachineAnswer(label, confidence)
        if answers.setdefault(row, answer).label != answer.label:
            first = found.place(int(np.argmax(found.rows == row)))
            raise InputError(
                f"{found.place(at)}: this row has another label in {first}. Nothing was added. "
                "Keep one label for each row."
            )
    return answers


def _confidence(cell: str) -> float | None:
    if not cell.strip():
        return None
    if not 0 <= (value := float(cell.replace(",", "."))) <= 1:
        raise ValueError(cell)
    return round(value, 6)


def _refuse_other_rows(sought: Sought, found: Found, _: Ints) -> None:
    if len(lacking := np.flatnonzero(found.rows < 0).tolist()):
        raise InputError(
            f"no row of the pool fits {listing(list(map(sought.place, lacking)))}. Nothing was "
            "added. Remove those rows, or copy their cells from the pool."
        )


def _check_classes(campaign: OpenCampaign, name: str, news: MachineAnswers) -> None:
    """Without a list of classes any label is one, so the user is told of those that are new."""
    labels = [one.label for one in news.values() if one.label is not None]
    _, target, _ = campaign.labels(further=labels)
    theirs = set(campaign.meanings().values())
    if theirs and (new := [str(one) for one in target.classes if one not in theirs]):
        campaign.pool.notes.append(
            f"{name} uses {counted(len(new), 'label')} that no person has: {listing(new)}. If one "
            "is no class, name the classes with: albench campaign change DIR --classes"
        )
