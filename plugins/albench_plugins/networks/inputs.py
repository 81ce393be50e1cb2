"""Rows as the tensors that a module reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from albench import InputError, Matrix, Sample

_MOST_CHANNELS = 4


@dataclass(frozen=True)
class Reader:
    """Converts a few rows at a time, so that a large or sparse pool is never held as one tensor.

    Attributes:
        given: Whether it starts from the user's rows, and not from the prepared ones.
        convert: A function from some of those rows to an array or a tensor.
    """

    given: bool
    convert: Callable[[Any], Any]

    def rows(self, X: Matrix, sample: Sample) -> Any:
        return sample.as_given(X) if self.given else X

    def tensor(self, rows: Any, positions: Any) -> torch.Tensor:
        made = self.convert(rows.iloc[positions] if hasattr(rows, "iloc") else rows[positions])
        tensor = made if isinstance(made, torch.Tensor) else torch.tensor(np.asarray(made))
        return tensor.float() if tensor.is_floating_point() else tensor


def readers_for(
    sample: Sample, inputs: str, transform: Any, convolves: bool, looks_up: bool
) -> list[Reader]:
    """The forms of input to try on a module, of which the likeliest comes first.

    ``convolves`` and ``looks_up`` say whether it has 2-D convolutions, and an embedding layer.
    """
    if transform is not None:
        return [Reader(inputs != "prepared", transform)]
    if inputs == "prepared":
        return [Reader(False, _numbers)]
    if (convolves or inputs == "given") and (pool := sample.as_given(sample.X)).ndim in (3, 4):
        white = max(255, int(pool.max())) if pool.dtype.kind in "iu" else 1
        return [Reader(True, partial(_images, white=white))]
    usual, integers = Reader(inputs == "given", _numbers), Reader(True, _integers)
    return [integers, usual] if looks_up else [usual, integers]


def _integers(rows: Any) -> Any:
    numbers = _numbers(rows, np.float64)
    if (numbers != numbers.round()).any():
        raise InputError(
            "the module's embedding layer needs whole numbers, and some rows hold others."
        )
    return numbers.astype(np.int64)


def _numbers(rows: Any, dtype: Any = np.float32) -> Any:
    try:
        numbers = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, dtype)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(
            "the network's rows hold text, gaps or numbers too large for float32. "
            "Give it prepared and scaled inputs, or a transform."
        )
    return numbers


def _images(images: Any, white: int) -> Any:
    """(n, channels, height, width) from (n, height, width[, channels])."""
    if images.ndim == 3:
        images = images[:, None]
    elif images.shape[3] <= _MOST_CHANNELS:
        images = np.moveaxis(images, 3, 1)
    return np.ascontiguousarray(images, np.float32) / np.float32(white)
