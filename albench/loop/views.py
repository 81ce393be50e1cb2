"""Two variants of the state, for components that watch a run and choose nothing."""

import numpy as np

from albench.contracts.arrays import Ints, frozen
from albench.contracts.errors import NoModelYet
from albench.contracts.model import Classifier
from albench.contracts.sample import Sample
from albench.contracts.state import State
from albench.contracts.target import Labels


class MetricState(State):
    """A metric's state. Its model is the constant predictor until one can be fitted."""

    __slots__ = ()

    @property
    def model(self) -> Classifier:
        return self._ledger.fitter.fitted(self.sample)


class Preview(State):
    """The state as it will be once some further rows are labelled, whatever their labels are.

    Reading a label or the model raises `NoModelYet`.
    """

    __slots__ = ("_labeled",)

    def __init__(self, state: State, rng: np.random.Generator) -> None:
        super().__init__(state._ledger, rng)
        self._cache = state._cache
        self._labeled = state.labeled

    def include(self, rows: list[int]) -> "Preview":
        self._labeled = frozen(np.append(self._labeled, np.array(rows, np.intp)))
        return self

    @property
    def labeled(self) -> Ints:
        return self._labeled

    @property
    def unlabeled(self) -> Ints:
        return frozen(np.setdiff1d(self._ledger.unlabeled, self._labeled, assume_unique=True))

    @property
    def has_model(self) -> bool:
        return False

    @property
    def y(self) -> Labels:
        raise NoModelYet

    @property
    def sample(self) -> Sample:
        raise NoModelYet
