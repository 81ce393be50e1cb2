"""Gives each person at the page a row of their own, from a queue that a thread keeps filled."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from albench.contracts.errors import InputError, one_line
from albench.labelling.campaign.annotators import known_name
from albench.labelling.live.campaign import LiveCampaign, Progress

#: A row is offered to others after so many seconds without a request from its holder, or after
#: so many from the closing of their tab. The second leaves time to reload the page.
ABSENCE, CLOSED = 300.0, 5.0
_FEWEST_SPARE = 3
#: A team labels so many rows a second. Its reserve is at most this share of the labels so far,
#: which would hardly change the model, and at most so many rows until a fit has been timed.
_TEAM_PACE, _HARMLESS_SHARE, _MOST_AT_FIRST = 5, 0.05, 100
#: People's pace is taken over so many rows, and the model's over so many fits.
_PACE_ROWS, _TIMES_KEPT = 20, 5

_log = logging.getLogger("albench")


class Hold(NamedTuple):
    item: int
    until: float
    is_repeat: bool


class Dispatcher:
    """Who holds which row is kept in memory alone.

    So any row that a killed server left in the queue may be on somebody's screen. For as long as a
    hold lasts, those are offered only if no others can be drawn.

    Args:
        overlap: The share of each person's rows that is to be rows which others have labelled.

    Attributes:
        progress: As of a moment ago.
        problem: Why no more rows can be drawn, if that is so.
    """

    def __init__(self, live: LiveCampaign, overlap: float = 0) -> None:
        self.live, self._overlap, self._rng = live, overlap, np.random.default_rng()
        self.progress: Progress | None = None
        self.problem: str | None = None
        self._holds: dict[str, Hold] = {}
        self._left_over, self._started = set(live.queue()), time.monotonic()
        self._repeats: dict[str, list[int]] = {}
        self._taken_at: deque[float] = deque(maxlen=_PACE_ROWS)
        self._wake, self._is_stopping = threading.Event(), False
        self._drawing_seconds = deque([0.0], _TIMES_KEPT)
        self._judging_seconds, self._judge_after = deque([0.0], _TIMES_KEPT), 0.0
        self._stuck_at: object = None
        self._judged_at: object = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keeps the queue filled, and at the end frees its rows for other commands."""
        _log.info("Choosing the first rows.")
        self._work()
        (thread := threading.Thread(target=self._work_on, daemon=True)).start()
        try:
            yield
        finally:
            self._is_stopping = True
            self._wake.set()
            thread.join()
            self.live.release(self.live.queue())

    def name_of(self, typed: str) -> str:
        """One spelling for each person, also before their first answer is in the log."""
        with self.live.reading() as campaign:
            name = known_name(campaign.history, typed)
            return next((one for one in self._repeats if one.casefold() == name.casefold()), name)

    def take(self, annotator: str) -> int | None:
        """The item that a person holds, or else the next for them, if there is one."""
        with self.live.reading() as campaign:
            self._wake.set()
            self._repeats.setdefault(annotator, [])
            if self.progress is not None and self.progress.done:
                return None
            history, queue, held = campaign.history, self.live.queue(), self._held(but=annotator)

            def can_repeat(item: int) -> bool:
                state, given = history.items[item], history.annotations.of(item)
                is_new = all(one.annotator != annotator for one in given)
                return is_new and state.has_label and not state.pending

            offered = [item for item in queue if item not in held]
            own = self._holds.pop(annotator, None)
            if own and (can_repeat(own.item) if own.is_repeat else own.item in offered):
                offered = [own.item]
            else:
                offered = self._without_left_over(offered)
                # Someone who waits asks again and again, and must not get repeats for that.
                if self._overlap == 1 or (offered and self._rng.random() < self._overlap):
                    repeats = (one for one in self._repeats[annotator] if one not in held)
                    offered = [*filter(can_repeat, repeats)] or offered
                self._taken_at.extend([time.monotonic()] * bool(offered))
            if not offered:
                return None
            self.hold(annotator, offered[0])
            return offered[0]

    def hold(self, annotator: str, item: int, seconds: float | None = None) -> None:
        """Keep an item for a person from now on, unless somebody else has taken it."""
        with self.live.reading() as campaign:
            if item not in self._held(but=annotator):
                until = time.monotonic() + (ABSENCE if seconds is None else seconds)
                self._holds[annotator] = Hold(item, until, campaign.history.items[item].has_label)

    def renew(self, annotator: str, item: int, is_leaving: bool = False) -> None:
        """Take note that a person is still at the item that they hold, or has closed the page."""
        with self.live.reading():
            if annotator in self._holds and self._holds[annotator].item == item:
                self.hold(annotator, item, CLOSED if is_leaving else None)

    def present(self) -> list[str]:
        """The people who hold a row."""
        with self.live.reading():
            return sorted(name for name, one in self._holds.items() if one.until > time.monotonic())

    def _held(self, but: str | None = None) -> set[int]:
        return {self._holds[name].item for name in self.present() if name != but}

    def _maybe_held(self) -> set[int]:
        return self._left_over if time.monotonic() < self._started + ABSENCE else set()

    def _without_left_over(self, items: list[int]) -> list[int]:
        maybe_held = self._maybe_held()
        others = [item for item in items if item not in maybe_held]
        # Rows are handed out from the front, so the last is the least likely to be on a screen.
        return others if others or self._stuck_at is None else items[::-1]

    def _work_on(self) -> None:
        while not self._is_stopping:
            self._work()
            # Other commands send no notice of their changes, so the log is polled.
            self._wake.wait(0.5)
            self._wake.clear()

    def _work(self) -> None:
        try:
            self._refill()
            self._judge()
        except Exception as error:  # Labels can still be saved, and the cause may be mended.
            self.problem = str(error) if isinstance(error, InputError) else one_line(error)
            _log.warning("%s", self.problem)

    def _refill(self) -> None:
        """The queue is as short as it can be, so that its rows are a recent model's choice."""
        version, started = self.live.refresh(), time.monotonic()
        with self.live.reading() as campaign:
            labels = len(campaign.history.at("labelled"))
            spare = len(set(self.live.queue()) - self._held() - self._maybe_held())
            people = len(self.present())
            pace = len(self._taken_at) / max(1, started - min(self._taken_at, default=0))
        wait = max(self._drawing_seconds) + max(self._judging_seconds)
        # People may join during a slow fit, so rows are also kept for a team that is not there yet.
        for_a_team = 2 * _TEAM_PACE * wait if self.progress else _MOST_AT_FIRST
        reserve = min(_HARMLESS_SHARE * labels, for_a_team)
        needed = _FEWEST_SPARE + people + math.ceil(max(2 * pace * wait, reserve))
        if version == self._stuck_at:
            return
        self.problem = None
        if spare < needed:
            try:
                is_stuck = not self.live.draw(math.ceil(1.5 * needed) - spare)
            except InputError as error:
                self.problem, is_stuck = str(error), True
            self._stuck_at = version if is_stuck else None
            if is_stuck:
                self._judge_after = 0
            self._drawing_seconds.append(time.monotonic() - started)

    def _judge(self) -> None:
        """Update ``progress``, using at most a third of the thread's time."""
        version, started = (self.live.refresh(), len(self._repeats)), time.monotonic()
        if version != self._judged_at and started >= self._judge_after:
            self._judged_at = version
            self.progress = self.live.progress()
            if self._overlap:
                self._repeats |= self.live.repeats(list(self._repeats), self._rng.spawn(1)[0])
            self._judging_seconds.append(time.monotonic() - started)
            self._judge_after = started + 3 * self._judging_seconds[-1]
