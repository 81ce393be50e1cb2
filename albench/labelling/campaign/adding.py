"""Takes labels into a campaign: which answers of a file are new, and what each of them changes.

People add old files again, and a tool's export repeats all that it has ever been told. So an answer
that the log holds already is a repeat, and is left out, unless something shows that it was given
anew. That makes adding an old file harmless, in any order and with any flag.
"""

import json
import logging
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from albench.contracts.errors import InputError
from albench.labelling.campaign.annotators import attributed
from albench.labelling.campaign.history import READ_POOL, ItemState
from albench.labelling.campaign.log import Event, Kind, now
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.files.label_files import SUSPICION, LabelFile
from albench.labelling.files.pools import FileLabels
from albench.labelling.files.vocabulary import SKIP
from albench.labelling.matching.matcher import listing
from albench.loop.annotations import Annotation, Annotations, contradictions

_COUNTED = ("answered", "corrected", "skipped", "known", "outdated", "pending", "disputed")
_ROWS_SHOWN = 10

_log = logging.getLogger("albench")


@dataclass
class Outcome:
    """What some files have changed.

    Attributes:
        counts: How many answers were of each kind that `Campaign.add` names.
        lines: A sentence for each row whose label was replaced, or was not though a file differs.
    """

    counts: Counter[str] = field(default_factory=Counter)
    lines: list[str] = field(default_factory=list)

    def join(self, other: "Outcome") -> None:
        self.counts.update(other.counts)
        self.lines += other.lines

    def report(self, every_row: bool = False) -> dict[str, int]:
        """Log the lines, and return the counts."""
        shown = self.lines if every_row else self.lines[:_ROWS_SHOWN]
        for line in shown:
            _log.warning("%s", line)
        if more := len(self.lines) - len(shown):
            _log.warning("and so on for %d more rows. add --dry-run lists them all", more)
        return {kind: self.counts[kind] for kind in _COUNTED}


def read_pool_column(campaign: OpenCampaign, correct: bool = False) -> Outcome:
    """Log what has been typed into the pool's own column of labels since it was last read."""
    adding = _Adding(campaign, [own := campaign.pool.own_answers()])
    adding.take_pool_column(own, correct)
    if adding.events:
        campaign.log.add_step(READ_POOL)
        campaign.record(adding.events)
    return adding.outcome


def add_files(
    campaign: OpenCampaign,
    correct: bool = False,
    outside: bool = False,
    settings: dict[str, Any] | None = None,
    annotator: str | None = None,
) -> Outcome:
    """Log the new answers in the files that the pool was opened with, and settings, as one step."""
    pool = campaign.pool
    files = [file for file in pool.files if not pool.is_own_file(file.path)]
    found = [campaign.labels_in(file, outside) for file in files]
    pool.refuse_empty(found)
    found = [
        attributed(campaign, *pair, annotator, correct) for pair in zip(files, found, strict=True)
    ]
    adding = _Adding(campaign, found)
    for file, labels in zip(files, found, strict=True):
        is_suspects = SUSPICION in file.table.names
        adding.take_file(labels, file.path, correct, is_suspects)
        if is_suspects:
            adding.take_as_checked(labels)
    if adding.events or settings:
        campaign.log.add_step("add", files=[file.name for file in files])
        campaign.log.add_settings(settings or {})
        campaign.record(adding.events)
    return adding.outcome


def has_new_entries(campaign: OpenCampaign, file: LabelFile) -> bool:
    """Whether a file has an answer or a note that the log lacks."""
    labels = campaign.labels_in(file, allow_outside=False)
    adding = _Adding(campaign, [labels])
    adding.take_file(labels, file.path, correct=False)
    return bool(adding.events)


class _Adding:
    """Works out the events that some files make, one file after another. It logs nothing.

    Its annotations are by row of the pool, and their labels are classes or numbers, not texts.
    """

    def __init__(self, campaign: OpenCampaign, files: list[FileLabels]) -> None:
        self._campaign, self.events, self.outcome = campaign, list[Event](), Outcome()
        written = [label for file in files for label in file.labels if label != SKIP]
        self._meant = campaign.meanings(written) | {SKIP: None, None: None}
        self._annotations = Annotations(
            one._replace(row=campaign.rows[one.row], label=self._meant[one.label])
            for one in (campaign.history.annotations if any(f.labels for f in files) else ())
        )

    def take_file(
        self, file: FileLabels, path: Path | None, correct: bool, is_suspects: bool = False
    ) -> None:
        answers = self._answers(file, path)
        settles = correct and (is_suspects or not self._repeat_one_annotator(answers))
        # Only a new file of nothing but changes can be meant to bring a replaced label back.
        only_changes = correct and all(map(self._is_later_change, answers))
        new = []
        for at, answer in enumerate(answers):
            if (
                self._is_new(answer, file.times[at] is not None, only_changes, path)
                or (settles and self._takes_a_side(answer))
                or (correct and self._was_just_outranked(answer))
            ):
                new.append(at)
            else:
                self._count_repeat(answer, correct)
        if found := contradictions(answers[at] for at in new):
            raise InputError(
                f"{listing(found, '; ')}. Nothing was added. Keep one label for each row."
            )
        for at in sorted(new, key=lambda at: str(answers[at].time)):
            self._take(answers[at], file.labels[at], correct)
        for row, annotator, cells in file.notes:
            if not all(self._has_note(row, annotator, *cell) for cell in cells.items()):
                details = json.dumps(cells)
                self.events.append(
                    self._campaign.event(row, "noted", annotator=annotator, details=details)
                )

    def take_as_checked(self, file: FileLabels) -> None:
        """Mark the unchanged rows of a returned file of suspected errors as checked."""
        for row, written in zip(file.rows.tolist(), file.labels, strict=True):
            current = self._annotations.current(row)
            stays = self._meant[written] in [one.label for one in current if not one.corrects]
            if stays and not self._state(row).is_checked:
                self.events.append(self._campaign.event(row, "checked"))

    def take_pool_column(self, file: FileLabels, correct: bool) -> None:
        """Every command reads the pool's labels, so only a changed cell is a new answer."""
        for answer, written in zip(
            self._answers(file, self._campaign.pool.path), file.labels, strict=True
        ):
            last = self._state(answer.row).from_pool
            if last is None:
                is_new = self._is_new(answer, False, False, None)
            else:
                is_new = self._meant[last.label] != answer.label
            if is_new:
                self._take(answer, written, correct)

    def _answers(self, file: FileLabels, path: Path | None) -> list[Annotation]:
        """An answer's time is the one that its tool gives, or else when its file was saved."""
        saved = now()
        if path is not None:
            modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            saved = modified.isoformat(timespec="microseconds")
        answers = zip(file.rows.tolist(), file.labels, file.annotators, file.times, strict=True)
        return [
            Annotation(row, self._meant[label], who, source=file.place(at), time=time or saved)
            for at, (row, label, who, time) in enumerate(answers)
        ]

    def _state(self, row: int) -> ItemState:
        item = self._campaign.item_at.get(row)
        return ItemState() if item is None else self._campaign.history.items[item]

    def _has_note(self, row: int, annotator: str | None, column: str, text: str) -> bool:
        """Whether the log has a note, which may also have come back in an export."""
        state = self._state(row)
        theirs = [
            old for who, name, old in state.all_notes if name == column and annotator in (None, who)
        ]
        return text in (*theirs, state.notes_in(column))

    def _is_settled_as(self, answer: Annotation) -> bool:
        """Whether the row has this very label, and nobody disputes it."""
        counting = {one.label for one in self._annotations.current(answer.row)}
        return counting == ({answer.label} - {None})

    def _is_later_change(self, answer: Annotation) -> bool:
        times = (str(old.time) for old in self._annotations.of(answer.row))
        return not self._is_settled_as(answer) and str(answer.time) >= max(times, default="")

    def _repeat_one_annotator(self, answers: list[Annotation]) -> bool:
        """Whether a file may be a copy of one that an annotator handed in."""
        givers = (
            {old.annotator for old in self._annotations.of(one.row) if old.label == one.label}
            for one in answers
        )
        return bool(answers and set.intersection(*givers))

    def _takes_a_side(self, answer: Annotation) -> bool:
        """Whether a later answer that names no annotator picks one of a disputed row's labels."""
        current = self._annotations.current(answer.row)
        is_side = len(current) > 1 and answer.label in [one.label for one in current]
        return is_side and answer.annotator is None and self._is_later_change(answer)

    def _was_just_outranked(self, answer: Annotation) -> bool:
        """Whether the last step logged this same answer, which had no effect without --correct."""
        counting = [one.label for one in self._annotations.current(answer.row)] or [None]
        was_logged = (answer.row, answer.label, answer.source) in self._last_added
        return was_logged and answer.label not in counting

    @cached_property
    def _last_added(self) -> set[tuple[int, Any, str | None]]:
        campaign = self._campaign
        last = campaign.history.steps[-1].step
        return {
            (campaign.rows[one.item], self._meant[one.label], one.source)
            for one in campaign.log.events
            if one.step == last and one.kind in ("answered", "skipped")
        }

    def _is_new(
        self, answer: Annotation, timed_by_tool: bool, only_changes: bool, path: Path | None
    ) -> bool:
        taken_back = self._state(answer.row).retracted.get(answer.annotator, "")
        if timed_by_tool and str(answer.time) <= taken_back:
            return False
        if not (history := self._annotations.of(answer.row)):
            return True
        current, who = self._annotations.current(answer.row), answer.annotator

        def is_same(old: Annotation) -> bool:
            # An answer that names nobody may have been this annotator's.
            is_past = old.time == answer.time or old not in current
            theirs = who in (None, old.annotator) or (old.annotator is None and is_past)
            return theirs and old.label == answer.label

        same = [at for at, old in enumerate(history) if is_same(old)]
        if timed_by_tool:
            # One annotator's times in one tool come from one clock, so they can be compared.
            own = [str(old.time) for old in history if who is not None and old.annotator == who]
            if own and str(answer.time) <= max(own):
                return False
            if own and same and not any(history[at] in current for at in same):
                return not any(one.corrects for one in current) or only_changes
        if not same:
            return True
        if any(history[at].time == answer.time for at in same):
            return False
        state = self._state(answer.row)
        was_asked_again = same[-1] < state.asked_after.get(who, state.asked_after.get(None, 0))
        if was_asked_again and path and state.asked and history[same[-1]].source == answer.source:
            # The same file and line as before means an old file, unless a new batch replaced it.
            batch = self._campaign.log.steps[state.asked - 1].details.get("file")
            was_asked_again = batch == str(path.absolute())
        return only_changes or was_asked_again

    def _count_repeat(self, answer: Annotation, correct: bool) -> None:
        counting = [one.label for one in self._annotations.current(answer.row)] or [None]
        if answer.label in counting or (answer.label is None and answer.annotator is not None):
            self.outcome.counts["known"] += 1
        else:
            how = ". To bring it back, correct that row in a new file of its own" * correct
            self._count_outdated(answer, how)

    def _count_outdated(self, answer: Annotation, advice: str) -> None:
        self.outcome.counts["outdated"] += 1
        self.outcome.lines.append(
            f"{self._campaign.name_of(answer.row)} stays {self._label_of(answer.row)}. "
            f"{self._in_words(answer)} is outdated{advice}"
        )

    def _take(self, answer: Annotation, written: str, correct: bool) -> None:
        annotations, row = self._annotations, answer.row
        before = annotations.label(row)
        was = before is not None and self._label_of(row)
        corrects = correct and before is not None and not self._is_settled_as(answer)
        annotations.add(answer := answer._replace(corrects=corrects))
        kind: Kind = "corrected" if corrects else "skipped" if answer.label is None else "answered"
        fields = {name: getattr(answer, name) for name in ("source", "annotator", "time")}
        label = None if written == SKIP else written
        self.events.append(self._campaign.event(row, kind, label=label, **fields))
        after = annotations.label(row)
        if annotations.is_disputed(row) and answer in annotations.current(row):
            self.outcome.counts["answered"] += 1
        elif before is not None and after != before:
            self.outcome.counts["skipped" if after is None else "corrected"] += 1
            name, label_now = self._campaign.name_of(row), self._label_of(row)
            self.outcome.lines.append(f"{name} was {was}, and is now {label_now}")
        elif before is None or answer.label == after:
            self.outcome.counts["skipped" if after is None else "answered"] += 1
        elif answer.label is None and answer.annotator is not None:
            self.outcome.counts["skipped"] += 1  # A second annotator could not say.
        else:
            self._count_outdated(answer, ". To let it count, add the file now with --correct")

    def _label_of(self, row: int) -> str:
        label = self._annotations.label(row)
        last = next((one for one in self._annotations.current(row) if one.label == label), None)
        return "unlabelled" if last is None else self._in_words(last)

    def _in_words(self, answer: Annotation) -> str:
        text_of = self._campaign.pool.vocabulary.text_of
        return f"{'The skip' if answer.label is None else text_of(answer.label)} ({answer.source})"
