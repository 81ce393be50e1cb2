"""Writes a pool's records as RIS, with the decisions as notes, for a reference manager."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import rispy  # type: ignore[import-untyped]

from albench.contracts.errors import InputError
from albench.data.formats.references import parser_and_lines
from albench.data.formats.table import plain_name
from albench.labelling.campaign.citations import NAMES
from albench.labelling.files.pools import Pool
from albench.labelling.files.writing import NamedColumns
from albench.labelling.matching.spelling import as_text

#: The values of each tag.
Record = dict[str, list[str]]

_NOTE, _OUR_NOTE = "N1", "albench "
#: These fields have a line for each of their values.
_LISTS = set(rispy.LIST_TYPE_TAGS) - {_NOTE}
_TAGS = {
    plain_name(name): tag
    for tag, name in rispy.TAG_KEY_MAPPING.items()
    if tag not in ("ER", "UK", "LB")
} | {name: tag for tag, names in NAMES.items() for name in names if name not in ("aid", "lid")}


class _Writer(rispy.RisWriter):  # type: ignore[misc]
    def set_header(self, count: int) -> str:
        """A record's number is not part of the format."""
        return ""


def is_ris(path: Path) -> bool:
    return path.suffix.lower() == ".ris"


def write_ris(pool: Pool, out: Path, columns: NamedColumns) -> None:
    """Write an export of all rows. Each cell of ``label`` and the later columns becomes a note."""
    if pool.table.matrix is not None:
        raise InputError("a matrix holds no references to write as RIS. Name a .csv file.")
    own = [name for name, _ in columns].index("label")
    records = _original(pool) or _from_columns(columns[:own])
    references = []
    for record, cells in zip(records, _rows(columns[own:]), strict=True):
        notes = [note for note in record[_NOTE] if not note.startswith(_OUR_NOTE)]
        record[_NOTE] = notes + [f"{_OUR_NOTE}{name}: {text}" for name, text in cells]
        kind = record.pop("TY", ["JOUR"])[0]
        references.append({"type_of_reference": kind, "unknown_tag": record})
    with out.open("w", encoding="utf-8", newline="\r\n") as file:
        rispy.dump(references, file, implementation=_Writer)


def _original(pool: Pool) -> list[Record]:
    """The pool's own records if it is a RIS file, since its table joins some of their tags."""
    if not pool.table.metadata or pool.table.lines is None:
        return []
    parser, text = parser_and_lines(pool.path, pool.options)
    if parser is not rispy.RisParser:
        return []
    lines, records = list(map(parser().parse_line, text)), []
    for start in pool.table.lines:
        record: Record = defaultdict(list)
        at, last = start - 1, "TY"
        while (tag := lines[at][0]) != "ER":
            value, at, last = lines[at][1], at + 1, tag or last
            if tag is None and last not in _LISTS:  # A long field goes on in this line.
                record[last][-1] = f"{record[last][-1]} {value}".strip()
            elif tag or value:
                record[last].append(value)
        records.append(record)
    return records


def _from_columns(columns: NamedColumns) -> Iterator[Record]:
    """A column that RIS has no tag for becomes a note."""
    for cells in _rows(columns):
        record: Record = defaultdict(list)
        for name, text in cells:
            tag = _TAGS.get(plain_name(name))
            if tag and tag in _LISTS:
                record[tag] += filter(None, map(str.strip, text.split("; ")))
            elif tag is None or (tag in record and tag != _NOTE):
                record[_NOTE].append(f"{name}: {text}")
            else:
                record[tag].append(text)
        yield record


def _rows(columns: NamedColumns) -> Iterator[list[tuple[str, str]]]:
    """Each row's filled cells with their names. A line break would start a field, so none stays."""
    names = [" ".join(name.split()) for name, _ in columns]
    for row in zip(*(as_text(cells).to_pylist() for _, cells in columns), strict=True):
        texts = (" ".join((text or "").split()) for text in row)
        yield [(name, text) for name, text in zip(names, texts, strict=True) if text]
