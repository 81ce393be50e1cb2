"""An oracle is the simulated source of labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from albench.contracts.arrays import Floats, Matrix
from albench.contracts.component import Component
from albench.contracts.target import Labels


@dataclass(frozen=True)
class Truth:
    """What an oracle knows. albench passes it to `Oracle.answer` or `Oracle.list_votes`.

    Attributes:
        X: The prepared pool, (N, d).
        y: The true labels, (N,): classes from 0 to K − 1 or, in regression, numbers.
        n_classes: The number of classes, K. It is 0 in regression.
        costs: The data set's own price for each row, (N,), if it has any.
        task: The name of the task, such as ``classification`` or ``regression``.
        votes: The data set's own votes on the pool, if any, as `Oracle.list_votes` gives them.
    """

    X: Matrix
    y: Labels
    n_classes: int
    costs: Floats | None = None
    task: str = "classification"
    votes: Any = None


@dataclass(frozen=True)
class Answers:
    """What an oracle would say and charge for each of the pool's N rows.

    Attributes:
        labels: The label that it gives for each row, (N,).
        costs: What each row costs, (N,). If set, the budget and the curves' axis are cost.
        quoted: Prices that strategies see as ``state.costs``, (N,). They must not reveal a label.
        quoted_classes: Factors that strategies see as ``state.class_costs``, (K,).
    """

    labels: Labels
    costs: Floats | None = None
    quoted: Floats | None = None
    quoted_classes: Floats | None = None


@dataclass(frozen=True)
class Question:
    """All that an answer of `Oracle.ask` may depend on. It is in the user's own terms.

    Attributes:
        row: The row as it was given: a text, an array or, from a file or a data frame, a dict from
            each column's name to its cell.
        annotator: The name of the annotator who is asked.
        classes: The labels that may be given, ascending. It is empty in regression.
        truth: The row's true label, for an oracle that simulates an expert.
    """

    row: Any
    annotator: str
    classes: Sequence[Any]
    truth: Any


class Oracle(Component):
    """The source of labels, with its mistakes and prices. Implement one of its three methods.

    `answer` fixes one label for each row before a run starts, and `list_votes` those of several
    annotators. `ask` is called only for what is bought. In each case, every strategy meets the
    same mistakes and prices. The last two imply the scenario ``annotators``.

    Example:
        >>> class Double(albench.Oracle):
        ...     def answer(self, truth, rng):
        ...         return albench.Answers(truth.y, costs=np.full(len(truth.y), 2.0))
        >>> results = albench.compare("iris", "margin", oracle=Double(), seeds=2, budget=24, jobs=1)
        >>> int(results.curves.n_labeled.max())
        12
    """

    #: True if the learner asks it for a row of a given class, and not for a row's class.
    by_class: bool = False
    #: The tasks that it serves, such as ``regression``, or ``any``.
    tasks: Collection[str] = ("classification",)
    #: For `ask`: each annotator's name, and the price of one vote.
    annotators: Mapping[str, float] = MappingProxyType({"oracle": 1.0})

    def answer(self, truth: Truth, rng: np.random.Generator) -> Answers:
        """Decide the answers for one run. It is called once, before the first round.

        Args:
            truth: The pool and its true labels.
            rng: The only source of randomness that it may use.

        Returns:
            The answers for all rows of the pool.
        """
        raise NotImplementedError

    def list_votes(self, truth: Truth, rng: np.random.Generator) -> Any:
        """List every vote that can be bought in one run. It is called once, before the first round.

        Args:
            truth: The pool and its true labels.
            rng: The only source of randomness that it may use.

        Returns:
            A data frame, or a dict of arrays, with the columns ``row`` (a position in the pool),
            ``annotator``, ``label`` and, if votes differ in price, ``price``. A label is encoded
            like ``truth.y``, and an abstention is −1 or, in regression, NaN. An annotator is
            available only for the rows listed, and has one price.
        """
        raise NotImplementedError

    def ask(self, question: Question) -> Any:
        """Answer for one row and one annotator, when that vote is bought.

        The answer is kept for all strategies, seeds and workers of a comparison. If the oracle has
        a ``version``, it is kept for later comparisons too, until that, the oracle's parameters or
        its source file change.

        Args:
            question: The row, the annotator and the classes.

        Returns:
            One of ``question.classes`` or, in regression, a number. None is an abstention, which
            is paid for too.
        """
        raise NotImplementedError


def has_annotators(oracle: Oracle) -> bool:
    """Whether it is written with `Oracle.list_votes` or `Oracle.ask`, and not with `answer`."""
    kind = type(oracle)
    if kind.answer is not Oracle.answer:
        return False
    return kind.list_votes is not Oracle.list_votes or kind.ask is not Oracle.ask
