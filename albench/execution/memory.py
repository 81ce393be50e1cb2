"""How much memory a worker has used, and how much its limits leave it."""

import contextlib
import math

import psutil

_LEAK_BYTES = 256 << 20


def headroom(pid: int) -> float:
    """The bytes left to a process under ``ulimit -v`` and ``-d``; infinite where neither holds."""
    left = math.inf
    if not psutil.LINUX:
        return left
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for resource, measure in ((psutil.RLIMIT_AS, "vms"), (psutil.RLIMIT_DATA, "data")):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                left = min(left, limit - getattr(process.memory_info(), measure))
    return left


class MemoryGauge:
    """Compares the memory of this process with what it was when the gauge was made."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._headroom = headroom(self._process.pid)
        self._resident: int = self._process.memory_info().rss

    def is_near_limit(self) -> bool:
        """Whether more than half of the room under a limit is gone."""
        return self._headroom < math.inf and headroom(self._process.pid) < self._headroom / 2

    def has_grown(self) -> bool:
        """Whether the process holds much more memory than before."""
        return bool(self._process.memory_info().rss - self._resident > _LEAK_BYTES)
