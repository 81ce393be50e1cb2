"""The end of a search."""

from dataclasses import dataclass

from albench import State, StoppingRule, recall_p_value
from albench_plugins.parameters import Fraction


@dataclass(eq=False)
class Recall(StoppingRule):
    """Stop a search when a test shows that it has found ``target`` of the relevant rows.

    It stops when `albench.recall_p_value` is below 1 − ``confidence``. That presumes a strategy
    which finds relevant rows no less often than chance. After Callaghan and Müller-Hansen (2020).
    """

    target: Fraction = 0.95
    confidence: Fraction = 0.95

    def __post_init__(self) -> None:
        self.promised_recall = self.target

    def should_stop(self, state: State) -> bool:
        if state.relevant is None:
            return False
        size = len(state.labeled) + len(state.unlabeled)
        return recall_p_value(state.y == state.relevant, size, self.target) < 1 - self.confidence
