"""JSON: an array of objects, or one object a line. Label Studio's tasks are rows too."""

import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.limits import check_text
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import ROW_COLUMN, Table, Writer
from albench.data.formats.text import open_text, unzipped, write_text
from albench.data.formats.typed import add_objects, keys_of

Record = dict[str, Any]

_TASK_KEYS = {"annotations", "predictions"}
_SHAPE = (
    'Write one object for each row, as in [{"text": "…"}, …], or one object a line. '
    'With pandas, that is to_json(orient="records").'
)


def read_json(path: Path, options: ReadOptions) -> Table:
    records, lines = read_records(path, options)
    tasks = are_tasks(records)

    def write(out: Path, rows: Ints, new_column: str | None) -> None:
        wanted = None if lines is None else {lines[row] for row in rows}
        found = dict(_numbered_records(path, options, wanted))
        chosen = []
        for row in map(int, rows):
            record = found[row if lines is None else lines[row]]
            own = record["data"] if tasks else record
            # Absent keys are written as nulls, so that a row has a place for its label.
            cells = {ROW_COLUMN: row, **keys, **own} | {ROW_COLUMN: row}
            if new_column is not None:
                cells.setdefault(new_column, None)
            chosen.append({**record, "data": cells} if tasks else cells)
        write_records(out, chosen)

    objects = [record["data"] for record in records] if tasks else records
    table = table_of(objects, write, lines)
    keys = dict.fromkeys(keys_of(objects))
    if tasks and any(record.get("annotations") for record in records):
        table.notes.append("only the tasks' data are read as columns, and not their annotations")
        table.why_no_target = (
            "its tasks' annotations are not a column. Name the labels with --target."
        )
    return table


def table_of(objects: list[Record], write: Writer, lines: list[int] | None = None) -> Table:
    """JSON objects as the rows of a table."""
    table = Table([], write, lines=lines)
    add_objects(table, objects)
    if not table.columns:
        raise InputError(f"it holds no {'columns' if objects else 'rows'}. {_SHAPE}")
    return table


def read_records(path: Path, options: ReadOptions) -> tuple[list[Record], list[int] | None]:
    """A file's objects and, unless they are in an array, the line of each."""
    check_text(path, bytes_per_byte=12)
    found = dict(_numbered_records(path, options))
    return list(found.values()), None if 0 in found else list(found)


def write_records(path: Path, records: list[Record]) -> None:
    """As an array if the name ends in .json, and else as JSON Lines. JSON is always UTF-8."""
    texts = [json.dumps(record, ensure_ascii=False) for record in records]
    if _is_named_json(path):
        write_text(path, "utf-8", ["[\n", ",\n".join(texts), "\n]\n"])
    else:
        write_text(path, "utf-8", (f"{text}\n" for text in texts))


def are_tasks(records: list[Record]) -> bool:
    """Whether they are Label Studio's tasks, as it imports or exports them."""
    return all(
        isinstance(record.get("data"), dict)
        and (record.keys() <= {"id", "data", "meta"} or record.keys() & _TASK_KEYS)
        for record in records
    )


def _is_named_json(path: Path) -> bool:
    return unzipped(path).suffix.lower() == ".json"


def _numbered_records(
    path: Path, options: ReadOptions, lines: Container[int] | None = None
) -> Iterator[tuple[int, Record]]:
    """Each object with its place in the array, from 0, or with its line, from 1."""
    with open_text(path, options.encoding) as stream:
        first = next((line.strip() for line in stream if line.strip()), "")
        more = any(line.strip() for line in stream)
    # The name does not settle it: many files of JSON Lines are named .json, and some the reverse.
    if _is_named_json(path):
        one_a_line = not first or (first.startswith("{") and first.endswith("}") and more)
    else:
        one_a_line = not first.startswith("[") or (first.endswith("]") and more)
    with open_text(path, options.encoding) as stream:
        if one_a_line:
            for number, line in enumerate(stream, 1):
                if line.strip() and (lines is None or number in lines):
                    yield number, _as_record(_parse(line.rstrip(), number), "line", number)
            return
        whole = _parse(stream.read(), 1)
    if not isinstance(whole, list):
        raise InputError(f"it holds a single value, and no array of rows. {_SHAPE}")
    for row, value in enumerate(whole):
        yield row, _as_record(value, "row", row)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1} is not JSON at character {error.colno} "
            f"({error.msg}). Fix that line."
        ) from None


def _as_record(value: Any, unit: str, number: int) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{unit} {number} is not an object. {_SHAPE}")
    return value
