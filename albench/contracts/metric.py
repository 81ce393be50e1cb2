"""A metric scores a run at one moment."""

from collections.abc import Collection

from albench.contracts.arrays import Ints
from albench.contracts.component import Component
from albench.contracts.model import Predictions
from albench.contracts.state import State
from albench.contracts.target import Labels


class Evaluation:
    """What a metric may read. albench makes it, and passes it to `Metric.score`.

    Attributes:
        y: The true labels of the m test rows, (m,).
        predictions: The model's `Predictions` on the test rows.
        state: The pool and the labels bought, as a `State`.
        rare: The class with the fewest rows in the data set; in a tie, the last. −1 in regression.
        pool_y: The true labels of the pool's rows, (N,). An outlier's is −1.
    """

    __slots__ = ("_confusion", "pool_y", "predictions", "rare", "state", "y")

    def __init__(
        self, y: Labels, predictions: Predictions, state: State, rare: int, pool_y: Labels
    ) -> None:
        self.y = y
        self.predictions = predictions
        self.state = state
        self.rare = rare
        self.pool_y = pool_y
        self._confusion: Ints | None = None

    @property
    def confusion(self) -> Ints:
        """Counts of test rows, (K, K), by true and then predicted class; (T, 2, 2) for tags."""
        if self._confusion is None:
            self._confusion = self.predictions.confusion(self.y)
        return self._confusion


class Metric(Component):
    """A score of a run at one moment. Implement ``score``.

    An object serves one run, so it may keep caches.

    Example:
        >>> class Errors(albench.Metric):
        ...     higher_is_better = False
        ...     def score(self, evaluation):
        ...         return float((evaluation.predictions.labels != evaluation.y).mean())
        >>> results = albench.compare("iris", "random", metric=Errors(), seeds=1, budget=12, jobs=1)
        >>> set(results.curves.metric)
        {'Errors'}
    """

    #: False for an error or a loss.
    higher_is_better: bool = True
    #: False if it judges the labelled rows themselves, and reads no prediction.
    judges_model: bool = True
    #: True if it is a mean error in the labels' own unit, as rmse is. Leaderboards then bound it,
    #: and across data sets divide it, by the standard deviation of each set's labels.
    in_label_units: bool = False
    #: The tasks that it serves, such as ``regression``, or ``any``.
    tasks: Collection[str] = ("classification",)

    @property
    def needs(self) -> Collection[str]:
        """What it reads of the model beyond predicted classes, as for a strategy."""
        return ()

    def score(self, evaluation: Evaluation) -> float:
        """Score the run. It is called on the initial rows, and then at each evaluation.

        Args:
            evaluation: The test set's labels, the predictions for it, and the state of the run.

        Returns:
            One finite number. Anything else fails the run.
        """
        raise NotImplementedError

    def estimate(self, state: State) -> tuple[float, float]:
        """Score the rows chosen from a real pool, quickly. `select` asks this of ``ise`` alone.

        Args:
            state: The pool. Its ``labeled`` rows may have no labels yet.

        Returns:
            The score, and its standard error, which is 0 if the score is exact.
        """
        raise NotImplementedError
