"""A column's images, converted alike. A file is decoded only when its pixels are needed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.encoding.image_files import FREE_BYTES, MAX_RATIO, Header, header_of, load, opened
from albench.data.features import check_memory

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_LARGEST_SIDE = 224
_USUAL_WHITES = (1.0, 255.0, 65535.0)


@dataclass(frozen=True)
class Levels:
    """The values that stand for black, white and opaque in images that are not 8-bit."""

    black: float
    white: float
    opaque: float

    @classmethod
    def of(cls, images: Iterable[Any]) -> "Levels":
        """One range for all, so that a darker picture stays darker.

        It is a usual range if the values fill an eighth of one, and otherwise their own.
        """
        low, high, alpha = math.inf, -math.inf, 0.0
        for pixels in images:
            colours, opacity = _split(pixels)
            finite = colours[np.isfinite(colours)]
            if finite.size:
                low, high = min(low, float(finite.min())), max(high, float(finite.max()))
            alpha = alpha if opacity is None else max(alpha, float(opacity.max()))
        opaque = next((white for white in _USUAL_WHITES if alpha <= white), alpha)
        for white in _USUAL_WHITES:
            if low >= 0 and high <= white and (high - low >= white / 8 or high <= low):
                return cls(0.0, white, opaque)
        return cls(low, high if high > low else low + 1, opaque)


@dataclass(frozen=True)
class Conversion:
    """How the images of a column become opaque and share one range of values.

    Attributes:
        levels: Those of the images that are not 8-bit, if there are any.
        white: The value that white then has in them.
        arrays: Whether arrays are converted, as files always are.
        shape: The one shape in which a model on raw images gets the files.
        alters: Whether an image is rescaled, put on a background, or resized to that shape.
    """

    levels: Levels | None
    white: float
    arrays: bool
    shape: tuple[int, ...]
    alters: bool

    @classmethod
    def of(cls, sources: Sequence[Any], headers: list[Header], standard: bool) -> "Conversion":
        """The conversion for a pool. ``standard`` is the encoder's ``standard_images``."""
        arrays = standard or len({header[1:] for header in headers}) > 1
        pairs = [pair for pair in zip(sources, headers, strict=True) if arrays or is_file(pair[0])]
        deep = [source for source, header in pairs if header.deep]
        sizes = [header.shape[:2] for header in headers]
        side = min(_LARGEST_SIDE, int(np.median(np.min(sizes, axis=1))))
        size = sizes[0] if len(set(sizes)) == 1 else (side, side)
        return cls(
            Levels.of(map(_pixels_of, deep)) if deep else None,
            1.0 if standard else 255.0,
            arrays,
            (*size, *max(header.shape[2:] for header in headers)),
            any(one.deep or one.transparent or one.shape[:2] != size for _, one in pairs),
        )

    def apply(self, source: Any) -> Any:
        """8-bit images stay 8-bit, and the others become float32."""
        pixels = _pixels_of(source)
        if not (self.arrays or is_file(source)):
            return pixels
        (colours, opacity), white, opaque = _split(pixels), 255.0, 255.0
        if pixels.dtype != np.uint8:
            levels, white = self.levels or Levels.of([pixels]), self.white
            exact, opaque = np.result_type(colours, np.float32), levels.opaque
            colours = np.subtract(colours, levels.black, dtype=exact)
            colours *= white / (levels.white - levels.black)
            colours = colours.astype(np.float32, copy=False)
            np.nan_to_num(colours, copy=False, posinf=white, neginf=0)
        return colours if opacity is None else _on_background(colours, opacity, opaque, white)


def is_file(source: Any) -> bool:
    return isinstance(source, Path | bytes)


def _pixels_of(source: Any) -> Any:
    return load(source) if is_file(source) else source


def _split(pixels: Any) -> tuple[Any, Any]:
    """The colours, and the last of two or four channels, which is the opacity, or else None."""
    if pixels.shape[2:] in ((2,), (4,)):
        return pixels[..., :-1], pixels[..., -1]
    return pixels, None


def _on_background(colours: Any, opacity: Any, opaque: float, white: float) -> Any:
    """The background is a grey gradient, since a plain one would hide shapes of its own colour."""
    background = np.linspace(white / 4, white * 3 / 4, len(colours), dtype=np.float32)[:, None]
    share, result = np.divide(opacity, opaque, dtype=np.float32), np.empty_like(colours)
    for channel in range(colours.shape[2]):
        plane = colours[..., channel] - background
        plane *= share
        plane += background
        result[..., channel] = np.rint(plane, out=plane) if result.dtype == np.uint8 else plane
    return result


def read_headers(sources: Iterable[Any]) -> Iterator[Header]:
    """Raises InputError as soon as the files pass a limit, before any is decoded."""
    allowance = FREE_BYTES
    for source in sources:
        if not is_file(source):
            colours, opacity = _split(source)
            yield Header(colours.shape, source.dtype != np.uint8, opacity is not None)
            continue
        with opened(source) as picture:
            header = header_of(picture)
        stored = len(source) if isinstance(source, bytes) else source.stat().st_size
        allowance += MAX_RATIO * stored - math.prod(header.shape)
        if allowance < 0:
            raise InputError(
                f"the images unpack to more than the limit of {FREE_BYTES / 1e9:g} GB plus "
                f"{MAX_RATIO} times the size of their files. Save them with fewer pixels."
            )
        yield header


class Images(Sequence[Any]):
    """Images as an encoder reads them. A file is decoded at each access, and not kept."""

    def __init__(self, sources: Sequence[Any], conversion: Conversion | None) -> None:
        self._sources, self._conversion = sources, conversion

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, position: Any) -> Any:
        source = self._sources[position]
        if isinstance(position, slice):
            return Images(source, self._conversion)
        return source if self._conversion is None else self._conversion.apply(source)


class ImageStack:
    """Image files as a model on raw images reads them: indexing by rows gives one array.

    It is 8-bit if all the files are, and otherwise holds floats from 0 to 1. Files of several sizes
    are resized to squares of one size, and grey ones among coloured ones get three channels.
    """

    def __init__(self, sources: Any, conversion: Conversion) -> None:
        self._sources, self._conversion = sources, conversion

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self._sources), *self._conversion.shape)

    def __getitem__(self, rows: Ints) -> Any:
        from PIL import Image

        conversion, (height, width, *channels) = self._conversion, self._conversion.shape
        dtype = np.dtype(np.float32 if conversion.levels else np.uint8)
        check_memory(float(dtype.itemsize * len(rows) * math.prod(conversion.shape)))
        stack = np.empty((len(rows), *conversion.shape), dtype)
        for row, pixels in enumerate(Images(self._sources[rows], conversion)):
            white = 255 if pixels.dtype == np.uint8 else conversion.white
            planes = map(Image.fromarray, np.moveaxis(np.atleast_3d(pixels), 2, 0))
            pixels = np.dstack([np.asarray(plane.resize((width, height))) for plane in planes])
            pixels = pixels if channels else pixels.mean(axis=2)
            stack[row] = pixels / white if conversion.levels else pixels * (255 / white)
        return stack
