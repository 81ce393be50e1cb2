"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ERROR_CODES

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.data.features import check_memory
from albench.data.formats.grid import read_grid
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table
from albench.data.formats.typed import number_spellings, of_one_type, spelt, types_in

_ERRORS = {*ERROR_CODES, "#SPILL!", "#CALC!"}
_TEXT_FORMAT = "@"
#: How many rows are looked at to tell whether a column is formatted as text.
_FORMATTED_ROWS = 30


def read_workbook(path: Path, options: ReadOptions) -> Table:
    check_memory(40.0 * path.stat().st_size)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        assert table.lines is not None
        wanted = [(ROW_COLUMN, header, new_column)] if header else []
        _write(path, name, width, out, [*wanted, *((int(r), table.lines[r], None) for r in rows)])

    with closing(_open(path, computed=True)) as book:
        wanted = _wanted_sheets(book, options.sheet)
        sheets = {name: list(_rows(book[name], values_only=True)) for name in wanted}
        name = _main_sheet(sheets)
        values = sheets[name]
        filled = (i + 1 for row in values for i, value in enumerate(row) if value is not None)
        width = max(filled, default=0)
        padded = [row[:width] + (None,) * (width - len(row)) for row in map(tuple, values)]
        grid = (["" if value is None else str(value) for value in row] for row in padded)
        table, header = read_grid(enumerate(grid, 1), options, write)
        _restore_types(table, padded, header, book[name])
    _check_computed(path, name, values)
    if len(sheets) > 1:
        table.notes.append(f"the sheet {name!r} was read, being the largest; see --sheet")
    return table


def _restore_types(table: Table, rows: list[Any], header: int | None, sheet: Any) -> None:
    """The table was laid out as text. Its numbers become numbers again, and its errors gaps."""
    assert table.lines is not None
    columns = list(zip(*(rows[line - 1] for line in table.lines), strict=True))
    names = rows[header - 1] if header else [None] * len(columns)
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


def _main_sheet(sheets: dict[str, list[Any]]) -> str:
    sizes = {name: sum(v is not None for row in rows for v in row) for name, rows in sheets.items()}
    large = [name for name, size in sizes.items() if size > max(sizes.values()) / 5]
    if len(large) > 1:
        raise InputError(
            f"it has several sheets of data ({', '.join(large)}). Name one with --sheet."
        )
    return max(sizes, key=lambda name: sizes[name])


def _check_computed(path: Path, name: str, values: list[Any]) -> None:
    """A formula that no spreadsheet program has computed yet would pass for a gap."""
    if not any(None in row for row in values):
        return
    with closing(_open(path, computed=False)) as written, closing(_open(path, True)) as computed:
        for formulas, results in zip(
            *(_rows(b[name], False) for b in (written, computed)), strict=True
        ):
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
        rows = enumerate(_rows(original[name], values_only=False), 1)
        own = {
            n: [cell(c.value, c.number_format) for c in row[:width]]
            for n, row in rows
            if n in lines
        }
    for first, line, last in wanted:
        sheet.append([first, *own[line], *[None] * (width - len(own[line])), cell(last)])
    book.save(out)
