"""Exports of literature databases: RIS, and the tagged formats of PubMed and Web of Science."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import rispy  # type: ignore[import-untyped]

from albench.contracts.errors import InputError
from albench.data.formats.limits import check_filled, check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.formats.text import csv_writer, open_text

#: The line with which an export starts.
FIRST_LINE = re.compile(r"TY  - |PMID- |FN (Clarivate|Thomson|ISI)")
_FEATURES = ("title", "abstract", "keywords")


class _PubMedParser(rispy.RisParser):  # type: ignore[misc]
    """Tags have up to four letters, and an empty line ends a record."""

    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        return (line[:4].strip() or None, line[6:].strip()) if line else (self.END_TAG, "")


#: Each format's parser, and the names of its tags' columns. Any other column is named by its tag.
_NAMES: dict[Any, dict[str, str]] = {
    _PubMedParser: {"TI": "title", "BTI": "title", "AB": "abstract", "AU": "authors"}
    | {"OT": "keywords", "MH": "keywords"},
    # EndNote's LB is not a class, so it must not be called "label".
    rispy.RisParser: rispy.TAG_KEY_MAPPING | {"T1": "title", "N2": "abstract", "LB": "LB"},
    rispy.WokParser: rispy.WokParser.DEFAULT_MAPPING | {"TI": "title", "DE": "keywords"},
}


def parser_and_lines(path: Path, options: ReadOptions) -> tuple[Any, list[str]]:
    """The class of the parser that a file needs, and the file's lines."""
    check_text(path, bytes_per_byte=10)
    with open_text(path, options.encoding) as stream:
        # Exports that were joined into one file have a byte order mark where each begins.
        text = [line.lstrip("\ufeff").rstrip() for line in stream]
    for parser in _NAMES:
        if any(tag == parser.START_TAG for tag, _ in map(parser().parse_line, text)):
            return parser, text
    raise InputError("it holds no record. Export it again as RIS.")


def read_references(path: Path, options: ReadOptions) -> Table:
    """A row for each record. Only its title, abstract and keywords are features."""
    parser, text = parser_and_lines(path, options)
    tags = list(map(parser().parse_line, text))
    starts = [line for line, (tag, _) in enumerate(tags, 1) if tag == parser.START_TAG]
    # Every tag is read as a list, since rispy otherwise keeps only the first of a repeated tag.
    own = {tag: tag for tag, _ in tags}
    reader = parser(mapping=own, list_tags=own, delimiter_tags_mapping={})
    records = reader.parse_lines(iter([*text, ""]))
    if len(records) != len(starts):
        raise InputError(
            f"{len(starts):,} records begin in it, and {len(records):,} end. Export it again."
        )
    check_filled(len(records), len(own), sum(map(len, records)))
    rows = [_cells(record, _NAMES[parser]) for record in records]
    found = dict.fromkeys(name for row in rows for name in row)
    names = sorted(found, key=lambda name: (*_FEATURES, name).index(name))
    columns = [pa.array([row.get(name) for row in rows], pa.large_string()) for name in names]
    return Table(
        names,
        csv_writer(names, columns),
        columns,
        lines=starts,
        declared_text=set(range(len(names))),
        metadata={position for position, name in enumerate(names) if name not in _FEATURES},
        why_no_target="references have no labels. Name a column of them with --target.",
    )


def _cells(record: dict[str, Any], names: dict[str, str]) -> dict[str, str]:
    """The lines of a title or an abstract are joined by spaces, and all others by semicolons."""
    parts: dict[str, list[str]] = {}
    for tag, lines in record.items():
        name, lines = names.get(tag, tag), [lines] if isinstance(lines, str) else lines
        separator = " " if name in ("title", "abstract") else "; "
        if text := separator.join(filter(None, lines)):
            parts.setdefault(name, []).append(text)
    return {name: "; ".join(dict.fromkeys(texts)) for name, texts in parts.items()}
