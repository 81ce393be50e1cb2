"""The state of each row, worked out from the log's events."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from albench.labelling.campaign.log import Event, Log, Step
from albench.loop.annotations import Annotation, Annotations

Stage = Literal["free", "pending", "labelled", "skipped"]

#: The command of a step that took labels from the pool's own column.
READ_POOL = "read pool"
#: The detail that every step of live labelling has. It names the page or the tool.
LIVE = "live"
#: The detail of a step that gives the annotator's name for some user IDs of a linked tool.
ALIASES = "aliases"


@dataclass
class ItemState:
    """One item.

    Attributes:
        has_label: Whether a label follows from its annotations.
        pending: For each annotator from whom an answer is awaited, the step that asked for it.
        is_skipped: Whether it has been skipped, and not released since.
        is_missing: Whether it is ignored for now, since its image cannot be found.
        is_checked: Whether its label has been corrected or confirmed, and so is suspected no more.
        held_out: Whether it was drawn at random to score the model, which does not learn from it.
        asked: The step in which it was last handed out without a label, if it was.
        asked_after: For each annotator, how many annotations it had when they were last asked.
        joined: The step that counts as its round: that of its batch, or else of its label.
        asked_as: The row numbers that it has had in batches.
        numbers: The rows of the pool that it has been, oldest first.
        from_pool: The last annotation that came from the pool's own column.
        notes: What was written beside it, by annotator and column.
        all_notes: The annotator, column and text of each note that it has ever had.
        retracted: For each annotator, the time of the latest annotation that they took back.
    """

    has_label: bool = False
    pending: dict[str | None, int] = field(default_factory=dict)
    is_skipped: bool = False
    is_missing: bool = False
    is_checked: bool = False
    held_out: bool = False
    asked: int | None = None
    asked_after: dict[str | None, int] = field(default_factory=dict)
    joined: int = 0
    asked_as: set[int] = field(default_factory=set)
    numbers: list[int] = field(default_factory=list)
    from_pool: Annotation | None = None
    notes: dict[tuple[str | None, str], str] = field(default_factory=dict)
    retracted: dict[str | None, str] = field(default_factory=dict)
    all_notes: set[tuple[str | None, str, str]] = field(default_factory=set)

    def notes_in(self, column: str) -> str:
        """What everybody wrote in one column, each note with its annotator's name."""
        notes = ((who, text) for (who, name), text in self.notes.items() if name == column)
        return "; ".join(text if who is None else f"{who}: {text}" for who, text in notes)

    @property
    def stage(self) -> Stage:
        if self.is_missing:
            return "free"
        if self.has_label:
            return "labelled"
        return "pending" if self.pending else "skipped" if self.is_skipped else "free"


class History:
    """The steps of a campaign that count, and the state of each of its items.

    Attributes:
        annotations: They are by item, and their labels are texts as they were written.
        annotators: The name of each who has been asked or has answered, by its lower case.
        handed_out: The items of each batch, by its step.
    """

    def __init__(self, log: Log) -> None:
        self._log, self._undone = log, log.undone
        self.items = [ItemState() for _ in log.items]
        self.annotations = Annotations()
        self.annotators: dict[str, str] = {}
        self.handed_out: dict[int, set[int]] = defaultdict(set)
        for event in log.events:
            self.apply(event)

    def apply(self, event: Event) -> None:
        item = self.items[event.item]
        # A batch that was taken back may still be filled in, and its rows must then be found.
        if event.number >= 0 and event.number not in item.numbers[-1:]:
            item.numbers.append(event.number)
        if event.kind == "asked":
            item.asked_as.add(event.number)
        if event.step in self._undone:
            return
        if event.annotator is not None:
            self.annotators.setdefault(event.annotator.casefold(), event.annotator)
        match event.kind:
            case "checked":
                item.is_checked = True
            case "asked":
                self.handed_out[event.step].add(event.item)
                item.pending[event.annotator], item.is_skipped = event.step, False
                item.asked_after[event.annotator] = len(self.annotations.of(event.item))
                if not item.has_label:
                    item.asked = item.joined = event.step
            case "held_out" | "promoted":
                item.held_out = event.kind == "held_out"
            case "released":
                item.pending.pop(event.annotator, None)
                if not item.has_label and not item.pending:
                    item.is_skipped = item.held_out = False
            case "answered" | "corrected" | "skipped":
                self._annotate(item, event)
            case "retracted":
                self._retract(item, event)
            case "noted":
                for column, text in json.loads(str(event.details)).items():
                    item.notes[event.annotator, column] = text
                    item.all_notes.add((event.annotator, column, text))
                    if not text:
                        del item.notes[event.annotator, column]

    def _annotate(self, item: ItemState, event: Event) -> None:
        step = self._log.steps[event.step - 1]
        annotation = Annotation(
            event.item,
            event.label,
            event.annotator,
            corrects=event.kind == "corrected",
            cost=event.cost,
            source=event.source,
            time=event.time or step.time,
        )
        if item.stage == "free":
            item.joined = event.step
        if step.command == READ_POOL:
            item.from_pool = annotation
        is_first = all(one.annotator != event.annotator for one in self.annotations.of(event.item))
        if item.pending.keys() & {event.annotator, None} or event.annotator is None or is_first:
            item.pending.pop(asked_of(item.pending, event.annotator), None)
        self.annotations.add(annotation)
        self._derive(item, event.item)

    def _retract(self, item: ItemState, event: Event) -> None:
        """A row that is left with no annotation is pending again, and stays held out if it was."""
        who = event.annotator
        times = [str(one.time) for one in self.annotations.of(event.item) if one.annotator == who]
        item.retracted[who] = max([*times[-1:], item.retracted.get(who, "")])
        self.annotations.retract(event.item, who)
        self._derive(item, event.item)
        if item.stage == "free" and item.asked is not None:
            item.pending[self._log.steps[item.asked - 1].details.get("annotator")] = item.asked

    def _derive(self, item: ItemState, number: int) -> None:
        current = self.annotations.current(number)
        item.has_label = bool(current)
        item.is_skipped = not current and bool(self.annotations.of(number))
        item.is_checked = any(one.corrects for one in current)

    def at(self, stage: Stage, held_out: bool | None = None) -> list[int]:
        """The items at a stage: all, or only those that are held out or are not."""
        return [
            number
            for number, item in enumerate(self.items)
            if item.stage == stage and held_out in (None, item.held_out)
        ]

    @property
    def steps(self) -> list[Step]:
        return [step for step in self._log.steps if step.step not in self._undone]

    @property
    def machines(self) -> dict[str, str]:
        """The name of each machine that has given labels, by its lower case."""
        records = (one for one in self._log.machine_labels if one.step not in self._undone)
        return {one.machine.casefold(): one.machine for one in records}

    @property
    def aliases(self) -> dict[str, str]:
        """The annotator for each user ID of the linked tool that has been met."""
        steps = (step.details.get(ALIASES, {}) for step in self._log.steps)
        return {user: name for aliases in steps for user, name in aliases.items()}

    @property
    def batches(self) -> list[Step]:
        """The steps that drew rows, for a file or for live labelling."""
        return [step for step in self.steps if step.command == "next"]

    @property
    def files(self) -> list[Step]:
        """The batches that were written to files. The user counts them from 1."""
        return [step for step in self.batches if LIVE not in step.details]

    def pending(self) -> list[tuple[int, str | None, int]]:
        """Each answer that is awaited: its item, its annotator, and the step that asked for it."""
        return [
            (number, annotator, step)
            for number, item in enumerate(self.items)
            for annotator, step in item.pending.items()
            if not item.is_missing
        ]


def asked_of(asked: dict[str | None, int], annotator: str | None) -> str | None:
    """The pending request that an answer settles: its annotator's own, or else the only one."""
    if annotator in asked:
        return annotator
    return next(iter(asked)) if len(asked) == 1 else None
