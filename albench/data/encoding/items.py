"""A column's cells as the items that an encoder reads."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from albench.contracts.arrays import Ints
from albench.contracts.encoder import Encoder
from albench.contracts.errors import InputError
from albench.data.encoding.detection import boxed, image_in, is_array, is_picture
from albench.data.encoding.image_files import decode, unreadable
from albench.data.encoding.images import Conversion, Images, read_headers

_OPAQUE = Conversion(None, 255.0, arrays=True, shape=(), alters=True)


@dataclass(frozen=True)
class Items:
    """``values``, (n,), holds strings, arrays, or the absolute paths or bytes of image files."""

    kind: str
    values: Any
    conversion: Conversion | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints) -> "Items":
        return replace(self, values=self.values[rows])

    def contents(self) -> Sequence[Any]:
        return Images(self.values, self.conversion) if self.kind == "image" else list(self.values)

    def digests(self) -> list[bytes]:
        """SHA-256 of each item's content. A file's name is not included."""
        return [hashlib.sha256(_bytes_of(value)).digest() for value in self.values]


def _bytes_of(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if isinstance(value, bytes):
        return value
    if not isinstance(value, Path):
        return f"{value.dtype.str}{value.shape}".encode() + bytes(value.tobytes())
    try:
        return value.read_bytes()
    except OSError as error:
        raise unreadable(value, error) from None


def read_items(
    cells: Any, encoder: Encoder, folder: Path, conversion: Conversion | None = None
) -> Items:
    """The cells as the encoder reads them. Images get ``conversion``, or else one of their own.

    Raises InputError, which names the row, if a cell is not of the encoder's kind.
    """
    kind = encoder.reads
    values: list[Any] = []
    for row, cell in enumerate(cells):
        try:
            if kind == "text":
                values.append(_text(cell))
            elif not is_array(cell) and (pd.isna(cell) or cell == ""):
                raise ValueError("it is empty")
            else:
                values.append(_image(cell, folder) if kind == "image" else _sequence(cell))
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"row {row} holds no {kind}: {error}. Fix it, or choose another encoder."
            ) from None
    if kind == "sequence" and len(widths := {value.shape[1] for value in values}) > 1:
        raise InputError(
            f"its sequences have from {min(widths)} to {max(widths)} channels. Give each the "
            "shape (steps, channels), with the same channels in all."
        )
    if kind == "image":
        headers = list(read_headers(values))
        conversion = conversion or Conversion.of(values, headers, encoder.standard_images)
    return Items(kind, boxed(values), conversion)


def _text(cell: Any) -> str:
    if is_array(cell) or is_picture(cell) or isinstance(cell, os.PathLike):
        raise ValueError(f"it is of the type {type(cell).__name__}")
    return "" if pd.isna(cell) else str(cell)


def _image(cell: Any, folder: Path) -> Any:
    if isinstance(cell := image_in(cell), bytes):
        return cell
    if isinstance(cell, str | os.PathLike):
        path = folder / Path(os.fspath(cell).strip()).expanduser()
        if not os.path.isfile(path):  # noqa: PTH113  (Path's method raises if the name is long.)
            raise ValueError(f"there is no file {str(path)[:300]}")
        return path.absolute()
    if is_picture(cell):
        cell = decode(cell)
        return _OPAQUE.apply(cell) if cell.dtype == np.uint8 else _numbers(cell)
    pixels = _numbers(cell)
    if pixels.ndim == 3 and pixels.shape[2] > 4 and pixels.shape[0] in (1, 3):
        pixels = np.moveaxis(pixels, 0, 2)  # PyTorch puts the channels first.
    if pixels.ndim not in (2, 3):
        raise ValueError(f"its shape is {pixels.shape}, not (h, w) or (h, w, c)")
    return pixels


def _sequence(cell: Any) -> Any:
    steps = _numbers(cell).astype(np.float64, copy=False)
    if steps.ndim not in (1, 2):
        raise ValueError(f"its shape is {steps.shape}, not (steps,) or (steps, channels)")
    return steps.reshape(len(steps), -1)


def _numbers(cell: Any) -> Any:
    array = np.asarray(cell)
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise ValueError("it is not an array of numbers")
    if not np.isfinite(array).all():
        raise ValueError("it has a missing or an infinite value")
    return array
