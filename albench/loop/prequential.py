"""Scores of a stream's rows, each predicted before its label could be bought."""

from typing import Any

from albench.contracts.arrays import Ints
from albench.contracts.model import Predictions
from albench.contracts.originals import linked_rows
from albench.contracts.target import Labels
from albench.loop.simulation import Simulation


def is_prequential(metric: Any) -> bool:
    """Whether a metric is also scored prequentially: it must read predicted labels alone."""
    return metric.judges_model and not metric.needs


class Prequential:
    """At n labels, the score covers all rows that arrived before any further label was bought."""

    def __init__(self, simulation: Simulation, arrivals: Ints) -> None:
        self._simulation, self._arrivals, self._X = simulation, arrivals, simulation.ledger.X
        self._predicted: list[Labels] = []
        self._done = 0
        self._seen_at: dict[int, int] = {}

    def predict_until(self, seen: int) -> None:
        """Predict the first ``seen`` arrivals that are new. Call it before the model changes."""
        rows = self._arrivals[self._done : seen]
        if len(rows):
            model = self._simulation.scored_model()
            self._predicted.append(model.predict(linked_rows(self._X, rows)))
        self._done = self._seen_at[self._simulation.ledger.count] = seen

    def add_to_curve(self) -> None:
        simulation = self._simulation
        self.predict_until(len(self._arrivals))
        simulation.close_curve()
        metrics, classifier = simulation.components.metrics, simulation.scored_model()
        names = [name for name, m in metrics.items() if is_prequential(m)]
        target = simulation.data.target
        y = target.take(simulation.truth.y, self._arrivals)
        predicted = target.join([target.pack([]), *self._predicted])
        for point in simulation.curve:
            seen = self._seen_at[int(point[0])]
            recorded = Predictions(classifier, linked_rows(self._X, self._arrivals[:seen]))
            recorded.labels = target.take(predicted, slice(seen))
            point += simulation.scoring.on(target.take(y, slice(seen)), recorded, names)
