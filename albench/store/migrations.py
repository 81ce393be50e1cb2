"""Brings a store of an earlier format to the current one. A new format adds one step here."""

import sqlite3
import zlib
from collections.abc import Callable

from albench.store.record import Inputs
from albench.store.tables import FORMAT, create_tables, insert


def migrate(db: sqlite3.Connection, found: int) -> None:
    """Migrates in one transaction, so that a store is left as it was if that fails."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        for earlier in range(found, FORMAT):
            _STEPS[earlier](db)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _from_format_1(db: sqlite3.Connection) -> None:
    """Format 1 checked only a run's arrays, and did not list the code behind a run."""
    old_tables = ("manifest", "plan", "runs", "maps")
    for table in old_tables:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(db)
    unknown, done = Inputs(), set()
    insert(db, "inputs", [(unknown.digest, unknown.json)])
    for key, *values, crc in db.execute("SELECT * FROM old_runs"):
        arrays = values[-6:]
        insert(db, "runs", [(key, unknown.digest, *values)])
        if not all(isinstance(one, bytes) for one in arrays) or zlib.crc32(b"".join(arrays)) != crc:
            # It stays damaged, and is refused only if it is read.
            db.execute("UPDATE runs SET crc = NULL WHERE key = ?", [key])
        done.add(key)
    plan = db.execute("SELECT * FROM old_plan ORDER BY rowid").fetchall()
    maps = db.execute("SELECT * FROM old_maps").fetchall()
    manifest = db.execute("SELECT json FROM old_manifest").fetchall()
    rows = ((i, *row, unknown.digest if row[0] in done else "") for i, row in enumerate(plan))
    insert(db, "plan", rows)
    insert(db, "maps", maps)
    insert(db, "manifest", [(text, len(plan), len(maps)) for (text,) in manifest])
    for table in old_tables:
        db.execute(f"DROP TABLE old_{table}")


#: The step that leads from each format to the next.
_STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {1: _from_format_1}
