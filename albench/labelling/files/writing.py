"""Writes rows of a pool: a batch for a labeller, or all of them with their labels."""

import csv
import datetime
import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.files import format_of, unzipped
from albench.data.formats.formulas import are_formulas, escaped
from albench.data.formats.records import write_records
from albench.data.formats.table import ROW_COLUMN, plain_name
from albench.data.formats.text import write_like, write_text
from albench.data.formats.typed import is_list
from albench.data.guessing.cells import is_text
from albench.labelling.files.annotation_tools import studio_prediction
from albench.labelling.files.label_files import SUGGESTION
from albench.labelling.files.pools import Pool
from albench.labelling.matching.cells import CHECK, CHECK_COLUMN, cells_of
from albench.labelling.matching.spelling import as_text
from albench.targets.tag_reading import spell_tags

#: Columns by name, in order. Names may repeat.
NamedColumns = list[tuple[str, Any]]

_ANY_POOL = ("delimited", "workbook", "json", "parquet")
_WORKBOOK_ROWS, _WORKBOOK_COLUMNS, _WORKBOOK_DIGITS = 1_048_575, 16_384, 15
_WORKBOOK_CHARACTERS = 32_767
#: What XML cannot hold is written as _xFFFF_, and so is an underscore that starts such a code.
_NO_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def kind_of(path: Path) -> str:
    return format_of(path) or "delimited"


def batch_suffix(pool: Path) -> str:
    """The pool's own suffix, unless nobody could type labels into such a file."""
    typed = pool.is_file() and kind_of(pool) not in ("arrays", "series", "references")
    return unzipped(pool).suffix if typed else ".csv"


def check_output(pool: Path, out: Path, inputs: list[Path], own_format: bool = True) -> None:
    """Refuse a file that cannot be written, or that is read."""
    own_format = own_format and kind_of(pool) != "references"
    same = own_format and kind_of(pool) == kind_of(out) and out.suffix == pool.suffix
    if not same and format_of(out) not in (*_ANY_POOL, *[kind_of(pool)] * own_format):
        raise InputError(
            f"cannot write {out.name}. Name a .csv, .xlsx, .jsonl, .json or .parquet file."
        )
    check_place(pool, out, inputs)


def check_place(pool: Path, out: Path, inputs: list[Path]) -> None:
    """As `check_output`, for a file of any format."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"cannot write {out}. Name a file in a folder that exists.")
    inputs = [pool, *inputs]
    labels = [unzipped(one).with_suffix(".label") for one in inputs if one.is_file()]
    if out.exists() and any(one.exists() and out.samefile(one) for one in inputs + labels):
        raise InputError(f"{out} is an input, and is never overwritten. Choose another --out.")


@contextmanager
def whole_or_nothing(out: Path) -> Iterator[Path]:
    """Gives a path to write to. Only a finished file takes the place of ``out``."""
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".albench-") as scratch:
        yield Path(scratch) / out.name
        for written in Path(scratch).iterdir():
            written.replace(out.parent / written.name)


def write_batch(
    pool: Pool,
    out: Path,
    rows: Ints,
    label_name: str | None,
    suggestions: list[str | None] | None = None,
) -> None:
    """Rows with their numbers and a place for labels, as they stood if ``out`` has their format.

    Args:
        label_name: The name of a column to add for labels, if the pool has none.
        suggestions: A machine's label, or None, to show beside each row.
    """
    kind, table = kind_of(out), pool.table
    new_column = None if pool.has_own_labels else label_name
    columns = columns_of(pool, rows)
    formulas = kind == "delimited" and _has_formulas(columns, new_column)
    tasks = unzipped(out).suffix.lower() == ".json" and unzipped(pool.path).suffix != ".json"
    own = kind == kind_of(pool.path) and not tasks and not formulas
    if pool.tag_columns and kind in _ANY_POOL:
        own = False  # The pool may lack some of them.
    if table.matrix is not None and kind == "delimited" and out.suffix.lower() == ".csv":
        own = False  # A LIBSVM file may be named .txt.
    if kind == "delimited" and table.matrix is None and pool.path.is_file() and not table.delimiter:
        own = False  # So may a file of references.
    header = table.has_header or kind_of(pool.path) != kind or table.matrix is not None
    if suggestions is not None and (kind not in _ANY_POOL or not header):
        raise InputError(
            f"{out.suffix} has no place for suggestions here. Write a .xlsx or .jsonl file."
        )
    # A workbook's drop-down list takes one choice only.
    choices = None if pool.options.label_kind.is_multiple else pool.vocabulary.classes
    if own and suggestions is None and not (kind == "workbook" and choices):
        table.write(out, rows, new_column)
        return
    names = [name for name, _ in columns]
    own_column = pool.target is not None and table.matrix is None
    place = names.index(table.names[pool.target]) if own_column else len(columns)  # type: ignore[index]
    if not own_column:
        empty = [pool.label_name] if tasks else pool.tag_columns or [pool.label_name]
        columns += [(name, pa.nulls(len(rows), pa.large_string())) for name in empty]
    columns, place = [(ROW_COLUMN, pa.array(rows)), *columns], place + 1
    if tasks:
        # Label Studio adds the label itself, under the name of its control.
        del columns[place]
        records = [{"data": record} for record in _records(columns)]
        for record, label in zip(records, suggestions or (), strict=False):
            if label is not None:
                names, is_number = (
                    pool.vocabulary.names_in(label),
                    pool.options.label_kind.is_numeric,
                )
                record |= studio_prediction(pool.label_name, names, is_number)
        write_records(out, records)
        return
    if suggestions is not None:
        columns.append((SUGGESTION, pa.array(suggestions, pa.large_string())))
    if kind == "workbook":
        _write_workbook(out, columns, place, choices)
    else:
        write_columns(pool, out, columns, header)


def columns_of(pool: Pool, rows: Ints) -> NamedColumns:
    """The pool's own cells in some rows of `Pool.whole`. A matrix has a digest in their place."""
    table = pool.whole
    if table.matrix is not None:
        return [(CHECK_COLUMN, cells_of(table, CHECK, rows, pool.target))]
    pairs = zip(table.names, table.columns, strict=True)
    left_out = pool.label_positions - {pool.target}
    return [
        (name, cells.take(rows))
        for at, (name, cells) in enumerate(pairs)
        if plain_name(name) != "albench row" and at not in left_out
    ]


def write_columns(pool: Pool, out: Path, columns: NamedColumns, header: bool = True) -> None:
    """Write columns in the format that ``out`` names. Text files follow the pool's dialect."""
    kind = kind_of(out)
    if kind not in ("json", "parquet") and pool.options.label_kind.is_multiple:
        separator = pool.options.between_tags
        columns = [(name, _tags_as_text(cells, separator)) for name, cells in columns]
    if kind == "workbook":
        _write_workbook(out, columns)
    elif kind == "json":
        write_records(out, _records(columns))
    elif kind == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pa.table([c for _, c in columns], [n for n, _ in columns]), out)
    else:
        _write_delimited(pool, out, columns, header)


def _tags_as_text(cells: Any, separator: str | None) -> Any:
    if not is_list(cells):
        return cells
    texts = (None if tags is None else spell_tags(tags, separator) for tags in cells.to_pylist())
    return pa.array(texts, pa.large_string())


def _write_delimited(pool: Pool, out: Path, columns: NamedColumns, header: bool) -> None:
    suffix, own = unzipped(out).suffix.lower(), pool.table.delimiter
    delimiter = "\t" if suffix in (".tsv", ".tab") else ";" if own == ";" else ","
    if own and (pool.options.separator or suffix == unzipped(pool.path).suffix.lower()):
        delimiter = own
    names = escaped(pa.array([name for name, _ in columns])).to_pylist()
    texts = (escaped(as_text(one)) if _holds_text(one) else as_text(one) for _, one in columns)
    rows = zip(*(cells.to_pylist() for cells in texts), strict=True)
    writer = csv.writer(_Line(), delimiter=delimiter)
    lines = map(writer.writerow, chain([names] if header else [], rows))
    if own:
        write_like(pool.path, pool.options.encoding, out, lines)
    else:
        write_text(out, pool.options.encoding or "utf-8", lines)


class _Line:
    """Makes `csv.writer` return each line, in place of writing it."""

    def write(self, line: str) -> str:
        return line


def _has_formulas(columns: NamedColumns, new_name: str | None) -> bool:
    names = pa.array([new_name or "", *(name for name, _ in columns)])
    texts = [names, *(cells for _, cells in columns if _holds_text(cells))]
    return any(are_formulas(as_text(cells)).true_count for cells in texts)


def _holds_text(cells: Any) -> bool:
    return is_text(cells) or pa.types.is_dictionary(cells.type)


def _values(cells: Any) -> list[Any]:
    """Numbers, truth values and text. Text is a number only if every cell reads back the same."""
    if pa.types.is_boolean(cells.type):
        return list(cells.to_pylist())
    texts = [text or None for text in as_text(cells).to_pylist()]
    if pa.types.is_integer(cells.type):
        return [text and (int(text) if len(text) <= _WORKBOOK_DIGITS else text) for text in texts]
    if pa.types.is_floating(cells.type):
        texts = [None if text == "nan" else text for text in texts]
        return [float(text) if text and math.isfinite(float(text)) else text for text in texts]
    numbers = [text and _exact_number(text) for text in texts]
    return numbers if not any(isinstance(number, str) for number in numbers) else texts


def _exact_number(text: str) -> Any:
    if len(text) <= _WORKBOOK_DIGITS and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text, re.ASCII):
        number = float(text) if "." in text else int(text)
        return number if repr(number) == text else text
    return text


def _records(columns: NamedColumns) -> list[dict[str, Any]]:
    names = [name for name, _ in columns]
    if len(set(names)) < len(names):
        raise InputError(
            "the pool has two columns of one name, which JSON cannot hold. Rename one."
        )
    values = (cells.to_pylist() if is_list(cells) else _values(cells) for _, cells in columns)
    rows = zip(*values, strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _write_workbook(
    out: Path,
    columns: NamedColumns,
    label_place: int | None = None,
    classes: list[str] | None = None,
) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    size = len(columns[0][1])
    if size > _WORKBOOK_ROWS or len(columns) > _WORKBOOK_COLUMNS:
        raise InputError(
            f"{size:,} rows of {len(columns):,} columns do not fit a workbook. Use .csv."
        )
    by_column = [_workbook_values(name, cells) for name, cells in columns]
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("rows")
    page.freeze_panes = "A2"

    def cell(value: Any, on: Any = page, stays_text: bool = False) -> Any:
        is_string = isinstance(value, str)
        made = WriteOnlyCell(on, _for_xml(value) if is_string else value)
        if is_string:
            made.data_type = "s"  # Text that starts with = would otherwise become a formula.
        if stays_text:
            made.number_format = "@"  # So that a class such as 038.9 is not typed as a number.
        return made

    for place, ((name, _), values) in enumerate(zip(columns, by_column, strict=True)):
        shown = [name, *values[:200], *((classes or []) if place == label_place else [])]
        width = max(len(str(value or "")) for value in shown)
        page.column_dimensions[get_column_letter(place + 1)].width = min(90, max(10, width + 3))
    if classes and label_place is not None:
        listed = book.create_sheet("classes")
        listed.sheet_state = "hidden"
        for name in (choices := [*classes, *({"?"} - set(classes))]):
            listed.append([cell(name, listed)])
        rule = DataValidation("list", f"classes!$A$1:$A${len(choices)}", allow_blank=True)
        rule.showErrorMessage, rule.errorStyle = True, "warning"
        rule.error = "This is not one of the classes. To skip the row, write ?."
        letter = get_column_letter(label_place + 1)
        rule.add(f"{letter}2:{letter}{size + 1}")
        page.data_validations.append(rule)
    page.append([cell(name) for name, _ in columns])
    for row in zip(*by_column, strict=True):
        texts = label_place if classes else None
        page.append([cell(value, page, place == texts) for place, value in enumerate(row)])
    book.save(out)


def _for_xml(text: str) -> str:
    return _NO_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _workbook_values(name: str, cells: Any) -> list[Any]:
    plain_time = pa.types.is_timestamp(cells.type) and cells.type.tz is None
    if plain_time or pa.types.is_date(cells.type):
        values: list[Any] = cells.cast(pa.timestamp("us"), safe=False).to_pylist()
        if all(value is None or value >= datetime.datetime(1900, 3, 1) for value in values):
            return values
    values = _values(cells)
    texts = (_for_xml(value) for value in values if isinstance(value, str))
    # A workbook counts in UTF-16, where an emoji takes two places.
    longest = max((len(text.encode("utf-16-le")) // 2 for text in texts), default=0)
    if longest > _WORKBOOK_CHARACTERS:
        raise InputError(
            f"column {name!r} has a text of {longest:,} characters, and a workbook would cut it at "
            f"{_WORKBOOK_CHARACTERS:,}. Write a .csv, .jsonl or .parquet file."
        )
    return values
