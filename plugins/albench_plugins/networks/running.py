"""The conditions under which a network computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def check_device(device: str) -> None:
    try:
        kind = torch.device(device).type
    except RuntimeError:
        raise ValueError(
            f'{device!r} is not a device of PyTorch\'s, such as cpu or "cuda:0"'
        ) from None
    if not getattr(getattr(torch, kind, None), "is_available", bool)():
        raise ValueError(f"PyTorch finds no {kind} device on this machine. Use device=cpu")


@contextmanager
def repeatable(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seeded, and on one thread, since the order of a sum depends on the number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            if device == "cpu":
                torch.default_generator.manual_seed(seed)
            else:
                torch.manual_seed(seed)
                torch.backends.cudnn.deterministic = True
            yield
    finally:
        torch.set_num_threads(threads)
