"""The checksum of a file."""

import hashlib
from pathlib import Path, PurePath


def file_digest(path: PurePath) -> str:
    """The SHA-256 of its bytes, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
