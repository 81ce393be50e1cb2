"""A campaign while one command works on it: its log, set beside the pool as that is today."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
from albench.data.formats.files import about
from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign.drawing import Batch
from albench.labelling.campaign.history import History, Stage, Standing
from albench.labelling.campaign.items import items_of, locate
from albench.labelling.campaign.log import Event, Kind, Log, Step
from albench.labelling.campaign.settings import Settings
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import FileLabels, Pool, conflict
from albench.labelling.files.vocabulary import SKIP
from albench.labelling.matching.matcher import Found, Sought, counted, listing


class Sitting:
    """Finds each item of the log in the pool, and adds to the log.

    Attributes:
        rows: For each item, its row of `Pool.whole`, or −1 if it has left and is not needed.
        own_news: What the pool's own column of labels has brought in this sitting, by kind.
    """

    def __init__(self, log: Log, settings: Settings, pool: Pool) -> None:
        self.log, self.settings, self.pool = log, settings, pool
        items = log.items()
        self.history = History(log.steps(), len(items), log.events())
        self._own, self.own_news = pool.own_answers(), Counter[str]()
        standings = self.history.items
        hints = [item.numbers[-1] if item.numbers else -1 for item in standings]
        kept = [item.stage in ("labelled", "pending") for item in standings]
        with about(pool.path):
            self.rows: list[int] = locate(pool, items, hints, kept).tolist()
        self._item_at = {row: item for item, row in enumerate(self.rows) if row >= 0}
        pool.matcher.restart(list(self._item_at))
        self._set_aside([item for item, row in enumerate(self.rows) if row < 0 and kept[item]])
        pool.matcher.preference = dict.fromkeys(self.rows_at("labelled").tolist(), 1)
        pool.matcher.preference |= dict.fromkeys(self.rows_at("pending").tolist(), 2)
        if gone := sum(self.has_left(item) for item in self.history.at("labelled")):
            pool.notes.append(
                f"{pool.path.name} no longer has {counted(gone, 'labelled row')}, by deletion or "
                "by an edit. The model still learns from the cells that the campaign has kept"
            )

    def _set_aside(self, items: list[int]) -> None:
        """Items whose images have gone count for nothing until those are back."""
        for item in items:
            self.history.items[item].stage = "free"
        if items:
            self.pool.notes.append(
                f"the campaign leaves out {counted(len(items), 'labelled or pending image')} that "
                "it can no longer find. A label counts again if its file is put back"
            )

    def rows_at(self, stage: Stage, held_out: bool | None = None) -> Ints:
        rows = [self.rows[item] for item in self.history.at(stage, held_out)]
        return np.array([row for row in rows if row >= 0], np.intp)

    def pool_rows(self, rows: Ints) -> Ints:
        """Those of some rows that are in the pool itself."""
        return rows[rows < len(self.pool.table)]

    def free_rows(self) -> Ints:
        """The rows that can be handed out."""
        free = np.ones(len(self.pool.whole), bool)
        for stage in ("pending", "labelled", "skipped"):
            free[self.rows_at(stage)] = False
        return self.pool_rows(np.flatnonzero(free))

    def held_out_on_offer(self) -> Ints:
        """The held-out rows, which the strategy takes for unlabelled ones."""
        return self.pool_rows(
            np.append(self.rows_at("pending", True), self.rows_at("labelled", True))
        )

    def in_pool(self, item: int) -> bool:
        return 0 <= self.rows[item] < len(self.pool.table)

    def has_left(self, item: int) -> bool:
        """Whether an item was a row of the pool, and has been deleted or changed past knowing."""
        return bool(self.history.items[item].numbers) and not self.in_pool(item)

    @property
    def untouched(self) -> int:
        """How many rows of the pool the log does not speak of."""
        return len(self.pool.table) - sum(map(self.in_pool, range(len(self.rows))))

    def labels(self) -> tuple[Labels, Target, int | None]:
        """The label of each row of `Pool.whole`, or a gap; the target; and the class sought."""
        texts = np.full(len(self.pool.whole), None, object)
        for item in self.history.at("labelled"):
            texts[self.rows[item]] = self.history.items[item].label
        return self.pool.vocabulary.encode(texts, self.settings.relevant)

    def begin(self, command: str, **details: Any) -> Step:
        self.history.steps.append(step := self.log.add_step(command, **details))
        return step

    def hand_out(self, batch: Batch, file: Path, staged: Path) -> None:
        """Log a batch, with what later shows whether the pool has grown since."""
        sizes = {"size": len(batch.rows), "items": len(self.rows), "untouched": self.untouched}
        self.begin("next", file=str(file), staged=str(staged), **sizes)
        kinds: dict[Kind, Any] = {
            "promoted": batch.promoted,
            "asked": batch.rows,
            "held_out": batch.held_out,
        }
        self._record([(int(row), kind, None, None) for kind in kinds for row in kinds[kind]])

    def record_items(self, kind: Kind, items: list[int]) -> None:
        events = [Event(self.history.steps[-1].step, item, kind, -1) for item in items]
        self._write(events)

    def _record(self, happenings: list[tuple[int, Kind, str | None, str | None]]) -> None:
        new = list(dict.fromkeys(row for row, *_ in happenings if row not in self._item_at))
        if new:
            self.log.add_items(len(self.rows), items_of(self.pool, np.array(new, np.intp)))
        for row in new:
            self._item_at[row] = len(self.rows)
            self.rows.append(row)
            self.history.items.append(Standing())
        step, size = self.history.steps[-1].step, len(self.pool.table)
        self._write(
            [
                Event(step, self._item_at[row], kind, row if row < size else -1, label, source)
                for row, kind, label, source in happenings
            ]
        )

    def _write(self, events: list[Event]) -> None:
        self.log.add_events(events)
        for event in events:
            self.history.apply(event)

    def take_own_labels(self, correct: bool = False) -> None:
        """Log the labels that stand in the pool's own file, if any are news."""
        counts = self.take([self._own], correct, "read pool")
        self.own_news = Counter(
            {kind: counts[kind] for kind in ("answered", "corrected", "skipped")}
        )

    def answers_in(self, file: LabelFile, allow_outside: bool) -> FileLabels:
        return self.pool.answers_in(file, self._rows_now, partial(self._check, allow_outside))

    def _check(self, allow_outside: bool, sought: Sought, found: Found, outside: Ints) -> None:
        """The log forgets nothing, so a file of another pool, or a mangled one, must stay out."""
        if len(outside) and not allow_outside:
            raise InputError(
                f"no row of the pool or of a batch fits {listing(list(map(sought.place, outside)))}"
                ". Check that the file belongs to this campaign and has the right --encoding, or "
                "copy those rows' cells from the pool. To learn from rows that are not in the "
                "pool, pass --outside."
            )
        unasked = [
            row
            for row in found.edited
            if sought.hints[row] >= 0 and not self._asked(found.rows[row])
        ]
        if len(unasked) > len(found.rows) / 2:
            raise InputError(
                f"its IDs are in the pool, but with other cells ({sought.place(unasked[0])}), and "
                "this campaign did not hand them out. So it seems to be a batch of another pool. "
                f"To go by the IDs all the same, remove its column {ROW_COLUMN}."
            )

    def _asked(self, row: int) -> bool:
        return row in self._item_at and bool(self.history.items[self._item_at[row]].asked_as)

    def _rows_now(self, sought: Sought) -> Ints:
        """A batch has the row numbers of its day. The log knows where those rows are now."""
        standings = self.history.items
        bearers: dict[int, list[int]] = defaultdict(list)
        for item, standing in enumerate(standings):
            # A file of doubts has today's numbers, which the log may not have seen.
            today = [self.rows[item]] if sought.columns else []
            for number in {*standing.numbers, *today} if self.rows[item] >= 0 else ():
                bearers[number].append(item)
        hints = sought.hints.copy()
        pairs = [(at, item) for at, hint in enumerate(hints) for item in bearers.get(hint, [])]
        places, items = np.array(pairs, np.intp).reshape(-1, 2).T
        if not sought.columns and len(twice := places[1:][np.diff(places) == 0]):
            raise InputError(
                f"{sought.place(twice[0])} has only its {ROW_COLUMN}, which several rows have "
                "had. Keep the batch's other columns."
            )
        rows = np.array(self.rows, np.intp)[items]
        agreement = self.pool.matcher.agreement(sought, places, rows)
        asked = [sought.hints[at] in standings[item].asked_as for at, item in pairs]
        pending = [standings[item].stage == "pending" for item in items]
        # Of the rows that have had a number, the best comes last, and so has the last word.
        for pair in np.lexsort(np.array([items, pending, asked, agreement])):
            hints[places[pair]] = rows[pair]
        return hints

    def take(
        self, all_answers: list[FileLabels], correct: bool, command: str, **details: Any
    ) -> Counter[str]:
        """Log what is new in some files, and count it by kind. A conflict logs nothing."""
        standings = self.history.items
        spellings = [label for item in standings for label in item.labels]
        spellings += [one for answers in all_answers for one in answers.labels if one != SKIP]
        meant = self.pool.vocabulary.meanings(spellings)
        news: dict[int, tuple[int, Kind, str | None, str | None]] = {}
        counts, conflicts = Counter[str](), []
        for answers in all_answers:
            pairs = zip(answers.rows.tolist(), answers.labels, strict=True)
            for at, (row, label) in enumerate(pairs):
                old = standings[self._item_at[row]] if row in self._item_at else Standing()
                kind = _kind_of_news(old, label, meant, correct)
                if kind == "conflict":
                    where = answers.place(at)
                    before = f"{where}, as it was added" if where == old.source else str(old.source)
                    conflicts.append(conflict(str(old.label), before, label, where))
                elif kind in ("known", "outdated"):
                    counts[kind] += 1
                elif row in news and None not in (rival := news[row][2], label) and label != SKIP:
                    if meant[str(rival)] != meant[label]:
                        where = answers.place(at)
                        conflicts.append(conflict(str(rival), str(news[row][3]), label, where))
                elif row not in news or label != SKIP:
                    news[row] = row, kind, None if label == SKIP else label, answers.place(at)
        if conflicts:
            raise InputError(
                f"{listing(conflicts, '; ')}. Nothing was added. Mend the file or, to replace "
                "labels that the campaign has, add that file with --correct."
            )
        if news or details:
            self.begin(command, **details)
            self._record(list(news.values()))
        return counts + Counter(kind for _, kind, _, _ in news.values())


def _kind_of_news(old: Standing, label: str, meant: dict[str, Any], correct: bool) -> Any:
    """The event that an answer makes, or else "known", "outdated" or "conflict"."""
    if label == SKIP:
        withdrawn = correct and old.stage == "labelled"
        return "skipped" if withdrawn or old.stage in ("free", "pending") else "known"
    if old.label is not None and meant[old.label] == meant[label]:
        return "known"
    # A tool's export grows, and repeats labels that have been corrected since.
    if not correct and meant[label] in [meant[earlier] for earlier in old.labels]:
        return "outdated"
    if old.label is None:
        return "answered"
    return "corrected" if correct else "conflict"
