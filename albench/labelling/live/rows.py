"""A row of the pool as a person is to see it: a title, texts, images and further cells."""

import io
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from albench.contracts.errors import InputError
from albench.data.encoding.detection import image_in, kind_of
from albench.data.encoding.image_files import header_of, opened
from albench.data.encoding.images import Conversion, is_file, read_headers
from albench.data.formats.table import ROW_COLUMN, plain_name
from albench.data.reading import folder_of
from albench.labelling.files.pools import Pool
from albench.labelling.matching.spelling import as_text

Role = Literal["title", "text", "image", "cell"]

_TITLES = ("title", "primary title", "article title", "headline", "subject")
_SHOWN_BY_BROWSERS = ("PNG", "JPEG", "GIF", "WEBP")
#: So many rows show what a column holds, and so many cells of a matrix's row are shown.
_SAMPLE, _MOST_CELLS = 1000, 200
_HEADING_CELLS, _HEADING_LETTERS = 4, 100


class Column(NamedTuple):
    """A column ``is_detail`` if it is not a feature, as an ID is not."""

    position: int
    name: str
    role: Role
    is_detail: bool = False


class RowViewer:
    """Shows the rows of `Pool.whole`.

    Attributes:
        columns: All but that of the labels. A matrix has none, or one if its rows are images.
    """

    def __init__(self, pool: Pool) -> None:
        self.pool, table = pool, pool.whole
        kinds = {
            at: kind_of(cells[:_SAMPLE].to_pandas())
            for at, cells in enumerate(table.columns)
            if at not in pool.label_positions and table.names[at] != ROW_COLUMN
        }
        is_record = not {"text", "image"} & set(kinds.values())
        self.columns = [self._column(at, kind, is_record) for at, kind in kinds.items()]
        if table.unpack is not None and getattr(table.unpack(table.matrix[:1]), "ndim", 0) > 2:
            self.columns = [Column(0, "image", "image")]

    def _column(self, position: int, kind: str | None, is_record: bool) -> Column:
        name = self.pool.whole.names[position]
        is_detail = position in self.pool.ignored or position in self.pool.whole.metadata
        if kind == "image":
            return Column(position, name, "image")
        if plain_name(name) in _TITLES and not is_record:
            return Column(position, name, "title")
        role: Role = "text" if kind == "text" and not is_detail else "cell"
        return Column(position, name, role, is_detail)

    def cells(self, row: int) -> list[tuple[Column, str]]:
        """Each column with its text in a row. That of an image is empty: see `image`."""
        table = self.pool.whole
        if table.matrix is not None and not self.columns:
            part = table.matrix[[row]]
            numbers = np.ravel(part.toarray() if sparse.issparse(part) else part)
            shown = np.flatnonzero(numbers) if sparse.issparse(part) else range(len(numbers))
            return [
                (Column(at, table.names[at], "cell"), f"{numbers[at]:.6g}")
                for at in shown[:_MOST_CELLS]
                if at != self.pool.target
            ]
        return [(one, "" if one.role == "image" else self._text(row, one)) for one in self.columns]

    def heading(self, row: int) -> str:
        """The start of a row's title or text, or else its first cells. It may be empty."""
        for role in ("title", "text", "cell"):
            columns = [one for one in self.columns if one.role == role][:_HEADING_CELLS]
            if found := " · ".join(filter(None, (self._text(row, one) for one in columns))):
                return found[:_HEADING_LETTERS]
        return ""

    def _text(self, row: int, column: Column) -> str:
        return str(as_text(self.pool.whole.column(column.position).slice(row, 1))[0].as_py())

    def image(self, row: int, position: int) -> tuple[bytes, str]:
        """A file that any browser shows, and its media type, for a cell of a column of images."""
        table = self.pool.whole
        if position not in [one.position for one in self.columns if one.role == "image"]:
            raise InputError("that column holds no images.")
        if table.unpack is not None:
            return _as_png(table.unpack(table.matrix[[row]])[0])
        cell = image_in(table.column(position)[row].as_py())
        if isinstance(cell, str):
            cell = folder_of(self.pool.path) / Path(cell.strip()).expanduser()
        if not is_file(cell):
            return _as_png(np.asarray(cell))
        with opened(cell) as picture:
            if picture.format in _SHOWN_BY_BROWSERS and not header_of(picture).deep:
                content = cell if isinstance(cell, bytes) else cell.read_bytes()
                return content, f"image/{picture.format.lower()}"
        return _as_png(cell)


def _as_png(source: Any) -> tuple[bytes, str]:
    from PIL import Image

    if not is_file(source) and source.ndim == 3 and source.shape[2] > 4:
        source = np.moveaxis(source, 0, 2)  # PyTorch puts the channels first.
    pixels = Conversion.of([source], list(read_headers([source])), standard=True).apply(source)
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).save(file, "PNG")
    return file.getvalue(), "image/png"
