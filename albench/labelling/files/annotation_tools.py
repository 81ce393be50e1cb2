"""The exports of Label Studio and doccano, as plain tables with a column of labels."""

import json
from typing import Any

import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.formats.records import Record
from albench.data.formats.table import Table
from albench.data.guessing.labels import MULTI_LABEL

#: What Label Studio adds to a row in its CSV, TSV and JSON-MIN exports.
STUDIO_COLUMNS = {"annotation_id", "annotator", "created_at", "updated_at", "lead_time"}
#: doccano renames the labelled column to one of these, whatever it was called.
DOCCANO_DATA = ("text", "filename", "data")
TOOL_COLUMNS = {*STUDIO_COLUMNS, *DOCCANO_DATA, "agreement", "history", "Comments", "id"}

#: The kinds of Label Studio's results that are one label for a whole row.
_LABEL_KINDS = ("choices", "taxonomy", "number", "rating")


def is_doccano(table: Table) -> bool:
    return {"id", "Comments"} <= set(table.names)


def is_export(table: Table) -> bool:
    return is_doccano(table) or len(STUDIO_COLUMNS & set(table.names)) >= 3


def annotated_rows(tasks: list[Record]) -> tuple[list[Record], list[int]]:
    """Label Studio's full JSON: a row for each annotation, and the task that each is of.

    A task whose annotations were all cancelled, as the Skip button does, is marked ``?``.
    """
    answers = [_answers(task) for task in tasks]
    names = {name: None for given in answers for answer in given for name in answer}
    rows, origins = [], []
    for number, (task, given) in enumerate(zip(tasks, answers, strict=True)):
        skipped = bool(task.get("annotations")) and not given
        for answer in given or [dict.fromkeys(names or ["label"], "?") if skipped else {}]:
            rows.append({**task["data"], **answer})
            origins.append(number)
    return rows, origins


def _answers(task: Record) -> list[Record]:
    """For each annotation that was not cancelled, its labels by the name of their control."""
    try:
        kept = [one for one in task.get("annotations") or [] if not one.get("was_cancelled")]
        return [
            {
                result["from_name"]: _label_in(result["value"])
                for result in annotation.get("result") or []
                if result.get("type") in _LABEL_KINDS
            }
            for annotation in kept
        ]
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            "its annotations are not in Label Studio's format. Export the project as JSON again."
        ) from None


def _label_in(value: Any) -> Any:
    """The one label in a result's value, in a list of those, or in a list of labels."""
    if isinstance(value, dict):
        kind = next((kind for kind in _LABEL_KINDS if kind in value), None)
        if kind is None:
            raise InputError(f"{json.dumps(value):.60} is no label for a whole row.")
        found = value[kind]
        return _label_in([" / ".join(path) for path in found] if kind == "taxonomy" else found)
    if not isinstance(value, list):
        return value
    if len(value) > 1:
        raise InputError(f"a row has the labels {json.dumps(value):.60}. {MULTI_LABEL}")
    return _label_in(value[0]) if value else None


def plain_labels(table: Table, cells: Any, classes: list[str]) -> Any:
    """A tool's column of labels as text, without the JSON in which some of them are wrapped."""
    labels = []
    for cell in cells.to_pylist():
        if is_doccano(table) and "#" in cell.strip("#") and cell not in classes:
            raise InputError(f"a row has the labels {cell.split('#')}. {MULTI_LABEL}")
        if cell.startswith(('{"', '[{"')):
            try:
                cell = _label_in(json.loads(cell))
            except json.JSONDecodeError:
                raise InputError(f"{cell!r:.60} is no label. Export the project again.") from None
        labels.append("" if cell is None else str(cell))
    return pa.array(labels, pa.large_string())


def unwrapped(record: Record) -> Record:
    """A row of Label Studio's JSON-MIN or of doccano, with each label as a plain value."""

    def is_wrapped(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else value
        return isinstance(first, dict) and any(kind in first for kind in _LABEL_KINDS)

    plain = {key: _label_in(value) if is_wrapped(value) else value for key, value in record.items()}
    return plain | {"Comments": None} if "Comments" in plain else plain
