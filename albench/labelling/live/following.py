"""Keeps a campaign open in memory, in step with its log and its pool."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.adding import read_pool_column
from albench.labelling.campaign.history import History, ItemState
from albench.labelling.campaign.items import items_of
from albench.labelling.campaign.learning import Learning, components_of
from albench.labelling.campaign.log import Log
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.opening import with_pool
from albench.labelling.campaign.settings import Settings, found_at


class CampaignCache:
    """The pool is read again only if it or a setting has changed, or a step has been undone.

    Any thread may use `reading` and `writing`, but only one at a time `learning`.

    Attributes:
        readings: How often the pool has been read.
    """

    def __init__(self, folder: Path, jobs: int) -> None:
        self._folder, self._jobs, self._lock = folder, jobs, threading.RLock()
        self._campaign: OpenCampaign | None = None
        self._opened_with: Any = None
        self.readings = 0
        self._learning: Learning | None = None
        self._features_of: Any = None

    @contextmanager
    def reading(self) -> Iterator[OpenCampaign]:
        """The campaign as the last transaction left it. No other thread changes it meanwhile."""
        with self._lock:
            campaign = self._campaign
            if campaign is None:
                with self.writing() as campaign:
                    pass
            yield campaign

    @contextmanager
    def writing(self) -> Iterator[OpenCampaign]:
        """The campaign as it is now, locked. What the block adds is on disk when it ends."""
        with self._lock:
            # If the block fails, memory may hold records that the file lacks, so it is dropped.
            campaign, self._campaign = self._campaign, None
            earlier = None if campaign is None else campaign.log
            known = 0 if earlier is None else len(earlier.events)
            with campaign_log.opened(self._folder, earlier=earlier) as log:
                inputs = self._inputs(log)
                is_same = inputs == self._opened_with
                if campaign is None or not is_same or not apply_new_events(campaign, known):
                    campaign = with_pool(log, self._folder, Settings(**log.settings()))
                    self._opened_with, self.readings = inputs, self.readings + 1
                    read_pool_column(campaign).report()
                yield campaign
            self._campaign = campaign

    def _inputs(self, log: Log) -> tuple[Any, ...]:
        settings = log.settings()
        files = [(path, path.stat()) for path in found_at(settings["pool"], self._folder)]
        stamps = [(path, one.st_ino, one.st_size, one.st_mtime_ns) for path, one in files]
        return stamps, settings, log.undone

    def learning(self) -> Learning:
        """The strategy and the model on a copy of the campaign, so that nobody waits for them."""
        with self.writing() as campaign:
            draft, stamps = copy.copy(campaign), self._opened_with[0]
            draft.log, draft.rows = campaign.log.draft(), campaign.rows[:]
            draft.item_at = dict(campaign.item_at)
            missing = [at for at, item in enumerate(campaign.history.items) if item.is_missing]
        draft.history, settings, earlier = History(draft.log), draft.settings, self._learning
        for item in missing:
            draft.history.items[item].is_missing = True
        if earlier is not None and earlier.campaign.settings == settings:
            components = earlier.components
        else:
            components = components_of(settings, self._folder, self._jobs)
        outside = [(at, row) for at, row in enumerate(draft.rows) if row >= len(draft.pool.table)]
        features_of = stamps, outside, settings.reading, settings.scale, settings.seed
        reusable = earlier if features_of == self._features_of else None
        self._learning, self._features_of = Learning(draft, components, reusable), features_of
        return self._learning


def apply_new_events(campaign: OpenCampaign, known: int) -> bool:
    """Apply the log's events after the first ``known``, if their rows are where the log says."""
    items = campaign.log.items[len(campaign.rows) :]
    rows = [item.number for item in items]
    events = campaign.log.events[known:]
    if any(not 0 <= row < len(campaign.pool.table) or row in campaign.item_at for row in rows):
        return False
    if items and items_of(campaign.pool, np.array(rows, np.intp)) != items:
        return False
    for row in rows:
        campaign.item_at[row] = len(campaign.rows)
        campaign.rows.append(row)
        campaign.history.items.append(ItemState())
    for event in events:
        campaign.history.apply(event)
    return all(campaign.rows[event.item] >= 0 for event in events)
