"""Threads for serial kernels."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")

#: A sum is always cut into this many parts, and added up in their order, whatever the threads.
STRIPES = 16


def in_order(jobs: int, work: Callable[[int], _Result], parts: Iterable[int]) -> Iterator[_Result]:
    if jobs == 1:
        yield from map(work, parts)
    else:
        with ThreadPoolExecutor(jobs) as threads:
            yield from threads.map(work, parts)
