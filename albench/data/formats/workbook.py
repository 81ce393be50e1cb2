"""Excel workbooks."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.data.formats.grid import read_grid
from albench.data.formats.limits import check_archive, check_filled
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.typed import number_spellings, of_one_type, spelt, types_in

_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"}
_TEXT_FORMAT = "@"
#: How many rows are looked at to tell whether a column is formatted as text.
_FORMATTED_ROWS = 30
#: Up to this many cells are not part of the table if they lie apart from it.
_STRAY_CELLS = 5
_FAR_ROWS, _FAR_COLUMNS = 100, 20

#: The values in each row that has any, by the row's number from 1 and the column's from 0.
Cells = dict[int, dict[int, Any]]


def read_workbook(path: Path, options: ReadOptions) -> Table:
    check_archive(path, bytes_per_byte=6)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        assert table.lines is not None
        wanted = [(ROW_COLUMN, header, new_column)] if header else []
        _write(path, name, width, out, [*wanted, *((int(r), table.lines[r], None) for r in rows)])

    with closing(_open(path, computed=True)) as book:
        wanted = _wanted_sheets(book, options.sheet)
        sheets = {name: _cells(book[name]) for name in wanted}
        name = _main_sheet({name: cells for name, (cells, _) in sheets.items()})
        cells, strays = _without_strays(sheets[name][0])
        width = max((max(row) + 1 for row in cells.values()), default=0)
        check_filled(len(cells), width, sum(map(len, cells.values())))
        rows = {line: [*map(row.get, range(width))] for line, row in cells.items()}
        grid = ((line, [spelt(value) or "" for value in row]) for line, row in rows.items())
        table, header = read_grid(grid, options, write)
        _restore_types(table, rows, header, book[name])
    if last_gap := sheets[name][1]:
        _check_computed(path, name, min(last_gap, max(cells) + _FAR_ROWS))
    if strays:
        table.notes.append(f"what lies outside the table is not read: {', '.join(strays[:8])}")
    if len(sheets) > 1:
        table.notes.append(f"the sheet {name!r} was read, being the largest; see --sheet")
    return table


def _cells(sheet: Any) -> tuple[Cells, int]:
    """A sheet's values, and the last line that has an empty cell among or after them, or 0."""
    from openpyxl.utils.escape import unescape

    cells: Cells = {}
    last_gap = 0
    for line, row in enumerate(_rows(sheet, values_only=True), 1):
        if row:
            cells[line] = {
                at: unescape(value) if isinstance(value, str) else value
                for at, value in enumerate(row)
                if value is not None
            }
            last_gap = line if len(cells[line]) < len(row) else last_gap
    return {line: row for line, row in cells.items() if row}, last_gap


def _without_strays(cells: Cells) -> tuple[Cells, list[str]]:
    """The cells of the table, and the names of the few that lie apart from it, such as XFD9."""
    from openpyxl.utils import get_column_letter

    sizes = {line: len(row) for line, row in cells.items()}
    counts = Counter(at for row in cells.values() for at in row)
    widest = max(sizes.values(), default=0)
    header = next((row for row in cells.values() if len(row) > widest / 2), {})
    lines = _outlying(sizes, _FAR_ROWS)
    columns = _outlying(counts, _FAR_COLUMNS) | (_outlying(counts, 1) - header.keys())
    kept, strays = dict(cells), []
    for line, row in cells.items():
        if outside := row.keys() if line in lines else columns.intersection(row):
            strays += [f"{get_column_letter(at + 1)}{line}" for at in outside]
            kept[line] = {at: value for at, value in row.items() if at not in outside}
    return {line: row for line, row in kept.items() if row}, strays


def _outlying(counts: dict[int, int], gap: int) -> set[int]:
    """Given the cells in each row or column, the small groups beyond ``gap`` empty ones."""
    used = np.array(sorted(counts), np.intp)
    groups = [group.tolist() for group in np.split(used, np.flatnonzero(np.diff(used) > gap) + 1)]
    most = min(_STRAY_CELLS, sum(counts.values()) / 10)
    return {at for group in groups if sum(counts[at] for at in group) <= most for at in group}


def _restore_types(table: Table, rows: dict[int, Any], header: int | None, sheet: Any) -> None:
    """The table was laid out as text. Its numbers become numbers again, and its errors gaps."""
    assert table.lines is not None
    columns = list(zip(*(rows[line] for line in table.lines), strict=True))
    names = rows[header] if header else [None] * len(columns)
    margin = next(i for i, name in enumerate(names) if any(map(_is_filled, (name, *columns[i]))))
    head = list(sheet.iter_rows(table.lines[0], table.lines[:_FORMATTED_ROWS][-1]))
    for position in range(len(table.names)):
        cells: Any = columns[margin + position]
        if str in types_in(cells):
            if errors := _ERRORS.intersection(cells):
                table.notes.append(f"{min(errors)} in {table.title(position)} is read as a gap")
            cells = [cell if _is_filled(cell) and cell not in errors else None for cell in cells]
        found = types_in(cells)
        typed = of_one_type(cells) if found <= {int, float} or found == {timedelta} else None
        table.columns[position] = (
            pa.array(map(spelt, cells), pa.large_string()) if typed is None else typed
        )
        if typed is None and found & {int, float}:
            table.number_cells[position] = number_spellings(cells)
        elif found == {str} and _is_formatted_as_text(head, margin + position):
            table.declared_text.add(position)


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def _is_formatted_as_text(rows: list[Any], position: int) -> bool:
    cells = (row[position] for row in rows if position < len(row))
    return {cell.number_format for cell in cells if cell.value is not None} == {_TEXT_FORMAT}


def _open(path: Path, computed: bool) -> Any:
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They concern styles and extensions, which are not read.
        return openpyxl.load_workbook(path, read_only=True, data_only=computed)


def _rows(sheet: Any, values_only: bool) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    yield from sheet.iter_rows(values_only=values_only)


def _wanted_sheets(book: Any, given: str | int | None) -> list[str]:
    """The sheet that is named, or else those that are not hidden."""
    names = [sheet.title for sheet in book.worksheets]
    if given is not None:
        return [_find_sheet(names, given)]
    return [name for name in names if book[name].sheet_state == "visible"] or names


def _find_sheet(names: list[str], given: str | int) -> str:
    for name in names:
        if name.casefold() == str(given).casefold():
            return name
    if str(given).isdecimal() and int(given) < len(names):
        return names[int(given)]
    raise InputError(f"there is no sheet {given!r}. {suggest(str(given), names)}")


def _main_sheet(sheets: dict[str, Cells]) -> str:
    sizes = {name: sum(map(len, cells.values())) for name, cells in sheets.items()}
    large = [name for name, size in sizes.items() if size > max(sizes.values()) / 5]
    if len(large) > 1:
        raise InputError(
            f"it has several sheets of data ({', '.join(large)}). Name one with --sheet."
        )
    return max(sizes, key=lambda name: sizes[name])


def _check_computed(path: Path, name: str, last_line: int) -> None:
    """A formula that no spreadsheet program has computed yet would pass for a gap."""
    with closing(_open(path, computed=False)) as written, closing(_open(path, True)) as computed:
        pairs = zip(*(_rows(book[name], False) for book in (written, computed)), strict=True)
        for formulas, results in islice(pairs, last_line):
            for formula, result in zip(formulas, results, strict=True):
                if formula.data_type == "f" and result.value is None and result.data_type == "n":
                    raise InputError(
                        f"the formula in cell {formula.coordinate} has no value yet. "
                        "Open the workbook in a spreadsheet program and save it."
                    )


def _write(
    source: Path, name: str, width: int, out: Path, wanted: list[tuple[Any, int, str | None]]
) -> None:
    """Each of ``wanted`` is a first cell, the line to copy, and a last cell."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(name)

    def cell(value: Any, number_format: str | None = None) -> Any:
        made = WriteOnlyCell(sheet, value)
        made.number_format = number_format or "General"
        if isinstance(value, str):
            made.data_type = "s"  # Text that starts with = would otherwise become a formula.
        return made

    lines = {line for _, line, _ in wanted}
    with closing(_open(source, computed=True)) as original:
        rows = enumerate(islice(_rows(original[name], values_only=False), max(lines, default=0)), 1)
        own = {
            n: [cell(c.value, c.number_format) for c in row[:width]]
            for n, row in rows
            if n in lines
        }
    for first, line, last in wanted:
        sheet.append([first, *own[line], *[None] * (width - len(own[line])), cell(last)])
    book.save(out)
