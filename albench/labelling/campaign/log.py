"""A campaign's log: one SQLite file, to which records are only ever added.

Each command is one step, and writes all of its records or none. A checksum of the whole log ends
each step, so that a damaged file is never taken for a sound one.
"""

import copy
import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from albench.contracts.errors import InputError

FILE_NAME = "campaign.sqlite"
FORMAT = 2

_TABLES = ("steps", "settings", "items", "events", "machine_labels")
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
#: The statements that bring a log from each format to the next. An empty file has format 0.
_MIGRATIONS = [
    [
        "CREATE TABLE steps (step INTEGER PRIMARY KEY, time TEXT, command TEXT, details TEXT)",
        "CREATE TABLE settings (step INTEGER, name TEXT, value TEXT)",
        "CREATE TABLE items (item INTEGER PRIMARY KEY, number INTEGER, digest TEXT, cells TEXT)",
        """CREATE TABLE events (event INTEGER PRIMARY KEY, step INTEGER, item INTEGER, kind TEXT,
            number INTEGER, label TEXT, source TEXT)""",
        *(
            f"CREATE TRIGGER no_{change}_in_{table} BEFORE {change} ON {table} {_REFUSE}"
            for table in ("steps", "settings", "items", "events")
            for change in ("update", "delete")
        ),
    ],
    [
        "CREATE TABLE checksums (step INTEGER PRIMARY KEY, sha256 TEXT)",
        "CREATE TABLE machine_labels (step INTEGER, machine TEXT, columns TEXT, answers TEXT)",
        *(
            f"CREATE TRIGGER no_{change}_in_machine_labels BEFORE {change} ON machine_labels "
            + _REFUSE
            for change in ("update", "delete")
        ),
        *(
            f"ALTER TABLE events ADD COLUMN {column}"
            for column in ("annotator TEXT", "time TEXT", "cost REAL", "details TEXT")
        ),
        # In format 1, a skip of a row that had a label withdrew that label.
        "DROP TRIGGER no_update_in_events",
        """UPDATE events SET kind = 'corrected' WHERE kind = 'skipped' AND event IN (
            SELECT later.event FROM events AS later JOIN events AS earlier USING (item)
            WHERE earlier.event < later.event AND earlier.label NOT NULL)""",
        f"CREATE TRIGGER no_update_in_events BEFORE update ON events {_REFUSE}",
    ],
]
#: SQLite's errors that come from permissions, disks or locks, and not from a damaged file.
_UNUSABLE = ("CANTOPEN", "READONLY", "PERM", "FULL", "IOERR", "NOMEM", "LOCKED", "BUSY")

Kind = Literal[
    "asked",
    "held_out",
    "promoted",
    "released",
    "answered",
    "corrected",
    "skipped",
    "retracted",
    "noted",
    "checked",
]

_log = logging.getLogger("albench")


class Step(NamedTuple):
    step: int
    time: str
    command: str
    details: dict[str, Any]


class Item(NamedTuple):
    """A copy of a row, made when the campaign first handed it out or got its label.

    Attributes:
        number: Its number in the pool, or −1 if it came from elsewhere.
        digest: For a row of a matrix, the digest by which it is recognised.
        cells: JSON: its cells by column or, for a matrix, the places and values that are not zero.
    """

    number: int
    digest: str | None
    cells: str


class Event(NamedTuple):
    """Something that happened to an item. ``number`` is its row in the pool at that time.

    ``held_out`` follows ``asked`` for a row that was drawn at random to score the model.
    ``promoted`` says that the strategy later chose such a row, so that the model learns from it.
    ``answered``, ``corrected`` and ``skipped`` are annotations. ``noted`` keeps what an annotator
    wrote beside a row, as JSON in ``details``. ``checked`` says that somebody has looked at a
    suspected error, and left its label as it was. ``retracted`` takes back its annotator's last
    annotation of the item.
    """

    step: int
    item: int
    kind: Kind
    number: int
    label: str | None = None
    source: str | None = None
    annotator: str | None = None
    time: str | None = None
    cost: float | None = None
    details: str | None = None


class MachineRecord(NamedTuple):
    """All that a machine has said in one step.

    Attributes:
        columns: JSON: the names of the columns from which the rows' keys were made.
        answers: JSON: a list of the rows' keys, one of their labels, and one of the confidences.
    """

    step: int
    machine: str
    columns: str
    answers: str


class Log:
    """The open log, read whole, within a transaction.

    Attributes:
        steps, items, events, machine_labels: All its records, those of undone steps included.
        is_kept: Whether what is added goes into the file.
    """

    def __init__(self, connection: sqlite3.Connection, is_kept: bool) -> None:
        self._connection: sqlite3.Connection | None = None
        self.is_kept = is_kept
        self._hashes = {table: hashlib.sha256() for table in _TABLES}
        self.steps, self.items, self.events = list[Step](), list[Item](), list[Event]()
        self.machine_labels: list[MachineRecord] = []
        self._settings: list[tuple[int, str, Any]] = []
        self.catch_up(connection)

    def catch_up(self, connection: sqlite3.Connection) -> None:
        """Go on in a new transaction, and read the records that have been added since the last."""

        def read(table: str, known: Sequence[Any]) -> list[Any]:
            query = f"SELECT * FROM {table} ORDER BY rowid LIMIT -1 OFFSET {len(known)}"
            self._hash(table, rows := connection.execute(query).fetchall())
            return rows

        self._connection = connection
        self.steps += [Step(*row[:3], json.loads(row[3])) for row in read("steps", self.steps)]  # type: ignore[call-arg]
        self._settings += [
            (at, name, json.loads(text)) for at, name, text in read("settings", self._settings)
        ]
        self.items += [Item(*row[1:]) for row in read("items", self.items)]
        self.events += [Event(*row[1:]) for row in read("events", self.events)]
        records = read("machine_labels", self.machine_labels)
        self.machine_labels += [MachineRecord(*row) for row in records]

    def draft(self) -> "Log":
        """A copy, whose additions reach neither this log nor the file."""
        draft = copy.copy(self)
        vars(draft).update({name: one[:] for name, one in vars(self).items() if type(one) is list})
        draft._connection, draft.is_kept = None, False
        return draft

    @property
    def checksum(self) -> str:
        return hashlib.sha256(b"".join(one.digest() for one in self._hashes.values())).hexdigest()

    @property
    def undone(self) -> set[int]:
        """The steps that have been taken back."""
        return {step.details["step"] for step in self.steps if step.command == "undo"}

    def settings(self) -> dict[str, Any]:
        """The latest value of each setting."""
        undone = self.undone
        return {name: value for step, name, value in self._settings if step not in undone}

    def add_step(self, command: str, **details: Any) -> Step:
        step = Step(len(self.steps) + 1, now()[:19] + "+00:00", command, details)
        self._append("steps", [(*step[:3], json.dumps(details))])
        self.steps.append(step)
        return step

    def add_settings(self, settings: dict[str, Any]) -> None:
        """Change settings, as a part of the last step."""
        rows = [
            (len(self.steps), name, json.dumps(value, default=np.generic.item))
            for name, value in settings.items()
        ]
        self._append("settings", rows)
        self._settings += [(step, name, json.loads(text)) for step, name, text in rows]

    def add_items(self, items: list[Item]) -> None:
        self._append("items", [(at, *item) for at, item in enumerate(items, len(self.items))])
        self.items += items

    def add_events(self, events: list[Event]) -> None:
        self._append("events", [(at, *one) for at, one in enumerate(events, len(self.events) + 1)])
        self.events += events

    def add_machine_labels(self, record: MachineRecord) -> None:
        self._append("machine_labels", [record])
        self.machine_labels.append(record)

    def _append(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows and self._connection is not None:
            places = ", ".join("?" * len(rows[0]))
            self._connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
            self._hash(table, rows)

    def _hash(self, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
        self._hashes[table].update("".join(map(json.dumps, rows)).encode())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def exists(folder: Path) -> bool:
    """Whether a campaign was started here. One that was killed while starting leaves no bytes."""
    path = folder / FILE_NAME
    return path.is_file() and path.stat().st_size > 0


def check_exists(folder: Path) -> None:
    if not exists(folder):
        raise _no_campaign(folder)


def is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and os.access(folder / FILE_NAME, os.W_OK)


@contextmanager
def opened(
    folder: Path, new: bool = False, keep: bool = True, earlier: Log | None = None
) -> Iterator[Log]:
    """The log, for this command alone. What is added counts only if the block succeeds.

    Args:
        keep: False gives a copy in memory, which needs no right to write.
        earlier: The log of a block that succeeded. It is brought up to date, and not read anew.
    """
    path = folder / FILE_NAME
    if not new:
        check_exists(folder)
    try:
        with closing(_connect(path, keep)) as connection:
            _when_free(connection, "BEGIN IMMEDIATE")
            log = _checked(connection, folder, new, keep, earlier)
            before = len(log.steps)
            yield log
            # A command that adds nothing leaves even the file's format as it is.
            if len(log.steps) > before:
                row = len(log.steps), log.checksum
                connection.execute("INSERT INTO checksums VALUES (?, ?)", row)
                _when_free(connection, "COMMIT")
    except sqlite3.DatabaseError as error:
        if any(word in str(getattr(error, "sqlite_errorname", "")) for word in _UNUSABLE):
            raise InputError(
                f"{path} cannot be used ({error}). Check that its folder is writable and has room."
            ) from None
        raise _damaged(folder, error) from None


def _connect(path: Path, keep: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=1, isolation_level=None)
    if keep:
        return connection
    with closing(connection):
        connection.backup(in_memory := sqlite3.connect(":memory:", isolation_level=None))
    return in_memory


def _when_free(connection: sqlite3.Connection, statement: str) -> None:
    """Waits in short turns, since SQLite's own wait would not let Ctrl-C through."""
    waited = False
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        if not waited:
            _log.info("Waiting for another program that is using this campaign.")
        waited = True


def _checked(
    connection: sqlite3.Connection, folder: Path, new: bool, keep: bool, earlier: Log | None
) -> Log:
    """The log in today's format, if it is sound."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found and new:
        raise InputError(f"{folder} holds a campaign already. Go on with it, or name a new folder.")
    if found > FORMAT:
        raise InputError(
            f"{folder} has format {found}, and this albench reads up to {FORMAT}. Upgrade albench."
        )
    if not found and not new and not connection.execute("SELECT * FROM sqlite_master").fetchone():
        raise _no_campaign(folder)
    try:
        for version, statements in enumerate(_MIGRATIONS[max(found, 0) :], max(found, 0) + 1):
            for statement in statements:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version}")
        if earlier is not None:
            earlier.catch_up(connection)
        log = earlier or Log(connection, keep)
    except (ValueError, TypeError, IndexError) as error:
        raise _damaged(folder, error) from None
    stored = connection.execute("SELECT sha256 FROM checksums ORDER BY step DESC").fetchone()
    if found > 1 and stored != (log.checksum,):
        raise _damaged(folder, "its records do not match their checksum")
    return log


def _damaged(folder: Path, cause: object) -> InputError:
    return InputError(
        f"{folder / FILE_NAME} is damaged ({str(cause)[:100]}). Restore it from a copy, or start a "
        "new campaign and add the filled batches again."
    )


def _no_campaign(folder: Path) -> InputError:
    return InputError(f"{folder} holds no campaign. Start one with albench campaign new.")
