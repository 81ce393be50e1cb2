"""All that a worker needs besides the data."""

from dataclasses import dataclass
from typing import Any

from albench.contracts.dataset import Dataset
from albench.experiment.run import Protocol
from albench.experiment.split import Split, stratified
from albench.experiment.task import Task
from albench.registry.recipes import Recipe


@dataclass(frozen=True)
class Job:
    protocol: Protocol
    plugins: list[Any]
    strategies: dict[str, Recipe]
    models: dict[str, Recipe]
    metrics: dict[str, Recipe]
    stops: dict[str, Recipe]
    oracle: Recipe
    query_model: Recipe | None
    splits: list[Split] | None

    def task(self, dataset: Dataset, seed: int) -> Task:
        protocol = self.protocol
        if self.splits is None:
            split = stratified(dataset.y, seed, protocol.test_size, protocol.initial)
        else:
            split = self.splits[seed]
        return Task(dataset, split, protocol.scale)
