"""Carries out runs, one at a time, in this process."""

import copy
import traceback
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any

from numba.core import event

from albench.contracts.errors import NoModelYet, one_line
from albench.data.dataset import Dataset
from albench.data.prepared import PreparedSplit
from albench.loop.scenarios import simulate, simulation_class
from albench.loop.simulation import RunComponents
from albench.planning.setup import Setup
from albench.registry.plugins import Registry
from albench.registry.recipes import Recipe
from albench.seeds import derive, global_seed
from albench.store.record import Record, RunId


class Stopwatch(event.Listener):  # type: ignore[misc]
    """A clock that pauses while numba compiles, which is not part of a strategy's cost."""

    def __init__(self, on_change: Callable[[bool], None]) -> None:
        self._on_change = on_change
        self._depth = 0
        self._paused = self._since = 0.0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._since = perf_counter()
            self._on_change(False)

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._paused += perf_counter() - self._since
            self._on_change(True)

    def read(self) -> float:
        return perf_counter() - self._paused


class Runner:
    """Carries out the runs of one setup.

    Args:
        on_clock: Called when a run's clock starts (True) or pauses (False).
        on_build: Called just before a run's components are built.
    """

    def __init__(
        self,
        setup: Setup,
        on_clock: Callable[[bool], None] = lambda running: None,
        on_build: Callable[[], None] = lambda: None,
    ) -> None:
        self._setup = setup
        self._registry = Registry(setup.plugins)
        self._on_build = on_build
        self._on_clock = on_clock
        self._builders: dict[int, Callable[[], Any]] = {}
        self._prepared: dict[tuple[str, int], PreparedSplit] = {}

    def run(self, run: RunId, dataset: Dataset) -> Record:
        """Whatever goes wrong fails this run alone. Warnings become its notes."""
        started, watch = perf_counter(), Stopwatch(self._on_clock)
        setup = self._setup
        try:
            with (
                warnings.catch_warnings(record=True) as caught,
                global_seed(derive(run.seed, "global", setup.entrants[run.strategy].spec)),
            ):
                data = self._shared_split(run, dataset)
                self._on_build()
                components = self._components(run)
                self._on_clock(True)
                with event.install_listener("numba:compiler_lock", watch):
                    simulating = simulation_class(setup.scenario)
                    simulation = simulating(data, components, setup.protocol, run.seed, watch.read)
                    record = simulate(simulation, run.draw)
        except (Exception, SystemExit, NoModelYet) as error:
            return failure(error, perf_counter() - started)
        texts = (f"{w.category.__name__}: {str(w.message).strip()}" for w in caught)
        lines = (text.partition("\n")[0] for text in texts)
        record.notes += list(dict.fromkeys(line[:200] for line in lines))[:3]
        return record

    def _shared_split(self, run: RunId, dataset: Dataset) -> PreparedSplit:
        key = run.dataset, run.seed
        if key not in self._prepared:
            self._prepared.clear()  # Free the last split before making the next.
            self._prepared[key] = self._setup.prepare(dataset, run.seed)
        return self._prepared[key]

    def _components(self, run: RunId) -> RunComponents:
        setup, build = self._setup, self._build
        entrant, (model, oracle) = setup.entrants[run.strategy], setup.conditions[run.condition]
        stops = {} if run.draw or entrant.kind == "reference" else setup.stops
        return RunComponents(
            copy.deepcopy(setup.scenario),
            build(entrant),
            entrant.spec,
            build(setup.models[model]),
            build(setup.oracles[oracle]),
            {name: build(recipe) for name, recipe in setup.metrics.items()},
            {name: build(recipe) for name, recipe in stops.items()},
            build(setup.query_model) if setup.query_model else None,
            {name: recipe.spec for name, recipe in stops.items()},
            build(setup.aggregator) if setup.aggregator else None,
            setup.caches.get(oracle),
            setup.own_labels,
        )

    def _build(self, recipe: Recipe) -> Any:
        if id(recipe) not in self._builders:
            self._builders[id(recipe)] = recipe.builder(self._registry)
        return self._builders[id(recipe)]()


def failure(error: BaseException, seconds: float = 0.0) -> Record:
    trace = "".join(traceback.format_exception(error))[-20_000:]
    return Record("failed", one_line(error), trace, seconds)
