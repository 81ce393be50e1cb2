"""Opens images, from a path or from a file's bytes, and decodes them without loss."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from albench.contracts.errors import InputError

MAX_PIXELS = 64_000_000
#: All images together may unpack to so many bytes, plus so many times the size of their files.
FREE_BYTES, MAX_RATIO = 2_000_000_000, 500

_TOO_LARGE = f"it has more than the limit of {MAX_PIXELS:,} pixels"
_ORIENTATION = 0x0112


class Header(NamedTuple):
    """What is known of an image without its pixels.

    Attributes:
        shape: (h, w) if it is grey, and otherwise (h, w, channels). Transparency does not count.
        deep: Whether its values are other than whole numbers of 8 bits.
    """

    shape: tuple[int, ...]
    deep: bool
    transparent: bool


def unreadable(source: Path | bytes, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or str(error).partition(" <_io")[0]
    name = source if isinstance(source, Path) else f"of {len(source):,} bytes"
    return InputError(f"the image {name} cannot be read ({cause}). Replace it or remove it.")


def _open(source: Path | bytes) -> Any:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(source if isinstance(source, Path) else io.BytesIO(source))
    except Image.DecompressionBombError:
        raise ValueError(_TOO_LARGE) from None


def is_image_file(cell: Any) -> bool:
    """Whether it is the bytes of an image file. One that is too large is refused later."""
    try:
        return isinstance(cell, bytes) and bool(_open(cell))
    except (OSError, ValueError) as error:
        return error.args == (_TOO_LARGE,)


@contextmanager
def opened(source: Path | bytes) -> Iterator[Any]:
    try:
        with _open(source) as picture:
            yield picture
    except (OSError, ValueError, SyntaxError) as error:
        raise unreadable(source, error) from None


def header_of(picture: Any) -> Header:
    """Raises ValueError if one of Pillow's images is too large to decode."""
    from PIL import Image

    if picture.width * picture.height > MAX_PIXELS:
        raise ValueError(_TOO_LARGE)
    # PNG's own method would decode the pixels, and the size of a TIFF file is upright already.
    turned = picture.format != "TIFF" and Image.Image.getexif(picture).get(_ORIENTATION, 1)
    size = picture.size if turned in (5, 6, 7, 8) else picture.size[::-1]
    wide = picture.mode.startswith(("I", "F"))
    transparent = picture.has_transparency_data and not wide
    grey = wide or (picture.mode in ("1", "L") and not transparent)
    return Header(size if grey else (*size, 3), wide or _is_deep_colour(picture), transparent)


def decode(picture: Any) -> Any:
    """One of Pillow's images, upright and in its own numbers: (h, w), or RGB, or RGBA."""
    from PIL import ImageOps

    header = header_of(picture)
    picture.load()  # This turns a TIFF file. A picture is copied only if it must change.
    if picture.getexif().get(_ORIENTATION, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    grey = picture.mode if header.deep else "L"
    mode = grey if len(header.shape) == 2 else "RGBA" if header.transparent else "RGB"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def load(source: Path | bytes) -> Any:
    """A file's pixels, as `decode` gives them."""
    with opened(source) as picture:
        deep_colour, pixels = _is_deep_colour(picture), decode(picture)
    if not deep_colour:
        return pixels
    # Pillow keeps only the high byte of 16-bit colours. In the other byte order it keeps the low.
    with opened(source) as picture:
        layout = _layout_of(picture.tile[0])
        other = layout[:-1] + ("L" if layout.endswith("B") else "B")
        other = "RGBA" if layout == "LA;16B" else other
        picture.tile = [
            tile._replace(args=other if isinstance(tile.args, str) else (other, *tile.args[1:]))
            for tile in picture.tile
        ]
        low = decode(picture)
    return pixels * np.uint16(256) + (low[..., [1, 1, 1, 3]] if other == "RGBA" else low)


def _layout_of(tile: Any) -> str:
    """The layout of the pixels in the file, which Pillow calls the raw mode."""
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _is_deep_colour(picture: Any) -> bool:
    layouts = map(_layout_of, getattr(picture, "tile", ())[:1])
    return any(one.endswith((";16B", ";16L", ";16N")) for one in layouts) and "RGB" in picture.mode
