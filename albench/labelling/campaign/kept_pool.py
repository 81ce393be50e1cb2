"""The campaign's own copy of its pool, from which it can predict once the pool has gone.

A model's preparation is fitted to the whole pool. So the files themselves are kept, and not a
model, which no safe format could hold. Where it can be, the copy is a hard link that takes no room.
"""

import json
import logging
import os
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from albench.data.encoding.images import SUFFIXES
from albench.data.formats.files import unzipped
from albench.data.reading import folder_of
from albench.labelling.campaign.row_keys import feature_columns
from albench.labelling.files.pools import Pool

#: It is hidden, so that it is not read as a part of a folder of images in which the campaign lies.
FOLDER = ".kept-pool"
_INDEX = f"{FOLDER}/index.json"


def keep_pool(folder: Path, pool: Pool) -> None:
    """Bring the copy up to date. Images with absolute paths stay where they are."""
    path, index = pool.path.absolute(), folder / _INDEX
    stamp = [str(path), len(pool.table), path.stat().st_size, path.stat().st_mtime_ns]
    is_the_copy = (folder / FOLDER).resolve() in path.resolve().parents
    if is_the_copy or (_index(folder).get("stamp") == stamp and kept_pool(folder)):
        return
    images = {Path(os.path.normpath(folder_of(path) / image)) for image in _images(pool)}
    labels = unzipped(path).with_suffix(".label")
    # Unlike Path.is_file, this takes a text that is too long for a file's name.
    files = list(filter(os.path.isfile, {path, labels, *images}))
    base = Path(os.path.commonpath([path.parent, *files]))
    shutil.rmtree(folder / FOLDER, ignore_errors=True)
    try:
        for file in files:
            _link_or_copy(file, folder / FOLDER / "files" / file.relative_to(base))
        place = Path("files", path.relative_to(base)).as_posix()
        index.write_text(json.dumps({"stamp": stamp, "pool": place}))
    except OSError as error:
        shutil.rmtree(folder / FOLDER, ignore_errors=True)
        logging.getLogger("albench").warning(
            "no copy of the pool could be kept (%s), so predict will need the pool itself", error
        )


def kept_pool(folder: Path) -> Path | None:
    """Where the copy is, if there is one."""
    place = _index(folder).get("pool")
    return folder / FOLDER / place if place and (folder / FOLDER / place).exists() else None


def _index(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _INDEX).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _images(pool: Pool) -> list[str]:
    """The relative paths of images in the pool's cells."""
    ending, found = "|".join(f"\\{suffix}$" for suffix in SUFFIXES), []
    for cells in map(pool.table.column, feature_columns(pool).values()):
        if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
            is_image = pc.match_substring_regex(cells, ending, ignore_case=True)
            found += cells.filter(is_image).to_pylist()
    return [cell for cell in found if not Path(cell).is_absolute()]


def _link_or_copy(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        copy.hardlink_to(file.resolve())
    except OSError:
        shutil.copyfile(file, copy)
