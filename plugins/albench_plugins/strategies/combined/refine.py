"""An ensemble of strategies that narrows the pool."""

from dataclasses import dataclass, field

import numpy as np

from albench import Ints, State, Strategy
from albench_plugins.parameters import Count, Fraction
from albench_plugins.strategies.combined.uherding import UHerding
from albench_plugins.strategies.maths.proposals import only, proposals, usual_members

_FIRST_OFFER = 5000


@dataclass(eq=False)
class Refine(Strategy):
    """REFINE: keep the rows that any of several strategies would pick, and cover what is left.

    In each of ``rounds`` rounds, the ``members`` take turns to propose ``batches`` batches, and the
    pool shrinks to the rows that were proposed. Each proposal comes from a random part of the
    pool: 5,000 rows in the first round, and later the ``share`` of what is left. The strategy
    ``then`` picks the batch from the last pool. Until there is a model, it picks from the whole.

    By default the members are random, margin, badge, bait in its binary form, drop_query,
    max_herding and uherding.

    Source: "Cleaning the Pool" (arXiv 2511.22344), as dal-toolbox does it.

    Departures: the authors' members also include TypiClust and AlfaMix. Their first pool is large;
    here a pool of up to 12,500 rows offers ``share`` of itself in the first round too, since a
    member would otherwise propose the same batch each time.

    Cost: ``rounds`` × ``batches`` queries of its members for each batch that it picks.
    """

    members: list[Strategy] = field(default_factory=usual_members)
    then: Strategy = field(default_factory=UHerding)
    rounds: Count = 5
    batches: Count = 100
    share: Fraction = 0.4

    def __post_init__(self) -> None:
        if not self.members:
            raise ValueError("members must hold at least one strategy")

    def query(self, state: State, n: int) -> Ints:
        for _ in range(self.rounds if state.has_model else 0):
            offered = min(_FIRST_OFFER, int(self.share * len(state.unlabeled)))
            proposed = proposals(state, self.members, self.batches, n, offered)
            state = only(state, np.unique(list(proposed)))
        return self.then.query(state, n)
