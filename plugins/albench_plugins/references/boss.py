"""A reference that chooses among the batches of several strategies."""

from dataclasses import dataclass, field

import numpy as np

from albench import Hidden, Ints, Reference, State, Strategy, best
from albench_plugins.parameters import Count
from albench_plugins.references.greedy import with_true_labels
from albench_plugins.strategies.maths.proposals import proposals, usual_members

_LARGEST_OFFER, _SHARE = 2500, 0.4


@dataclass(eq=False)
class BoSS(Reference):
    """Of many batches that strategies propose, the one whose true labels give the best test score.

    The ``members``, by default those of ``refine``, take turns to propose ``batches`` batches, each
    from a random part of the pool. It shows what a perfect choice among today's strategies would
    gain. It is no upper bound, and with a small test set part of its lead is luck.

    Source: BoSS (arXiv 2603.13109), as dal-toolbox does it.

    Departures: the authors' members also include CoreSet, TypiClust, AlfaMix, and two that read
    the labels. A member sees 2,500 rows, but at most two fifths of the pool. Until there is a
    model, the batches are random.

    Cost: ``batches`` queries, fits and test scores a round.
    """

    members: list[Strategy] = field(default_factory=usual_members)
    batches: Count = 100
    needs = ("probabilities",)

    def __post_init__(self) -> None:
        if not self.members:
            raise ValueError("members must hold at least one strategy")

    def query(self, state: State, n: int, hidden: Hidden) -> Ints:
        if state.has_model:
            offered = min(_LARGEST_OFFER, int(_SHARE * len(state.unlabeled)))
            proposed = list(proposals(state, self.members, self.batches, n, offered))
        else:
            proposed = [state.rng.permutation(state.unlabeled)[:n] for _ in range(self.batches)]
        scores = [hidden.score(with_true_labels(state.sample, rows, hidden)) for rows in proposed]
        return proposed[int(best(np.array(scores))[0])]
