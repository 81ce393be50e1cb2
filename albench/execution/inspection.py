"""Builds third-party components in a worker, so that a crash cannot end the main process."""

import logging
import pickle
import threading
from functools import partial
from typing import Any

from albench.contracts.errors import InputError
from albench.execution.messages import CallOrder, CallReport
from albench.execution.user_modules import current_values, pack_with
from albench.execution.worker import Worker, WorkerLost
from albench.planning.traits import Traits, inspect_recipe
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe
from albench.registry.stamps import source_stamps

_log = logging.getLogger("albench")

_PATIENCE_SECONDS = 30


class Inspector:
    """Builds components in a worker, which starts on first use. Call `close` to end it."""

    def __init__(self, timeout: float | None, sends_values: bool) -> None:
        self._timeout, self._sends_values = timeout, sends_values
        self._worker: Worker | None = None

    def traits(self, recipe: Recipe, plugins: list[Any]) -> Traits | None:
        """What a component declares, or None for an entrant that crashes or hangs.

        Raises:
            InputError: If building it raises an error, or if it crashes and all runs need it.
        """
        values = current_values() if self._sends_values and self._worker is None else {}
        order = CallOrder(pack_with(values, plugins, partial(_build, recipe, plugins)))
        self._worker = self._worker or Worker(self._timeout)
        message = "%s is still being built. If it hangs, --timeout sets a limit."
        notice = threading.Timer(_PATIENCE_SECONDS, _log.warning, [message, recipe.name])
        if self._timeout is None:
            notice.start()
        try:
            self._worker.send(order)
            report: CallReport = self._worker.receive()
        except WorkerLost as lost:
            self._worker = None
            if recipe.kind in ("strategy", "reference"):
                return None
            raise InputError(f"cannot build the {recipe.kind} {recipe.name}: {lost}.") from None
        finally:
            notice.cancel()
        if report.error is not None:
            raise InputError(report.error)
        traits: Traits = pickle.loads(report.result)
        # Only this process knows whether the code that it sent may be older than its file.
        for module in traits.fingerprint.modules:
            if f"module {module}" in traits.fingerprint.sources:
                traits.fingerprint.sources.update(source_stamps(module))
        return traits

    def close(self) -> None:
        if self._worker is not None:
            self._worker.end()


def _build(recipe: Recipe, plugins: list[Any]) -> Traits:
    return inspect_recipe(recipe, Registry(plugins))
