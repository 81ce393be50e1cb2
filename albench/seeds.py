"""Every random stream derives from the seed and from what the stream is for."""

import hashlib
import importlib.util
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def derive(seed: int, *purpose: str | int) -> int:
    """A 31-bit seed. It does not depend on the data, so renaming a file changes nothing."""
    digest = hashlib.sha256(repr((int(seed), *purpose)).encode()).digest()
    return int.from_bytes(digest[:4], "little") >> 1


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *purpose))


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Makes even an unseeded estimator or network inside a plugin repeat itself."""
    before = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        with _torch_seed(seed):
            yield
    finally:
        np.random.set_state(before[0])  # noqa: NPY002
        random.setstate(before[1])


@contextmanager
def _torch_seed(seed: int) -> Iterator[None]:
    """Seeds PyTorch if it is loaded, or as soon as the code inside loads it."""
    with ExitStack() as undo:

        def start() -> None:
            torch = sys.modules["torch"]
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
            if torch.cuda.is_available() or torch.backends.mps.is_available():
                torch.manual_seed(seed)

        if sys.modules.get("torch"):
            start()
        else:
            watcher = _AfterImport("torch", start)
            sys.meta_path.insert(0, watcher)
            undo.callback(sys.meta_path.remove, watcher)
        yield


class _AfterImport:
    """A finder that finds nothing itself, and calls ``then`` once a module has loaded."""

    def __init__(self, module: str, then: Callable[[], None]) -> None:
        self._module, self._then, self._searching = module, then, False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._module or self._searching:
            return None
        self._searching = True
        spec: Any = importlib.util.find_spec(name)
        self._searching = False
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_then(module: Any) -> None:
                execute(module)
                self._then()

            spec.loader.exec_module = execute_then
        return spec
