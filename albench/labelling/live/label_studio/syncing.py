"""Keeps a campaign and its project in step.

Each round compares what the server has with what the log has, and mends the difference. So a round
may be cut short anywhere, and the next one does what is left.
"""

import logging
import secrets
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from albench.contracts.errors import InputError
from albench.labelling.campaign.batches import NoRowsLeft
from albench.labelling.campaign.goals import GOALS
from albench.labelling.campaign.history import ALIASES
from albench.labelling.live.campaign import LiveCampaign
from albench.labelling.live.label_studio import tasks
from albench.labelling.live.label_studio.client import Client, Unavailable
from albench.labelling.live.label_studio.project import Project
from albench.labelling.live.label_studio.tasks import Answer
from albench.labelling.live.messages import each_message_once
from albench.labelling.live.rows import RowViewer
from albench.plurals import counted

_CHANNEL, _SOURCE, _MARK = "label-studio", "Label Studio's task ", "mark"
_POLL_SECONDS, _MOST_FAILURES = 2, 3

_log = logging.getLogger("albench")


def sync(folder: Path, address: str, watch: bool, queue: int, jobs: int) -> dict[str, Any]:
    """`Campaign.sync`."""
    with (
        each_message_once(),
        closing(Client(address)) as client,
        closing(LiveCampaign(folder, _CHANNEL, jobs)) as live,
    ):
        link, failures = _Link(live, client, queue), 0
        client.sign_in()
        try:
            while True:
                try:
                    if not link.round():
                        _log.info("Waiting to see whether an interrupted request was carried out.")
                    elif not watch or link.has_ended:
                        break
                    elif taken := link.counts["answered"]:
                        _log.info("Took %s so far.", counted(taken, "label"))
                except Unavailable as error:
                    if (failures := failures + 1) >= _MOST_FAILURES and not watch:
                        raise
                    _log.warning("%s Trying again.", error)
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            if not watch:
                raise
        counts = {name: link.counts[name] for name in ("answered", "skipped", "deleted", "sent")}
        return {"project": link.project.address, **counts, "open": link.open, "done": link.done}


class _Link:
    """A campaign and its project.

    Attributes:
        open: How many tasks wait for a person.
        done: Whether the goal is met.
        has_ended: Whether it is, or else no row can be drawn and none is awaited.
    """

    def __init__(self, live: LiveCampaign, client: Client, queue: int) -> None:
        self._live, self._queue, self.counts = live, queue, Counter[str]()
        self.open, self.done, self.has_ended = 0, False, False
        self._supplied_at: Any = None
        self._viewer: RowViewer | None = None
        self._names: dict[str, str] = {}
        self._interface()  # A campaign that cannot be shown is refused before anything is made.
        with live.reading() as campaign:
            marks = [step.details[_MARK] for step in campaign.log.steps if _MARK in step.details]
            steps = len(campaign.log.steps)
            self._is_multiple = campaign.pool.options.label_kind.is_multiple
        if not marks:
            marks.append(f"the mark {secrets.token_hex(8)}")
            live.keep(**{_MARK: marks[0]})
        self.project = Project(client, live.folder, marks[0], steps)

    def round(self) -> bool:
        """Returns False if it has to wait for the outcome of an interrupted request."""
        live, project = self._live, self.project
        may_create = project.is_settled()
        live.refresh()
        if not project.find():
            if not may_create:
                return False
            project.create(self._interface(), self._is_multiple)
        self._read()
        if not may_create and self._unsent():
            return False
        project.position.creating_at = None
        project.show(self._interface())
        self._supply()
        project.save()
        _log.info("Label at %s", project.address)
        return True

    def _shown(self) -> RowViewer:
        with self._live.reading() as campaign:
            if self._viewer is None or self._viewer.pool is not campaign.pool:
                self._viewer = RowViewer(campaign.pool)
            return self._viewer

    def _interface(self) -> str:
        viewer, classes = self._shown(), self._live.classes()
        if len(classes) < 2 and not viewer.pool.options.label_kind.is_numeric:
            raise InputError(
                f"Label Studio needs the list of {viewer.pool.vocabulary.nouns[1]}. Name them "
                "with: albench campaign change DIR --classes A,B"
            )
        return tasks.interface(viewer, classes)

    def _read(self) -> None:
        unfinished, still_open = self.project.position.unfinished, 0
        for task in self.project.changed_tasks():
            with self._live.reading() as campaign:
                item = tasks.item_of(campaign, task)
            if item is None:
                unfinished.pop(str(task["id"]), None)  # A restored log may no longer know it.
                continue
            answers = tasks.answers_to(task)
            still_open += not answers
            unfinished[str(task["id"])] = item
            if self._take(item, f"{_SOURCE}{task['id']}", answers) and answers:
                del unfinished[str(task["id"])]
        with self._live.reading() as campaign:
            self.open, self.project.position.steps = still_open, len(campaign.log.steps)
        self.project.save()

    def _name_of(self, answer: Answer) -> str:
        """An export names a user by a number. Whichever name the campaign met first, it keeps."""
        with self._live.reading() as campaign:
            alias = campaign.history.aliases.get(answer.user)
            is_known_by_number = alias is None and answer.user in campaign.history.annotators
        if is_known_by_number or not answer.email:
            return alias or answer.user
        if alias != answer.email:
            self._live.keep(**{ALIASES: {answer.user: answer.email}})
        return answer.email

    def _take(self, item: int, source: str, answers: list[Answer]) -> bool:
        """Make the log say what a task says. Returns whether every answer could be taken."""
        live, is_whole = self._live, True
        with live.reading() as campaign:
            vocabulary = campaign.pool.vocabulary
            known = {
                str(one.annotator).casefold(): one
                for one in campaign.history.annotations.of(item)
                if str(one.source).startswith(_SOURCE)
            }
        for answer in answers:
            if (name := self._names.get(answer.user)) is None:
                name = self._names[answer.user] = self._name_of(answer)
            old = known.pop(name.casefold(), None)
            # A row that was drawn again has two tasks, and a person's later answer counts.
            is_outdated = old and old.source != source and str(old.time) > answer.time
            if is_outdated or (old and old.time == answer.time):
                continue
            try:
                is_skip = answer.labels is None or not (answer.labels or self._is_multiple)
                label = None if is_skip else vocabulary.label_of(answer.labels or [])
                live.answer(
                    item, name, label, secrets.token_hex(8), source=source, time=answer.time
                )
            except InputError as error:
                _log.warning("%s, by %s, is not taken yet: %s", source, name, error)
                is_whole = False
            else:
                self.counts["skipped" if label is None else "answered"] += 1
        for old in known.values():
            if old.source == source:
                live.retract(item, str(old.annotator), secrets.token_hex(8), every=True)
                self.counts["deleted"] += 1
        return is_whole

    def _unsent(self) -> list[int]:
        """The items of the queue that have no task to answer."""
        with_task = set(self.project.position.unfinished.values())
        return [item for item in self._live.queue() if item not in with_task]

    def _supply(self) -> None:
        live, project = self._live, self.project
        if (live.refresh(), self.open) == self._supplied_at:
            return
        items = self._unsent()
        items += self._draw(self._queue - self.open - len(items))
        if items and not self.done:
            viewer = self._shown()
            with live.reading() as campaign:
                data = {
                    one: tasks.task_data(campaign, viewer, one, project.upload) for one in items
                }
            project.add(data)
            self.counts["sent"] += len(items)
            self.open += len(items)
        self._supplied_at = live.refresh(), self.open

    def _draw(self, n: int) -> list[int]:
        live = self._live
        self.done = self.has_ended = False
        if n <= 0:
            with live.reading() as campaign:
                has_goal = any(getattr(campaign.settings, name) is not None for name in GOALS)
            self.done = self.has_ended = has_goal and live.progress().done
            return []
        try:
            items = live.draw(n)
        except NoRowsLeft as error:
            with live.reading() as campaign:
                self.has_ended = not campaign.history.pending()
            if self.has_ended:
                _log.warning("%s", error)
            return []
        self.done = self.has_ended = not items
        return items
