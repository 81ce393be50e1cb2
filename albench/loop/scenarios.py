"""The built-in ways of offering rows to a strategy."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from albench.contracts.errors import ContractError, InputError
from albench.contracts.hooks import hookimpl
from albench.contracts.reference import Reference
from albench.contracts.scenario import Scenario
from albench.data.dataset import Dataset
from albench.loop.prequential import Prequential, is_prequential
from albench.loop.references import level_line, with_hidden_labels
from albench.loop.simulation import Simulation
from albench.loop.voting import VoteSimulation
from albench.seeds import stream
from albench.store.record import Record

_log = logging.getLogger("albench")


def simulation_class(scenario: Scenario) -> type[Simulation]:
    return VoteSimulation if scenario.has_annotators else Simulation


def simulate(simulation: Simulation, draw: int = 0) -> Record:
    """Carry out a run. With ``draw`` from 1, it is that random training set of an envelope."""
    entrant = simulation.components.entrant
    if draw:
        _random_draw(simulation, draw)
        return simulation.finish()
    if isinstance(entrant, Reference):
        if entrant.whole_pool:
            return level_line(simulation)
        simulation.learner.strategy = with_hidden_labels(entrant, simulation)
    simulation.components.scenario.run(simulation)
    return simulation.finish()


class Pool(Scenario):
    """The strategy chooses among all unlabelled rows."""

    allows_references = True

    def run(self, simulation: Simulation) -> None:
        simulation.start()
        while n := simulation.room:
            simulation.buy(simulation.ask(n))
            simulation.end_round()


class SeveralAnnotators(Scenario):
    """The strategy chooses rows and annotators. The budget counts votes, or their cost."""

    methods = ("query_votes", "query", "score")
    tasks = ("classification", "regression", "multilabel")
    repeats_rows = True
    has_annotators = True

    def run(self, simulation: VoteSimulation) -> None:
        simulation.start()
        while n := simulation.room:
            simulation.buy_votes(*simulation.ask_for_votes(n))
            simulation.end_round()


class Search(Scenario):
    """As in a pool, until every row of the rarest class has been read. There is no test set."""

    tasks = ("classification",)
    has_test_set = False
    default_budget = "all"
    default_suite = "quick_search"

    def check(self, dataset: Dataset) -> None:
        rare = dataset.label_kind.rare(dataset.y)
        sought = f"{dataset.classes[rare]} ({int((dataset.y == rare).sum()):,})"
        told = f"{dataset.name}: the search seeks the rarest class, {sought}"
        # Among more than two classes, the rarest may be a typing error or a "maybe".
        if len(dataset.classes) > 2:
            _log.warning("%s. To seek another, give all the rest one label", told)
        else:
            _log.info("%s", told)

    def run(self, simulation: Simulation) -> None:
        ledger, initial = simulation.ledger, simulation.data.split.initial
        ledger.relevant = simulation.data.rare
        relevant = simulation.truth.y == ledger.relevant
        rules, record = simulation.components.stops, simulation.record
        promises = {name: share for name, rule in rules.items() if (share := rule.promised_recall)}
        simulation.start()
        while True:
            for name in [name for name in promises if name in record.stops]:
                recall = float(relevant[ledger.labeled].sum() / relevant.sum())
                record.summaries |= {
                    f"recall of {name}": recall,
                    f"short of {name}": float(recall < promises.pop(name)),
                    f"saved of {name}": 1 - ledger.count / len(relevant),
                }
            # Such a rule cannot know that all are found, so the reading goes on until it fires.
            if not (n := simulation.room) or not (promises or relevant[ledger.free].any()):
                break
            simulation.buy(simulation.ask(n))
            simulation.end_round()
        # The work saved over sampling at 95% recall. The initial rows were given, and do not count.
        hits = np.flatnonzero(relevant[ledger.labeled[len(initial) :]])
        wanted = math.ceil(95 * int(relevant.sum() - relevant[initial].sum()) / 100)
        if 0 < wanted <= len(hits):
            read = int(hits[wanted - 1]) + 1
            record.summaries["wss95"] = 0.95 - read / (len(relevant) - len(initial))


class Stream(Scenario):
    """Rows arrive once, in pool order. A round ends when a batch has been bought."""

    methods = ("accept",)
    in_time_order = True

    def further_curves(self, metrics: Mapping[str, Any]) -> dict[str, bool]:
        scored = ((name, metric) for name, metric in metrics.items() if is_prequential(metric))
        return {f"prequential({name})": metric.higher_is_better for name, metric in scored}

    def run(self, simulation: Simulation) -> None:
        simulation.start()
        arrivals, ledger = simulation.ledger.unlabeled, simulation.ledger
        history = Prequential(simulation, arrivals)
        room, affordable = simulation.room, simulation.affordable
        batch: list[int] = []
        for seen, row in enumerate(arrivals.tolist()):
            if not room:
                break
            ledger.rate = min(1.0, (affordable - len(batch)) / (len(arrivals) - seen))
            accepted = simulation.consult("accept", row)
            if accepted is None or accepted:
                batch.append(row)
            if batch and (len(batch) == room or seen == len(arrivals) - 1):
                history.predict_until(seen + 1)
                simulation.buy(batch)
                simulation.end_round()
                batch, room, affordable = [], simulation.room, simulation.affordable
        history.add_to_curve()


class Synthesis(Scenario):
    """The strategy makes up the points to label."""

    methods = ("synthesize",)

    def check(self, dataset: Dataset) -> None:
        if dataset.labeler is None:
            raise InputError(
                f"{dataset.name} cannot label new points, which query synthesis needs. "
                "Use a simulated data set, or give albench.Dataset a labeler."
            )

    def run(self, simulation: Simulation) -> None:
        simulation.start()
        state, copied = simulation.state, 0
        while n := simulation.room:
            for _ in range(n):
                made = simulation.consult("synthesize")
                if made is None:
                    made, copied = state.X[state.unlabeled[copied]], copied + 1
                point = np.asarray(made, np.float64)
                if point.shape != state.X.shape[1:] or not np.isfinite(point).all():
                    raise ContractError(f"a point must be {state.X.shape[1]} finite numbers")
                simulation.buy([simulation.offer_point(point)])
                if not simulation.room:
                    break
            simulation.end_round()


class ClassSelection(Scenario):
    """The strategy names classes, and gets the next row of the first that has one left."""

    methods = ("request",)
    tasks = ("classification",)

    def run(self, simulation: Simulation) -> None:
        simulation.start()
        while n := simulation.room:
            for _ in range(n):
                wanted = simulation.consult("request")
                free = simulation.state.unlabeled
                wishes = [] if wanted is None else list(wanted)
                if not all(wish in range(simulation.state.n_classes) for wish in wishes):
                    raise ContractError(
                        f"request() must return classes from 0 to K − 1, not {wishes}"
                    )
                stock = (free[simulation.answers[free] == wish] for wish in wishes)
                simulation.buy([int(next((rows for rows in stock if len(rows)), free)[0])])
                if not simulation.room:
                    break
            simulation.end_round()


def _random_draw(simulation: Simulation, draw: int) -> None:
    """One of an envelope's random training sets at each size. Even its first rows are its own."""
    order = stream(simulation.seed, "draw", draw).permutation(len(simulation.ledger.free))
    simulation.start(order[: (taken := len(simulation.data.split.initial))])
    while n := simulation.room:
        simulation.buy(order[taken : taken + n].tolist())
        taken += n
        simulation.end_round()


@hookimpl
def albench_scenarios() -> dict[str, type[Scenario]]:
    return {
        "pool": Pool,
        "search": Search,
        "stream": Stream,
        "synthesis": Synthesis,
        "classes": ClassSelection,
        "annotators": SeveralAnnotators,
    }
