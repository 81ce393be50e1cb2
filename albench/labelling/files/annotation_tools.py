"""The exports of Label Studio, doccano, Prodigy and Argilla, as rows with one annotation each."""

import json
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.formats.options import listed
from albench.data.formats.records import Record, are_tasks
from albench.data.formats.table import Table
from albench.data.guessing.labels import MULTI_LABEL

#: The columns into which `annotations` puts who gave a label, and when.
ANNOTATOR, TIME = "albench_annotator", "albench_time"
#: What `sync` adds to a task: its name, and the start of the columns that only its interface shows.
TASK, SHOWN = "albench_task", "albench_shown_"
#: doccano renames the labelled column to one of these, whatever it was called.
DOCCANO_DATA = ("text", "filename", "data")

#: What Label Studio adds to a row in its CSV, TSV and JSON-MIN exports.
_STUDIO_COLUMNS = {"annotation_id", "annotator", "created_at", "updated_at", "lead_time"}
#: The kinds of Label Studio's results that are one label for a whole row.
_LABEL_KINDS = ("choices", "taxonomy", "number", "rating")
_PRODIGY_KEYS = {"accept", "options", "config", "meta", "spans", "tokens", "flagged"}
_ARGILLA_KEYS = {"status", "inserted_at", "updated_at"}


def is_doccano(table: Table) -> bool:
    return {"id", "Comments"} <= set(table.names)


def tool_columns(table: Table) -> set[str]:
    """The columns that a tool has filled itself, in place of any that the pool had by that name."""
    names = set(table.names)
    of_sync = {name for name in names if name == TASK or name.startswith(SHOWN)}
    if is_doccano(table):
        return {"id"}
    if ANNOTATOR in names:
        marks = {"_task_hash": "answer", "_server_id": "id"}  # Of Prodigy, and of Argilla.
        return of_sync | {name for pair in marks.items() if pair[0] in names for name in pair}
    is_studio = len(_STUDIO_COLUMNS & names) >= 3
    return {*_STUDIO_COLUMNS, "id", "agreement", "history", *of_sync} if is_studio else of_sync


def annotations(records: list[Record]) -> list[list[Record]]:
    """For each object of a JSON file, a flat row for each of its annotations."""
    try:
        if are_tasks(records):
            return _studio_rows(records)
        if all("_task_hash" in record and "answer" in record for record in records):
            return [[_prodigy_row(record)] for record in records]
        if all("_server_id" in record for record in records):
            return list(map(_argilla_rows, records))
        return [[_unwrapped(record)] for record in records]
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "its annotations are not in their tool's format. Export the project as JSON again."
        ) from None


def _studio_rows(tasks: list[Record]) -> list[list[Record]]:
    """Label Studio's full JSON. A task whose annotations were all cancelled is marked ``?``."""
    every = [one for task in tasks for one in task.get("annotations") or []]
    controls = [name for one in every for name in _results(one, _LABEL_KINDS)]
    skip, rows = dict.fromkeys(controls or ["label"], "?"), []
    for task in tasks:
        given = task.get("annotations") or []
        kept = [one for one in given if not one.get("was_cancelled")]
        found = [
            task["data"]
            | {f"{name} (note)": text for name, text in _results(one, ("textarea",)).items()}
            | (_results(one, _LABEL_KINDS) if kept else skip)
            | {ANNOTATOR: _studio_user(one.get("completed_by")), TIME: one.get("updated_at")}
            for one in kept or given
        ]
        rows.append(found or [task["data"] | {ANNOTATOR: None}])
    return rows


def studio_prediction(control: str, names: list[str], is_number: bool) -> Record:
    """What a task for Label Studio holds beside its data, to suggest a number, a class or tags."""
    kind, value = ("number", float(names[0])) if is_number else ("choices", names)
    result = {"from_name": control, "to_name": "text", "type": kind, "value": {kind: value}}
    return {"predictions": [{"model_version": "albench", "result": [result]}]}


def _results(annotation: Record, kinds: tuple[str, ...]) -> Record:
    """An annotation's results of some kinds, by the name of their control."""
    results = [one for one in annotation.get("result") or [] if one.get("type") in kinds]
    return {one["from_name"]: _value_in(one["value"]) for one in results}


def labels_of(annotation: Record) -> list[str]:
    """Every choice and number in one annotation of Label Studio's."""
    values = _results(annotation, _LABEL_KINDS).values()
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [str(label) for labels in lists for label in labels if label is not None]


def _studio_user(user: Any) -> Any:
    return (user.get("email") or user.get("id")) if isinstance(user, dict) else user


def _value_in(value: Any) -> Any:
    """What a result of Label Studio holds: one value, or else a list of them."""
    if isinstance(value, dict):
        kind = next((kind for kind in (*_LABEL_KINDS, "text") if kind in value), None)
        if kind is None:
            raise InputError(f"{json.dumps(value):.60} is not a label for a whole row.")
        found = value[kind]
        return _value_in([" / ".join(path) for path in found] if kind == "taxonomy" else found)
    if not isinstance(value, list):
        return value
    return list(map(_value_in, value)) if len(value) > 1 else _value_in(value[0]) if value else None


def _prodigy_row(record: Record) -> Record:
    """In Prodigy ``label`` is the question, and it is the row's label only if it was accepted."""
    answer = "?" if record["answer"] == "ignore" else record["answer"]
    label = record.get("accept", record.get("label"))
    row = {key: cell for key, cell in record.items() if key[:1] != "_" and key not in _PRODIGY_KEYS}
    seconds = record.get("_timestamp")
    return row | {
        "label": answer if label in (None, "") else label if answer == "accept" else "?",
        "answer": answer,
        "_task_hash": None,
        ANNOTATOR: record.get("_annotator_id"),
        TIME: seconds and datetime.fromtimestamp(seconds, UTC).isoformat(),
    }


def _argilla_rows(record: Record) -> list[Record]:
    """A row for each user's responses, from the nested form or the flat one. Drafts are ignored."""
    if isinstance(record.get("fields"), dict):
        cells = {"id": record.get("id"), **(record.get("metadata") or {}), **record["fields"]}
        responses = [
            (question, one["value"], one.get("user_id"), one.get("status"))
            for question, given in (record.get("responses") or {}).items()
            for one in given
        ]
    else:
        parts = (".responses", ".suggestion")
        own = _ARGILLA_KEYS | {key for key in record if any(part in key for part in parts)}
        cells, responses = {key: cell for key, cell in record.items() if key not in own}, []
        for key in (key for key in record if key.endswith(".responses")):
            users, states = (listed(record.get(f"{key}.{part}")) for part in ("users", "status"))
            values = record[key] if isinstance(record[key], list) else [record[key]] * len(users)
            given = zip(values, users, states or [None] * len(users), strict=True)
            responses += [(key.removesuffix(".responses"), *one) for one in given]
    by_user: dict[Any, Record] = {}
    for question, value, user, status in responses:
        if status != "draft":
            by_user.setdefault(user, {})[question] = "?" if status == "discarded" else value
    return [
        cells | answers | {"_server_id": None, ANNOTATOR: user}
        for user, answers in (by_user or {None: {}}).items()
    ]


def _unwrapped(record: Record) -> Record:
    """A row of Label Studio's JSON-MIN or of doccano, with labels and comments as plain values."""

    def is_wrapped(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else value
        return isinstance(first, dict) and any(kind in first for kind in _LABEL_KINDS)

    plain = {key: _value_in(value) if is_wrapped(value) else value for key, value in record.items()}
    if isinstance(comments := plain.get("Comments"), list):
        texts = [one.get("comment", "") if isinstance(one, dict) else one for one in comments]
        plain["Comments"] = "\n".join(texts)
    return plain


def plain_labels(table: Table, cells: Any, classes: list[str]) -> Any:
    """A tool's column of labels as text, without the JSON in which some of them are wrapped."""
    labels = _answers(table, cells, classes)
    for row in (row for row, label in enumerate(labels) if isinstance(label, list)):
        raise InputError(f"{table.place(row)} has the labels {labels[row]!r:.60}. {MULTI_LABEL}")
    return pa.array(["" if label is None else str(label) for label in labels], pa.large_string())


def plain_tags(table: Table, cells: Any, classes: list[str], annotators: list[str | None]) -> Any:
    """A tool's column of tags as JSON lists. An annotator who chose nothing has said "no tags".

    doccano is the exception: it exports such a row just like one that nobody has opened.
    """
    labels, says_no_tags = [], not is_doccano(table)
    for answer, annotator in zip(_answers(table, cells, classes), annotators, strict=True):
        if answer in (None, "", "[]"):
            labels.append("[]" if says_no_tags and (answer or annotator) else "")
        elif isinstance(answer, str) and answer.startswith('["'):
            labels.append(answer)
        else:
            labels.append(json.dumps(answer if isinstance(answer, list) else [answer]))
    return pa.array(labels, pa.large_string())


def _answers(table: Table, cells: Any, classes: list[str]) -> list[Any]:
    """What each cell of a tool's column holds: a value, a list of several, or None."""
    answers, is_joined = [], is_doccano(table)
    for cell in cells.to_pylist():
        if is_joined and "#" in cell.strip("#") and cell not in classes and cell[0] != "[":
            cell = cell.split("#")
        elif cell.startswith(('{"', '[{"')):
            try:
                cell = _value_in(json.loads(cell))
            except json.JSONDecodeError:
                raise InputError(
                    f"{cell!r:.60} is not a label. Export the project again."
                ) from None
        answers.append(cell)
    return answers
