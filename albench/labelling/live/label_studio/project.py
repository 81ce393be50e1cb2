"""A campaign's project on the server: finds or makes it, adds tasks, and reads changed ones."""

import dataclasses
import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from albench.contracts.errors import InputError
from albench.labelling.files.writing import whole_or_nothing
from albench.labelling.live.label_studio.client import Client, Refused, Unavailable
from albench.labelling.live.label_studio.tasks import Json, moment

FILE_NAME = "label-studio.json"
#: A change that the server has begun is taken to be visible, or dropped, after so many seconds.
SETTLING = 15

_PAGE_SIZE, _LONGEST_TITLE = 100, 50
#: The server applies one list to the fields of a task and to those of its annotations.
_FIELDS = "id,updated_at,data,annotations,completed_by,created_username,was_cancelled,result"


@dataclass
class Position:
    """How far the reading of a project has come. Without it, the project is found and read anew.

    Attributes:
        project, created: Its number and its time. Another server may have the same number.
        interface: The digest of the labelling interface that it was last given.
        steps: The length of the campaign's log. A shorter log has lost some of what was read.
        since: Every change up to this time of the server's has been read.
        newest, newest_read_at: The time of a later change, and when that was read by our clock.
        unfinished: The item of each task from which an answer has yet to be taken, by its ID.
        creating_at: When a request to create something was last open, if its outcome is unknown.
        is_uploading: Whether images may have been uploaded whose tasks were not made.
    """

    project: int | None = None
    created: str | None = None
    interface: str | None = None
    steps: int = 0
    since: str | None = None
    newest: str | None = None
    newest_read_at: float = 0
    unfinished: dict[str, int] = field(default_factory=dict)
    creating_at: float | None = None
    is_uploading: bool = False


class Project:
    """Nothing here deletes anything on the server.

    Args:
        mark: A text that the description of this campaign's project has, and no other.
        steps: The length of the campaign's log.
    """

    def __init__(self, client: Client, folder: Path, mark: str, steps: int) -> None:
        self._client, self._path, self._mark = client, folder / FILE_NAME, mark
        self._title = f"albench: {folder.name}"[:_LONGEST_TITLE]
        try:
            self.position = Position(**json.loads(self._path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self.position = Position()
        self._saved, self._is_found = dataclasses.asdict(self.position), False
        self._uploads: dict[str, int] | None = None
        if steps < self.position.steps:
            self.position.since = self.position.newest = None

    @property
    def address(self) -> str:
        return f"{self._client.address}/projects/{self.position.project}/data"

    @property
    def _api(self) -> str:
        return f"/api/projects/{self.position.project}/"

    def save(self) -> None:
        if (position := dataclasses.asdict(self.position)) != self._saved:
            with whole_or_nothing(self._path) as scratch:
                scratch.write_text(json.dumps(position), encoding="utf-8")
            self._saved = position

    def is_settled(self) -> bool:
        """Whether no request of ours can still create something that a reading from now misses."""
        began = self.position.creating_at
        return began is None or not 0 <= time.time() - began < SETTLING

    def find(self) -> bool:
        """Whether the project exists. Raises InputError if it did, and is not on this server."""
        position = self.position
        if position.project is None:
            if found := next(filter(self._is_marked, self._all_projects()), None):
                self._adopt(found)
        elif not self._is_found:
            if self._get(self._api, include="created_at")["created_at"] != position.created:
                raise self._missing()
            self._is_found = True
        return self._is_found

    def _is_marked(self, project: Json) -> bool:
        return self._mark in (project["description"] or "")

    def _all_projects(self) -> Iterator[Json]:
        fields = "id,created_at,description"
        for page in count(1):
            found = self._client.get(
                "/api/projects/", page=page, page_size=_PAGE_SIZE, include=fields
            )
            yield from found["results"]
            if not found["next"]:  # The address in it is not followed: it may name another host.
                return

    def create(self, interface: str, allows_empty: bool) -> None:
        """``allows_empty`` lets people submit a task with nothing chosen."""
        settings = {
            "title": self._title,
            "description": f"albench chooses these tasks. It finds this project by {self._mark}.",
            "label_config": interface,
            "enable_empty_annotation": allows_empty,
            "skip_queue": "IGNORE_SKIPPED",
        }
        self.position.interface = _digest(interface.encode())
        self._adopt(self._create("/api/projects/", settings))

    def _adopt(self, project: Json) -> None:
        self.position.project, self.position.created = project["id"], project["created_at"]
        self.position.creating_at, self._is_found = None, True
        self.save()

    def show(self, interface: str) -> None:
        """What users have changed in the interface stays until the campaign needs another."""
        if _digest(interface.encode()) != self.position.interface:
            self._client.repeatable("PATCH", self._api, json={"label_config": interface})
            self.position.interface = _digest(interface.encode())

    def upload(self, image: bytes, media_type: str) -> str:
        """Store an image in the project, and make no task of it. Returns its address there."""
        name = f"{_digest(image)}.{media_type.removeprefix('image/')}"
        if self._uploads is None:
            # Only an attempt that was cut short can have left images that have no task yet.
            left = self.position.is_uploading and self._get(f"{self._api}file-uploads", all="true")
            self._uploads = {one["file"].rpartition("-")[2]: one["id"] for one in left or []}
            self.position.is_uploading = True
            self.save()
        uploads, self._uploads = self._uploads, None
        if name not in uploads:
            path, file = f"{self._api}import?commit_to_project=false", (name, image, media_type)
            (uploads[name],) = self._client.create(path, files={"file": file})["file_upload_ids"]
        self._uploads = uploads
        stored = self._get(f"/api/import/file-upload/{uploads[name]}")["file"]
        return f"{urlsplit(self._client.address).path}/data/{stored}"

    def add(self, tasks: dict[int, Json]) -> None:
        """Create a task from the data of each item. People get them in this order."""
        content = [{"data": data} for data in tasks.values()]
        made = self._create(f"{self._api}import?return_task_ids=true", content)
        self.position.unfinished |= dict(zip(map(str, made["task_ids"]), tasks, strict=True))
        self.position.creating_at, self.position.is_uploading, self._uploads = None, False, None

    def _create(self, path: str, content: Any) -> Any:
        """A kill or a lost answer leaves ``creating_at``, so the next try waits and looks."""
        self.position.creating_at = time.time()
        self.save()
        try:
            return self._client.create(path, json=content)
        except (Refused, Unavailable) as error:
            if isinstance(error, Refused) or error.is_over:
                self.position.creating_at = None
            raise
        finally:
            self.position.creating_at = self.position.creating_at and time.time()
            self.save()

    def changed_tasks(self) -> Iterator[Json]:
        """The tasks that have changed or are unfinished. Take each in before asking for the next.

        A change may become visible after one with a later time. So ``since`` moves only to a time
        that was seen a while before this reading began.
        """
        position, began = self.position, time.time()
        unseen, newest = set(position.unfinished), position.newest or position.since or ""
        changed = [_greater("updated_at", "Datetime", position.since)] if position.since else []
        for task in self._tasks(changed):
            unseen.discard(str(task["id"]))
            newest = max(newest, f"{moment(task['updated_at']):%Y-%m-%dT%H:%M:%S.%fZ}")
            yield task
        ids = sorted(map(int, unseen))
        for start in range(0, len(ids), _PAGE_SIZE):
            selected = {"all": False, "included": ids[start : start + _PAGE_SIZE]}
            for task in self._tasks([], selectedItems=selected):
                unseen.discard(str(task["id"]))
                yield task
        for deleted in unseen:
            del position.unfinished[deleted]
        if position.newest and not 0 <= began - position.newest_read_at < SETTLING:
            position.since, position.newest = position.newest, None
        if not position.newest and newest > (position.since or ""):
            position.newest, position.newest_read_at = newest, time.time()

    def _tasks(self, filters: list[Json], **selection: Any) -> Iterator[Json]:
        """Pages start after an ID. By their numbers, a deletion meanwhile would hide a task."""
        last = 0
        while True:
            items = [*filters, _greater("id", "Number", last)]
            page = self._get(
                "/api/tasks/",
                project=self.position.project,
                query=json.dumps({"filters": {"conjunction": "and", "items": items}, **selection}),
                page_size=_PAGE_SIZE,
                fields="all",
                include=_FIELDS,
            )
            yield from page["tasks"]
            if len(page["tasks"]) >= page["total"]:
                return
            last = page["tasks"][-1]["id"]

    def _get(self, path: str, **query: Any) -> Any:
        try:
            return self._client.get(path, **query)
        except Refused as refusal:
            raise self._missing() if refusal.status in (403, 404) else refusal from None

    def _missing(self) -> InputError:
        return InputError(
            f"{self._client.address} does not show this campaign's project "
            f"({self.position.project}) to this token. Check both. To start a new project, delete "
            f"{self._path}. The labels so far stay in the campaign."
        )


def _greater(name: str, kind: str, value: Any) -> Json:
    return {"filter": f"filter:tasks:{name}", "operator": "greater", "type": kind, "value": value}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
