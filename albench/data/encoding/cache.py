"""A pretrained encoder's rows, kept on disk under each item's content.

There is one SQLite file for each encoder and model revision. Every batch is a transaction, so a
killed process loses one batch at most, and several processes can share a file. Each row has a
checksum, and whatever is damaged is encoded again.
"""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import platformdirs

from albench.contracts.arrays import Floats
from albench.contracts.errors import InputError
from albench.data.encoding.blocks import NamedEncoder
from albench.data.encoding.items import Items
from albench.data.features import check_memory
from albench.progress import progress_bar

_BATCH = {"text": 512, "image": 32, "sequence": 128}
_WAIT_SECONDS = 120
#: SQLite's errors that do not come from a damaged file.
_NO_DAMAGE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_IOERR")

_log = logging.getLogger("albench")


def cache_root() -> Path:
    return Path(os.environ.get("ALBENCH_CACHE") or platformdirs.user_cache_path("albench"))


def cached_rows(named: NamedEncoder, key: str | None, items: Items, digests: list[bytes]) -> Floats:
    """A row for each item, (n, d). Only those that the file named ``key`` lacks are encoded.

    With no key, nothing is kept.
    """
    if key is None:
        rows = _rows(":memory:", named, items, digests)
    else:
        path = cache_root() / "embeddings" / f"{key[:32]}.sqlite"
        try:
            rows = _rows_in_file(path, named, items, digests)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"cannot use the cache {path} ({error}). Set ALBENCH_CACHE to a folder that can "
                "be written."
            ) from None
    if len(set(map(len, rows))) > 1:
        raise InputError(f"the encoder {named.spec} must give rows of one length.")
    check_memory(3.0 * len(rows[0]) * len(rows))
    return np.frombuffer(b"".join(rows), "<f4").reshape(len(rows), -1).astype(np.float64)


def _rows_in_file(
    path: Path, named: NamedEncoder, items: Items, digests: list[bytes]
) -> list[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch()  # SQLite would ignore a umask that lets the group write.
    try:
        return _rows(path, named, items, digests)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorname", None) or ""
        if code.startswith(_NO_DAMAGE) or not os.access(path, os.W_OK):
            raise
    _log.info("The cache %s is damaged, and is rebuilt", path)
    path.unlink(missing_ok=True)
    path.touch()
    return _rows(path, named, items, digests)


def _rows(path: Path | str, named: NamedEncoder, items: Items, digests: list[bytes]) -> list[bytes]:
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS rows (item BLOB PRIMARY KEY, row BLOB, checksum)")
        places = {digest: place for place, digest in enumerate(digests)}
        found = {digest: _stored(cache, digest) for digest in places}
        new = [place for digest, place in places.items() if not found[digest]]
        for batch in _encoded(named, items, new):
            rows = {digests[place]: row for place, row in batch.items()}
            with cache:
                cache.executemany(
                    "INSERT OR REPLACE INTO rows VALUES (?, ?, ?)",
                    [(digest, row, zlib.crc32(digest + row)) for digest, row in rows.items()],
                )
            found |= rows
    return [found[digest] for digest in digests]


def _stored(cache: sqlite3.Connection, digest: bytes) -> bytes:
    """The item's row, which is empty if it is missing or damaged."""
    query = "SELECT row, checksum FROM rows WHERE item = ?"
    for row, checksum in cache.execute(query, (digest,)).fetchall():
        if isinstance(row, bytes) and zlib.crc32(digest + row) == checksum:
            return row
    return b""


def _encoded(named: NamedEncoder, items: Items, places: list[int]) -> Iterator[dict[int, bytes]]:
    """The rows of the items at those places, a batch at a time."""
    if places:
        _log.info("Encoding %s %ss with %s", f"{len(places):,}", items.kind, named.spec)
    if items.kind != "image":
        # A model wastes the least on a batch of similar lengths.
        places = sorted(places, key=lambda place: len(items.values[place]))
    size = _BATCH[items.kind]
    with progress_bar(len(places), f"{items.kind}s") as advance:
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            rows = named.encode(items[np.array(batch)])
            if not isinstance(rows, np.ndarray):
                raise InputError(f"the pretrained encoder {named.spec} must give a dense array.")
            yield {at: row.tobytes() for at, row in zip(batch, rows.astype("<f4"), strict=True)}
            advance(len(batch))
