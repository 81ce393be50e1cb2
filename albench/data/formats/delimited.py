"""CSV and its relatives. Chosen rows are written back as the very lines that were read."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.features import check_memory, check_shape
from albench.data.formats.formulas import unescaped
from albench.data.formats.grid import Row, filled, read_grid
from albench.data.formats.limits import check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.plain_rows import measured_columns, plain_columns
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.text import ending, open_text, unzipped, write_like
from albench.data.guessing.layout import HEAD, usual_width

# Of two that fit equally well, the earlier wins: with decimal commas, a comma fits by accident.
_DELIMITERS = "\t;,| "
#: It stands for the delimiter of a file in which each line is one text, whatever commas it has.
_NO_DELIMITER = "\x1f"
_BLIND_TO_SPELLINGS = {
    "target",
    "drop",
    "keep",
    "task",
    "encoding",
    "delimiter",
    "header",
    "skip_rows",
}
_LONGEST_CELL = 2**31 - 1
#: A cell between tabs that starts with a quote, but is no quoted cell.
_STRAY_QUOTE = re.compile(r'(?:^|\t) *"(?![^"\t]*(?:""[^"\t]*)*" *(?:\t|\r?$))')


@dataclass(frozen=True)
class _Dialect:
    """Where cells are not ``quoted``, a quote is a character like any other."""

    delimiter: str
    quoted: bool = True


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_long_cells()
def read_delimited(path: Path, options: ReadOptions, keep_spellings: bool = True) -> Table:
    """Without ``keep_spellings``, features that are plain fractions may come as floats."""
    count = check_text(path, bytes_per_byte=4, header_lines=1)
    dialect = _find_dialect(path, options)
    first = next(filled(_rows(path, dialect, options), options), (0, []))
    check_memory(40.0 * count * len(first[1]))
    delimiter = "," if dialect.delimiter == _NO_DELIMITER else dialect.delimiter

    @_long_cells()
    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        assert table.lines is not None
        wanted = [(ROW_COLUMN, header, new_column)] if header else []
        wanted += [(str(row), table.lines[row], "") for row in rows]
        starts, raw = {line for _, line, _ in wanted}, {}
        for line, cells, text in _records(path, dialect, options):
            if line in starts:
                raw[line] = "".join(text)
                if delimiter != dialect.delimiter and re.search('[",]', raw[line]):
                    raw[line] = _quoted(cells[0]) + ending(raw[line])
        newline = ending(raw[min(raw)]) or "\n"
        lines = []
        for number, line, added in wanted:
            own = raw[line].rstrip("\r\n")
            if new_column is not None:
                plain = (
                    not added or added.isidentifier() or (delimiter == "\t" and not dialect.quoted)
                )
                own += delimiter + ((added or "") if plain else _quoted(added or ""))
            lines.append(f"{number}{delimiter}{own}{newline}")
        write_like(path, options.encoding, out, lines)

    def at_once(named: Table, body: list[Row], width: int) -> list[pa.Array] | None:
        def split(floats: set[int]) -> list[pa.Array] | None:
            with open_text(path, options.encoding) as stream:
                line = body[0][0]
                return plain_columns(stream, dialect.delimiter, dialect.quoted, line, width, floats)

        floats = set() if keep_spellings or delimiter == ";" else _floats(named, body, options)
        return (split(floats) if floats else None) or split(set())

    joined: list[int] = []
    table, header = read_grid(_rows(path, dialect, options, joined), options, write, at_once)
    table.names = unescaped(pa.array(table.names)).to_pylist()
    table.parsed = {at for at, column in enumerate(table.columns) if column.type == pa.float64()}
    table.columns = [
        one if at in table.parsed else unescaped(one) for at, one in enumerate(table.columns)
    ]
    table.delimiter = delimiter
    if joined:
        table.notes.append(
            f"a quote on line {joined[0]} joins lines that each look like a row. If they are rows, "
            "remove the quote"
        )
    return table


def _floats(named: Table, body: list[Row], options: ReadOptions) -> set[int]:
    """The columns that Arrow may read as numbers, since no option or guess needs their text."""
    targets = options.targets or ([] if options.drop else [-1])
    first = body[0][1]
    # Empty columns at the edges are left out later, which would renumber the others.
    if options.given().keys() - _BLIND_TO_SPELLINGS or not (first[0].strip() and first[-1].strip()):
        return set()
    try:
        labels = {named.find(target) for target in targets}
    except InputError:
        return set()
    return measured_columns([cells for _, cells in body[:200]]) - labels if labels else set()


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _rows(
    path: Path, dialect: _Dialect, options: ReadOptions, joined: list[int] | None = None
) -> Iterator[Row]:
    """``joined`` receives the start of each row whose lines could all be rows themselves."""
    for start, cells, text in _records(path, dialect, options):
        if len(text) > 1 and len(cells) > 1 and joined is not None:
            counts = {line.count(dialect.delimiter) + 1 for line in text}
            joined += [start] if counts == {len(cells)} else []
        yield start, cells


def _records(
    path: Path, dialect: _Dialect, options: ReadOptions
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each record's first line number, its cells, and its lines as they stand."""
    text: list[str] = []

    def lines() -> Iterator[str]:
        spaced = dialect.delimiter == " "
        with open_text(path, options.encoding) as stream:
            for line in stream:
                text.append(line)
                yield line.strip() + "\n" if spaced else line

    form: dict[str, Any] = {
        "delimiter": dialect.delimiter,
        "quoting": csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        "skipinitialspace": True,
    }
    start = 1
    try:
        for cells in csv.reader(lines(), **form):
            if len(text) > 1:
                # An unclosed quote would swallow the rows after it.
                list(csv.reader(text, strict=True, **form))
            yield start, cells, text
            start, text = start + len(text), []
    except csv.Error as error:
        raise InputError(
            f"the row at line {start} cannot be read ({error}). Check that its quotes are closed."
        ) from None


def _has_stray_quotes(path: Path, options: ReadOptions) -> bool:
    """Whether each line is a row between tabs, and some quote in them quotes no cell.

    Many programs write tab-separated text without quoting. A cell that is truly quoted over
    several lines leaves them with too few tabs.
    """
    with open_text(path, options.encoding) as stream:
        lines = filter(str.strip, islice(stream, options.skip_rows, None))
        head = list(dropwhile(lambda line: "\t" not in line, islice(lines, HEAD)))
        if not head:
            return False
        tabs, stray = head[0].count("\t"), False
        for line in chain(head, lines):
            if line.count("\t") != tabs:
                return False
            stray = stray or ('"' in line and _STRAY_QUOTE.search(line) is not None)
    return stray


def _find_dialect(path: Path, options: ReadOptions) -> _Dialect:
    """With the delimiter that gives most of the first rows one length of at least two cells."""
    with open_text(path, options.encoding) as stream:
        first = next(filter(str.strip, islice(stream, options.skip_rows, None)), "")
        text = first + stream.read(10_000)
    check_shape(0, max(len(first.split()) - 1, *map(first.count, _DELIMITERS.strip(" "))))
    tabs = _Dialect("\t", quoted=not _has_stray_quotes(path, options))
    dialects = [tabs if one == "\t" else _Dialect(one) for one in options.separator or _DELIMITERS]
    if options.separator:
        return dialects[0]
    fits: dict[_Dialect, float] = {}
    for dialect in dialects:
        head: list[list[str]] = []
        # A dialect is judged by the rows before a fault. If it wins, the fault is met again.
        with suppress(InputError):
            for _, cells in islice(filled(_rows(path, dialect, options), options), HEAD):
                head.append(cells)
        width, share = usual_width(head) if head else (0, 0.0)
        unrivalled = max(fits.values(), default=0) < min(0.5, share)
        if width > 1 and (dialect.delimiter != " " or (unrivalled and _are_values(head))):
            fits[dialect] = share
    is_txt = unzipped(path).suffix.lower() == ".txt"
    if is_txt and ", " in text and fits.get(_Dialect(","), 1) < 0.8:
        del fits[_Dialect(",")]  # These are the commas of sentences.
    if fits or _names_columns(first):
        return max(fits, key=lambda dialect: fits[dialect], default=_Dialect(","))
    return _Dialect(_NO_DELIMITER, quoted=not is_txt)


def _are_values(rows: list[list[str]]) -> bool:
    """Whether the pieces between spaces are cells, and not words or a vector's numbers."""
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row[:100]]
    values = sum(cell == "?" or any(map(str.isdigit, cell)) for cell in cells)
    # One word above longer rows is more likely the name of a column of texts than a title.
    needed = len(cells) if len(rows[0]) == 1 else len(cells) / 2
    return values >= needed and not rows[-1][0].startswith(("[", "array("))


def _names_columns(line: str) -> bool:
    """Whether a line is like text,label, so that rows of one cell below it are too short."""
    return re.fullmatch(r"[^\s,]+(,[^\s,]+)+\s*", line) is not None and line.isascii()
