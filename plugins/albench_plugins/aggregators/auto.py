"""The default aggregator."""

from albench import Aggregator, Consensus, Floats, Votes
from albench_plugins.aggregators.majority import Majority


class Auto(Aggregator):
    """The default aggregator."""

    tasks = ("any",)

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        return Majority().aggregate(votes, prior)
