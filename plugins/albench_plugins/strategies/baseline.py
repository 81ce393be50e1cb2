"""Passive learning."""

from collections.abc import Sequence

import numpy as np

from albench import Floats, Ints, Model, State, Strategy


class Random(Strategy):
    """The baseline: the next rows in pool order, which is a seeded shuffle.

    In a stream it buys each row with the probability that the budget allows. In query synthesis it
    copies the pool's rows, and in class selection it takes whatever class comes next.

    Cost: none.
    """

    tasks = ("any",)
    is_uniform = True
    _copied = 0

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        return True

    def query(self, state: State, n: int) -> Ints:
        return state.unlabeled[:n]

    def accept(self, state: State, row: int) -> bool:
        return state.rng.random() < state.rate

    def synthesize(self, state: State) -> Floats:
        self._copied += 1
        return np.array(state.X[state.unlabeled[(self._copied - 1) % len(state.unlabeled)]])

    def request(self, state: State) -> Sequence[int]:
        return []
