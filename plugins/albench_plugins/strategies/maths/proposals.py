"""Batches that several strategies propose, each from its own random part of the pool."""

import copy
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from albench import Ints, State, Strategy
from albench_plugins.strategies.baseline import Random
from albench_plugins.strategies.combined.badge import Badge
from albench_plugins.strategies.combined.drop_query import DropQuery
from albench_plugins.strategies.combined.uherding import UHerding
from albench_plugins.strategies.informative.bait import Bait
from albench_plugins.strategies.informative.uncertainty import Margin
from albench_plugins.strategies.representative.coverage import MaxHerding


def usual_members() -> list[Strategy]:
    """The built-in strategies among those that both REFINE and BoSS combine."""
    return [Random(), Margin(), Badge(), Bait(form="binary"), DropQuery(), MaxHerding(), UHerding()]


def only(state: State, rows: Ints) -> State:
    """A view of the run in which no other row can be queried."""
    return state.without(np.setdiff1d(state.unlabeled, rows, assume_unique=True))


def proposals(
    state: State, members: Sequence[Strategy], batches: int, n: int, offered: int
) -> Iterator[Ints]:
    """So many batches of ``n`` rows. The members take turns, and each sees ``offered`` rows."""
    for member in islice(cycle(members), batches):
        # A random batch follows the pool's order, so only the offer can make it differ each time.
        size = n if member.is_uniform else max(n, offered)
        part = only(state, state.rng.permutation(state.unlabeled)[:size])
        # A strategy may remember its picks as labelled, which those of a proposal are not.
        yield copy.deepcopy(member).query(part, n)
