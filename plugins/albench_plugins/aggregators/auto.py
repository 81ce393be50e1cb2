"""The default aggregator."""

import numpy as np
from numpy.typing import NDArray

from albench import Aggregator, Consensus, Floats, Votes
from albench_plugins.aggregators.candidates import Candidates, normalised, paired
from albench_plugins.aggregators.majority import Majority
from albench_plugins.aggregators.numbers import weighted_mean
from albench_plugins.aggregators.tags import tag_by_tag

#: Before any vote is seen, a crowd is taken to be right this often. That is worth two votes.
_ASSUMED_SKILL = 0.75
#: The crowd's skill is worth this many votes in estimating an annotator's.
_SKILL_STRENGTH = 6
#: Evenly spread errors are worth this many votes in each cell of the crowd's confusion matrix.
_CROWD_STRENGTH = 30
#: What the crowd's matrix may be worth, in votes, in each line of an annotator's matrix.
_STRENGTHS = (3, 10, 30, 100, 1000)
#: The weight of the model in which all annotators are equal, which decides as a majority does.
_EQUALS = 1 / 3
#: The share of the prior that is spread over all classes, since a model can be sure and wrong.
_PRIOR_SMOOTHING = 0.05
_ITERATIONS = 20


class Auto(Aggregator):
    """Dawid and Skene's model, regularised so that it works with few votes from each annotator.

    An annotator's confusion matrix is drawn towards the crowd's, adjusted for their skill. The pull
    is the one that best predicts each vote from the others. A vote is weighed by a matrix that was
    counted without it, so that no vote confirms itself. The result is averaged with that for
    equal annotators, so it takes clear evidence to overrule a majority.

    For numbers it is a mean weighted by each annotator's precision, less their bias, in which a
    wild vote counts for little. Tags are decided one by one, as yes or no. For any other kind of
    label it is ``majority``.

    Cost: votes × classes for each of at most 20 steps.
    """

    tasks = ("any",)

    def aggregate(self, votes: Votes, prior: Floats | None = None) -> Consensus:
        if len(votes) and votes.target.is_numeric:
            return weighted_mean(votes, strength=_SKILL_STRENGTH, freedom=4)
        if len(votes) and votes.target.is_multiple:
            return tag_by_tag(self, votes)
        if not len(votes) or not votes.target.n_classes:
            return Majority().aggregate(votes, prior)
        table, K = Candidates(votes, prior), votes.target.n_classes
        confusions = _Confusions(table)
        base = table.log_prior(
            np.full(K, 1 / K)
            if prior is None
            else (1 - _PRIOR_SMOOTHING) * prior + _PRIOR_SMOOTHING / K
        )
        posterior = table.counts / table.sizes
        if prior is not None:
            posterior = _among_equals(table, base, _ASSUMED_SKILL)
        leading = table.counts == table.counts.max(axis=0)
        majority = leading / leading.sum(axis=0)
        for _ in range(_ITERATIONS):
            likelihoods = confusions.update(posterior)
            joint: Floats = np.array(
                [np.bincount(table.rows, np.log(line)) for line in likelihoods]
            )
            # Left to themselves, the classes' shares drift when there are few votes on each row.
            shares = table.shares((posterior + majority) / 2, added=1)
            joint += table.log_prior(shares) if prior is None else base
            joint = normalised(joint)
            change, posterior = np.abs(joint - posterior).sum(), joint
            if change <= 1e-4 * np.count_nonzero(table.judged):
                break
        equals = _among_equals(table, base, confusions.crowd_skill)
        return table.consensus((1 - _EQUALS) * posterior + _EQUALS * equals, table.skill(posterior))


def _among_equals(table: Candidates, log_prior: Floats, skill: float) -> Floats:
    """The posterior if all annotators have one skill, and spread their errors evenly."""
    odds = skill * (table.votes.target.n_classes - 1) / (1 - skill)
    return normalised(log_prior + table.counts * np.log(odds))


def _totals(groups: NDArray[np.integer], weights: Floats) -> Floats:
    """For each element, the sum of the weights in its group."""
    return np.asarray(np.bincount(groups.ravel(), weights.ravel())[groups], np.float64)


class _Confusions:
    """How likely each of the v votes is, if each of its row's C candidates is the true class."""

    def __init__(self, table: Candidates) -> None:
        self.table, votes = table, table.votes
        self.truths = table.classes.astype(np.int32).take(table.rows, axis=1)
        self.is_right = self.truths == votes.labels
        self.crowd_cells = paired(self.truths, votes.labels)
        self.lines = paired(votes.annotators, self.truths)
        self.cells = paired(self.lines, votes.labels)
        self.others = _totals(votes.annotators, table.judged * 1.0) - table.judged
        self.crowd_skill = _ASSUMED_SKILL
        self.likelihoods: Floats | None = None

    def update(self, posterior: Floats) -> Floats:
        """The likelihoods, (C, v), given the candidates' probabilities, (C, n)."""
        weights = posterior.take(self.table.rows, axis=1) * self.table.judged
        expected = self._expected(weights)
        in_cell = _totals(self.cells, weights) - weights
        in_line = _totals(self.lines, weights) - weights
        judged = self.table.judged

        def likelihoods(strength: float) -> Floats:
            return np.asarray((in_cell + strength * expected) / (in_line + strength))

        strength = _STRENGTHS[len(_STRENGTHS) // 2]
        if self.likelihoods is not None:
            # In proportion, this is what the rest of each vote's row says about its class.
            weights /= self.likelihoods
            strength = max(
                _STRENGTHS,
                key=lambda one: np.log((weights * likelihoods(one)).sum(axis=0)[judged]).sum(),
            )
        self.likelihoods = likelihoods(strength)
        return self.likelihoods

    def _expected(self, weights: Floats) -> Floats:
        """The crowd's confusions, with the odds of a right answer scaled to each annotator's."""
        votes, K = self.table.votes, self.table.votes.target.n_classes
        right = (weights * self.is_right).sum(axis=0)
        crowd = (right.sum() + 2 * _ASSUMED_SKILL) / (np.count_nonzero(self.table.judged) + 2)
        # A crowd that did no better than chance would make a vote count against its own class.
        crowd = self.crowd_skill = max(crowd, 0.1 + 0.9 / K)
        own = _totals(votes.annotators, right) - right
        skill = (own + _SKILL_STRENGTH * crowd) / (self.others + _SKILL_STRENGTH)
        odds = skill / (1 - skill) * (1 - crowd) / crowd
        added = _CROWD_STRENGTH * K
        right_of_class = _totals(self.truths, weights * self.is_right) + added * crowd
        in_line = _totals(self.truths, weights) + added + right_of_class * (odds - 1)
        wrong = _totals(self.crowd_cells, weights) + added * (1 - crowd) / (K - 1)
        return np.asarray(np.where(self.is_right, right_of_class * odds, wrong) / in_line)
