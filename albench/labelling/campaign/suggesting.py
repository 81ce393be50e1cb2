"""Gets a machine's labels from a language model.

The campaign is not locked while the server works. Each answer goes at once into a journal beside
the log, and all of them into the log as one step: at the end, or at the next start after a kill.
"""

import hashlib
import json
import logging
import math
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.guessing.labels import folded
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign import opening
from albench.labelling.campaign.history import History
from albench.labelling.campaign.machines import (
    MachineAnswer,
    machine_answers,
    machine_name,
    record_answers,
)
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.row_keys import feature_columns, key_columns, row_keys
from albench.labelling.chat import Chat, NoReply
from albench.labelling.files.vocabulary import Vocabulary
from albench.labelling.matching.spelling import as_text
from albench.progress import progress_bar
from albench.seeds import stream
from albench.targets.tag_reading import split_tags

#: If the server refuses so many rows one after another, the request is wrong, and not the rows.
_MOST_REFUSALS = 5
#: This share of the rows asked about may go first to rows that the model learns from.
_TRAINING_SHARE = 0.2

_log = logging.getLogger("albench")


def suggest(
    folder: Path, llm: str, url: str, instructions: str, max_rows: int, machine: str
) -> dict[str, int]:
    """Ask about rows that the machine has not seen. Returns the counts of `Campaign.suggest`."""
    with campaign_log.opened(folder) as log:
        machine = machine_name(History(log), machine)
    with _journal(folder, machine) as journal:
        with opening.opened(folder) as campaign:
            classes, left = _classes(campaign), _rows_to_ask(campaign, machine, max_rows)
        pool, rows = campaign.pool, left[:max_rows]
        counts = {"answered": 0, "unanswered": 0, "left": len(left) - len(rows)}
        if not (features := feature_columns(pool)) or pool.path.is_dir():
            raise InputError("suggest needs a pool of texts or a table, not a matrix or images.")
        keys, named = row_keys(pool, columns := key_columns(pool)), json.dumps(columns)
        cells = [as_text(pool.table.column(at).take(rows)).to_pylist() for at in features.values()]
        records = [dict(zip(features, row, strict=True)) for row in zip(*cells, strict=True)]
        is_multiple = pool.options.label_kind.is_multiple
        read = partial(_tags, pool.vocabulary) if is_multiple else _label
        with closing(Chat(llm, url, instructions, classes, is_multiple)) as chat:
            for at, answer in _answers(chat, records, classes, read):
                entry = named, keys[rows[at]], *answer
                journal.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", entry)
                counts["unanswered" if answer.label is None else "answered"] += 1
    return counts


def _classes(campaign: OpenCampaign) -> list[str]:
    if campaign.pool.options.label_kind.is_numeric:
        return []
    if campaign.settings.classes is None:
        raise InputError(
            "the language model must be told the classes. Name them with: albench campaign change "
            "DIR --classes A,B"
        )
    return campaign.settings.classes


def _rows_to_ask(campaign: OpenCampaign, machine: str, max_rows: int) -> Ints:
    """Some training rows, which show how far to trust the machine, and the others at random.

    Held-out rows are drawn like unlabelled ones, so that they remain a sample of those.
    """
    rng = stream(campaign.settings.seed, "suggest", len(campaign.log.machine_labels))
    rows = rng.permutation(len(campaign.pool.table))
    rows = rows[~np.isin(rows, list(machine_answers(campaign).get(machine, ())))]
    training = np.flatnonzero(np.isin(rows, campaign.rows_at("labelled", held_out=False)))
    first = training[: int(_TRAINING_SHARE * max_rows)]
    return np.append(rows[first], np.delete(rows, first))


def _answers(
    chat: Chat,
    records: list[dict[str, str]],
    classes: list[str],
    read: Callable[[str, list[str]], str | None],
) -> Iterator[tuple[int, MachineAnswer]]:
    """Each row's position and answer. A refused row has none, if the server takes other rows."""
    refused, works, warned = list[int](), False, False
    with progress_bar(len(records), "rows") as advance:
        for at, record in enumerate(records):
            try:
                reply = chat.ask(record)
            except NoReply:
                refused.append(at)
                if len(refused) == _MOST_REFUSALS or (at == len(records) - 1 and not works):
                    raise
            else:
                label, works = read(reply.text, classes) if reply.is_complete else None, True
                yield at, MachineAnswer(label, reply.probability if label and classes else None)
                yield from ((earlier, MachineAnswer(None)) for earlier in refused)
                refused.clear()
                if label is None and not warned:
                    why = "is not a label" if reply.is_complete else "was cut off"
                    _log.warning(
                        "the reply %s %s, so it is not an answer", chat.quoted(reply.text), why
                    )
                    warned = True
            advance(1)
    yield from ((last, MachineAnswer(None)) for last in refused)


def _tags(vocabulary: Vocabulary, text: str, classes: list[str]) -> str | None:
    """The label that a reply spells, if it lists nothing but known tags."""
    tags = [_label(tag, classes) for tag in split_tags(text, ",")]
    return vocabulary.label_of(map(str, tags)) if text and None not in tags else None


def _label(text: str, classes: list[str]) -> str | None:
    """The class or number that a whole reply spells, apart from case, quotes and a full stop."""
    bare = text.rstrip(".").strip("\"'`*").rstrip(".")
    if not classes:
        with suppress(ValueError):
            return repr(number) if math.isfinite(number := float(bare)) else None
    if text in classes or bare in classes:
        return text if text in classes else bare
    fitting = [name for name in classes if folded(name) == folded(bare)]
    return fitting[0] if len(fitting) == 1 else None


@contextmanager
def _journal(folder: Path, machine: str) -> Iterator[sqlite3.Connection]:
    """One machine's journal, locked so that two commands cannot pay for the same rows."""
    path = folder / f"suggest-{hashlib.sha256(machine.casefold().encode()).hexdigest()[:12]}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as journal:
            journal.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS "
                "answers (columns TEXT, key TEXT, label TEXT, confidence REAL); COMMIT"
            )
            _move_to_log(journal, folder, machine)
            try:
                yield journal
            finally:
                _move_to_log(journal, folder, machine)
                journal.close()
                path.unlink(missing_ok=True)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"another command is asking {machine} already. Wait for it.") from None
        raise InputError(
            f"{path} cannot be used ({error}). Check its folder, or delete it."
        ) from None


def _move_to_log(journal: sqlite3.Connection, folder: Path, machine: str) -> None:
    if entries := journal.execute("SELECT * FROM answers").fetchall():
        with campaign_log.opened(folder) as log:
            name = machine_name(History(log), machine)
            log.add_step("add", files=[f"the replies of {name}"], machine=name)
            answers = {key: MachineAnswer(*answer) for _, key, *answer in entries}
            record_answers(log, name, json.loads(entries[0][0]), answers)
        journal.execute("DELETE FROM answers")
        _log.info("Kept %d replies of %s. They will not be asked for again.", len(entries), name)
