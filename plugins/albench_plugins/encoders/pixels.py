"""Images as their own pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from albench import Encoder, Floats
from albench_plugins.parameters import Count

_KEPT_PIXELS = 64 * 64
_SIDE = 32


@dataclass(eq=False)
class Pixels(Encoder):
    """Images as their pixels, row by row.

    Args:
        size: Each image is resized to size × size. By default, images that all have one size of up
            to 4,096 pixels stay as they are, and any others are resized to 32 × 32.
    """

    size: Count | None = None
    reads = "image"
    scaling = "together"

    def __post_init__(self) -> None:
        # The first images settle it, so that later ones give rows of the same length.
        self._shape: tuple[int, int, int] | None = None

    def encode(self, items: Sequence[Any]) -> Floats:
        size = self._size_for(items) if self._shape is None else self._shape[:2]
        images = [_resized(np.atleast_3d(image), size) for image in items]
        self._shape = self._shape or (*size, max(image.shape[2] for image in images))
        if self._shape[2] == 1:
            images = [image.mean(axis=2, keepdims=True) for image in images]
        # A grey image among coloured ones fills all their channels.
        rows = [np.broadcast_to(image, self._shape).ravel() for image in images]
        return np.array(rows, np.float64)

    def _size_for(self, items: Sequence[Any]) -> tuple[int, int]:
        height, width = items[0].shape[:2]
        small = self.size is None and height * width <= _KEPT_PIXELS
        if small and all(image.shape[:2] == (height, width) for image in items):
            return height, width
        return self.size or _SIDE, self.size or _SIDE


def _resized(image: Any, shape: tuple[int, int]) -> Any:
    from PIL import Image

    if image.shape[:2] == shape:
        return image
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(image, 2, 0))
    resized = (plane.resize(shape[::-1], Image.Resampling.BILINEAR) for plane in planes)
    return np.dstack([np.asarray(plane) for plane in resized])
