"""Settles the rows on which annotators disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from albench.contracts.aggregator import Aggregator, Votes, consensus_of
from albench.contracts.arrays import Floats
from albench.contracts.target import Target
from albench.loop.annotations import Annotations


@dataclass(frozen=True)
class Aggregated:
    """An aggregator's result for a record of annotations.

    Attributes:
        labels: The encoded label of each disputed row.
        votes: Each annotator's last answer for each row, also where a correction outranks it.
        annotators: Their names, in the order of ``votes`` and of ``skill``.
    """

    labels: dict[int, Any]
    votes: Votes
    annotators: list[str | None]
    skill: Floats


def aggregated(annotations: Annotations, aggregator: Aggregator, target: Target) -> Aggregated:
    """The labels of ``annotations`` are encoded, in the form that `Target.unpack` gives."""
    rows = sorted(annotations.labels())
    answers = [(at, one) for at, row in enumerate(rows) for one in annotations.answers(row)]
    names = sorted({one.annotator for _, one in answers}, key=lambda name: name or "")
    number = {name: at for at, name in enumerate(names)}
    votes = Votes(
        np.array([at for at, _ in answers], np.intp),
        np.array([number[one.annotator] for _, one in answers], np.intp),
        target.pack([one.label for _, one in answers]),
        len(rows),
        len(names),
        target,
    )
    found = consensus_of(aggregator, votes)
    labels = zip(rows, target.unpack(found.labels), strict=True)
    disputed = {row: label for row, label in labels if annotations.is_disputed(row)}
    return Aggregated(disputed, votes, names, found.skill)
