"""The small crowds on which an aggregator is checked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from albench.contracts.aggregator import Aggregator, Votes, consensus_of
from albench.contracts.arrays import frozen
from albench.targets import target_for

#: A word for each row, with a letter for each annotator: their class, or "-" for no vote.
#: The first crowd is the ordinary one.
CROWDS = {
    "four annotators who overlap": "000- 011- 1-12 --2- 22-2 ---- 0102 -111 2-2- 0--- 12-1 --00",
    "no votes": "-- -- --",
    "one vote on each row": "0- -1 2- -0 1-",
    "an annotator with no vote": "00- 11- 22- 01-",
    "votes that are all the same": "00 00 0- -0",
    "two annotators who never agree": "01 12 20 10",
}


def aggregated(build: Callable[[], Aggregator], task: str, crowd: str) -> list[Any]:
    """What an aggregator gives, without a prior and with one. A broken rule raises."""
    letters = np.array([list(word) for word in CROWDS[crowd].split()])
    rows, annotators = (letters != "-").nonzero()
    target = target_for(task)
    y, target = target.read(target.examples(np.arange(3), np.zeros((3, 1))), 3)
    labels = target.take(y, letters[rows, annotators].astype(np.intp))
    n, m = letters.shape
    votes = Votes(frozen(rows), frozen(annotators), frozen(labels), n, m, target)
    prior = np.random.default_rng(0).dirichlet(np.ones(target.n_classes), n)
    outputs: list[Any] = []
    for given in [None, frozen(prior)] if prior.size else [None]:
        found = consensus_of(build(), votes, given)
        outputs.append(list(map(repr, target.unpack(found.labels))))
        outputs += map(np.nan_to_num, (found.confidence, found.skill))
    return outputs
