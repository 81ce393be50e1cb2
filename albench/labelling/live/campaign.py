"""A campaign that stays open, and takes one answer at a time. It knows no page and no tool.

Rows are named by their items in the log, which stay the same when the pool is sorted or edited, and
from one run of the program to the next.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from albench.contracts.errors import InputError, suggest
from albench.data.guessing.labels import folded
from albench.labelling.campaign.annotators import disputed_items, known_name, rows_to_repeat
from albench.labelling.campaign.batches import choose_rows, release
from albench.labelling.campaign.estimate import Estimate
from albench.labelling.campaign.goals import goal_of
from albench.labelling.campaign.history import LIVE
from albench.labelling.campaign.log import Event, Kind, now
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.status import StatusBuilder
from albench.labelling.files.pools import Pool
from albench.labelling.files.vocabulary import class_names, with_classes
from albench.labelling.live.following import CampaignCache, apply_new_events
from albench.labelling.method import failures_worded

#: The column of the export that holds the notes.
NOTE = "note"
#: The command of a step that holds one answer, note or retraction.
_LABEL = "label"
#: The detail of a step that names the class which it added to the declared ones.
_ADDED = "added_class"
_MOST_REPEATS = 50


@dataclass
class Progress:
    """A part of the status, which is quick to work out. The names are those of `Status`."""

    done: bool
    goal: str | None
    progress: str | None
    labels_left: int | None
    metric: str
    estimate: Estimate | None
    classes: dict[str, int]
    disputed: list[int]


class LiveCampaign:
    """Draws rows into a queue, and records what people say about them.

    The queue is in the log: it is the pending rows that were drawn for this ``channel``. So it
    survives a kill. `draw`, `progress` and `repeats` are slow, lock nothing while they work, and
    belong to one thread. The other methods are quick, and any thread may call them meanwhile.

    Args:
        channel: The name of the page or the tool. One program at a time can have it open.
    """

    def __init__(self, folder: Path, channel: str, jobs: int = 1) -> None:
        self.folder, self.channel, self._cache = folder, channel, CampaignCache(folder, jobs)
        self.reading = self._cache.reading
        self._in_use = FileLock(folder / f".{channel}.lock", thread_local=False)
        self.refresh()
        try:
            self._in_use.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"{folder} is being labelled live by another program ({channel}). Use that one, or "
                "stop it first."
            ) from None

    def close(self) -> None:
        """Let another program have the channel. The queue stays, unless `release` frees it."""
        self._in_use.release()

    def refresh(self) -> tuple[int, int]:
        """Take in what other programs have done. Returns a value that changes with the campaign."""
        with self._cache.writing() as campaign:
            return len(campaign.log.steps), self._cache.readings

    def queue(self) -> list[int]:
        """The items that have been drawn and await an answer, in the order in which to ask."""
        with self.reading() as campaign:
            steps = campaign.log.steps
            awaited = {
                (step, item)
                for item, _, step in campaign.history.pending()
                if steps[step - 1].details.get(LIVE) == self.channel
            }
            first, queue = min(awaited, default=(math.inf, 0))[0], []
            for event in reversed(campaign.log.events):
                if event.step < first:
                    break
                if event.kind == "asked" and (event.step, event.item) in awaited:
                    queue.append(event.item)
            return queue[::-1]

    def draw(self, n: int) -> list[int]:
        """Add up to ``n`` items to the queue, chosen as `Campaign.next` chooses them.

        Returns:
            Those items. There are none if the goal is met.

        Raises:
            NoRowsLeft: If no row can be handed out until pending or skipped ones are released.
        """
        while True:
            learning = self._cache.learning()
            draft = learning.campaign
            steps, items, events = len(draft.log.steps), len(draft.rows), len(draft.log.events)
            rows = choose_rows(learning, n, **{LIVE: self.channel})  # type: ignore[arg-type]
            chosen, drawn = [draft.item_at[row] for row in rows.tolist()], draft.log.events[events:]
            with self._cache.writing() as campaign:
                log, known = campaign.log, len(campaign.log.events)
                # Single answers may have come meanwhile. After anything else, it is drawn anew.
                if (
                    campaign.pool is not draft.pool
                    or any(step.command != _LABEL for step in log.steps[steps:])
                    or any(event.item in chosen for event in log.events[events:])
                ):
                    continue
                later = len(log.steps) - steps
                for step in draft.log.steps[steps:]:
                    log.add_step(step.command, **step.details)
                log.add_items(draft.log.items[items:])
                log.add_events([event._replace(step=event.step + later) for event in drawn])
                apply_new_events(campaign, known)
            return chosen

    def progress(self) -> Progress:
        learning = self._cache.learning()
        campaign, target = learning.campaign, learning.target
        with failures_worded("the status", campaign.pool.path):
            goal = goal_of(learning)
            found = goal.progress() if goal else None
            return Progress(
                done=goal.is_met() if goal else False,
                goal=goal.statement() if goal else None,
                progress=f"{found.summary} {found.obstacle or ''}".strip() if found else None,
                labels_left=found.labels_left if found else None,
                metric=campaign.settings.metric,
                estimate=None if goal else StatusBuilder(learning).score(),
                classes=target.counts(target.take(learning.y, target.known(learning.y))),
                disputed=disputed_items(campaign),
            )

    def repeats(self, annotators: list[str], rng: np.random.Generator) -> dict[str, list[int]]:
        """For each annotator, the items on which their second opinion is wanted most."""
        campaign = self._cache.learning().campaign
        found = {name: rows_to_repeat(campaign, name, _MOST_REPEATS, rng) for name in annotators}
        return {name: [campaign.item_at[row] for row in rows] for name, rows in found.items()}

    def answer(
        self,
        item: int,
        annotator: str,
        label: str | None,
        key: str,
        *,
        corrects: bool = False,
        note: str | None = None,
        **origin: str,
    ) -> None:
        """Record an answer. It is on disk when this returns.

        Args:
            label: A class, a number or a JSON list of tags as text, or None to skip the row. It
                replaces the annotator's earlier answer.
            key: A name for this very request. One that is in the log already changes nothing.
            corrects: Whether it is a correction, which outranks every answer.
            note: The annotator's note on the row. An empty one deletes it, and None leaves it.
            origin: The ``source`` and ``time`` of an answer that was given in a tool. Those are
                recorded even if the label is the same as before.
        """
        if label is not None:
            if (classes := self.classes()) and not set(self._names_in(label)) <= set(classes):
                self.refresh()  # Another program may have added the class.
            label = self._spelt(label)
        with self._cache.writing() as campaign:
            name, events = known_name(campaign.history, annotator), list[Event]()
            own = [one for one in campaign.history.annotations.of(item) if one.annotator == name]
            if origin or not own or (own[-1].label, own[-1].corrects) != (label, corrects):
                kind: Kind = "corrected" if corrects else "skipped" if label is None else "answered"
                # A skip alone would leave the annotator's answer standing.
                retracted = len(own) if kind == "skipped" else 0
                events += [self._event(campaign, item, "retracted", name) for _ in range(retracted)]
                events.append(self._event(campaign, item, kind, name, label=label, **origin))
            self._record(campaign, key, events + self._noted(campaign, item, name, note))

    def note(self, item: int, annotator: str, text: str, key: str) -> None:
        """Record a note alone. The arguments are those of `answer`."""
        with self._cache.writing() as campaign:
            name = known_name(campaign.history, annotator)
            self._record(campaign, key, self._noted(campaign, item, name, text))

    def retract(self, item: int, annotator: str, key: str, every: bool = False) -> None:
        """Take back an annotator's last annotation of an item, or ``every`` one.

        If that leaves the item with none, it is in the queue again.
        """
        with self._cache.writing() as campaign:
            name = known_name(campaign.history, annotator)
            own = sum(one.annotator == name for one in campaign.history.annotations.of(item))
            event = self._event(campaign, item, "retracted", name)
            self._record(campaign, key, [event] * (own if every else min(own, 1)))

    def release(self, items: list[int]) -> None:
        """Take items out of the queue. An answer that still comes for one of them is taken."""
        with self._cache.writing() as campaign:
            states = campaign.history.items
            if rows := [campaign.rows[item] for item in items if None in states[item].pending]:
                campaign.log.add_step("release", size=len(rows), **{LIVE: self.channel})
                campaign.record([campaign.event(row, "released") for row in rows])

    def release_skipped(self) -> None:
        """Let all skipped rows be drawn again."""
        with self._cache.writing() as campaign:
            known = len(campaign.log.events)
            release(campaign, None, skipped=True)
            apply_new_events(campaign, known)

    def classes(self) -> list[str]:
        """The classes that were declared, or else those in use, oldest first. Numbers have none."""
        with self.reading() as campaign:
            settings = campaign.settings
            if settings.classes is not None or campaign.pool.options.label_kind.is_numeric:
                return settings.classes or []
            sought = [] if settings.relevant is None else [settings.relevant]
            meant, spelling = campaign.meanings(sought), dict[Any, str]()
            for label in dict.fromkeys([*sought, *(one.label for one in campaign.log.events)]):
                for name in self._names_in(label) if label is not None and label in meant else ():
                    spelling.setdefault(meant[name], name)
            return list(spelling.values())

    def abandoned_classes(self) -> set[str]:
        """The `classes` that no row has any more, and that only a label had brought in."""
        with self.reading() as campaign:
            annotations, settings = campaign.history.annotations, campaign.settings
            labels: set[str] = set()
            for one in annotations:
                if one.label not in labels and one in annotations.current(one.row):
                    labels.add(one.label)
            in_use = {name for label in labels for name in self._names_in(label)}
            undeclared = set(self.classes()) if settings.classes is None else set()
            for step in reversed(campaign.log.steps):
                if _ADDED in step.details:
                    undeclared.add(step.details[_ADDED])
                elif step.command == "change" and "classes" in step.details.get("names", []):
                    break
            if not (unused := undeclared - in_use - {settings.relevant}):
                return set()
            # A class may be in use under another spelling.
            meant = campaign.meanings(unused)
            meanings_in_use = {meant.get(label) for label in in_use}
            return {name for name in unused if meant[name] not in meanings_in_use}

    def add_class(self, name: str) -> None:
        """Allow a further class. A campaign with no list of classes takes any as it is."""
        abandoned = self.abandoned_classes()
        with self._cache.writing() as campaign:
            old, keep_case = campaign.settings.classes, campaign.pool.options.label_case == "keep"
            if not keep_case and folded(name) in map(folded, abandoned):
                return
            if (
                old is not None
                and (new := with_classes(old, class_names([name]), keep_case)) != old
            ):
                campaign.log.add_step("change", names=["classes"], **{_ADDED: new[-1]})
                campaign.log.add_settings({"classes": new})
        self.refresh()

    def keep(self, **details: Any) -> None:
        """Log something that this channel needs in later runs, as the details of a step."""
        with self._cache.writing() as campaign:
            campaign.log.add_step("link", **details, **{LIVE: self.channel})

    def _names_in(self, label: str) -> list[str]:
        with self.reading() as campaign:
            return campaign.pool.vocabulary.names_in(label)

    def _spelt(self, label: str) -> str:
        """A label as the log keeps it. Raises InputError if no later step could use it."""
        with self.reading() as campaign:
            pool, settings = campaign.pool, campaign.settings
            if pool.options.label_kind.is_numeric:
                return repr(_number(label))
            classes, vocabulary = self.classes(), pool.vocabulary
            names = [_known_as(name, classes, pool) for name in vocabulary.names_in(label)]
            label = vocabulary.label_of(names)
            if new := [name for name in names if name not in classes]:
                if settings.classes is not None:
                    hint, plural = suggest(new[0], classes), vocabulary.nouns[1]
                    raise InputError(f"{new[0]!r:.60} is not one of the {plural}. {hint}")
                in_use = campaign.history.annotations.labels().values()
                vocabulary.encode(np.array([*in_use, label], object), settings.relevant)
            return label

    def _noted(self, campaign: OpenCampaign, item: int, name: str, text: str | None) -> list[Event]:
        event = self._event(campaign, item, "noted", name, details=json.dumps({NOTE: text}))
        old = campaign.history.items[item].notes.get((name, NOTE), "")
        return [] if text in (None, old) else [event]

    def _event(
        self, campaign: OpenCampaign, item: int, kind: Kind, name: str, **more: Any
    ) -> Event:
        fields = {"annotator": name, "source": self.channel, "time": now()} | more
        return campaign.event(row_of(campaign, item), kind, **fields)

    def _record(self, campaign: OpenCampaign, key: str, events: list[Event]) -> None:
        if events and all(step.details.get("key") != key for step in campaign.log.steps):
            campaign.log.add_step(_LABEL, key=key, **{LIVE: self.channel})
            campaign.record(events)


def row_of(campaign: OpenCampaign, item: int) -> int:
    """An item's row in `Pool.whole`."""
    if not 0 <= item < len(campaign.rows) or campaign.rows[item] < 0:
        raise InputError("that row is not in the pool.")
    return campaign.rows[item]


def _known_as(name: str, classes: list[str], pool: Pool) -> str:
    """The class that a name spells, perhaps in another case, or else the name as a new class."""
    if name in classes:
        return name
    if not name.strip():
        raise InputError(f"a {pool.vocabulary.nouns[0]} needs a name.")
    (name,) = class_names([name])
    fold = str if pool.options.label_case == "keep" else folded
    return next((one for one in classes if fold(one) == fold(name)), name)


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{text!r:.60} is not a number. Write one such as 12.5, or skip the row.")
