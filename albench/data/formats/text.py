"""Opens text files, gzipped or not."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from albench.data.features import check_memory, check_shape


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _open(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    stream: IO[Any] = opener(path, mode, **options)
    return stream


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """With line ends as they are, and without a byte-order mark."""
    plain = (encoding or "utf-8").lower() in ("utf-8", "utf8")
    return _open(path, "rt", encoding="utf-8-sig" if plain else encoding, newline="")


def write_like(source: Path, encoding: str | None, path: Path, lines: Iterable[str]) -> None:
    """Write lines in the encoding of ``source``, with its byte-order mark if it has one."""
    with _open(source, "rb") as original:
        marked = original.read(3) == b"\xef\xbb\xbf"
    write_text(path, "utf-8-sig" if marked else encoding or "utf-8", lines)


def write_text(path: Path, encoding: str, lines: Iterable[str]) -> None:
    with _open(path, "wt", encoding=encoding, newline="") as out:
        out.writelines(lines)


def check_size(path: Path, width: int, bytes_per_byte: float = 4) -> None:
    """Refuse a file that is past a limit, at the speed of counting its lines."""
    lines = size = 0
    with _open(path, "rb") as stream:
        while block := stream.read(1 << 24):
            lines, size = lines + block.count(b"\n"), size + len(block)
            check_shape(lines - 1000, width)
            check_memory(bytes_per_byte * size + 40.0 * min(lines * width, size))


def ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
