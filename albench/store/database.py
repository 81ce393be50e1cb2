"""The SQLite store of runs. docs/store.md describes its format."""

import errno
import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.errors import InputError
from albench.store.manifest import Manifest
from albench.store.migrations import migrate
from albench.store.record import Finished, Inputs, PoolMap, Record, RunId
from albench.store.tables import APPLICATION, FORMAT, Row, create_tables, insert, select

FILE = "runs.sqlite"

_log = logging.getLogger("albench")

_PATIENCE_SECONDS = 120.0
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_SCALARS: dict[str, type] = {
    "status": str,
    "error": str,
    "traceback": str,
    "seconds": float,
    "query_seconds": float,
    "fallback_rounds": int,
    "horizon": float,
}
_ARRAYS = {
    "n_labeled": "<i4",
    "cost": "<f8",
    "scores": "<f8",
    "rows": "<i4",
    "rounds": "<i4",
    "points": "<f8",
}
_DETAILS = ("stops", "notes", "summaries", "annotators")
_MAP = {"rows": "<i4", "classes": "<i2", "xy": "<f4"}


@dataclass
class Comparison:
    """A plan, and the records of those of its runs that are done."""

    manifest: Manifest
    keys: dict[RunId, str]
    maps: dict[str, PoolMap]
    records: dict[RunId, Record]


class Store:
    """Holds every run ever finished in a folder, and the plan of the latest comparison.

    One key can have several records, one for each version of the code. The plan names the current
    one, so an interrupted comparison never shows a record from before an edit.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._positions: dict[RunId, int] = {}
        self._inputs: dict[str, Inputs] = {}

    def set_plan(self, comparison: Comparison) -> None:
        """Makes this the latest comparison. Its records must be in the store already."""
        keys, records, maps = comparison.keys, comparison.records, comparison.maps
        self._positions = {run: position for position, run in enumerate(keys)}
        manifest = json.dumps(comparison.manifest.as_dict())
        with self._db as db:
            for table in ("manifest", "plan", "maps"):
                db.execute(f"DELETE FROM {table}")
            insert(db, "manifest", [(manifest, len(keys), len(maps))])
            insert(db, "plan", (self._planned(run, keys[run], records.get(run)) for run in keys))
            insert(db, "maps", ((name, *_blobs(one, _MAP)) for name, one in maps.items()))

    def add(self, finished: Finished, keys: dict[RunId, str]) -> None:
        """Stores runs in one transaction, so that each is stored whole or not at all."""
        inputs = {record.inputs.digest: record.inputs for _, record in finished}
        unseen = [one for digest, one in inputs.items() if digest not in self._inputs]
        planned = [(run, record) for run, record in finished if run in self._positions]
        with self._db as db:
            insert(db, "inputs", ((one.digest, one.json) for one in unseen))
            insert(db, "runs", (_row(keys[run], record) for run, record in finished))
            insert(db, "plan", (self._planned(run, keys[run], record) for run, record in planned))
        self._inputs |= inputs

    def records(self, key: str) -> list[Record]:
        """All records with this key, the latest first."""
        rows = select(self._db, "runs", "WHERE key = ? ORDER BY rowid DESC", key)
        return [self._record(row) for row in rows if row[0] == key]

    def planned_inputs(self) -> dict[RunId, Inputs]:
        """The inputs of the finished runs of the latest comparison."""
        rows = select(self._db, "plan")
        return {RunId(*run): self._read_inputs(digest) for _, _, *run, digest in rows if digest}

    def comparison(self) -> Comparison | None:
        """The latest comparison, read at one moment even if a command is still writing."""
        with self._db as db:
            db.execute("BEGIN")
            manifests, plan = select(db, "manifest"), select(db, "plan", "ORDER BY position")
            maps = {
                name: PoolMap(*map(np.frombuffer, blobs, _MAP.values()))
                for name, *blobs in select(db, "maps")
            }
            if not manifests and not plan:
                return None
            keys = {RunId(*run): key for _, key, *run, _ in plan}
            if [tuple(counts) for _, *counts in manifests] != [(len(keys), len(maps))]:
                raise sqlite3.DatabaseError("a part of its plan is missing")
            records = {RunId(*run): self._find(key, one) for _, key, *run, one in plan if one}
            return Comparison(Manifest.from_dict(json.loads(manifests[0][0])), keys, maps, records)

    def _planned(self, run: RunId, key: str, record: Record | None) -> Row:
        return self._positions[run], key, *run, record.inputs.digest if record else ""

    def _find(self, key: str, digest: str) -> Record:
        rows = select(self._db, "runs", "WHERE key = ? AND inputs = ?", key, digest)
        if [tuple(row[:2]) for row in rows] != [(key, digest)]:
            raise sqlite3.DatabaseError(f"the run {key} is missing")
        return self._record(rows[0])

    def _record(self, row: Row) -> Record:
        _, digest, *values = row
        scalars, (details, *blobs) = values[: len(_SCALARS)], values[len(_SCALARS) :]
        arrays = map(np.frombuffer, blobs, _ARRAYS.values())
        fields: dict[str, Any] = dict(zip([*_SCALARS, *_ARRAYS], [*scalars, *arrays], strict=True))
        return Record(**fields, **json.loads(details), inputs=self._read_inputs(digest))

    def _read_inputs(self, digest: str) -> Inputs:
        if digest not in self._inputs:
            rows = select(self._db, "inputs", "WHERE digest = ?", digest)
            if [row[0] for row in rows] != [digest]:
                raise sqlite3.DatabaseError("the inputs of a run are missing")
            self._inputs[digest] = Inputs.from_json(rows[0][1])
        return self._inputs[digest]


def _row(key: str, record: Record) -> Row:
    details = json.dumps({name: getattr(record, name) for name in _DETAILS})
    scalars = [kind(getattr(record, name)) for name, kind in _SCALARS.items()]
    return key, record.inputs.digest, *scalars, details, *_blobs(record, _ARRAYS)


def _blobs(holder: Any, types: dict[str, str]) -> list[bytes]:
    return [np.asarray(getattr(holder, name), kind).tobytes() for name, kind in types.items()]


@contextmanager
def open_store(path: Path, create: bool = False) -> Iterator[Store]:
    """Opens and checks a store. One that is refused is not written to.

    A store of an earlier format is migrated: with ``create`` in place, and otherwise in memory.
    """
    if not create and not path.is_file():
        raise InputError(f"{path.parent} holds no {FILE}. Name the output folder of a comparison.")
    try:
        # A plain path, since SQLite takes no URI of a Windows share. Even a reader opens the file
        # for writing where it may, to roll back a write that was cut short.
        with closing(sqlite3.connect(path, timeout=_PATIENCE_SECONDS)) as db:
            found = _checked_format(db, path, create)
            if found == FORMAT:
                yield Store(db)
                return
            with closing(sqlite3.connect(":memory:")) as copy:
                db.backup(copy)
                migrate(copy, found)
                if create:
                    Store(copy).comparison()
                    _keep_original(db, path, found)
                    migrate(db, found)
                yield Store(db if create else copy)
    except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise _explained(error, path) from None


def _explained(error: Exception, path: Path) -> Exception:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return InputError(
            f"{path} is locked. Close the program that has it open, such as a database browser. "
            "If none has, its file system may not offer locks: use a folder on a local disk."
        )
    if name.startswith("SQLITE_IOERR") and name.endswith("LOCK"):
        return InputError(
            f"the file system of {path} offers no locks, which SQLite needs. Use a folder on a "
            "local disk, and copy it afterwards."
        )
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return OSError(f"cannot use {path}: {error}")
    return InputError(
        f"{path} is damaged ({error}), and was left as it is. "
        "Restore it from a copy, or choose another folder."
    )


def _checked_format(db: sqlite3.Connection, path: Path, create: bool) -> int:
    def ask(question: str) -> Any:
        return db.execute(question).fetchone()[0]

    if ask("SELECT count(*) FROM sqlite_master") == 0 and ask("PRAGMA application_id") == 0:
        if not create:
            raise InputError(f"{path} is empty. Run albench compare with this folder first.")
        with db:
            db.execute("BEGIN")
            db.execute(f"PRAGMA application_id = {APPLICATION}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
            create_tables(db)
    if ask("PRAGMA application_id") != APPLICATION:
        raise InputError(f"{path} is not an albench store. Choose another folder.")
    if (found := int(ask("PRAGMA user_version"))) > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this albench reads up to {FORMAT}. "
            "Upgrade albench; the store was left as it is."
        )
    if found < 1:
        raise sqlite3.DatabaseError(f"there is no format {found}")
    if (verdict := str(ask("PRAGMA quick_check(1)"))) != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))
    return found


def _keep_original(db: sqlite3.Connection, path: Path, found: int) -> None:
    """Copies a store before its migration, after which the release that wrote it cannot read it."""
    kept, copies = path.with_suffix(f".format{found}.sqlite"), 1
    while kept.exists():
        copies += 1
        kept = path.with_suffix(f".format{found}-{copies}.sqlite")
    with closing(sqlite3.connect(kept)) as copy:
        db.backup(copy)
    _log.warning("%s moves to format %d. The store as it was is kept in %s", path, FORMAT, kept)


def read_store(folder: Path) -> Comparison:
    path = folder if folder.is_file() else folder / FILE
    with open_store(path) as store:
        comparison = store.comparison()
    if comparison is None:
        raise InputError(f"{path} holds no comparison yet. Run albench compare with this folder.")
    return comparison


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Allows one writer to a folder. The system frees the lock when the process ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"another albench command is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise InputError(
                f"cannot write to {folder}: {error.strerror}. Choose another --out."
            ) from None
        _log.warning("the file system of %s has no flock: run one command at a time", folder)
    try:
        yield
    finally:
        lock.release()
