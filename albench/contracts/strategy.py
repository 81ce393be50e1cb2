"""A strategy chooses what to label."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.capabilities import names, serves
from albench.contracts.component import Component
from albench.contracts.errors import ContractError
from albench.contracts.model import Model
from albench.contracts.sample import Sample
from albench.contracts.state import State

# Equal rows can get scores that differ in the last digits, by the order of a sum.
_TIE = 1e-12


class Strategy(Component):
    """A query strategy: it chooses the rows to label. Implement ``score`` or ``query``.

    The other methods are for other scenarios than a pool. An object serves one run, so it may keep
    caches.

    Attributes:
        tasks: The tasks that it serves, such as ``regression``, or ``any``. A strategy that
            holds others serves only those that all of them serve.
        is_uniform: True if its batch is a uniform random sample. `select` then keeps equal rows
            in a batch, since replacing them would bias the sample.

    Example:
        >>> class Unsure(albench.Strategy):
        ...     needs = ("probabilities",)
        ...     def score(self, state):
        ...         return -state.predictions.proba[state.unlabeled].max(axis=1)
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0, 3], y=[0, 1])
        >>> Unsure().query(state, 1).tolist()
        [2]
    """

    tasks: Collection[str] = ("classification",)
    is_uniform: bool = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "can_stream" not in vars(cls):  # A subclass may read the pool in ways of its own.
            cls.can_stream = Strategy.can_stream  # type: ignore[method-assign]

    @property
    def needs(self) -> Collection[str]:
        """What it reads of the model: any names that `Model.offers` lists, or ``margins``.

        ``"probabilities|variance"`` is met by either name. The needs of the strategies in its
        attributes, or in lists there, count as its own.
        """
        return ()

    @property
    def gives_scores(self) -> bool:
        """Whether it implements ``score``, and so can be the base of another strategy."""
        return type(self).score is not Strategy.score

    def can_stream(self, shape: tuple[int, int], model: Model) -> bool:
        """Whether `select` may read a very large array in blocks, and not copy it.

        ``state.X`` then has only ``shape``, ``X[positions]`` and ``prepared_blocks(size)``, which
        yields the positions and the rows of one block after another.

        Args:
            shape: The pool's rows and features.
            model: The run's model. A strategy that reads it must ask ``model.can_stream`` too.

        Returns:
            False by default. A subclass does not inherit an override.
        """
        return False

    def score(self, state: State) -> Floats:
        """Say how much each unlabelled row is worth.

        Args:
            state: The run so far.

        Returns:
            A number for each row of ``state.unlabeled``, (u,). Higher is better.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement score() or query()")

    def query(self, state: State, n: int) -> Ints:
        """Choose a batch. By default it holds the rows that `score` puts highest.

        Args:
            state: The run so far.
            n: How many rows to choose, from 1 to u.

        Returns:
            ``n`` distinct members of ``state.unlabeled``, (n,).

        Raises:
            RuntimeError: If the scores have the wrong shape, or one is NaN.
        """
        scores, unlabeled = np.asarray(self.score(state), np.float64), state.unlabeled
        if scores.shape != unlabeled.shape:
            raise ContractError(
                f"score() must return one number for each of the {len(unlabeled)} unlabelled rows, "
                f"but returned the shape {scores.shape}"
            )
        chosen = best(scores, n)
        if chosen[0] == 0 and n < len(scores) and _all_tied(scores):
            state.count_fallback("Every row had the same score, so some picks were random.")
        return unlabeled[chosen]

    def query_votes(self, state: State, n: int) -> tuple[Ints, Ints]:
        """With several annotators, choose whom to ask about which rows.

        A row may be asked about again, also within a batch. A strategy without this method chooses
        the rows with `query`, and each gets a random annotator.

        Args:
            state: The run so far, with its ``votes`` and ``prices``.
            n: How many votes to buy. At least so many pairs are in ``state.available``.

        Returns:
            Rows, (n,), and an annotator for each, (n,): distinct pairs that are available.
        """
        raise NotImplementedError

    def infer_labels(self, state: State) -> Sample | None:
        """With several annotators, what the scored model trains on in place of ``state.sample``.

        A method that infers labels from the votes in its own way gives them here. It is not asked
        if the user names an aggregator.

        Args:
            state: The run so far.

        Returns:
            Some or all of the rows that have a vote, each once and with a label, as from
            ``state.sample.replace(rows, y)``; or None for the aggregator's labels.
        """
        return None

    def accept(self, state: State, row: int) -> bool:
        """In a stream, decide on the row that has just arrived.

        Args:
            state: The run so far. ``state.X`` holds the later rows too, so a fair rule reads none
                after ``row``.
            row: Its position in ``state.X``.

        Returns:
            Whether to buy its label.
        """
        raise NotImplementedError

    def synthesize(self, state: State) -> Floats:
        """In query synthesis, make up the next point to label.

        Args:
            state: The run so far.

        Returns:
            The point, (d,), in the coordinates of ``state.X``.
        """
        raise NotImplementedError

    def request(self, state: State) -> Sequence[int]:
        """In class selection, say which class the next row should have.

        Args:
            state: The run so far.

        Returns:
            Classes in order of preference. With none, any class will do.
        """
        raise NotImplementedError

    def impute(self, state: State) -> tuple[Ints, Ints] | None:
        """Unlabelled rows with guessed labels, for the scored model to train on free of charge.

        By default they are those of the first strategy that it holds and that has any.

        Args:
            state: The run so far.

        Returns:
            Positions in ``state.X``, (m,), and their guessed labels, (m,); or None for no guesses.
        """
        guesses = (part.impute(state) for part in held(self) if imputes(part))
        return next((guessed for guessed in guesses if guessed is not None), None)


def best(scores: Floats, n: int = 1) -> Ints:
    """Rank scores as albench does. Scores that agree to 12 digits are tied, and the earlier wins.

    Args:
        scores: An array of numbers, (m,).
        n: How many to take, from 1 to m.

    Returns:
        The positions of the ``n`` highest scores, best first, (n,).

    Raises:
        RuntimeError: If a score is NaN.

    Example:
        >>> albench.best(np.array([0.2, 0.9, 0.9, 0.5]), 3).tolist()
        [1, 2, 3]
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


def _all_tied(scores: Floats) -> bool:
    top = float(scores.max())
    return bool(scores.min() >= top - _TIE * min(abs(top), 1e300))


def held(strategy: Strategy) -> list[Strategy]:
    """The strategies in its attributes, and in the lists, tuples, sets and dicts there."""
    found, waiting, seen = [], list(vars(strategy).values()), set()
    while waiting:
        value = waiting.pop(0)
        if isinstance(value, Strategy):
            found.append(value)
        elif isinstance(value, list | tuple | set | frozenset | dict) and id(value) not in seen:
            seen.add(id(value))
            waiting += value.values() if isinstance(value, dict) else value
    return found


def _family(strategy: Strategy) -> list[Strategy]:
    """A strategy and all that it holds, at any depth, each once."""
    family = [strategy]
    for member in family:
        family += [part for part in held(member) if not any(part is one for one in family)]
    return family


def all_needs(strategy: Strategy) -> set[str]:
    """A strategy's needs, with those of the strategies that it holds."""
    return set().union(*(names(member.needs) for member in _family(strategy)))


def served_tasks(strategy: Strategy) -> set[str]:
    """The tasks that a strategy and all that it holds serve."""
    declared = [names(member.tasks) for member in _family(strategy)]
    return {task for task in set().union(*declared) if all(serves(one, task) for one in declared)}


def imputes(strategy: Strategy) -> bool:
    """Whether a strategy, or one that it holds, implements ``impute``."""
    return any(type(member).impute is not Strategy.impute for member in _family(strategy))


def own_methods(strategy: type[Strategy]) -> set[str]:
    """The methods that a strategy's class overrides or adds. They decide its scenarios."""
    public = {name: getattr(strategy, name) for name in dir(strategy) if name[0] != "_"}
    own = (name for name, one in public.items() if one is not getattr(Strategy, name, None))
    return {name for name in own if callable(public[name])}
