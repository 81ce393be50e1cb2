"""Metrics of the labelled rows themselves."""

from dataclasses import dataclass

from albench import Evaluation, Metric, State
from albench_plugins.kernels import pool_density
from albench_plugins.metrics.closeness import Estimate, closeness
from albench_plugins.parameters import Bandwidth


@dataclass(eq=False)
class SampleError(Metric):
    """The sample's bias: ∫(q − p)² / ∫p² for its density q and the pool's p. Lower is better."""

    bandwidth: Bandwidth = "auto"
    higher_is_better = False
    tasks = ("any",)
    judges_model = False

    def score(self, evaluation: Evaluation) -> float:
        return pool_density(evaluation.state, self.bandwidth).error(evaluation.state.labeled)

    def estimate(self, state: State) -> Estimate:
        if self.bandwidth != "auto":
            return Estimate(pool_density(state, self.bandwidth).error(state.labeled))
        return closeness(state)


class UsefulShare(Metric):
    """The share of the rows bought that belong to a class: the query precision of an open set."""

    judges_model = False

    def score(self, evaluation: Evaluation) -> float:
        useful = len(evaluation.state.labeled)
        return useful / (useful + len(evaluation.state.outliers))


class RareFound(Metric):
    """How many rows of the rarest class have been labelled."""

    judges_model = False

    def score(self, evaluation: Evaluation) -> float:
        return float((evaluation.pool_y[evaluation.state.labeled] == evaluation.rare).sum())


class Recall(RareFound):
    """The share of the rarest class that has been labelled: the score of a search."""

    def score(self, evaluation: Evaluation) -> float:
        return super().score(evaluation) / max(1, int((evaluation.pool_y == evaluation.rare).sum()))
