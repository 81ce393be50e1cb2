"""An aggregator turns several annotators' votes into one label for each row."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.component import Component
from albench.contracts.errors import ContractError
from albench.contracts.target import Labels, Target


@dataclass(frozen=True, eq=False)
class Votes:
    """Who said what about which row: v votes on n rows, by m annotators.

    Skips, and answers that were replaced, are not included. A row or an annotator may have no vote.

    Attributes:
        rows: Each vote's row, from 0, (v,).
        annotators: Each vote's annotator, from 0, (v,).
        labels: Each vote's encoded label, (v,).
        n_rows: How many rows there are, n.
        n_annotators: How many annotators there are, m.
        target: The target that encoded the labels.
    """

    rows: Ints
    annotators: Ints
    labels: Labels
    n_rows: int
    n_annotators: int
    target: Target

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def codes(self) -> Ints:
        """A number from 0 for each vote's label in any task, (v,). Equal labels share one."""
        if self.labels.ndim == 1 and self.labels.dtype.kind in "iuf":
            return np.searchsorted(np.unique(self.labels), self.labels)
        labels = self.target.unpack(self.labels)
        code_of = {label: code for code, label in enumerate(sorted(set(labels), key=repr))}
        return np.array([code_of[label] for label in labels], np.intp)


@dataclass(frozen=True, eq=False)
class Consensus:
    """An aggregator's result: a label for each row, and a skill for each annotator.

    Attributes:
        labels: Each row's encoded label, or a gap if it has no vote, (n,).
        confidence: How sure each label is, from 0 to 1, or NaN for a gap, (n,).
        skill: For each annotator the estimated share of right answers or, for numbers, the root
            mean squared error, (m,). It is NaN if there is nothing to judge their votes by.
        probabilities: Each row's probability of each class, (n, K). It is None if the task has no
            classes. It may also be None if there is no prior and n × K is over 10 million.
    """

    labels: Labels
    confidence: Floats
    skill: Floats
    probabilities: Floats | None = None


class Aggregator(Component):
    """Combines several annotators' votes into one label for each row. Implement ``aggregate``.

    Attributes:
        tasks: The tasks that it serves, such as ``regression``, or ``any``.

    Example:
        >>> y, target = albench.make("task", "classification").read(["a", "b", "b", "a"], 4)
        >>> votes = albench.Votes(np.array([0, 0, 0, 2]), np.array([0, 1, 2, 0]), y, 3, 3, target)
        >>> found = albench.make("aggregator", "majority").aggregate(votes)
        >>> found.labels.tolist(), found.skill.tolist()
        ([1, -1, 0], [0.0, 1.0, 1.0])
    """

    tasks: Collection[str] = ("classification",)

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        """Decide each row's label, and judge the annotators.

        Without a prior, a row whose votes all agree must keep that label. The result must be
        deterministic, even in a tie.

        Args:
            votes: The votes so far. There may be none.
            prior: If the task has classes, each row's probabilities from a model that did not
                learn from that row, (n, K). With them even a single vote can be judged. An
                aggregator may ignore them.

        Returns:
            The label of each row that has a vote, and the skill of each annotator.
        """
        raise NotImplementedError


def consensus_of(aggregator: Aggregator, votes: Votes, prior: Floats | None = None) -> Consensus:
    """Call an aggregator, and raise ContractError if its result breaks the contract."""
    found, target = aggregator.aggregate(votes, prior), votes.target
    if not isinstance(found, Consensus):
        raise ContractError("aggregate() must return an albench.Consensus")
    if np.shape(found.skill) != (votes.n_annotators,):
        raise ContractError("aggregate() must give a skill, or NaN, for each annotator")
    confidence = np.asarray(found.confidence)
    if confidence.shape != (votes.n_rows,) or not (abs(confidence[votes.rows] - 0.5) <= 0.5).all():
        raise ContractError("aggregate() must give a confidence from 0 to 1 for each row")
    if (p := found.probabilities) is not None and (
        p.shape != (votes.n_rows, target.n_classes)
        or (p < 0).any()
        or not np.allclose(p.sum(axis=1), 1)
    ):
        raise ContractError("probabilities must have the shape (n, K), be at least 0 and sum to 1")
    voted = np.flatnonzero(np.bincount(votes.rows))
    if (
        np.shape(found.labels)[:1] != (votes.n_rows,)
        or not np.array_equal(np.flatnonzero(target.known(found.labels)), voted)
        or (len(voted) and not target.is_valid(target.take(found.labels, voted)))
    ):
        raise ContractError(
            f"aggregate() must give {target.valid} for each row with a vote, and a gap for the rest"
        )
    if prior is None and len(voted) and _overrules_an_undisputed_row(found, votes, voted):
        raise ContractError("without a prior, a row whose votes all agree must keep that label")
    return found


def _overrules_an_undisputed_row(found: Consensus, votes: Votes, voted: Ints) -> bool:
    target, one_vote = votes.target, np.zeros(votes.n_rows, np.intp)
    one_vote[votes.rows] = np.arange(len(votes))
    disputed = votes.rows[votes.codes != votes.codes[one_vote[votes.rows]]]
    rows = voted[~np.isin(voted, disputed)]
    kept = target.same(target.take(found.labels, rows), target.take(votes.labels, one_vote[rows]))
    return not kept.all()
