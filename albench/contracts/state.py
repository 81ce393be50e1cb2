"""What a strategy may know."""

import copy
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from albench.contracts.aggregator import Votes
from albench.contracts.arrays import Floats, Ints, Matrix, frozen
from albench.contracts.errors import ContractError, NoModelYet, TooFewLabels
from albench.contracts.model import Classifier, Model, Predictions
from albench.contracts.sample import Sample
from albench.contracts.target import Labels, Target

_Value = TypeVar("_Value")


class _Fitter(Protocol):
    model: Model
    refusal: TooFewLabels | None

    def fitted(self, sample: Sample) -> Classifier: ...


class VoteLedgerView(Protocol):
    """What a `State` reads of the votes of a run."""

    votes: Votes
    available: NDArray[np.bool_]
    prices: Floats
    abstentions: Ints


class LedgerView(Protocol):
    """What a `State` reads of the loop's record of a run."""

    X: Matrix
    target: Target
    relevant: int | None
    costs: Floats | None
    class_costs: Floats | None
    rate: float
    jobs: int
    fallbacks: int
    outliers: Ints
    vote_ledger: VoteLedgerView | None

    @property
    def fitter(self) -> _Fitter: ...
    @property
    def labeled(self) -> Ints: ...
    @property
    def unlabeled(self) -> Ints: ...
    @property
    def y(self) -> Labels: ...
    @property
    def sample(self) -> Sample: ...
    def note(self, text: str) -> None: ...


class State:
    """All that a strategy may know of a run: a live, read-only view.

    albench makes it, and `albench.testing.make_state` makes one for a test. The pool has N rows
    and d features, and n of its rows are labelled.

    Example:
        >>> from albench.testing import make_state
        >>> state = make_state([[0.0], [1.0], [2.0], [9.0]], labeled=[0, 3], y=[0, 1])
        >>> state.unlabeled.tolist(), state.has_model
        ([1, 2], True)
        >>> state.without([1]).unlabeled.tolist()
        [2]
    """

    __slots__ = ("_cache", "_ledger", "_offered", "_on_pool", "_rng")

    def __init__(self, ledger: LedgerView, rng: np.random.Generator) -> None:
        self._ledger = ledger
        self._rng = rng
        self._cache: dict[Hashable, Any] = {}
        self._offered: Ints | None = None
        # A list, so that the copies made by `without` share it.
        self._on_pool: list[Predictions | None] = [None]

    @property
    def X(self) -> Matrix:
        """The prepared pool in pool order, (N, d)."""
        return self._ledger.X

    @property
    def labeled(self) -> Ints:
        """Positions in ``X`` of the labelled rows, (n,), in the order in which they were bought."""
        return self._ledger.labeled

    @property
    def unlabeled(self) -> Ints:
        """Positions in ``X`` of the u rows that can be queried, (u,), ascending."""
        return self._ledger.unlabeled if self._offered is None else self._offered

    @property
    def outliers(self) -> Ints:
        """Positions in ``X`` of the rows that were bought and belong to no class, (o,).

        Only an open set has any. They are in neither ``labeled`` nor ``unlabeled``.
        """
        return self._ledger.outliers

    @property
    def y(self) -> Labels:
        """The labels of ``labeled``, (n,): classes from 0 to K − 1, numbers, or tuples of tags."""
        return self._ledger.y

    @property
    def n_classes(self) -> int:
        """The number of classes, K, whether seen yet or not. It is 0 for numbers and for tags."""
        return self._ledger.target.n_classes

    @property
    def task(self) -> str:
        """The name of the task, such as ``classification`` or ``regression``."""
        return self._ledger.target.task

    @property
    def relevant(self) -> int | None:
        """In a search, the class that is sought. Otherwise None."""
        return self._ledger.relevant

    @property
    def rng(self) -> np.random.Generator:
        """The only source of randomness that a component may use."""
        return self._rng

    @property
    def sample(self) -> Sample:
        """The labelled rows, in the form that a model trains on."""
        return self._ledger.sample

    @property
    def has_model(self) -> bool:
        """Whether the labels suffice for a fit, so that ``model`` and ``predictions`` exist.

        That takes two different labels, and for an estimator that cross-validates it takes more.
        """
        fitter, sample = self._ledger.fitter, self._ledger.sample
        if sample.enough_to_fit and fitter.model.may_refuse:
            fitter.fitted(sample)
            return fitter.refusal is None
        return sample.enough_to_fit

    @property
    def model(self) -> Classifier:
        """The fitted model.

        Reading it before ``has_model`` ends the query: albench takes rows in pool order, and
        counts a fallback round.
        """
        fitter = self._ledger.fitter
        if self.has_model:
            model = fitter.fitted(self._ledger.sample)
            if fitter.refusal is None:
                return model
        raise NoModelYet

    @property
    def predictions(self) -> Predictions:
        """The model's outputs on all of ``X``: the fast way to read it."""
        model, latest = self.model, self._on_pool[0]
        if latest is None or latest.classifier is not model:
            latest = self._on_pool[0] = model.predictions(self.X, latest)
        return latest

    @property
    def embeddings(self) -> Matrix:
        """The model's embedding of the pool, (N, h), or ``X`` itself while there is none.

        Reading it never ends the query, and fits no model that offers no ``embeddings``.
        """
        if "embeddings" in self._ledger.fitter.model.offers and self.has_model:
            return self.predictions.embeddings
        return self.X

    @property
    def costs(self) -> Floats | None:
        """The price of each row of ``X``, (N,), if the oracle quotes one. Otherwise None."""
        return self._ledger.costs

    @property
    def class_costs(self) -> Floats | None:
        """The factor by which each class multiplies a price, (K,), if the oracle quotes one."""
        return self._ledger.class_costs

    @property
    def votes(self) -> Votes:
        """With A annotators, their votes in the order bought. ``y`` is derived from them."""
        return self._vote_ledger.votes

    @property
    def available(self) -> NDArray[np.bool_]:
        """Who can still be asked about each row of ``X``, (N, A). Nobody is asked twice."""
        return self._vote_ledger.available

    @property
    def prices(self) -> Floats:
        """What a vote of each annotator costs, (A,)."""
        return self._vote_ledger.prices

    @property
    def abstentions(self) -> Ints:
        """How often each annotator was paid and gave no label, (A,)."""
        return self._vote_ledger.abstentions

    @property
    def _vote_ledger(self) -> VoteLedgerView:
        if self._ledger.vote_ledger is None:
            raise ContractError("there are annotators only in the scenario annotators")
        return self._ledger.vote_ledger

    @property
    def rate(self) -> float:
        """In a stream, the share of the remaining rows that the remaining budget can pay for."""
        return self._ledger.rate

    @property
    def jobs(self) -> int:
        """How many threads a kernel may use."""
        return self._ledger.jobs

    def once(self, key: Hashable, build: Callable[[], _Value]) -> _Value:
        """Compute something once for a run's pool.

        Args:
            key: Its name. All strategies of the run that use the same key share the value.
            build: A function without arguments that computes it.

        Returns:
            What ``build()`` returned at the first call.
        """
        key = key, self.X.shape[0]  # Query synthesis makes the pool grow.
        if key not in self._cache:
            self._cache[key] = build()
        value: _Value = self._cache[key]
        return value

    def note(self, text: str) -> None:
        """Tell the user something about how this run was computed.

        Args:
            text: A sentence, which the reports show with the number of runs that it concerns.
        """
        self._ledger.note(text)

    def count_fallback(self, reason: str) -> None:
        """Count this round as one in which the strategy could not choose by its own rule.

        Args:
            reason: A sentence for the reports, as for `note`.
        """
        self._ledger.fallbacks += 1
        self._ledger.note(reason)

    def without(self, rows: Ints) -> "State":
        """Hide some rows, to let another strategy go on with a batch.

        Args:
            rows: Positions in ``X``, (m,).

        Returns:
            A view of the same run whose ``unlabeled`` lacks them.
        """
        narrowed = copy.copy(self)
        narrowed._offered = frozen(self.unlabeled[~np.isin(self.unlabeled, rows)])
        return narrowed
