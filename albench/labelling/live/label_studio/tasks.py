"""Rows as Label Studio's tasks, the interface that shows them, and their annotations as labels."""

import hashlib
import html
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from albench.contracts.errors import InputError
from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign.items import items_of
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.files.annotation_tools import SHOWN, TASK, labels_of
from albench.labelling.live.campaign import row_of
from albench.labelling.live.rows import Column, Role, RowViewer
from albench.labelling.matching.cells import CHECK_COLUMN

Json = dict[str, Any]

_CELLS, _IMAGES = f"{SHOWN}cells", f"{SHOWN}images"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
#: With more classes than there are keys 1 to 9, a box finds one by its name.
_MOST_KEYS = 9
_TABLE_STYLE = ".cells th, .cells td { padding: 2px 16px 2px 0; text-align: left }"
_CAPTION_STYLE = "margin: 12px 0; font-size: 16px; font-weight: normal; white-space: pre-wrap"


class Answer(NamedTuple):
    """An annotation. ``labels`` holds its choices or its number, or is None if it was cancelled."""

    time: str
    user: str
    email: str
    labels: list[str] | None


def interface(viewer: RowViewer, classes: list[str]) -> str:
    """The project's labelling interface as XML. With no ``classes`` it asks for a number."""
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    if images := _columns(viewer, "image"):
        # The server takes uploads only while a single named tag has a `value` from the task.
        source = {"value" if len(images) == 1 else "valueList": f"${_IMAGES}"}
        add(view, "Image", source, name="row", maxWidth="600px", zoomControl="true")
        add(view, "Header", value=f"${_CELLS}", size="5", style=_CAPTION_STYLE)
    else:
        texts = _columns(viewer, "title", "text")
        for column in texts:
            if len(texts) > 1:
                add(view, "Header", value=_literal(column.name), size="5")
            name, value = f"column{column.position}", f"${_key(column)}"
            add(view, "Text", name=name, value=value, valueType="text")
        # Label Studio's own table would show ten cells at a time.
        add(view, "Style").text = _TABLE_STYLE
        cells = add(view, "View", className="cells", style="margin: 12px 0")
        add(cells, "HyperText", name="row", value=f"${_CELLS}", valueType="text", inline="true")
    # An export gets a column with the name of this control, in place of any that the pool has.
    label = "albench_label" if "label" in [one.name for one in viewer.columns] else "label"
    is_multiple = viewer.pool.options.label_kind.is_multiple
    control = {"name": label, "toName": "row", "required": "false" if is_multiple else "true"}
    if not classes:
        add(view, "Number", control, step="any")
    else:
        if len(classes) > _MOST_KEYS:
            add(view, "Filter", name="filter", toName=label, minlength="1", hotkey="shift+f")
        choice = "multiple" if is_multiple else "single-radio"
        choices = add(view, "Choices", control, choice=choice, showInline="true")
        for name in classes:
            if _NOT_IN_XML.search(name):
                raise InputError(f"Label Studio cannot show the class {name!r:.60}. Rename it.")
            alias = {"alias": name} if "$" in name else {}
            add(choices, "Choice", alias, value=_literal(name))
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


def _literal(text: str) -> str:
    """Label Studio replaces $name by a task's cell. An invisible word joiner keeps it from that."""
    return _NOT_IN_XML.sub(" ", text).replace("$", "$\u2060")


def _columns(viewer: RowViewer, *roles: Role) -> list[Column]:
    return [column for role in roles for column in viewer.columns if column.role == role]


def _key(column: Column) -> str:
    """The interface can name only a plain word, so other columns are sent under a second name."""
    is_plain = re.fullmatch(r"[A-Za-z]\w*", column.name, re.ASCII)
    return column.name if is_plain else f"{SHOWN}{column.position}"


def task_data(
    campaign: OpenCampaign, viewer: RowViewer, item: int, upload: Callable[[bytes, str], str]
) -> Json:
    """What the interface shows of an item, and the cells by which an export of it is matched.

    Args:
        upload: Takes an image and its media type, and gives its address.
    """
    row = row_of(campaign, item)
    (copy,) = items_of(campaign.pool, np.array([row]))
    data = {CHECK_COLUMN: copy.digest} if copy.digest else json.loads(copy.cells)
    cells = [(column, text) for column, text in viewer.cells(row) if column.role != "image"]
    if images := [upload(*viewer.image(row, one.position)) for one in _columns(viewer, "image")]:
        data[_IMAGES] = images[0] if len(images) == 1 else images
        data[_CELLS] = "\n".join(f"{column.name}: {text}" for column, text in cells)
    else:
        data |= {_key(column): text for column, text in cells if column.role != "cell"}
        lines = (
            f"<tr><th>{html.escape(column.name)}</th><td>{html.escape(text)}</td></tr>"
            for column, text in cells
            if column.role == "cell"
        )
        data[_CELLS] = f"<table>{''.join(lines)}</table>"
    return {**data, ROW_COLUMN: row, TASK: _task_name(campaign, item)}


def _task_name(campaign: OpenCampaign, item: int) -> str:
    """With the digest, a task of another campaign, or of a copy of this one, is no other row's."""
    digest = hashlib.sha256(json.dumps(campaign.log.items[item]).encode()).hexdigest()
    return f"{item}:{digest[:12]}"


def item_of(campaign: OpenCampaign, task: Json) -> int | None:
    """The item that a task shows, or None if the task is not one of this campaign's."""
    name = str(task["data"].get(TASK))
    item = int(found[1]) if (found := re.match(r"(\d{1,12}):", name)) else len(campaign.rows)
    return item if item < len(campaign.rows) and name == _task_name(campaign, item) else None


def answers_to(task: Json) -> list[Answer]:
    """Each user's last annotation of a task, oldest first."""
    answers = (
        Answer(
            moment(one["updated_at"]).isoformat(timespec="microseconds"),
            str(one["completed_by"] or "unknown"),
            "".join(re.findall(r"(\S+), \d+$", one["created_username"])),  # "NAME EMAIL, ID"
            None if one["was_cancelled"] else labels_of(one),
        )
        for one in task["annotations"]
    )
    in_order = partial(sorted, key=lambda answer: answer[:2])
    return in_order({answer.user: answer for answer in in_order(answers)}.values())


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
