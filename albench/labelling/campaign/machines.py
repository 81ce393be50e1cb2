"""The labels of machines. The log keeps them apart, so nothing can take them for a person's."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.options import listed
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
    """Each machine's latest answers, by its name. One of the `_unknown_labels` is not an answer."""
    found: dict[str, MachineAnswers] = {name: {} for name in campaign.history.machines.values()}
    for record, answers in recorded(campaign):
        found[record.machine] |= answers
    for answers in found.values():
        unknown = _unknown_labels(campaign, answers)
        dropped = [row for row, one in answers.items() if one.label in unknown]
        answers |= dict.fromkeys(dropped, MachineAnswer(None))
    return found


def _unknown_labels(campaign: OpenCampaign, answers: MachineAnswers) -> set[str]:
    """A machine's labels that are none of the named classes, or else none that a person has used.

    Until people have used two classes, and unless classes are named, every label is accepted.
    """
    labels = {one.label for one in answers.values() if one.label is not None}
    if campaign.pool.options.label_kind.is_numeric:
        return set()
    names_in, settings = campaign.pool.vocabulary.names_in, campaign.settings
    if settings.classes is not None:
        allowed = set(settings.classes)
        return {label for label in labels if not allowed.issuperset(names_in(label))}
    known = campaign.meanings(listed(settings.relevant))
    meant = campaign.meanings([*known, *labels])
    in_use = {meant[name] for label in known for name in names_in(label)}
    if len(in_use) < 2:
        return set()
    return {one for one in labels if any(meant[name] not in in_use for name in names_in(one))}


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
    """Log the new answers in the files that the pool was opened with, and settings, as one step.

    Returns:
        The counts of `Campaign.add`.
    """
    name, pool = machine_name(campaign.history, name), campaign.pool
    records = [answers for record, answers in recorded(campaign) if record.machine == name]
    before = {row: answer for answers in records for row, answer in answers.items()}
    ever = {pair for answers in records for pair in answers.items()}
    new_answers: MachineAnswers = {}
    counts = Counter[str]()
    for file in pool.files:
        answers = _answers_in(pool, file)
        is_old_file = ever.issuperset(answers.items())
        for row, answer in answers.items():
            if answer == new_answers.get(row, before.get(row)):
                counts["known"] += 1
            elif is_old_file:
                counts["outdated"] += 1
            else:
                new_answers[row] = answer
    for row, answer in new_answers.items():
        had_label = row in before and before[row].label is not None
        counts["skipped" if answer.label is None else "corrected" if had_label else "answered"] += 1
    _check_classes(campaign, name, new_answers)
    if new_answers or settings:
        campaign.log.add_step("add", files=[file.name for file in pool.files], machine=name)
        campaign.log.add_settings(settings)
    if new_answers:
        keys = row_keys(pool, columns := key_columns(pool))
        record_answers(
            campaign.log, name, columns, {keys[row]: one for row, one in new_answers.items()}
        )
    return counts


def _answers_in(pool: Pool, file: LabelFile) -> MachineAnswers:
    position = file.set_aside("confidence", pool.ignored)
    pool.refuse_empty([found := pool.answers_in(file, check=_refuse_other_rows)])
    cells = [""] * len(found.rows)
    if position is not None:
        cells = as_text(file.table.column(position).take(found.own_rows)).to_pylist()
    answers: MachineAnswers = {}
    faults = []
    for at, (row, label) in enumerate(zip(found.rows.tolist(), found.labels, strict=True)):
        try:
            confidence = _confidence(cells[at])
        except ValueError:
            cell, confidence = f"{cells[at]!r:.60}", None
            faults.append(f"{found.place(at)}: a confidence is a number from 0 to 1, not {cell}")
        answer = MachineAnswer(None) if label == SKIP else MachineAnswer(label, confidence)
        if answers.setdefault(row, answer).label != answer.label:
            first = found.place(int(np.argmax(found.rows == row)))
            faults.append(f"{found.place(at)}: this row has another label in {first}")
    if faults:
        raise InputError(
            f"{listing(faults, '; ')}. Nothing was added. Give each row one label, and a "
            "confidence or an empty cell."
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


def _check_classes(campaign: OpenCampaign, name: str, new_answers: MachineAnswers) -> None:
    """Refuse labels that cannot be read with the others, and warn of those that do not count."""
    campaign.labels(further=[one.label for one in new_answers.values() if one.label is not None])
    if unknown := sorted(_unknown_labels(campaign, new_answers)):
        campaign.pool.notes.append(
            f"{name} uses {counted(len(unknown), 'label')} that no person has used: "
            f"{listing(unknown)}. Those count as no answer until a person uses them, or you name "
            "the classes with: albench campaign change DIR --classes A,B"
        )
