"""The ways of offering rows to a strategy. Each drives a `Simulation` to its end."""

import math
from collections.abc import Callable

import numpy as np

from albench.contracts.errors import ContractError
from albench.contracts.reference import Reference
from albench.loop.prequential import Prequential
from albench.loop.references import run_reference
from albench.loop.simulation import Simulation
from albench.seeds import stream
from albench.store.record import Record


def simulate(simulation: Simulation, draw: int = 0) -> Record:
    """Carry out a run. With ``draw`` from 1, it is that random training set of an envelope."""
    if draw:
        _random_draw(simulation, draw)
    elif isinstance(simulation.components.entrant, Reference):
        return run_reference(simulation, simulation.components.entrant)
    else:
        _SCENARIOS[simulation.protocol.scenario](simulation)
    return simulation.finish()


def _pool(simulation: Simulation) -> None:
    """The strategy chooses among all unlabelled rows."""
    simulation.start(simulation.data.split.initial)
    while n := simulation.room:
        simulation.buy(simulation.learner.ask(n))
        simulation.end_round()


def _search(simulation: Simulation) -> None:
    """As in a pool, until every row of the rare class has been read."""
    ledger, initial = simulation.ledger, simulation.data.split.initial
    ledger.relevant = simulation.data.rare
    relevant = simulation.data.truth.y == simulation.data.rare
    simulation.start(initial)
    while (n := simulation.room) and relevant[ledger.free].any():
        simulation.buy(simulation.learner.ask(n))
        simulation.end_round()
    # The work saved over sampling at 95% recall. The initial rows were given, and do not count.
    hits = np.flatnonzero(relevant[ledger.labeled[len(initial) :]])
    wanted = math.ceil(95 * int(relevant.sum() - relevant[initial].sum()) / 100)
    if 0 < wanted <= len(hits):
        read = int(hits[wanted - 1]) + 1
        simulation.record.summaries["wss95"] = 0.95 - read / (len(relevant) - len(initial))


def _stream(simulation: Simulation) -> None:
    """Rows arrive once, in pool order. A round ends when a batch has been bought."""
    simulation.start(simulation.data.split.initial)
    arrivals, ledger = simulation.ledger.unlabeled, simulation.ledger
    history = Prequential(simulation, arrivals)
    room, affordable = simulation.room, simulation.affordable
    batch: list[int] = []
    for seen, row in enumerate(arrivals.tolist()):
        if not room:
            break
        ledger.rate = min(1.0, (affordable - len(batch)) / (len(arrivals) - seen))
        accepted = simulation.learner.consult(simulation.learner.strategy.accept, row)
        if accepted is None or accepted:
            batch.append(row)
        if batch and (len(batch) == room or seen == len(arrivals) - 1):
            history.predict_until(seen + 1)
            simulation.buy(batch)
            simulation.end_round()
            batch, room, affordable = [], simulation.room, simulation.affordable
    history.add_to_curve()


def _synthesis(simulation: Simulation) -> None:
    """The strategy makes up the points to label."""
    simulation.start(simulation.data.split.initial)
    copied = 0
    while n := simulation.room:
        for _ in range(n):
            made = simulation.learner.consult(simulation.learner.strategy.synthesize)
            if made is None:
                made, copied = simulation.ledger.X[simulation.ledger.unlabeled[copied]], copied + 1
            point = np.asarray(made, np.float64)
            if point.shape != simulation.ledger.X.shape[1:] or not np.isfinite(point).all():
                raise ContractError(
                    f"a point must be {simulation.ledger.X.shape[1]} finite numbers"
                )
            simulation.buy([simulation.offer_point(point)])
            if not simulation.room:
                break
        simulation.end_round()


def _classes(simulation: Simulation) -> None:
    """The strategy names classes, and gets the next row of the first that has one left."""
    simulation.start(simulation.data.split.initial)
    while n := simulation.room:
        for _ in range(n):
            wanted = simulation.learner.consult(simulation.learner.strategy.request)
            free = simulation.ledger.unlabeled
            wishes = [] if wanted is None else list(wanted)
            if not all(wish in range(simulation.data.target.n_classes) for wish in wishes):
                raise ContractError(f"request() must return classes from 0 to K − 1, not {wishes}")
            stock = (free[simulation.answers[free] == wish] for wish in wishes)
            simulation.buy([int(next((rows for rows in stock if len(rows)), free)[0])])
            if not simulation.room:
                break
        simulation.end_round()


def _random_draw(simulation: Simulation, draw: int) -> None:
    """One of an envelope's random training sets at each size. Even its first rows are its own."""
    order = stream(simulation.seed, "draw", draw).permutation(len(simulation.ledger.free))
    simulation.start(order[: len(simulation.data.split.initial)])
    while n := simulation.room:
        simulation.buy(order[simulation.ledger.count : simulation.ledger.count + n].tolist())
        simulation.end_round()


_SCENARIOS: dict[str, Callable[[Simulation], None]] = {
    "pool": _pool,
    "search": _search,
    "stream": _stream,
    "synthesis": _synthesis,
    "classes": _classes,
}
