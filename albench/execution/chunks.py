"""Deals out runs: long ones singly, and short ones in chunks that outweigh the cost of sending."""

import threading
from collections import deque
from collections.abc import Iterable

from albench.store.record import Record, RunId

_CHUNK_SECONDS = 0.5


def seedless(run: RunId) -> tuple[str, str, str]:
    """A run's ID without its seed. Runs that share it take about equally long."""
    return run.dataset, run.condition, run.strategy


class Chunks:
    """The runs that are waiting. Any thread may take from them."""

    def __init__(self, runs: Iterable[RunId]) -> None:
        self._waiting = deque(runs)
        self._seconds: dict[tuple[str, str, str], float] = {}
        self._lock = threading.Lock()

    def take(self) -> list[RunId]:
        """The next runs of one data set; none when all are dealt out."""
        chunk: list[RunId] = []
        total = 0.0
        with self._lock:
            while self._waiting:
                run = self._waiting[0]
                seconds = self._seconds.get(seedless(run), _CHUNK_SECONDS)
                # Short runs that share a split stay together, so that it is prepared once.
                same_split = bool(chunk) and run.seed == chunk[-1].seed
                limit = _CHUNK_SECONDS * (2 if same_split else 1)
                if chunk and (run.dataset != chunk[0].dataset or total + seconds >= limit):
                    break
                chunk.append(self._waiting.popleft())
                total += seconds
        return chunk

    def observe(self, run: RunId, record: Record) -> None:
        """Notes how long a run took, to size the chunks of its other seeds."""
        self._seconds[seedless(run)] = record.seconds + 0.001
