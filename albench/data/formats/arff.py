"""ARFF files, dense and sparse, as Weka reads them."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.features import check_shape
from albench.data.formats.attributes import Attribute, declared, tokens
from albench.data.formats.limits import check_filled, check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.text import ending, open_text, unzipped, write_like
from albench.data.guessing.tags import with_tag_columns
from albench.targets.reading import MULTI_LABEL

_NUMBERED = re.compile(rf"% {ROW_COLUMN} (\d{{1,18}})")
_MEKA = re.compile(r":.*?(?<!\w)-C\s+(-?\d{1,9})")

#: A value for each attribute or, in a sparse row, for some of their positions.
Values = list[Any] | dict[int, Any]


def read_arff(path: Path, options: ReadOptions) -> Table:
    check_text(path, bytes_per_byte=20)
    with open_text(path, options.encoding) as stream:
        whole = stream.read()
    check_shape(0, whole.count("@attribute") + whole.count("@ATTRIBUTE") - 1)
    text = io.StringIO(whole, newline="").readlines()
    attributes, start = _read_header(text)
    lines, rows, weights = [], [], set()
    for line, own in enumerate(text[start:], start + 1):
        if words := tokens(own):
            weighted = len(words) > 3 and words[-3] == "{" and words[-1] == "}"
            weights.add(words[-2] if weighted else "1")
            try:
                rows.append(_values(words[:-3] if weighted else words, attributes))
            except InputError as error:
                raise _at(line, error) from None
            lines.append(line)
    if not rows:
        raise InputError("it holds no rows.")

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        end = ending(text[0])
        own = (f"% {ROW_COLUMN} {row}{end}{text[lines[row] - 1].rstrip()}{end}" for row in rows)
        write_like(path, options.encoding, out, [*text[:start], *own])

    table = Table([attribute.name for attribute in attributes], write, lines=lines)
    numbered = [_NUMBERED.match(text[line - 2]) for line in lines]
    if all(numbered):
        table.row_numbers = pa.array([int(match[1]) for match in numbered if match])
    if len(weights) > 1:
        table.notes.append("its rows have weights, which are not used: each row counts once")
    numeric = all(one.stored_as in (pa.float64(), pa.int32()) for one in attributes)
    if numeric and isinstance(rows[0], dict):
        table.matrix = _sparse_matrix(rows, len(attributes))
        table.levels = {i: one.levels for i, one in enumerate(attributes) if one.levels}
    else:
        check_filled(len(rows), len(attributes), sum(map(len, rows)))
        columns = zip(*(_dense(row, attributes) for row in rows), strict=True)
        table.columns = [one.column(cells) for one, cells in zip(attributes, columns, strict=True)]
        table.declared_text = {i for i, one in enumerate(attributes) if one.parse is str}
    if options.target is not None:
        return table
    tags = _mulan_tags(path, table.names) or _meka_tags(text[:start], attributes)
    if tags and options.label_kind.is_multiple:
        return with_tag_columns(table, tags, options)
    if tags:
        table.why_no_target = (
            f"{len(tags)} of its attributes are tags. {MULTI_LABEL} Otherwise name one --target."
        )
    elif options.label_kind.is_multiple and not options.tag_separator:
        table.why_no_target = (
            "nothing says which of its attributes are tags. Put Mulan's XML file beside it under "
            "the same name, or give --target once for each tag."
        )
    return table


def _mulan_tags(path: Path, names: list[str]) -> list[int]:
    """The attributes that an XML file beside it names, as yeast.xml does for yeast-train.arff."""
    from xml.etree import ElementTree

    stem, places = unzipped(path).stem, {name: place for place, name in enumerate(names)}
    starts = (stem[: cut.start()] for cut in re.finditer(r"[-_.]|$", stem))
    beside = [file for start in starts if (file := path.parent / f"{start}.xml").is_file()]
    for file in [file for file in beside if b"<labels" in file.read_bytes()][-1:]:
        try:
            tags = [one.get("name", "") for one in ElementTree.parse(file).iterfind(".//{*}label")]
        except ElementTree.ParseError as error:
            raise InputError(f"{file.name}, which names its tags, is not XML ({error}).") from None
        for tag in (tag for tag in tags if tag not in places):
            raise InputError(
                f"{file.name} names the tag {tag!r}, which is not one of its attributes."
            )
        return sorted({places[tag] for tag in tags})
    return []


def _meka_tags(header: list[str], attributes: list[Attribute]) -> list[int]:
    """The first n attributes if the relation's name says ``-C n``, or with −n the last."""
    relation = next((line for line in header if line.lstrip().lower().startswith("@relation")), "")
    own, _, filters = relation.partition("weka.filters")
    # Weka keeps the old name when it moves attributes, and adds the filter to it.
    if not (found := _MEKA.search(own)) or re.search(r"\.(Remove|Reorder)-", filters):
        return []
    count, places = int(found[1]), list(range(len(attributes)))
    tags = places[:count] if count >= 0 else places[count:]
    return tags if len(tags) > 1 else []


def _read_header(text: list[str]) -> tuple[list[Attribute], int]:
    """The attributes, and the line of @data."""
    attributes: list[Attribute] = []
    for line, own in enumerate(text, 1):
        keyword, *words = tokens(own) or [""]
        if keyword.lower() == "@data" and attributes:
            return attributes, line
        if keyword.lower() == "@attribute":
            try:
                attributes.append(declared(words))
            except InputError as error:
                raise _at(line, error) from None
    raise InputError("it has no @attribute and @data lines, so it is not an ARFF file.")


def _values(words: list[str], attributes: list[Attribute]) -> Values:
    if words[0] != "{":
        if len(words) != len(attributes):
            raise InputError(f"it has {len(words)} values for {len(attributes)} attributes")
        return list(map(Attribute.value, attributes, words))
    if words[-1] != "}" or len(words) % 2:
        raise InputError("a sparse row is written as {index value, index value}")
    values = {}
    for index, word in zip(words[1:-1:2], words[2:-1:2], strict=True):
        position = int(index) if index.isdecimal() and len(index) < 10 else -1
        if not 0 <= position < len(attributes) or position in values:
            raise InputError(f"the index {index:.20} is repeated or is that of no attribute")
        values[position] = attributes[position].value(word)
    return values


def _dense(row: Values, attributes: list[Attribute]) -> list[Any]:
    if isinstance(row, list):
        return row
    return [row.get(position, one.omitted) for position, one in enumerate(attributes)]


def _sparse_matrix(rows: list[Values], width: int) -> Any:
    from scipy import sparse

    cells = [row if isinstance(row, dict) else dict(enumerate(row)) for row in rows]
    values = np.array([value for row in cells for value in row.values()], np.float64)
    positions = np.array([position for row in cells for position in row], np.intp)
    ends = np.cumsum([0, *map(len, cells)])
    return sparse.csr_array((values, positions, ends), (len(rows), width)).sorted_indices()


def _at(line: int, error: InputError) -> InputError:
    return InputError(f"line {line}: {error}. Fix that line.")
