"""From a user's rows to features: which columns go through which encoder."""

import hashlib
import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from albench import defaults
from albench.contracts.encoder import learns
from albench.contracts.errors import InputError, suggest
from albench.contracts.originals import is_frame
from albench.data.encoding.blocks import Block, EncodedRows, NamedEncoder, identity_of
from albench.data.encoding.cache import cached_rows
from albench.data.encoding.choices import Choice, read_choices
from albench.data.encoding.detection import (
    Sequences,
    bare_items,
    boxed,
    has_lengths,
    is_array,
    kind_of,
    split_sequences,
)
from albench.data.encoding.images import Conversion, ImageStack, is_file
from albench.data.encoding.items import Items, read_items
from albench.data.encoding.layout import Layout
from albench.data.features import as_features, as_given, check_memory, check_shape, unmasked
from albench.data.streamed import StoredRows

#: Builds an encoder from a spec or a user's object.
Builder = Callable[[Any], NamedEncoder]
#: The names of the only column of items that came in no table.
_ITEMS, _SEQUENCES = "items", "sequences"

_NOUNS = {"text": "free text", "image": "images", "sequence": "sequences"}
#: About the most values that an encoder keeps of an image, for the estimate of its memory.
_USUAL_PIXELS = 64 * 64
_PRETRAINED = {"text": "sentence", "image": "image"}


@dataclass(frozen=True)
class Encoded:
    """The result of `encode`.

    Attributes:
        features: What `Preparation` takes. It has a ``shape``, and `take` picks its rows.
        given: The rows for a model that prepares its own input.
        notes: The choices that were made for the user.
        row_encoder: It encodes further rows in the same way.
    """

    features: Any
    given: Any
    notes: list[str]
    row_encoder: "RowEncoder"

    @property
    def encoders(self) -> dict[int, NamedEncoder]:
        return self.row_encoder.encoders


@dataclass(frozen=True)
class RowEncoder:
    """Encodes new rows as a pool was encoded, and guesses nothing. It holds no row, and pickles.

    Attributes:
        columns: The names of the pool's columns, or None if it was a matrix.
        encoders: Each encoded column's encoder, by the column's position.
        layout: The other columns, if there are any.
        conversions: How each encoded column's images are converted, if it has images.
    """

    columns: list[Any] | None
    encoders: dict[int, NamedEncoder]
    layout: Layout | None
    conversions: dict[int, Conversion | None] = field(default_factory=dict)

    def encode(self, X: Any, folder: Path = Path(), given: Any = None) -> Encoded:
        """Features to which the pool's fitted `Preparation` applies.

        Args:
            X: One row or more. A frame's columns are found by name, and any others are left out.
                Those of an array go by position. If the pool had only one column, to be encoded,
                a collection of texts, images or sequences will do.
            folder: Where the relative paths of images start.
            given: The rows as the user gave them, if ``X`` is a reader's cleaned copy.
        """
        X = self._pools_columns(X) if is_frame(X) else unmasked(X)
        if self.layout is not None and not self.encoders:
            features = self.layout.features(X)
            return Encoded(features, as_given(X, features) if given is None else given, [], self)
        frame = self._frame_of(X)
        blocks, read = _blocks(frame, self.encoders, folder, self.conversions)
        features = self.layout and self.layout.features(_others(frame, self.encoders))
        if given is None:
            # A model that prepares its own input may look for the pool's column names.
            named = not _is_bare(frame) and self.columns != list(range(frame.shape[1]))
            given = frame if named else rows_as_given(None, frame)
        rows = EncodedRows(features, blocks, len(frame))
        return Encoded(rows, _with_images(given, frame, read), [], self)

    def _pools_columns(self, frame: Any) -> Any:
        unnamed = ([_ITEMS], [_SEQUENCES], list(range(frame.shape[1])))
        if self.columns is None or self.columns in (*unnamed, list(frame.columns)):
            return frame
        if missing := [str(name) for name in self.columns if name not in frame.columns]:
            raise InputError(f"the rows lack the pool's columns {', '.join(missing[:20])}.")
        return frame[self.columns]

    def _frame_of(self, X: Any) -> Any:
        assert self.columns is not None
        if is_frame(X):
            frame = X.reset_index(drop=True)
        elif len(self.columns) == 1 and self.encoders and not isinstance(X, str | bytes):
            cells = split_sequences(*X) if has_lengths(X) else boxed(X)
            if self.encoders[0].encoder.reads == "text" and all(map(is_array, cells)):
                frame = pd.DataFrame(cells.tolist())
            else:
                frame = pd.DataFrame({0: pd.Series(cells, dtype=object)})
        else:
            table = np.asarray(X, object)
            frame = pd.DataFrame(table if table.ndim == 2 else None)
        if frame.shape[1] != len(self.columns) or not len(frame):
            raise InputError(
                f"give a list or a table of at least one row, with the pool's {len(self.columns)} "
                "columns."
            )
        return frame.set_axis(self.columns, axis=1)


def encode(X: Any, embed: Any, build: Builder, folder: Path = Path(), given: Any = None) -> Encoded:
    """Runs the encoders that do not learn, and leaves the others for `Preparation` to fit.

    Args:
        X: A frame, an array, a sparse matrix, or a collection of texts, images or sequences.
        embed: The user's choices, in any form that `read_choices` takes.
        build: It makes the encoders.
        folder: Where the relative paths of images start.
        given: The rows as the user gave them, if ``X`` is a reader's cleaned copy.
    """
    choices = read_choices(embed)
    frame = with_items(X, choices)
    if frame is None:
        features = X if isinstance(X, StoredRows) else as_features(X)
        if given is None:
            given = X if isinstance(X, StoredRows) else as_given(X, features)
        columns = list(X.columns) if is_frame(X) else None
        return Encoded(features, given, [], RowEncoder(columns, {}, Layout.of(X, features)))
    bare = _is_bare(frame)
    kinds = _kinds(frame, bare)
    chosen = _chosen(frame, choices, kinds, build, bare)
    notes = []
    for position, kind in kinds.items():
        if chosen.get(position) is None:
            named = build(defaults.ENCODERS[kind])
            notes += [] if position in chosen else [_notice(frame, position, kind, bare)]
            chosen[position] = named
    encoders = {at: one or build(defaults.ENCODERS["text"]) for at, one in sorted(chosen.items())}
    blocks, read = _blocks(frame, encoders, folder, {})
    conversions = {position: items.conversion for position, items in read.items()}
    others = _others(frame, encoders)
    ordinary = None if others is None else as_features(others)
    layout = None if others is None else Layout.of(others, ordinary)
    return Encoded(
        EncodedRows(ordinary, blocks, len(frame)),
        _with_images(rows_as_given(X, frame) if given is None else given, frame, read),
        notes,
        RowEncoder(list(frame.columns), encoders, layout, conversions),
    )


def _blocks(
    frame: Any,
    encoders: dict[int, NamedEncoder],
    folder: Path,
    conversions: dict[int, Conversion | None],
) -> tuple[list[Block], dict[int, Items]]:
    blocks, read = [], {}
    for position, named in encoders.items():
        cells = frame.iloc[:, position]
        try:
            read[position] = read_items(cells, named.encoder, folder, conversions.get(position))
        except InputError as error:
            where = "" if _is_bare(frame) else f"column {frame.columns[position]!r}, "
            raise InputError(f"{where}{error}") from None
        blocks.append(_block(str(frame.columns[position]), named, read[position]))
    return blocks, read


def _others(frame: Any, encoders: dict[int, NamedEncoder]) -> Any:
    """The columns that go to no encoder, or None if there are none."""
    positions = [position for position in range(frame.shape[1]) if position not in encoders]
    return frame.iloc[:, positions] if positions else None


def with_items(X: Any, choices: list[Choice]) -> Any:
    """``X`` as a frame if it has a column to encode, and otherwise None."""
    items = None if isinstance(X, StoredRows) else bare_items(X)
    if items is not None:
        name = _SEQUENCES if isinstance(X, Sequences) or has_lengths(X) else _ITEMS
        frame = pd.DataFrame({name: pd.Series(items, dtype=object)})
    elif is_frame(X):
        frame = X.reset_index(drop=True)
    elif hasattr(X, "toarray") or isinstance(X, StoredRows) or _is_numeric(X):
        if choices:
            raise InputError(
                "all its features are numbers, so it has no column to embed. Leave out --embed, or "
                "give it to the files that need it, as in file(PATH, embed=COL)."
            )
        return None
    elif np.ndim(table := np.asarray(X, object)) == 2:
        frame = pd.DataFrame(table)
    else:
        return None
    check_shape(*frame.shape)
    wanted = items is not None or choices or _kinds(frame, bare=False)
    return frame if wanted and frame.size else None


def rows_as_given(X: Any, frame: Any) -> Any:
    """A frame or an array stays as it is. Texts in any other collection become an array (n,)."""
    if is_frame(X) or isinstance(X, np.ndarray):
        return X
    if not _is_bare(frame):
        return frame.to_numpy()
    items = frame.iloc[:, 0].to_numpy()
    alike = all(map(is_array, items)) and len({np.shape(item) for item in items}) == 1
    return np.stack(items) if alike else items


def _is_bare(frame: Any) -> bool:
    """Whether the frame only wraps a collection of items that came without a table."""
    return frame.columns.tolist() in ([_ITEMS], [_SEQUENCES])


def _is_numeric(X: Any) -> bool:
    try:
        return bool(np.asarray(X).dtype.kind in "biuf")
    except ValueError:
        return False


def _kinds(frame: Any, bare: bool) -> dict[int, str]:
    """The kind of item in each column that has items. A bare list of strings is always text."""
    if bare and frame.columns[0] == _SEQUENCES and is_array(frame.iloc[0, 0]):
        return {0: "sequence"}
    columns = (column for _, column in frame.items())
    kinds = {at: kind for at, column in enumerate(columns) if (kind := kind_of(column))}
    if bare and not kinds and any(isinstance(cell, str) for cell in frame.iloc[:, 0]):
        return {0: "text"}
    return kinds


def _chosen(
    frame: Any, choices: list[Choice], kinds: dict[int, str], build: Builder, bare: bool
) -> dict[int, NamedEncoder | None]:
    """The encoders that the user named, by position. None stands for the default."""
    chosen: dict[int, NamedEncoder | None] = {}
    general = []
    for column, encoder in choices:
        position = None if column is None else _position(frame, column)
        if bare and column is not None and encoder is not None:
            position = 0  # The items have no name, so any will do.
        if position is not None:
            if position in chosen:
                raise InputError(f"the column {column!r} is given two encoders. Keep one.")
            chosen[position] = None if encoder is None else build(encoder)
        elif column is None:
            general.append(build(encoder))
        else:
            general.append(_encoder_named(column, encoder, frame, build))
    for named in general:
        reads = named.encoder.reads
        fitting = [0] if frame.shape[1] == 1 else [at for at in kinds if kinds[at] == reads]
        if not fitting:
            raise InputError(
                f"{named.spec} reads {_NOUNS[reads]}, and no column seems to hold any. Name the "
                "column, as in --embed COL=ENCODER."
            )
        chosen = dict.fromkeys(fitting, named) | chosen
    return chosen


def _encoder_named(word: Any, encoder: Any, frame: Any, build: Builder) -> NamedEncoder:
    """Builds the encoder that a lone word names, given that no column has that name."""
    hint = suggest(str(word), map(str, frame.columns))
    if encoder is not None:
        raise InputError(f"there is no feature column {word!r} to embed. {hint}")
    try:
        return build(str(word))
    except InputError as error:
        raise InputError(
            f"{word!r} is not a feature column to embed. {hint} Nor is it an encoder: {error}"
        ) from None


def _position(frame: Any, column: str | int) -> int | None:
    found = [at for at, name in enumerate(frame.columns) if name == column]
    found = found or [at for at, name in enumerate(frame.columns) if str(name) == str(column)]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {column!r}. Rename one.")
    if not found and isinstance(column, int) and 0 <= column < frame.shape[1]:
        return column
    return found[0] if found else None


def _notice(frame: Any, position: int, kind: str, bare: bool) -> str:
    name, spec = str(frame.columns[position]), defaults.ENCODERS[kind]
    subject = "the rows are" if bare else f"column {name!r} holds"
    told = f"{subject} {_NOUNS[kind]}, encoded by {spec}"
    if kind not in _PRETRAINED:
        return told
    flag = _PRETRAINED[kind] if bare else shlex.quote(f"{name}={_PRETRAINED[kind]}")
    told += f". For a pretrained model, pass --embed {flag}"
    if kind == "text" and not bare:
        told += f"; for categories, --text {shlex.quote(name)}"
    if kind == "image" and _may_be_sequences(frame.iloc[:, position]):
        told += ". If they are sequences, give each as (steps, channels), with --embed hmm"
    return told


def _may_be_sequences(cells: Any) -> bool:
    """Whether they are matrices that differ only in width, as aeon's (channels, steps) do."""
    shapes = {getattr(cell, "shape", ()) for cell in cells}
    heights = {shape[:-1] for shape in shapes}
    return len(shapes) > 1 and len(heights) == 1 and len(heights.pop()) == 1


def _block(name: str, named: NamedEncoder, items: Items) -> Block:
    digests, revision = items.digests(), named.attempt("model_revision")
    key = identity_of(named.spec, named.code, revision)
    identity = identity_of(key, hashlib.sha256(b"".join(digests)).hexdigest())
    if (conversion := items.conversion) and conversion.alters:
        identity = identity_of(identity, conversion)
    scaling = named.encoder.scaling
    if learns(named.encoder):
        return Block(name, named.spec, scaling, items, named, identity)
    if revision is None:
        if conversion:
            check_memory(24.0 * len(items) * min(math.prod(conversion.shape), _USUAL_PIXELS))
        rows = named.encode(items)
    else:
        rows = cached_rows(named, _cache_key(named, revision, conversion), items, digests)
    return Block(name, named.spec, scaling, rows, None, identity)


def _cache_key(named: NamedEncoder, revision: str, conversion: Conversion | None) -> str | None:
    """None if the encoder's code cannot be identified, so that its rows must not be kept."""
    if named.sources is None:
        return None
    kind = type(named.encoder)
    # A built-in's revision covers all that decides its rows, however its spec is spelt.
    built_in = kind.__module__.startswith("albench_plugins.")
    encoder = kind.__name__ if built_in else (named.spec, named.code)
    images = conversion and (conversion.levels, conversion.arrays)
    return identity_of("checksummed", encoder, revision, named.sources, images)


def _with_images(given: Any, frame: Any, read: dict[int, Items]) -> Any:
    """The given rows, with image files as pixels or, beside other columns, as absolute paths."""
    first = read.get(0)
    if frame.shape[1] == 1 and first and first.conversion and is_file(first.values[0]):
        return ImageStack(first.values, first.conversion)
    files = {at: one.values for at, one in read.items() if isinstance(one.values[0], Path)}
    if files and is_frame(given):
        given = given.copy()
        for position, paths in files.items():
            given.isetitem(position, [str(path) for path in paths])
    return given
