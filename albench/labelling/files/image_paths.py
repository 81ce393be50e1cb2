"""Recognises a pool's images under the addresses that an annotation tool gives them."""

import dataclasses
import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.encoding.images import SUFFIXES
from albench.data.formats.table import Table
from albench.data.guessing.cells import is_text
from albench.labelling.matching.matcher import listing
from albench.labelling.matching.spelling import as_text

#: What Label Studio puts before the name of an uploaded file, and before the path of a local one.
_PREFIX = re.compile(r"^(.*/)?upload/\d+/[0-9a-f]{8}-|^.*\?d=")


def with_pool_paths(table: Table, pool: Table, folder: Path) -> Table:
    """A table of labels, with the pool's name for its column of images and the pool's paths in it.

    Args:
        folder: Where the pool's paths start.
    """
    ours, theirs = _image_columns(pool), _image_columns(table)
    names, columns = list(table.names), list(table.columns)
    for position in ours:
        same = [at for at in theirs if names[at] == pool.names[position]]
        if not same and len(ours) == len(theirs) == 1 and pool.names[position] not in names:
            same = theirs if table.has_header and pool.has_header else []
        for at in same:
            paths, cells = (
                as_text(one).to_pylist() for one in (pool.column(position), columns[at])
            )
            found = _paths_meant(set(cells) - set(paths), paths, folder)
            names[at] = pool.names[position]
            columns[at] = pa.array([found.get(cell, cell) for cell in cells], pa.large_string())
    return dataclasses.replace(table, names=names, columns=columns) if ours else table


def _image_columns(table: Table) -> list[int]:
    heads = {at: cells[:20] for at, cells in enumerate(table.columns) if is_text(cells)}
    texts = {at: as_text(cells).to_pylist() for at, cells in heads.items()}
    return [at for at in texts if any(text.lower().endswith(SUFFIXES) for text in texts[at])]


def _paths_meant(addresses: set[str], paths: list[str], folder: Path) -> dict[str, str]:
    """The pool's path for each address that ends with one, or with which just one ends."""
    by_name, found = defaultdict(list), {}
    for path in dict.fromkeys(paths if addresses else []):
        by_name[_parts(path)[0]].append(path)
    for address in sorted(addresses):
        parts, fitting = _parts(unquote(address)), defaultdict(list)
        is_file = os.path.isfile(folder / address)  # noqa: PTH113  (It takes any text.)
        for path in by_name[parts[0]]:
            pairs = list(zip(parts, _parts(path), strict=False))
            is_other = is_file and (folder / address).resolve() != (folder / path).resolve()
            if all(one == other for one, other in pairs) and not is_other:
                fitting[len(pairs)].append(path)
        if len(best := fitting[max(fitting, default=0)]) > 1:
            raise InputError(
                f"the image {address!r} may be the pool's {listing(best, ' or ')}. Write the "
                "pool's path in its place."
            )
        found[address] = best[0] if best else address
    return found


def _parts(path: str) -> list[str]:
    """A file's name and then its folders, inside out, without what an upload takes out of them."""
    parts = _PREFIX.sub("", path.replace("\\", "/")).split("/")
    return [re.sub(r"[^-\w.]", "", part.replace(" ", "_")) for part in reversed(parts)]
