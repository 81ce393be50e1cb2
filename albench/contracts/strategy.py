"""A strategy chooses what to label."""

from collections.abc import Collection, Sequence

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import ContractError
from albench.contracts.state import State

#: The method that a strategy implements for each scenario.
SCENARIO_METHODS = {
    "pool": ("query", "score"),
    "stream": ("accept",),
    "synthesis": ("synthesize",),
    "classes": ("request",),
}

# Equal rows can get scores that differ in the last digits, by the order of a sum.
_TIE = 1e-12


class Strategy:
    """Implement ``score`` or ``query`` for a pool, and the other methods for other scenarios.

    An object serves one run, so it may keep caches.
    """

    @property
    def needs(self) -> Collection[str]:
        """What it reads of the model: ``probabilities``, ``margins``, ``decision``, ``logistic``.

        The needs of strategies held in its attributes count as its own.
        """
        return ()

    @property
    def gives_scores(self) -> bool:
        """Whether it implements ``score``, and so can be the base of another strategy."""
        return type(self).score is not Strategy.score

    def score(self, state: State) -> Floats:
        """The worth of each row of ``state.unlabeled``. Higher is better."""
        raise NotImplementedError(f"{type(self).__name__} must implement score() or query()")

    def query(self, state: State, n: int) -> Ints:
        """``n`` distinct members of ``state.unlabeled``: by default, those that score highest."""
        scores, unlabeled = np.asarray(self.score(state), np.float64), state.unlabeled
        if scores.shape != unlabeled.shape:
            raise ContractError(
                f"score() must return one number for each of the {len(unlabeled)} unlabelled rows, "
                f"but returned the shape {scores.shape}"
            )
        return unlabeled[best(scores, n)]

    def accept(self, state: State, row: int) -> bool:
        """In a stream: whether to buy the label of ``row``. Later rows have not arrived yet."""
        raise NotImplementedError

    def synthesize(self, state: State) -> Floats:
        """In query synthesis: a new point to label, (d,), in the coordinates of ``state.X``."""
        raise NotImplementedError

    def request(self, state: State) -> Sequence[int]:
        """In class selection: classes in order of preference. With none, any class will do."""
        raise NotImplementedError

    def impute(self, state: State) -> tuple[Ints, Ints] | None:
        """Unlabelled rows with guessed classes, for the scored model to train on free of charge."""
        return None


def best(scores: Floats, n: int = 1) -> Ints:
    """Positions of the ``n`` highest scores, best first. Ties go to the earlier position.

    Scores that agree to 12 digits are tied, and NaN is an error.
    """
    top = float(scores[scores.argmax()])
    if top != top:
        raise ContractError("a score is NaN; every score must be a number")
    if n == 1:
        first: Ints = (scores >= top - _TIE * min(abs(top), 1e300)).argmax(0, keepdims=True)
        return first
    cut = float(np.partition(scores, -n)[-n])
    order = np.flatnonzero(scores >= cut - _TIE * min(abs(cut), 1e300))
    order = order[np.argsort(-scores[order], kind="stable")]
    ranked = scores[order]
    drops = ranked[1:] < ranked[:-1] - _TIE * np.minimum(np.abs(ranked[:-1]), 1e300)
    return order[np.lexsort((order, np.cumsum(np.append(False, drops))))[:n]]


def all_needs(strategy: Strategy) -> set[str]:
    """A strategy's needs, with those of the strategies that it holds."""
    held = [part for part in vars(strategy).values() if isinstance(part, Strategy)]
    own = [strategy.needs] if isinstance(strategy.needs, str) else strategy.needs
    return set(own).union(*map(all_needs, held))


def scenarios(strategy: type[Strategy]) -> list[str]:
    """The scenarios for which a strategy's class implements a method."""
    return [
        scenario
        for scenario, methods in SCENARIO_METHODS.items()
        if any(getattr(strategy, name) is not getattr(Strategy, name) for name in methods)
    ]
