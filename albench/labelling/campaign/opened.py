"""A campaign while one command works on it: its log, matched to the rows of today's pool."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from albench.contracts.aggregator import Aggregator
from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
from albench.data.formats.files import about
from albench.data.formats.table import ROW_COLUMN
from albench.labelling.campaign.history import History, ItemState, Stage
from albench.labelling.campaign.items import items_of, locate
from albench.labelling.campaign.log import Event, Kind, Log
from albench.labelling.campaign.settings import Settings
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import FileLabels, Pool
from albench.labelling.matching.matcher import Found, Sought, listing
from albench.loop.aggregating import Aggregated, aggregated
from albench.loop.annotations import Annotations
from albench.plurals import counted


class OpenCampaign:
    """Finds each item of the log in the pool, and adds to the log.

    Attributes:
        rows: For each item, its row of `Pool.whole`, or −1 if it has left and is not needed.
        item_at: The inverse of ``rows``.
        unchanged: How many items are in the pool with the cells that the log has of them.
    """

    def __init__(self, log: Log, settings: Settings, pool: Pool) -> None:
        self.log, self.settings, self.pool = log, settings, pool
        self.history = History(log)
        states = self.history.items
        hints = [item.numbers[-1] if item.numbers else -1 for item in states]
        kept = [item.stage in ("labelled", "pending") for item in states]
        with about(pool.path):
            rows, self.unchanged = locate(pool, log.items, hints, kept)
        self.rows: list[int] = rows.tolist()
        self.item_at = {row: item for item, row in enumerate(self.rows) if row >= 0}
        pool.matcher.restart(list(self.item_at))
        self._set_aside([item for item, row in enumerate(self.rows) if row < 0 and kept[item]])
        pool.matcher.preference = dict.fromkeys(self.rows_at("labelled").tolist(), 1)
        pool.matcher.preference |= {self.rows[item]: 2 for item, *_ in self.history.pending()}
        if gone := sum(self.has_left(item) for item in self.history.at("labelled")):
            pool.notes.append(
                f"{pool.path.name} no longer has {counted(gone, 'labelled row')}, by deletion or "
                "by an edit. The model still learns from the cells that the campaign has kept"
            )

    def _set_aside(self, items: list[int]) -> None:
        """Ignore the items whose image files are missing, until the files are back."""
        for item in items:
            self.history.items[item].is_missing = True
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

    def in_pool(self, item: int) -> bool:
        return 0 <= self.rows[item] < len(self.pool.table)

    def has_left(self, item: int) -> bool:
        """Whether an item was a row of the pool, and was deleted, or edited too much to find."""
        return bool(self.history.items[item].numbers) and not self.in_pool(item)

    @property
    def untouched(self) -> int:
        """How many rows of the pool are not in the log."""
        return len(self.pool.table) - sum(map(self.in_pool, range(len(self.rows))))

    def name_of(self, row: int) -> str:
        """A row as the user knows it: by its ID, or else by its line."""
        table, identity = self.pool.whole, self.pool.identity
        if identity is not None:
            return f"{table.names[identity]} {table.column(identity)[row].as_py()}"
        in_pool = row < len(self.pool.table)
        return f"the pool's {table.place(row)}" if in_pool else "a row outside the pool"

    def meanings(self, further: Iterable[str] = ()) -> dict[str, Any]:
        """The class or number for each label in the log as it was written, and for some more."""
        written = [one.label for one in self.history.annotations if one.label is not None]
        return self.pool.vocabulary.meanings([*written, *further])

    def annotations(self) -> Annotations:
        """By item, with one spelling for each class or number."""
        spelling: dict[Any, str] = {}
        meant = self.meanings()
        return self.history.annotations.translated(lambda it: spelling.setdefault(meant[it], it))

    def labels(
        self, settled: dict[int, Any] | None = None, further: Sequence[str | None] = ()
    ) -> tuple[Labels, Target, int | None]:
        """The label of each row of `Pool.whole`, or a gap; the target; and the class sought.

        Args:
            settled: The class or number of each disputed item. By default it is the commonest.
            further: Texts of labels, such as machines', whose codes follow those of the rows.
        """
        texts, annotations = np.full(len(self.pool.whole), None, object), self.annotations()
        for item in self.history.at("labelled"):
            texts[self.rows[item]] = annotations.label(item)
        vocabulary = self.pool.vocabulary
        spelling = {meaning: written for written, meaning in self.meanings().items()}
        for item, label in (settled or {}).items():
            if not self.history.items[item].is_missing:
                texts[self.rows[item]] = spelling.get(label) or vocabulary.text_of(label)
        texts = np.append(texts, np.array(further, object))
        return vocabulary.encode(texts, self.settings.relevant)

    def aggregated(self, aggregator: Aggregator) -> Aggregated:
        """What an aggregator makes of the answers, with labels as classes or numbers, by item."""
        meant = self.meanings()
        target = self.pool.options.label_kind.including(meant.values())
        codes = target.unpack(target.encode(np.fromiter(meant.values(), object, len(meant))))
        encoded = self.history.annotations.translated(dict(zip(meant, codes, strict=True)).get)
        found = aggregated(encoded, aggregator, target)
        labels = target.decode(target.pack(list(found.labels.values()))).tolist()
        return replace(found, labels=dict(zip(found.labels, labels, strict=True)))

    def event(self, row: int, kind: Kind, **fields: Any) -> Event:
        """An event of the current step. `record` gives it its item."""
        return Event(0, int(row), kind, int(row) if row < len(self.pool.table) else -1, **fields)

    def record(self, events: list[Event]) -> None:
        """Add events that were made by `event` to the last step of the log."""
        new = list(dict.fromkeys(one.item for one in events if one.item not in self.item_at))
        if new:
            self.log.add_items(items_of(self.pool, np.array(new, np.intp)))
        for row in new:
            self.item_at[row] = len(self.rows)
            self.rows.append(row)
            self.history.items.append(ItemState())
        step = len(self.log.steps)
        events = [one._replace(step=step, item=self.item_at[one.item]) for one in events]
        self.log.add_events(events)
        for event in events:
            self.history.apply(event)

    def labels_in(self, file: LabelFile, allow_outside: bool) -> FileLabels:
        return self.pool.answers_in(file, self._rows_now, partial(self._check, allow_outside))

    def _check(self, allow_outside: bool, sought: Sought, found: Found, outside: Ints) -> None:
        """Refuses a file of another pool, or a mangled one."""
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
        return row in self.item_at and bool(self.history.items[self.item_at[row]].asked_as)

    def _rows_now(self, sought: Sought) -> Ints:
        """Turn the row numbers that a batch was written with into today's, by way of the log."""
        states = self.history.items
        by_number: dict[int, list[int]] = defaultdict(list)
        for item, state in enumerate(states):
            # A file of suspected errors has today's numbers, which the log may not have seen.
            today = [self.rows[item]] if sought.columns else []
            for number in {*state.numbers, *today} if self.rows[item] >= 0 else ():
                by_number[number].append(item)
        hints = sought.hints.copy()
        pairs = [(at, item) for at, hint in enumerate(hints) for item in by_number.get(hint, [])]
        places, items = np.array(pairs, np.intp).reshape(-1, 2).T
        if not sought.columns and len(twice := places[1:][np.diff(places) == 0]):
            raise InputError(
                f"{sought.place(twice[0])} has only its {ROW_COLUMN}, which several rows have "
                "had. Keep the batch's other columns."
            )
        rows = np.array(self.rows, np.intp)[items]
        agreement = self.pool.matcher.agreement(sought, places, rows)
        asked = [sought.hints[at] in states[item].asked_as for at, item in pairs]
        pending = [bool(states[item].pending) for item in items]
        # Several rows may have had one number. The best match is sorted last, and so wins.
        for pair in np.lexsort(np.array([items, pending, asked, agreement])):
            hints[places[pair]] = rows[pair]
        return hints
